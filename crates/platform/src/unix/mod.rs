//! Linux and macOS.

pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod process;
pub(crate) mod programs;
pub(crate) mod socket;

pub(crate) const LACKS: &[crate::Feature] = &[];
