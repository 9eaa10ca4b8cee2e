//! Compares the simulator's own account with a wish.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use vmuster_testkit::simulator::{Power, Vm};
use vmuster_testkit::{Simulator, State};

use super::wish::{CLONE, COMPOSED, INHERITED, ISOLATED, Machine, NETWORKS, Part, TWIN, VAPP, Wish};
use crate::{Survivors, exactly};

const STANDALONE: &str = "standalone";
const NONE: [&str; 0] = [];

/// Its vApp, but for the hidden ones, whose names the server chooses.
pub(super) fn home(vm: &Vm) -> &str {
    if [VAPP, COMPOSED, CLONE].contains(&vm.group.as_str()) { &vm.group } else { STANDALONE }
}

pub(super) fn path(vm: &Vm) -> String {
    format!("{}/{}", home(vm), vm.name)
}

pub(super) fn check_empty(cloud: &Simulator) -> Result<()> {
    exactly("VM", NONE, cloud.vms()?.iter().map(path))?;
    exactly("vApp", NONE, cloud.groups()?.iter().map(|vapp| &vapp.name))?;
    exactly("disk", NONE, names(&cloud.condition()?["disks"]))
}

pub(super) fn check(wish: &Wish, cloud: &Simulator, state: &State, survivors: &mut Survivors) -> Result<()> {
    let (vms, condition) = (cloud.vms()?, cloud.condition()?);
    let wanted = wanted_vms(wish);
    exactly("VM", wanted.iter().map(|(home, name)| format!("{home}/{name}")), vms.iter().map(path))?;
    let vapps: BTreeSet<_> = wanted.iter().map(|(home, _)| home).filter(|&&home| home != STANDALONE).collect();
    exactly("vApp", vapps, names(&condition["vapps"]))?;
    let homes: BTreeSet<_> = vms.iter().map(|vm| &vm.group).collect();
    exactly("vApp", homes, cloud.groups()?.iter().map(|vapp| &vapp.name))?;

    let disks = wish.vms.iter().filter_map(|(name, vm)| Some(format!("{name:?} of {} MB", vm.data?.0)));
    exactly("disk", disks, list(&condition["disks"]).map(|disk| format!("{} of {} MB", disk["name"], disk["size"])))?;
    let addresses: Vec<_> = vms.iter().flat_map(|vm| &vm.ips).collect();
    exactly("address", addresses.iter().collect::<BTreeSet<_>>(), &addresses)?;

    for vapp in list(&condition["vapps"]).filter(|vapp| vapp["name"] != CLONE) {
        let own = (wish.part == Part::Vapp && wish.extra).then_some(ISOLATED);
        let found = names(&vapp["networks"]).filter(|name| !wish.from_template || NETWORKS.contains(name));
        exactly("network", NETWORKS.into_iter().chain(own), found)?;
    }
    for vm in &vms {
        let machine = wish.vms.get(vm.name.as_str()).filter(|_| vm.group != CLONE);
        let power = if machine.is_none_or(|machine| machine.power_on) { Power::On } else { Power::Off };
        ensure!(vm.power == power, "{} is {:?}", path(vm), vm.power);
        if let Some(machine) = machine {
            let mut all = list(&condition["vapps"]).filter(|vapp| vapp["name"] == vm.group).map(|vapp| &vapp["vms"]);
            let details = list(all.next().unwrap_or(&condition["standalone_vms"])).find(|it| it["name"] == vm.name);
            check_vm(machine, vm, details.context("every VM has a condition")?).with_context(|| path(vm))?;
        }
    }

    let composed = state.of_type("vcd_composed_vapp").filter_map(|vapp| vapp["vms"].as_object());
    let recorded =
        state.of_type("vcd_vapp_vm").chain(state.of_type("vcd_vm")).chain(composed.flat_map(|it| it.values()));
    let ids = vms.iter().filter(|vm| vm.group != CLONE).map(|vm| json!(vm.id));
    exactly("recorded VM", recorded.map(|vm| &vm["id"]), ids)?;

    let disks =
        state.of_type("vcd_independent_disk").map(|disk| (format!("disk {}", disk["name"]), disk["id"].to_string()));
    survivors.check(vms.iter().filter(|vm| vm.name != TWIN).map(|vm| (path(vm), vm.id.clone())).chain(disks))
}

/// Each by its vApp and its name.
fn wanted_vms(wish: &Wish) -> Vec<(&'static str, &'static str)> {
    let (home, extra) = match wish.part {
        Part::Vapp => (VAPP, Vec::new()),
        Part::Whole => (COMPOSED, INHERITED.map(|name| (CLONE, name)).into()),
        Part::Standalone => (STANDALONE, vec![(STANDALONE, TWIN); 2]),
    };
    let inherited = INHERITED.into_iter().filter(|_| wish.from_template);
    let own: BTreeSet<_> = wish.vms.keys().copied().chain(inherited).collect();
    own.into_iter().map(|name| (home, name)).chain(extra.into_iter().filter(|_| wish.extra)).collect()
}

fn check_vm(machine: &Machine, vm: &Vm, details: &Value) -> Result<()> {
    exactly(
        "address on",
        &NETWORKS[..machine.nics],
        vm.nics.iter().filter(|nic| nic.ip.is_some()).map(|nic| &nic.network),
    )?;
    let internal = (0..machine.internal_disks).map(|unit| format!("1:{unit} null"));
    let attached = machine.data.filter(|(_, is_attached)| *is_attached).map(|_| format!("2:0 {:?}", vm.name));
    let slot = |disk: &Value| format!("{}:{} {}", disk["bus_number"], disk["unit_number"], disk["independent"]);
    exactly("disk", internal.chain(attached).chain(["0:0 null".into()]), list(&details["disks"]).map(slot))?;
    let is_right = (vm.cpus, vm.memory, vm.nics.len()) == (machine.cpus, machine.memory, machine.nics)
        && details["hot_add"] == json!({"cpu": machine.hot_add, "memory": machine.hot_add})
        && details["metadata"] == machine.metadata();
    ensure!(is_right, "expected {machine:?}, but found {details}");
    Ok(())
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn names(array: &Value) -> impl Iterator<Item = &str> {
    list(array).filter_map(|item| item["name"].as_str())
}
