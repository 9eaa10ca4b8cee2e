//! `vmuster run`: puts our providers in front of the official ones for one command, and edits nothing.
//!
//! The engine's environment depends on its folder and its subcommand, and a wrapper may choose both. So the wrapper's
//! `PATH` starts with links to this executable, which prepare the environment and then become the engine.

mod cli_config;
mod engine;
mod installed;
mod launch;
mod parallelism;
mod stand_in;
mod store;
mod tokens;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
pub(crate) use cli_config::CliConfig;
pub(crate) use engine::Engine;
use engine::Invocation;
use fs_err as fs;
pub(crate) use installed::{LockFile, data_folder};
use launch::Launch;
pub(crate) use launch::Variables;
pub(crate) use parallelism::raised_parallelism;
pub(crate) use stand_in::StandIn;
use vmuster_platform as platform;

/// Names the private folder of the `vmuster run` that is under way.
const FOLDER_VARIABLE: &str = "VMUSTER_RUN";
/// In that folder: the links, the variables that the wrapper was given, and a file that says that a link was used.
const LINKS: &str = "bin";
const GIVEN: &str = "given.json";
const USED: &str = "used";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// `tofu`, `terraform` or a program that runs them, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let (program, arguments) = args.command.split_first().expect("clap requires a command");
    let mut command = platform::command(program);
    command.args(arguments).envs(store::without_password());
    let unstartable = || format!("cannot run {}", program.display());
    if env::var_os(FOLDER_VARIABLE).is_some_and(|outer| Path::new(&outer).is_dir()) {
        return platform::become_command(command).with_context(unstartable);
    }
    let folder = platform::socket_folder(&env::temp_dir()).context("cannot make a temporary folder")?;
    let Some(engine) = Engine::named(program.as_ref()) else { return run_wrapper(command, folder.path()) };

    let launch = Launch::prepare(&Invocation::new(engine, arguments), folder.path(), &|name| env::var_os(name))?;
    launch.announce(folder.path());
    command.envs(launch.variables);
    // With nothing in between, the engine gets each signal once. A second one would make it give up its clean stop.
    platform::become_command_in(folder, command).with_context(unstartable)
}

fn run_wrapper(mut command: Command, folder: &Path) -> Result<ExitCode> {
    let links = folder.join(LINKS);
    fs::create_dir(&links)?;
    let path = platform::search_path();
    for engine in Engine::ALL.into_iter().filter(|engine| platform::find_in(&path, engine.program()).is_some()) {
        platform::link_own_executable(&links, engine.program())?;
    }
    command.env("PATH", env::join_paths([links].into_iter().chain(path))?).env(FOLDER_VARIABLE, folder);

    // A wrapper that names the engine by its full path passes the links by. It gets what an apply in this folder would.
    let fallback = Launch::prepare(&Invocation::assumed(), folder, &|name| env::var_os(name))?;
    fallback.announce(folder);
    let given: Vec<Given> =
        fallback.variables.iter().map(|(name, ours)| (name.clone(), ours.clone(), env::var_os(name))).collect();
    fs::write(folder.join(GIVEN), serde_json::to_vec(&given)?)?;
    command.envs(fallback.variables);

    let lock = LockFile::read(Path::new("."))?;
    let status = platform::run_to_end(command)?;
    if !folder.join(USED).exists() {
        if given.is_empty() {
            eprintln!("vmuster: this command did not run `tofu` or `terraform` from PATH, so vmuster took no part");
        }
        // From 1.15 on, Terraform's `init` drops overridden providers from the lock file.
        lock.restore_if_it_lost(&fallback.sources)?;
    }
    Ok(status)
}

/// A variable's name, the value that the wrapper was given, and the user's own.
type Given = (String, OsString, Option<OsString>);

/// Runs as a link on the wrapper's `PATH`.
pub(crate) fn become_engine(engine: Engine) -> Result<ExitCode> {
    let folder = PathBuf::from(env::var_os(FOLDER_VARIABLE).context("only `vmuster run` starts it by this name")?);
    fs::write(folder.join(USED), "")?;
    let mut given: Vec<Given> = serde_json::from_slice(&fs::read(folder.join(GIVEN))?)?;
    given.retain(|(name, ours, _)| env::var_os(name).as_ref() == Some(ours));
    let users_own = |name: &str| match given.iter().find(|(given, ..)| given == name) {
        Some((.., own)) => own.clone(),
        None => env::var_os(name),
    };

    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let launch = Launch::prepare(&Invocation::new(engine, &arguments), &folder, &users_own)?;
    launch.announce(&folder);

    // Version managers look the engine up again, and must not find the link.
    let mut path = platform::search_path();
    path.retain(|entry| *entry != folder.join(LINKS));
    let program =
        platform::find_in(&path, engine.program()).with_context(|| format!("{} is not on PATH", engine.program()))?;
    let mut command = Command::new(&program);
    for (name, _, own) in &given {
        match own {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.args(arguments).env("PATH", env::join_paths(path)?).env_remove(FOLDER_VARIABLE).envs(launch.variables);
    platform::become_command(command).with_context(|| format!("cannot run {}", program.display()))
}
