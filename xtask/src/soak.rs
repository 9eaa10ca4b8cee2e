//! `cargo xtask soak`: seeded campaigns of faults, kills and drift.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;

use anyhow::{Result, ensure};
use vmuster_soak::{Campaign, Kit, Tally};
use vmuster_testkit::{Engine, Tool};

use crate::project::{Build, Project, step};
use crate::setup;
use crate::table::Table;

/// The subject that boots real VMs.
const LOCAL: &str = "driver-local";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the subjects whose names start with one of these, such as vcd
    #[arg(value_name = "SUBJECT")]
    subjects: Vec<String>,
    /// Test this vmuster executable instead of making a release build
    #[arg(long, value_name = "PATH")]
    vmuster: Option<PathBuf>,
    /// How many campaigns to run in all
    #[arg(long, value_name = "N", default_value_t = 500)]
    campaigns: usize,
    /// The seed of the first campaign; the others count up from it
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// How many campaigns run at once [default: three for each processor]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Default)]
struct Totals {
    campaigns: u32,
    failed: u32,
    tally: Tally,
}

/// One campaign of each subject but the slowest.
pub(crate) fn slice(project: &Project, vmuster: PathBuf) -> Result<()> {
    step("Running a slice of the soak");
    let names = vmuster_soak::subjects().into_iter().map(|subject| subject.name.to_owned());
    let subjects: Vec<_> = names.filter(|name| name != LOCAL).collect();
    run(project, &Args { campaigns: subjects.len(), subjects, vmuster: Some(vmuster), seed: 1, jobs: None })
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let mut subjects = vmuster_soak::subjects();
    let names: Vec<_> = subjects.iter().map(|subject| subject.name).collect();
    // A whole name means that subject alone, so that a replay is exact.
    let means = |word: &str, name: &str| if names.contains(&word) { name == word } else { name.starts_with(word) };
    for word in &args.subjects {
        ensure!(names.iter().any(|name| means(word, name)), "no subject matches `{word}`; there are {names:?}");
    }
    subjects.retain(|subject| args.subjects.is_empty() || args.subjects.iter().any(|word| means(word, subject.name)));

    let vmuster = args.vmuster.clone().map_or_else(|| project.build(Build::Release), Ok)?;
    let engines = setup::tools(project, [Tool::OPENTOFU, Tool::TERRAFORM])?.map(Engine::at);
    let mut kit = Kit::new(&vmuster, engines.into(), &project.scratch("tmp")?)?;
    if subjects.iter().any(|subject| subject.name == LOCAL) {
        kit.local_cloud = Some((crate::guest::ensure(project)?, setup::deploy_path(project, &[])?));
    }
    let jobs = args.jobs.map_or(3 * thread::available_parallelism()?.get(), NonZeroUsize::get);

    let campaigns = Campaign::series(&subjects, args.seed.into(), args.campaigns);
    let mut totals = BTreeMap::<_, Totals>::new();
    let mut ended = 0;
    Campaign::run_all(&campaigns, &kit, jobs, &project.scratch("soak")?, |campaign, ending| {
        let total = totals.entry(campaign.subject.name).or_default();
        total.campaigns += 1;
        total.tally.absorb(&ending.tally);
        if let Err(error) = ending.result {
            total.failed += 1;
            step(&format!("A campaign of {} failed: {error:?}", campaign.subject.name));
        }
        ended += 1;
        if ended % 25 == 0 {
            step(&format!("{ended} of {} campaigns have ended", campaigns.len()));
        }
    });

    let mut table = Table::new(["Subject", "Campaigns", "Failed", "Steps by hand", "Troubles that struck"]);
    let mut all = Totals::default();
    for total in totals.values() {
        (all.campaigns, all.failed) = (all.campaigns + total.campaigns, all.failed + total.failed);
        all.tally.absorb(&total.tally);
    }
    for (name, Totals { campaigns, failed, tally }) in totals.iter().chain([(&"all", &all)]) {
        table.push([name, campaigns, failed, &listed(&tally.manual_steps), &listed(&tally.troubles)]);
    }
    print!("{table}");
    ensure!(all.failed == 0, "{} of {} campaigns failed", all.failed, all.campaigns);
    Ok(())
}

fn listed(counts: &BTreeMap<String, u32>) -> String {
    let items: Vec<_> = counts.iter().map(|(kind, times)| format!("{kind}: {times}")).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}
