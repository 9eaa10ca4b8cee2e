"""Prints, as JSON, the VMs that pyvcloud finds in the VDC that the VCD_* variables name."""

import json
from os import environ
from urllib.parse import urljoin

from pyvcloud.vcd.client import BasicLoginCredentials, Client
from pyvcloud.vcd.org import Org
from pyvcloud.vcd.vapp import VApp
from pyvcloud.vcd.vdc import VDC


def log_in() -> Client:
    client = Client(
        urljoin(environ["VCD_URL"], "/"),
        verify_ssl_certs=environ["SSL_CERT_FILE"],
        log_file="pyvcloud.log",
    )
    user, org = environ["VCD_USER"], environ["VCD_ORG"]
    client.set_credentials(BasicLoginCredentials(user, org, environ["VCD_PASSWORD"]))
    return client


def list_vms(client: Client) -> list[dict[str, str | int]]:
    org = Org(client, resource=client.get_org())
    vdc = VDC(client, resource=org.get_vdc(environ["VCD_VDC"]))
    vapps = [
        VApp(client, resource=vdc.get_vapp(entity["name"]))
        for entity in vdc.list_resources()
        if entity["type"] == "application/vnd.vmware.vcloud.vApp+xml"
    ]
    return [
        {
            "name": vm.get("name"),
            "vapp": vapp.name,
            "status": int(vm.get("status")),
            "ip": vapp.get_primary_ip(vm.get("name")),
        }
        for vapp in vapps
        for vm in vapp.get_all_vms()
    ]


if __name__ == "__main__":
    print(json.dumps(sorted(list_vms(log_in()), key=lambda vm: str(vm["name"]))))
