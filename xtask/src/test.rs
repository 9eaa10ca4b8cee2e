//! `cargo xtask test`: the quick checks first, then every test.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use vmuster_testkit::{Sshd, Tool};

use crate::project::{self, Project, cargo, step};
use crate::{guest, manual, setup};

const XMLLINT: Tool = Tool::new("xmllint", "libxml2");
const SHELLCHECK: Tool = Tool::new("shellcheck", "shellcheck");
const RUFF: Tool = Tool::new("ruff", "ruff");
const MYPY: Tool = Tool::new("mypy", "mypy");

/// Tests that need it are marked `#[ignore]`, so that they read as skipped where it is not set.
const CONFORMANCE_DIR: &str = "VMUSTER_CONFORMANCE_DIR";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the tests whose names contain this, and no lints
    filter: Option<String>,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    if args.filter.is_none() {
        lint(project)?;
    }
    test(project, args.filter.as_deref())?;
    // Building the tests built it too.
    let vmuster = project.target.join("debug/vmuster");
    manual::run(project, &vmuster, args.filter.as_deref())?;
    if args.filter.is_none() { crate::soak::slice(project, vmuster) } else { Ok(()) }
}

fn lint(project: &Project) -> Result<()> {
    let [tofu, shellcheck, ruff, mypy] = setup::tools(project, [Tool::OPENTOFU, SHELLCHECK, RUFF, MYPY])?;
    setup::rust_component("rustfmt", "fmt")?;
    setup::rust_component("clippy", "clippy")?;

    let mut scripts = Scripts::default();
    scripts.collect(&project.root, &project.target)?;

    step("Checking formatting");
    project::run(&mut cargo(&["fmt", "--all", "--check"]))?;
    let hcl = ["fmt", "-check", "-diff", "-recursive", "examples"];
    // OpenTofu writes in the home directory whatever the command.
    project::run(project.command(tofu).args(hcl).env_clear().envs([
        ("PATH", env::var_os("PATH").unwrap_or_default()),
        ("HOME", project.scratch("tools/.home")?.into()),
        ("CHECKPOINT_DISABLE", "1".into()),
    ]))?;

    step("Checking scripts");
    project::run(project.command(shellcheck).args(&scripts.shell))?;
    for check in [["format", "--check"], ["check", "--quiet"]] {
        let mut ruff = project.command(&ruff);
        project::run(ruff.args(check).arg("--no-cache").args(&scripts.python))?;
    }
    project::run(
        project
            .command(mypy)
            .args(["--strict", "--ignore-missing-imports", "--cache-dir"])
            .arg(project.scratch("mypy")?)
            .args(&scripts.python),
    )?;
    project::run(project.command(setup::rubocop(project)?).args(["--cache", "false"]).args(&scripts.ruby))?;

    step("Running clippy");
    let mut clippy = cargo(&["clippy", "--workspace", "--all-targets", "--locked"]);
    project::run(clippy.args(["--", "--deny=warnings"]))
}

fn test(project: &Project, filter: Option<&str>) -> Result<()> {
    let [tofu, terraform, xmllint, sshd] =
        setup::tools(project, [Tool::OPENTOFU, Tool::TERRAFORM, XMLLINT, Tool::SSHD])?;
    if Sshd::needs_nss_wrapper() {
        setup::tools(project, [Tool::NSS_WRAPPER])?;
    }
    let [azurerm] = setup::tools(project, [Tool::OFFICIAL_AZURERM])?;
    let [postgres] = setup::tools(project, [Tool::POSTGRES])?;
    let path = setup::deploy_path(project, &[xmllint, sshd])?;
    let guest = guest::ensure(project)?;

    // Tests run in their own crate's directory, where a relative path would mean something else.
    let conformance = env::var_os(CONFORMANCE_DIR).map(fs::canonicalize);
    let conformance = conformance.transpose()?;

    let cargo_test = |targets| {
        let mut command = cargo(&["test", "--workspace", "--locked", "--no-fail-fast", targets]);
        command
            .env("PATH", &path)
            .env(guest::VARIABLE, &guest)
            .env(Tool::OPENTOFU.variable(), &tofu)
            .env(Tool::TERRAFORM.variable(), &terraform)
            .env(Tool::OFFICIAL_AZURERM.variable(), &azurerm)
            .env(Tool::POSTGRES.variable(), &postgres)
            .args(filter);
        command
    };

    step("Running tests");
    let mut tests = cargo_test("--tests");
    if let Some(directory) = conformance {
        tests.env(CONFORMANCE_DIR, directory);
        tests.args(["--", "--include-ignored"]);
    } else {
        eprintln!("{CONFORMANCE_DIR} is not set, so the conformance tests are skipped");
    }
    project::run(&mut tests)?;
    // Apart, because `--include-ignored` would also compile the examples marked `ignore`.
    project::run(&mut cargo_test("--doc"))
}

#[derive(Default)]
struct Scripts {
    shell: Vec<PathBuf>,
    python: Vec<PathBuf>,
    ruby: Vec<PathBuf>,
}

impl Scripts {
    fn collect(&mut self, directory: &Path, target: &Path) -> Result<()> {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let (path, name) = (entry.path(), entry.file_name());
            if entry.file_type()?.is_dir() {
                let is_hidden = name.as_encoded_bytes().starts_with(b".") && name != ".ci";
                if !is_hidden && name != "target" && path != target {
                    self.collect(&path, target)?;
                }
            } else if path.extension() == Some("py".as_ref()) {
                self.python.push(path);
            } else if path.extension() == Some("rb".as_ref()) {
                self.ruby.push(path);
            } else if path.extension() == Some("sh".as_ref()) || path.ends_with(".ci/run") {
                self.shell.push(path);
            }
        }
        Ok(())
    }
}
