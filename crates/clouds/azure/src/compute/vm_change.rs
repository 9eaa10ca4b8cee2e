//! What can change in a VM that exists, and what each change asks of its power.

use serde_json::{Value as Json, json};

use super::patch::{Member, Patch};
use super::{Disk, DiskChange, Vm};
use crate::same;

const SIZE: &str = "/properties/hardwareProfile/vmSize";
const NICS: &str = "/properties/networkProfile/networkInterfaces";
const OS_DISK: &str = "/properties/storageProfile/osDisk";
const PLATFORM_PATCHING: &str = "AutomaticByPlatform";

macro_rules! members {
    (guest: [$($path:literal $(=> $cleared:literal)?),+ $(,)?], $($other:expr),+ $(,)?) => {&[
        $($other,)+
        $(
            Member::at(concat!("/properties/osProfile/linuxConfiguration", $path))$(.cleared_by($cleared))?,
            Member::at(concat!("/properties/osProfile/windowsConfiguration", $path))$(.cleared_by($cleared))?,
        )+
    ]};
}

static MEMBERS: &[Member] = members![
    guest: [
        "/patchSettings/patchMode",
        "/patchSettings/assessmentMode",
        "/patchSettings/enableHotpatching",
        "/patchSettings/automaticByPlatformSettings/rebootSetting" => r#""""#,
        "/patchSettings/automaticByPlatformSettings/bypassPlatformSafetyChecksOnUserSchedule" => "false",
    ],
    Member::at("/tags").cleared_by("{}"),
    Member::at("/identity").cleared_by(r#"{"type": "None"}"#),
    Member::at(SIZE),
    Member::at("/properties/userData").cleared_by(r#""""#),
    Member::at("/properties/licenseType").cleared_by(r#""None""#),
    Member::at("/properties/extensionsTimeBudget"),
    Member::at("/properties/diagnosticsProfile/bootDiagnostics"),
    Member::at("/properties/applicationProfile/galleryApplications").cleared_by("[]"),
    Member::at("/properties/scheduledEventsProfile/osImageNotificationProfile").cleared_by(r#"{"enable": false}"#),
    Member::at("/properties/scheduledEventsProfile/terminateNotificationProfile").cleared_by(r#"{"enable": false}"#),
    Member::at("/properties/osProfile/secrets").cleared_by("[]"),
    Member::at("/properties/osProfile/allowExtensionOperations"),
    Member::at("/properties/virtualMachineScaleSet").cleared_by("{}"),
    Member::at(NICS).with_downtime(),
    Member::at("/properties/storageProfile/osDisk/caching").with_downtime(),
    Member::at("/properties/storageProfile/osDisk/writeAcceleratorEnabled").cleared_by("false").with_downtime(),
    Member::at("/properties/storageProfile/diskControllerType").with_downtime(),
    Member::at("/properties/billingProfile/maxPrice").cleared_by("-1.0").with_downtime(),
    Member::at("/properties/additionalCapabilities/ultraSSDEnabled").cleared_by("false").with_downtime(),
    Member::at("/properties/additionalCapabilities/hibernationEnabled").cleared_by("false").with_downtime(),
    Member::at("/properties/securityProfile/encryptionAtHost").cleared_by("false").with_downtime(),
    Member::at("/properties/host").cleared_by("{}").with_downtime(),
    Member::at("/properties/hostGroup").cleared_by("{}").with_downtime(),
    Member::at("/properties/proximityPlacementGroup").cleared_by("{}").with_downtime(),
    Member::at("/properties/capacityReservation/capacityReservationGroup").cleared_by("{}").with_downtime(),
];

/// The edits that turn one description of a VM into another.
#[derive(Clone, Debug)]
pub struct VmChange {
    pub(super) patch: Patch,
    /// The size and the encryption of the OS disk can be changed only on the disk itself.
    pub(super) os_disk: DiskChange,
}

impl VmChange {
    /// Differences in what is fixed at creation, and in the data disks, are not part of it.
    pub fn between(before: &Vm, after: &Vm) -> Self {
        let guest = after.properties.os_profile.as_ref().and_then(|profile| profile.configuration());
        let by_platform = guest.is_some_and(|guest| guest.patch_settings.patch_mode == PLATFORM_PATCHING);
        let patch = Patch::between(MEMBERS, before, after)
            .without(|path| !by_platform && path.contains("/automaticByPlatformSettings/"));
        Self { patch, os_disk: DiskChange::between(&as_disk(before), &as_disk(after)) }
    }
}

fn as_disk(vm: &Vm) -> Disk {
    let mut disk = Disk::default();
    disk.properties.disk_size_gb = vm.os_disk().disk_size_gb;
    disk.properties.encryption.disk_encryption_set_id.clone_from(&vm.os_disk().managed_disk.disk_encryption_set.id);
    disk
}

pub(super) fn new_size(patch: &Patch) -> Option<&str> {
    patch.get(SIZE)?.as_str()
}

/// The request for `patch`, with what Azure wants to hear again about the VM as it is.
pub(super) fn request(patch: &Patch, current: &Vm) -> Json {
    let mut body = patch.body();
    if let Some(disk) = body.pointer_mut(OS_DISK) {
        disk["createOption"] = current.os_disk().create_option.clone().into();
    }
    for nic in body.pointer_mut(NICS).and_then(Json::as_array_mut).into_iter().flatten() {
        let id = nic["id"].as_str().unwrap_or_default();
        let known = current.properties.network_profile.network_interfaces.iter().find(|it| same(&it.id, id));
        if let Some(option) = known.map(|nic| &nic.properties.delete_option).filter(|option| !option.is_empty()) {
            nic["properties"]["deleteOption"] = json!(option);
        }
    }
    // A PATCH adds to the identities. It removes only those that it sets to null.
    if let Some(identities) = body.pointer_mut("/identity/userAssignedIdentities").and_then(Json::as_object_mut) {
        for id in current.identity.user_assigned_identities.keys() {
            if !identities.keys().any(|kept| same(kept, id)) {
                identities.insert(id.clone(), Json::Null);
            }
        }
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vm(json: &Json) -> Vm {
        serde_json::from_value(json.clone()).unwrap()
    }

    /// The request, and whether it needs downtime.
    fn edit(before: &Json, after: &Json, current: &Json) -> (Json, bool) {
        let patch = VmChange::between(&vm(before), &vm(after)).patch.beyond(&vm(current));
        (request(&patch, &vm(current)), patch.needs_downtime())
    }

    #[test]
    fn only_what_the_caller_changed_and_is_not_yet_so_is_sent() {
        let sized = |size, tag| json!({"tags": {"a": tag}, "properties": {"hardwareProfile": {"vmSize": size}}});
        assert_eq!(edit(&sized("S", "1"), &sized("S", ""), &sized("L", "1")), (json!({"tags": {"a": ""}}), false));
        assert_eq!(edit(&sized("S", "1"), &sized("L", "1"), &sized("L", "2")), (Json::Null, false));
    }

    #[test]
    fn what_is_left_out_is_cleared_in_the_way_that_azure_accepts() {
        let before = json!({"tags": {"a": "1"}, "identity": {"type": "SystemAssigned"}, "properties": {
            "licenseType": "RHEL_BYOS", "userData": "aGk=", "host": {"id": "h"}, "billingProfile": {"maxPrice": 0.5},
            "hardwareProfile": {"vmSize": "S"},
        }});
        let cleared = json!({"tags": {}, "identity": {"type": "None"}, "properties": {
            "licenseType": "None", "userData": "", "host": {}, "billingProfile": {"maxPrice": -1.0},
        }});
        assert_eq!(edit(&before, &json!({}), &before), (cleared, true));
    }

    #[test]
    fn a_dropped_identity_is_named_and_a_kept_interface_keeps_its_delete_option() {
        let with = |identities, nics| {
            let identity = json!({"type": "UserAssigned", "userAssignedIdentities": identities});
            json!({"identity": identity, "properties": {"networkProfile": {"networkInterfaces": nics}}})
        };
        let kept = json!({"deleteOption": "Delete"});
        let before = with(json!({"A": {}, "b": {}}), json!([{"id": "N", "properties": kept}]));
        let after = with(json!({"a": {}}), json!([{"id": "n"}, {"id": "m"}]));
        let sent = with(json!({"a": {}, "b": null}), json!([{"id": "n", "properties": kept}, {"id": "m"}]));
        assert_eq!(edit(&before, &after, &before), (sent, true));
    }
}
