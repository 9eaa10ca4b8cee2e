//! Every recorded body of a compute type, as the state would show it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use vmuster_azure::compute::{Disk, Power, Vm, parse};
use vmuster_azure::{Fields, Kind, ResourceId};

use super::attachment::Attachment;
use super::availability_set::AvailabilitySet;
use super::disk::ManagedDisk;
use super::number;
use super::vm::{LinuxVm, WindowsVm};
use crate::common::text;
use crate::lifecycle::{Managed, Part};

/// What `summary` says of each recorded object that has `member`, after the name of its file.
fn recorded(member: &str, summary: impl Fn(&Value) -> String) -> Vec<String> {
    let folder = PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("recorded/azure/arm");
    let mut found = BTreeSet::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let exchanges: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let bodies = exchanges.items("").iter().map(|exchange| exchange.at("/response/body"));
        let objects = bodies.flat_map(|body| body.items("/value").iter().chain([body]));
        let name = path.file_stem().unwrap().to_string_lossy();
        let wanted = objects.filter(|object| !object.at(member).is_null());
        found.extend(wanted.map(|object| format!("{}: {}", &name[..9], summary(object))));
    }
    found.into_iter().collect()
}

fn imported<M: Managed>(object: &Value) -> M {
    let mut model = M::default();
    // The first answer about a disk has no id.
    let unnamed = || ResourceId::new(M::KIND, "s", &["g", object.text("/name")]).unwrap();
    model.show(&ResourceId::recognise(object.text("/id")).unwrap_or_else(unnamed), object);
    model
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn vms_give_their_attributes() {
    let summary = |object: &Value| {
        let vm: Vm = parse(object).unwrap();
        let (it, guest) = if vm.os_disk().os_type == "Linux" {
            let it: LinuxVm = imported(object);
            let guest = format!("{} {} keys", text(&it.admin_username), it.admin_ssh_key.items().len());
            (it.machine, guest)
        } else {
            let it: WindowsVm = imported(object);
            let guest = format!("{} {}", text(&it.admin_username), text(&it.patch_mode));
            (it.machine, guest)
        };
        assert_eq!((it.network_interface_ids.items().len(), text(&it.virtual_machine_id).len()), (1, 36));
        let [disk] = it.os_disk.items() else { panic!("{it:?}") };
        let size = format!("{}GB", number(&disk.disk_size_gb));
        let spot = format!("{}@{}", text(&it.priority), it.max_bid_price.cloned().unwrap());
        let set = text(&it.availability_set_id).rsplit('/').next().unwrap();
        let offer = text(&it.source_image_reference.items()[0].offer);
        let words =
            [text(&it.size), offer, &guest, text(&disk.storage_account_type), &size, &spot, text(&it.zone), set];
        words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        recorded("/properties/hardwareProfile", summary),
        [
            "2017-inst: Standard_D1 UbuntuServer azureuser 1 keys 0GB Regular@-1 XPLATTESTAAVAIL8790",
            "2020-data: Standard_D4a_v4 UbuntuServer juser 0 keys Standard_LRS 30GB Regular@-1",
            "2020-spot: Standard_D2a_v4 WindowsServer Foo12 AutomaticByOS 0GB Low@1000",
            "2020-spot: Standard_D2a_v4 WindowsServer Foo12 AutomaticByOS 127GB Low@1000",
            "2020-spot: Standard_D2a_v4 WindowsServer Foo12 AutomaticByOS 127GB Low@2000",
            "2020-spot: Standard_D2a_v4 WindowsServer Foo12 AutomaticByOS 127GB Spot@2000",
            "2020-vm-i: Standard_D2a_v4 UbuntuServer juser 0 keys Standard_LRS 30GB Regular@-1 AV-C726675387",
            "2020-vm-w: Basic_A0 UbuntuServer Foo12 0 keys Standard_LRS 30GB Regular@-1",
            "2020-zona: Standard_D2a_v4 UbuntuServer Foo12 0 keys Standard_LRS 30GB Regular@-1 1",
            "2025-virt: Standard_D2s_v3 WindowsServer sample-user AutomaticByOS Standard_LRS 127GB Regular@-1",
        ]
    );
    let power = |vm: &Value| format!("{:?}", Power::of(&parse::<Vm>(vm).unwrap().properties.instance_view));
    assert_eq!(recorded("/properties/instanceView", power), ["2017-inst: Running"]);
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn data_disks_give_their_attachments() {
    let summary = |vm: &Value| {
        let attachment = |disk: &Value| {
            let (id, mut it) = (format!("{}/dataDisks/{}", vm.text("/id"), disk.text("/name")), Attachment::default());
            it.show(&id, vm);
            let disk = ResourceId::parse(Kind::Disk, text(&it.managed_disk_id)).unwrap();
            assert!(id.ends_with(disk.name()) && it.new_id().unwrap() == id);
            format!("{} {} {}", number(&it.lun), text(&it.create_option), text(&it.caching))
        };
        let made =
            vm.items("/properties/storageProfile/dataDisks").iter().filter(|it| it.at("/managedDisk/id").is_string());
        made.map(attachment).collect::<Vec<_>>().join(", ")
    };
    let mut found = recorded("/properties/storageProfile/dataDisks/0", summary);
    found.retain(|summary| !summary.ends_with(": "));
    assert_eq!(
        found,
        [
            "2020-data: 0 Attach ReadOnly, 3 Attach None, 2 Attach None",
            "2020-data: 0 Attach ReadOnly, 3 Attach None, 2 Attach None, 4 Empty ReadOnly, 1 Empty ReadWrite",
            "2020-data: 0 Attach ReadOnly, 3 Attach None, 2 Attach None, 4 Empty ReadOnly, 6 Empty ReadWrite",
            "2020-vm-i: 0 Empty ReadWrite, 1 Empty ReadOnly, 2 Empty ReadWrite",
            "2020-zona: 0 Attach ReadWrite"
        ]
    );
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn disks_and_sets_give_their_attributes() {
    let disk = |object: &Value| {
        parse::<Disk>(object).unwrap();
        let it: ManagedDisk = imported(object);
        let [size, iops, mbps] =
            [it.disk_size_gb, it.disk_iops_read_write, it.disk_mbps_read_write].map(|it| number(&it));
        let words = [&it.create_option, &it.storage_account_type, &it.os_type, &it.hyper_v_generation, &it.zone];
        let words: Vec<_> = words.into_iter().filter_map(|word| word.non_empty()).collect();
        format!("{size}GB {iops}/{mbps} {}", words.join(" "))
    };
    assert_eq!(
        recorded("/properties/creationData", disk),
        [
            "2020-data: 150GB 0/0 Empty",
            "2020-data: 150GB 500/60 Empty Standard_LRS",
            "2020-zona: 100GB 0/0 Empty 1",
            "2020-zona: 100GB 500/60 Empty Standard_LRS 1",
            "2020-zona: 30GB 500/60 FromImage Standard_LRS Linux V1 1",
            "2025-disk: 200GB 0/0 Empty",
            "2025-disk: 200GB 0/0 Empty Standard_LRS",
            "2025-disk: 200GB 500/60 Empty Standard_LRS",
        ]
    );
    let set = |object: &Value| {
        let it: AvailabilitySet = imported(object);
        let domains = [it.platform_fault_domain_count, it.platform_update_domain_count].map(|it| number(&it));
        format!("{domains:?} {:?}", it.managed)
    };
    let sets = recorded("/properties/platformFaultDomainCount", set);
    assert_eq!(sets, ["2020-vm-i: [2, 5] Known(true)", "2025-avai: [1, 1] Known(true)"]);
}
