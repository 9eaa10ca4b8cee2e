//! The client against the test CPI, and against scripts that misbehave.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tokio::time::{sleep, timeout};
use vmuster_cpi::{Cause, Cpi, NewVm, Properties, Receipt, Settings, Stemcell};
use vmuster_test_cpi::{Effect, TestCpi};

fn cloud(version: u32, adjust: impl FnOnce(&mut Settings)) -> (TempDir, TestCpi, Cpi) {
    let folder = TempDir::new().unwrap();
    let cloud = TestCpi::new(folder.path(), version);
    let mut settings = Settings::new(cloud.path(), "owner");
    adjust(&mut settings);
    (folder, cloud, Cpi::new(settings))
}

/// A shell writes it: had this process the file open, a child forked by another test would keep it from running.
fn script(folder: &Path, body: &str) -> Settings {
    let text = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{body}\n");
    let write = ["-c", "printf %s \"$0\" >cpi && chmod +x cpi", &text];
    assert!(Command::new("sh").args(write).current_dir(folder).status().unwrap().success());
    Settings::new(folder.join("cpi"), "owner")
}

fn new_vm() -> NewVm {
    let networks = json!({ "net": { "type": "dynamic", "cloud_properties": {} } });
    let networks = serde_json::from_value(networks).unwrap();
    NewVm { agent_id: "agent".into(), stemcell: "image".into(), networks, ..NewVm::default() }
}

async fn eventually(holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_mins(1), wait).await.unwrap();
}

