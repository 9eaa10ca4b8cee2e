//! `vmuster run` in front of the official providers that the tests cannot install.

use std::path::Path;

use anyhow::{Result, ensure};
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Engine, RoundTrip, Simulator, Tool, Workspace, vcd};

use super::checks::Checks;
use crate::project::Project;
use crate::rig::Rig;
use crate::setup;
use crate::verdict::{Verdict, none_of};

/// An official provider, and a configuration of it at two sizes.
pub(super) struct Subject<'a> {
    pub(super) name: &'a str,
    pub(super) version: &'a str,
    pub(super) executable: &'a Path,
    pub(super) cloud: Options,
    pub(super) config: &'a dyn Fn(u32) -> Config,
}

impl Subject<'_> {
    pub(super) fn check(&self, project: &Project, rig: &Rig, checks: &mut Checks) {
        let official = std::cell::LazyCell::new(|| rig.provider.released(self.name, self.version, self.executable));
        for tool in [Tool::OPENTOFU, Tool::TERRAFORM] {
            checks.run(format!("run: {} {} under {}", self.name, self.version, tool.program), |subject| {
                let official = official.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
                let [engine] = setup::tools(project, [tool])?;
                let cloud = Simulator::start(&rig.vmuster, &self.cloud)?;
                let mut workspace = Workspace::new_in(&project.scratch("tmp")?, &Engine::at(engine), official)?;
                workspace.connect(&cloud);
                let [(root, module), (_, grown)] = [1, 3].map(|size| (self.config)(size).split());
                RoundTrip { root, module, grown }.take(&mut workspace, &rig.vmuster)?;
                Ok(vec![none_of(&[], subject.to_owned(), "empty plans with and without the prefix")])
            });
        }
    }
}

/// If the official provider logged in by itself, it would spend a token too, and at times the same one as vmuster.
pub(super) fn share_a_single_use_token(
    project: &Project,
    vmuster: &Path,
    official: &Path,
    subject: &str,
) -> Result<Vec<Verdict>> {
    let rig = Rig::new(project, vmuster)?;
    let (cloud, mut workspace) =
        rig.cloud(&Options::new("vcd"), &rig.provider.released("vmware/vcd", "3.14.1", official)?)?;
    // In a rehearsal the child would have the simulator's password.
    for name in ["VMUSTER_SIM", "VCD_USER", "VCD_PASSWORD"] {
        workspace.unset_env(name);
    }
    let file = workspace.path().join("token.json");
    fs::write(&file, json!({"refresh_token": cloud.env()["VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN"]}).to_string())?;
    let login = json!({"auth_type": "service_account_token_file", "service_account_token_file": file});
    workspace.configure(&vcd_lab(1).with_provider("vcd", login))?;
    workspace.set_prefix(Some(&rig.vmuster));
    workspace.apply()?;

    // One provider process reads both the VMs and the disc.
    let before = cloud.stats()?.logins;
    workspace.check_plan_is_empty()?;
    let logins = cloud.stats()?.logins - before;
    ensure!(workspace.state()?.of_type("vcd_inserted_media").count() == 1, "the official provider inserted no disc");
    workspace.set_prefix(None);
    workspace.check_plan_is_empty()?;
    Ok(vec![Verdict {
        subject: subject.to_owned(),
        target: "one login for both providers; the official one can use the next token".into(),
        measured: format!("logins: {logins}"),
        is_met: Some(logins == 1),
    }])
}

/// `size` vApps of two VMs, with a disc in the first VM of each. Only the official provider inserts one.
pub(super) fn vcd_lab(size: u32) -> Config {
    let disc = json!({
        "count": size, "catalog": "shared-catalog", "name": "installer.iso",
        "vapp_name": "${vcd_vapp_vm.vm[2 * count.index].vapp_name}", "vm_name": "${vcd_vapp_vm.vm[2 * count.index].name}",
    });
    vcd::Lab::new(size, 2).config().with("vcd_inserted_media.disc", disc)
}
