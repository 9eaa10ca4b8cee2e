//! A directory in which an engine runs.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use fs_err as fs;
use serde_json::json;
use tempfile::TempDir;

use crate::simulator::INSTANT;
use crate::wait::PATIENCE;
use crate::{Config, Engine, Outcome, Plan, Provider, Running, Schema, Simulator, State};

/// All that a command inherits from us: no credentials, proxies or engine settings.
const INHERITED: [&str; 2] = ["PATH", "TMPDIR"];

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// A configuration, its state, and an engine that sees nothing else.
///
/// The engine has a home directory of its own and installs providers only from our mirror.
pub struct Workspace {
    root: TempDir,
    engine: Engine,
    provider: Provider,
    config: Config,
    env: BTreeMap<String, OsString>,
    time_limit: Duration,
    /// The executable whose `run` goes before the engine.
    prefix: Option<PathBuf>,
}

impl Workspace {
    pub fn new(engine: &Engine, provider: &Provider) -> Result<Self> {
        Self::new_in(&env::temp_dir(), engine, provider)
    }

    pub fn new_in(parent: &Path, engine: &Engine, provider: &Provider) -> Result<Self> {
        let root = TempDir::with_prefix_in("workspace-", parent)?;
        let home = root.path().join("home");
        fs::create_dir(&home)?;

        let cli_config = home.join("mirror.tfrc");
        let mirror = json!(provider.mirror());
        fs::write(
            &cli_config,
            format!("provider_installation {{\n  filesystem_mirror {{\n    path = {mirror}\n  }}\n}}\n"),
        )?;

        let mut workspace = Self {
            root,
            engine: engine.clone(),
            provider: provider.clone(),
            config: Config::default(),
            env: BTreeMap::new(),
            time_limit: PATIENCE,
            prefix: None,
        };
        for name in INHERITED {
            if let Some(value) = env::var_os(name) {
                workspace.set_env(name, value);
            }
        }
        workspace.set_env("HOME", home);
        workspace.set_env("TF_CLI_CONFIG_FILE", cli_config);
        workspace.set_env("CHECKPOINT_DISABLE", "1");
        workspace.set_env("TF_IN_AUTOMATION", "1");
        workspace.set_env("TF_INPUT", "0");
        Ok(workspace)
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Gives later commands the simulator's environment.
    pub fn connect(&mut self, simulator: &Simulator) {
        for (name, value) in simulator.env() {
            self.set_env(name, value);
        }
        // The official Azure provider sleeps before each poll, however fast the cloud is.
        let is_instant = simulator.env()["VMUSTER_SIM_SPEED"] == INSTANT.to_string();
        self.set_env("GO_AZURE_SDK_SKIP_POLLING_DELAY", is_instant.to_string());
    }

    /// Lets each command run for this long, for work at real speed.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.time_limit = limit;
    }

    /// Gives later plans, applies and destroys a `-parallelism`, or with None the engine's default.
    pub fn set_parallelism(&mut self, parallelism: Option<u32>) {
        let flag = parallelism.map(|n| format!("-parallelism={n}")).unwrap_or_default();
        for command in ["plan", "apply", "destroy"] {
            self.set_env(&format!("TF_CLI_ARGS_{command}"), &flag);
        }
    }

    /// Runs later commands under `vmuster run`, or with None by themselves again.
    pub fn set_prefix(&mut self, vmuster: Option<&Path>) {
        self.prefix = vmuster.map(Path::to_owned);
    }

    /// As [`configure`](Self::configure), with `module` as the child module `fleet`.
    pub fn configure_with_module(&mut self, root: &Config, module: &Config) -> Result<()> {
        fs::create_dir_all(self.path().join("module"))?;
        fs::write(self.path().join("module/main.tf.json"), module.render(&self.provider))?;
        self.configure(&root.clone().patched(json!({"module": {"fleet": {"source": "./module"}}})))
    }

    /// Replaces the configuration, and runs `init` the first time.
    pub fn configure(&mut self, config: &Config) -> Result<()> {
        self.config = config.clone();
        let rendered = config.render(&self.provider);
        fs::write(self.path().join("main.tf.json"), rendered)?;
        self.init()
    }

