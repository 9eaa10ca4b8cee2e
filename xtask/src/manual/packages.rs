//! The manual's commands that build vmuster: each way of installing it, up to a first apply, and the demos.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use flate2::Compression;
use fs_err as fs;
use vmuster_testkit::simulator::Options;

use super::Scene;
use super::reader::{Reader, check_says};
use crate::dist;

const IN_THE_CHECKOUT: &str = "cd \"$CHECKOUT\"\n";
const FIRST_STEPS: (&str, &str) = ("docs/install.md", "vmuster init");

/// Those with `cargo install` come last, since it builds over the debug executable.
pub(crate) const SCENES: &[Scene] = &[
    Scene { name: "package: the archive", blocks: &[("docs/install.md", "~/.local/bin"), FIRST_STEPS], play: archive },
    Scene { name: "package: the CI recipe", blocks: &[("docs/install.md", "$ARCHIVE")], play: ci_recipe },
    Scene { name: "demos", blocks: &[("README.md", "xtask demo"), ("docs/local-cloud.md", "xtask demo")], play: demos },
    Scene { name: "package: the checkout", blocks: &[("README.md", "cargo install"), FIRST_STEPS], play: checkout },
    Scene { name: "package: cargo install", blocks: &[("docs/install.md", "cargo install"), FIRST_STEPS], play: git },
];

fn pack(reader: &Reader) -> Result<dist::Package> {
    dist::pack(reader.shelf.project, reader.shelf.vmuster, &reader.path(""), Compression::fast())
}

fn first_apply(reader: &Reader, script: &str) -> Result<()> {
    reader.run("vmuster doctor")?;
    reader.run(script)?;
    reader.check_eight_vms_are_up("first")
}

fn archive(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let folder = reader.path(pack(reader)?.name);
    reader.run(scripts[0])?;
    ensure!(folder.join("LICENSE").is_file() && folder.join("docs").is_dir(), "the archive lacks its documents");
    fs::remove_dir_all(folder)?;
    first_apply(reader, scripts[1])
}

fn ci_recipe(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let package = pack(reader)?;
    reader.set("ARCHIVE", package.archive);
    reader.take("eight-vms/main.tf", "main.tf")?;
    let _cloud = reader.connect(&Options::new("vcd"))?;
    // As the page says for a configuration that names our provider.
    reader.run_with(scripts[0], &[("tofu init", "vmuster install; tofu init")])?;
    reader.check_eight_vms_are_up(".")
}

/// The toolchain, the downloaded crates and the target directory are ours, to save time.
fn lend_cargo(reader: &mut Reader) -> Result<()> {
    let own_home = env::home_dir().context("cannot find your home directory")?;
    for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        reader.set(name, env::var_os(name).map_or_else(|| own_home.join(usual), PathBuf::from));
    }
    // Settings of the toolchain and of the way to the registry, but not what Cargo tells xtask of itself.
    for (name, value) in env::vars() {
        let is_setting = ["CARGO_", "RUST", "SSL_CERT"].iter().any(|start| name.starts_with(start))
            || name.to_uppercase().ends_with("_PROXY");
        if is_setting && !name.starts_with("CARGO_PKG_") && !name.starts_with("CARGO_MANIFEST_") {
            reader.set(&name, value);
        }
    }
    reader.set("CARGO_INSTALL_ROOT", reader.path(".local"));
    reader.set("CARGO_TARGET_DIR", &reader.shelf.project.target);
    reader.set("CHECKOUT", &reader.shelf.project.root);
    Ok(())
}

fn demos(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let store = reader.shelf.project.target.join("demo/zones");
    ensure!(!store.exists(), "{} holds a demo of yours: delete its deployment, and then that folder", store.display());
    // Both blocks deploy the zones, so the second finds them running.
    lend_cargo(reader)?;
    let script = IN_THE_CHECKOUT.to_owned() + &scripts.concat();
    let shown = reader.run_with(&script, &[("cargo xtask test", ":")]);
    reader.run("\"$CARGO_TARGET_DIR/demo/zones/vmuster\" delete-deployment")?;
    fs::remove_dir_all(store)?;
    check_says(&shown?, &["POWERED_ON", "10.1.0.2", "Things to try"])
}

fn checkout(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    lend_cargo(reader)?;
    let script = IN_THE_CHECKOUT.to_owned() + scripts[0].lines().next().unwrap_or_default();
    reader.run_with(&script, &[("cargo install", "cargo install --debug")])?;
    first_apply(reader, scripts[1])
}

/// Builds the last commit.
fn git(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    lend_cargo(reader)?;
    let url = url::Url::from_directory_path(&reader.shelf.project.root);
    let url = url.map_err(|()| anyhow!("the checkout has no URL"))?;
    reader.run_with(scripts[0], &[("URL", &format!("'{url}' --debug"))])?;
    first_apply(reader, scripts[1])
}

#[cfg(test)]
mod tests {
    /// `cargo install --git` does not read that file.
    #[test]
    fn the_manual_gives_all_that_the_checkout_tells_cargo() {
        let mut config: toml::Table = include_str!("../../../.cargo/config.toml").parse().unwrap();
        config.remove("alias");
        for (name, value) in config.remove("env").unwrap().as_table().unwrap() {
            let setting = format!("{name}={}", value.as_str().unwrap());
            assert!(include_str!("../../../docs/install.md").contains(&setting), "{setting}");
        }
        assert!(config.is_empty(), "{config}");
    }
}
