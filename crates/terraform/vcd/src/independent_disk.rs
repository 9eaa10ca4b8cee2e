//! `vcd_independent_disk`.

pub(crate) fn register(_: &mut vmuster_plugin::Registry<crate::Vcd>) {}
