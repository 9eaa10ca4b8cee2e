//! Holds the client to bodies that real servers sent, and to the API's schemas.

mod answers;
mod networks_and_disks;
mod requests;

use std::path::PathBuf;

use crate::xml::{self, Read};

fn recorded(file: &str) -> PathBuf {
    let folder = std::env::var_os("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR is set");
    PathBuf::from(folder).join("recorded/vcd").join(file)
}

fn read<T: Read>(file: &str) -> T {
    xml::parse(&std::fs::read(recorded(file)).unwrap()).unwrap_or_else(|error| panic!("{file}: {error}"))
}
