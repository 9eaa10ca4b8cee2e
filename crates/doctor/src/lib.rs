//! `vmuster doctor`: is this machine ready, do the logins work, and does a real cloud behave as we assume?

mod blocks;
mod check;
mod logins;
mod programs;
mod report;
mod trial;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;
use vmuster_commands::failure::INTERRUPTED;
use vmuster_platform::Signals;

pub use check::Check;
use logins::Cloud;

#[derive(clap::Args)]
pub struct Args {
    /// Check only these logins, and fail if one is not set up [default: each that has a provider block here, or its variables]
    #[arg(value_name = "CLOUD", conflicts_with = "trial")]
    clouds: Vec<Cloud>,
    /// A file of variables for the provider blocks in this folder, beside those that an engine reads by itself
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Build and remove one small vApp on Cloud Director, and report how the server behaves
    #[arg(long)]
    trial: bool,
    #[command(flatten)]
    options: trial::Options,
}

/// `installation` is what the executable found out about itself.
pub fn run(args: &Args, installation: Vec<Check>) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(Box::pin(examine(args, installation)));
    // A prompt that was interrupted is still reading.
    runtime.shutdown_background();
    outcome
}

async fn examine(args: &Args, installation: Vec<Check>) -> Result<ExitCode> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder, which the providers need too")?;
    let (stop, give_up) = (CancellationToken::new(), CancellationToken::new());
    tokio::spawn(watch(Signals::catch()?, stop.clone(), give_up.clone()));

    let work = async {
        let blocks = blocks::read(".".as_ref(), &args.var_file);
        if args.trial {
            return trial::run(&args.options, &blocks?, scratch.path(), &stop).await;
        }
        let unread = blocks.as_ref().err().map(|error| Check::failed("configuration", format!("{error:#}")));
        let blocks = blocks.unwrap_or_default();
        let (engines, tools, mut logins) = tokio::join!(
            programs::engines(),
            programs::for_deployments(),
            logins::check(&args.clouds, &blocks, scratch.path(), &stop)
        );
        logins.extend(unread);
        let sections =
            [("Installation", installation), ("Engines", engines), ("For deployments", tools), ("Logins", logins)];
        io::stdout().write_all(check::render(&sections).as_bytes())?;
        let has_failed = sections.iter().flat_map(|(_, checks)| checks).any(Check::has_failed);
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    };
    match give_up.run_until_cancelled(Box::pin(work)).await {
        Some(outcome) if outcome.is_err() || !stop.is_cancelled() => outcome,
        _ => Ok(ExitCode::from(INTERRUPTED)),
    }
}

/// The first signal lets a login save its next token, and a trial remove its vApp.
async fn watch(mut signals: Signals, stop: CancellationToken, give_up: CancellationToken) {
    signals.next().await;
    stop.cancel();
    eprintln!("\nStopping as soon as that is safe. Press Ctrl-C again to stop at once.");
    signals.next().await;
    give_up.cancel();
}
