//! Which cloud to simulate, and how it behaves.

use std::path::PathBuf;

use crate::faults::{self, Fault, Rate};

/// What to simulate. Parse it from arguments: `Options::parse_from(["sim", "vcd"])`.
#[derive(Debug, clap::Parser)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// The cloud to simulate
    pub(crate) cloud: CloudName,

    /// How long tasks take: typical, or for vcd also pessimistic
    #[arg(long, value_name = "NAME", default_value = "typical")]
    pub(crate) profile: String,

    /// A TOML file that says what the cloud holds and how its server behaves
    #[arg(long, value_name = "FILE")]
    pub(crate) world: Option<PathBuf>,

    /// Inject a fault at a rate from 0 to 1: busy, error-500, lost-reply, expired-login,
    /// task-failure, or for vcd also ignore-inline
    #[arg(long = "fault", value_name = "KIND=RATE", value_parser = faults::parse_rate)]
    pub(crate) faults: Vec<(Fault, Rate)>,

    /// Make faults and ids repeat
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum CloudName {
    /// VMware Cloud Director
    Vcd,
    /// vRealize Automation 7
    Vra7,
    /// vRealize Automation 8, Aria Automation and VCF Automation
    Vra8,
    /// Azure
    Azure,
}
