//! The local cloud on a system that cannot have one.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use vmuster_platform::Unsupported;

use crate::{Driver, DriverError};

const REFUSAL: Unsupported = Unsupported("`--cloud local`");

pub(crate) fn open(_: &BTreeMap<String, String>, _: &Path) -> Result<Arc<dyn Driver>, DriverError> {
    Err(DriverError::Unsupported(REFUSAL.to_string()))
}

pub fn run_switch(_: &Path) -> Result<(), Unsupported> {
    Err(REFUSAL)
}
