//! `vmuster deploy --vms-only` and the commands beside it, through each driver.

mod ground;
mod holdings;
mod judge;
mod wish;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::Value;
use vmuster_testkit::deployments::{Operator, Row};
use vmuster_testkit::{Outcome, Simulator};

use self::ground::{Ground, Kind};
use self::holdings::{Holdings, names_in};
use self::judge::History;
use self::wish::{DEPLOYMENT, Wish};
use crate::{Goal, Kit, Scene, Subject, Tally};

pub(super) const SUBJECTS: [Subject; 4] = [
    Subject { name: "driver-cpi", share: 4, start: |kit, dice| start(Kind::Cpi, kit, dice) },
    Subject { name: "driver-vcd", share: 4, start: |kit, dice| start(Kind::Vcd, kit, dice) },
    Subject { name: "driver-azure", share: 4, start: |kit, dice| start(Kind::Azure, kit, dice) },
    Subject { name: "driver-local", share: 1, start: |kit, dice| start(Kind::Local, kit, dice) },
];

const REPAIR: &str = "-n cloud-check --auto";

/// The command of a round.
#[derive(Debug)]
enum Order {
    Deploy,
    /// One that keeps the manifest.
    Other(String),
    DeleteOrphans,
}

struct Site {
    kind: Kind,
    ground: Ground,
    operator: Operator,
    deploy: String,
    wish: Wish,
    order: Order,
    /// None before the first round.
    last_wish: Option<Wish>,
    history: History,
    has_drifted: bool,
    /// Of this round.
    failures: u32,
    goal: Cell<Goal>,
    /// For what depends on how the runs went.
    whims: Rng,
    tally: Tally,
    /// The files of the local cloud, and how often they were seen to change.
    sightings: RefCell<(Vec<String>, u32)>,
}

fn start(kind: Kind, kit: &Kit, dice: &mut Rng) -> Result<Box<dyn Scene>> {
    let (ground, mut operator, deploy) = Ground::start(kind, kit, dice)?;
    operator.variables.insert("BOSH_DEPLOYMENT".into(), DEPLOYMENT.into());
    Ok(Box::new(Site {
        kind,
        ground,
        operator,
        deploy,
        wish: Wish::new(kind, dice),
        order: Order::Deploy,
        last_wish: None,
        history: History::default(),
        has_drifted: false,
        failures: 0,
        goal: Cell::new(Goal::Apply),
        whims: dice.fork(),
        tally: Tally::default(),
        sightings: RefCell::default(),
    }))
}

impl Site {
    fn write_manifest(&self) -> Result<()> {
        self.operator.write("manifest.yml", format!("{:#}", self.wish.manifest(self.kind)))
    }

    /// Chooses a command other than a plain deploy, and notes what it should do.
    fn other_order(&mut self, dice: &mut Rng) -> Result<Order> {
        let mut rows = self.operator.rows("instances --details")?;
        rows.retain(|row| row["instance"].starts_with("web/"));
        rows.sort_by(|one, other| one["index"].cmp(&other["index"]));
        let (history, one) = (&mut self.history, &rows[dice.usize(..rows.len())]);
        let mut doom = |rows: &[Row]| history.doomed.extend(rows.iter().map(|row| row["vm_cid"].to_lowercase()));
        Ok(match dice.u32(..4) {
            _ if !history.detached.is_empty() => {
                history.detached.clear();
                Order::Other("-n start".into())
            }
            0..3 if !history.orphans.is_empty() => {
                history.disks.retain(|disk| !history.orphans.contains(disk));
                Order::DeleteOrphans
            }
            0 => {
                doom(&rows);
                Order::Other("-n recreate web".into())
            }
            1 => {
                doom(std::slice::from_ref(one));
                Order::Other(format!("-n recreate {}", one["instance"]))
            }
            _ => {
                history.detached.insert(one["instance"].clone());
                Order::Other(format!("-n stop --hard {}", one["instance"]))
            }
        })
    }

    fn orphan_deletion(&self) -> Result<String> {
        let cids: Vec<_> = self.operator.rows("disks --orphaned")?.iter().map(|row| row["disk_cid"].clone()).collect();
        Ok(if cids.is_empty() { "disks --orphaned".into() } else { format!("-n delete-disk {}", cids.join(" ")) })
    }

