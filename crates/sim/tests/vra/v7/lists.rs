use std::collections::HashSet;

use serde_json::json;

use super::{CONSUMER, Seven};
use crate::common::column;
use crate::lab::text;

#[test]
fn pages_count_from_one_and_other_rows_count_towards_their_size() {
    let vra = Seven::in_world("item = [{ name = 'big', component = [{ name = 'node', count = 45 }] }]");
    let request = vra.order("big");
    vra.advance(crate::lab::PROVISION);
    let mut next = Some(format!("{CONSUMER}/requests/{request}/resourceViews"));
    let (mut sizes, mut ids) = (Vec::new(), HashSet::new());
    while let Some(path) = next {
        let page = vra.read(&path);
        let rows = page["content"].as_array().unwrap();
        sizes.push(rows.len());
        ids.extend(rows.iter().map(|row| text(&row["resourceId"])));
        assert_eq!([&page["metadata"]["number"], &page["metadata"]["totalPages"]], [sizes.len(), 3]);
        next = page["links"][0]["href"].as_str().map(|href| href.replace(&vra.url, ""));
    }
    assert_eq!((sizes, ids.len()), (vec![20, 20, 7], 47));
    vra.get(&format!("{CONSUMER}/requests?page=0")).assert_error(400, "`page` cannot be `0`");
    assert_eq!(vra.catalog("resources?limit=5000")["metadata"]["size"], 200);
}

#[test]
fn lists_are_filtered_and_sorted_and_hold_data_only_on_request() {
    let vra = Seven::in_world("other_deployments = 3");
    let [a, b] = ["CentOS-static", "CentOS-dhcp"].map(|item| vra.provision(item).request);
    let requests = vra.catalog(&format!("requests?$filter=id eq '{a}' or id eq '{b}'&$orderby=requestNumber desc"));
    assert_eq!(column(&requests["content"], "id"), json!([b, a]));

    let machines = format!("resourceViews?$filter=request/id eq '{b}' and resourceType/id eq 'Infrastructure.Virtual'");
    assert_eq!(column(&vra.catalog(&machines)["content"], "data"), json!([{}]));
    let extended = vra.catalog(&format!("{machines}&withExtendedData=true"));
    assert_eq!(extended["content"][0]["data"]["MachineName"], "lab0005");

    vra.get(&format!("{CONSUMER}/requests?$filter=phase eq 'FAILED'")).assert_error(400, "`phase` is unknown");
    vra.get(&format!("{CONSUMER}/requests?ids={a}")).assert_error(400, "NOT_SIMULATED: the parameter `ids`");
    vra.get(&format!("{CONSUMER}/requests?$filter={}", "a".repeat(9000))).expect(414);
}

#[test]
fn business_groups_may_show_only_by_membership() {
    let vra = Seven::in_world("vra7.lists_subtenants = false");
    let names = |path| column(&vra.read(&format!("/identity/api/tenants/lab/{path}"))["content"], "name");
    assert_eq!([names("subtenants"), names("subtenants/membership")], [json!([]), json!(["lab"])]);
}
