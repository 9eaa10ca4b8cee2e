//! After any edits and any drift, one apply converges and the next plan is empty.
//!
//! `VMUSTER_PROPERTY_CASES` sets how many seeds are tried, and `VMUSTER_PROPERTY_SEED` the first of them.

use std::collections::BTreeMap;
use std::env;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{Session, internal_disk, metadata_entry, org_network, vapp_with, vm_block};
use vmuster_testkit::{Config, Simulator, merged};

use crate::support::Scene;

const ROUNDS: u32 = 5;
const NETWORKS: [&str; 2] = ["lab-net", "lab-net-2"];

/// Resources of their own, in the vApp `lab`.
const SEPARATE: [&str; 3] = ["s1", "s2", "s3"];
/// Blocks of the composed vApp `team` with a source of their own.
const ADDED: [&str; 2] = ["c1", "c2"];
/// The VMs that `team` has from its template, with or without a block.
const INHERITED: [&str; 4] = ["vm1", "vm2", "vm3", "vm4"];

#[test]
fn every_apply_converges() -> Result<()> {
    let setting = |name, default| env::var(name).map_or(Ok(default), |text| text.parse::<u64>());
    let first = setting("VMUSTER_PROPERTY_SEED", 1)?;
    for seed in first..first + setting("VMUSTER_PROPERTY_CASES", 3)? {
        let mut history = Vec::new();
        run(seed, &mut history)
            .with_context(|| format!("VMUSTER_PROPERTY_SEED={seed} failed after:\n{}", history.join("\n")))?;
    }
    Ok(())
}

fn run(seed: u64, history: &mut Vec<String>) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let mut scene = Scene::new()?;
    let template = Session::log_in(&scene.cloud)?.template_id("Lab-Template")?;
    let mut wanted = Wanted::default();
    for _ in 0..ROUNDS {
        for _ in 0..rng.u32(2..8) {
            history.push(wanted.edit(&mut rng));
        }
        for _ in 0..rng.u32(0..3) {
            history.extend(drift(&scene.cloud, &mut rng)?);
        }
        let survivors = scene.cloud.vms()?;

        history.push("apply".to_owned());
        scene.apply(&wanted.config(&template, &mut rng))?;

        wanted.check(&scene.cloud)?;
        for vm in scene.cloud.vms()? {
            ensure!(survivors.iter().all(|old| old.name != vm.name || old.id == vm.id), "{} was rebuilt", vm.name);
        }
        scene.check_settled()?;
    }
    history.push("destroy".to_owned());
    scene.destroy().map(drop)
}

/// Changes something behind the provider's back, and says what.
fn drift(cloud: &Simulator, rng: &mut Rng) -> Result<Option<String>> {
    let Some(vm) = rng.choice(cloud.vms()?) else { return Ok(None) };
    let change = match rng.u32(0..12) {
        0 => return cloud.delete_group(&vm.group).map(|()| Some(format!("someone deletes {}", vm.group))),
        1..4 => return cloud.delete_vm(&vm.name).map(|()| Some(format!("someone deletes {}", vm.name))),
        4..8 => json!({"power": if vm.power == Power::On { "off" } else { "on" }}),
        _ => json!({"cpus": rng.u32(1..=4), "memory": 512 * rng.u32(1..=4)}),
    };
    cloud.patch_vm(&vm.name, &change)?;
    Ok(Some(format!("someone sets {change} on {}", vm.name)))
}

