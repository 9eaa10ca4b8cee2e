//! `compilation`. BOSH acts on it only to compile packages, and a deploy of a job that has any is refused. So it is
//! optional, and is only held to what BOSH would accept.

use vmuster_document::Fields;

use super::cloud::Cloud;
use super::values::{properties, vm_resources};

const KEYS: &[&str] = &[
    "network",
    "az",
    "availability_zone",
    "workers",
    "vm_type",
    "vm_resources",
    "vm_extensions",
    "cloud_properties",
    "env",
    "reuse_compilation_vms",
    "orphan_workers",
];

pub(super) fn check(documents: &[Fields], cloud: &Cloud) {
    let mut sections = documents.iter().filter_map(|document| document.get("compilation"));
    let Some(first) = sections.next() else { return };
    if let Some(fields) = first.fields("`compilation`", KEYS) {
        check_vm(fields, cloud);
        check_place(fields, cloud);
    }
    let hint = format!("the first is at {}: keep only one", first.origin);
    sections.for_each(|other| other.report("`compilation` is defined twice", &hint));
}

fn check_vm(fields: Fields, cloud: &Cloud) {
    fields.get("workers").and_then(|workers| workers.number(1..=u32::MAX));
    fields.boolean("reuse_compilation_vms");
    fields.boolean("orphan_workers");
    properties(fields, "env");
    let sizes = ["vm_type", "vm_resources", "cloud_properties"];
    let has_properties = !properties(fields, "cloud_properties").values.is_empty();
    fields.either(&sizes[..if has_properties { 3 } else { 2 }]);
    let (vm_type, resources) = (fields.get("vm_type"), fields.get("vm_resources"));
    vm_type.and_then(|name| cloud.vm_types.find(name));
    resources.and_then(vm_resources);
    let extensions = fields.list("vm_extensions");
    if let Some(first) = extensions.first().filter(|_| vm_type.or(resources).is_none()) {
        first.report("`vm_extensions` of `compilation` need a `vm_type` or `vm_resources`", "add one of them");
    }
    for name in extensions {
        cloud.extensions.find(name);
    }
}

fn check_place(fields: Fields, cloud: &Cloud) -> Option<()> {
    let written = fields.either(&["az", "availability_zone"]).map(|(_, at)| at);
    let zone = written.and_then(|at| cloud.zones.find(at));
    let reference = fields.require("network")?;
    cloud.networks.find(reference)?.require_zone(reference, &zone?.name, written?);
    Some(())
}