    /// Takes the configuration from the `.tf` files of `directory`, and runs `init`.
    pub fn configure_from(&self, directory: &Path) -> Result<()> {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.path().extension() == Some("tf".as_ref()) {
                fs::copy(entry.path(), self.path().join(entry.file_name()))?;
            }
        }
        self.init()
    }

    fn init(&self) -> Result<()> {
        if !self.path().join(LOCK_FILE).exists() {
            self.run(&["init", "-no-color"])?.success()?;
        }
        Ok(())
    }

    /// Hands the configuration and its state over to another provider of the same mirror.
    pub fn replace_provider(&mut self, provider: &Provider) -> Result<()> {
        let (old, new) = (self.provider.source(), provider.source());
        self.run(&["state", "replace-provider", "-auto-approve", old, new])?.success()?;
        fs::remove_file(self.path().join(LOCK_FILE))?;
        self.provider = provider.clone();
        self.configure(&self.config.clone())
    }

    /// Any program, set up to run here with the engine's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env_clear().envs(&self.env);
        command
    }

    /// Runs `command` to its end, whether it succeeds or not.
    pub fn finish(&self, command: Command) -> Result<Outcome> {
        Running::start(command, self.time_limit)?.wait()
    }

    /// Runs the engine to its end, whether it succeeds or not.
    pub fn run(&self, args: &[&str]) -> Result<Outcome> {
        self.finish(self.engine_command(args))
    }

    /// Starts an apply that can be interrupted or killed.
    pub fn start_apply(&self) -> Result<Running> {
        let command = self.engine_command(&["apply", "-auto-approve", "-json"]);
        Running::start_job(command, self.time_limit)
    }

    pub fn try_apply(&self) -> Result<Outcome> {
        self.run(&["apply", "-auto-approve", "-json"])
    }

    pub fn apply(&self) -> Result<Outcome> {
        self.try_apply()?.success()
    }

    pub fn try_destroy(&self) -> Result<Outcome> {
        self.run(&["destroy", "-auto-approve", "-json"])
    }

    pub fn destroy(&self) -> Result<Outcome> {
        self.try_destroy()?.success()
    }

    /// Reads every resource again, and returns the state that results.
    pub fn refresh(&self) -> Result<State> {
        self.run(&["apply", "-refresh-only", "-auto-approve", "-json"])?.success()?;
        self.state()
    }

    pub fn import(&self, address: &str, id: &str) -> Result<Outcome> {
        self.run(&["import", "-no-color", address, id])?.success()
    }

    /// A plan that succeeds only if it finds nothing to change.
    pub fn try_plan(&self) -> Result<Outcome> {
        self.run(&["plan", "-json", "-detailed-exitcode", "-out=saved.plan"])
    }

    pub fn plan(&self) -> Result<Plan> {
        const HAS_CHANGES: i32 = 2;
        let outcome = self.try_plan()?;
        if outcome.status.code() != Some(HAS_CHANGES) {
            return outcome.success().map(|_| Plan::default());
        }
        let shown = self.run(&["show", "-json", "saved.plan"])?.success()?;
        Ok(Plan::parse(&shown.stdout)?)
    }

    /// Fails, with the differences, unless a plan finds nothing to change.
    pub fn check_plan_is_empty(&self) -> Result<()> {
        let plan = self.plan()?;
        ensure!(plan.is_empty(), "the plan is not empty:\n{plan}");
        Ok(())
    }

    pub fn schema(&self) -> Result<Schema> {
        let shown = self.run(&["providers", "schema", "-json"])?.success()?;
        Schema::parse(&shown.stdout, self.provider.source())
    }

    pub fn state(&self) -> Result<State> {
        let file = self.state_file();
        if !file.exists() {
            return Ok(State::default());
        }
        Ok(State::parse(&fs::read_to_string(file)?)?)
    }

    pub fn state_file(&self) -> PathBuf {
        self.path().join("terraform.tfstate")
    }

    pub fn engine_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(self.prefix.as_deref().unwrap_or(self.engine.path()));
        if self.prefix.is_some() {
            command.args(["run", "--"]).arg(self.engine.path());
        }
        command.args(args);
        command
    }
}
