//! Holds the shape of the answers to bodies recorded from real servers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use crate::lab::{ACTION, text};
use crate::v7::{CONSUMER, Made, Seven};
use crate::v8::Eight;

/// Objects whose keys are a site's own: its components, properties and inputs.
const OPEN: [&str; 4] = ["inputs", "requestData", "extensionData", "schema"];

/// For each place in a body, the JSON types found there. Null is any type, and a list's items share one place.
#[derive(Default)]
struct Shape(BTreeMap<String, BTreeSet<&'static str>>);

impl Shape {
    fn of(bodies: &[Value]) -> Self {
        let mut shape = Self::default();
        for body in bodies {
            shape.add("", body);
        }
        shape
    }

    fn add(&mut self, place: &str, value: &Value) {
        let kind = match value {
            Value::Null => None,
            Value::Bool(_) => Some("boolean"),
            Value::Number(_) => Some("number"),
            Value::String(_) => Some("text"),
            Value::Array(_) => Some("list"),
            Value::Object(_) => Some("object"),
        };
        self.0.entry(place.to_owned()).or_default().extend(kind);
        match value {
            _ if OPEN.iter().any(|open| place.ends_with(open)) => {}
            Value::Array(entries) if place.ends_with("/entries") => {
                for entry in entries {
                    self.add(&format!("{place}/{}", text(&entry["key"])), &entry["value"]);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(&format!("{place}/*"), item)),
            Value::Object(members) => {
                for (key, member) in members {
                    let is_component = member["classId"] == "Blueprint.Component.Declaration";
                    self.add(&format!("{place}/{}", if is_component { "COMPONENT" } else { key }), member);
                }
            }
            _ => {}
        }
    }

    /// The keys that `other` lacks in objects that it has.
    fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let lacking = self.0.keys().filter(|place| !other.0.contains_key(*place));
        let splits = lacking.filter_map(|place| place.rsplit_once('/'));
        let is_filled = |parent| other.0.get(parent).is_some_and(|kinds| !kinds.is_empty());
        splits.filter(move |&(parent, key)| key != "*" && is_filled(parent)).map(|(_, key)| key)
    }
}

/// How the answers of one generation may differ from its recordings, by key. Keys are parted by spaces.
struct Differences {
    /// In a recording, and not simulated.
    left_out: &'static str,
    /// Missing from a recording, but in another one or in VMware's specification.
    added: &'static str,
}

const SEVEN: Differences = Differences {
    left_out: "BPCustomProperty Cafe.Shim.VirtualMachine.TotalStorageSize ChangeLease ChangeOwner \
        ConnectViaNativeVmrc ConnectViaRdp ConnectViaVmrc CreateSnapshot Destroy Expire IPAMEndpointId \
        IPAMEndpointName InstallTools PowerOff Reboot Reconfigure Relocate Reprovision Reset Shutdown \
        Suspend Unregister VirtualMachine.Admin.AgentID VirtualMachine.Admin.Hostname \
        VirtualMachine.Admin.TotalDiskUsage VirtualMachine.Cafe.Blueprint.Component.TypeId \
        VirtualMachine.Cafe.Blueprint.Id VirtualMachine.Disk0.IsClone VirtualMachine.Disk1.IsClone \
        VirtualMachine.Storage.Name Vrm.ProxyAgent.Uri _archiveDays _deploymentName _hasChildren _leaseDays \
        _number_of_instances cpu dns ip_ranges isResumable location.loc memory ovfAuthNeeded \
        ovf_proxy_endpoint ovf_url ovf_url_pwd ovf_url_username ovf_use_proxy pendingRequests \
        providerBindingId providerId subtenantId trace_id vSphere1CustomProperty",
    added: "Description NETWORK_ADDRESS NETWORK_NETWORK_NAME NETWORK_PROFILE Name costToDate costs end \
        expenseMonthToDate gateway network_profile reasons requestState subnet_mask",
};

const EIGHT: Differences = Differences {
    left_out: "cloudConfig computeHostRef computeHostType constraints contentSourceId contentSourcePath \
        contentSourceSyncAt contentSourceSyncMessages contentSourceSyncStatus contentSourceType \
        datastoreName diskPlacementRef encrypted extensibility flavor flavorMappingName folderName iconId \
        image independent persistent provisionGB provisioningType queryInfo resourceDescLink \
        resourceGroupName resourcePool tags vcUuid vm",
    added: "catalogItemId completedAt content deploymentId ownedBy schema sourceId sourceName syncStatus",
};

/// Compares the recordings whose names begin with each prefix to the answers beside it.
fn hold(generation: &str, allowed: &Differences, cases: &[(&str, &[Value])]) {
    let folder = std::env::var("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR");
    let mut recordings = BTreeMap::new();
    for file in fs_err::read_dir(Path::new(&folder).join("recorded/vra").join(generation)).unwrap() {
        let file = file.unwrap();
        let body: Value = serde_json::from_slice(&fs_err::read(file.path()).unwrap()).unwrap();
        recordings.insert(file.file_name().into_string().unwrap(), body);
    }

    let (mut left_out, mut added) = (BTreeSet::new(), BTreeSet::new());
    for (prefix, answers) in cases {
        let bodies: Vec<_> =
            recordings.extract_if(.., |name, _| name.starts_with(prefix)).map(|(_, body)| body).collect();
        assert!(!bodies.is_empty(), "no recording begins with {prefix}");
        let (real, ours) = (Shape::of(&bodies), Shape::of(answers));
        for (place, kinds) in &ours.0 {
            let recorded = real.0.get(place).filter(|recorded| !recorded.is_empty());
            assert!(recorded.is_none_or(|recorded| kinds.is_subset(recorded)), "{prefix}: {place} is {kinds:?}");
        }
        left_out.extend(real.beyond(&ours).map(str::to_owned));
        added.extend(ours.beyond(&real).map(str::to_owned));
    }
    assert!(recordings.is_empty(), "not compared: {:?}", recordings.keys());
    for (what, found, allowed) in [("left out", left_out, allowed.left_out), ("added", added, allowed.added)] {
        let allowed = allowed.split_whitespace().map(str::to_owned).collect();
        let unexpected: Vec<_> = found.symmetric_difference(&allowed).collect();
        assert!(unexpected.is_empty(), "wrongly {what}, or wrongly listed so: {unexpected:?}");
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn conformance_vra7_answers_have_the_recorded_shape() {
    let vra = Seven::in_world("");
    let template = vra.template("Three-tier");
    let Made { request, deployment, machine } = vra.provision("Three-tier");
    vra.advance(900);
    let submitted = vra.submit(&template).json();
    let running = vra.catalog(&format!("requests/{}", text(&submitted["id"])));
    let machines = [0, 2].map(|index| vra.catalog(&format!("resources/{}", text(&vra.look("/vms")[index]["id"]))));
    let missing = |path| vra.get(&format!("{CONSUMER}/{path}/{}", uuid::Uuid::nil())).json();
    vra.fault_next("error-500", "");
    let cases: &[(&str, &[Value])] = &[
        ("error-50505", &[missing("requests")]),
        ("error-20111", &[missing("requests")]),
        ("error-20116", &[missing("entitledCatalogItems")]),
        ("error-10101", &[missing("resources")]),
        ("error-90135", &[vra.try_login("").json()]),
        ("token", &[vra.try_login(&vra.env["VRA7_PASSWORD"]).json()]),
        ("subtenants", &[vra.read("/identity/api/tenants/lab/subtenants")]),
        ("catalog-item-views", &[vra.catalog("entitledCatalogItemViews")]),
        ("catalog-item", &[vra.catalog(&format!("entitledCatalogItems/{}", text(&template["catalogItemId"])))]),
        ("request-template", &[template]),
        ("request-resources", &[vra.catalog(&format!("requests/{request}/resources"))]),
        ("request-", &[submitted, running]),
        ("resource-views", &[vra.catalog(&format!("requests/{request}/resourceViews"))]),
        ("resource-machine", &machines),
        ("deployment", &[vra.catalog(&format!("deployments/{deployment}"))]),
        ("action-template-destroy", &[vra.action_template(&deployment, "Destroy")]),
        ("action-template-reconfigure", &[vra.action_template(&machine, "Reconfigure")]),
        ("action-body-scale-out", &[vra.action_template(&deployment, "Scale Out")]),
    ];
    for (name, answers) in &cases[..5] {
        assert_eq!(format!("error-{}", answers[0]["errors"][0]["code"]), *name);
    }
    hold("v7", &SEVEN, cases);
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn conformance_vra8_answers_have_the_recorded_shape() {
    let vra = Eight::in_world("server.collection = 'immediate'");
    let deployment = vra.provision("CentOS-dhcp", &json!({}));
    let read = vra.read(&format!("{deployment}?expand=resources&apiVersion=2019-01-15"));
    let pending = vra.act(&deployment, "Deployment.PowerOff", &json!({})).json();
    vra.advance(ACTION);
    let ended = vra.read(&format!("/deployment/api/requests/{}", text(&pending["id"])));
    let blueprints = vra.read("/blueprint/api/blueprints");
    let blueprint = vra.read(&text(&blueprints["content"][0]["selfLink"]));
    let cases: &[(&str, &[Value])] = &[
        ("projects", &[vra.read("/iaas/api/projects")]),
        ("project", &[vra.read(&format!("/iaas/api/projects/{}", vra.project()))]),
        ("catalog-items", &[vra.read("/catalog/api/items")]),
        ("catalog-item", &[vra.read(&vra.item("Three-tier"))]),
        ("catalog-request", &[vra.submit("CentOS-static", "other", &json!({})).json()]),
        ("blueprints", &[blueprints]),
        ("blueprint", &[blueprint]),
        ("deployment", &[read]),
        ("request-", &[pending, ended]),
        ("delete-response", &[vra.delete(&deployment).json()]),
    ];
    hold("v8", &EIGHT, cases);
}
