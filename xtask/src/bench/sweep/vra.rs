//! The inputs on vRealize Automation.

use serde_json::{Value, json};
use vmuster_testkit::vra::Version;
use vmuster_testkit::{Config, merged};

use super::subject::{Cloud, DATA_SOURCES, Peer, Subject};

/// Addresses show at once, since only vmuster would wait for them.
const fn subject(cloud: Cloud, kind: &'static str, unit: &'static str) -> Subject {
    Subject { world: |_| "server.collection = 'immediate'".to_owned(), ..Subject::new(cloud, kind, unit) }
}

pub(super) const SUBJECTS: &[Subject] = &[
    Subject {
        sizes: &[1, 29],
        growth_from: 37,
        arguments: three_tiers_on_7,
        ..subject(Cloud::Vra7, "vra7_deployment", "web servers in one deployment")
    },
    Subject {
        sizes: &[9],
        arguments: |size, edition| merged(three_tiers_on_7(2, edition), json!({"count": size})),
        ..subject(Cloud::Vra7, "vra7_deployment", "deployments")
    },
    Subject {
        // The official 0.5.0 updates only the machines on the first page of 20.
        sizes: &[1, 13],
        growth_from: 37,
        peer: Peer::LacksImport,
        arguments: |size, edition| merged(tiers_as_map(size, edition), json!({"catalog_item_name": "Three-tier"})),
        ..subject(Cloud::Vra7Legacy, "vra7_deployment", "web servers in one deployment")
    },
    Subject {
        sizes: &[],
        peer: Peer::LacksType,
        arguments: |size, edition| {
            merged(tiers_as_map(2, edition), json!({"count": size, "catalog_name": "Three-tier"}))
        },
        ..subject(Cloud::Vra7Legacy, "vra7_resource", "deployments")
    },
    Subject {
        sizes: &[1, 29],
        growth_from: 37,
        base: |_| catalog_on_8(),
        arguments: three_tiers_on_8,
        ..subject(Cloud::Vra8, "vra_deployment", "web servers in one deployment")
    },
    Subject {
        sizes: &[9],
        base: |_| catalog_on_8(),
        arguments: |size, edition| {
            merged(three_tiers_on_8(2, edition), json!({"count": size, "name": "shop-${count.index}"}))
        },
        ..subject(Cloud::Vra8, "vra_deployment", "deployments")
    },
    Subject {
        sizes: &[1, 23],
        base: |_| Version::Seven.config("CentOS-static", json!({})),
        arguments: |_, _| json!({"vra7_deployment": {"id": "${vra7_deployment.it.id}"}}),
        ..subject(Cloud::Vra7, DATA_SOURCES, "reads of each")
    },
    Subject {
        sizes: &[1, 23],
        base: |_| Version::Eight.config("CentOS-static", json!({})),
        arguments: |_, _| {
            json!({
                "vra_blueprint": {"name": "Three-tier"},
                "vra_catalog_item": {"name": "Three-tier"},
                "vra_deployment": {"name": "it"},
                "vra_project": {"name": "lab"},
            })
        },
        ..subject(Cloud::Vra8, DATA_SOURCES, "reads of each")
    },
];

/// The update resizes only the application servers, as the official provider takes over a minute for each machine.
fn three_tiers_on_7(size: u32, edition: u32) -> Value {
    let tier =
        |name, machines, cpus| json!({"component_name": name, "cluster": machines, "configuration": {"cpu": cpus}});
    let tiers = [tier("web", size, 1), tier("app", size.div_ceil(10), 1 + edition), tier("db", 1, 1)];
    json!({"catalog_item_name": "Three-tier", "resource_configuration": tiers})
}

fn tiers_as_map(size: u32, edition: u32) -> Value {
    json!({"resource_configuration": {"web._cluster": size, "app.cpu": 1 + edition}})
}

fn catalog_on_8() -> Config {
    Config::default()
        .with_data("vra_project.lab", json!({"name": "lab"}))
        .with_data("vra_catalog_item.item", json!({"name": "Three-tier"}))
}

fn three_tiers_on_8(size: u32, edition: u32) -> Value {
    json!({
        "name": "shop",
        "project_id": "${data.vra_project.lab.id}",
        "catalog_item_id": "${data.vra_catalog_item.item.id}",
        "inputs": {"web_count": size, "cpu": 1 + edition},
    })
}
