//! `start`, `stop`, `restart`, `recreate`, `ignore` and `unignore`: the last manifest, and a wish about some instances.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use vmuster_executor::Wish;
use vmuster_manifest::Amount;
use vmuster_planner::{Instance, Request, Verb};

use crate::context::{Context, Deployed};
use crate::documents::last_deployed;
use crate::target;

#[derive(clap::Args)]
pub(crate) struct Pace {
    /// Update this many instances first, such as 1 or 10% [default: the manifest's]
    #[arg(long, value_name = "N")]
    canaries: Option<Amount>,
    /// Update this many instances at once, such as 4 or 25% [default: the manifest's]
    #[arg(long, value_name = "N")]
    max_in_flight: Option<Amount>,
}

#[derive(clap::Args)]
struct Common {
    #[arg(help = format!("{} [default: all]", target::HELP), value_parser = target::parser())]
    target: Option<String>,
    #[command(flatten)]
    pace: Pace,
    /// Also finish what the last deploy left undone on other instances (the default)
    #[arg(long, conflicts_with = "no_converge")]
    converge: bool,
    /// Touch the target alone
    #[arg(long)]
    no_converge: bool,
    /// Show the plan, but change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Start {
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Restart {
    #[command(flatten)]
    common: Common,
    /// Run no drain or pre-stop script
    #[arg(long)]
    skip_drain: bool,
}

#[derive(clap::Args)]
pub struct Stop {
    #[command(flatten)]
    stopping: Restart,
    /// Leave the VM running (the default)
    #[arg(long, conflicts_with = "hard")]
    soft: bool,
    /// Delete the VM too, keeping the instance's addresses and disks
    #[arg(long)]
    hard: bool,
}

#[derive(clap::Args)]
pub struct Recreate {
    #[command(flatten)]
    stopping: Restart,
    /// Replace only the VMs made before this time, such as 2027-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    vms_created_before: Option<Timestamp>,
}

#[derive(clap::Args)]
pub struct Ignore {
    #[arg(help = target::HELP, value_parser = target::parser())]
    target: String,
}

/// What tells the four commands apart.
struct Order {
    name: &'static str,
    verb: Verb,
    skip_drain: bool,
    created_before: Option<Timestamp>,
}

impl Order {
    fn new(name: &'static str, verb: Verb) -> Self {
        Self { name, verb, skip_drain: false, created_before: None }
    }
}

impl Start {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        self.common.carry_out(Order::new("start", Verb::Start), context).await
    }
}

impl Restart {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        self.carry_out(Order::new("restart", Verb::Restart), context).await
    }

    async fn carry_out(&self, order: Order, context: &Context<'_>) -> Result<()> {
        self.common.carry_out(Order { skip_drain: self.skip_drain, ..order }, context).await
    }
}

impl Stop {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        self.stopping.carry_out(Order::new("stop", Verb::Stop { hard: self.hard }), context).await
    }
}

impl Recreate {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let order = Order { created_before: self.vms_created_before, ..Order::new("recreate", Verb::Recreate) };
        self.stopping.carry_out(order, context).await
    }
}

impl Common {
    async fn carry_out(&self, order: Order, context: &Context<'_>) -> Result<()> {
        let Deployed { settings, snapshot } = context.deployed().await?;
        let mut targets = target::all(self.target.as_deref(), &snapshot.instances)?;
        targets.retain(|instance| order.created_before.is_none_or(|time| has_vm_from_before(instance, time)));
        let targets: HashSet<_> = targets.iter().map(|instance| instance.id).collect();

        let deployment = last_deployed(&settings, settings.vms_only)?;
        let skip_drain = if order.skip_drain { targets.clone() } else { HashSet::new() };
        let request = Request {
            verb: order.verb,
            targets: (self.target.is_some() || order.created_before.is_some()).then_some(targets),
            only_targets: self.no_converge,
            ..self.pace.request()
        };
        let wish = Wish { deployment: &deployment, settings, snapshot: &snapshot, request, skip_drain };
        let prepared = context.executor.prepare(wish).await?;
        if context.review(&prepared, self.dry_run)? {
            context.work(async |control| prepared.apply(order.name, control).await).await?;
        }
        Ok(())
    }
}

impl Ignore {
    pub(crate) async fn run(&self, context: &Context<'_>, ignore: bool) -> Result<()> {
        let snapshot = context.deployed().await?.snapshot;
        let instance = target::one(Some(&self.target), &snapshot.instances)?;
        context.executor.set_ignored(&snapshot, instance.id, ignore).await?;
        context.ui.note(&format!("{instance} is {}.", if ignore { "ignored" } else { "no longer ignored" }));
        Ok(())
    }
}

impl Pace {
    pub(crate) fn request(&self) -> Request {
        Request { canaries: self.canaries, max_in_flight: self.max_in_flight, ..Request::default() }
    }
}

pub(crate) fn has_vm_from_before(instance: &Instance, time: Timestamp) -> bool {
    instance.vm.as_ref().and_then(|vm| vm.created_at).is_some_and(|created| created < time)
}
