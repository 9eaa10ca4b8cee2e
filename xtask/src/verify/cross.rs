//! Type-checks and lints the product for the systems that cannot be run here. No C is compiled, and nothing is linked.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::checks::Checks;
use crate::project::{self, Project, cargo, step};
use crate::setup;
use crate::verdict::Verdict;

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-gnu"];

pub(super) fn run(project: &Project, checks: &mut Checks) {
    for target in TARGETS {
        checks.run(format!("cross-check: {target}"), |subject| {
            check(project, target)?;
            Ok(vec![Verdict {
                subject: subject.to_owned(),
                target: "type-checks without a warning".to_owned(),
                measured: "passed; not linked or run".to_owned(),
                is_met: Some(true),
            }])
        });
    }
}

fn check(project: &Project, target: &str) -> Result<()> {
    setup::rust_component("clippy", "clippy")?;
    add_if_missing(target)?;
    // A folder of its own, so that no real build ever meets the empty objects.
    let folder = project.scratch("cross-check")?;
    let compiler = folder.join("no-cc");
    setup::write_script(&compiler, include_str!("no_cc.sh"))?;

    let suffix = target.replace('-', "_");
    let mut clippy = cargo(&["clippy", "--package=vmuster", "--target", target, "--", "-D", "warnings"]);
    clippy.env(format!("CC_{suffix}"), compiler).env(format!("AR_{suffix}"), "ar");
    project::run(clippy.env("SDKROOT", &folder).env("CARGO_TARGET_DIR", &folder))
}

fn add_if_missing(target: &str) -> Result<()> {
    let libraries = project::read(Command::new("rustc").args(["--print=target-libdir", "--target", target]))?;
    if Path::new(libraries.trim_end()).is_dir() {
        return Ok(());
    }
    step(&format!("Installing {target}"));
    project::run(Command::new("rustup").args(["target", "add", target]))
        .with_context(|| format!("install the target {target} for your Rust toolchain"))
}
