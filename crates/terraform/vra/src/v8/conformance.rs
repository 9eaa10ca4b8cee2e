//! Holds the attributes to bodies that real servers sent.

use serde_json::Value;
use vmuster_vra::v8;

use super::blueprint::Blueprint;
use super::catalog_item::CatalogItem;
use super::deployment::Deployment;
use super::project::Project;
use super::status::Request;

fn recorded(name: &str) -> Value {
    let shared = std::path::PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap());
    serde_json::from_slice(&std::fs::read(shared.join(format!("recorded/vra/v8/{name}.json"))).unwrap()).unwrap()
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn a_deployment_follows_its_inputs_but_not_the_encrypted_one() {
    let record = recorded("deployment");
    let found = v8::Deployment::new(record.clone(), record["resources"].as_array().unwrap().clone());
    let inputs = |user: &str| {
        vmuster_vra::Properties::from([("user".into(), user.into()), ("password".into(), "hunter2".into())])
    };
    let it = Deployment { inputs: inputs("someone").into(), ..Deployment::default() }.show(&found);
    assert_eq!(it.inputs, inputs("demouser").into());
    assert_eq!((it.catalog_item_version, it.shown.created_at), ("2".into(), "2020-09-11T20:36:29.029Z".into()));
    assert_eq!((it.shown.running.found.ip_address, it.shown.running.power_state), ("10.198.13.47".into(), "on".into()));
    let machine = &it.shown.resources.items()[0];
    assert_eq!((&machine.state, machine.depends_on.get().unwrap().len()), (&"OK".into(), 1));
    let properties: Value = serde_json::from_str(machine.properties_json.get().unwrap()).unwrap();
    assert_eq!(properties, record["resources"][0]["properties"]);

    let request = Request::of(&recorded("request-pending"));
    assert_eq!(
        (request.action_id, request.total_tasks, request.cancelable),
        ("Deployment.PowerOff".into(), 1.into(), true.into())
    );
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_data_sources_give_what_was_recorded() {
    let project = Project::of(&recorded("project"));
    assert_eq!((project.name, project.machine_naming_template), ("JenkinsTest".into(), "${userName}-${######}".into()));
    assert_eq!(project.zone_assignments.items()[1].priority, 1000.into());
    assert_eq!(project.constraints.items()[0].extensibility.items()[0].expression, "user:ext-onprem".into());
    assert_eq!(project.administrator_roles.items()[0].email, "user@example.com".into());

    let item = CatalogItem::default().show(&recorded("catalog-item"));
    assert_eq!((item.name, item.last_updated_by), ("jenkins-test".into(), "system-user".into()));
    assert_eq!((&item.r#type.items()[0].id, item.project_ids.get().unwrap().len()), (&"com.vmw.blueprint".into(), 1));

    let blueprint = Blueprint::of(&recorded("blueprint"));
    assert_eq!((blueprint.total_versions, blueprint.valid), (6.into(), true.into()));
    assert_eq!(blueprint.content_source_path, "blueprints/ubuntu-18/plain/blueprint.yaml".into());
    assert_eq!(blueprint.content_source_sync_messages.get().unwrap().len(), 2);
}
