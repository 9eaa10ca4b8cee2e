//! The three providers for vRealize Automation: twins that nothing tells apart, and a shop that keeps changing.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::simulator::{INSTANT, Power};
use vmuster_testkit::vra::{Machine, Version, component};
use vmuster_testkit::{Config, Outcome, Simulator, State, Workspace, merged};

use crate::{Fleet, Goal, Kit, Managed, Scene, Subject, Survivors, exactly};

pub(super) const SUBJECTS: [Subject; 3] = [
    Subject { name: "vra7", share: 4, start: |kit, dice| start(kit, "vra7", dice) },
    Subject { name: "vra7-legacy", share: 4, start: |kit, dice| start(kit, "vra7-legacy", dice) },
    Subject { name: "vra8", share: 4, start: |kit, dice| start(kit, "vra", dice) },
];

/// A slow clock would spend most of a campaign waiting for the next data collection.
const WORLD: &str = "server.collection = 'immediate'\n";
const SWITCHES: [&str; 5] = [
    "server.intake_seconds = 10",
    "server.max_page_size = 3",
    "vra7.keeps_failed_deployment = true",
    "vra7.machine_actions_overlap = false",
    "vra8.actions_change_status = true",
];

struct Estate {
    provider: &'static str,
    wish: Wish,
    survivors: Survivors,
}

#[derive(Debug, Default)]
struct Wish {
    twins: u32,
    servers: u32,
    /// `None` leaves it out, as with the next.
    cpus: Option<u32>,
    /// A custom property on vRA 7, and an encrypted input on vRA 8.
    tier: Option<&'static str>,
    is_on: bool,
    lease_year: u32,
}

fn start(kit: &Kit, provider: &'static str, dice: &mut Rng) -> Result<Box<dyn Scene>> {
    let estate = Estate { provider, wish: Wish::default(), survivors: Survivors::default() };
    let switches: Vec<_> = SWITCHES.into_iter().filter(|_| dice.u32(..3) == 0).collect();
    let options = Kit::simulator(estate.version().cloud(), dice).world(format!("{WORLD}{}", switches.join("\n")));
    // Its tasks take minutes, where those of other clouds take seconds.
    let speed = [INSTANT, 2000, 500][dice.usize(..3)];
    Ok(Box::new(Managed::start(kit, provider, &options.speed(speed), estate, dice)?))
}

impl Estate {
    fn version(&self) -> Version {
        if self.provider == "vra" { Version::Eight } else { Version::Seven }
    }

    fn config(&self) -> Config {
        let (Wish { twins, servers, cpus, tier, is_on, lease_year }, version) = (&self.wish, self.version());
        let (lease, power) = (format!("{lease_year}-01-01T00:00:00Z"), if *is_on { "on" } else { "off" });
        let (shop, twin_address, twin) = if version == Version::Eight {
            let inputs = json!({"web_count": servers, "cpu": cpus, "password": tier});
            let twin = json!({
                "name": "twin-${count.index}", "project_id": "${data.vra_project.lab.id}",
                "blueprint_id": "${data.vra_blueprint.twin.id}",
            });
            (json!({"inputs": inputs, "lease_expire_at": lease}), "vra_deployment.twin", twin)
        } else {
            let is_legacy = self.provider == "vra7-legacy";
            let properties = merged(json!({"ip_address": ""}), json!({"cpu": cpus, "tier": tier}));
            let shop = merged(component(is_legacy, "web", *servers, properties), json!({"expiry_date": lease}));
            if is_legacy {
                (shop, "vra7_resource.twin", json!({"catalog_name": "CentOS-dhcp"}))
            } else {
                (shop, "vra7_deployment.twin", json!({"catalog_item_name": "CentOS-dhcp"}))
            }
        };
        let config = (version.config("Three-tier", merged(shop, json!({"power_state": power}))))
            .with(twin_address, merged(twin, json!({"count": twins})))
            .with_each(&version.patient());
        match version {
            Version::Seven => config,
            Version::Eight => config.with_data("vra_blueprint.twin", json!({"name": "CentOS-dhcp"})),
        }
    }

    fn check_server(&self, machine: &Machine) -> Result<()> {
        let Wish { cpus, tier, .. } = self.wish;
        let has_tier =
            self.version() == Version::Eight || machine.properties.get("tier").and_then(Value::as_str) == tier;
        ensure!(machine.cpus == cpus.unwrap_or(1) && has_tier, "not as wished: {machine:?}");
        Ok(())
    }
}

