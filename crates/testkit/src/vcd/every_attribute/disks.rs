//! Disks that are resources of their own.

use serde_json::json;

use super::{Configs, typed_metadata};
use crate::vcd::{internal_disk, vapp_with};
use crate::{Config, merged};

pub(super) fn internal() -> Configs {
    const WEB: &str = "vcd_vapp_vm.web";
    const FAST: &str = "vcd_vm_internal_disk.fast";
    const IDE: &str = "vcd_vm_internal_disk.ide";
    let fast = json!({"storage_profile": "fast", "iops": 200, "allow_vm_reboot": false});
    let ide = json!({"bus_type": "ide", "bus_number": 0, "allow_vm_reboot": true});
    let first = vapp_with(&["web"])
        .with(FAST, merged(internal_disk(WEB, 0), fast))
        .with(IDE, merged(internal_disk(WEB, 1), ide));
    let changes = json!({"size_in_mb": 4096, "iops": 300, "storage_profile": "*"});
    Configs::new(first, [(FAST, changes), (IDE, json!({"size_in_mb": 2048}))])
}

pub(super) fn independent() -> Configs {
    const SHARED: &str = "vcd_independent_disk.shared";
    const PLAIN: &str = "vcd_independent_disk.plain";
    let shared = json!({
        "name": "shared",
        "description": "For a cluster",
        "size_in_mb": 2048,
        "storage_profile": "fast",
        "bus_type": "SCSI",
        "bus_sub_type": "lsilogicsas",
        "sharing_type": "DiskSharing",
        "metadata_entry": typed_metadata("ada"),
    });
    let first = Config::default()
        .with(SHARED, shared)
        .with(PLAIN, json!({"name": "plain", "size_in_mb": 1024, "metadata": {"owner": "ada"}}));
    let changes = json!({"size_in_mb": 4096, "storage_profile": "fast", "metadata": {"owner": "grace"}});
    Configs::new(
        first,
        [(SHARED, json!({"description": "Changed", "metadata_entry": typed_metadata("grace")})), (PLAIN, changes)],
    )
}
