//! The sections that describe the cloud. They may be in cloud configs, in the manifest, or spread over both.

use vmuster_document::Fields;

use super::catalog::{Catalog, Kind};
use super::limits::{MAX_MIB, MAX_ZONES};
use super::networks::{self, KnownNetwork};
use super::values::properties;
use crate::{Disk, Properties, Stemcell, VmType, Zone};

pub(super) const KEYS: &[&str] = &[
    "azs",
    "availability_zones",
    "networks",
    "vm_types",
    "resource_pools",
    "vm_extensions",
    "disk_types",
    "disk_pools",
    "compilation",
];

const ZONES: Kind = Kind {
    noun: "availability zone",
    one: "an availability zone",
    sections: &["azs", "availability_zones"],
    keys: &["name", "cloud_properties", "cpi"],
};
const VM_TYPES: Kind =
    Kind { noun: "VM type", one: "a VM type", sections: &["vm_types"], keys: &["name", "cloud_properties", "network"] };
const POOLS: Kind = Kind {
    noun: "resource pool",
    one: "a resource pool",
    sections: &["resource_pools"],
    keys: &["name", "cloud_properties", "network", "stemcell", "env"],
};
const EXTENSIONS: Kind = Kind {
    noun: "VM extension",
    one: "a VM extension",
    sections: &["vm_extensions"],
    keys: &["name", "cloud_properties"],
};
const DISK_TYPES: Kind = Kind {
    noun: "disk type",
    one: "a disk type",
    sections: &["disk_types", "disk_pools"],
    keys: &["name", "disk_size", "cloud_properties"],
};
pub(super) const STEMCELLS: Kind = Kind {
    noun: "stemcell",
    one: "a stemcell",
    sections: &["stemcells"],
    keys: &["alias", "name", "os", "version", "url", "sha1"],
};

pub(super) struct Cloud {
    pub(super) zones: Catalog<Zone>,
    pub(super) networks: Catalog<KnownNetwork>,
    pub(super) vm_types: Catalog<VmType>,
    pub(super) pools: Catalog<Pool>,
    pub(super) extensions: Catalog<VmType>,
    pub(super) disk_types: Catalog<Disk>,
}

/// A VM type with a stemcell.
pub(super) struct Pool {
    pub(super) vm_type: VmType,
    pub(super) stemcell: Stemcell,
    pub(super) env: Properties,
}

impl Cloud {
    /// The last of `documents` is the manifest.
    pub(super) fn read(documents: &[Fields]) -> Self {
        let zones = Catalog::read_at_most(MAX_ZONES, ZONES, documents, |fields, name| {
            fields.refuse("cpi", "a deployment has one cloud, the one that `--cloud` names");
            let cloud_properties = properties(fields, "cloud_properties");
            Some(Zone { name, cloud_properties, origin: fields.whole.origin.clone() })
        });
        let networks = networks::read(documents, &zones);
        let vm_type = |fields: Fields, name| {
            // It was for idle VMs. BOSH keeps none any more, and no group is held to it.
            if let Some(network) = fields.get("network") {
                networks.find(network);
            }
            Some(VmType {
                name,
                cloud_properties: properties(fields, "cloud_properties"),
                origin: fields.whole.origin.clone(),
            })
        };
        let vm_types = Catalog::read(VM_TYPES, documents, vm_type);
        let extensions = Catalog::read(EXTENSIONS, documents, vm_type);
        let pools = Catalog::read(POOLS, documents, |fields, name| {
            let (vm_type, env) = (vm_type(fields, name), properties(fields, "env"));
            let stemcell = stemcell(fields.require("stemcell")?.fields(STEMCELLS.one, &STEMCELLS.keys[1..])?, None)?;
            Some(Pool { vm_type: vm_type?, stemcell, env })
        });
        let disk_types = Catalog::read(DISK_TYPES, documents, |fields, _| {
            let cloud_properties = properties(fields, "cloud_properties");
            let size_mib = fields.require("disk_size")?.number(0..=MAX_MIB)?;
            Some(Disk { name: None, size_mib, cloud_properties, origin: fields.whole.origin.clone() })
        });

        let mut cloud = Self { zones, networks, vm_types, pools, extensions, disk_types };
        if cloud.networks.is_empty() {
            let hint = "pass a cloud config with `--cloud-config FILE`, or add `networks` to it or to the manifest";
            documents[0].whole.report("no networks are defined", hint);
            cloud.excuse_missing_sections();
        }
        cloud
    }

    /// A forgotten cloud config is one mistake, not one for each name that it would have defined.
    fn excuse_missing_sections(&mut self) {
        self.zones.excuse_if_empty();
        self.networks.excuse_if_empty();
        self.vm_types.excuse_if_empty();
        self.extensions.excuse_if_empty();
        self.disk_types.excuse_if_empty();
    }
}

pub(super) fn stemcell(fields: Fields, alias: Option<String>) -> Option<Stemcell> {
    for key in ["url", "sha1"] {
        fields.refuse(key, "nothing is downloaded: name the image with `--image`");
    }
    if fields.either(&["name", "os"]).is_none() {
        fields.whole.report("a stemcell needs `os` or `name`", "add one of them, such as `os: ubuntu-noble`");
    }
    let (name, os) = (fields.text("name"), fields.text("os"));
    Some(Stemcell { alias, name, os, version: fields.require("version")?.text()?, origin: fields.whole.origin.clone() })
}
