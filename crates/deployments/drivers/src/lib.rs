//! What a deploy asks of a cloud, and each cloud's answer.

mod azure;
mod cloud_init;
mod cpi;
mod driver;
mod home;
mod local;
mod open;
mod properties;
mod remote;
mod vcd;

pub use driver::*;
pub use home::is_simulated;
pub use local::{SWITCH_COMMAND, run_switch};
pub use open::{LOCAL, Owner, absolute_cloud, absolute_image, open};
pub use vmuster_cpi::Stemcell as StemcellTarball;
