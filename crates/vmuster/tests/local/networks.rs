//! Every type of network, and the way out.

use std::io::{ErrorKind, Write};
use std::net::TcpListener;
use std::thread;

use anyhow::Result;
use vmuster_testkit::wait_for;

use crate::lab::{Lab, Row};

const MANIFEST: &str = "
azs: [{name: z1}, {name: z2}]
networks:
- {name: picked, type: dynamic, subnets: [{azs: [z1, z2]}]}
- {name: floating, type: vip}
- name: six
  subnets:
  - {az: z1, range: 'fd00:1::/64', gateway: 'fd00:1::1'}
  - {az: z2, range: 'fd00:2::/64', gateway: 'fd00:2::1'}
vm_types:
- {name: closed}
- {name: open, cloud_properties: {egress: true, ram: 256, disk: 16}}
stemcells: [{alias: linux, os: linux, version: latest}]
instance_groups:
- name: closed
  instances: 1
  azs: [z1]
  vm_type: closed
  stemcell: linux
  networks:
  - {name: picked, default: [dns, gateway]}
  - {name: six}
  - {name: floating, static_ips: [10.9.9.9]}
- name: open
  instances: 1
  azs: [z2]
  vm_type: open
  stemcell: linux
  networks:
  - {name: six, default: [dns, gateway]}
  - {name: picked}
";

/// Where a guest with egress finds the host's loopback.
const HOST: &str = "100.127.0.2";

#[test]
fn dynamic_ipv6_and_vip_addresses_are_routed_and_egress_is_opt_in() -> Result<()> {
    let lab = Lab::new("networks")?;
    lab.write("manifest.yml", MANIFEST)?;
    // One boot at a time, so that the second has to be given its turn.
    lab.run(&["deploy", "manifest.yml", "--image", &lab.guest, "--vms-only", "--cloud-option", "boots=1"])?;

    let [closed, open]: [Row; 2] = lab.instances()?;
    assert!(closed["ips"].contains("100.126.0.2") && open["ips"].contains("100.126.1.2"), "{closed:?} {open:?}");
    let ping = |addresses| format!("for a in {addresses}; do ping -c 1 -W 120 $a || exit; done");
    lab.ssh("open", &ping("100.126.1.1 fd00:2::1 100.126.0.2 fd00:1::2 10.9.9.9"))?;
    lab.ssh("closed", &ping("100.126.1.2 fd00:2::2"))?;
    let nowhere = lab.ssh("closed", "for a in 10.7.7.7 fd00:7::7; do timeout 120 nc $a 80 2>&1; done; true")?;
    assert_eq!(nowhere.matches("No route to host").count(), 2, "{nowhere}");

    let server = TcpListener::bind("127.0.0.1:0")?;
    server.set_nonblocking(true)?;
    let call = format!("nc -w 20 {HOST} {}", server.local_addr()?.port());
    lab.ssh("closed", &format!("! {call}"))?;
    assert_eq!(server.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
    let greeter = thread::spawn(move || {
        let (mut caller, _) = wait_for("the guest's call", || Ok(server.accept().ok()))?;
        anyhow::Ok(caller.write_all(b"hello")?)
    });
    assert_eq!(lab.ssh("open", &call)?, "hello");
    greeter.join().expect("it does not panic")?;

    lab.ssh("open", "grep ' /var/vcap/data ext4' /proc/mounts")?;
    lab.delete()
}
