//! Images and the resources of other services exist only if the world says so.

use serde_json::json;

use crate::lab::{Lab, NIC, SUBNET, VM, WORLD, disk, id, nic, subnet, vm, with};

const IMAGE: &str = "/properties/storageProfile/imageReference";

#[test]
fn a_reference_needs_its_target_in_the_world() {
    let set = "/resourceGroups/lab/providers/Microsoft.Compute/diskEncryptionSets/mine";
    let identity = id("/resourceGroups/lab/providers/Microsoft.ManagedIdentity/userAssignedIdentities/mine");
    let (table, gallery) = (id("routeTables/mine"), "/CommunityGalleries/g/Images/i");
    let own = json!({"publisher": "Us", "offer": "appliance", "sku": "1", "version": "latest"});
    let path = "/Subscriptions/s/Providers/Microsoft.Compute/Locations/westeurope/Publishers/us/ArtifactTypes/VMImage\
                /Offers/appliance/Skus/1/Versions/1";
    let from_image =
        |image| with(disk(), "/properties/creationData", json!({"createOption": "FromImage", "imageReference": image}));
    let users = json!({"type": "UserAssigned", "userAssignedIdentities": {&identity: {}}});
    let cases = [
        (
            SUBNET,
            with(subnet("10.0.0.0/20"), "/properties/routeTable/id", json!(table)),
            400,
            "InvalidResourceReference",
        ),
        ("disks/a", with(disk(), "/properties/encryption/diskEncryptionSetId", json!(id(set))), 404, "NotFound"),
        ("disks/b", from_image(json!({"id": path})), 404, "PlatformImageNotFound"),
        ("disks/c", from_image(json!({"id": gallery})), 404, "NotFound"),
        (VM, with(vm(NIC), IMAGE, own), 404, "PlatformImageNotFound"),
        (VM, with(vm(NIC), "/identity", users), 404, "NotFound"),
    ];

    let outside = json!([table.to_uppercase(), id(set), gallery, identity.split_once("/resourceGroups/").unwrap().1]);
    let (bare, stocked) =
        (Lab::new(), Lab::in_world(&format!("outside = {outside}\nimages.'us:APPLIANCE:1' = 'Linux'{WORLD}")));
    for lab in [&bare, &stocked] {
        lab.make(NIC, &nic(&json!({})));
    }
    for (target, body, status, code) in cases {
        bare.put(target, &body).refused(status, code);
        stocked.make(target, &body);
        if target == VM {
            stocked.finish(stocked.delete(VM));
        }
    }
    let read = |lab: &Lab| lab.get(&format!("{}{}?api-version=2022-03-02", lab.origin, id(set))).status;
    assert_eq!([read(&bare), read(&stocked)], [404, 200]);
}

#[test]
fn a_guest_must_suit_its_image() {
    let lab = Lab::new();
    lab.make(NIC, &nic(&json!({})));
    let windows = json!({"publisher": "MicrosoftWindowsServer", "offer": "WindowsServer", "sku": "2022-datacenter", "version": "latest"});
    let body = with(vm(NIC), IMAGE, windows);
    lab.put(VM, &with(body.clone(), "/properties/osProfile/linuxConfiguration/provisionVMAgent", json!(true)))
        .refused(400, "InvalidParameter");
    lab.make(VM, &body);
    assert_eq!(lab.properties(VM)["storageProfile"]["osDisk"]["osType"], "Windows");
}
