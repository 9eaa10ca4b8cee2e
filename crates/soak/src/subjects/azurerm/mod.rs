//! The azurerm provider, with all 14 of its types.

mod wish;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::{Config, Outcome, Simulator, State, Workspace, azure};

use self::wish::Wish;
use crate::{Fleet, Goal, Kit, Managed, Scene, Subject, Survivors, exactly};

pub(super) const SUBJECTS: [Subject; 1] = [Subject { name: "azurerm", share: 8, start }];

const OS_TYPE: &str = "/properties/storageProfile/osDisk/osType";

#[derive(Default)]
struct Lab {
    wish: Option<Wish>,
    /// What the wish asks for.
    facts: Vec<String>,
    survivors: Survivors,
    /// The unique ids of the VMs that someone has stopped, which must stay off.
    stopped: BTreeSet<String>,
}

fn start(kit: &Kit, dice: &mut Rng) -> Result<Box<dyn Scene>> {
    let world = format!("[server]\npage_size = {}", [2, 200][dice.usize(..2)]);
    Ok(Box::new(Managed::start(kit, "azurerm", &Kit::simulator("azure", dice).world(world), Lab::default(), dice)?))
}

fn text<'a>(resource: &'a Value, pointer: &str) -> &'a str {
    resource.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The collection and the name. Azure's own name for an OS disk is cut to the part that does not change.
fn title(resource: &Value) -> String {
    let segments: Vec<_> = text(resource, "/id").rsplit('/').collect();
    let name = segments[0].find("_OsDisk").map_or(segments[0], |at| &segments[0][..at + "_OsDisk".len()]);
    format!("{} {name}", segments[1])
}

fn unique_id(resource: &Value) -> Option<String> {
    ["vmId", "uniqueId", "resourceGuid"].iter().find_map(|key| Some(resource["properties"][key].as_str()?.into()))
}

/// All that the wish can say about a resource.
fn facts(resource: &Value) -> Vec<String> {
    let (properties, name) = (&resource["properties"], text(resource, "/name"));
    let details = [
        "/tags/round",
        "/properties/addressPrefix",
        "/properties/destinationPortRange",
        "/properties/hardwareProfile/vmSize",
        "/properties/osProfile/computerName",
    ];
    let mut words = vec![title(resource)];
    match properties["diskSizeGB"].as_u64() {
        // An OS disk keeps the tags that its VM was made with.
        Some(gb) => words.push(format!("{gb} {}", text(resource, "/sku/name"))),
        None => words.extend(details.iter().filter_map(|at| Some(resource.pointer(at)?.as_str()?.to_owned()))),
    }
    let disks = properties["storageProfile"]["dataDisks"].as_array().into_iter().flatten();
    let attached = disks.map(|disk| format!("{name} has {} at {}", text(disk, "/name"), disk["lun"]));
    let guarded = properties["networkSecurityGroup"].is_object().then(|| format!("guarded {name}"));
    [words.join(" ")].into_iter().chain(attached).chain(guarded).collect()
}

impl Lab {
    fn forget_vm(&mut self, name: &str) {
        self.survivors.forget(&format!("virtualMachines {name}"));
        self.survivors.forget(&format!("disks {name}_OsDisk"));
    }
}

impl Fleet for Lab {
    fn edit(&mut self, _: &Simulator, dice: &mut Rng) -> Result<(Config, String)> {
        let generations = |wish: &Wish| wish.machines.each_ref().map(|it| it.as_ref().map(|it| it.generation));
        let mut wish = self.wish.take();
        let before = wish.as_ref().map(generations).unwrap_or_default();
        if let Some(wish) = &mut wish {
            wish.edit(dice);
        }
        let wish = wish.unwrap_or_else(Wish::first);
        for n in (0..before.len()).filter(|n| before[*n] != generations(&wish)[*n]) {
            self.forget_vm(&format!("m{n}"));
        }
        let (draft, words) = (wish.draft(), format!("{wish:?}"));
        (self.wish, self.facts) = (Some(wish), draft.facts);
        Ok((draft.config, words))
    }

    fn drift(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<Option<String>> {
        let mut all = cloud.azure_resources()?;
        let kinds = ["virtualMachines", "virtualMachines", "securityRules", "subnets s", "networkInterfaces"];
        let kind = kinds[dice.usize(..kinds.len())];
        all.retain(|resource| title(resource).starts_with(kind));
        let Some(mut resource) = dice.choice(all) else { return Ok(None) };
        let (id, name) = (text(&resource, "/id").to_owned(), text(&resource, "/name").to_owned());
        let deed = match (kind, dice.u32(..4)) {
            ("virtualMachines", 0) => {
                cloud.arm_delete(&id)?;
                cloud.arm_delete(text(&resource, "/properties/storageProfile/osDisk/managedDisk/id"))?;
                self.forget_vm(&name);
                "deletes"
            }
            ("virtualMachines", 1) => {
                cloud.patch_vm(&name, &json!({"power": "off"}))?;
                self.stopped.extend(unique_id(&resource));
                "stops"
            }
            ("virtualMachines", _) => {
                let change = json!({"tags": {"round": "x"}, "properties": {"storageProfile": {"dataDisks": []}}});
                cloud.arm_patch(&id, &change)?;
                "retags and strips"
            }
            ("networkInterfaces", _) => {
                resource["properties"]["networkSecurityGroup"] = Value::Null;
                cloud.arm_put(&id, &resource)?;
                "unguards"
            }
            _ => cloud.arm_delete(&id).map(|()| "deletes")?,
        };
        Ok(Some(format!("someone {deed} {}", title(&resource))))
    }

    fn judge(&mut self, cloud: &Simulator, state: &State) -> Result<()> {
        let all = cloud.azure_resources()?;
        exactly("fact", &self.facts, all.iter().flat_map(facts))?;
        self.survivors.check(all.iter().filter_map(|resource| Some((title(resource), unique_id(resource)?))))?;
        for vm in cloud.azure_vms()? {
            let resource = cloud.arm_get(&azure::id(&format!("Microsoft.Compute/virtualMachines/{}", vm.name)))?;
            let (unique_id, os) = (unique_id(&resource).unwrap_or_default(), text(&resource, OS_TYPE).to_lowercase());
            ensure!((vm.power == Power::On) != self.stopped.contains(&unique_id), "wrong power: {vm:?}");
            let stored = &state[&format!("azurerm_{os}_virtual_machine.{}", vm.name)];
            ensure!(stored["virtual_machine_id"] == unique_id, "the state holds another {}", vm.name);
        }
        Ok(())
    }

    fn judge_destroyed(&mut self, cloud: &Simulator) -> Result<()> {
        exactly("resource", [""; 0], cloud.azure_resources()?.iter().map(title))
    }

    fn span(&self, goal: Goal) -> u32 {
        if goal == Goal::Apply && self.wish.as_ref().is_some_and(|wish| wish.is_edited) { 14 } else { 24 }
    }

    /// A state that is restored from its backup lacks what the journal has already handed over.
    fn remedy(&mut self, workspace: &mut Workspace, failed: &Outcome) -> Result<Option<&'static str>> {
        let mut step = None;
        for error in failed.errors().unwrap_or_default() {
            let id = error.detail.split_once("id = \"").and_then(|(_, rest)| rest.split('"').next());
            if let Some((address, id)) = error.address.as_deref().zip(id) {
                workspace.run(&["import", address, id])?;
                step = Some("import what an error names");
            }
        }
        Ok(step)
    }
}
