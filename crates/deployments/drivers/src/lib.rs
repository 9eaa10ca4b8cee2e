//! What a deploy asks of a cloud, and each cloud's answer.

mod cloud_init;
mod cpi;
mod driver;
mod local;
mod open;

pub use driver::*;
pub use local::{SWITCH_COMMAND, run_switch};
pub use open::{Owner, absolute_cloud, absolute_image, open};
pub use vmuster_cpi::Stemcell as StemcellTarball;
