use serde_json::json;

use crate::bodies::{Body, item, networks, nics, put_nics, recompose, undeploy};
use crate::lab::Lab;

const SMALL: &str = "
[[network]]
name = 'small'
subnet = '10.9.0.0/24'
pool = ['10.9.0.10', '10.9.0.11']
dhcp = ['10.9.0.100', '10.9.0.101']
";

#[test]
fn a_pool_runs_out_and_gets_addresses_back() {
    let lab = Lab::in_world(&format!("server.half_failed_batch = 'keep-usable'\n{SMALL}"));
    let (_, [first]) = lab.vapp("one", ["a"]);
    let (vapp, _) = lab.vapp("two", ["b"]);
    let add = recompose(&item(&lab.linux, "c", &nics(&[("net", "POOL")])));
    lab.finish(&lab.send(&vapp, &add)).assert_error(200, "BAD_REQUEST", "insufficient IP addresses");
    lab.succeed(&lab.delete(&first));
    lab.succeed(&lab.send(&vapp, &add));
    assert_eq!(lab.column("/vms", "ips"), json!([["10.9.0.11"], ["10.9.0.10"]]));
}

#[test]
fn a_bad_nic_fails_in_the_task_and_changes_nothing() {
    let lab = Lab::in_world(SMALL);
    let (_, [a, b]) = lab.vapp("app", ["a", "b"]);
    let before = lab.look("/vms");
    for (second_nic, words) in [
        (("net", "10.8.0.5"), "not in the subnet"),
        (("net", "10.9.0.11"), "already in use"),
        (("net", "10.9.0.1"), "already in use"),
        (("nowhere", "DHCP"), "\"nowhere\" does not exist"),
    ] {
        let reply = lab.send(&a, &put_nics(&[("net", "10.9.0.50"), second_nic]));
        lab.finish(&reply).assert_error(200, "BAD_REQUEST", words);
        assert_eq!(lab.look("/vms"), before);
    }
    lab.succeed(&lab.send(&b, &put_nics(&[("net", "10.9.0.50")])));
    lab.finish(&lab.send(&b, &put_nics(&[("net", "10.9.0.10")]))).assert_error(200, "BAD_REQUEST", "already in use");
}

#[test]
fn a_dhcp_address_comes_some_time_after_power_on() {
    let lab = Lab::in_world(SMALL);
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    lab.succeed(&lab.send(&vm, &put_nics(&[("net", "DHCP")])));
    assert_eq!(lab.power(&vm, "powerOn").status, 202);
    lab.advance(8 + 44);
    assert!(lab.get(&vm).texts("IpAddress").is_empty());
    lab.advance(1);
    assert_eq!(lab.get(&vm).texts("IpAddress"), ["10.9.0.100"]);
    lab.succeed(&lab.send(&vm, &undeploy("powerOff")));
    assert!(lab.get(&vm).texts("IpAddress").is_empty());
}

#[test]
fn a_fence_gives_a_vapp_its_own_addresses() {
    let lab = Lab::in_world(SMALL);
    let fence = |mode| Body::put("networkConfigSection", &networks(&lab.network, mode));
    let (fenced, _) = lab.vapp("fenced", ["a", "b"]);
    let id = lab.query("vAppNetwork", "").records("href");
    lab.succeed(&lab.send(&fenced, &fence("natRouted")));
    assert_eq!(lab.query("vAppNetwork", "").records("href"), id);

    lab.vapp("open", ["c"]);
    let addresses = json!([["10.9.0.10"], ["10.9.0.11"], ["10.9.0.10"]]);
    assert_eq!(lab.column("/vms", "ips"), addresses);
    lab.finish(&lab.send(&fenced, &fence("bridged"))).assert_error(200, "BAD_REQUEST", "insufficient");
    assert_eq!(lab.column("/vms", "ips"), addresses);
    assert_eq!(lab.get(&fenced).texts("FenceMode"), ["natRouted"]);
}

#[test]
fn newer_servers_keep_the_networks_of_a_running_vapp() {
    for (product, status) in [("10.4.0", 202), ("10.4", 409)] {
        let lab = Lab::in_world(&format!("server.version = '{product}'"));
        let (vapp, _) = lab.vapp("app", ["vm"]);
        let network = lab.query("vAppNetwork", &format!("vApp=={vapp}")).records("href").remove(0);
        lab.succeed(&lab.power(&vapp, "powerOn"));
        let mut removal = lab.delete(&network);
        assert_eq!(removal.status, status);
        if status == 409 {
            removal.assert_error(409, "CONFLICT", "Stop the vApp and try again");
            lab.succeed(&lab.send(&vapp, &undeploy("powerOff")));
            removal = lab.delete(&network);
        }
        lab.succeed(&removal);
        assert_eq!(lab.column("/groups", "networks"), json!([[]]));
        assert_eq!(lab.get(&vapp).attributes("NetworkConnection", "network"), ["none"]);
    }
}

#[test]
fn a_parent_network_must_be_in_the_same_vdc() {
    let lab = Lab::new();
    let (vapp, []) = lab.vapp("app", []);
    let foreign = lab.query("orgVdcNetwork", "name==lab-net;vdcName==lab-vdc-2").records("href").remove(0);
    let body = Body::put("networkConfigSection", &networks(&foreign, "bridged"));
    lab.send(&vapp, &body).assert_error(400, "BAD_REQUEST", "not in VDC \"lab-vdc\"");
}

#[test]
fn an_isolated_network_keeps_its_addresses_when_its_pool_moves() {
    let lab = Lab::new();
    let isolated = |first: u8, last: u8| {
        let section = format!(
            r#"<NetworkConfigSection><ovf:Info/><NetworkConfig networkName="net"><Configuration><IpScopes><IpScope>
            <IsInherited>false</IsInherited><Gateway>10.9.0.1</Gateway><Netmask>255.255.255.0</Netmask><IpRanges><IpRange>
            <StartAddress>10.9.0.{first}</StartAddress><EndAddress>10.9.0.{last}</EndAddress></IpRange></IpRanges>
            </IpScope></IpScopes><FenceMode>isolated</FenceMode></Configuration></NetworkConfig></NetworkConfigSection>"#
        );
        Body::put("networkConfigSection", &section)
    };
    let (vapp, _) = lab.vapp("app", ["a"]);
    lab.send(&vapp, &isolated(1, 9)).assert_error(400, "BAD_REQUEST", "overlap");
    lab.succeed(&lab.send(&vapp, &isolated(10, 10)));
    lab.succeed(&lab.send(&vapp, &isolated(5, 10)));
    lab.succeed(&lab.send(&vapp, &recompose(&item(&lab.linux, "b", &nics(&[("net", "POOL")])))));
    assert_eq!(lab.column("/vms", "ips"), json!([["10.9.0.10"], ["10.9.0.5"]]));
}
