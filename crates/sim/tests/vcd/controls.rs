use reqwest::Method;
use serde_json::{Value, json};

use crate::bodies::{compose, item, recompose};
use crate::lab::Lab;

#[test]
fn changes_behind_the_clients_back_show_in_the_api() {
    let lab = Lab::new();
    let (_, [vm]) = lab.vapp("app", ["R&D <é>/*"]);
    let path = "/vms/R%26D%20%3C%C3%A9%3E%2F*";
    lab.succeed(&lab.power(&vm, "powerOn"));
    for (patch, status) in [
        (json!({ "power": "suspended" }), "3"),
        (json!({ "status": 5 }), "5"),
        (json!({ "power": "off", "cpus": 3 }), "8"),
    ] {
        assert_eq!(lab.control(Method::PATCH, path, &patch).status, 200);
        assert_eq!(["status", "deployed"].map(|name| lab.get(&vm).attribute("Vm", name)), [status, "true"]);
    }
    assert_eq!(lab.get(&vm).texts("NumCpus"), ["3"]);

    lab.control(Method::PATCH, path, &json!({ "busy_seconds": 30 }));
    lab.advance(29);
    lab.power(&vm, "powerOn").assert_error(400, "BUSY_ENTITY", "entity.vm:");
    lab.advance(1);
    lab.succeed(&lab.power(&vm, "powerOn"));
}

#[test]
fn bad_control_requests_say_why() {
    let lab = Lab::new();
    lab.vapp("one", ["vm"]);
    lab.vapp("two", ["vm"]);
    for (method, path, body, status, words) in [
        (Method::PATCH, "/vms/vm", json!({}), 409, "?group="),
        (Method::PATCH, "/vms/VM?group=one", json!({}), 404, "no VM named"),
        (Method::PATCH, "/vms/vm?group=one", json!({ "cpu": 1 }), 400, "unknown field `cpu`"),
        (Method::PATCH, "/vms/vm?group=one", json!({ "busy_seconds": -1 }), 400, "busy_seconds"),
        (Method::PUT, "/faults", json!({ "busy": 2 }), 400, "between 0 and 1"),
        (Method::GET, "/nothing", Value::Null, 404, "GET /nothing"),
    ] {
        let reply = lab.control(method, path, &body);
        assert!(reply.status == status && reply.text.contains(words), "{path}: {}", reply.text);
    }
}

#[test]
fn a_deletion_frees_addresses_and_fails_tasks_in_flight() {
    let lab = Lab::new();
    let (one, _) = lab.vapp("one", ["vm"]);
    lab.vapp("two", ["vm"]);
    let adding = lab.send(&one, &recompose(&item(&lab.linux, "new", "")));
    assert_eq!(lab.control(Method::DELETE, "/vms/vm?group=two", &Value::Null).status, 200);
    assert_eq!(lab.control(Method::DELETE, "/groups/one", &Value::Null).status, 200);
    lab.finish(&adding).assert_error(200, "ACCESS_TO_RESOURCE_IS_FORBIDDEN", "entity.vapp:");

    lab.vapp("one", ["a", "b"]);
    assert_eq!(lab.column("/vms", "ips"), json!([["10.0.0.10"], ["10.0.0.11"]]));
}

#[test]
fn an_interrupted_task_has_no_effect_and_frees_its_slot() {
    let lab = Lab::in_world("server.running_operation_limit = 1");
    for name in ["a", "b", "c"] {
        lab.send(&lab.vdc, &compose(name, ""));
    }
    lab.advance(1);
    let ids = lab.column("/tasks", "id");
    let end = |task: usize, how| {
        lab.control(Method::POST, &format!("/tasks/{}/{how}", ids[task].as_str().unwrap()), &Value::Null)
    };
    assert_eq!([end(1, "abort").status, end(0, "cancel").status, end(0, "cancel").status], [200, 200, 409]);
    lab.advance(4);
    assert_eq!(lab.column("/tasks", "status"), json!(["canceled", "aborted", "success"]));
    assert_eq!(lab.column("/groups", "name"), json!(["c"]));
    assert_eq!(lab.look("/stats")["task_seconds"], 5.0);
}

#[test]
fn the_speed_changes_from_now_on() {
    let lab = Lab::new();
    lab.advance(10);
    assert_eq!(lab.control(Method::PUT, "/speed", &json!({ "speed": 1000 })).status, 200);
    lab.advance(10);
    assert_eq!(lab.look("/stats")["seconds"], 10_010.0);
    assert_eq!(lab.look("/env")["VMUSTER_SIM_SPEED"], "1000");
    assert_eq!(lab.get("/api/org").status, 200, "a login's idle time is real");
    assert_eq!(lab.control(Method::PUT, "/speed", &json!({ "speed": 0 })).status, 400);
}

#[test]
fn the_condition_is_free_of_ids_and_order() {
    let conditions = [["a", "b"], ["b", "a"]].map(|names| {
        let lab = Lab::new();
        for name in names {
            lab.succeed(&lab.power(&lab.vapp(name, names).0, "powerOn"));
        }
        lab.look("/condition")
    });
    assert_eq!(conditions[0], conditions[1]);
    assert_eq!(conditions[0]["vapps"][1]["vms"][1]["status"], "POWERED_ON");
}

#[test]
fn stats_give_the_peaks() {
    let lab = Lab::in_world("vdc = [{ name = 'big', other_vapps = 300 }]");
    let (_, vms) = lab.vapp("app", ["a", "b", "c"]);
    for reply in vms.map(|vm| lab.power(&vm, "powerOn")) {
        lab.succeed(&reply);
    }
    let stats = lab.look("/stats");
    assert_eq!([&stats["peak_tasks"], &stats["peak_requests"]], [3, 1]);
    assert_eq!(lab.query("vApp", "").attribute("QueryResultRecords", "total"), "301");
}
