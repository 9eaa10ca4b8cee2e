//! What a deploy checks first, and the order and limits of its calls.

use std::time::Duration;

use vmuster_jobs::Fate;
use vmuster_planner::{Request, Verb};

use super::rig::{Manifest, Rig};
use crate::Error;

fn kinds_of_calls(rig: &Rig) -> String {
    let calls = std::mem::take(&mut rig.world.state().calls);
    calls.into_iter().map(|(kind, _)| kind).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn one_instance_goes_through_its_life_in_order() {
    let (rig, manifest) = (Rig::new(), Manifest { instances: 1, ..Manifest::default() });
    rig.deploy(&manifest).await.unwrap();
    let first = "check create_vm power_on create_disk attach_disk reach connect format mount install start post_deploy";
    assert_eq!(kinds_of_calls(&rig), first);

    rig.verb(&manifest, Verb::Recreate).await.unwrap();
    let down = "reach stop attach_disk unmount detach_disk delete_vm";
    let up = "create_vm power_on attach_disk reach mount install start post_deploy";
    assert_eq!(kinds_of_calls(&rig), format!("check {down} {up}"));

    rig.verb(&manifest, Verb::Restart).await.unwrap();
    rig.verb(&manifest, Verb::Stop { hard: false }).await.unwrap();
    rig.verb(&manifest, Verb::Start).await.unwrap();
    assert_eq!(kinds_of_calls(&rig), "reach stop start post_deploy reach stop reach start post_deploy");
    rig.delete(false).await.unwrap();
    assert_eq!(kinds_of_calls(&rig), down);
    let fates = rig.world.state().stops.iter().map(|stop| stop.fate).collect::<Vec<_>>();
    assert_eq!(fates, [Fate::VmDeleted, Fate::Restarted, Fate::Stopped, Fate::DeploymentDeleted]);
}

#[tokio::test]
async fn all_vms_are_asked_for_at_once_and_updated_zone_by_zone_in_a_sliding_window() {
    let mut manifest = Manifest { instances: 10, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    assert_eq!(rig.world.state().creations, [10]);

    // The canary stops and starts. The next one to stop stays down until all others of its zone have stopped too,
    // which waves of two would never get to.
    manifest.template = "two".into();
    let straggle = async {
        while rig.world.state().count("start") == 0 {
            tokio::task::yield_now().await;
        }
        rig.world.state().straggler = Some(("stop", 5));
    };
    let deploy =
        tokio::time::timeout(Duration::from_mins(2), async { tokio::join!(rig.deploy(&manifest), straggle).0 });
    deploy.await.unwrap().unwrap();

    let state = rig.world.state();
    let (mut down, mut counts, mut zones) = (0, Vec::new(), Vec::new());
    for (kind, vm) in state.calls.iter().filter(|(kind, _)| ["stop", "start"].contains(kind)) {
        down += if *kind == "stop" { 1 } else { -1 };
        counts.push(down);
        zones.push(state.vms[vm].request.zone.as_ref().unwrap().name.as_str());
    }
    assert_eq!((&counts[..2], counts.iter().max()), (&[1, 0][..], Some(&2)));
    assert_eq!(zones, [["z1"; 10], ["z2"; 10]].concat());
    assert_eq!(state.calls.iter().position(|(kind, _)| *kind == "post_deploy"), Some(state.calls.len() - 10));
}

#[tokio::test]
async fn a_failing_script_fails_its_canary_and_no_other_is_touched() {
    let mut manifest = Manifest::default();
    let rig = Rig::deployed(&manifest).await;
    manifest.template = "two".into();
    rig.world.state().broken_start = Some("cannot log in\nwith hunter2");
    let error = rig.deploy(&manifest).await.unwrap_err();
    let canary = &rig.instances().await[0];
    let output = "\n    | cannot log in\n    | with <redacted>";
    assert_eq!(
        error.to_string(),
        format!("canary {canary} failed while starting jobs: pre-start exited with 1{output}")
    );
    assert_eq!(kinds_of_calls(&rig), "reach stop install");

    rig.world.state().broken_start = None;
    rig.deploy(&manifest).await.unwrap();
    rig.assert_settled(&manifest).await;
}

#[tokio::test]
async fn processes_are_watched_for_the_watch_time() {
    let (rig, manifest) = (Rig::new(), Manifest { instances: 1, watch_time: "20-40", ..Manifest::default() });
    rig.world.state().processes = "down web.pid";
    let error = rig.deploy(&manifest).await.unwrap_err().to_string();
    assert!(error.ends_with("the process in web.pid is not running after the watch time of 40 ms"), "{error}");
    assert!(kinds_of_calls(&rig).ends_with("start inspect inspect"));

    rig.world.state().processes = "up web.pid";
    rig.deploy(&manifest).await.unwrap();
    assert!(kinds_of_calls(&rig).ends_with("start inspect post_deploy"));
}

#[tokio::test]
async fn mistakes_are_found_before_anything_is_made() {
    let rig = Rig::new();
    let cases = [
        (Manifest { vm_properties: "colour: red", ..Manifest::default() }, "shop.yml:2:"),
        (Manifest { image: None, ..Manifest::default() }, "there is no image for the stemcell `default`"),
        (Manifest { template: "<%= p('absent') %>".into(), ..Manifest::default() }, "absent"),
    ];
    for (manifest, expected) in cases {
        let Err(Error::Problems(problems)) = rig.deploy(&manifest).await else { panic!("{manifest:?}") };
        assert!(problems.len() == 1 && problems.to_string().contains(expected), "{problems}");
    }
    rig.world.state().blind = true;
    assert!(rig.deploy(&Manifest::default()).await.unwrap_err().to_string().contains("--vms-only"));
    assert_eq!(kinds_of_calls(&rig), "check");
    assert!(!std::path::Path::new(&rig.executor.state.to_string()).exists());
}

#[tokio::test]
async fn a_plan_is_refused_once_its_parent_has_changed() {
    let manifest = Manifest::default();
    let rig = Rig::new();
    let (deployment, snapshot) = (rig.load(&manifest), rig.snapshot().await);
    let stale = rig.prepare(&manifest, &deployment, &snapshot, Request::default()).await.unwrap();
    rig.deploy(&manifest).await.unwrap();
    let outcome = rig.command(async |control| stale.apply("deploy", control).await).await;
    assert!(matches!(outcome, Err(Error::Store(vmuster_store::Error::Changed(_)))));
    rig.assert_settled(&manifest).await;
}

#[tokio::test]
async fn a_plan_whose_address_was_taken_meanwhile_goes_ahead_with_another() {
    let manifest = Manifest { template: "<%= spec.ip %>".into(), ..Manifest::default() };
    let rig = Rig::new();
    let (deployment, snapshot) = (rig.load(&manifest), rig.snapshot().await);
    let prepared = rig.prepare(&manifest, &deployment, &snapshot, Request::default()).await.unwrap();
    let agreed: Vec<_> = prepared.plan().changes.iter().map(|change| (change.id, change.zone.clone())).collect();
    let rival = vmuster_planner::Instance { id: uuid::Uuid::new_v4(), ..prepared.plan().records[0].clone() };
    let taken = rival.addresses[0].ip;
    let store = vmuster_store::Store::open(&rig.executor.state).await.unwrap();
    let other = vmuster_store::Deployment { name: "other".into(), ..Default::default() };
    store.lock("other", "deploy").await.unwrap().write(vec![other.into(), rival.into()]).await.unwrap();

    rig.command(async |control| prepared.apply("deploy", control).await).await.unwrap();
    assert!(rig.take_warnings().iter().any(|warning| warning.contains(&format!("in place of {taken}:"))));
    let instances = rig.instances().await;
    assert_eq!(instances.iter().map(|instance| (instance.id, instance.zone.clone())).collect::<Vec<_>>(), agreed);
    for instance in &instances {
        let (ip, state) = (instance.addresses[0].ip, rig.world.state());
        let files = state.vms[instance.vm.as_ref().unwrap().cid.as_ref().unwrap()].files.as_ref().unwrap();
        assert!(ip != taken && files.get("web/config/conf") == Some(ip.to_string().as_bytes()));
    }
}

#[tokio::test]
async fn a_deploy_with_no_changes_renders_calls_and_writes_nothing() {
    let rig = Rig::new();
    let mark = rig.folder.path().join("rendered");
    let manifest = Manifest { template: format!("<% File.write('{}', '') %>", mark.display()), ..Manifest::default() };
    rig.deploy(&manifest).await.unwrap();
    fs_err::remove_file(&mark).unwrap();
    let (before, _) = (rig.snapshot().await, kinds_of_calls(&rig));
    rig.deploy(&manifest).await.unwrap();
    assert_eq!((mark.exists(), kinds_of_calls(&rig), rig.snapshot().await), (false, String::new(), before));
}

#[tokio::test]
async fn links_end_up_with_the_addresses_that_the_cloud_picked() {
    let template = "<%= link('peers').instances.map(&:address).sort.join(' ') %>".into();
    let (rig, manifest) = (Rig::new(), Manifest { instances: 2, network: "leased", template, ..Manifest::default() });
    for verb in [Verb::default(), Verb::Recreate] {
        rig.verb(&manifest, verb).await.unwrap();
        let state = rig.world.state();
        let mut addresses = state.vms.values().map(|vm| vm.addresses["leased"].to_string()).collect::<Vec<_>>();
        addresses.sort();
        for vm in state.vms.values() {
            assert_eq!(vm.files.as_ref().unwrap().get("web/config/conf"), Some(addresses.join(" ").as_bytes()));
        }
    }
    rig.assert_settled(&manifest).await;
}

#[tokio::test]
async fn a_new_address_in_a_large_group_renders_only_the_files_that_are_due() {
    let rig = Rig::new();
    let tally = rig.folder.path().join("renders");
    let template = format!("<% File.write('{}', '.', mode: 'a') %><%= spec.ip %>", tally.display());
    let manifest = Manifest { instances: 21, network: "leased", max_in_flight: 1, template, ..Manifest::default() };
    rig.deploy(&manifest).await.unwrap();
    fs_err::remove_file(&tally).unwrap();
    let targets = Some(rig.instances().await[..1].iter().map(|instance| instance.id).collect());
    rig.request(&manifest, Request { verb: Verb::Recreate, targets, ..Request::default() }).await.unwrap();
    // All before the run and after it, and one in between.
    assert_eq!(fs_err::read(&tally).unwrap().len(), 21 + 1 + 21);
    rig.assert_settled(&manifest).await;
}
