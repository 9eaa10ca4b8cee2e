use crate::lab::Lab;

#[test]
fn pages_hold_25_and_at_most_128() {
    let lab = Lab::new();
    let names: [_; 130] = std::array::from_fn(|n| format!("vm{n:03}"));
    lab.vapp("app", names.each_ref().map(String::as_str));
    assert_eq!(lab.query("vm", "").records("name").len(), 25);

    let first = lab.get("/api/query?type=vm&filter=isVAppTemplate==false&pageSize=500&sortDesc=name&fields=name");
    assert_eq!(["pageSize", "total"].map(|name| first.attribute("QueryResultRecords", name)), ["128", "130"]);
    assert!(first.records("status").is_empty());
    assert_eq!(first.attribute("Link", "rel"), "nextPage");
    let second = lab.get(&first.attribute("Link", "href"));
    assert_eq!(second.records("name"), ["vm001", "vm000"]);
    assert_eq!(second.attributes("Link", "rel"), ["firstPage", "previousPage"]);
}

#[test]
fn filters_ignore_case_and_take_wildcards_and_escapes() {
    let lab = Lab::new();
    let (vapp, [web, ..]) = lab.vapp("app", ["web", "WEB", "web*", "R&D <é>, (1);*"]);
    lab.vapp("other", ["web2"]);
    lab.succeed(&lab.power(&web, "powerOn"));
    let urn = lab.get(&web).attribute("Vm", "id");
    for (filter, names) in [
        ("name==Web", &["web", "WEB"][..]),
        ("name==web*", &["web", "WEB", "web*", "web2"]),
        (r"name==r&d <É>\, \(1\)\;*", &["R&D <é>, (1);*"]),
        ("name==web*;(status==POWERED_ON,containerName!=app)", &["web", "web2"]),
        (&format!("container=={vapp};name!=web*"), &["R&D <é>, (1);*"]),
        (&format!("id=={urn},id=={web}"), &["web"]),
        ("containerName==lab-template;name=gt=vm2", &["vm3", "vm4"]),
        ("memoryMB=lt=1024;isVAppTemplate==false", &[]),
    ] {
        assert_eq!(lab.query("vm", filter).records("name"), names, "{filter}");
    }
}

#[test]
fn values_are_decoded_twice_only_before_api_35() {
    let lab = Lab::new();
    lab.vapp("a,b", []);
    let twice = "/api/query?type=vApp&filterEncoded=true&filter=name==a%252Cb";
    assert!(lab.get(twice).records("name").is_empty());
    lab.get(&twice.replace("%25", "%")).assert_error(400, "BAD_REQUEST", "Cannot parse");
    assert_eq!(lab.at("34.0").get(twice).records("name"), ["a,b"]);
}

#[test]
fn mistakes_in_a_query_are_named() {
    let lab = Lab::new();
    lab.query("vm", "colour==red").assert_error(400, "BAD_REQUEST", "colour");
    lab.query("VM", "").assert_error(400, "NOT_SIMULATED", "\"VM\"");
    lab.query("adminVM", "").assert_error(403, "FORBIDDEN", "System");
    lab.get("/api/query?type=vm&page=0").assert_error(400, "BAD_REQUEST", "page");
    lab.query("vm", "metadata:key==value").assert_error(400, "BAD_REQUEST", "STRING:");
}

#[test]
fn every_listed_query_answers_with_hrefs_that_can_be_read() {
    let lab = Lab::new();
    lab.vapp("app", ["vm"]);
    let queries = lab.get("/api/query").attributes("Link", "href");
    assert_eq!(queries.len(), 39);
    for query in queries {
        for href in lab.get(&query).records("href") {
            assert_eq!(lab.get(&href).status, 200, "{query}");
        }
    }
    assert!(lab.get("/api/query?type=vApp&format=idrecords").records("vdc")[0].starts_with("urn:vcloud:vdc:"));
    assert_eq!(lab.get("/api/query?type=vApp&format=references").attributes("VAppReference", "name"), ["app"]);
}

#[test]
fn one_query_shows_many_tasks() {
    let lab = Lab::new();
    let (_, vms) = lab.vapp("app", ["a", "b"]);
    let [a, b] = vms.each_ref().map(|vm| lab.power(vm, "powerOn").attribute("Task", "id"));
    assert_eq!(lab.query("task", "status==running,status==queued").records("objectName"), ["a", "b"]);
    lab.advance(8);
    assert_eq!(lab.query("task", &format!("id=={a},id=={b}")).records("status"), ["success", "success"]);
    assert_eq!(lab.query("task", &format!("object=={}", vms[1])).records("name"), ["vappDeploy"]);
}
