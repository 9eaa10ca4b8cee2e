//! Installing what the tasks need.

use std::env;
use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use fs_err as fs;
use vmuster_testkit::Tool;

use crate::debian::Apt;
use crate::project::{Project, cargo, run, step};

const PACKAGE_MANAGERS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub(crate) const RUBY: Tool = Tool::new("ruby", "ruby");
const RUBOCOP: Tool = Tool::new("rubocop", "rubocop");
const SSH: Tool = Tool::new("ssh", "openssh");
const QEMU: [Tool; 2] = [Tool::new("qemu-system-x86_64", "qemu"), Tool::new("qemu-img", "qemu")];

/// A `PATH` on which vmuster finds all that a deploy to local VMs runs, and these other programs too.
pub(crate) fn deploy_path(project: &Project, others: &[PathBuf]) -> Result<OsString> {
    let qemu = debian_tools(project, QEMU, &["qemu-system-x86", "qemu-utils"])?;
    let programs = [tools(project, [RUBY, SSH])?, qemu].concat();
    let mut path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    for folder in programs.iter().chain(others).filter_map(|program| program.parent()) {
        if !path.iter().any(|known| known == folder) {
            path.push(folder.to_owned());
        }
    }
    Ok(env::join_paths(path)?)
}

pub(crate) fn rubocop(project: &Project) -> Result<PathBuf> {
    let [rubocop] = debian_tools(project, [RUBOCOP], &["rubocop"])?;
    Ok(rubocop)
}

pub(crate) fn genisoimage(project: &Project) -> Result<PathBuf> {
    let [program] = debian_tools(project, [Tool::new("genisoimage", "genisoimage")], &["genisoimage"])?;
    Ok(program)
}

/// Like [`tools`], for programs that conda-forge lacks: they come from these packages of Debian's, and share a prefix.
fn debian_tools<const N: usize>(project: &Project, tools: [Tool; N], packages: &[&str]) -> Result<[PathBuf; N]> {
    let find = || tools.map(|tool| tool.find(&project.target));
    if find().contains(&None) {
        let prefix = tools[0].prefix(&project.target);
        step(&format!("Unpacking {} in {}", packages.join(" and "), prefix.display()));
        Apt::new(project)
            .and_then(|apt| apt.unpack_with_dependencies(packages, &prefix.join("root")))
            .with_context(|| format!("put `{}` on PATH", tools.map(|tool| tool.program).join("` and `")))?;
        fs::create_dir_all(prefix.join("bin"))?;
        for tool in tools {
            write_script(&prefix.join("bin").join(tool.program), include_str!("debian.sh"))?;
        }
    }
    Ok(find().map(|program| program.expect("it was just installed")))
}

pub(crate) fn write_script(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text)?;
    Ok(fs::set_permissions(path, Permissions::from_mode(0o755))?)
}

/// Finds each tool, after installing under the target directory those that the machine lacks.
pub(crate) fn tools<const N: usize>(project: &Project, tools: [Tool; N]) -> Result<[PathBuf; N]> {
    let is_missing = |tool: &Tool| tool.find(&project.target).is_none();
    let missing: Vec<Tool> = tools.into_iter().filter(is_missing).collect();
    for &tool in &missing {
        let Some(manager) = PACKAGE_MANAGERS.into_iter().find_map(Tool::on_path) else {
            bail!("{}", what_to_install(&missing));
        };
        install(project, Command::new(manager), tool).with_context(|| what_to_install(&[tool]))?;
    }
    Ok(tools.map(|tool| tool.find(&project.target).expect("it was just installed")))
}

fn install(project: &Project, mut manager: Command, tool: Tool) -> Result<()> {
    let prefix = tool.prefix(&project.target);
    step(&format!("Installing {} in {}", tool.package, prefix.display()));
    // An interrupted install leaves a prefix that the manager would refuse.
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    confine(&mut manager, &project.scratch("tools/.home")?);
    let options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    run(manager.arg("create").args(options).arg("--prefix").arg(&prefix).arg(tool.package))?;
    let found = tool.find(&project.target).map(drop);
    found.with_context(|| format!("the package {} does not hold it", tool.package))
}

/// Gives the manager a home directory of its own to write in. It still reads the user's settings.
fn confine(manager: &mut Command, home: &Path) {
    for (variable, file) in [("CONDARC", ".condarc"), ("MAMBARC", ".mambarc")] {
        let usual = env::home_dir().map(|home| home.join(file)).filter(|path| path.is_file());
        let settings = env::var_os(variable).map(PathBuf::from).or(usual);
        manager.envs(settings.map(|path| (variable, path)));
    }
    manager
        .env("HOME", home)
        .env("XDG_CACHE_HOME", home.join("cache"))
        .env("MAMBA_ROOT_PREFIX", home.join("mamba"))
        .env("CONDA_PKGS_DIRS", home.join("packages"));
}

fn what_to_install(missing: &[Tool]) -> String {
    let programs: Vec<_> = missing.iter().map(|tool| format!("`{}` (from {})", tool.program, tool.package)).collect();
    format!(
        "put {} on PATH, or else one of {} that can install from conda-forge",
        programs.join(", "),
        PACKAGE_MANAGERS.join(", ")
    )
}

/// Makes sure that `cargo SUBCOMMAND` works, by adding its rustup component if need be.
pub(crate) fn rust_component(component: &str, subcommand: &str) -> Result<()> {
    if cargo(&[subcommand, "--version"]).output()?.status.success() {
        return Ok(());
    }
    step(&format!("Installing {component}"));
    run(Command::new("rustup").args(["component", "add", component]))
        .with_context(|| format!("install {component} for your Rust toolchain"))
}

/// A Python that has `requirement`, in a virtual environment under the target directory.
pub(crate) fn python_with(project: &Project, name: &str, requirement: &str) -> Result<PathBuf> {
    let environment = project.scratch("tools")?.join(name);
    let python = environment.join("bin/python");
    if !python.exists() {
        step(&format!("Installing {name} in {}", environment.display()));
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))
            .context("install Python 3 with its venv module")?;
    }
    let pip = ["-m", "pip", "install", "--quiet", "--no-cache-dir"];
    run(Command::new(&python).args(pip).args(["--disable-pip-version-check", requirement]))?;
    Ok(python)
}
