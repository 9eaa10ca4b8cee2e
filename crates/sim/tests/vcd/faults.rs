use reqwest::Method;
use serde_json::json;
use vmuster_sim::Clock;

use crate::bodies::{compose, customization, hardware, item, nics, recompose};
use crate::lab::Lab;

#[test]
fn a_lost_reply_has_its_effect_and_the_other_refusals_have_none() {
    let mut lab = Lab::new();
    let (vapp, []) = lab.vapp("app", []);
    let add = recompose(&item(&lab.linux, "vm", ""));
    for (kind, status, code) in [
        ("error-500", 500, "INTERNAL_SERVER_ERROR"),
        ("busy", 400, "BUSY_ENTITY"),
        ("expired-login", 401, "UNAUTHORIZED"),
    ] {
        lab.fault_next(kind, "recomposeVApp");
        assert_eq!(lab.get(&vapp).status, 200);
        lab.send(&vapp, &add).assert_error(status, code, "");
    }
    assert_eq!(lab.get(&vapp).status, 401);
    assert_eq!(lab.look("/stats")["tasks"], 1);

    lab.log_in();
    lab.fault_next("lost-reply", "POST /api/vApp");
    assert!(lab.prepare(&vapp, &add).send().is_err());
    lab.advance(38);
    assert_eq!(lab.column("/vms", "name"), json!(["vm"]));
}

#[test]
fn a_task_failure_strikes_the_middle_of_a_batch() {
    for (setting, statuses) in [("keep", json!([8, 8, -1])), ("rollback", json!([]))] {
        let lab = Lab::in_world(&format!("server.half_failed_batch = '{setting}'"));
        lab.fault_next("task-failure", "composeVApp");
        let items = ["a", "b", "c", "d"].map(|name| item(&lab.linux, name, "")).concat();
        lab.finish(&lab.send(&lab.vdc, &compose("app", &items))).assert_error(
            200,
            "INTERNAL_SERVER_ERROR",
            "Unable to perform",
        );
        assert_eq!(lab.column("/vms", "status"), statuses);
        assert_eq!(lab.look("/groups") == json!([]), setting == "rollback");
    }
}

#[test]
fn ignored_inline_settings_leave_the_nics() {
    let lab = Lab::start("", &["--fault", "ignore-inline=1"], Clock::manual());
    let (vapp, []) = lab.vapp("app", []);
    let sections = [hardware(8, 1, 4096), customization("host"), nics(&[("net", "POOL")])].concat();
    lab.succeed(&lab.send(&vapp, &recompose(&item(&lab.linux, "vm", &sections))));
    let vm = &lab.look("/vms")[0];
    assert_eq!(json!([vm["cpus"], vm["computer_name"], vm["ips"]]), json!([2, "linux", ["10.0.0.10"]]));
}

#[test]
fn a_seed_repeats_ids_and_faults() {
    let run = |seed| {
        let lab = Lab::start("", &["--seed", seed], Clock::manual());
        lab.vapp("app", ["vm"]);
        assert_eq!(lab.control(Method::PUT, "/faults", &json!({ "error-500": 0.5 })).status, 200);
        let statuses: Vec<_> = (0..32).map(|_| lab.get("/api/org").status).collect();
        lab.control(Method::PUT, "/faults", &json!({}));
        assert!((0..8).all(|_| lab.get("/api/org").status == 200));
        (lab.column("/vms", "id"), statuses)
    };
    let (first, again, other) = (run("1"), run("1"), run("2"));
    assert_eq!(first, again);
    assert!(first.0 != other.0 && first.1 != other.1);
}
