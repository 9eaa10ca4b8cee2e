use reqwest::Method;
use serde_json::json;

use super::Eight;
use crate::common::send;
use crate::lab::{ACTION, DESTROY, text};

#[test]
fn an_update_reshapes_and_a_sealed_input_can_be_sent_back() {
    for (world, cpus) in [("", 2), ("vra8.update_keeps_inputs = false", 1)] {
        let vra = Eight::in_world(world);
        let deployment = vra.provision("Three-tier", &json!({"cpu": 2}));
        vra.act(&deployment, "Deployment.Update", &json!({"web_count": 2})).expect(200);
        assert_eq!(vra.statuses(&deployment), ["UPDATE_INPROGRESS", "INPROGRESS"]);
        vra.delete(&deployment).assert_error(409, "already in progress");
        vra.advance(ACTION);
        assert_eq!(vra.column("/vms", "cpus"), json!([cpus; 4].to_vec()));
    }

    let vra = Eight::in_world("");
    let deployment = vra.provision("CentOS-dhcp", &json!({"password": "plain"}));
    let shown = vra.read(&deployment)["inputs"].take();
    assert!(text(&shown["password"]).starts_with("((secret:v1:"));
    vra.act(&deployment, "Deployment.Update", &shown).expect(200);
    vra.advance(ACTION);
    assert_eq!(vra.look("/groups")[0]["inputs"]["password"], "plain");
}

#[test]
fn actions_are_checked_and_take_effect() {
    let vra = Eight::in_world("");
    let deployment = vra.provision("CentOS-static", &json!({}));
    let machine = format!("{deployment}/resources/{}", text(&vra.resource(&deployment, "CentosOS")["id"]));
    for (target, action, inputs, status, words) in [
        (&deployment, "Deployment.Grow", json!({}), 404, "No action"),
        (&deployment, "Deployment.PowerOff", json!({"force": true}), 400, "no input `force`"),
        (&deployment, "Deployment.ChangeOwner", json!({"New Owner": "nobody"}), 400, "no user"),
        (&machine, "Cloud.vSphere.Machine.PowerOn", json!({}), 400, "not valid in the present state"),
    ] {
        vra.act(target, action, &inputs).assert_error(status, words);
    }
    for (target, action, inputs) in [
        (&deployment, "Deployment.ChangeOwner", json!({"New Owner": "other@lab.test"})),
        (&deployment, "Deployment.ChangeLease", json!({"Lease Expiration Date": "2999-01-01T00:00:00Z"})),
        (&machine, "Cloud.vSphere.Machine.Resize", json!({"cpuCount": 4})),
        (&deployment, "Deployment.PowerOff", json!({})),
    ] {
        assert_eq!(vra.act(target, action, &inputs).expect(200).json()["status"], "PENDING");
        vra.advance(ACTION);
    }
    send(vra.request(Method::PATCH, &deployment).json(&json!({"name": "R&D"}))).expect(200);
    let (read, properties) = (vra.read(&deployment), vra.read(&machine)["properties"].take());
    assert_eq!(
        json!([read["name"], read["ownedBy"], read["leaseExpireAt"], properties["cpuCount"], properties["powerState"]]),
        json!(["R&D", "other@lab.test", "2999-01-01T00:00:00.000Z", 4, "OFF"])
    );
}

#[test]
fn a_delete_needs_its_entitlement_and_takes_its_request_along() {
    let vra = Eight::in_world("item = [{ name = 'free' }, { name = 'kept', withheld = ['destroy'] }]");
    let [free, kept] = ["free", "kept"].map(|item| vra.provision(item, &json!({})));
    vra.delete(&kept).assert_error(403, "Deployment.Delete");
    let request = format!("/deployment/api/requests/{}", text(&vra.delete(&free).expect(200).json()["id"]));
    vra.advance(DESTROY - 1);
    assert_eq!([&vra.read(&free)["status"], &vra.read(&request)["status"]], ["DELETE_INPROGRESS", "INPROGRESS"]);
    vra.advance(1);
    assert_eq!([vra.get(&free).status, vra.get(&request).status], [404, 404]);
}
