//! Every deployment command, at three sizes, on both stores.
//!
//! Growth is judged by the processor time of vmuster itself. That leaves out the CPI, the simulator and the database
//! server, and hardly depends on what else the machine does.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fs_err as fs;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use vmuster_test_cpi::TestCpi;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::{Postgres, Process, Simulator};

use crate::project::{Project, step};
use crate::verdict::{Verdict, Verdicts};

/// For ten times the instances.
const GROWTH: f64 = 15.0;
/// Less processor time than this is too coarsely counted to divide by.
const FLOOR_SECONDS: f64 = 0.05;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The largest deployment; the others have a tenth of its instances, and ten
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = clap::value_parser!(u32).range(100..=4000))]
    instances: u32,
    /// The test CPI, or a simulator at top speed
    #[arg(long, default_value = "cpi")]
    cloud: Driver,
    /// Only this store [default: both]
    #[arg(long)]
    store: Option<Store>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Driver {
    Cpi,
    Vcd,
    Azure,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Store {
    Sqlite,
    Postgres,
}

struct Timing {
    command: &'static str,
    seconds: f64,
    own_seconds: f64,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let sizes = [10, args.instances / 10, args.instances];
    let mut verdicts = Vec::new();
    for store in [Store::Sqlite, Store::Postgres].into_iter().filter(|it| args.store.is_none_or(|only| only == *it)) {
        let sweep = |instances| {
            step(&format!("{instances} instances on {store:?}"));
            let server = (store == Store::Postgres).then(|| Postgres::start(&project.target)).transpose()?;
            Sweep::new(vmuster, args.cloud, server, instances)?.run()
        };
        let (small, middle, large) = (sweep(sizes[0])?, sweep(sizes[1])?, sweep(sizes[2])?);
        for ((small, middle), large) in small.iter().zip(&middle).zip(&large) {
            let growth = large.own_seconds / middle.own_seconds.max(FLOOR_SECONDS);
            let times = [small, middle, large].map(|timing| format!("{:.2}", timing.seconds)).join(", ");
            verdicts.push(Verdict {
                subject: format!("{} on {store:?}", large.command),
                target: format!("own CPU at most {GROWTH}x from {} to {}", sizes[1], sizes[2]),
                measured: format!("{times} s; own CPU {:.2} s, {growth:.1}x", large.own_seconds),
                is_met: Some(growth <= GROWTH),
            });
        }
    }
    println!("The times are for {}, {} and {} instances, each with a disk.", sizes[0], sizes[1], sizes[2]);
    Verdicts(verdicts).pronounce()
}

enum Ground {
    Cpi(TestCpi),
    Simulated(Simulator),
}

struct Sweep {
    operator: Operator,
    ground: Ground,
    server: Option<Postgres>,
    deploy: String,
    instances: usize,
    timings: Vec<Timing>,
}

impl Sweep {
    fn new(vmuster: &Path, driver: Driver, server: Option<Postgres>, instances: u32) -> Result<Self> {
        let cloud = if matches!(driver, Driver::Azure) { Cloud::Azure } else { Cloud::Vcd };
        let (ground, mut operator, deploy) = if matches!(driver, Driver::Cpi) {
            let operator = Operator::new(vmuster)?;
            let deploy = "-n deploy manifest.yml --cloud cpi:cloud/cpi --image any --vms-only".into();
            (Ground::Cpi(TestCpi::new(&operator.path("cloud"), 2)), operator, deploy)
        } else {
            let (simulator, operator) = cloud.start(vmuster, &cloud.options())?;
            (Ground::Simulated(simulator), operator, cloud.deploy())
        };
        let mut manifest = cloud.fleet(instances, 3);
        manifest["instance_groups"][0]["persistent_disk"] = 1024.into();
        manifest["update"]["max_in_flight"] = "25%".into();
        operator.write("manifest.yml", manifest.to_string())?;
        operator.variables.insert("BOSH_DEPLOYMENT".into(), "fleet".into());
        operator.variables.extend(server.iter().map(|server| ("VMUSTER_STATE".into(), server.url())));
        Ok(Self { operator, ground, server, deploy, instances: instances.try_into()?, timings: Vec::new() })
    }

    fn run(mut self) -> Result<Vec<Timing>> {
        let (deploy, all) = (self.deploy.clone(), self.instances);
        for (command, line, rows, vms) in [
            ("deploy", deploy.as_str(), None, all),
            ("deploy, no changes", &deploy, Some(1), all),
            ("vms", "vms", Some(all), all),
            ("instances", "instances --details", Some(all), all),
            ("deployments", "deployments", Some(1), all),
            ("disks", "disks", Some(all), all),
            ("ignore", "ignore web/index=1", None, all),
            ("unignore", "unignore web/index=1", None, all),
            ("stop", "-n stop", None, all),
            ("restart", "-n restart", None, all),
            ("recreate one", "-n recreate web/index=1", None, all),
            ("recreate", "-n recreate", None, all),
            ("stop --hard", "-n stop --hard", None, 0),
            ("start", "-n start", None, all),
            ("cloud-check", "cloud-check --report", Some(0), all),
            ("state export", "state export copy.db", None, all),
        ] {
            let printed = self.time(command, line, vms)?.lines().count();
            ensure!(rows.is_none_or(|rows| rows == printed), "`{line}` printed {printed} lines");
        }
        self.lose_vms(all / 10)?;
        self.time("cloud-check, a tenth lost", "-n cloud-check --auto", all)?;

        let own = self.operator.variables.clone();
        let empty = match &self.server {
            Some(server) => {
                server.sql("CREATE SCHEMA other").map(|_| server.url() + "&options=-csearch_path%3Dother")?
            }
            None => "other.db".into(),
        };
        self.operator.variables.insert("VMUSTER_STATE".into(), empty);
        self.time("state import", "state import copy.db", all)?;
        self.operator.variables = own;

        self.time("delete-deployment", "-n delete-deployment", 0)?;
        let orphans: Vec<_> =
            self.operator.rows("disks --orphaned")?.iter().map(|row| row["disk_cid"].clone()).collect();
        ensure!(orphans.len() == all, "there are {} orphans", orphans.len());
        self.time("delete-disk", &format!("-n delete-disk {}", orphans.join(" ")), 0)?;
        Ok(self.timings)
    }

    fn vm_names(&self) -> Result<Vec<String>> {
        Ok(match &self.ground {
            Ground::Cpi(cpi) => cpi.vms().into_keys().collect(),
            Ground::Simulated(simulator) => simulator.machines()?.into_iter().map(|vm| vm.name).collect(),
        })
    }

    fn lose_vms(&self, count: usize) -> Result<()> {
        for name in &self.vm_names()?[..count] {
            match &self.ground {
                Ground::Cpi(cpi) => cpi.lose(name),
                Ground::Simulated(simulator) => simulator.delete_vm(name)?,
            }
        }
        Ok(())
    }

    /// Runs a command, after which the cloud must have so many VMs. Returns its output.
    fn time(&mut self, command: &'static str, line: &str, vms: usize) -> Result<String> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.operator.path(name));
        let create = |path| fs::File::create(path).map(std::fs::File::from);
        let mut process = self.operator.command(line);
        process.stdin(Stdio::null()).stdout(create(&stdout)?).stderr(create(&stderr)?);
        let started = Instant::now();
        let mut child = process.spawn()?;
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        let (seconds, own) = (started.elapsed().as_secs_f64(), Process::of(&child).own_cpu_time());
        ensure!(child.wait()?.success(), "{command} failed:\n{}", fs::read_to_string(stderr)?);
        let found = self.vm_names()?.len();
        ensure!(found == vms, "after {command}, the cloud has {found} VMs");
        let own_seconds = own.context("this needs /proc")?.as_secs_f64();
        self.timings.push(Timing { command, seconds, own_seconds });
        Ok(fs::read_to_string(stdout)?)
    }
}
