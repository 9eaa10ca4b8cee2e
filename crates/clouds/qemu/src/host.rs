//! The programs that this machine must have.

use std::process::Stdio;

use tokio::process::Command;

use crate::{Accelerator, Error, ImageKind, Result};

pub(crate) const EMULATOR: &str = "qemu-system-x86_64";
pub(crate) const IMAGE_TOOL: &str = "qemu-img";

/// The first with datagram sockets as a network backend.
const OLDEST_QEMU: [u32; 2] = [7, 2];

/// Checks that this machine can run any kind of image, and tells how it would.
pub async fn inspect_host() -> Result<Accelerator> {
    check(ImageKind::Qcow2).await?;
    Accelerator::choose(None).await
}

pub(crate) async fn check(kind: ImageKind) -> Result<()> {
    require(EMULATOR, "qemu-system-x86")?;
    if kind != ImageKind::Kernel {
        require(IMAGE_TOOL, "qemu-utils")?;
    }
    let banner = run(Command::new(EMULATOR).arg("--version")).await?;
    let banner = banner.lines().next().unwrap_or_default();
    if is_too_old(banner) { Err(Error::OldQemu(banner.to_owned())) } else { Ok(()) }
}

fn require(program: &'static str, package: &'static str) -> Result<()> {
    vmuster_platform::find_on_path(program).map(drop).ok_or(Error::NotInstalled { program, package })
}

fn is_too_old(banner: &str) -> bool {
    let numbers = banner.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
    numbers.take(2).lt(OLDEST_QEMU)
}

/// Runs a program to its end, and returns what it printed.
pub(crate) async fn run(command: &mut Command) -> Result<String> {
    let program = command.as_std().get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().await.map_err(|error| Error::program(&program, &error))?;
    if !output.status.success() {
        return Err(Error::program(program, &String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let verdicts = ["6.2.0 (Debian 1:8)", "7.1.9", "7.2.22", "10.0.2"];
        let verdicts = verdicts.map(|version| is_too_old(&format!("QEMU emulator version {version}")));
        assert_eq!(verdicts, [true, true, false, false]);
    }
}
