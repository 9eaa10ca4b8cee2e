//! Windows. This is type-checked, and has never been run.

pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod process;
pub(crate) mod programs;
pub(crate) mod socket;

use crate::Feature;

pub(crate) const LACKS: &[Feature] = &[Feature::Rehearsal, Feature::Cpi, Feature::Ssh];
