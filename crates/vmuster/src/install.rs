//! `vmuster install`: lays out a filesystem mirror of our providers.
//!
//! An engine's lock file holds a hash of the provider, so an installed version must never change.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fs_err as fs;

use crate::failure::Hinted;
use crate::provider::{PROVIDERS, Provider, VERSION};

const CHOOSE_A_DIRECTORY: &str = "choose a directory that you can write to with `--dir DIR`";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The mirror to write [default: ~/.terraform.d/plugins, which both engines search]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let is_implied = args.dir.is_none();
    let mirror = std::path::absolute(args.dir.map_or_else(implied_mirror, Ok)?)?;
    let executable = env::current_exe().context("cannot find this executable")?;

    for provider in PROVIDERS {
        install(provider, &executable, &mirror)?;
    }

    eprintln!("\nName it in each module that uses it:\n");
    print!("{}", required_providers());
    if !is_implied {
        eprintln!(
            "\nThen add this mirror to `provider_installation` in the engine's CLI configuration:\n\n\
             filesystem_mirror {{\n  path = \"{}\"\n}}",
            mirror.display()
        );
    }
    Ok(())
}

fn implied_mirror() -> Result<PathBuf> {
    let home = env::home_dir()
        .ok_or_else(|| Hinted::new(anyhow!("cannot find your home directory")).hint(CHOOSE_A_DIRECTORY))?;
    Ok(home.join(".terraform.d/plugins"))
}

fn install(provider: &Provider, executable: &Path, mirror: &Path) -> Result<()> {
    let source = provider.source();
    let package = mirror.join(&source).join(VERSION).join(platform());
    let installed = package.join(provider.file_name());

    if !installed.exists() {
        match publish(executable, mirror, &installed) {
            Ok(()) => {
                eprintln!("Installed {source} {VERSION} in {}", mirror.display());
                return Ok(());
            }
            // Another install came first, and is judged like any earlier one.
            Err(_) if installed.exists() => {}
            Err(error) => {
                let error = error.context(format!("cannot install {source} {VERSION}"));
                return Err(Hinted::new(error).hint(CHOOSE_A_DIRECTORY).into());
            }
        }
    }

    if fs::read(&installed)? != fs::read(executable)? {
        let error = anyhow!("another build of {source} {VERSION} is already installed");
        return Err(Hinted::new(error)
            .hint("lock files hold the hash of that build, so replacing it would make `plan` fail")
            .hint(format!("to replace it anyway, delete `{}` and install again", package.display()))
            .hint(format!("then remove the {source} entry from each .terraform.lock.hcl, and run `init`"))
            .into());
    }
    eprintln!("{source} {VERSION} is already installed in {}", mirror.display());
    Ok(())
}

/// Makes the directory of `installed` appear whole or not at all, as engines hash all that it holds.
fn publish(executable: &Path, mirror: &Path, installed: &Path) -> Result<()> {
    let package = installed.parent().expect("a package holds the file");
    let version = package.parent().expect("a version holds the package");
    fs::create_dir_all(version)?;

    let staging = tempfile::tempdir_in(mirror)?;
    let copy = staging.path().join(installed.strip_prefix(package)?);
    fs::copy(executable, &copy)?;
    fs::File::open(&copy)?.sync_all()?;
    fs::rename(staging.path(), package)?;
    Ok(())
}

/// This platform under the names that Go, and so the engines, give it.
fn platform() -> String {
    let os = match env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let arch = match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{os}_{arch}")
}

fn required_providers() -> String {
    let entries: Vec<String> = PROVIDERS
        .iter()
        .map(|provider| {
            let (name, source) = (provider.name, provider.source());
            format!("    {name} = {{ source = \"{source}\" }}")
        })
        .collect();
    format!("terraform {{\n  required_providers {{\n{}\n  }}\n}}\n", entries.join("\n"))
}
