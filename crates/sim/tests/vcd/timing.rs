use serde_json::json;
use vmuster_sim::Clock;

use crate::bodies::{STOPPED, compose, delete_item, hardware, item, networks, recompose, undeploy};
use crate::lab::Lab;

fn resized(lab: &Lab, count: usize) -> String {
    (0..count).map(|n| item(&lab.linux, &format!("vm{n}"), &hardware(4, 1, 2048))).collect()
}

#[test]
fn eight_merged_vms_cost_the_floor() {
    let lab = Lab::new();
    let (vapp, []) = lab.vapp("app", []);
    lab.succeed(&lab.send(&vapp, &recompose(&resized(&lab, 8))));
    lab.succeed(&lab.power(&vapp, "powerOn"));
    assert_eq!(lab.look("/stats")["task_seconds"], 123.0);

    lab.succeed(&lab.send(&vapp, &undeploy("powerOff")));
    let deletions: String = lab.get(&vapp).attributes("Vm", "href").iter().map(|vm| delete_item(vm)).collect();
    lab.succeed(&lab.send(&vapp, &recompose(&deletions)));
    assert_eq!(lab.look("/stats")["task_seconds"], 123.0 + 12.0 + 12.0);
    assert_eq!(lab.column("/tasks", "vms"), json!([0, 8, 8, 8, 8]));
}

#[test]
fn one_compose_pays_for_networks_vms_and_power() {
    for (profile, seconds) in [("typical", 119.0), ("pessimistic", 271.0)] {
        let lab = Lab::start("", &["--profile", profile], Clock::manual());
        let content = format!(
            "<InstantiationParams>{}</InstantiationParams>{}",
            networks(&lab.network, "bridged"),
            resized(&lab, 8)
        );
        lab.succeed(&lab.send(&lab.vdc, &compose("app", &content).replacing(STOPPED, "")));
        assert_eq!(lab.look("/stats")["task_seconds"], seconds);
    }
}

#[test]
fn tasks_queue_in_order_and_start_when_a_slot_frees() {
    let lab = Lab::in_world("[server]\nrunning_operation_limit = 2\nqueued_operation_limit = 3");
    let slow = lab.send(&lab.vdc, &compose("slow", &item(&lab.linux, "vm", "")));
    for name in ["a", "b", "c", "d"] {
        assert_eq!(lab.send(&lab.vdc, &compose(name, "")).status, 201);
    }
    assert_eq!(lab.column("/tasks", "status"), json!(["running", "running", "queued", "queued", "queued"]));
    lab.send(&lab.vdc, &compose("e", "")).assert_error(400, "OPERATION_LIMITS_EXCEEDED", "organization \"lab\"");
    assert_eq!(lab.column("/groups", "name"), json!(["slow", "a", "b", "c", "d"]));

    lab.advance(37);
    assert_eq!(lab.column("/tasks", "started_at"), json!([0.0, 0.0, 4.0, 8.0, 12.0]));
    assert_eq!(lab.column("/tasks", "ended_at"), json!([null, 4.0, 8.0, 12.0, 16.0]));
    let nearly_done = lab.get(&slow.attribute("Task", "href"));
    assert_eq!(nearly_done.texts("Progress"), slow.texts("Progress"));
    lab.advance(1);
    assert_eq!(lab.look("/tasks")[0]["status"], "success");
}

#[test]
fn at_the_highest_speeds_a_task_has_ended_by_its_first_poll() {
    let lab = Lab::start("", &["--profile", "pessimistic"], Clock::running(1e6));
    let reply = lab.send(&lab.vdc, &compose("app", &resized(&lab, 300)));
    let task = lab.get(&reply.attribute("Task", "href"));
    assert_eq!(task.attribute("Task", "status"), "success");

    // Hours of simulated time have passed, but dates follow the wall clock.
    let ended: jiff::Timestamp = task.attribute("Task", "endTime").parse().unwrap();
    assert!(ended < jiff::Timestamp::now() + jiff::SignedDuration::from_mins(10));
}
