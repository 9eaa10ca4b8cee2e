//! The process that joins the VMs' network cards: a broadcast domain for each subnet, and a router between them.
//!
//! It has no state of its own, and reads the records of the VMs that run. A second process stands by to take over if
//! it is killed, and both end with the last VM. Cables are datagram sockets, which need no reconnecting.

mod fabric;
mod port;
mod router;
mod server;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use fs_err as fs;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

pub use self::server::serve;
use crate::machine::Machine;
use crate::qmp::{PATIENCE, within};
use crate::{Error, Result, files};

/// A connection here makes the switch read the records again. It answers with one byte, unless it ends.
const CONTROL: &str = "switch.sock";
const ACTIVE: &str = "switch.lock";
const STANDBY: &str = "standby.lock";
const LOG: &str = "switch.log";

/// Returns once a switch serves every VM that runs or, if none does, once no switch is left.
pub(crate) async fn sync(folder: &Path, (program, arguments): &(PathBuf, Vec<OsString>)) -> Result<()> {
    let settled = async {
        let mut started: Option<Child> = None;
        while !answers(folder).await {
            let exists = files::is_locked(&folder.join(ACTIVE))? || files::is_locked(&folder.join(STANDBY))?;
            if let Some(status) = started.as_mut().map(Child::try_wait).transpose()?.flatten() {
                if !status.success() {
                    let cause = format!("it ended with {status}; see {}", folder.join(LOG).display());
                    return Err(Error::program("the switch", &cause));
                }
                started = None;
            }
            if !exists && started.is_none() {
                if running_machines(folder)?.is_empty() {
                    break;
                }
                started = Some(launch(Command::new(program).args(arguments).arg(folder).process_group(0), folder)?);
            }
            files::pause().await;
        }
        Ok(())
    };
    within(PATIENCE, "the switch", settled).await
}

async fn answers(folder: &Path) -> bool {
    async { files::connect(folder, CONTROL).await?.read_u8().await }.await.is_ok()
}

fn launch(command: &mut Command, folder: &Path) -> Result<Child> {
    let log: std::fs::File = fs::OpenOptions::new().create(true).append(true).open(folder.join(LOG))?.into();
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn();
    child.map_err(|error| Error::program("the switch", &error))
}

fn running_machines(folder: &Path) -> Result<Vec<Machine>> {
    let machines = Machine::all(folder)?.into_iter();
    machines.filter_map(|machine| machine.is_running().map(|is| is.then_some(machine)).transpose()).collect()
}
