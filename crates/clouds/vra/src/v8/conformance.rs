//! Holds the client to bodies that real servers sent.

use super::provision::deployment_id;
use super::requests::{last_progress, progress};
use super::{Deployment, Page};
use crate::api::{Phase, decode};
use crate::{Deployed, Power, recorded};

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn a_deployment_gives_its_machine_and_hides_its_secret() {
    let record = recorded("v8/deployment");
    let mut resources = record["resources"].as_array().unwrap().clone();
    let deployment = Deployment::new(record.clone(), resources.clone());
    let [machine] = deployment.machines().collect::<Vec<_>>()[..] else { panic!("{deployment:?}") };
    assert_eq!((&*machine.component, &*machine.name, machine.power), ("UbuntuMachine", "user-004374", Power::On));
    assert_eq!(format!("{:?}", machine.addresses), "[10.198.13.47, fe80::250:56ff:fe99:2e79]");
    assert!(deployment.visible_input("password").is_none() && deployment.visible_input("user").is_some());
    assert_eq!(last_progress(&record).phase, Phase::Succeeded);

    let awaits = |resources: &[_]| {
        Deployment::new(record.clone(), resources.to_vec()).machines().any(crate::Machine::awaits_address)
    };
    resources[0]["properties"]["address"].take();
    assert!(!awaits(&resources));
    resources[0]["properties"]["networks"][0]["address"].take();
    assert!(awaits(&resources));
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn requests_give_their_progress() {
    let phases = ["request-pending", "request-successful", "delete-response"]
        .map(|name| progress(&recorded(&format!("v8/{name}"))));
    assert_eq!(phases[0].request, "request \"Power Off\" (c10cb9b9-feb3-4cfc-8b6c-0ade9756d372)");
    assert_eq!(phases.map(|it| it.phase), [Phase::Running, Phase::Succeeded, Phase::Running]);
    assert_eq!(
        deployment_id(&recorded("v8/catalog-request-response")).unwrap(),
        "cf3dcbd6-8cae-4844-bc56-0a95d1f8db84"
    );
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn lists_give_their_rows() {
    for (list, name) in [("projects", "JenkinsTest"), ("catalog-items", "jenkins-test"), ("blueprints", "jenkins-test")]
    {
        let page: Page = decode(recorded(&format!("v8/{list}"))).unwrap();
        assert_eq!((page.total_elements, page.content[0]["name"].as_str()), (1, Some(name)));
    }
}
