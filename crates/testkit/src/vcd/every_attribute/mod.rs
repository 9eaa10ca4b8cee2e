//! Configurations that between them set every attribute of each type that the official provider has too.

mod disks;
mod vapps;
mod vms;

use std::fmt;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::vms::{Home, Source};
use super::{Session, metadata_entry};
use crate::{Config, Schema, Simulator, merged};

const TYPES: [&str; 8] = [
    "vcd_vapp",
    "vcd_vapp_org_network",
    "vcd_vapp_network",
    "vcd_vapp_vm",
    "vcd_vm",
    "vcd_vm_internal_disk",
    "vcd_independent_disk",
    "vcd_cloned_vapp",
];

/// Optional in the official schemas, but only ever chosen by the cloud.
const OUTPUTS: [&str; 3] = [".id", ".href", "vcd_vm.vapp_name"];

#[derive(Clone, Copy, Debug)]
pub enum Case {
    VappsAndNetworks,
    Vms(Home, Source),
    InternalDisks,
    IndependentDisks,
    CloneOfTemplate,
    CloneOfVapp,
}

/// A configuration, and another that changes it without replacing a VM or a disk.
pub struct Configs {
    pub first: Config,
    pub updated: Config,
}

impl Case {
    pub const ALL: [Self; 11] = [
        Self::VappsAndNetworks,
        Self::Vms(Home::Vapp, Source::Template),
        Self::Vms(Home::Vapp, Source::Empty),
        Self::Vms(Home::Vapp, Source::Copy),
        Self::Vms(Home::Standalone, Source::Template),
        Self::Vms(Home::Standalone, Source::Empty),
        Self::Vms(Home::Standalone, Source::Copy),
        Self::InternalDisks,
        Self::IndependentDisks,
        Self::CloneOfTemplate,
        Self::CloneOfVapp,
    ];

    /// Some arguments are ids, which differ from one simulator to the next.
    pub fn configs(self, simulator: &Simulator) -> Result<Configs> {
        let session = Session::log_in(simulator)?;
        let configs = match self {
            Self::VappsAndNetworks => vapps::with_networks(),
            Self::Vms(home, source) => vms::configs(home, source, &session)?,
            Self::InternalDisks => disks::internal(),
            Self::IndependentDisks => disks::independent(),
            Self::CloneOfTemplate => vapps::clone_of_template(&session.template_id("Lab-Networked")?),
            Self::CloneOfVapp => vapps::clone_of_vapp(),
        };
        let place = json!({"org": "lab", "vdc": "lab-vdc"});
        Ok(Configs { first: configs.first.with_each(&place), updated: configs.updated.with_each(&place) })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::VappsAndNetworks => f.write_str("vcd_vapp and its networks"),
            Self::Vms(home, Source::Template) => write!(f, "{} from a template", home.kind()),
            Self::Vms(home, Source::Empty) => write!(f, "{}, empty", home.kind()),
            Self::Vms(home, Source::Copy) => write!(f, "{} as a copy", home.kind()),
            Self::InternalDisks => f.write_str("vcd_vm_internal_disk"),
            Self::IndependentDisks => f.write_str("vcd_independent_disk"),
            Self::CloneOfTemplate => f.write_str("vcd_cloned_vapp from a template"),
            Self::CloneOfVapp => f.write_str("vcd_cloned_vapp from a vApp"),
        }
    }
}

impl Configs {
    fn new<const N: usize>(first: Config, changes: [(&str, Value); N]) -> Self {
        let updated = changes.into_iter().fold(first.clone(), |config, (address, change)| config.with(address, change));
        Self { first, updated }
    }
}

/// The arguments of `schema` that no case sets.
pub fn never_set(schema: &Schema, simulator: &Simulator) -> Result<Vec<String>> {
    let configs = Case::ALL.iter().map(|case| Ok(case.configs(simulator)?.first)).collect::<Result<Vec<_>>>()?;
    let mut paths = Vec::new();
    for kind in TYPES {
        paths.extend(schema.never_set(kind, &configs)?);
    }
    paths.retain(|path| !OUTPUTS.iter().any(|output| path.ends_with(output)));
    Ok(paths)
}

/// `metadata_entry` blocks of every type.
fn typed_metadata(owner: &str) -> Value {
    let typed = |key, value, kind: &str| merged(metadata_entry(key, value), json!({"type": kind}));
    json!([
        metadata_entry("owner", owner),
        typed("seats", "24", "MetadataNumberValue"),
        typed("graded", "true", "MetadataBooleanValue"),
        typed("due", "2030-01-02T03:04:05.000Z", "MetadataDateTimeValue"),
    ])
}
