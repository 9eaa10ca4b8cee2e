"""Creates, lists or deletes with Microsoft's client, and prints JSON of what it saw."""

import json
import sys
from base64 import b64encode
from collections.abc import Callable
from os import environ
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from azure import servicemanagement as asm
from azure.common import AzureHttpError
from requests import Session

PASSWORD = "Simulated-only-1"
SITE = """
<VirtualNetworkSite name="lab-net" Location="West Europe">
  <AddressSpace><AddressPrefix>10.1.0.0/16</AddressPrefix></AddressSpace>
  <Subnets><Subnet name="apps"><AddressPrefix>10.1.1.0/24</AddressPrefix></Subnet></Subnets>
</VirtualNetworkSite>
"""


def connect(with_certificate: bool = True) -> Any:
    url = urlsplit(environ["AZURE_MANAGEMENT_URL"])
    session = Session()
    session.verify = environ["SSL_CERT_FILE"]
    if with_certificate:
        Path("login.pem").write_text(environ["VMUSTER_SIM_MANAGEMENT_CERTIFICATE"])
        session.cert = "login.pem"
    return asm.ServiceManagementService(
        environ["AZURE_SUBSCRIPTION_ID"], host=url.netloc, request_session=session
    )


def finish(client: Any, started: Any) -> None:
    while (
        done := client.get_operation_status(started.request_id)
    ).status != "Succeeded":
        assert done.status == "InProgress", done.error.message
        sleep(0.05)


def status_of(call: Callable[[], object]) -> int:
    try:
        call()
    except AzureHttpError as error:
        return int(error.status_code)
    return 200


def set_networks(client: Any, sites: str) -> None:
    """The client has no method for this, so it goes through its plain PUT."""
    document = (
        '<NetworkConfiguration xmlns="http://schemas.microsoft.com/ServiceHosting/'
        '2011/07/NetworkConfiguration"><VirtualNetworkConfiguration>'
        f"<VirtualNetworkSites>{sites}</VirtualNetworkSites>"
        "</VirtualNetworkConfiguration></NetworkConfiguration>"
    )
    path = f"/{client.subscription_id}/services/networking/media"
    usual, client.content_type = client.content_type, "text/plain"
    finish(client, asm.parse_response_for_async_op(client.perform_put(path, document)))
    client.content_type = usual
    assert client.perform_get(path).body.startswith(b"\xef\xbb\xbf")


def role(client: Any, name: str, system: str, port: int) -> dict[str, Any]:
    image = next(it for it in client.list_os_images() if it.os == system)
    if system == "Linux":
        guest = asm.LinuxConfigurationSet(name, "ops", PASSWORD, False, "#!/bin/sh")
    else:
        guest = asm.WindowsConfigurationSet(name, PASSWORD, admin_username="ops")
        guest.domain_join = guest.stored_certificate_settings = guest.win_rm = None
    network = asm.ConfigurationSet()
    network.subnet_names.append("apps")
    network.input_endpoints.input_endpoints.append(
        asm.ConfigurationSetInputEndpoint("login", "tcp", str(port), str(port))
    )
    blob = f"https://disks.blob.core.windows.net/vhds/{name}.vhd"
    return {
        "role_name": name,
        "system_config": guest,
        "os_virtual_hard_disk": asm.OSVirtualHardDisk(image.name, blob),
        "network_config": network,
        "role_size": "Medium",
    }


def create(client: Any) -> dict[str, int]:
    set_networks(client, SITE)
    location = client.list_locations()[0].name
    finish(client, client.create_hosted_service("lab", "Lab", location=location))
    first, second = (
        role(client, "db", "Windows", 3389),
        role(client, "web", "Linux", 22),
    )
    # The client decodes a deployment's label, but does not encode it.
    label = b64encode(b"Main").decode()
    deploying = client.create_virtual_machine_deployment(
        "lab", "main", "production", label, virtual_network_name="lab-net", **first
    )
    busy = status_of(lambda: client.add_role("lab", "main", **second))
    finish(client, deploying)
    finish(client, client.add_role("lab", "main", **second))
    finish(client, client.shutdown_role("lab", "main", "web"))

    unversioned = connect()
    unversioned.x_ms_version = ""
    return {
        "busy": busy,
        "no certificate": status_of(connect(False).list_hosted_services),
        "no version": status_of(unversioned.list_hosted_services),
    }


def listing(client: Any) -> dict[str, list[object]]:
    services = [it.service_name for it in client.list_hosted_services()]
    roles: list[object] = [
        [name, it.role_name, it.instance_size, it.instance_status, it.ip_address, vip]
        for name in services
        for deployment in client.get_hosted_service_properties(name, True).deployments
        for vip in [deployment.virtual_ips[0].address]
        for it in deployment.role_instance_list
    ]
    sites = client.list_virtual_network_sites()
    networks: list[object] = [[it.name, it.subnets[0].address_prefix] for it in sites]
    return {"services": services, "roles": roles, "networks": networks}


def delete(client: Any) -> dict[str, list[object]]:
    finish(client, client.delete_role("lab", "main", "web", complete=True))
    finish(client, client.delete_deployment("lab", "main", delete_vhd=True))
    finish(client, client.delete_hosted_service("lab"))
    set_networks(client, "")
    return listing(client)


if __name__ == "__main__":
    steps: dict[str, Callable[[Any], object]] = {
        "create": create,
        "list": listing,
        "delete": delete,
    }
    print(json.dumps(steps[sys.argv[1]](connect())))
