//! Managed disks.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::vm;
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind, type_in};
use crate::azure::json::{Document, merge};
use crate::azure::operations::Job;
use crate::azure::store::{Power, Resource};
use crate::azure::writes::Draft;

pub(super) const SIZE: &str = "properties.diskSizeGB";
pub(super) const SKU: &str = "sku.name";
pub(super) const MAX_SHARES: &str = "properties.maxShares";
const TIER: &str = "properties.tier";
const CREATE_OPTION: &str = "properties.creationData.createOption";
const PERFORMANCE: [&str; 2] = ["properties.diskIOPSReadWrite", "properties.diskMBpsReadWrite"];

/// The tiers of Premium SSD: the name, the largest size in GiB, and the IOPS and MB/s.
const TIERS: [(&str, i64, [i64; 2]); 14] = [
    ("P1", 4, [120, 25]),
    ("P2", 8, [120, 25]),
    ("P3", 16, [120, 25]),
    ("P4", 32, [120, 25]),
    ("P6", 64, [240, 50]),
    ("P10", 128, [500, 100]),
    ("P15", 256, [1100, 125]),
    ("P20", 512, [2300, 150]),
    ("P30", 1024, [5000, 200]),
    ("P40", 2048, [7500, 250]),
    ("P50", 4096, [7500, 250]),
    ("P60", 8192, [16000, 500]),
    ("P70", 16384, [18000, 750]),
    ("P80", 32767, [20000, 900]),
];

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    complete(azure, &mut draft)?;
    if draft.old.is_some() {
        check_change(azure, &draft)?;
    }
    azure.commit(&draft.id, draft.doc);
    Ok(Job::provision(&draft.id, "writeDisk", azure.timing.write_disk))
}

pub(super) fn complete(azure: &Azure, draft: &mut Draft) -> Result {
    if let Some(old) = &draft.old {
        draft.doc.inherit(&old.doc, &[SIZE, SKU, "properties.osType", "properties.hyperVGeneration"]);
        // What was right for the old type does not hold for the new one.
        if draft.changes(SKU) && !draft.changes(TIER) {
            draft.doc.pluck(TIER);
        }
    } else {
        take_from_source(azure, &mut draft.doc)?;
    }
    let doc = &mut draft.doc;
    doc.fill(SKU, "Standard_LRS");
    doc.fill("properties.encryption.type", "EncryptionAtRestWithPlatformKey");
    doc.fill("properties.networkAccessPolicy", "AllowAll");
    doc.fill("properties.publicNetworkAccess", "Enabled");
    if doc.at("properties.networkAccessPolicy") != "AllowPrivate" {
        doc.pluck("properties.diskAccessId");
    }
    let size = doc.number(SIZE).ok_or_else(|| Error::missing("diskSizeGB"))?;
    let most = if is_tunable(doc) { 65536 } else { 32767 };
    require((1..=most).contains(&size), || Error::parameter("diskSizeGB", format!("not from 1 to {most}.")))?;
    require(!is_zone_redundant(doc) || !doc.has("zones"), || Error::parameter("zones", "a ZRS disk has no zone."))?;
    if let Some(tier) = doc.text(TIER) {
        require(is_premium_ssd(doc) && TIERS.iter().any(|(name, ..)| *name == tier), || {
            Error::parameter("tier", format!("this type of disk has no tier '{tier}'."))
        })?;
    }
    require(!doc.is("properties.burstingEnabled") || (is_premium_ssd(doc) && size > 512), || {
        Error::parameter("burstingEnabled", "only a Premium SSD of over 512 GiB bursts on demand.")
    })?;
    if !is_tunable(doc) {
        for (path, shown) in PERFORMANCE.into_iter().zip(performance(draft.before())) {
            let given = draft.doc.pluck(path);
            require(given.is_null() || given == shown, || Error::parameter(path, "this type of disk cannot set it."))?;
        }
    }
    Ok(())
}

/// A source outside the simulated types has 30 GiB.
fn take_from_source(azure: &Azure, doc: &mut Value) -> Result {
    let creation = doc.at("properties.creationData").clone();
    let needs = |field: &str| require(creation.has(field), || Error::missing(&format!("creationData.{field}")));
    needs("createOption")?;
    let size = match creation.text("createOption").unwrap_or_default() {
        "Empty" => return Ok(()),
        "Upload" => {
            needs("uploadSizeBytes")?;
            // Less the footer of a VHD.
            (creation.number("uploadSizeBytes").unwrap_or_default().saturating_sub(513) >> 30) + 1
        }
        "Copy" | "Restore" => {
            needs("sourceResourceId")?;
            let source = creation.text("sourceResourceId").unwrap_or_default();
            if type_in(source).is_some_and(|kind| kind.eq_ignore_ascii_case(&Kind::Disk.type_name())) {
                let source = &find(azure, source)?.doc;
                doc.inherit(source, &[SIZE, "properties.osType", "properties.hyperVGeneration"]);
                return require(doc.number(SIZE) >= source.number(SIZE), || {
                    Error::parameter("diskSizeGB", "below the source's.")
                });
            }
            30
        }
        "FromImage" => {
            let image = creation.text("imageReference.id").or(creation.text("galleryImageReference.id"));
            let image = image.ok_or_else(|| Error::missing("creationData.imageReference"))?;
            let system = azure.outside.system_of(&creation["imageReference"]).unwrap_or(vm::system_of_image(image));
            doc.fill("properties.osType", system);
            vm::image_size(system)
        }
        _ => needs("sourceUri").map(|()| 30)?,
    };
    doc.fill(SIZE, size);
    Ok(())
}

