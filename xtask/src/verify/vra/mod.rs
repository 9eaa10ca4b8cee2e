//! The vRealize Automation simulator and providers, against the official providers.

mod cluster;
mod configs;
mod late_address;
mod life_cycle;

use std::path::{Path, PathBuf};

use anyhow::Result;
use vmuster_testkit::simulator::Options;

use self::configs::Form;
use super::checks::Checks;
use super::handover::Handover;
use super::prefix::Subject;
use crate::project::Project;
use crate::rig::Rig;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// The executable of the official vra7 provider, version 3.0.15
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA7")]
    vra7: Option<PathBuf>,
    /// The executable of the official vra7 provider, version 0.5.0
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA7_LEGACY")]
    vra7_legacy: Option<PathBuf>,
    /// The executable of the official vra provider, version 0.17.3
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VRA")]
    vra: Option<PathBuf>,
}

pub(super) fn run(project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) -> Result<()> {
    let rig = &Rig::new(project, vmuster)?;
    for (form, peer) in [(Form::Blocks, &peers.vra7), (Form::Map, &peers.vra7_legacy), (Form::Eight, &peers.vra)] {
        let name = form.provider();
        let Some(peer) = peer else {
            checks.lacks(&format!("official {name} provider"), &format!("--{name}"));
            continue;
        };
        let (address, version) = form.release();
        let cloud = Options::new(form.version().cloud()).world(configs::SETTLED);
        let config = &|size: u32| form.fleet(size);
        Subject { name: address, version, executable: peer, cloud, config }.check(project, rig, checks);

        let ours = rig.install(name)?;
        let [official, ours] = &[ours.official_counterpart(peer)?, ours].map(|it| it.named(form.local_name()));

        checks.run(format!("{name}: official life cycle"), |subject| life_cycle::check(rig, form, official, subject));
        for item in late_address::items(form) {
            checks.run(format!("{name}: late address of {item}"), |subject| {
                late_address::check(rig, form, item, [official, ours], subject)
            });
        }
        if form == Form::Blocks {
            checks.run(format!("{name}: a cluster"), |subject| cluster::check(rig, official, ours, subject));
        }
        for (what, config) in form.configs() {
            let (cloud, config) =
                (Options::new(form.version().cloud()).world(configs::SETTLED), &|_: &_| Ok(config.clone()));
            let handover = Handover { rig, cloud, ours, official, config, own: &form.additions() };
            checks.run(format!("{name}: {what}"), |subject| handover.check(subject));
        }
    }
    Ok(())
}
