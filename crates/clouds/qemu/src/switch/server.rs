//! The switch's main loop.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use fs_err as fs;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixListener;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use super::fabric::Fabric;
use super::port::{Arrival, Cable, Port, QUEUE_LENGTH};
use super::{ACTIVE, CONTROL, STANDBY, launch, running_machines};
use crate::Result;
use crate::files::{self, unless_missing};

/// How soon a VM that ended by itself is noticed.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// Serves the cloud in `folder` until none of its VMs runs. This takes over the process: it changes the working
/// directory, and starts its standby by repeating the process's own command line.
pub fn serve(folder: &Path) -> io::Result<()> {
    let program = env::current_exe()?;
    // Socket addresses are short, so from here on paths are relative.
    env::set_current_dir(folder)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(take_turn(program)).map_err(io::Error::other)
}

async fn take_turn(program: PathBuf) -> Result<()> {
    let Some(waiting) = files::try_lock(Path::new(STANDBY))? else { return Ok(()) };
    let _active = files::lock(Path::new(ACTIVE)).await?;
    drop(waiting);

    unless_missing(fs::remove_file(CONTROL))?;
    let control = UnixListener::bind(CONTROL)?;
    let (inbox, mut arrivals) = mpsc::channel(QUEUE_LENGTH);
    let mut switch = Switch { fabric: Fabric::new([]), ports: HashMap::new(), inbox, program, standby: None };
    let mut reviews = tokio::time::interval(REVIEW_INTERVAL);
    loop {
        let caller = tokio::select! {
            Some(arrival) = arrivals.recv() => {
                switch.forward(arrival);
                continue;
            }
            caller = control.accept() => caller.ok(),
            _ = reviews.tick() => None,
        };
        if !switch.review()? {
            if let Some(mut standby) = switch.standby {
                standby.kill().await?;
            }
            return Ok(());
        }
        if let Some((mut caller, _)) = caller {
            // The caller may have been killed meanwhile.
            let _ = caller.write_u8(1).await;
        }
    }
}

struct Switch {
    fabric: Fabric<Cable>,
    ports: HashMap<Cable, Port>,
    inbox: mpsc::Sender<Arrival>,
    program: PathBuf,
    standby: Option<Child>,
}

impl Switch {
    fn forward(&self, (from, frame): Arrival) {
        for (to, frame) in self.fabric.forward(&from, frame) {
            if let Some(port) = self.ports.get(&to) {
                port.send(frame);
            }
        }
    }

    /// Plugs in the VMs that run and unplugs the others. Says whether any runs.
    fn review(&mut self) -> Result<bool> {
        let machines = running_machines(Path::new("."))?;
        if machines.is_empty() {
            return Ok(false);
        }
        let mut nics = HashMap::new();
        for machine in machines {
            // One damaged record must not cut the other VMs off. Commands that touch that VM report it.
            let cards = machine.load().ok().flatten().into_iter().flat_map(|vm| vm.nics).enumerate();
            nics.extend(cards.map(|(index, nic)| (Cable { folder: machine.folder.as_path().into(), index }, nic)));
        }
        self.ports.retain(|cable, _| nics.contains_key(cable));
        for cable in nics.keys() {
            if !self.ports.contains_key(cable)
                && let Some(port) = unless_missing(Port::open(cable.clone(), self.inbox.clone()))?
            {
                self.ports.insert(cable.clone(), port);
            }
        }
        self.fabric = Fabric::new(nics);
        self.keep_standby();
        Ok(true)
    }

    /// Having none, as after the executable was removed, is no reason to stop.
    fn keep_standby(&mut self) {
        if !self.standby.as_mut().is_some_and(|standby| matches!(standby.try_wait(), Ok(None))) {
            self.standby = launch(Command::new(&self.program).args(env::args_os().skip(1)), Path::new(".")).ok();
        }
    }
}
