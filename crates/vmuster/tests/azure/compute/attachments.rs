//! Attachments that wait for one VM share a write, and not its failure.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::{Config, azure};

use super::{attachment, compute_id, disk, one_vm, with_disk};
use crate::scene::{Scene, instant};
use crate::support::assert_mentions;

fn with_disks(count: u32) -> Config {
    (0..count).fold(one_vm(), |config, lun| with_disk(config, &format!("d{lun}"), lun))
}

fn unattached(count: u32) -> Config {
    (0..count).fold(with_disks(count), |config, lun| config.without(&attachment(&format!("d{lun}"))))
}

#[test]
fn a_detachment_that_failed_is_made_again_before_the_disk_goes() -> Result<()> {
    let mut scene = Scene::applied(&with_disks(1))?;
    scene.cloud.fault_next("task-failure", "virtualMachines", 1)?;
    scene.refusal(&one_vm())?;
    scene.settle(&one_vm()).map(drop)
}

#[test]
fn many_come_and_go_in_one_write_which_spares_a_strangers_disk() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(100))?;
    scene.apply(&unattached(7))?;
    let empty = json!({"creationData": {"createOption": "Empty"}, "diskSizeGB": 4});
    scene.cloud.arm_put(&compute_id("disks/theirs"), &json!({"location": azure::LOCATION, "properties": empty}))?;
    let theirs = json!({"lun": 7, "createOption": "Attach", "managedDisk": {"id": compute_id("disks/theirs")}});
    let patch = json!({"properties": {"storageProfile": {"dataDisks": [theirs]}}});
    scene.cloud.arm_patch(&compute_id("virtualMachines/web"), &patch)?;

    // A loaded machine may split the burst, but what comes late shares the next write.
    let writes = scene.settle(&with_disks(7))?;
    assert!(writes.len() <= 2 && scene.luns()?.len() == 8, "{writes:?}");
    let writes = scene.settle(&unattached(7))?;
    assert!(writes.len() <= 2, "{writes:?}");
    assert_eq!(scene.luns()?, [(7, "theirs".into())]);
    let requests = scene.cloud.azure_requests()?;
    assert!(requests.iter().filter(|it| it.method == "PATCH").all(|it| it.if_match.is_some()));
    Ok(())
}

#[test]
fn only_the_bad_ones_of_a_batch_fail() -> Result<()> {
    let zonal = |config: Config| config.with(&disk("d2"), json!({"zone": "2"}));
    let mut scene = Scene::applied(&zonal(unattached(6)))?;
    scene.workspace.configure(&zonal(with_disks(6)).with(&attachment("d5"), json!({"lun": 4})))?;
    let mut errors = scene.workspace.try_apply()?.errors()?;
    errors.sort_by_key(|error| error.address.clone());
    let [other_zone, same_lun] = &errors[..] else { panic!("{errors:?}") };
    assert_eq!(other_zone.address, Some(attachment("d2")));
    assert_mentions(same_lun, &["LUN 4", "taken"]);
    assert_eq!(scene.luns()?.iter().map(|(lun, _)| *lun).collect::<Vec<_>>(), [0, 1, 3, 4]);
    let state = scene.workspace.state()?;
    assert_eq!((state.of_type("azurerm_virtual_machine_data_disk_attachment").count(), state.tainted.len()), (4, 0));
    scene.destroy()
}
