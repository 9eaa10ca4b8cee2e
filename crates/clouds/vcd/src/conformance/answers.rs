use std::collections::BTreeSet;

use super::{read, recorded};
use crate::model::{Descriptor, RecordPage, Task, Template, Vdc, Versions};
use crate::xml::Read;
use crate::{Customization, Error, Metadata, Nics, Refusal, Vapp, Vm};

fn short(id: impl std::fmt::Display) -> String {
    format!("{id}").rsplit(':').next().unwrap()[..8].to_owned()
}

fn nics(nics: &Nics) -> String {
    let each = nics.all.iter().map(|nic| {
        let primary = if nic.slot == nics.primary { "*" } else { "" };
        format!("{primary}{}/{}/{}/{}", nic.network.as_deref().unwrap_or("-"), nic.mode, nic.ip, &nic.mac[12..])
    });
    each.collect::<Vec<_>>().join(" + ")
}

fn vm(vm: &Vm) -> String {
    let size = [vm.hardware.cpus, vm.hardware.cores_per_socket, vm.hardware.memory_mb].map(|n| n.unwrap_or(0));
    let host = vm.customization.computer_name.as_deref().unwrap();
    let (id, busy, nics) = (short(vm.id), vm.is_busy(), nics(&vm.nics));
    format!("{} {id} {} deployed={} busy={busy} {size:?} {host} [{nics}]", vm.name, vm.status, vm.deployed)
}

fn vapp(vapp: &Vapp) -> String {
    let networks: Vec<_> = vapp.networks.iter().map(|net| (net.name.as_str(), net.kind, net.fenced)).collect();
    let (id, lease) = (short(vapp.id), vapp.lease.map(|lease| (lease.runtime, lease.storage)));
    let created = vapp.created.map(|at| at.to_string()).unwrap_or_default();
    let head = format!("{} {id} {} busy={} {lease:?} {} {created}", vapp.name, vapp.status, vapp.is_busy(), vapp.owner);
    [head.trim_end().into(), format!("{networks:?}")]
        .into_iter()
        .chain(vapp.vms.iter().map(|one| vm(one)))
        .collect::<Vec<_>>()
        .join("\n")
}

fn task(task: &Task) -> String {
    let outcome = match task.outcome() {
        None => "active".into(),
        Some(Ok(())) => "success".into(),
        Some(Err(Error::TaskFailed { refusal, .. })) => {
            format!("{} {} {:.21}", refusal.status, refusal.code, refusal.message)
        }
        Some(Err(other)) => other.to_string(),
    };
    format!("{} {} {outcome}", short(task.id), task.operation)
}

/// What we read from a file, or `None` if its root is of a type that we never ask for.
fn summary(file: &str) -> Option<String> {
    let text = std::fs::read_to_string(recorded(file)).unwrap();
    Some(match roxmltree::Document::parse(&text).unwrap().root_element().tag_name().name() {
        Vapp::ROOT => vapp(&read(file)),
        Vm::ROOT => vm(&read(file)),
        Task::ROOT => task(&read(file)),
        Nics::ROOT => nics(&read(file)),
        Refusal::ROOT => format!("invisible={}", Error::Refused(read(file)).is_invisible()),
        Metadata::ROOT => {
            format!("{:?}", read::<Metadata>(file).0.iter().map(|it| (&it.key, &it.value)).collect::<Vec<_>>())
        }
        Vdc::ROOT => {
            format!("{:?}", read::<Vdc>(file).networks.iter().map(|(name, id)| (name, short(id))).collect::<Vec<_>>())
        }
        Versions::ROOT => {
            let Versions(all) = read(file);
            format!("{} from {:?} to {:?}", all.len(), all.iter().min()?, all.iter().max()?)
        }
        RecordPage::ROOT => {
            let RecordPage { records, has_next } = read(file);
            format!("{} next={has_next} {}", records.len(), records[0].get("name"))
        }
        Template::ROOT => {
            let Template { name, vms, .. } = read(file);
            format!(
                "{name} {:?}",
                vms.iter()
                    .map(|vm| (&vm.name, &vm.href[vm.href.len() - 15..], vm.customization.enabled))
                    .collect::<Vec<_>>()
            )
        }
        Descriptor::ROOT => {
            let Descriptor { startup, disks, .. } = read(file);
            format!(
                "{:?} {:?}",
                startup.step("spec2-vm1"),
                disks.iter().map(|disk| (&disk.vm, disk.slot.to_string(), disk.size_mb)).collect::<Vec<_>>()
            )
        }
        Customization::ROOT => {
            let it: Customization = read(file);
            format!("{:?} {:?} {:?} hides={}", it.enabled, it.change_sid, it.computer_name, it.hides_passwords())
        }
        _ => return None,
    })
}

