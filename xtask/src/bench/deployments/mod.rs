//! Planning, unchanged deploys, interpolation and rendering. Each figure is the median time of the whole command.

mod shape;
mod timing;
mod workload;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use vmuster_test_cpi::TestCpi;
use vmuster_testkit::deployments::Operator;

use self::shape::Shape;
use self::timing::{Sample, in_turns};
use self::workload::{LEFTOVERS, Workload};
use crate::project::step;
use crate::verdict::{Verdict, Verdicts};

const FLEET: u32 = 10_000;
const FLEET_SECONDS: f64 = 1.0;
const FLEET_MEGABYTES: f64 = 200.0;
/// Against a tenth of the instances.
const FLEET_GROWTH: f64 = 12.0;
const UNCHANGED: u32 = 175;
const UNCHANGED_SECONDS: f64 = 0.3;
const INTERPOLATE_SPEED_UP: f64 = 3.0;
const OPS_FILES: [&str; 5] = ["use-compiled-releases", "aws", "use-postgres", "scale-to-one-az", "use-latest-stemcell"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An executable of the BOSH CLI, to time `interpolate` against
    #[arg(long, value_name = "PATH")]
    bosh: Option<PathBuf>,
    /// The folder that holds recorded/bosh/cf-deployment
    #[arg(long, value_name = "DIR", env = "VMUSTER_CONFORMANCE_DIR")]
    conformance_dir: Option<PathBuf>,
    /// How many times to take each figure
    #[arg(long, value_name = "N", default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

pub(crate) fn run(vmuster: &Path, args: &Args) -> Result<()> {
    let mut verdicts = Vec::new();
    let mut measure = |subject: String, work: &dyn Fn(String) -> Result<Verdict>| {
        step(&subject);
        verdicts.push(work(subject.clone()).unwrap_or_else(|error| {
            eprintln!("{error:#}");
            Verdict::failure(subject)
        }));
    };
    for shape in Shape::ALL {
        measure(format!("Dry run of {FLEET} instances: {shape}"), &|subject| dry_run(subject, vmuster, shape, args));
    }
    measure(format!("Unchanged deploy of {UNCHANGED} instances"), &|subject| unchanged(subject, vmuster, args));
    measure("Interpolate cf-deployment with five ops files".to_owned(), &|subject| interpolate(subject, vmuster, args));
    for workload @ Workload { command, things, count, .. } in &workload::ALL {
        let verb = command.split(' ').next().unwrap_or_default();
        measure(format!("`{verb}` of {count} {things}"), &|subject| growth(subject, vmuster, workload, args));
    }
    Verdicts(verdicts).pronounce()
}

/// Against a tenth of the work. The BOSH CLI gets only that tenth, since it takes minutes over some of the whole.
fn growth(subject: String, vmuster: &Path, workload: &Workload, args: &Args) -> Result<Verdict> {
    let site = |program: &Path, count| {
        let operator = Operator::new(program)?;
        anyhow::Ok(((workload.write)(&operator, count)?, operator))
    };
    let time = |sites: [&(String, Operator); 2]| {
        let leftovers = sites.map(|(_, operator)| operator.path(LEFTOVERS));
        let samples = in_turns(sites.map(|(_, operator)| operator.command(workload.command)), args.runs, &leftovers)?;
        samples.iter().zip(sites).try_for_each(|(sample, (words, _))| sample.expect(words))?;
        anyhow::Ok(samples.map(|sample| sample.seconds))
    };
    let (tenth, small) = (workload.count / 10, site(vmuster, workload.count / 10)?);
    let [whole, part] = time([&site(vmuster, workload.count)?, &small])?;
    let mut verdict = Verdict {
        subject,
        target: format!("at most {FLEET_GROWTH}x {tenth}"),
        measured: format!("{whole:.3} s, {:.1}x", whole / part),
        is_met: Some(whole / part <= FLEET_GROWTH),
    };
    if let Some(bosh) = args.bosh.as_ref().filter(|_| workload.command.starts_with("interpolate")) {
        let [ours, theirs] = time([&small, &site(&fs::canonicalize(bosh)?, tenth)?])?;
        verdict.target += ", and faster than the BOSH CLI on those";
        verdict.measured = format!("{}; {:.1}x faster", verdict.measured, theirs / ours);
        verdict.is_met = verdict.is_met.map(|is_met| is_met && ours < theirs);
    }
    Ok(verdict)
}

/// A manifest, a store of its own, and a cloud behind the test CPI.
struct Site {
    operator: Operator,
    cpi: TestCpi,
}

impl Site {
    fn new(vmuster: &Path, shape: Shape, instances: u32) -> Result<Self> {
        let operator = Operator::new(vmuster)?;
        operator.write("manifest.yml", format!("{:#}", shape.manifest(instances)))?;
        Ok(Self { cpi: TestCpi::new(&operator.path("cloud"), 2), operator })
    }

    fn deploy(&self, flags: &str) -> Command {
        self.operator.command(&format!("-n deploy manifest.yml --cloud cpi:cloud/cpi --image any --vms-only {flags}"))
    }
}

fn dry_run(subject: String, vmuster: &Path, shape: Shape, args: &Args) -> Result<Verdict> {
    let counts = [FLEET, FLEET / 10];
    let [large, small] = counts.map(|count| Site::new(vmuster, shape, count));
    let sites = [large?, small?];
    let samples = in_turns(sites.each_ref().map(|site| site.deploy("--dry-run")), args.runs, &[])?;
    for (sample, count) in samples.iter().zip(counts) {
        sample.expect(&format!("Plan: {count} to create."))?;
    }
    let [Sample { seconds, peak_megabytes, .. }, tenth] = samples;
    let growth = seconds / tenth.seconds;
    Ok(Verdict {
        subject,
        target: format!("under {FLEET_SECONDS} s and {FLEET_MEGABYTES} MB, at most {FLEET_GROWTH}x {}", counts[1]),
        measured: format!("{seconds:.3} s, {:.0} MB, {growth:.1}x", peak_megabytes.unwrap_or(f64::NAN)),
        is_met: Some(
            seconds < FLEET_SECONDS && growth <= FLEET_GROWTH && peak_megabytes.is_some_and(|it| it < FLEET_MEGABYTES),
        ),
    })
}

fn unchanged(subject: String, vmuster: &Path, args: &Args) -> Result<Verdict> {
    let site = Site::new(vmuster, Shape::ThreeGroups, UNCHANGED)?;
    Sample::take(&mut site.deploy(""))?;
    let (vms, calls) = (site.cpi.vms(), site.cpi.calls().len());
    ensure!(vms.len() == UNCHANGED as usize, "the first deploy made {} VMs", vms.len());

    let [sample] = in_turns([site.deploy("")], args.runs, &[])?;
    sample.expect("Plan: no instance changes.")?;
    ensure!(site.cpi.vms() == vms, "the VMs have changed");
    let calls = (site.cpi.calls().len() - calls).div_ceil(args.runs.into());
    Ok(Verdict {
        subject,
        target: format!("under {UNCHANGED_SECONDS} s"),
        measured: format!("{:.3} s, {calls} CPI calls", sample.seconds),
        is_met: Some(sample.seconds < UNCHANGED_SECONDS),
    })
}

fn interpolate(subject: String, vmuster: &Path, args: &Args) -> Result<Verdict> {
    let target = format!("{INTERPOLATE_SPEED_UP}x faster than the BOSH CLI");
    let (Some(bosh), Some(folder)) = (&args.bosh, &args.conformance_dir) else {
        return Ok(Verdict {
            subject,
            target,
            measured: "needs --bosh and --conformance-dir".to_owned(),
            is_met: None,
        });
    };
    let home = tempfile::tempdir()?;
    let commands = [vmuster, &fs::canonicalize(bosh)?].map(|program| {
        let mut command = Command::new(program);
        command.current_dir(folder.join("recorded/bosh/cf-deployment")).env_clear().env("HOME", home.path());
        command.args(["interpolate", "cf-deployment.yml"]);
        command.args(OPS_FILES.map(|name| format!("--ops-file=operations/{name}.yml")));
        command
    });
    // `cargo xtask verify` compares the two outputs in full.
    let samples = in_turns(commands, args.runs, &[])?;
    samples.iter().try_for_each(|sample| sample.expect("name: postgres"))?;
    let [ours, theirs] = samples.map(|sample| 1000.0 * sample.seconds);
    Ok(Verdict {
        subject,
        target,
        measured: format!("{:.1}x ({ours:.1} ms against {theirs:.1} ms)", theirs / ours),
        is_met: Some(theirs / ours >= INTERPOLATE_SPEED_UP),
    })
}
