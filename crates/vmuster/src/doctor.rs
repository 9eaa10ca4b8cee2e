//! What `vmuster doctor` says of this executable and of the providers that it installs or stands in for.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use vmuster_doctor::{Args, Check};

use crate::install;
use crate::provider::{PROVIDERS, VERSION};

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let executable = env::current_exe().context("cannot find this executable")?;
    let own = Check::fine("vmuster", format!("{VERSION} for {}, at {}", install::platform(), executable.display()));
    let providers = providers(&executable).unwrap_or_else(|error| Check::failed("providers", format!("{error:#}")));
    vmuster_doctor::run(args, [own, providers].into_iter().chain(official_providers()).collect())
}

fn providers(executable: &Path) -> Result<Check> {
    let Ok(mirror) = install::implied_mirror() else {
        return Ok(Check::absent("providers", "there is no home directory to look in"));
    };
    let (mut present, place) = (0, mirror.display());
    for file in PROVIDERS.iter().map(|provider| install::location(provider, &mirror)).filter(|file| file.exists()) {
        if !install::have_same_bytes(&file, executable)? {
            let advice = "`vmuster install` says how to replace it";
            return Ok(Check::warning("providers", format!("another build of {VERSION} is in {place}; {advice}")));
        }
        present += 1;
    }
    Ok(match present {
        0 => Check::absent("providers", format!("{VERSION} is not in {place}; `vmuster run` does not need it")),
        _ if present == PROVIDERS.len() => Check::fine("providers", format!("this build is in {place}")),
        _ => Check::warning("providers", format!("some are missing from {place}; run `vmuster install`")),
    })
}

/// Those that the user has named by a variable.
fn official_providers() -> impl Iterator<Item = Check> {
    let officials = PROVIDERS.iter().filter(|it| it.instead_of.is_none()).filter_map(|it| it.official.as_ref());
    officials.filter_map(|official| {
        let variable = official.variable();
        let path = env::var_os(&variable).filter(|path| !path.is_empty())?;
        Some(if vmuster_platform::is_executable(path.as_ref()) {
            Check::fine("official", format!("{variable} is {}", path.display()))
        } else {
            Check::failed("official", format!("{variable} is {}, which is not an executable file", path.display()))
        })
    })
}
