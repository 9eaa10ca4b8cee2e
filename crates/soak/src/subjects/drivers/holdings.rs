//! What a cloud holds, by its own account.

use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::Value;
use vmuster_test_cpi::TestCpi;
use vmuster_testkit::Simulator;
use vmuster_testkit::simulator::Power;

use super::ground::Ground;

#[derive(Debug, Default)]
pub(super) struct Holdings {
    pub(super) vms: Vec<Vm>,
    /// The persistent ones.
    pub(super) disks: Vec<Disk>,
    /// The vApps, NICs and OS disks that no VM has.
    pub(super) litter: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Vm {
    /// In lower case.
    pub(super) id: String,
    pub(super) name: String,
    /// Its vApp.
    pub(super) group: String,
    pub(super) place: String,
    pub(super) is_on: bool,
    pub(super) cpus: u64,
    pub(super) ips: Vec<String>,
    /// By name.
    pub(super) disks: Vec<String>,
    pub(super) tag: Option<String>,
}

#[derive(Debug)]
pub(super) struct Disk {
    pub(super) name: String,
    pub(super) mib: u64,
}

impl Holdings {
    pub(super) fn of(ground: &Ground) -> Result<Self> {
        match ground {
            Ground::Local(folder) => local(folder),
            Ground::Cpi(cpi) => Ok(of_cpi(cpi)),
            Ground::Vcd(simulator, _) => vcd(simulator),
            Ground::Azure(simulator) => azure(simulator),
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub(super) fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

fn local(folder: &Path) -> Result<Holdings> {
    let mut holdings = Holdings::default();
    for name in names_in(&folder.join("vms")) {
        let home = folder.join("vms").join(&name);
        let record: Value = serde_json::from_slice(&fs::read(home.join("vm.json"))?)?;
        let address = |nic: &Value| text(&nic["link"]["address"]).split('/').next().map(str::to_owned);
        holdings.vms.push(Vm {
            id: name.clone(),
            name,
            place: text(&record["zone"]),
            is_on: fs::File::open(home.join("running.lock"))?.file().try_lock_shared().is_err(),
            cpus: number(&record["hardware"]["cpus"]),
            ips: list(&record["nics"]).filter_map(address).collect(),
            disks: record["disks"].as_object().into_iter().flat_map(|disks| disks.keys().cloned()).collect(),
            tag: record["labels"].get("round").map(text),
            ..Vm::default()
        });
    }
    for name in names_in(&folder.join("disks")) {
        let mib = fs::metadata(folder.join("disks").join(&name).join("data.raw"))?.len() >> 20;
        holdings.disks.push(Disk { name, mib });
    }
    Ok(holdings)
}

fn of_cpi(cpi: &TestCpi) -> Holdings {
    let vms = cpi.vms().into_iter().map(|(id, vm)| Vm {
        name: id.clone(),
        id,
        place: text(&vm["cloud_properties"]["zone"]),
        is_on: true,
        cpus: number(&vm["cloud_properties"]["cpu"]),
        ips: vm["networks"].as_object().into_iter().flatten().map(|(_, network)| text(&network["ip"])).collect(),
        disks: list(&vm["disks"]).map(text).collect(),
        tag: vm["metadata"].get("round").map(text),
        ..Vm::default()
    });
    let disks = cpi.disks().into_iter().map(|(name, disk)| Disk { name, mib: number(&disk["size"]) });
    Holdings { vms: vms.collect(), disks: disks.collect(), litter: Vec::new() }
}

fn vcd(simulator: &Simulator) -> Result<Holdings> {
    let (condition, mut holdings) = (simulator.condition()?, Holdings::default());
    for vm in simulator.machines()? {
        let mut all = list(&condition["vapps"]).flat_map(|vapp| list(&vapp["vms"]));
        let details = all.find(|it| it["name"] == vm.name).context("every VM has a condition")?;
        holdings.vms.push(Vm {
            id: vm.id.to_lowercase(),
            name: vm.name,
            group: vm.group,
            place: vm.zone.unwrap_or_default(),
            is_on: vm.power == Power::On,
            cpus: vm.cpus.into(),
            ips: vm.ips,
            disks: list(&details["disks"]).filter_map(|disk| disk["independent"].as_str().map(Into::into)).collect(),
            tag: list(&details["metadata"]).find(|entry| entry["key"] == "round").map(|entry| text(&entry["value"])),
        });
    }
    let disks = list(&condition["disks"]).map(|disk| Disk { name: text(&disk["name"]), mib: number(&disk["size"]) });
    holdings.disks.extend(disks);
    let empty = list(&condition["vapps"]).filter(|vapp| list(&vapp["vms"]).next().is_none());
    holdings.litter.extend(empty.map(|vapp| text(&vapp["name"])));
    Ok(holdings)
}

fn azure(simulator: &Simulator) -> Result<Holdings> {
    let vms = simulator.azure_vms()?.into_iter().map(|mut vm| Vm {
        id: vm.id.to_lowercase(),
        name: vm.name,
        group: vm.group,
        place: vm.zone.unwrap_or_default(),
        is_on: vm.power == Power::On && vm.state == "Succeeded",
        cpus: vm.cpus.into(),
        ips: vm.ips,
        disks: vm.data_disks.into_iter().map(|disk| disk.name).collect(),
        tag: vm.tags.remove("round"),
    });
    let mut holdings = Holdings { vms: vms.collect(), ..Holdings::default() };
    for resource in simulator.azure_resources()? {
        let (name, kind, properties) = (text(&resource["name"]), text(&resource["type"]), &resource["properties"]);
        let owner = match kind.as_str() {
            "Microsoft.Compute/disks" if properties["creationData"]["createOption"] == "Empty" => {
                holdings.disks.push(Disk { name, mib: 1024 * number(&properties["diskSizeGB"]) });
                continue;
            }
            "Microsoft.Compute/disks" => &resource["managedBy"],
            "Microsoft.Network/networkInterfaces" => &properties["virtualMachine"],
            _ => continue,
        };
        holdings.litter.extend(owner.is_null().then_some(name));
    }
    Ok(holdings)
}
