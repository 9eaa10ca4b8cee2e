//! Records of independent disks.

use super::value::Value;
use super::{Page, Query, Table};
use crate::vcd::error::Result;
use crate::vcd::model::{IndependentDisk, USER};
use crate::vcd::refs::Kind;
use crate::vcd::render::View;

pub(super) fn disks(view: View, query: &Query) -> Result<Page> {
    let inventory = &view.vcd.inventory;
    let rows = (query.indexed("id", |term| term.id.and_then(|id| inventory.disk(id).ok())))
        .or_else(|| query.indexed("name", |term| inventory.disks_named(&term.value)))
        .unwrap_or_else(|| inventory.disks().collect());
    query.page_of(
        view,
        Table::<&IndependentDisk> {
            noun: "Disk",
            rows,
            entity: |disk| Kind::Disk.of(disk.id),
            columns: &[
                ("name", &|disk| (&disk.name).into()),
                ("description", &|disk| (&disk.description).into()),
                ("vdc", &|disk| Kind::Vdc.of(disk.vdc.id).into()),
                ("vdcName", &|disk| (&disk.vdc.name).into()),
                ("status", &|disk| if disk.ready { "RESOLVED" } else { "UNRESOLVED" }.into()),
                ("sizeMb", &|disk| disk.size_mb.into()),
                ("iops", &|disk| disk.iops.into()),
                ("busType", &|disk| disk.bus.kind.into()),
                ("busSubType", &|disk| disk.bus.sub_kind.into()),
                ("storageProfile", &|disk| disk.vdc.storage_profile(disk.storage_profile).into()),
                ("storageProfileName", &|disk| disk.storage_profile.0.into()),
                ("datastoreName", &|_| view.is_system.then_some("lab-datastore").into()),
                ("isAttached", &|disk| inventory.vms_with_disk(disk.id).next().is_some().into()),
                ("attachedVmCount", &|disk| Value::count(inventory.vms_with_disk(disk.id))),
                ("isShareable", &|disk| disk.is_shareable().into()),
                ("sharingType", &|disk| disk.sharing.into()),
                ("encrypted", &|_| false.into()),
                ("uuid", &|disk| disk.id.to_string().into()),
                ("ownerName", &|_| USER.into()),
            ],
        },
    )
}