fn is_running(pid_file: &Path) -> bool {
    let pid = fs::read_to_string(pid_file).unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[tokio::test]
async fn the_lower_version_is_spoken() {
    for (theirs, ours, agreed) in [(1, 2, 1), (2, 2, 2), (2, 1, 1), (3, 2, 2)] {
        let (folder, cloud, cpi) = cloud(theirs, |settings| settings.api_version = ours);
        let vm = cpi.create_vm(&new_vm()).await.unwrap();
        let disk = cpi.create_disk(8, &Properties::new(), Some(&vm.cid), folder.path().join("receipt")).await.unwrap();
        cpi.attach_disk(&vm.cid, &disk).await.unwrap();
        assert_eq!(cpi.get_disks(&vm.cid).await.unwrap(), [disk]);
        assert_eq!(vm.addresses.contains_key("net"), agreed == 2);
        let calls = cloud.calls();
        let versions: Vec<_> = calls.iter().map(|call| call.api_version).collect();
        assert_eq!(versions, [None, Some(agreed), Some(agreed), Some(agreed), Some(agreed)]);
        assert_eq!(calls[1].context["vm"]["stemcell"]["api_version"] == 2, agreed == 2);
    }
}

#[tokio::test]
async fn only_a_creation_that_may_be_retried_is() {
    for (kind, ok_to_retry, failures, calls, is_made) in [
        ("VMCreationFailed", true, 4, 5, true),
        ("VMCreationFailed", true, 5, 5, false),
        ("VMCreationFailed", false, 1, 1, false),
        ("NoDiskSpace", true, 1, 1, false),
    ] {
        let (_folder, cloud, cpi) = cloud(2, |_| {});
        for _ in 0..failures {
            cloud.on("create_vm", Effect::Fail { kind, message: "busy".into(), ok_to_retry });
        }
        assert_eq!(cpi.create_vm(&new_vm()).await.is_ok(), is_made);
        assert_eq!(cloud.calls().len() - 1, calls);
    }
}

#[tokio::test]
async fn calls_run_side_by_side_up_to_the_bound() {
    let (_folder, cloud, cpi) = cloud(2, |settings| settings.max_parallel = 3);
    let cpi = Arc::new(cpi);
    let mut calls = tokio::task::JoinSet::new();
    for _ in 0..5 {
        cloud.on("has_vm", Effect::HoldBefore);
    }
    for cpi in std::iter::repeat_n(cpi, 5) {
        calls.spawn(async move { cpi.has_vm("none").await.unwrap() });
    }
    for (held, arrived) in [(3, 3), (2, 5)] {
        eventually(|| cloud.held() >= held).await;
        sleep(Duration::from_millis(100)).await;
        assert_eq!((cloud.held(), cloud.calls().len() - 1), (held, arrived));
        cloud.release();
    }
    assert_eq!(calls.join_all().await, [false; 5]);
}

#[tokio::test]
async fn a_timeout_ends_all_that_the_cpi_started() {
    let folder = TempDir::new().unwrap();
    let cpi = Cpi::new(script(folder.path(), "sleep 300 & echo $! >draft && mv draft pid; wait"));
    let pid = folder.path().join("pid");
    let an_hour_passes = async {
        eventually(|| pid.exists()).await;
        assert!(is_running(&pid));
        tokio::time::pause();
        tokio::time::advance(Duration::from_hours(1)).await;
        tokio::time::resume();
    };
    let (outcome, ()) = tokio::join!(cpi.has_vm("any"), an_hour_passes);
    assert_eq!(outcome.unwrap_err().to_string(), "the CPI's `info` did not answer within 3600 s and was stopped");
    eventually(|| !is_running(&pid)).await;
}

#[tokio::test]
async fn a_daemon_left_by_the_cpi_neither_holds_the_call_nor_is_ended() {
    let folder = TempDir::new().unwrap();
    let body = r#"grep -q has_vm || exec echo '{"result":null}'
        while [ -e cpi ]; do sleep 1; done & echo $! >pid; echo '{"result":true}'; exit 3"#;
    assert!(Cpi::new(script(folder.path(), body)).has_vm("any").await.unwrap());
    assert!(is_running(&folder.path().join("pid")));
}

#[tokio::test]
async fn a_receipt_is_waited_for_while_its_cpi_runs_and_has_not_answered() {
    let (folder, _cloud, cpi) = cloud(2, |settings| settings.timeout = Duration::from_millis(100));
    let receipt = folder.path().join("receipt");
    assert_eq!(cpi.recall_disk(&receipt).await.unwrap(), Receipt::Blank);
    let held = fs::File::create(&receipt).unwrap();
    held.lock().unwrap();
    fs::write(&receipt, r#"{"result":"di"#).unwrap();
    assert!(matches!(cpi.recall_disk(&receipt).await.unwrap_err().cause, Cause::StillRunning(_)));
    fs::write(&receipt, r#"{"result":"disk-1"}"#).unwrap();
    assert_eq!(cpi.recall_disk(&receipt).await.unwrap(), Receipt::Made("disk-1".into()));
}

#[tokio::test]
async fn a_receipt_tells_a_call_that_never_began_and_the_id_in_an_answer_that_broke_off() {
    let (folder, cloud, cpi) = cloud(2, |_| {});
    let receipt = folder.path().join("receipt");
    for (printed, expected) in [
        (r#"{"result": "disk-7", "error": null, "log": "and then the di"#, Receipt::Made("disk-7".to_owned())),
        (r#"{"result": "disk-"#, Receipt::Blank),
        (r#"{"result": null, "error": {"ty"#, Receipt::Blank),
    ] {
        vmuster_cpi::receipt::announce(&receipt).unwrap();
        assert_eq!(cpi.recall_disk(&receipt).await.unwrap(), Receipt::Refused);
        cloud.on("create_disk", Effect::Print(printed.into()));
        let made = cpi.create_disk(1, &Properties::new(), None, receipt.clone()).await;
        assert_eq!(made.map_or(Receipt::Blank, Receipt::Made), expected);
        assert_eq!(cpi.recall_disk(&receipt).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn endless_output_is_cut_off() {
    let folder = TempDir::new().unwrap();
    let error = Cpi::new(script(folder.path(), "exec cat /dev/zero")).has_vm("any").await.unwrap_err();
    assert!(matches!(error.cause, Cause::TooLong(_)), "{error}");
}

#[tokio::test]
async fn a_bad_answer_is_described_and_never_quoted() {
    let (_folder, cloud, cpi) = cloud(2, |_| {});
    for (printed, described) in [
        ("", "ended without an answer (exit status: 0)"),
        ("hunter2 {\"result\":\"vm\"}", "is not one JSON object"),
        (&"[".repeat(100_000), "is not one JSON object"),
        (r#"{"log":"hunter2"}"#, "has no `result`"),
        (r#"{"result":{"hunter2":1}}"#, "has a `result` of the wrong type"),
        (r#"{"result":""}"#, "has a `result` of the wrong type"),
        (r#"{"error":"hunter2"}"#, "has a malformed `error`"),
    ] {
        cloud.on("create_vm", Effect::Print(printed.into()));
        let error = cpi.create_vm(&new_vm()).await.unwrap_err();
        assert!(error.is_unanswered() && error.to_string().ends_with(described), "{error}");
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}

#[tokio::test]
async fn secrets_are_taken_out_of_errors() {
    let (_folder, cloud, cpi) = cloud(2, |_| {});
    let mut vm = new_vm();
    vm.env.insert("note".into(), json!(["say \"hunter2\""]));
    vm.cloud_properties.extend([("Admin_Password".into(), json!("swordfish")), ("subnet".into(), json!("subnet-1"))]);
    cloud.on("create_vm", Effect::fail("no subnet-1\x1b for swordfish in \"say \\\"hunter2\\\"\""));
    assert_eq!(
        cpi.create_vm(&vm).await.unwrap_err().to_string(),
        "the CPI's `create_vm` failed with CloudError: no subnet-1  for <redacted> in \"<redacted>\""
    );
}

#[tokio::test]
async fn the_cpi_gets_only_the_named_variables_and_its_log_is_private() {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("log");
    let settings = script(folder.path(), r#"env >&2; echo '{"result":null,"log":"from the answer"}'"#);
    let settings = Settings { variables: vec!["CARGO_PKG_NAME".into()], log: Some(log.clone()), ..settings };
    Cpi::new(settings).reboot_vm("any").await.unwrap();
    let text = fs::read_to_string(&log).unwrap();
    assert!(["PATH=", "CARGO_PKG_NAME=", "from the answer"].iter().all(|part| text.contains(part)), "{text}");
    assert!(!text.contains("CARGO_PKG_VERSION"));
    assert_eq!(fs::metadata(&log).unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_stemcell_is_read_and_uploaded() {
    let (folder, cloud, cpi) = cloud(2, |_| {});
    let open = |files: &[(&str, &[u8])]| {
        let path = folder.path().join("stemcell.tgz");
        fs::write(&path, vmuster_tarball::pack(files).unwrap()).unwrap();
        Stemcell::open(&path).map_err(|problems| problems.to_string())
    };
    let manifest = b"name: tiny\nversion: '1.10'\noperating_system: linux\napi_version: 3\ncloud_properties: {a: 1}\n";
    let stemcell = open(&[("./image", b"12345"), ("./stemcell.MF", manifest)]).unwrap();
    assert_eq!((&*stemcell.name, &*stemcell.version, stemcell.api_version), ("tiny", "1.10", Some(3)));
    let cid = cpi.create_stemcell(stemcell.image().to_str().unwrap(), &stemcell.cloud_properties).await.unwrap();
    assert_eq!(cloud.stemcells()[&cid], json!({ "size": 5, "cloud_properties": { "a": 1 } }));

    assert!(open(&[("stemcell.MF", manifest)]).err().unwrap().contains("has no `image`"));
    assert!(open(&[("stemcell.MF", b"name: x"), ("image", b"")]).err().unwrap().contains("needs `version`"));
}

#[test]
fn a_stemcell_that_is_too_large_is_refused_unread() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("stemcell.tgz");
    for (file, size, words) in [("image", 64 << 30, "65536 MiB"), ("stemcell.MF", (1 << 20) + 1, "1 MiB")] {
        fs::write(&path, vmuster_tarball::header_alone(file, size).unwrap()).unwrap();
        let refusal = Stemcell::open(&path).err().unwrap().to_string();
        assert!(refusal.contains(&format!("the limit of {words}")), "{refusal}");
    }
}
