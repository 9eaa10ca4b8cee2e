use serde_json::{Value, json};

use super::Seven;
use crate::common::column;
use crate::lab::{ACTION, DESTROY};

#[test]
fn reconfigure_changes_one_machine_when_it_ends() {
    let vra = Seven::in_world("");
    let machine = vra.provision("CentOS-static").machine;
    for (key, value, words) in [
        ("colour", json!(1), "no field `colour`"),
        ("cpu", json!(33), "from 1 to 32"),
        ("storage", json!(4), "from 8 to"),
        ("name", json!("x"), "NOT_SIMULATED"),
        ("customProperties", json!([{"id": "a"}]), "needs `classId`"),
    ] {
        vra.act(&machine, "Reconfigure", |data| data[key] = value).assert_error(400, words);
    }
    let reply = vra.act(&machine, "Reconfigure", |data| {
        (data["cpu"], data["disks"][0]["data"]["size"]) = (json!("2"), json!(20));
        let tier = json!({"classId": "Infrastructure.CustomProperty", "data": {"id": "tier", "value": "gold"}});
        data["customProperties"].as_array_mut().unwrap().push(tier);
    });
    assert_eq!((reply.status, reply.text.as_str()), (201, ""));
    assert_eq!(vra.column("/vms", "cpus"), json!([1]));
    vra.advance(ACTION);
    let vm = &vra.look("/vms")[0];
    assert_eq!(json!([vm["cpus"], vm["storage"], vm["properties"]]), json!([2, 20, {"tier": "gold"}]));
}

#[test]
fn scaling_takes_the_new_total_and_removes_the_newest() {
    let vra = Seven::in_world("");
    let deployment = vra.provision("Three-tier").deployment;
    let scale = |action, size: u32| vra.act(&deployment, action, |data| data["web"]["data"]["_cluster"] = json!(size));
    scale("Scale Out", 1).assert_error(400, "already has the size");
    scale("Scale In", 2).assert_error(400, "from 1 to 1");
    for (action, size) in [("Scale Out", 4), ("Scale In", 2)] {
        scale(action, size).expect(201);
        vra.advance(ACTION);
    }
    assert_eq!(vra.column("/vms", "name"), json!(["lab0001", "lab0002", "lab0003", "lab0004"]));

    vra.set_rules(&json!([{"action": "scale-out", "outcome": "partial"}]));
    let request = scale("Scale Out", 6).request_id();
    vra.advance(ACTION);
    assert_eq!(vra.stage(&request), ["PARTIALLY_SUCCESSFUL"; 2]);
    assert_eq!(vra.action_template(&deployment, "Scale Out")["data"]["web"]["data"]["_cluster"], 4);
}

#[test]
fn a_lease_and_an_owner_are_checked_and_changed() {
    let vra = Seven::in_world("");
    let deployment = vra.provision("CentOS-static").deployment;
    let lease = |end: &str| vra.act(&deployment, "Change Lease", |data| data["provider-ExpirationDate"] = json!(end));
    let owner = |owner: Value| vra.act(&deployment, "Change Owner", |data| data["provider-NewOwner"] = owner);
    let principal = |id| json!({"type": "entityRef", "classId": "principal", "id": id, "label": id});
    lease("2001-01-01T00:00:00.000Z").assert_error(400, "a date to come");
    owner(json!("other@lab.test")).assert_error(400, "entityRef");
    owner(principal("nobody")).assert_error(400, "no user");

    lease("2999-01-01T00:00:00.000Z").expect(201);
    owner(principal("other@lab.test")).assert_error(409, "already in progress");
    vra.advance(ACTION);
    owner(principal("other@lab.test")).expect(201);
    vra.advance(ACTION);
    let group = &vra.look("/groups")[0];
    assert_eq!([&group["lease_end"], &group["owner"]], ["2999-01-01T00:00:00.000Z", "other@lab.test"]);
}

#[test]
fn the_actions_follow_entitlement_and_power() {
    let item = "name = 'it', withheld = ['reconfigure', 'scale-in', 'scale-out'], component = [{ name = 'a' }]";
    let vra = Seven::in_world(&format!("vra7.destroy_action = 'Retire'\nitem = [{{ {item} }}]"));
    let made = vra.provision("it");
    let names = |resource| column(&vra.actions(resource), "name");
    assert_eq!(names(&made.deployment), json!(["Change Lease", "Change Owner", "Retire"]));
    assert_eq!(names(&made.machine), json!(["Power Cycle", "Power Off", "Reboot", "Shutdown"]));
    vra.act(&made.machine, "Shutdown", |_| {}).expect(201);
    vra.advance(ACTION);
    assert_eq!(names(&made.machine), json!(["Power On"]));
}

#[test]
fn a_destroy_may_claim_success_or_stop_half_way() {
    let vra = Seven::in_world("");
    let made = vra.provision("Three-tier");
    for (outcome, phase, left) in
        [("no-effect", "SUCCESSFUL", 3), ("partial", "PARTIALLY_SUCCESSFUL", 2), ("succeed", "SUCCESSFUL", 0)]
    {
        vra.set_rules(&json!([{"outcome": outcome}]));
        let request = vra.act(&made.deployment, "Destroy", |_| {}).request_id();
        vra.advance(DESTROY);
        assert_eq!((vra.stage(&request)[1].as_str(), vra.look("/vms").as_array().unwrap().len()), (phase, left));
    }
    assert_eq!(vra.views(&made.request), json!([]));
    assert_eq!(vra.stage(&made.request), ["SUCCESSFUL"; 2]);
}
