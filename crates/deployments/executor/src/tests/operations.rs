//! The commands besides `deploy`.

use vmuster_planner::{Attachment, Instance, Verb};

use super::rig::{Manifest, Rig};
use super::world::Mishap;
use crate::{Control, Finding, Resolution};

fn vm_cid(instance: &Instance) -> &str {
    instance.vm.as_ref().unwrap().cid.as_ref().unwrap()
}

fn disk_cid(instance: &Instance) -> &str {
    instance.disks[0].cid.as_ref().unwrap()
}

async fn states(rig: &Rig) -> Vec<String> {
    let statuses = rig.executor.statuses(&rig.snapshot().await).await.unwrap();
    statuses.iter().map(|status| status.state.to_string()).collect()
}

/// Returns the names of what was found.
async fn cloud_check(rig: &Rig, manifest: &Manifest, choose: impl Fn(&Finding) -> Resolution) -> Vec<&'static str> {
    let (deployment, snapshot) = (rig.load(manifest), rig.snapshot().await);
    let findings = rig.executor.scan(&snapshot).await.unwrap();
    let choices = findings.iter().map(|finding| (finding.clone(), choose(finding))).collect::<Vec<_>>();
    rig.command(async |control| rig.executor.resolve(&deployment, &snapshot, &choices, control).await).await.unwrap();
    findings.iter().map(|finding| finding.fault.name()).collect()
}

