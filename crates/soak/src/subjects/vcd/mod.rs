//! The Cloud Director provider, with every type of resource that it serves.

mod judge;
mod wish;

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::Session;
use vmuster_testkit::{Config, Simulator, State};

use self::wish::{Part, Wish};
use crate::{Fleet, Goal, Kit, Managed, Subject, Survivors, Tally};

pub(super) const SUBJECTS: [Subject; 3] = [
    Subject { name: "vcd-vapps", share: 4, start: |kit, dice| Ok(Box::new(start(kit, Part::Vapp, dice)?)) },
    Subject { name: "vcd-composed", share: 4, start: |kit, dice| Ok(Box::new(start(kit, Part::Whole, dice)?)) },
    Subject { name: "vcd-standalone", share: 4, start: |kit, dice| Ok(Box::new(start(kit, Part::Standalone, dice)?)) },
];

struct Lab {
    wish: Wish,
    survivors: Survivors,
    half_failed_batch: &'static str,
    template: Option<String>,
}

fn start(kit: &Kit, part: Part, dice: &mut Rng) -> Result<Managed<Lab>> {
    let half_failed_batch = ["keep", "keep-usable", "rollback"][dice.usize(..3)];
    let world = format!("[server]\nhalf_failed_batch = {half_failed_batch:?}");
    let lab = Lab { wish: Wish::new(part), survivors: Survivors::default(), half_failed_batch, template: None };
    Managed::start(kit, "vcd", &Kit::simulator("vcd", dice).world(world), lab, dice)
}

impl Fleet for Lab {
    fn edit(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<(Config, String)> {
        let template = match &mut self.template {
            Some(known) => known,
            unknown => unknown.insert(Session::log_in(cloud)?.template_id("Lab-Template")?),
        };
        self.wish.edit(dice);
        Ok((self.wish.config(template, dice), format!("{:?}", self.wish)))
    }

    fn drift(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<Option<String>> {
        let all = cloud.vms()?;
        // A clone does not look after its VMs, and the controls take a VM by its name.
        let is_unique = |name: &str| all.iter().filter(|vm| vm.name == name).count() == 1;
        let vms: Vec<_> = all.iter().filter(|vm| vm.group != wish::CLONE && is_unique(&vm.name)).collect();
        let Some(vm) = dice.choice(vms) else { return Ok(None) };
        let change = match dice.u32(0..12) {
            0 => {
                cloud.delete_group(&vm.group)?;
                self.survivors.forget(&format!("{}/", judge::home(vm)));
                return Ok(Some(format!("someone deletes {}", vm.group)));
            }
            1..4 => {
                cloud.delete_vm(&vm.name)?;
                self.survivors.forget(&judge::path(vm));
                return Ok(Some(format!("someone deletes {}", vm.name)));
            }
            4..8 => json!({"power": if vm.power == Power::On { "off" } else { "on" }}),
            _ => json!({"cpus": dice.u32(1..=4), "memory": 512 * dice.u32(1..=4)}),
        };
        cloud.patch_vm(&vm.name, &change)?;
        Ok(Some(format!("someone sets {change} on {}", vm.name)))
    }

    fn judge(&mut self, cloud: &Simulator, state: &State) -> Result<()> {
        judge::check(&self.wish, cloud, state, &mut self.survivors)
    }

    fn judge_destroyed(&mut self, cloud: &Simulator) -> Result<()> {
        judge::check_empty(cloud)
    }

    fn span(&self, goal: Goal) -> u32 {
        self.wish.span(goal)
    }

    fn count(&self, cloud: &Simulator, tally: &mut Tally) -> Result<()> {
        let tasks = cloud.tasks()?;
        let failed = tasks.iter().filter(|task| task.status == "error" && task.vms > 1).count();
        tally.struck(&format!("half-failed batch ({})", self.half_failed_batch), failed.try_into()?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::vcd::vm_block;
    use vmuster_testkit::{Engine, Tool};

    use super::*;
    use crate::Scene;

    #[test]
    fn the_judge_finds_a_planted_leak_double_and_loss() -> Result<()> {
        // Cargo builds the executable beside this test's folder, for the workspace's other tests.
        let profile = std::env::current_exe()?.ancestors().nth(2).expect("a test lies in PROFILE/deps").to_owned();
        let engine = Engine::find(Tool::OPENTOFU, &profile.join(".."))?;
        let kit = Kit::new(&profile.join("vmuster"), vec![engine], &std::env::temp_dir())?;
        let dice = &mut Rng::with_seed(1);
        let mut scene = start(&kit, Part::Standalone, dice)?;
        scene.edit(dice)?;
        scene.workspace.apply()?;
        scene.judge(Goal::Apply)?;

        let ours = scene.cloud.vms()?.remove(0).name;
        let mut planter = kit.workspace("vcd", "vcd", dice)?;
        planter.connect(&scene.cloud);
        planter.configure(&Config::default().with("vcd_vm.a", vm_block(&ours)).with("vcd_vm.b", vm_block("stray")))?;
        planter.apply()?;
        let flaws = scene.judge(Goal::Apply).unwrap_err().to_string();
        assert!(flaws.contains(&format!("doubled: VM standalone/{ours}")), "{flaws}");
        assert!(flaws.contains("leaked: VM standalone/stray"), "{flaws}");

        scene.workspace.destroy()?;
        assert!(scene.judge(Goal::Destroy).unwrap_err().to_string().contains("leaked: VM standalone/stray"));
        planter.destroy()?;
        scene.judge(Goal::Destroy)?;
        assert!(scene.judge(Goal::Apply).unwrap_err().to_string().contains(&format!("lost: VM standalone/{ours}")));
        Ok(())
    }
}
