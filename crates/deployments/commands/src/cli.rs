//! The commands, and how they join the command line of a binary.

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, FromArgMatches, Parser, Subcommand};

use crate::context::Context;
use crate::globals::Globals;
use crate::interpolate::Interpolate;
use crate::ui::Ui;
use crate::{cloud_check, deploy, deployments, disks, instances, lifecycle, refused, render, ssh, state, stemcells};

#[derive(Subcommand)]
pub enum Command {
    /// Make a deployment match a manifest
    #[command(visible_alias = "d")]
    Deploy(Box<deploy::Deploy>),
    /// List the deployments
    #[command(visible_alias = "ds", alias = "deps")]
    Deployments,
    /// Print a deployment's last manifest, secrets included
    #[command(visible_alias = "man")]
    Manifest,
    /// Print a deployment's last cloud configs
    #[command(visible_alias = "cc")]
    CloudConfig,
    /// Delete a deployment's VMs, and orphan its disks
    #[command(visible_alias = "deld")]
    DeleteDeployment(deployments::Delete),
    /// List VMs, with their zones and addresses
    Vms(instances::Vms),
    /// List instances, with or without a VM
    #[command(visible_alias = "is")]
    Instances(instances::Instances),
    /// Open a shell on an instance, or run a command on several
    Ssh(ssh::Ssh),
    /// Start the jobs of instances, on a new VM where there is none
    Start(lifecycle::Start),
    /// Stop the jobs of instances
    Stop(lifecycle::Stop),
    /// Stop and start the jobs of instances
    Restart(lifecycle::Restart),
    /// Replace the VMs of instances, keeping ids, addresses and disks
    Recreate(lifecycle::Recreate),
    /// Keep deploys away from an instance
    Ignore(lifecycle::Ignore),
    /// Let deploys change an instance again
    Unignore(lifecycle::Ignore),
    /// Find and repair differences between the records and the cloud
    #[command(visible_alias = "cck", alias = "cloudcheck")]
    CloudCheck(cloud_check::CloudCheck),
    /// List persistent disks
    Disks(disks::List),
    /// Give a disk to a stopped instance, and orphan the one that it had
    AttachDisk(disks::Attach),
    /// Take a disk from its instance, keeping the data
    OrphanDisk(disks::Orphan),
    /// Delete orphaned disks and their data
    DeleteDisk(disks::Delete),
    /// List the uploaded stemcells
    #[command(visible_alias = "ss")]
    Stemcells,
    /// Upload a stemcell through a CPI
    #[command(visible_alias = "us")]
    UploadStemcell(stemcells::Upload),
    /// Export or import the whole store, to move it or back it up
    State(state::State),
    /// Write the files of each instance's jobs to a folder
    Render(Box<render::Render>),
    /// Apply ops files and variables to a YAML file, and print it
    #[command(visible_alias = "int")]
    Interpolate(Box<Interpolate>),
}

const WITH_TABLES: &[&str] = &["deployments", "vms", "instances", "ssh", "cloud-check", "disks", "stemcells"];

impl Command {
    /// Runs the command, and reports how it ended.
    pub fn run(self, globals: &Globals) -> ExitCode {
        let ui = Ui::new(globals);
        let result = match self {
            // It needs no store and no threads, and scripts call it in loops.
            Self::Interpolate(args) => args.run().map(|text| ui.block(&text)).map_err(Into::into),
            command => command.run_with_store(&ui, globals),
        };
        ui.finish(result)
    }

    fn run_with_store(self, ui: &Ui, globals: &Globals) -> Result<()> {
        let context = &Context::new(ui, globals)?;
        tokio::runtime::Runtime::new()?.block_on(async {
            match self {
                Self::Deploy(args) => args.run(context).await,
                Self::Deployments => deployments::list(context).await,
                Self::Manifest => deployments::print_manifest(context).await,
                Self::CloudConfig => deployments::print_cloud_configs(context).await,
                Self::DeleteDeployment(args) => args.run(context).await,
                Self::Vms(args) => args.run(context).await,
                Self::Instances(args) => args.run(context).await,
                Self::Ssh(args) => args.run(context).await,
                Self::Start(args) => args.run(context).await,
                Self::Stop(args) => args.run(context).await,
                Self::Restart(args) => args.run(context).await,
                Self::Recreate(args) => args.run(context).await,
                Self::Ignore(args) => args.run(context, true).await,
                Self::Unignore(args) => args.run(context, false).await,
                Self::CloudCheck(args) => args.run(context).await,
                Self::Disks(args) => args.run(context).await,
                Self::AttachDisk(args) => args.run(context).await,
                Self::OrphanDisk(args) => args.run(context).await,
                Self::DeleteDisk(args) => args.run(context).await,
                Self::Stemcells => stemcells::list(context).await,
                Self::UploadStemcell(args) => args.run(context).await,
                Self::State(args) => args.run(context).await,
                Self::Render(args) => args.run(context).await,
                Self::Interpolate(_) => unreachable!("it runs without the store"),
            }
        })
    }
}

/// Parses the arguments for a `Cli` that flattens [`Command`] among its subcommands, or exits as clap does.
///
/// [`Globals`] may come before or after these commands. They are not global in clap's sense, which would make the
/// binary's other commands accept and ignore them.
pub fn parse<Cli: Parser>() -> (Cli, Globals) {
    let mut tree = for_ours(with_globals(Cli::command()), refused::declare);
    let matches = tree.try_get_matches_from_mut(std::env::args_os());
    let matches = matches.unwrap_or_else(|error| refused::explain(error).exit());
    let parsed = globals(&matches).and_then(|globals| Ok((Cli::from_arg_matches(&matches)?, globals)));
    parsed.unwrap_or_else(|error| {
        let mut command =
            matches.subcommand_name().and_then(|name| tree.find_subcommand(name)).unwrap_or(&tree).clone();
        error.format(&mut command).exit()
    })
}

pub(crate) fn with_globals(tree: clap::Command) -> clap::Command {
    for_ours(tree, Globals::augment_args)
}

/// Changes the top of the tree, and each deployment command in it.
fn for_ours(tree: clap::Command, change: fn(clap::Command) -> clap::Command) -> clap::Command {
    change(tree.mut_subcommands(|each| if Command::has_subcommand(each.get_name()) { change(each) } else { each }))
}

fn globals(matches: &ArgMatches) -> Result<Globals, clap::Error> {
    let misplaced = |message: String| Err(clap::Error::raw(ErrorKind::ArgumentConflict, message));
    refused::check("", matches)?;
    let before = Globals::from_arg_matches(matches)?;
    let Some((name, after)) = matches.subcommand() else { return Ok(before) };
    if !Command::has_subcommand(name) {
        if before != Globals::default() {
            return misplaced(format!("`{name}` takes none of the options of the deployment commands"));
        }
        return Ok(before);
    }

    refused::check(name, after)?;
    let globals = Globals::settle(before, Globals::from_arg_matches(after)?)?;
    if !globals.columns.is_empty() && !WITH_TABLES.contains(&name) {
        return misplaced(format!("`--column` does not apply to `{name}`, which prints no table"));
    }
    if globals.parallel.is_some() && name != "ssh" {
        return misplaced("`--parallel` applies only to `ssh`; `--max-in-flight` paces changes".to_owned());
    }
    Ok(globals)
}
