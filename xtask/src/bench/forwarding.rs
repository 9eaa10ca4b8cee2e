//! What `vmuster run` adds to a call that it passes to the official provider.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Config;
use vmuster_testkit::simulator::Options;

use crate::project::Project;
use crate::rig::Rig;
use crate::verdict::{Verdict, Verdicts};

const INSTANCES: u32 = 1000;
/// A plan validates and reads each.
const CALLS_EACH: u32 = 2;
const SAMPLES: usize = 5;
const LIMIT_MILLISECONDS: f64 = 1.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The executable of the official vcd provider, version 3.14.1
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    official: PathBuf,
}

/// Plans a data source that asks no server, one call at a time. Taking off the time for one instance leaves the calls.
pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let rig = Rig::new(project, vmuster)?;
    let official = rig.provider.released("vmware/vcd", "3.14.1", &args.official)?;
    let (_simulator, mut workspace) = rig.cloud(&Options::new("vcd"), &official)?;
    let mut fastest = [[f64::MAX; 2]; 2];
    for _ in 0..SAMPLES {
        for (size, count) in [1, 1 + INSTANCES].into_iter().enumerate() {
            let source = json!({"count": count, "name": "it", "resource_type": "vcd_inserted_media"});
            workspace.configure(&Config::default().with_data("vcd_resource_schema.it", source))?;
            for (way, prefix) in [None, Some(rig.vmuster.as_path())].into_iter().enumerate() {
                workspace.set_prefix(prefix);
                let seconds = workspace.run(&["plan", "-parallelism=1"])?.success()?.elapsed.as_secs_f64();
                fastest[way][size] = fastest[way][size].min(seconds);
            }
        }
    }
    let [direct, forwarded] = fastest.map(|[one, many]| 1e3 * (many - one) / f64::from(INSTANCES * CALLS_EACH));
    let verdict = Verdict {
        subject: "a forwarded call".into(),
        target: format!("adds under {LIMIT_MILLISECONDS} ms"),
        measured: format!("adds {:.2} ms to {direct:.2} ms", forwarded - direct),
        is_met: Some(forwarded - direct < LIMIT_MILLISECONDS),
    };
    Verdicts(vec![verdict]).pronounce()
}
