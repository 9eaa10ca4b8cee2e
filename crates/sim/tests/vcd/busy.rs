use crate::bodies::{item, put_nics, recompose, reconfigure, spec};
use crate::lab::{Lab, Reply};

#[test]
fn tasks_exclude_each_other_as_on_a_real_server() {
    type Start = fn(&Lab, &str, &str, &str) -> Reply;
    let add: Start = |lab, vapp, _, name| lab.send(vapp, &recompose(&item(&lab.linux, &format!("{name}2"), "")));
    let start_all: Start = |lab, vapp, _, _| lab.power(vapp, "powerOn");
    let nics: Start = |lab, _, vm, _| lab.send(vm, &put_nics(&[("net", "DHCP")]));
    let resize: Start = |lab, _, vm, name| lab.send(vm, &reconfigure(name, &spec(512)));
    let start: Start = |lab, _, vm, _| lab.power(vm, "powerOn");
    let delete: Start = |lab, _, vm, _| lab.delete(vm);
    let kinds = [
        ("add", add),
        ("start all", start_all),
        ("nics", nics),
        ("resize", resize),
        ("start", start),
        ("delete", delete),
    ];

    let lab = Lab::new();
    let mut refusals = 0;
    for (first, start_first) in kinds {
        for (second, start_second) in kinds {
            let (vapp, [a, b]) = lab.vapp(&format!("{first}, {second}"), ["a", "b"]);
            assert_eq!(start_first(&lab, &vapp, &a, "a").status, 202);
            start_second(&lab, &vapp, &a, "a").assert_error(400, "BUSY_ENTITY", "is busy completing an operation");

            let holds_vapp = |kind| matches!(kind, "add" | "start all");
            let excluded = holds_vapp(first) || holds_vapp(second) || (first, second) == ("nics", "nics");
            let on_other_vm = start_second(&lab, &vapp, &b, "b");
            assert_eq!(on_other_vm.text.contains("BUSY_ENTITY"), excluded, "{first}, then {second}");
            assert_eq!(lab.get(&vapp).status, 200);
            refusals += 1 + u64::from(excluded);
        }
    }
    assert_eq!(lab.look("/stats")["refused_busy"], refusals);
}

#[test]
fn the_refusal_names_the_task_in_the_way() {
    let lab = Lab::new();
    let (vapp, [vm]) = lab.vapp("app", ["vm"]);
    let running = lab.send(&vapp, &recompose(&item(&lab.linux, "new", "")));
    let id = running.attribute("Task", "id").replace("urn:vcloud:", "");
    lab.power(&vm, "powerOn").assert_error(
        400,
        "BUSY_ENTITY",
        &format!("VDC_RECOMPOSE_VAPP(com.vmware.vcloud.entity.{id})"),
    );
    assert_eq!(lab.get(&vapp).attributes("Task", "href"), [running.header("location")]);
    assert_eq!(lab.query("vm", "name==vm").records("isBusy"), ["true"]);

    lab.succeed(&running);
    lab.succeed(&lab.power(&vm, "powerOn"));
}
