use std::sync::Mutex;

use serde_json::{Value, json};
use tempfile::TempDir;
use vmuster_test_cpi::{Effect, TestCpi};

use super::*;
use crate::{Addressing, Image, NetworkRequest};

type Outcome = Result<CreatedVm, DriverError>;

#[derive(Default)]
struct Outcomes(Mutex<BTreeMap<usize, Outcome>>);

#[async_trait]
impl Creation for Outcomes {
    async fn starting(&self, _: &[usize]) -> bool {
        true
    }

    async fn finished(&self, position: usize, outcome: Outcome) {
        self.0.lock().unwrap().insert(position, outcome);
    }
}

fn open(cpi: &Path, options: &BTreeMap<String, String>) -> Result<CpiDriver, DriverError> {
    CpiDriver::open(cpi, options, Owner { id: "owner", state: &cpi.with_file_name("state") })
}

fn cloud(version: u32) -> (TempDir, TestCpi, CpiDriver) {
    let folder = TempDir::new().unwrap();
    let cpi = TestCpi::new(folder.path(), version);
    let driver = open(cpi.path(), &BTreeMap::new()).unwrap();
    (folder, cpi, driver)
}

fn map(value: Value) -> Properties {
    serde_json::from_value(value).unwrap()
}

fn network(name: &str, addressing: Addressing) -> NetworkRequest {
    NetworkRequest {
        name: name.into(),
        addressing,
        dns: vec![],
        default_for: vec![],
        cloud_properties: Properties::new().into(),
    }
}

fn request(index: u32) -> VmRequest {
    let tags = [("team", "db"), ("index", "mine")].map(|(key, value)| (key.into(), value.into())).into();
    VmRequest {
        agent_id: format!("agent-{index}"),
        marks: Marks { deployment: "shop".into(), group: "web".into(), id: format!("id-{index}"), index, tags },
        image: Image { id: "image".into(), api_version: None },
        networks: vec![network("open", Addressing::Dynamic)],
        ..VmRequest::default()
    }
}

async fn create(driver: &CpiDriver, requests: &[VmRequest]) -> Vec<Outcome> {
    let outcomes = Outcomes::default();
    driver.create_vms(requests, &outcomes).await;
    outcomes.0.into_inner().unwrap().into_values().collect()
}

#[tokio::test]
async fn a_vm_is_asked_for_in_the_words_of_a_director() {
    let (_folder, cpi, driver) = cloud(2);
    let ip = |text: &str| text.parse().unwrap();
    let mut wanted = request(3);
    wanted.env = map(json!({ "bosh": { "swap_size": 0 } })).into();
    wanted.networks.extend([
        NetworkRequest {
            dns: vec![ip("10.0.0.2")],
            default_for: vec!["dns".into(), "gateway".into()],
            ..network("four", Addressing::Manual { ip: ip("10.0.0.9"), prefix_len: 20, gateway: Some(ip("10.0.0.1")) })
        },
        network("six", Addressing::Manual { ip: ip("fd00::9"), prefix_len: 64, gateway: Some(ip("fd00::1")) }),
        network("public", Addressing::Vip { ip: ip("192.0.2.7") }),
    ]);
    let created = create(&driver, &[wanted]).await.remove(0).unwrap();
    assert_eq!(created.addresses["open"], ip("100.64.0.1"));

    let vm = &cpi.vms()[&created.cid];
    let four = json!({
        "type": "manual", "ip": "10.0.0.9", "prefix": "32", "netmask": "255.255.240.0", "gateway": "10.0.0.1",
        "dns": ["10.0.0.2"], "default": ["dns", "gateway"], "cloud_properties": {},
    });
    assert_eq!(vm["networks"]["four"], four);
    assert_eq!(vm["networks"]["six"]["netmask"], "ffff:ffff:ffff:ffff::");
    assert_eq!(vm["networks"]["public"], json!({ "type": "vip", "ip": "192.0.2.7", "cloud_properties": {} }));
    let bosh = &vm["env"]["bosh"];
    assert_eq!(json!([bosh["swap_size"], bosh["group"], bosh["tags"]["team"]]), json!([0, "vmuster-shop-web", "db"]));
    assert_eq!(["name", "index", "team"].map(|key| vm["metadata"][key].clone()), ["web/id-3", "3", "db"]);
}

#[tokio::test]
async fn a_size_is_calculated_once_and_wins() {
    let (_folder, cpi, driver) = cloud(1);
    let sized = |index| VmRequest {
        resources: Some(VmResources { cpu: 2, ram_mib: 512, ephemeral_disk_mib: 9 }),
        cloud_properties: map(json!({ "instance_type": "other", "zone": "a" })).into(),
        ..request(index)
    };
    assert!(create(&driver, &[0, 1, 2].map(sized)).await.iter().all(Result::is_ok));
    let expected = json!({ "instance_type": "c2-m512", "ephemeral_disk": { "size": 9 }, "zone": "a" });
    assert!(cpi.vms().values().all(|vm| vm["cloud_properties"] == expected));
    assert_eq!(cpi.calls().iter().filter(|call| call.method == "calculate_vm_cloud_properties").count(), 1);
}

