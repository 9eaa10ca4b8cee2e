//! What needs no guest. The tests in `crates/vmuster/tests/local` boot real ones.

use fs_err as fs;
use serde_json::{Value, json};
use tempfile::TempDir;
use vmuster_qemu::network::Nic;

use super::*;
use crate::{Addressing, Image, NetworkRequest, VmResources};

struct Lab {
    folder: TempDir,
    driver: LocalDriver,
}

fn lab(options: &[(&str, &str)]) -> Result<Lab, DriverError> {
    let folder = tempfile::tempdir().unwrap();
    for name in ["vmlinuz", "initrd"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let options = options.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    Ok(Lab { driver: LocalDriver::open(&options, &folder.path().join("state.db"))?, folder })
}

impl Lab {
    fn request(&self, cloud_properties: Value, networks: &[&str]) -> VmRequest {
        VmRequest {
            agent_id: "1".to_owned(),
            image: Image { id: self.folder.path().display().to_string(), api_version: None },
            cloud_properties: serde_json::from_value::<Properties>(cloud_properties).unwrap().into(),
            networks: networks.iter().map(|text| network(text)).collect(),
            ..VmRequest::default()
        }
    }

    fn refusals(&self, request: &VmRequest) -> Vec<String> {
        let mut reader = self.driver.reader();
        wishes::vm(&mut reader, 0, request);
        reader.refusals.into_iter().map(|refusal| refusal.message).collect()
    }
}

/// An address with a prefix is manual, and one without is a vip. A star marks the default network.
fn network(text: &str) -> NetworkRequest {
    let address = text.trim_end_matches('*');
    let addressing = match address.parse::<ipnet::IpNet>() {
        Ok(net) => Addressing::Manual { ip: net.addr(), prefix_len: net.prefix_len(), gateway: net.hosts().nth(1) },
        Err(_) => Addressing::Vip { ip: address.parse().unwrap() },
    };
    let default_for = if address == text { Vec::new() } else { vec!["gateway".to_owned(), "dns".to_owned()] };
    NetworkRequest {
        name: text.to_owned(),
        addressing,
        dns: Vec::new(),
        default_for,
        cloud_properties: Properties::new().into(),
    }
}

#[test]
fn bad_options_are_refused_by_name() {
    for (option, expected) in [
        (("boots", "0"), "the cloud option `boots` takes a number from 1 to 65535, not `0`"),
        (("accelerator", "hvf"), "the cloud option `accelerator` takes `auto`, `kvm` or `tcg`, not `hvf`"),
        (("region", "x"), "the local cloud has no option `region`"),
    ] {
        let error = lab(&[option]).err().unwrap().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn properties_work_or_are_refused_unless_the_user_waives_them() {
    let properties = json!({"cpu": 0, "ram": "1G", "egress": "yes", "instance_type": "m1.small"});
    let strict = lab(&[]).unwrap();
    assert_eq!(
        strict.refusals(&strict.request(properties.clone(), &[])),
        [
            "`cpu` must be a whole number from 1 to 64",
            "`ram` must be a whole number from 128 to 1048576",
            "`egress` must be true or false",
            "the local cloud has no VM property `instance_type`",
        ]
    );
    let lenient = lab(&[("ignore", "cpu, ram,egress,instance_type")]).unwrap();
    assert_eq!(lenient.refusals(&lenient.request(properties, &[])), [""; 0]);

    let mut sized = strict.request(json!({"cpu": 2, "ram": 256}), &[]);
    sized.resources = Some(VmResources { cpu: 3, ram_mib: 512, ephemeral_disk_mib: 9 });
    let hardware = wishes::vm(&mut strict.driver.reader(), 0, &sized).unwrap().hardware;
    assert_eq!((hardware.cpus, hardware.ram_mib, hardware.scratch_mib), (3, 512, 9));
}

#[test]
fn networks_that_could_not_work_are_refused() {
    let lab = lab(&[]).unwrap();
    for (egress, networks, expected) in [
        (false, &["100.64.0.9/10"][..], "100.64.0.0/10 overlaps 100.126.0.0/15"),
        (false, &["10.0.0.9/24", "100.127.0.9"], "100.127.0.9/32 overlaps"),
        (false, &["10.0.0.9/24", "fd00::9"], "a vip of IPv6 needs another IPv6 network"),
        (true, &["203.0.113.9/24"], "203.0.113.0/24 is public"),
        (false, &["10.0.0.9/24"; 9], "a local VM joins at most 8"),
    ] {
        let refusals = lab.refusals(&lab.request(json!({"egress": egress}), networks));
        assert!(matches!(&refusals[..], [only] if only.starts_with(expected)), "{refusals:?}");
    }
}

#[test]
fn a_ninth_disk_is_refused() {
    let lab = lab(&[]).unwrap();
    let mut reader = lab.driver.reader();
    wishes::check_disks(&mut reader, &vec![DiskRequest { size_mib: 1, ..DiskRequest::default() }; 10]);
    let message = "on the local cloud, this VM takes at most 8 persistent disks".into();
    assert_eq!(reader.refusals, [Refusal { subject: Subject::Disk(8), message, hint: None }]);
}

#[test]
fn the_default_network_takes_the_routes_and_the_vips() {
    let lab = lab(&[]).unwrap();
    let network_file = |egress: bool| {
        let request = lab.request(json!({"egress": egress}), &["10.9.9.9", "10.1.0.9/24", "10.0.0.9/24*"]);
        let spec = wishes::vm(&mut lab.driver.reader(), 0, &request).unwrap();
        let nics = spec.nics.into_iter().map(|nic| Nic {
            network: nic.network,
            link: nic.link.unwrap(),
            floating: nic.floating,
        });
        let (image, hardware, nics) = (spec.image.kind, spec.hardware, nics.collect());
        let vm = Vm { zone: None, labels: spec.labels, image, hardware, nics, disks: BTreeMap::new() };
        guest::seed("vm", &request, &vm).remove("network").unwrap()
    };
    let lines = |text: &str, kind| text.lines().filter(|line| line.starts_with(kind)).collect::<Vec<_>>().join("; ");

    let closed = network_file(false);
    assert!(lines(&closed, "address").starts_with("address net0 10.0.0.9/24; address net0 10.9.9.9/32; address net1"));
    assert_eq!((&*lines(&closed, "route"), &*lines(&closed, "dns")), ("route net0 0.0.0.0/0 10.0.0.2", ""));
    let open = network_file(true);
    assert!(lines(&open, "route").starts_with("route net0 10.0.0.0/8 10.0.0.2; "));
    assert!(open.ends_with("route mgmt 0.0.0.0/0 100.127.0.2\ndns mgmt 100.127.0.3\n"), "{open}");
}

#[tokio::test]
async fn looking_makes_no_file() {
    let Lab { folder, driver } = lab(&[]).unwrap();
    let ids = ["1".to_owned()];
    assert_eq!(driver.find_vms("d", &ids).await, Ok(vec![Found::Nothing]));
    assert_eq!(driver.observe_vms("d", &ids, true).await, Ok(vec![None]));
    assert_eq!(driver.observe_disks(&ids).await, Ok(vec![None]));
    assert_eq!(driver.delete_vm("vm-1").await, Ok(()));
    assert!(!folder.path().join("state.db.local").exists());
}

#[tokio::test]
async fn what_an_interrupted_call_left_is_found_and_can_be_deleted() {
    let Lab { folder, driver } = lab(&[]).unwrap();
    for unfinished in ["vms/vm-1", "disks/disk-1"] {
        fs::create_dir_all(folder.path().join("state.db.local").join(unfinished)).unwrap();
    }
    let ids = ["1".to_owned()];
    assert_eq!(driver.find_vms("d", &ids).await, Ok(vec![Found::Partial("vm-1".to_owned())]));
    assert_eq!(driver.find_disk("d", "1").await, Ok(Found::Partial("disk-1".to_owned())));
    driver.delete_vm("vm-1").await.unwrap();
    driver.delete_disk("disk-1").await.unwrap();
    assert_eq!(driver.find_vms("d", &ids).await, Ok(vec![Found::Nothing]));
    assert_eq!(driver.find_disk("d", "1").await, Ok(Found::Nothing));
}

#[tokio::test]
async fn a_disk_grows_and_never_shrinks_and_its_id_is_no_path() {
    let lab = lab(&[]).unwrap();
    let request = DiskRequest { token: "1".to_owned(), size_mib: 8, ..DiskRequest::default() };
    let cids = [lab.driver.create_disk(&request).await.unwrap()];
    assert_eq!(lab.driver.find_disk("d", "1").await, Ok(Found::Whole(cids[0].clone())));
    for size in [16, 4] {
        lab.driver.grow_disk(&cids[0], size).await.unwrap();
        assert_eq!(lab.driver.observe_disks(&cids).await, Ok(vec![Some(ObservedDisk { size_mib: Some(16) })]));
    }
    let error = lab.driver.delete_disk("..").await.unwrap_err();
    assert_eq!(error.to_string(), "`..` is not an id of the local cloud");
}

#[tokio::test]
async fn a_vm_that_qemu_refuses_leaves_nothing_and_says_why() {
    let lab = lab(&[]).unwrap();
    let error = lab.driver.create_vm(&lab.request(json!({}), &["10.0.0.9/24"])).await.unwrap_err();
    assert!(matches!(&error, DriverError::Failed(why) if why.contains("did not start\n  QEMU said:")), "{error}");
    assert_eq!(lab.driver.find_vms("d", &["1".to_owned()]).await, Ok(vec![Found::Nothing]));
}
