use crate::bodies::{compose, item};
use crate::lab::Lab;

fn rehearsal() -> Lab {
    let lab = Lab::in_world("server.running_operation_limit = 1");
    lab.send(&lab.vdc, &compose("R&D <é>", &item(&lab.linux, "vm", "")));
    lab.fault_next("task-failure", "");
    lab.send(&lab.vdc, &compose("waits", ""));
    lab.advance(50);
    lab.get("/api/org");
    lab.advance(1000);
    lab
}

#[test]
fn the_summary_accounts_for_the_time() {
    let summary = rehearsal().simulation.summary();
    let expected = "\
Simulated Cloud Director 10.5, profile typical, speed 1

  task              count     running      queued
  create vApp           1         4 s        38 s   1 failed
  add VMs               1        38 s         0 s
  all                   2        42 s        38 s   1 failed

  50 s simulated, from the first request to the last request or task
  8 s of that with no task running, waiting on the client
  0.8 of 1 task slot in use on average
  7 requests on 1 connection, 1 login, 0 refused as busy
  1 fault injected (--seed ";
    assert!(summary.starts_with(expected), "{summary}");
}

#[test]
fn the_timeline_has_a_bar_for_each_task() {
    let svg = rehearsal().simulation.timeline();
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let tooltips = picture.descendants().filter(|node| node.has_tag_name("title")).filter_map(|node| node.text());
    assert_eq!(
        tooltips.collect::<Vec<_>>(),
        [
            "R&D <é>: vdcComposeVapp on 1 VM, 38.0 s after 0.0 s in the queue",
            "waits: vdcComposeVapp on 0 VMs, 4.0 s after 38.0 s in the queue",
        ]
    );
}

#[test]
fn a_run_without_tasks_still_draws() {
    let svg = Lab::new().simulation.timeline();
    assert!(roxmltree::Document::parse(&svg).is_ok() && !svg.contains("NaN"), "{svg}");
}