#[tokio::test]
async fn cloud_check_repairs_drift_and_keeps_the_data() {
    let manifest = Manifest { instances: 4, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    let instances = rig.instances().await;
    {
        let mut state = rig.world.state();
        state.vms.remove(vm_cid(&instances[0]));
        state.vm(vm_cid(&instances[1])).unwrap().power(false);
        state.vm(vm_cid(&instances[2])).unwrap().mounts.clear();
    }
    assert_eq!(states(&rig).await, ["missing", "off", "running", "running"]);
    let found = cloud_check(&rig, &manifest, |finding| finding.resolutions[0]).await;
    assert_eq!(found, ["missing_vm", "vm_off", "mount_info_mismatch"]);
    rig.assert_settled(&manifest).await;
    assert_eq!(rig.executor.scan(&rig.snapshot().await).await.unwrap(), []);
    let state = rig.world.state();
    assert_eq!((state.count("create_vm"), state.count("reboot_vm"), state.count("start")), (1, 1, 3));
}

#[tokio::test]
async fn a_vm_that_runs_without_its_dynamic_address_is_shown_so_and_rebooted() {
    let rig = Rig::deployed(&Manifest { instances: 1, network: "leased", ..Manifest::default() }).await;
    rig.world.state().vms.values_mut().for_each(|vm| vm.addresses.clear());
    let snapshot = rig.snapshot().await;
    assert!(rig.executor.statuses(&snapshot).await.unwrap()[0].ips.is_empty());
    assert_eq!(rig.executor.scan(&snapshot).await.unwrap()[0].resolutions[0], Resolution::RebootVm);
}

#[tokio::test]
async fn a_repair_that_was_cut_off_is_finished_by_the_next() {
    let manifest = Manifest { instances: 1, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    rig.world.state().vms.clear();
    rig.world.state().once("attach_disk", Mishap::KilledBefore);
    let (deployment, snapshot) = (rig.load(&manifest), rig.snapshot().await);
    let choices = [(rig.executor.scan(&snapshot).await.unwrap().remove(0), Resolution::RecreateVm)];
    let repair = async |control: Control<'_>| rig.executor.resolve(&deployment, &snapshot, &choices, control).await;
    rig.command(repair).await.unwrap_err();

    assert_eq!(cloud_check(&rig, &manifest, |finding| finding.resolutions[0]).await, ["unfinished_update"]);
    rig.assert_settled(&manifest).await;
}

#[tokio::test]
async fn a_reboot_that_was_cut_off_is_finished_where_there_are_no_jobs() {
    let manifest = Manifest { instances: 1, vms_only: true, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    rig.world.state().vms.values_mut().for_each(|vm| vm.power(false));
    rig.world.state().once("attach_disk", Mishap::KilledBefore);
    let (deployment, snapshot) = (rig.load(&manifest), rig.snapshot().await);
    let choices = [(rig.executor.scan(&snapshot).await.unwrap().remove(0), Resolution::RebootVm)];
    let repair = async |control: Control<'_>| rig.executor.resolve(&deployment, &snapshot, &choices, control).await;
    rig.command(repair).await.unwrap_err();

    assert_eq!(cloud_check(&rig, &manifest, |finding| finding.resolutions[0]).await, ["unfinished_update"]);
    let instance = rig.instances().await.remove(0);
    assert_eq!((instance.updating, instance.disks[0].attachment), (false, Attachment::Attached));
}

#[tokio::test]
async fn a_lost_disk_is_forgotten_only_when_the_user_says_so() {
    let manifest = Manifest { instances: 1, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    rig.verb(&manifest, Verb::Stop { hard: true }).await.unwrap();
    rig.world.state().disks.clear();
    rig.world.state().wrote.clear();
    assert_eq!(cloud_check(&rig, &manifest, |finding| finding.resolutions[0]).await, ["missing_disk"]);
    assert_eq!(cloud_check(&rig, &manifest, |_| Resolution::DeleteDiskReference).await, ["missing_disk"]);
    rig.verb(&manifest, Verb::Start).await.unwrap();
    rig.assert_settled(&manifest).await;
}

#[tokio::test]
async fn vms_that_are_off_or_gone_can_be_recreated_and_deleted() {
    let manifest = Manifest::default();
    let rig = Rig::deployed(&manifest).await;
    let damage = || {
        rig.world.state().vms.pop_first();
        rig.world.state().vms.values_mut().for_each(|vm| vm.power(false));
    };
    damage();
    let error = rig.verb(&manifest, Verb::Restart).await.unwrap_err();
    assert!(error.hint().unwrap().contains("cloud-check"), "{error}");
    rig.verb(&manifest, Verb::Recreate).await.unwrap();
    rig.assert_settled(&manifest).await;
    damage();
    rig.delete(false).await.unwrap();
    rig.assert_accounted_for().await;
}

#[tokio::test]
async fn states_follow_the_jobs() {
    let manifest = Manifest { instances: 1, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    rig.world.state().processes = "down web.pid";
    assert_eq!(states(&rig).await, ["failing"]);
    for (hard, expected) in [(false, "stopped"), (true, "-")] {
        rig.verb(&manifest, Verb::Stop { hard }).await.unwrap();
        assert_eq!(states(&rig).await, [expected]);
    }
}

#[tokio::test]
async fn an_orphan_is_attached_in_its_zone_and_deleted_only_on_command() {
    let mut manifest = Manifest { instances: 4, ..Manifest::default() };
    let rig = Rig::deployed(&manifest).await;
    let before = rig.instances().await;
    manifest.instances = 2;
    rig.deploy(&manifest).await.unwrap();
    let kept = rig.instances().await.remove(0);
    let gone = |same_zone| before[2..].iter().find(|other| (other.zone == kept.zone) == same_zone).unwrap();
    let shouted = disk_cid(gone(true)).to_uppercase();
    let attach = async |cid| {
        let snapshot = rig.snapshot().await;
        rig.command(async |control| rig.executor.attach_disk(&snapshot, kept.id, cid, control).await).await
    };
    let refusal = async |cid| attach(cid).await.unwrap_err().to_string();

    assert!(refusal(disk_cid(gone(true))).await.contains("is not stopped"));
    rig.verb(&manifest, Verb::Stop { hard: false }).await.unwrap();
    assert!(refusal(disk_cid(gone(false))).await.contains("never crosses zones"));
    assert!(refusal(disk_cid(&before[1])).await.contains("belongs to"));
    assert!(refusal(&shouted).await.contains("differs only in case"));
    assert!(refusal("disk-0").await.contains("the cloud has no disk"));
    attach(disk_cid(gone(true))).await.unwrap();
    rig.verb(&manifest, Verb::Start).await.unwrap();
    rig.assert_settled(&manifest).await;
    let adopted = disk_cid(&rig.instances().await[0]).to_owned();
    assert_eq!(rig.world.state().disks[&adopted].data, Some(gone(true).id.to_string()));

    let delete = async || {
        rig.command(async |control| rig.executor.delete_disks(std::slice::from_ref(&adopted), control).await).await
    };
    let orphan = async || rig.command(async |control| rig.executor.orphan_disk(&adopted, control).await).await;
    assert!(delete().await.unwrap_err().to_string().contains("belongs to"));
    assert!(orphan().await.unwrap_err().to_string().contains("is not stopped"));
    rig.verb(&manifest, Verb::Stop { hard: false }).await.unwrap();
    orphan().await.unwrap();
    delete().await.unwrap();
    rig.assert_accounted_for().await;
    assert_eq!(rig.orphans().await, [disk_cid(gone(false)), disk_cid(&kept)]);
}

#[tokio::test]
async fn latest_is_the_newest_uploaded_stemcell_but_only_a_deploy_moves_to_it() {
    let (rig, manifest) = (Rig::new(), Manifest { instances: 1, image: None, ..Manifest::default() });
    let upload = async |version: &str, with_image: bool| {
        let path = rig.folder.path().join("stemcell.tgz");
        let description = format!("{{name: tiny, operating_system: linux, version: '{version}', api_version: 3}}");
        let files = [("./stemcell.MF", description.as_bytes()), ("image", version.as_bytes())];
        fs_err::write(&path, vmuster_tarball::pack(&files[..=usize::from(with_image)]).unwrap()).unwrap();
        rig.executor.upload_stemcell(&Rig::cloud(), &path, false).await.map(|(_, uploaded)| uploaded)
    };
    let image_after = async |verb| {
        rig.verb(&manifest, verb).await.unwrap();
        let image = rig.world.state().vms.pop_first().unwrap().1.request.image;
        (image.id, image.api_version)
    };
    assert!(upload("1.9", false).await.unwrap_err().to_string().contains("has no `image`"));
    assert!(upload("1.9", true).await.unwrap() && !upload("1.9", true).await.unwrap());
    assert_eq!(image_after(Verb::default()).await, ("stemcell-of-1.9".into(), Some(3)));
    upload("1.10", true).await.unwrap();
    assert_eq!(image_after(Verb::Recreate).await.0, "stemcell-of-1.9");
    assert_eq!(image_after(Verb::default()).await.0, "stemcell-of-1.10");
}
