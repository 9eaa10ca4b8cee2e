//! These providers in front of the official ones. A deployment is changed by one resource alone, so nothing is held.

use vmuster_plugin::StandIn;

use crate::v7::Version7;
use crate::v8::Vra;

impl<const LEGACY: bool> StandIn for Version7<LEGACY> {
    const VARIABLE_PREFIXES: &[&str] = &["VRA7_"];
    const ENDPOINT_VARIABLE: &str = "VRA7_HOST";
    const KEPT_IN_REHEARSAL: &[&str] = &[];
}

impl StandIn for Vra {
    const VARIABLE_PREFIXES: &[&str] = &["VRA_", "VCFA_"];
    const ENDPOINT_VARIABLE: &str = "VRA_URL";
    const KEPT_IN_REHEARSAL: &[&str] = &["api_timeout"];
}