/// The settings of each VM that has a resource or a block.
#[derive(Default)]
struct Wanted(BTreeMap<&'static str, Settings>);

#[derive(Clone, Debug)]
struct Settings {
    cpus: u32,
    memory: u32,
    power_on: bool,
    hot_add: bool,
    nics: usize,
    label: char,
    /// Only a separate VM has them.
    extra_disks: u32,
}

impl Wanted {
    fn edit(&mut self, rng: &mut Rng) -> String {
        let name = rng.choice([&SEPARATE[..], &ADDED, &INHERITED[..2]].concat()).expect("there are names");
        let random = Settings {
            cpus: rng.u32(1..=4),
            memory: 512 * rng.u32(1..=4),
            power_on: rng.u32(0..3) > 0,
            hot_add: rng.bool(),
            nics: rng.usize(1..=NETWORKS.len()),
            label: rng.lowercase(),
            extra_disks: if SEPARATE.contains(&name) { rng.u32(0..=2) } else { 0 },
        };
        let is_new = !self.0.contains_key(name);
        let settings = self.0.entry(name).or_insert(random.clone());
        match rng.u32(0..8) {
            _ if is_new => {}
            0 => (settings.cpus, settings.memory) = (random.cpus, random.memory),
            1 => settings.power_on = !settings.power_on,
            2 => settings.hot_add = !settings.hot_add,
            3 => settings.nics = random.nics,
            4 => settings.label = random.label,
            5 => settings.extra_disks = random.extra_disks,
            6 => *settings = random,
            _ => drop(self.0.remove(name)),
        }
        format!("{name} becomes {:?}", self.0.get(name))
    }

    fn config(&self, template: &str, rng: &mut Rng) -> Config {
        let second = "vcd_vapp_org_network.second";
        let in_lab = json!({"vapp_name": "${vcd_vapp.lab.name}", "depends_on": ["vcd_vapp_org_network.lab", second]});
        let mut config = vapp_with(&[]).with(second, org_network("vcd_vapp.lab", NETWORKS[1]));
        let mut blocks = Vec::new();
        for (name, settings) in &self.0 {
            let source = if INHERITED.contains(name) { json!({"name": name}) } else { vm_block(name) };
            let arguments = merged(source, settings.arguments());
            if SEPARATE.contains(name) {
                let vm = format!("vcd_vapp_vm.{name}");
                config = config.with(&vm, merged(arguments, in_lab.clone()));
                for unit in 0..settings.extra_disks {
                    config = config.with(&format!("vcd_vm_internal_disk.{name}_{unit}"), internal_disk(&vm, unit));
                }
            } else {
                blocks.push(arguments);
            }
        }
        rng.shuffle(&mut blocks);
        let team = json!({"name": "team", "vapp_template_id": template, "org_networks": NETWORKS, "vm": blocks});
        config.with("vcd_composed_vapp.team", team)
    }

    fn check(&self, cloud: &Simulator) -> Result<()> {
        let vms = cloud.vms()?;
        let mut names: Vec<_> = self.0.keys().copied().chain(INHERITED).collect();
        names.sort_unstable();
        names.dedup();
        ensure!(vms.iter().map(|vm| &vm.name).eq(&names), "expected {names:?}, but found {vms:?}");
        for vm in &vms {
            let settings = self.0.get(vm.name.as_str());
            let power = if settings.is_none_or(|settings| settings.power_on) { Power::On } else { Power::Off };
            let condition = cloud.vm_condition(&vm.group, &vm.name)?;
            let is_right = settings.is_none_or(|settings| {
                (vm.cpus, vm.memory) == (settings.cpus, settings.memory)
                    && vm.nics.iter().map(|nic| &nic.network).eq(&NETWORKS[..settings.nics])
                    && condition["hot_add"] == json!({"cpu": settings.hot_add, "memory": settings.hot_add})
                    && condition["metadata"] == settings.metadata()
                    && condition["disks"].as_array().map(Vec::len) == Some(1 + settings.extra_disks as usize)
            });
            ensure!(is_right && vm.power == power, "expected {settings:?}, but found {condition}");
        }
        Ok(())
    }
}

impl Settings {
    fn arguments(&self) -> Value {
        let nic = |name| json!({"type": "org", "name": name, "ip_allocation_mode": "POOL"});
        json!({
            "cpus": self.cpus,
            "memory": self.memory,
            "power_on": self.power_on,
            "cpu_hot_add_enabled": self.hot_add,
            "memory_hot_add_enabled": self.hot_add,
            "network": NETWORKS[..self.nics].iter().map(nic).collect::<Vec<_>>(),
            "metadata_entry": self.metadata(),
        })
    }

    fn metadata(&self) -> Value {
        json!([metadata_entry("label", &self.label.to_string())])
    }
}
