use reqwest::Method;
use serde_json::Value;

use crate::bodies::{Body, compose, item, reconfigure, root_disk_item, spec};
use crate::lab::{Lab, send};

const ROOT: &str = "<DiskId>2000</DiskId>";
const PARAVIRTUAL: u32 = 5;
const IDE: u32 = 1;

/// Each disk is its `DiskId` element, size, unit and adapter type.
fn set_disks(disks: &[(&str, u32, u32, u32)]) -> Body {
    let settings = disks.iter().map(|(id, size, unit, adapter)| {
        format!(
            "<DiskSettings>{id}<SizeMb>{size}</SizeMb><UnitNumber>{unit}</UnitNumber><BusNumber>0</BusNumber>
            <AdapterType>{adapter}</AdapterType><ThinProvisioned>true</ThinProvisioned></DiskSettings>"
        )
    });
    let section = format!("<DiskSection>{}</DiskSection><HardwareVersion>", settings.collect::<String>());
    reconfigure("vm", &spec(1024)).replacing("<HardwareVersion>", &section)
}

#[test]
fn one_task_adds_grows_and_removes_disks_of_a_running_vm() {
    let lab = Lab::new();
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    lab.succeed(&lab.power(&vm, "powerOn"));
    let root = (ROOT, 20_000, 0, PARAVIRTUAL);
    lab.succeed(&lab.send(&vm, &set_disks(&[root, ("", 10, 1, PARAVIRTUAL)])));
    lab.succeed(&lab.send(&vm, &set_disks(&[root, ("", 5, 2, PARAVIRTUAL)])));
    assert_eq!([lab.get(&vm).texts("DiskId"), lab.get(&vm).texts("SizeMb")], [["2000", "2002"], ["20000", "5"]]);

    for (disks, words) in [
        (&[(ROOT, 100, 0, PARAVIRTUAL)][..], "cannot shrink"),
        (&[root, ("", 10, 0, PARAVIRTUAL)], "is taken"),
        (&[root, ("", 10, 0, IDE)], "Power off the VM"),
    ] {
        lab.send(&vm, &set_disks(disks)).assert_error(400, "BAD_REQUEST", words);
    }
}

#[test]
fn a_disk_grows_inline_unless_it_is_fast_provisioned() {
    let larger = |lab: &Lab| lab.send(&lab.vdc, &compose("app", &item(&lab.linux, "vm", &root_disk_item(20_000))));
    let lab = Lab::new();
    assert!(
        lab.get(&format!("{}/ovf", lab.href("vAppTemplate", "linux"))).texts("InstanceID").contains(&"2000".into())
    );
    lab.succeed(&larger(&lab));
    assert_eq!(lab.first_vm()["disks"][0]["size"], 20_000);

    let lab = Lab::in_world("vdc = [{ name = 'fast', fast_provisioning = true }]");
    larger(&lab).assert_error(400, "BAD_REQUEST", "consolidate");
    let (_, [vm]) = lab.vapp("app", ["vm"]);
    let grow = set_disks(&[(ROOT, 20_000, 0, PARAVIRTUAL)]);
    lab.send(&vm, &grow).assert_error(400, "BAD_REQUEST", "consolidate");
    lab.succeed(&send(lab.request(Method::POST, &format!("{vm}/action/consolidate"))));
    lab.succeed(&lab.send(&vm, &grow));
}

#[test]
fn an_independent_disk_is_attached_to_one_vm_and_outlives_it() {
    let lab = Lab::new();
    let (_, [a, b]) = lab.vapp("app", ["a", "b"]);
    let create = Body::post("disk", "diskCreateParams", "DiskCreateParams", "", r#"<Disk name="data" sizeMb="64"/>"#);
    let created = lab.send(&lab.vdc, &create);
    lab.succeed(&created);
    let disk = created.header("location");
    let reference = format!(r#"<Disk href="{disk}"/>"#);
    let attach =
        Body::post("disk/action/attach", "diskAttachOrDetachParams", "DiskAttachOrDetachParams", "", &reference);

    let attaching = lab.send(&a, &attach);
    lab.delete(disk).assert_error(400, "BUSY_ENTITY", "entity.disk");
    lab.succeed(&attaching);
    lab.send(&b, &attach).assert_error(400, "BAD_REQUEST", "attached to VM \"a\"");
    lab.succeed(&lab.delete(&a));
    lab.succeed(&lab.send(&b, &attach));
    assert_eq!(lab.get(&format!("{disk}/attachedVms")).attributes("VmReference", "name"), ["b"]);

    assert_eq!(lab.control(Method::DELETE, "/disks/data", &Value::Null).status, 200);
    assert_eq!((lab.get(disk).status, lab.get(&b).texts("DiskId")), (403, vec!["2000".into()]));
}
