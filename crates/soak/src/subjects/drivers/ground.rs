//! The four clouds: their words in a manifest, how each is started, and what can befall it.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_test_cpi::{Effect, TestCpi};
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::{Simulator, wait_for};

use super::holdings::Holdings;
use crate::Kit;

const CPI_METHODS: [&str; 8] = [
    "create_vm",
    "create_disk",
    "set_vm_metadata",
    "set_disk_metadata",
    "attach_disk",
    "detach_disk",
    "resize_disk",
    "delete_vm",
];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Kind {
    Local,
    Cpi,
    Vcd,
    Azure,
}

pub(super) enum Ground {
    /// Its folder.
    Local(PathBuf),
    Cpi(TestCpi),
    /// With the outcome of a half-failed batch.
    Vcd(Simulator, &'static str),
    Azure(Simulator),
}

impl Kind {
    pub(super) fn largest_group(self) -> u32 {
        if self == Self::Local { 2 } else { 4 }
    }

    /// A zone's `cloud_properties`, and the cloud's own name for that place.
    pub(super) fn zone(self, name: &str) -> (Value, &str) {
        let (key, place) = match self {
            Self::Local => return (json!({}), name),
            Self::Cpi => ("zone", name),
            Self::Vcd => ("vdc", if name == "z2" { "lab-vdc-2" } else { "lab-vdc" }),
            Self::Azure => ("availability_zone", &name[1..]),
        };
        (json!({key: place}), place)
    }

    pub(super) fn size(self, cpus: u32) -> Value {
        match self {
            Self::Azure => json!({"instance_type": format!("Standard_D{cpus}s_v5")}),
            _ => json!({"cpu": cpus}),
        }
    }

    /// The range and the gateway of the manual network, and the `cloud_properties` of that and of the dynamic one.
    pub(super) fn networks(self) -> (&'static str, &'static str, [Value; 2]) {
        let properties = match self {
            Self::Local | Self::Cpi => [json!({}), json!({})],
            Self::Vcd => ["lab-net", "lab-net-2"].map(|name| json!({"name": name})),
            Self::Azure => ["one", "two"].map(|name| json!({"virtual_network_name": "lab", "subnet_name": name})),
        };
        ("10.0.0.0/24", "10.0.0.1", properties)
    }
}

impl Ground {
    /// Also returns its user, and the command line that deploys `manifest.yml`.
    pub(super) fn start(kind: Kind, kit: &Kit, dice: &mut Rng) -> Result<(Self, Operator, String)> {
        let deploy = "-n deploy manifest.yml --vms-only";
        match kind {
            Kind::Local => {
                let (guest, path) = kit.local_cloud.as_ref().context("the local cloud needs a guest and QEMU")?;
                let mut operator = Operator::new(&kit.vmuster)?;
                operator.variables.insert("PATH".into(), path.to_string_lossy().into());
                // Running VMs could not follow the store to a small disk and back.
                let folder = operator.path("cloud");
                fs::create_dir(&folder)?;
                fs::create_dir(operator.path("state"))?;
                symlink(&folder, operator.state().with_added_extension("local"))?;
                symlink(guest, operator.path("guest"))?;
                Ok((Self::Local(folder), operator, format!("{deploy} --image guest")))
            }
            Kind::Cpi => {
                let operator = Operator::new(&kit.vmuster)?;
                let cpi = TestCpi::new(&operator.path("cloud"), 2);
                let options = format!("--cloud-option max_parallel={}", [1, 2, 16][dice.usize(..3)]);
                Ok((Self::Cpi(cpi), operator, format!("{deploy} --cloud cpi:cloud/cpi --image any {options}")))
            }
            Kind::Vcd => {
                let outcome = ["keep", "keep-usable", "rollback"][dice.usize(..3)];
                let options = Kit::simulator("vcd", dice).world(format!("[server]\nhalf_failed_batch = {outcome:?}"));
                let (simulator, operator) = Cloud::Vcd.start(&kit.vmuster, &options)?;
                Ok((Self::Vcd(simulator, outcome), operator, Cloud::Vcd.deploy()))
            }
            Kind::Azure => {
                let options =
                    Kit::simulator("azure", dice).world(include_str!("../../../../../examples/zones-azure/world.toml"));
                let (simulator, operator) = Cloud::Azure.start(&kit.vmuster, &options)?;
                Ok((Self::Azure(simulator), operator, Cloud::Azure.deploy()))
            }
        }
    }

    pub(super) fn simulator(&self) -> Option<&Simulator> {
        match self {
            Self::Vcd(simulator, _) | Self::Azure(simulator) => Some(simulator),
            Self::Local(_) | Self::Cpi(_) => None,
        }
    }

    pub(super) fn cpi(&self) -> Option<&TestCpi> {
        if let Self::Cpi(cpi) = self { Some(cpi) } else { None }
    }

    /// Lets some coming calls of a CPI go wrong. The faults of a simulator are the campaign's.
    pub(super) fn queue_faults(&self, dice: &mut Rng) {
        let Some(cpi) = self.cpi() else { return };
        cpi.calm();
        for _ in 0..dice.u32(0..=3) {
            // The two that create are the likeliest.
            let method = CPI_METHODS[dice.usize(..CPI_METHODS.len()).min(dice.usize(..CPI_METHODS.len()))];
            (0..dice.u32(..3)).for_each(|_| cpi.on(method, Effect::Succeed));
            let effect = match dice.u32(..4) {
                0 => Effect::fail("out of order"),
                1 => Effect::Fail { kind: "VMCreationFailed", message: "try again".into(), ok_to_retry: true },
                2 => Effect::Print("a stack trace".into()),
                _ => Effect::Die,
            };
            cpi.on(method, effect);
        }
    }

    /// Deletes or stops a VM, or deletes its vApp.
    pub(super) fn drift(&self, dice: &mut Rng) -> Result<Option<String>> {
        let Some(vm) = dice.choice(Holdings::of(self)?.vms) else { return Ok(None) };
        let name = &vm.name;
        let deed = match (self, dice.u32(..5)) {
            (Self::Cpi(cpi), _) => {
                cpi.lose(name);
                "deletes"
            }
            (Self::Local(folder), _) if vm.is_on => {
                let pid = fs::read_to_string(folder.join("vms").join(name).join("qemu.pid"))?;
                ensure!(Command::new("sh").args(["-c", r#"kill -9 "$0""#, pid.trim()]).status()?.success());
                let is_off =
                    || Ok(Holdings::of(self)?.vms.iter().all(|it| it.name != *name || !it.is_on).then_some(()));
                wait_for("QEMU to end", is_off)?;
                "kills"
            }
            (Self::Local(_), _) => return Ok(None),
            (Self::Vcd(simulator, _), 0) => simulator.delete_group(&vm.group).map(|()| "deletes the vApp of")?,
            (Self::Vcd(simulator, _) | Self::Azure(simulator), 0..3) => {
                simulator.delete_vm(name).map(|()| "deletes")?
            }
            (Self::Vcd(simulator, _) | Self::Azure(simulator), _) => {
                simulator.patch_vm(name, &json!({"power": "off"})).map(|()| "stops")?
            }
        };
        Ok(Some(format!("someone {deed} {name}")))
    }
}
