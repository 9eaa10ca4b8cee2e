//! What a manifest says of a job's links.

use std::collections::BTreeMap;

use vmuster_document::{Field, Fields};

use super::cloud::Cloud;
use super::values::{properties, texts};
use crate::{Consumes, CustomProvider, Provides};

pub(super) fn provides(job: Fields) -> BTreeMap<String, Provides> {
    each_link(job, "provides", |link| {
        let origin = link.origin.clone();
        if is_off(link) {
            return Some(Provides::Off { origin });
        }
        let fields = link.fields("a provided link", &["as", "shared", "aliases"])?;
        fields.refuse("aliases", "there is no DNS server: remove them");
        // It only permits what `deployment` would ask for, and that is refused.
        fields.boolean("shared");
        Some(Provides::On { alias: fields.text("as"), origin })
    })
}

pub(super) fn consumes(job: Fields, deployment: &str, cloud: &Cloud) -> BTreeMap<String, Consumes> {
    const BY_HAND: [&str; 3] = ["instances", "address", "properties"];
    const BY_PROVIDER: [&str; 4] = ["from", "network", "deployment", "ip_addresses"];
    each_link(job, "consumes", |link| {
        let origin = link.origin.clone();
        if is_off(link) {
            return Some(Consumes::Off { origin });
        }
        if BY_HAND.iter().any(|key| link.node.get(key).is_some()) {
            let fields = link.fields("a link given by hand", &BY_HAND)?;
            let instances = fields.list("instances");
            let instances = instances.iter().filter_map(|item| Some(item.map()?.whole.resolved()?.to_json())).collect();
            let (address, properties) = (fields.text("address"), properties(fields, "properties"));
            return Some(Consumes::Manual { address, instances, properties, origin });
        }
        let fields = link.fields("a consumed link", &[&BY_PROVIDER[..], &BY_HAND].concat())?;
        if fields.text("deployment").is_some_and(|name| name != deployment) {
            fields
                .refuse("deployment", "links do not cross deployments: give its `instances` and `properties` by hand");
        }
        if fields.boolean("ip_addresses") == Some(false) {
            fields.refuse("ip_addresses", "there is no DNS server, so links always hold IP addresses");
        }
        let network = fields.get("network").and_then(|name| cloud.networks.find(name).and_then(|_| name.text()));
        Some(Consumes::Provider { from: fields.text("from"), network, origin })
    })
}

pub(super) fn custom_provider(item: Field) -> Option<CustomProvider> {
    let fields = item.fields("a custom provider", &["name", "type", "properties"])?;
    let [name, kind] = ["name", "type"].map(|key| fields.require(key)?.text());
    let properties = texts(fields, "properties");
    Some(CustomProvider { name: name?, kind: kind?, properties, origin: item.origin.clone() })
}

fn each_link<T>(job: Fields, key: &str, read: impl Fn(Field) -> Option<T>) -> BTreeMap<String, T> {
    let links = job.get(key).and_then(|field| field.map());
    links.iter().flat_map(Fields::entries).filter_map(|(name, link)| Some((name, read(link)?))).collect()
}

fn is_off(link: Field) -> bool {
    link.node.is_null() || link.node.as_str() == Some("nil")
}
