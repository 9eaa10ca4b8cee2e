//! The Azure simulator and the `azurerm` provider, against the official provider.

mod logins;
mod service_management;

use std::path::{Path, PathBuf};

use anyhow::Result;
use vmuster_testkit::azure::every_attribute::{self, Case};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Tool};

use super::checks::Checks;
use super::handover::Handover;
use crate::project::Project;
use crate::rig::Rig;
use crate::setup;
use crate::verdict::none_of;

/// Once a licence is taken off a Windows VM, the official provider records the word `None`.
const OWN: &[&str] = &["azurerm_windows_virtual_machine.full.license_type"];

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// The executable of the official azurerm provider, version 4.74.0 [default: conda-forge's, installed under the
    /// target directory]
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_AZURERM")]
    azurerm: Option<PathBuf>,
}

pub(super) fn run(project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) -> Result<()> {
    let rig = &Rig::new(project, vmuster)?;
    let ours = &rig.install("azurerm")?;
    // Not before a check wants it, since it may have to be installed.
    let official = std::cell::LazyCell::new(|| {
        let installed = || setup::tools(project, [Tool::OFFICIAL_AZURERM]).map(|[path]| path);
        ours.official_counterpart(&peers.azurerm.clone().map_or_else(installed, Ok)?)
    });
    let official = || official.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"));
    let cloud = || Options::new("azure");

    checks.run("azure: Service Management client", |subject| service_management::check(project, rig, subject));
    checks.run("azurerm: official logins", |subject| logins::check(rig, official()?, subject));
    checks.run("azurerm: every attribute", |subject| {
        let (_simulator, mut workspace) = rig.cloud(&cloud(), official()?)?;
        workspace.configure(&Config::default())?;
        Ok(vec![none_of(
            &every_attribute::never_set(&workspace.schema()?)?,
            subject.to_owned(),
            "no argument left out",
        )])
    });
    for case in Case::ALL {
        let configs = case.configs();
        checks.run(format!("azurerm: official life cycle, {case}"), |subject| {
            let (simulator, mut workspace) = rig.cloud(&cloud(), official()?)?;
            every_attribute::life_cycle(&simulator, &mut workspace, &[&configs.first, &configs.updated])?;
            Ok(vec![none_of(&[], subject.to_owned(), "applies, updates, plans clean and destroys")])
        });
        for (step, earlier, config) in
            [("made", None, &configs.first), ("updated", Some(&configs.first), &configs.updated)]
        {
            checks.run(format!("azurerm: {step}, {case}"), |subject| {
                let config = &|_: &_| Ok(config.clone());
                Handover { rig, cloud: cloud(), ours, official: official()?, config, own: OWN }
                    .check_after(earlier, subject)
            });
        }
    }
    Ok(())
}