impl Fleet for Estate {
    fn edit(&mut self, _: &Simulator, dice: &mut Rng) -> Result<(Config, String)> {
        self.wish = Wish {
            twins: dice.u32(0..=4),
            servers: dice.u32(1..=3),
            cpus: [None, Some(2), Some(3)][dice.usize(..3)],
            tier: [None, Some("tin"), Some("gold")][dice.usize(..3)],
            is_on: dice.u32(..3) > 0,
            lease_year: dice.u32(2900..2902),
        };
        Ok((self.config(), format!("{:?}", self.wish)))
    }

    fn drift(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<Option<String>> {
        let Some(machine) = dice.choice(cloud.vra_machines()?) else { return Ok(None) };
        // vRA 8 knows a machine's size and their number only as inputs, and only a size that is written down is kept.
        let is_kept = self.version() == Version::Seven && machine.component == "web";
        let change = match dice.u32(..4) {
            0 => {
                cloud.delete_group(&machine.group)?;
                self.survivors = Survivors::default();
                return Ok(Some(format!("someone deletes {}", machine.group)));
            }
            1 if is_kept => {
                cloud.delete_vm(&machine.name)?;
                return Ok(Some(format!("someone deletes {}", machine.name)));
            }
            2 if is_kept && self.wish.cpus.is_some() => json!({"cpus": 4}),
            _ => json!({"power": if machine.power == Power::On { "off" } else { "on" }}),
        };
        cloud.patch_vm(&machine.name, &change)?;
        Ok(Some(format!("someone sets {change} on {}", machine.name)))
    }

    fn judge(&mut self, cloud: &Simulator, state: &State) -> Result<()> {
        let (machines, deployments, wish) = (cloud.vra_machines()?, cloud.vra_deployments()?, &self.wish);
        let wanted = [("CentosOS", wish.twins), ("web", wish.servers), ("app", 1), ("db", 1)];
        let wanted = wanted.into_iter().flat_map(|(component, count)| (0..count).map(move |_| component));
        exactly("machine of", wanted, machines.iter().map(|it| &it.component))?;

        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let id = if self.version() == Version::Eight { "id" } else { "deployment_id" };
        let ids: Vec<_> = state.addresses().into_iter().map(|it| (it.to_owned(), text(&state[it][id]))).collect();
        exactly("deployment", ids.iter().map(|(_, id)| id), deployments.iter().map(|it| &it.id))?;
        let recorded = ids.iter().filter_map(|(address, _)| state[address.as_str()]["machines"].as_array()).flatten();
        let recorded = recorded.map(|it| format!("{} of {}", text(&it["ip_address"]), text(&it["name"])));
        exactly("address", recorded, machines.iter().map(|it| format!("{} of {}", it.ips.join(" "), it.name)))?;

        let shop_id = text(&state[self.version().address()][id]);
        let shop = deployments.iter().find(|it| it.id == shop_id).context("the state lacks the shop")?;
        let has_lease = shop.lease_end.as_ref().is_some_and(|end| end.starts_with(&wish.lease_year.to_string()));
        ensure!(has_lease, "not as wished: {shop:?}");
        for machine in machines.iter().filter(|it| it.group == shop.name) {
            ensure!((machine.power == Power::On) == wish.is_on, "not as wished: {machine:?}");
            if machine.component == "web" {
                self.check_server(machine)?;
            }
        }
        self.survivors.check(ids)
    }

    fn judge_destroyed(&mut self, cloud: &Simulator) -> Result<()> {
        exactly("deployment", [""; 0], cloud.vra_deployments()?.iter().map(|it| &it.name))
    }

    fn span(&self, goal: Goal) -> u32 {
        self.wish.twins + if goal == Goal::Apply { 3 } else { 1 }
    }

    fn remedy(&mut self, workspace: &mut Workspace, failed: &Outcome) -> Result<Option<&'static str>> {
        let mut step = None;
        for error in failed.errors().unwrap_or_default().iter().filter(|it| it.detail.contains("state does not hold")) {
            let id = error.detail.rsplit('"').nth(1).context("the error holds no import block")?;
            workspace.import(error.address.as_deref().context("the error names no resource")?, id)?;
            step = Some("import a deployment that the engine's state lost");
        }
        Ok(step)
    }
}
