//! The data sources that describe what no resource of ours manages.

pub(crate) fn register(_: &mut vmuster_plugin::Registry<crate::Vcd>) {}
