//! Random edits, drift and faults. After each apply the cloud is as configured, and the VM's power is as it was.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::azure;

use super::{VM, attachment, compute_id, disk, one_vm, os_disk};
use crate::scene::{Scene, instant};

const STEPS: usize = 4;
const SIZES: [&str; 3] = ["Standard_D4s_v5", "Standard_D8s_v5", "Standard_M8ms"];
const CACHING: [&str; 3] = ["None", "ReadOnly", "ReadWrite"];

cases!(any_sequence_converges: seed_1(1));
fn any_sequence_converges(seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut scene = Scene::on(&instant().unreliable().seed(seed))?;
    let (mut gigabytes, mut is_on, mut identity) = ([32; 4], true, None);
    for _ in 0..STEPS {
        for size in &mut gigabytes {
            *size += random.u32(0..2) * 8;
        }
        let size = SIZES[random.usize(..3)];
        let tags: BTreeMap<_, _> =
            ["a", "b"].into_iter().take(random.usize(..3)).map(|it| (it.into(), size.into())).collect();
        let user_data = [None, Some("aGk="), Some("Ynll")][random.usize(..3)];
        let mut config = one_vm()
            .with(VM, json!({"size": size, "tags": tags, "user_data": user_data}))
            .with(VM, os_disk(json!({"disk_size_gb": gigabytes[3], "caching": CACHING[random.usize(..3)]})));
        let mut luns = Vec::new();
        for (lun, name) in (0..).zip(["a", "b", "c"]) {
            config = config.with(&disk(name), azure::disk(name));
            config = config.with(&disk(name), json!({"disk_size_gb": gigabytes[lun as usize]}));
            if random.bool() {
                config = config.with(&attachment(name), azure::attachment(VM, &disk(name), lun));
                config = config.with(&attachment(name), json!({"caching": CACHING[random.usize(..3)]}));
                luns.push((lun, name.to_owned()));
            }
        }
        scene.settle(&config)?;

        let (vm, state) = (scene.web()?, scene.workspace.state()?);
        assert_eq!((&*vm.size, vm.tags, scene.luns()?), (size, tags, luns));
        assert_eq!(scene.power()? == "running", is_on);
        assert_eq!(state[VM]["user_data"].as_str().filter(|data| !data.is_empty()), user_data);
        assert_eq!(identity.get_or_insert(state[VM]["virtual_machine_id"].clone()), &state[VM]["virtual_machine_id"]);
        let mut sizes: Vec<_> =
            scene.disks()?.iter().map(|it| it["properties"]["diskSizeGB"].as_u64().unwrap()).collect();
        let mut wanted = gigabytes.map(u64::from);
        sizes.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(sizes, wanted);

        let drift = match random.usize(..3) {
            0 => json!({"tags": {"stray": "1"}}),
            1 => json!({"properties": {"userData": "c3RyYXk="}}),
            _ => json!({"properties": {"storageProfile": {"dataDisks": []}}}),
        };
        scene.cloud.arm_patch(&compute_id("virtualMachines/web"), &drift)?;
        is_on = random.bool();
        scene.cloud.patch_vm("web", &json!({"power": if is_on { "on" } else { "off" }}))?;
    }
    scene.destroy()
}
