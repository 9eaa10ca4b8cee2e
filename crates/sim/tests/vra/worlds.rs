use serde_json::json;

use crate::common::{Served, column};
use crate::v7::Seven;
use crate::v8::Eight;

const SAMPLE: &str = include_str!("../../../../examples/worlds/approvals.toml");

#[test]
fn the_sample_serves_both_generations_also_when_saved_on_windows() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let seven = Seven::in_world(&text);
        assert_eq!(seven.env["VRA7_TENANT"], "acme");
        assert_eq!(seven.template("Shop")["data"]["web"]["data"]["_cluster"], 2);
        let eight = Eight::in_world(&text);
        assert_eq!(column(&eight.read("/iaas/api/projects")["content"], "name"), json!(["retail", "finance"]));
        assert_eq!(eight.statuses(&eight.order("Shop", "it", &json!({})))[1], "APPROVAL_PENDING");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let item = |rest| format!("\n[[item]]\nname = 'a'\n{rest}");
    for (world, complaint) in [
        ("[vra7]\n\nverison = '7.4'".into(), "line 3: unknown field `verison`"),
        ("[vra7]\nbad_login_status = 403".into(), "line 2: `bad_login_status` must be"),
        ("[server]\ntoken_seconds = 0".into(), "line 2: `token_seconds` must be"),
        ("groups = []".into(), "line 1: at least one group"),
        (item("[[item]]\nname = 'a'"), "line 5: there is already a catalog item named `a`"),
        (item("component = [{ name = 'x', cpus = 'n' }]"), "line 3: the CPU count of `x` names `n`"),
        (item("component = [{ name = 'x', count = 501 }]"), "line 3: the count of `x` must be"),
        (item("inputs.n = { type = 'integer', default = 'x' }"), "line 3: the default of the input `n`"),
        ("\n[[rule]]\nitem = 'x'".into(), "line 2: there is no catalog item `x`"),
        ("\n[[rule]]\napproval_seconds = 5".into(), "line 2: `approval_seconds` needs"),
    ] {
        Served::assert_world_is_refused("vra7", String::as_bytes(&world), complaint);
    }
}
