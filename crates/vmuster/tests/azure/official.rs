//! The simulator, held to a client that we did not write.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;
use vmuster_testkit::azure::every_attribute::{Case, TYPES, life_cycle};
use vmuster_testkit::{Provider, Simulator, Tool, Workspace};

use crate::scene::instant;
use crate::support::{VMUSTER, engine};

#[test]
fn the_official_provider_applies_plans_clean_and_destroys_all_14_types() -> Result<()> {
    let tool = Tool::OFFICIAL_AZURERM;
    let executable = tool.find(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("..")).with_context(|| {
        format!(
            "{} is not installed: run `cargo xtask test`, which installs it, or set {}",
            tool.program,
            tool.variable()
        )
    })?;
    let mirror = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let official = Provider::vmuster("azurerm", VMUSTER.as_ref(), mirror.path())?.official_counterpart(&executable)?;
    let cloud = Simulator::start(VMUSTER.as_ref(), &instant())?;
    let mut workspace = Workspace::new(&engine(Tool::OPENTOFU)?, &official)?;
    workspace.connect(&cloud);

    let config = Case::ALL_TYPES.configs().first;
    assert!(TYPES.iter().all(|kind| config.of_type(kind).next().is_some()));
    life_cycle(&cloud, &mut workspace, &[&config])
}
