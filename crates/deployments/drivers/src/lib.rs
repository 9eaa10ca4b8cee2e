//! What a deploy asks of a cloud, and each cloud's answer.

mod azure;
#[cfg_attr(not(unix), expect(dead_code, reason = "only the local cloud uses all of it"))]
mod cloud_init;
mod cpi;
mod driver;
mod home;
#[cfg_attr(not(unix), path = "no_local.rs")]
mod local;
mod open;
mod properties;
mod remote;
mod vcd;

pub use driver::*;
pub use home::is_simulated;
pub use local::run_switch;
pub use open::{LOCAL, Owner, SWITCH_COMMAND, absolute_cloud, absolute_image, open};
pub use vmuster_cpi::Stemcell as StemcellTarball;
