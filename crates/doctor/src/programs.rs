//! The other programs that vmuster works with. Each is really started, as being on `PATH` proves little.

use std::env;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::Check;

const PATIENCE: Duration = Duration::from_secs(30);
const OLDEST_RUBY: u32 = 3;

pub(crate) async fn engines() -> Vec<Check> {
    let (tofu, terraform) = tokio::join!(banner("tofu", "version"), banner("terraform", "version"));
    let works = |banner: &Banner| matches!(banner, Ok(Some(_)));
    let has_one = works(&tofu) || works(&terraform);
    let check = |(name, banner): (&str, Banner)| match banner {
        Ok(Some(banner)) => Check::fine(name, banner),
        Ok(None) if has_one => Check::absent(name, "not on PATH"),
        Ok(None) => Check::warning(name, "not on PATH; the providers need one of the two engines"),
        // Such as the shim of a version manager that has no version chosen.
        Err(problem) if has_one => Check::warning(name, problem),
        Err(problem) => Check::failed(name, problem),
    };
    [("tofu", tofu), ("terraform", terraform)].map(check).into()
}

pub(crate) async fn for_deployments() -> Vec<Check> {
    <[_; 3]>::from(tokio::join!(ssh(), ruby(), qemu())).into()
}

async fn ssh() -> Check {
    match banner("ssh", "-V").await {
        Ok(Some(banner)) if banner.starts_with("OpenSSH") => Check::fine("ssh", banner),
        Ok(Some(banner)) => Check::warning("ssh", format!("{banner}; jobs need OpenSSH")),
        Ok(None) => Check::absent("ssh", "not on PATH; jobs and `vmuster ssh` need OpenSSH"),
        Err(problem) => Check::warning("ssh", problem),
    }
}

async fn ruby() -> Check {
    let chosen = env::var_os("VMUSTER_RUBY");
    let need = format!("job templates need Ruby {OLDEST_RUBY} or later");
    match banner(chosen.as_deref().unwrap_or("ruby".as_ref()), "--version").await {
        Ok(Some(banner)) if major_version(&banner) >= Some(OLDEST_RUBY) => Check::fine("ruby", banner),
        Ok(Some(banner)) => Check::warning("ruby", format!("{banner}; {need}")),
        Ok(None) if chosen.is_some() => Check::failed("ruby", "VMUSTER_RUBY names no program"),
        Ok(None) => Check::absent("ruby", format!("not on PATH; {need}")),
        Err(problem) => Check::warning("ruby", problem),
    }
}

#[cfg(not(unix))]
fn qemu() -> impl Future<Output = Check> {
    std::future::ready(Check::absent("qemu", vmuster_platform::Unsupported("`--cloud local`")))
}

#[cfg(unix)]
async fn qemu() -> Check {
    use vmuster_qemu::Accelerator;

    match vmuster_qemu::inspect_host().await {
        Ok(Accelerator::Kvm) => Check::fine("qemu", "local VMs run under KVM"),
        Ok(Accelerator::Tcg) => {
            Check::fine("qemu", "local VMs are emulated, which is slower, as KVM does not work here")
        }
        Err(error @ vmuster_qemu::Error::NotInstalled { .. }) => Check::absent("qemu", error),
        Err(error) => Check::warning("qemu", error),
    }
}

/// The first line that a program prints, or `None` if there is no such program.
type Banner = Result<Option<String>, String>;

async fn banner(program: impl AsRef<OsStr>, argument: &str) -> Banner {
    let mut command = Command::from(vmuster_platform::command(program));
    for name in vmuster_store::SECRET_VARIABLES {
        command.env_remove(name);
    }
    // Terraform would ask HashiCorp for its latest version.
    command.arg(argument).env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null()).kill_on_drop(true);
    let output = match tokio::time::timeout(PATIENCE, command.output()).await {
        Ok(Ok(output)) => output,
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(Err(error)) => return Err(format!("cannot be started: {error}")),
        Err(_) => return Err(format!("did not end within {} s", PATIENCE.as_secs())),
    };
    let first_line = |streams: [&[u8]; 2]| {
        let text = streams.map(String::from_utf8_lossy).join("\n");
        text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default().to_owned()
    };
    if output.status.success() {
        Ok(Some(first_line([&output.stdout, &output.stderr])))
    } else {
        Err(format!("ended with {}: {}", output.status, first_line([&output.stderr, &output.stdout])))
    }
}

fn major_version(banner: &str) -> Option<u32> {
    banner.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}
