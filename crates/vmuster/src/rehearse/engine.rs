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

use crate::run::{Engine, Variables};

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
    /// Starts from what `variables` add to every apply, and returns too those of their options that have no bearing here.
    pub(super) fn parse(arguments: &[String], variables: Variables) -> Result<(Self, Vec<(String, String)>)> {
        let (mut options, mut left_out) = (Self::default(), Vec::new());
        for variable in ["TF_CLI_ARGS_apply", "TF_CLI_ARGS"] {
            let words = shlex::split(&variables(variable).unwrap_or_default().to_string_lossy());
            let others = options.take(&words.with_context(|| format!("{variable} has an unclosed quote"))?)?;
            left_out.extend(others.into_iter().filter(|it| it.starts_with('-')).map(|name| (name, variable.into())));
        }
        if let Some(name) = options.take(arguments)?.first() {
            bail!("a rehearsal takes only -var, -var-file, -target and -parallelism, and not `{name}`");
        }
        Ok((options, left_out))
    }

    /// Returns the other arguments, without their values.
    fn take(&mut self, arguments: &[String]) -> Result<Vec<String>> {
        let (mut others, mut arguments) = (Vec::new(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let (name, value) =
                argument.split_once('=').map_or((argument.as_str(), None), |(name, it)| (name, Some(it)));
            let mut value =
                || value.or_else(|| Some(arguments.next()?)).with_context(|| format!("`{name}` needs a value"));
            match name.strip_prefix("--").or(name.strip_prefix('-')) {
                Some(name @ ("var" | "var-file")) => self.variables.push(format!("-{name}={}", value()?)),
                Some("target") => self.targets.push(format!("-target={}", value()?)),
                Some("parallelism") => {
                    let number = value()?.parse().ok().filter(|&number| number > 0);
                    self.parallelism = Some(number.context("`-parallelism` must be a whole number from 1 on")?);
                }
                _ => others.push(name.into()),
            }
        }
        Ok(others)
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
    /// `data` is the user's own `.terraform`.
    pub(super) fn new(program: Option<&Path>, data: &Path, root: &Path) -> Result<Self> {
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
        let selected = fs::read_to_string(data.join("environment")).ok().map(|name| name.trim().into());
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
        command
            .env_remove("PGPASSWORD")
            .env("CHECKPOINT_DISABLE", "1")
            .envs(self.workspace.iter().map(|name| ("TF_WORKSPACE", name)));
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
        Options::parse(&line.split(' ').map(Into::into).collect::<Vec<_>>(), &|_| None).map(|(options, _)| options)
    }

    #[test]
    fn the_command_line_follows_the_variables_whose_other_options_are_named() {
        let variables = |name: &str| (name == "TF_CLI_ARGS").then(|| "-parallelism=5 -var 'a=b c' -state=real".into());
        let (options, left_out) = Options::parse(&["-var=a=d".into()], &variables).unwrap();
        assert_eq!((options.variables.join(","), options.parallelism), ("-var=a=b c,-var=a=d".into(), Some(5)));
        assert_eq!(left_out, [("-state".to_owned(), "TF_CLI_ARGS".to_owned())]);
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