    /// The descriptions of the possible leaks that `cloud-check` reports.
    fn leaks(&self) -> Result<Vec<String>> {
        let report: Value = serde_json::from_str(&self.operator.start("--json cloud-check --report")?.wait()?.stdout)?;
        let rows = report["Tables"][0]["Rows"].as_array().into_iter().flatten();
        Ok(rows.filter(|row| row["type"] == "possible_leak").map(|row| row["description"].to_string()).collect())
    }

    /// Deletes in a CPI's cloud what is reported as leaked and is not on record, and nothing else.
    fn delete_leaked_vms(&self, leaks: &[String]) -> Result<()> {
        let Some(cpi) = self.ground.cpi().filter(|_| !leaks.is_empty()) else { return Ok(()) };
        let rows = self.operator.rows("vms")?;
        for (cid, vm) in cpi.vms() {
            let is_named = vm["agent_id"].as_str().is_some_and(|id| leaks.iter().any(|leak| leak.contains(id)));
            // One that has been labelled was answered for.
            if is_named && vm["metadata"].is_null() && rows.iter().all(|row| row["vm_cid"] != cid) {
                cpi.lose(&cid);
            }
        }
        Ok(())
    }

    fn see_to_leaks(&mut self) -> Result<()> {
        let Some(cpi) = self.ground.cpi() else { return Ok(()) };
        let leaks = self.leaks()?;
        if leaks.is_empty() {
            return Ok(());
        }
        self.delete_leaked_vms(&leaks)?;
        let rows = self.operator.rows("disks")?;
        let strays = cpi.disks().into_keys().filter(|cid| rows.iter().all(|row| row["disk_cid"] != *cid));
        strays.take(leaks.iter().filter(|leak| leak.contains("an empty disk")).count()).for_each(|cid| cpi.lose(&cid));
        self.tally.took("look for what a CPI that gave no answer may have made");
        self.operator.run("-n cloud-check --resolution forget_leak").map(drop)
    }
}

impl Scene for Site {
    fn edit(&mut self, dice: &mut Rng) -> Result<String> {
        self.ground.cpi().inspect(|cpi| cpi.calm());
        let is_first = self.last_wish.replace(self.wish.clone()).is_none();
        self.order = if is_first || dice.u32(..3) > 0 { Order::Deploy } else { self.other_order(dice)? };
        if !is_first && matches!(self.order, Order::Deploy) {
            self.wish.edit(self.kind, dice);
        }
        self.ground.queue_faults(dice);
        self.write_manifest()?;
        Ok(format!("{:?} of {:?}", self.order, self.wish))
    }

    fn drift(&mut self, dice: &mut Rng) -> Result<Option<String>> {
        let Some(change) = self.ground.drift(dice)? else { return Ok(None) };
        self.has_drifted = true;
        if let Some(last) =
            self.last_wish.as_ref().filter(|_| matches!(self.order, Order::Deploy) && dice.u32(..3) == 0)
        {
            (self.wish, self.order) = (last.clone(), Order::Other(REPAIR.into()));
            self.write_manifest()?;
            return Ok(Some(format!("{change}, and the user only runs cloud-check")));
        }
        Ok(Some(change))
    }

    fn command(&self, goal: Goal) -> Command {
        self.goal.set(goal);
        self.operator.command(&match (goal, &self.order) {
            (Goal::Destroy, _) => "-n delete-deployment".into(),
            (_, Order::Deploy) => self.deploy.clone(),
            (_, Order::Other(line)) => line.clone(),
            // A store that cannot be read fails this listing too.
            (_, Order::DeleteOrphans) => self.orphan_deletion().unwrap_or_else(|_| "disks".into()),
        })
    }

