//! Runs the engine in the copy, with nothing of the user's environment that could lead it out.

use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use fs_err as fs;
use vmuster_platform::{find_on_path, run_to_end};

use crate::run::Engine;

/// The engines' variables that stay, by how they begin. The others move state, add arguments or attach providers.
const KEPT: [&str; 5] = ["TF_VAR_", "TF_TOKEN_", "TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_", "TF_REGISTRY_"];

/// The options of `apply` that a rehearsal takes, each as `-name=value`.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Options {
    pub(super) variables: Vec<String>,
    pub(super) targets: Vec<String>,
    pub(super) parallelism: Option<u32>,
}

impl Options {
    pub(super) fn parse(arguments: &[String]) -> Result<Self> {
        let (mut options, mut arguments) = (Self::default(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let (name, value) =
                argument.split_once('=').map_or((argument.as_str(), None), |(name, it)| (name, Some(it)));
            let mut value =
                || value.or_else(|| Some(arguments.next()?)).with_context(|| format!("`{name}` needs a value"));
            match name.strip_prefix("--").or(name.strip_prefix('-')) {
                Some(name @ ("var" | "var-file")) => options.variables.push(format!("-{name}={}", value()?)),
                Some("target") => options.targets.push(format!("-target={}", value()?)),
                Some("parallelism") => {
                    let number = value()?.parse().ok().filter(|&number| number > 0);
                    options.parallelism = Some(number.context("`-parallelism` must be a whole number from 1 on")?);
                }
                _ => bail!("a rehearsal takes only -var, -var-file, -target and -parallelism, and not `{name}`"),
            }
        }
        Ok(options)
    }
}

pub(super) struct Runner {
    program: PathBuf,
    root: PathBuf,
    /// The user's, since a configuration may depend on its name.
    workspace: Option<OsString>,
}

/// What a command printed on stdout, each line with the moment at which it came.
pub(super) struct Output {
    pub(super) succeeded: bool,
    pub(super) lines: Vec<(Instant, String)>,
}

impl Runner {
    /// Without `program`, the engine is the one that wrote the lock file, or else the first on `PATH`.
    pub(super) fn new(program: Option<&Path>, original: &Path, root: &Path) -> Result<Self> {
        let mut engines = Engine::ALL;
        if fs::read_to_string(root.join(".terraform.lock.hcl")).is_ok_and(|lock| lock.contains("terraform init")) {
            engines.reverse();
        }
        let program = match program {
            Some(program) if program.components().count() > 1 => program.to_owned(),
            Some(name) => find_on_path(name).with_context(|| format!("{} is not on PATH", name.display()))?,
            None => (engines.iter().find_map(|engine| find_on_path(engine.program())))
                .context("neither `tofu` nor `terraform` is on PATH; name one with `--engine`")?,
        };
        let selected = fs::read_to_string(original.join(".terraform/environment")).ok().map(|name| name.trim().into());
        let workspace = env::var_os("TF_WORKSPACE").filter(|name| !name.is_empty()).or(selected);
        Ok(Self { program: std::path::absolute(program)?, root: root.into(), workspace })
    }

    /// Only OpenTofu takes variables outside a plan, for the sources of modules.
    pub(super) fn takes_variables_early(&self) -> bool {
        Engine::named(&self.program) == Some(Engine::OpenTofu)
    }

    pub(super) fn state_file(&self) -> PathBuf {
        let folder = match self.workspace.as_ref().filter(|name| *name != "default") {
            Some(name) => self.root.join("terraform.tfstate.d").join(name),
            None => self.root.clone(),
        };
        folder.join("terraform.tfstate")
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.root).env("PWD", &self.root).stdin(Stdio::null());
        let is_dropped = |name: &str| {
            (name.starts_with("TF_") && !KEPT.iter().any(|kept| name.starts_with(kept))) || name.starts_with("VMUSTER_")
        };
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_dropped)) {
            command.env_remove(name);
        }
        command.env("CHECKPOINT_DISABLE", "1").envs(self.workspace.iter().map(|name| ("TF_WORKSPACE", name)));
        command
    }
}

pub(super) fn run(mut command: Command) -> Result<Output> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer);
    let lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
    let stamped = lines.map(|line| (Instant::now(), String::from_utf8_lossy(&line).into_owned()));
    let reading = std::thread::spawn(move || stamped.collect());
    let succeeded = run_to_end(command)? == ExitCode::SUCCESS;
    Ok(Output { succeeded, lines: reading.join().expect("reading lines does not panic") })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(&line.split(' ').map(Into::into).collect::<Vec<_>>())
    }

    #[test]
    fn options_take_either_spelling() {
        let options = parse("-var a=b --var-file=c -parallelism 3 -target=d.e").unwrap();
        assert_eq!(options.variables, ["-var=a=b", "-var-file=c"]);
        assert_eq!((options.targets, options.parallelism), (vec!["-target=d.e".to_owned()], Some(3)));
    }

    #[test]
    fn any_other_is_refused_by_name() {
        for (line, word) in [
            ("-state=/real", "`-state`"),
            ("saved.plan", "saved.plan"),
            ("-var", "value"),
            ("-parallelism=0", "from 1"),
        ] {
            assert!(parse(line).unwrap_err().to_string().contains(word), "{line}");
        }
    }
}
