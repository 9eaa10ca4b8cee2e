use super::read;
use super::requests::check;
use crate::api::Change;
use crate::ops::disks::requests::{self, Slot};
use crate::ops::networks::networks_request;
use crate::xml::Vcloud;
use crate::{
    Address, AddressRange, Dhcp, DiskId, DiskWish, NetworkWish, OwnNetworkWish, Subnet, Vapp, VdcId, VmId, xml,
};

const UUID: &str = "793f1fbb-d47b-4d27-af87-d88449f69297";
const HREF: &str = "https://h/api/thing/793f1fbb-d47b-4d27-af87-d88449f69297";

/// Checks the body against the schemas, and returns it.
fn valid(change: Change) -> String {
    let (_, body) = change.body.unwrap();
    check(&body).unwrap_or_else(|problem| panic!("{problem}"));
    body.to_document()
}

fn bare() -> OwnNetworkWish {
    let subnet = Subnet { gateway: Address("10.9.0.1".into()), netmask: "255.255.255.0".into(), ..Subnet::default() };
    OwnNetworkWish { name: "inside".into(), subnet, ..OwnNetworkWish::default() }
}

fn full() -> OwnNetworkWish {
    let address = |host: u8| Address(format!("10.9.0.{host}"));
    let range = |start, end| AddressRange { start: address(start), end: address(end) };
    OwnNetworkWish {
        description: "<text>".into(),
        subnet: Subnet {
            dns1: address(2),
            dns2: address(3),
            dns_suffix: "lab.example".into(),
            static_pools: vec![range(10, 19), range(30, 39)],
            ..bare().subnet
        },
        dhcp: Some(Dhcp { enabled: true, range: range(100, 199), default_lease_seconds: 60, max_lease_seconds: 90 }),
        guest_vlan_allowed: true,
        retain_addresses: true,
        ..bare()
    }
}

fn write(vapp: &Vapp, wish: OwnNetworkWish, parent: Option<&str>) -> String {
    valid(networks_request(vapp, [(&NetworkWish::Own(wish), parent)].into_iter()).unwrap())
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn new_networks_pass_the_schemas() {
    let vapp: Vapp = read("api-9.0/vapp-two-vms-with-task.xml");
    assert!(write(&vapp, bare(), None).contains("<FenceMode>isolated</FenceMode>"));
    assert!(write(&vapp, full(), Some(HREF)).contains("<FenceMode>natRouted</FenceMode>"));
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn a_changed_network_keeps_the_services_that_we_do_not_model() {
    const SERVICES: &str = "<FirewallService><IsEnabled>true</IsEnabled><DefaultAction>drop</DefaultAction>\
        </FirewallService><NatService><IsEnabled>true</IsEnabled><NatType>ipTranslation</NatType></NatService>";
    let answer = format!(
        r#"<VApp xmlns="http://www.vmware.com/vcloud/v1.5" id="{UUID}" href="{HREF}" name="lab" status="8">
           <NetworkConfigSection><NetworkConfig networkName="inside"><Link rel="repair" href="{HREF}"/><Configuration>
           <IpScopes><IpScope><IsInherited>false</IsInherited><Gateway>10.9.0.1</Gateway>
           <Netmask>255.255.255.0</Netmask><IsEnabled>true</IsEnabled></IpScope></IpScopes>
           <ParentNetwork href="{HREF}"/><FenceMode>natRouted</FenceMode><Features>{SERVICES}</Features>
           <RouterInfo><ExternalIp>10.0.0.9</ExternalIp></RouterInfo></Configuration><IsDeployed>false</IsDeployed>
           </NetworkConfig></NetworkConfigSection></VApp>"#
    );
    let body = write(&xml::parse(answer.as_bytes()).unwrap(), full(), Some(HREF));
    for kept_or_added in [SERVICES, "<ExternalIp>10.0.0.9<", "<DhcpService>", "<Dns2>10.9.0.3<"] {
        assert!(body.contains(kept_or_added), "{kept_or_added} is not in {body}");
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn disk_requests_pass_the_schemas() {
    let wish = DiskWish {
        description: "<text>".into(),
        size_mb: 1024,
        bus_type: Some("6".into()),
        bus_sub_type: Some("lsilogicsas".into()),
        ..DiskWish::default()
    };
    let (vdc, disk, vm) = (VdcId::parse(UUID).unwrap(), DiskId::parse(UUID).unwrap(), VmId::parse(UUID).unwrap());
    valid(requests::create(vdc, "data", &wish, Some(HREF), "nonce"));
    valid(requests::update(disk, "data", &wish, Some(HREF), Some(HREF)));
    valid(requests::attach(vm, HREF, Slot { bus: 1, unit: 2 }));
    valid(requests::detach(vm, HREF));
}
