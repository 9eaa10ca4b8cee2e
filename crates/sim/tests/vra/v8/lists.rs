use serde_json::json;

use super::{DEPLOYMENTS, Eight};
use crate::common::column;

#[test]
fn pages_count_from_zero() {
    let vra = Eight::in_world("");
    let deployment = vra.provision("Three-tier", &json!({"web_count": 43}));
    let page = |query| {
        let page = vra.read(&format!("{deployment}/resources?{query}"));
        json!([page["number"], page["numberOfElements"], page["totalElements"], page["last"]])
    };
    assert_eq!(page(""), json!([0, 20, 46, false]));
    assert_eq!(page("$skip=40"), json!([2, 6, 46, true]));
    assert_eq!(page("$top=1000&resourceTypes=Cloud.Machine"), json!([0, 45, 45, true]));
}

#[test]
fn deployments_are_found_by_the_documented_parameters_only() {
    let vra = Eight::in_world("other_deployments = 2");
    vra.order("CentOS-dhcp", "mine", &json!({}));
    for (query, names) in [
        (String::new(), json!(["mine", "other-2", "other-1"])),
        ("lastRequestStatus=PENDING,INPROGRESS".into(), json!(["mine"])),
        ("status=CREATE_SUCCESSFUL&$orderby=name asc".into(), json!(["other-1", "other-2"])),
        ("search=LAB0002".into(), json!(["other-2"])),
        ("name=other".into(), json!([])),
        ("createdAt=[,2001-01-01T00:00:00.000Z]".into(), json!([])),
        (format!("projects={}&ownedBy=user@lab.test", vra.project()), json!(["mine"])),
    ] {
        assert_eq!(column(&vra.read(&format!("{DEPLOYMENTS}?{query}"))["content"], "name"), names, "{query}");
    }
    for (query, words) in [
        ("ids=1", "the parameter `ids`"),
        ("expand=machines", "`expand` cannot be"),
        ("lastRequestStatus=CHECKING_APPROVAL", "`lastRequestStatus` cannot be"),
        ("apiVersion=8", "must be a date"),
        ("$top=0", "`$top` cannot be"),
    ] {
        vra.get(&format!("{DEPLOYMENTS}?{query}")).assert_error(400, words);
    }
}

#[test]
fn a_search_of_the_catalog_is_loose_and_a_filter_of_projects_is_exact() {
    let vra = Eight::in_world("groups = ['lab', \"Ada's lab\"]");
    let names = |path| column(&vra.read(path)["content"], "name");
    assert_eq!(names("/catalog/api/items?search=centos"), json!(["CentOS-static", "CentOS-dhcp"]));
    assert_eq!(names("/iaas/api/projects?$filter=name eq 'Ada''s lab'"), json!(["Ada's lab"]));
}
