use reqwest::Method;

use crate::bodies::metadata;
use crate::lab::{Lab, Reply, send};

fn system_login(lab: &Lab, path: &str) -> Reply {
    let user = format!("{}@System", lab.env["VMUSTER_SIM_SYSTEM_USER"]);
    send(lab.anonymous(Method::POST, path).basic_auth(user, Some(&lab.env["VMUSTER_SIM_SYSTEM_PASSWORD"])))
}

fn become_system(lab: &mut Lab) {
    let reply = system_login(lab, "/cloudapi/1.0.0/sessions/provider");
    reply.header("x-vmware-vcloud-access-token").clone_into(&mut lab.token);
}

#[test]
fn a_system_user_finds_the_tenants_vms_by_admin_queries_or_in_its_context() {
    let mut lab = Lab::new();
    lab.vapp("app", ["web"]);
    let tenant = lab.get("/api/org").attribute("Org", "href");
    assert_eq!(system_login(&lab, "/cloudapi/1.0.0/sessions").status, 401);
    become_system(&mut lab);
    assert_eq!(lab.get("/cloudapi/1.0.0/sessions/current").json()["org"]["name"], "System");
    assert_eq!(lab.query("adminVM", &format!("name==web;org=={tenant}")).attributes("AdminVMRecord", "name"), ["web"]);
    assert!(lab.query("vApp", "").records("name").is_empty());
    let request = lab.request(Method::GET, "/api/query?type=vApp");
    let in_context = request.header("x-vmware-vcloud-tenant-context", tenant.rsplit('/').next().unwrap());
    assert_eq!(send(in_context).records("name"), ["app"]);
}

#[test]
fn the_system_domain_of_metadata_belongs_to_system_users() {
    let mut lab = Lab::new();
    let (vapp, _) = lab.vapp("app", ["web"]);
    let private = metadata(r#"<Domain visibility="PRIVATE">SYSTEM</Domain>"#, "k", "v");
    lab.send(&vapp, &private).assert_error(403, "FORBIDDEN", "System login");
    become_system(&mut lab);
    lab.succeed(&lab.send(&vapp, &private));
    assert_eq!(lab.get(&format!("{vapp}/metadata")).texts("Key"), ["k"]);
    lab.log_in();
    assert!(lab.get(&format!("{vapp}/metadata")).texts("Key").is_empty());
}

#[test]
fn a_service_accounts_token_works_once() {
    let lab = Lab::new();
    let exchange = |token: &str| {
        let form = [("grant_type", "refresh_token"), ("refresh_token", token)];
        send(lab.anonymous(Method::POST, "/oauth/tenant/lab/token").form(&form))
    };
    let first = &lab.env["VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN"];
    let answer = exchange(first).json();
    assert_eq!(exchange(first).json()["error"], "invalid_grant");
    assert_eq!(exchange(answer["refresh_token"].as_str().unwrap()).status, 200);
}