    fn remedy(&mut self, failed: &Outcome) -> Result<Option<&'static str>> {
        self.failures += 1;
        let said = |words| failed.stderr.contains(words);
        let has_met_fault = ["out of order", "try again", "one JSON object", "without an answer"].into_iter().any(said);
        self.tally.struck("CPI fault", has_met_fault.into());
        self.ground.cpi().filter(|_| has_met_fault || self.failures > 1).inspect(|cpi| cpi.calm());
        if self.goal.get() == Goal::Destroy {
            return Ok(None);
        }
        if self.failures == 1 && matches!(self.order, Order::Deploy) && self.whims.u32(..3) == 0 {
            let had_disks: Vec<_> = self.wish.groups.iter().map(|group| group.has_disk).collect();
            self.wish.edit(self.kind, &mut self.whims);
            for (group, _) in self.wish.groups.iter().zip(had_disks).filter(|(_, had)| !had) {
                self.history.owners.forget(group.name);
            }
            self.history.was_given_up = true;
            self.tally.struck("another manifest half-way", 1);
            self.write_manifest()?;
        }
        if said("is in use") && self.ground.cpi().is_some() {
            self.delete_leaked_vms(&self.leaks()?)?;
            return Ok(Some("delete the VM that a dying CPI left"));
        }
        if self.has_drifted && failed.status.code() == Some(1) {
            // It may meet the same faults.
            self.operator.start(REPAIR)?.wait()?;
            return Ok(Some("run cloud-check"));
        }
        Ok(None)
    }

    fn judge(&mut self, goal: Goal) -> Result<()> {
        ensure!(goal == Goal::Apply || self.operator.rows("deployments")?.is_empty(), "the deployment is on record");
        self.failures = 0;
        self.ground.cpi().inspect(|cpi| cpi.calm());
        if goal == Goal::Destroy {
            let disks = Holdings::of(&self.ground)?.disks;
            crate::exactly("disk", &self.history.disks, disks.iter().map(|disk| &disk.name))?;
            self.operator.run(&self.orphan_deletion()?)?;
            return judge::check_empty(&Holdings::of(&self.ground)?);
        }
        self.see_to_leaks()?;
        // A deploy trusts its records.
        if std::mem::take(&mut self.has_drifted) && !matches!(&self.order, Order::Other(line) if line == REPAIR) {
            self.operator.run(REPAIR)?;
            self.operator.run(&self.deploy)?;
        }
        let mut cloud = Holdings::of(&self.ground)?;
        if !cloud.litter.is_empty() && self.kind == Kind::Vcd {
            // A fault may have kept an empty vApp, which a deploy warns of and the next one deletes.
            self.operator.run(&self.deploy)?;
            self.tally.took("deploy again for an empty vApp");
            cloud = Holdings::of(&self.ground)?;
        }
        self.history.check(self.kind, &self.wish, &cloud, &self.operator)
    }

    fn check_settled(&mut self) -> Result<()> {
        let plan = self.operator.run(&format!("{} --dry-run", self.deploy))?.stdout;
        ensure!(plan == "Plan: no instance changes.\n", "another deploy would do this:\n{plan}");
        self.operator.run("cloud-check --report")?;
        self.ground.queue_faults(&mut self.whims);
        Ok(())
    }

    fn folder(&self) -> PathBuf {
        self.operator.path("")
    }

    fn records(&self) -> PathBuf {
        self.operator.path("state")
    }

    fn simulator(&self) -> Option<&Simulator> {
        self.ground.simulator()
    }

    fn progress(&self) -> Result<u32> {
        match &self.ground {
            Ground::Vcd(simulator, _) | Ground::Azure(simulator) => Ok(simulator.stats()?.tasks),
            Ground::Cpi(cpi) => Ok(cpi.calls().len().try_into()?),
            Ground::Local(folder) => {
                let inside = |kind| {
                    names_in(&folder.join(kind))
                        .into_iter()
                        .flat_map(move |name| names_in(&folder.join(kind).join(name)))
                };
                let files: Vec<_> = ["vms", "disks"].into_iter().flat_map(inside).collect();
                let (seen, changes) = &mut *self.sightings.borrow_mut();
                *changes += u32::from(std::mem::replace(seen, files) != *seen);
                Ok(*changes)
            }
        }
    }

    fn span(&self, goal: Goal) -> u32 {
        self.wish.instances() * if goal == Goal::Apply { 3 } else { 2 }
    }

    fn count(&self, tally: &mut Tally) -> Result<()> {
        tally.absorb(&self.tally);
        if let Ground::Vcd(simulator, outcome) = &self.ground {
            let failed = simulator.tasks()?.iter().filter(|task| task.status == "error" && task.vms > 1).count();
            tally.struck(&format!("half-failed batch ({outcome})"), failed.try_into()?);
        }
        Ok(())
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if self.kind == Kind::Local {
            // No QEMU outlives a campaign that has failed.
            let _ = self.operator.run("-n delete-deployment --force");
        }
    }
}