const WEB: &str = "Web Server VM 314172f1 POWERED_OFF (8) deployed=false busy=false [4, 2, 1024] web-vm \
                   [*RedHat Private network 43/DHCP//01:2a + Localhost/DHCP//01:2b]";
const DATABASE_NICS: &str = "[*Localhost/DHCP//01:2c + RedHat Private network 43/POOL/192.168.43.2/01:2d]";
const CFME: &str =
    "cfme-vapp fe8d013d POWERED_OFF (8) busy=false Some((604800, 2592000)) user1 2018-04-16T07:13:17.007Z";

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn every_recorded_answer_of_a_type_that_we_read_gives_the_right_values() {
    let database = |busy, size, nics| {
        format!("Databasy Machiny 8dc9990c POWERED_OFF (8) deployed=false busy={busy} {size} DatabseVM {nics}")
    };
    let expected: [(&str, &[&str]); 26] = [
        ("api-1.5/clone-response.xml", &["testClone 5adbcba3 UNRESOLVED (0) busy=true None user1", "[]"]),
        ("api-1.5/instantiate-response.xml", &["testNode b0331206 UNRESOLVED (0) busy=true None user1", "[]"]),
        ("api-1.5/error-403.xml", &["invisible=true"]),
        ("api-1.5/metadata.xml", &[r#"[("owners", "user1@example.com")]"#]),
        ("api-1.5/query-vm-prefixed.xml", &["1 next=false testVm2"]),
        ("api-1.5/task-error.xml", &["7c31af92 vappUndeployPowerOff 500 INTERNAL_SERVER_ERROR Error in powering off"]),
        ("api-1.5/task-metadata.xml", &["7bcb14c1 metadataUpdate active"]),
        ("api-1.5/task-success.xml", &["b034df55 resetVapp success"]),
        (
            "api-5.1/vapp-1.xml",
            &[
                "spec1-vapp a715dec5 POWERED_ON (4) busy=false Some((2592000, 7776000)) system 2018-03-09T12:36:41.966Z",
                r#"[("spec1-network", Vapp, false)]"#,
                "spec1-vm1 84faa107 POWERED_ON (4) deployed=true busy=false [8, 4, 512] spec1-vm1 [*spec1-network/POOL/192.168.2.100/00:d8]",
            ],
        ),
        (
            "api-5.1/vapp-2.xml",
            &[
                "miq-devel-vm 2c385915 POWERED_ON (4) busy=false Some((2592000, 7776000)) user1 2018-02-20T11:19:04.03Z",
                r#"[("ManageIQ Dev external network", Org, false), ("VM Network", Vapp, false)]"#,
                "93e8f5e5-7b61-40ed-ae94-4193eda19fec 350947aa POWERED_ON (4) deployed=true busy=false [4, 0, 6144] \
             93e8f5e5-7b-001 [*ManageIQ Dev external network/DHCP/10.12.6.23/00:66]",
            ],
        ),
        (
            "api-5.1/vapp-3.xml",
            &[
                "spec2-vapp 0e8b6b49 POWERED_OFF (8) busy=false Some((2592000, 7776000)) system 2018-03-09T12:39:00.26Z",
                r#"[("spec2-network", Vapp, false)]"#,
                "spec2-vm1 aaf94123 POWERED_OFF (8) deployed=false busy=false [1, 0, 256] spec2-vm1 [*spec2-network/POOL/192.168.2.100/00:d9]",
            ],
        ),
        ("api-5.1/vapp-template-ovf.xml", &[r#"(0, 0) [("spec2-vm1", "paravirtual 0:0", 16384)]"#]),
        ("api-5.1/vapp-template.xml", &[r#"spec2-vapp-win [("spec2-vm1", "8c-f1c8f5c468b6", Some(false))]"#]),
        (
            "api-5.1/vdc.xml",
            &[r#"[("ManageIQ Dev external network", "5038b60d"), ("ManageIQ Development network", "9e381434")]"#],
        ),
        ("api-5.1/vm-guest-customization.xml", &[r#"Some(false) Some(true) Some("spec1-vm1") hides=true"#]),
        ("api-5.1/vm-network-connections.xml", &["*vApp network test/POOL/192.168.2.100/00:0c"]),
        ("api-5.x/query-vm.xml", &["12 next=false Skyscape_CentOS_6_4_x64_50GB_Tiny_v1.0.1"]),
        ("api-5.x/template-vm.xml", &["Windows_2008_R2_STD_50GB_MediumHighMem_v1.0.2 []"]),
        ("api-9.0/request-reconfigure-vm.xml", &[&database(true, "[8, 4, 4096]", DATABASE_NICS)]),
        ("api-9.0/task-reconfigure-queued.xml", &["9e0fe5aa vappUpdateVm active"]),
        (
            "api-9.0/vapp-empty.xml",
            &[
                "user2-vapp 6420bb6b RESOLVED (1) busy=false Some((604800, 2592000)) system 2018-02-19T12:37:19.372Z",
                r#"[("VM Network", Vapp, false)]"#,
            ],
        ),
        (
            "api-9.0/vapp-two-vms-with-task.xml",
            &[
                CFME,
                r#"[("Local vApp Network", Vapp, true), ("Localhost", Vapp, false), ("RedHat Private network 43", Org, false)]"#,
                &database(false, "[2, 1, 1024]", "[]"),
                WEB,
            ],
        ),
        (
            "api-9.0/vapp-two-vms.xml",
            &[
                CFME,
                r#"[("Localhost", Vapp, false), ("RedHat Private network 43", Org, false)]"#,
                &database(false, "[8, 4, 4096]", DATABASE_NICS),
                WEB,
            ],
        ),
        (
            "api-9.0/vdc.xml",
            &[concat!(
                r#"[("RedHat Private network 42", "146c97bb"), ("RedHat Private network 42 2", "c33708b3"), "#,
                r#"("RedHat Private network 42 3", "488ec9e7"), ("RedHat Private network 43", "b915be99")]"#
            )],
        ),
        ("api-9.0/vm.xml", &[WEB]),
        ("recent/versions.xml", &["19 from (5, 5) to (37, 0)"]),
    ];
    for (file, lines) in expected {
        assert_eq!(summary(file).unwrap(), lines.join("\n"), "{file}");
    }

    let names = |folder: &str| {
        std::fs::read_dir(recorded(folder))
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().file_name().into_string().unwrap())
    };
    let files = names("").flat_map(|folder| names(&folder).map(|file| format!("{folder}/{file}")).collect::<Vec<_>>());
    let is_xml = |file: &String| std::path::Path::new(file).extension().is_some_and(|extension| extension == "xml");
    let readable: BTreeSet<_> = files.filter(|file| is_xml(file) && summary(file).is_some()).collect();
    assert_eq!(readable, expected.iter().map(|(file, _)| (*file).to_owned()).collect());
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn a_recorded_vm_gives_its_details() {
    let vm: Vm = read("api-9.0/vm.xml");
    assert_eq!((vm.hardware.os_type.as_str(), vm.hardware.version.as_str()), ("windows9Server64Guest", "vmx-13"));
    assert_eq!((vm.cpu_hot_add, vm.memory_hot_add, vm.nested_virtualization), (true, true, false));
    assert_eq!((vm.storage_profile.as_str(), vm.nics.all[0].adapter.as_str()), ("*", "PCNet32"));
    assert_eq!((short(&vm.local_id), short(vm.vapp.unwrap())), ("64dfd25a".into(), "fe8d013d".into()));
}
