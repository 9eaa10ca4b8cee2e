//! `vmuster run` in front of the official providers that the tests cannot install.

use std::path::Path;

use serde_json::json;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Engine, RoundTrip, Simulator, Tool, Workspace, vcd};

use super::checks::Checks;
use crate::project::Project;
use crate::rig::Rig;
use crate::setup;
use crate::verdict::none_of;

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

/// `size` vApps of two VMs, with a disc in the first VM of each. Only the official provider inserts one.
pub(super) fn vcd_lab(size: u32) -> Config {
    let disc = json!({
        "count": size, "catalog": "shared-catalog", "name": "installer.iso",
        "vapp_name": "${vcd_vapp_vm.vm[2 * count.index].vapp_name}", "vm_name": "${vcd_vapp_vm.vm[2 * count.index].name}",
    });
    vcd::Lab::new(size, 2).config().with("vcd_inserted_media.disc", disc)
}
