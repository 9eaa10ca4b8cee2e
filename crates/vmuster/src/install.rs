//! `vmuster install`: lays out a filesystem mirror of our providers.
//!
//! An engine's lock file holds a hash of the provider, so an installed version must never change.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fs_err as fs;
use vmuster_platform::{ENGINE_FILES, engine_home, sync_file};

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

    install(&executable, &mirror)?;

    eprintln!("\nIn each module, name those that it uses:\n");
    print!("{}", required_providers());
    if !is_implied {
        eprintln!(
            "\nThen add this mirror to `provider_installation` in the engine's CLI configuration:\n\n\
             filesystem_mirror {{\n  path = {}\n}}",
            serde_json::json!(mirror.to_string_lossy())
        );
    }
    Ok(())
}

pub(crate) fn implied_mirror() -> Result<PathBuf> {
    let home = engine_home(|name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from))
        .ok_or_else(|| Hinted::new(anyhow!("cannot find your home directory")).hint(CHOOSE_A_DIRECTORY))?;
    Ok(home.join(ENGINE_FILES.folder).join("plugins"))
}

/// Where a provider's executable lies in a mirror.
pub(crate) fn location(provider: &Provider, mirror: &Path) -> PathBuf {
    mirror.join(provider.source()).join(VERSION).join(platform()).join(provider.file_name())
}

/// Installs every provider, or none if another build is in the way. They share one copy of the executable.
fn install(executable: &Path, mirror: &Path) -> Result<()> {
    let (present, absent): (Vec<_>, Vec<_>) = PROVIDERS.iter().partition(|it| location(it, mirror).exists());
    let mut copy = None;
    for provider in present {
        copy = Some(check_installed(provider, executable, mirror)?);
    }
    for provider in absent {
        let (source, installed) = (provider.source(), location(provider, mirror));
        match publish(executable, copy.as_deref(), mirror, &installed) {
            Ok(()) => eprintln!("Installed {source} {VERSION} in {}", mirror.display()),
            // Another install came first, and is judged like any earlier one.
            Err(_) if installed.exists() => drop(check_installed(provider, executable, mirror)?),
            Err(error) => {
                let error = error.context(format!("cannot install {source} {VERSION}"));
                return Err(Hinted::new(error).hint(CHOOSE_A_DIRECTORY).into());
            }
        }
        copy = Some(installed);
    }
    Ok(())
}

/// The installed file, if it is this very build.
fn check_installed(provider: &Provider, executable: &Path, mirror: &Path) -> Result<PathBuf> {
    let (source, installed) = (provider.source(), location(provider, mirror));
    if !have_same_bytes(&installed, executable)? {
        let error = anyhow!("another build of {source} {VERSION} is already installed");
        let packages = mirror.join("localhost/vmuster/*").join(VERSION).join(platform());
        return Err(Hinted::new(error)
            .hint("lock files hold the hash of that build, so replacing it would make `plan` fail")
            .hint(format!("to replace it anyway, delete `{}` and install again", packages.display()))
            .hint("then remove the localhost/vmuster entries from each .terraform.lock.hcl, and run `init`")
            .into());
    }
    eprintln!("{source} {VERSION} is already installed in {}", mirror.display());
    Ok(installed)
}

pub(crate) fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    let mut files = [(fs::File::open(one)?, Vec::new()), (fs::File::open(other)?, Vec::new())];
    loop {
        for (file, chunk) in &mut files {
            chunk.clear();
            file.take(CHUNK).read_to_end(chunk)?;
        }
        let [(_, one), (_, other)] = &files;
        if one != other || one.is_empty() {
            return Ok(one == other);
        }
    }
}

/// Makes the directory of `installed` appear whole or not at all, as engines hash all that it holds.
///
/// It links to `copy`, an installed file, where it can. The executable itself may be rebuilt, so it is never linked to.
fn publish(executable: &Path, copy: Option<&Path>, mirror: &Path, installed: &Path) -> Result<()> {
    let package = installed.parent().expect("a package holds the file");
    let version = package.parent().expect("a version holds the package");
    fs::create_dir_all(version)?;

    let staging = tempfile::tempdir_in(mirror)?;
    let staged = staging.path().join(installed.strip_prefix(package)?);
    if copy.is_none_or(|copy| fs::hard_link(copy, &staged).is_err()) {
        fs::copy(executable, &staged)?;
        sync_file(&staged)?;
    }
    fs::rename(staging.path(), package)?;
    Ok(())
}

/// This platform under the names that Go, and so the engines, give it.
pub(crate) fn platform() -> String {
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
            match provider.instead_of {
                Some(name) => format!("    # or: {name} = {{ source = \"{source}\" }}"),
                None => format!("    {name} = {{ source = \"{source}\" }}"),
            }
        })
        .collect();
    format!("terraform {{\n  required_providers {{\n{}\n  }}\n}}\n", entries.join("\n"))
}