#[tokio::test]
async fn a_disk_is_labelled_and_a_refusal_is_forgiven_if_the_cloud_is_as_wanted() {
    let (_folder, cpi, driver) = cloud(2);
    let vm = create(&driver, &[request(0)]).await.remove(0).unwrap().cid;
    let wanted = DiskRequest { token: "token".into(), size_mib: 10, vm: Some(vm.clone()), ..DiskRequest::default() };
    let disk = driver.create_disk(&wanted).await.unwrap();
    driver.grow_disk(&disk, 20).await.unwrap();
    driver.attach_disk(&vm, &disk, &request(0).marks).await.unwrap();
    let made = &cpi.disks()[&disk];
    assert_eq!(json!([made["size"], made["metadata"]["instance_id"]]), json!([20, "id-0"]));
    driver.delete_vm(&vm).await.unwrap();
    cpi.on("delete_vm", Effect::fail("no such thing, in this cloud's own words"));
    driver.delete_vm(&vm).await.unwrap();
}

#[tokio::test]
async fn a_failure_says_whether_something_may_be_left() {
    let (_folder, cpi, driver) = cloud(2);
    for (method, effect, is_left) in [
        ("info", Effect::Die, false),
        ("create_vm", Effect::fail("quota"), false),
        ("set_vm_metadata", Effect::fail("bad tag"), false),
        ("create_vm", Effect::Die, true),
    ] {
        cpi.on(method, effect);
        let error = create(&driver, &[request(0)]).await.remove(0).unwrap_err();
        assert!(error.to_string().contains(method), "{error}");
        assert_eq!((matches!(error, DriverError::Uncertain(_)), !cpi.vms().is_empty()), (is_left, is_left), "{error}");
    }
}

#[tokio::test]
async fn a_creation_is_found_by_its_receipt_until_that_is_dropped() {
    let (_folder, cpi, driver) = cloud(2);
    let mut made = Vec::new();
    for (index, effect) in (0..).zip([Effect::Succeed, Effect::Succeed, Effect::fail("quota"), Effect::Die]) {
        cpi.on("create_vm", effect);
        made.extend(create(&driver, &[request(index)]).await.remove(0));
    }
    cpi.lose(&made[1].cid);
    let agents = [0, 1, 2, 3].map(|index| request(index).agent_id);
    driver.keep_findable("other", &HashSet::new());
    let found = driver.find_vms("shop", &agents).await.unwrap();
    assert_eq!(found, [Found::Whole(made.remove(0)), Found::Nothing, Found::Nothing, Found::Unknowable]);

    driver.keep_findable("shop", &[agents[1].clone()].into());
    assert_eq!(driver.find_vms("shop", &agents[..2]).await.unwrap(), [Found::Unknowable, Found::Nothing]);
}

#[tokio::test]
async fn a_cpi_may_lack_the_optional_methods() {
    let (_folder, cpi, driver) = cloud(1);
    for method in ["info", "set_vm_metadata", "get_disks", "has_disk", "resize_disk"] {
        cpi.without(method);
    }
    let vm = create(&driver, &[request(0)]).await.remove(0).unwrap().cid;
    assert_eq!(driver.observe_vms("", &[vm], true).await.unwrap()[0].as_ref().unwrap().disks, None);
    assert!(driver.observe_disks(&["any".into()]).await.unwrap()[0].is_some());
    assert!(matches!(driver.grow_disk("any", 1).await, Err(DriverError::Unsupported(_))));
}

#[tokio::test]
async fn a_check_runs_nothing() {
    let (folder, cpi, driver) = cloud(2);
    let malformed = VmRequest { env: map(json!({ "bosh": 1 })).into(), ..request(1) };
    let refusals = driver.check(&[request(0), malformed], &[]).await.unwrap();
    assert_eq!(refusals.iter().map(|refusal| &refusal.subject).collect::<Vec<_>>(), [&Subject::Vm(1)]);
    assert!(cpi.calls().is_empty());
    let missing = open(&folder.path().join("none"), &BTreeMap::new()).unwrap();
    assert!(missing.check(&[], &[]).await.unwrap_err().to_string().ends_with("none is not an executable file"));
}

#[test]
fn a_wrong_option_is_refused_by_name_without_its_value() {
    for (key, value) in [
        ("max_parallel", "0"),
        ("timeout", "9h"),
        ("api_version", "7"),
        ("env", "A=pw"),
        ("log", "x/y"),
        ("zone", "z9"),
    ] {
        let error = open(Path::new("cpi"), &[(key.into(), value.into())].into()).err().unwrap().to_string();
        assert!(error.contains(key) && !error.contains(&format!(" {value}")), "{error}");
    }
}
