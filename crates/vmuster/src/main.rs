//! Brings up fleets of VMs as fast as the cloud allows.

fn main() {}
