//! `vcd_vapp_network`.

pub(crate) fn register(_: &mut vmuster_plugin::Registry<crate::Vcd>) {}
