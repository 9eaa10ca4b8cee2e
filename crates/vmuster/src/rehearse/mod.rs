//! `vmuster rehearse`: applies a disarmed copy of a configuration to the simulator, and reports what a real run would take.
//!
//! | Module | Its job |
//! |---|---|
//! | `mirror`, `outline`, `disarm` | The copy, without backends, provisioners and the like |
//! | `remote_state` | What it reads in place of other configurations' state |
//! | `cast` | Our provider for one cloud, and an understudy for each other |
//! | `engine` | The engine's arguments and environment |
//! | `events`, `forecast`, `splits`, `report` | What happened, and what that means for a real run |

mod cast;
mod disarm;
mod engine;
mod events;
mod forecast;
mod mirror;
mod outline;
mod remote_state;
mod report;
mod splits;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use cast::Cast;
pub(crate) use cast::serve_understudy;
use clap::Parser;
use engine::{Options, Runner};
use events::Events;
use forecast::Forecast;
use fs_err as fs;
use mirror::Mirror;
use report::Report;
use vmuster_commands::failure::Hinted;
use vmuster_sim::{Clock, Simulation};

/// Every engine's default.
const PARALLELISM: u32 = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The root module, which is left as it is
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// `tofu`, `terraform` or a path [default: the one that wrote the lock file]
    #[arg(long, value_name = "PROGRAM")]
    engine: Option<PathBuf>,

    /// The cloud to time, if the configuration has several
    #[arg(long, value_parser = ["vcd", "vra7", "vra8", "azure"])]
    cloud: Option<String>,

    /// How long tasks take: typical, or for vcd also pessimistic
    #[arg(long, value_name = "NAME", default_value = "typical")]
    profile: String,

    /// A TOML file that says what the cloud holds; what it lacks is made up
    #[arg(long, value_name = "FILE")]
    world: Option<PathBuf>,

    /// Give the `terraform_remote_state` of this name what `output -json` printed, in place of placeholders
    #[arg(long, value_name = "NAME=FILE", value_parser = remote_state::parse_option)]
    remote_state: Vec<(String, PathBuf)>,

    /// Run the cloud's clock N times as fast; the lower, the better the prediction
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    speed: u32,

    /// Draw the cloud's tasks
    #[arg(long, value_name = "FILE.svg")]
    timeline: Option<PathBuf>,

    /// For the apply: -var, -var-file, -target and -parallelism
    #[arg(last = true, value_name = "OPTION")]
    options: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    vmuster_platform::Feature::Rehearsal.require()?;
    let (options, mut left_out) = Options::parse(&args.options, &|name| env::var_os(name))?;
    let original = fs::canonicalize(&args.dir)?;
    ensure!(original.is_dir(), "{} is not a folder", args.dir.display());
    let scratch = vmuster_platform::socket_folder(&env::temp_dir()).context("cannot make a temporary folder")?;
    let scratch = &fs::canonicalize(scratch.path())?;

    let mut mirror = Mirror::new(original, scratch.join("mirror"))?;
    let data = crate::run::data_folder(&mirror.original, &|name| env::var_os(name));
    let runner = Runner::new(args.engine.as_deref(), &data, &mirror.root)?;
    let schemas = initialise(&mut mirror, &data, &runner, &options)?;
    left_out.append(&mut mirror.findings.left_out);
    let cast = Cast::new(&schemas, &mirror.root, &mirror.findings.types, args.cloud.as_deref(), scratch.join("cast"))?;
    let outputs = mirror.findings.remote_states.write(&mirror.root, &args.remote_state, cast.cloud)?;
    let parallelism = options.parallelism.unwrap_or_else(|| parallelism_of_real_run(&cast, &mirror.original));

    let runtime = tokio::runtime::Runtime::new()?;
    let (start, speed) = (Instant::now(), args.speed.into());
    let simulation =
        runtime.block_on(Simulation::start(&args.simulated(cast.cloud)?, Clock::running(speed)))?.improvising();
    // Opened now, so that a bad path does not cost a whole rehearsal.
    let timeline = args.timeline.as_ref().map(fs::File::create).transpose()?;

    eprintln!("vmuster: applying a copy to a simulated {}, at {speed} times its speed", simulation.title());
    let mut apply = runner.command(&["apply", "-auto-approve", "-json", &format!("-parallelism={parallelism}")]);
    apply.args(&options.variables).args(&options.targets);
    // The cache of schemas goes by the executable, and every understudy is the same one.
    apply.env("TF_CLI_CONFIG_FILE", &cast.config).env("XDG_CACHE_HOME", scratch);
    simulation.direct(&mut apply);
    let output = engine::run(apply)?;
    let end = Instant::now();

    let forecast = Forecast::new(start, speed, simulation.busy_times());
    let state = serde_json::from_slice(&fs::read(runner.state_file()).unwrap_or_default()).unwrap_or_default();
    let Events { changes, messages } = Events::read(&output, &state, &forecast);
    for message in messages {
        eprintln!("\n{message}");
    }
    eprintln!();
    if let Some(mut file) = timeline {
        file.write_all(simulation.timeline().as_bytes())?;
    }
    let report = Report {
        setting: format!("{} with the profile {}", simulation.title(), args.profile),
        end: output.succeeded.then(|| forecast.at(end)),
        parallelism,
        changes: &changes,
        untimed: cast.untimed(),
        outputs,
        made_up: simulation.made_up(),
        left_out: &left_out,
    };
    write!(io::stdout(), "{report}")?;
    Ok(if output.succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Installs providers and modules in the copy, and asks the providers for their schemas. None of them is configured.
fn initialise(mirror: &mut Mirror, data: &Path, runner: &Runner, options: &Options) -> Result<cast::Schemas> {
    let variables = if runner.takes_variables_early() { &options.variables[..] } else { &[] };
    let mut init = runner.command(&["init", "-backend=false", "-input=false", "-no-color"]);
    let installed = data.join("providers");
    init.args(variables).args(installed.is_dir().then(|| flag("-plugin-dir=", &installed)));
    if !engine::run(init)?.succeeded {
        let hint = format!("run `init -backend=false` in {} first", mirror.original.display());
        return Err(Hinted::new(anyhow!("the engine cannot initialise a copy of the configuration")).hint(hint).into());
    }
    mirror.disarm_modules()?;

    let mut ask = runner.command(&["providers", "schema", "-json", "-no-color"]);
    ask.args(variables);
    let answer = engine::run(ask)?;
    let json = answer.lines.iter().find(|(_, line)| answer.succeeded && line.starts_with('{'));
    serde_json::from_str(&json.context("the engine gave no schemas")?.1).context("cannot read the providers' schemas")
}

/// What `vmuster run -- tofu apply` would use.
fn parallelism_of_real_run(cast: &Cast, folder: &Path) -> u32 {
    let others: Vec<_> = cast.others.iter().map(String::as_str).collect();
    crate::run::raised_parallelism(folder, &others).filter(|_| cast.stands_in).unwrap_or(PARALLELISM)
}

fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()].into_iter().collect()
}

impl Args {
    fn simulated(&self, cloud: &str) -> Result<vmuster_sim::Options> {
        let given = ["sim".into(), cloud.into(), format!("--profile={}", self.profile).into()];
        let world = self.world.as_deref().map(|path| flag("--world=", path));
        Ok(vmuster_sim::Options::try_parse_from(given.into_iter().chain(world))?)
    }
}