fn check_change(azure: &Azure, draft: &Draft) -> Result {
    draft.keep(&[
        CREATE_OPTION,
        "properties.creationData.sourceResourceId",
        "properties.creationData.logicalSectorSize",
    ])?;
    let (before, after) = (draft.before().number(SIZE), draft.doc.number(SIZE));
    require(before <= after, || Error::bad("BadRequest", "Reducing disk size is not supported in Azure."))?;
    let shares = |doc: &Value| doc.number(MAX_SHARES).unwrap_or(1);
    for (_, vm) in azure.store.holders(&draft.id, Kind::Vm) {
        require(shares(draft.before()) == shares(&draft.doc), || {
            Error::not_allowed("Detach the disk to change maxShares.")
        })?;
        let grows_live = !draft.doc.has("properties.osType")
            && shares(&draft.doc) == 1
            && (is_tunable(&draft.doc) || before > Some(4096) || after <= Some(4096))
            && vm::size(azure, &vm.doc)?.has_premium_storage();
        let bursts = |doc: &Value| doc.is("properties.burstingEnabled");
        let needs_stop = draft.changes(SKU)
            || draft.changes("properties.encryption.diskEncryptionSetId")
            || bursts(draft.before()) != bursts(&draft.doc)
            || (before != after && !grows_live);
        require(!needs_stop || !vm::is_allocated(vm), || {
            Error::not_allowed(format!(
                "Cannot change disk {} so while it is attached to running VM {}.",
                draft.id.name, vm.id
            ))
        })?;
    }
    Ok(())
}

pub(super) fn find<'a>(azure: &'a Azure, id: &str) -> Result<&'a Resource> {
    azure.store.get(id).ok_or_else(|| Error::new(StatusCode::NOT_FOUND, "NotFound", format!("Disk {id} is not found.")))
}

fn sku(disk: &Value) -> &str {
    disk.text(SKU).unwrap_or_default()
}

pub(super) fn is_tunable(disk: &Value) -> bool {
    matches!(sku(disk), "UltraSSD_LRS" | "PremiumV2_LRS")
}

pub(super) fn is_zone_redundant(disk: &Value) -> bool {
    sku(disk).ends_with("_ZRS")
}

pub(super) fn is_premium_ssd(disk: &Value) -> bool {
    sku(disk).starts_with("Premium_")
}

/// The one that was asked for, unless the size needs a higher.
fn tier(disk: &Value) -> Option<(&'static str, i64, [i64; 2])> {
    let asked = TIERS.iter().position(|(name, ..)| disk.at(TIER) == name).unwrap_or_default();
    TIERS.into_iter().skip(asked).find(|(_, size, _)| disk.number(SIZE) <= Some(*size)).filter(|_| is_premium_ssd(disk))
}

fn performance(disk: &Value) -> [i64; 2] {
    tier(disk).map_or(if is_tunable(disk) { [3000, 125] } else { [500, 60] }, |(.., performance)| performance)
}

/// As Compute spells the ids of disks that it made for a VM.
pub(super) fn with_upper_group(id: &Id) -> String {
    Id { group: id.group.to_uppercase(), ..id.clone() }.to_string()
}

pub(super) fn show(azure: &Azure, disk: &Resource, shown: &mut Value) {
    let doc = &disk.doc;
    let vms: Vec<_> = azure.store.holders(&disk.id, Kind::Vm).collect();
    let state = match vms[..] {
        [] if doc.at(CREATE_OPTION) == "Upload" => "ReadyToUpload",
        [] => "Unattached",
        _ if vms.iter().all(|(_, vm)| vm.power == Some(Power::Deallocated)) => "Reserved",
        _ => "Attached",
    };
    let owners: Vec<_> = vms.iter().map(|(id, _)| id).collect();
    let class = ["Premium", "Ultra"].into_iter().find(|class| sku(doc).starts_with(class)).unwrap_or("Standard");
    merge(
        shown,
        json!({
            "id": if disk.made_by_compute { with_upper_group(&disk.id) } else { disk.id.to_string() },
            "managedBy": owners.first(),
            "managedByExtended": (doc.number(MAX_SHARES) > Some(1) && !owners.is_empty()).then_some(&owners),
            "sku": {"tier": class},
            "properties": {
                "diskState": state, "diskSizeBytes": doc.number(SIZE).map(|size| size << 30),
                "tier": tier(doc).map(|(name, ..)| name),
                "uniqueId": disk.guid, "timeCreated": azure.date(disk.created_at),
            },
        }),
    );
    PERFORMANCE.into_iter().zip(performance(doc)).for_each(|(path, usual)| shown.fill(path, usual));
}
