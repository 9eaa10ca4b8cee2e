//! Adds to the subscription what a rehearsed configuration takes to exist.

use axum::body::Bytes;
use axum::http::{Method, Request};
use serde_json::{Value, json};

use super::location_name;
use crate::azure::http::segments;
use crate::azure::id::{Id, Kind, SUBSCRIPTION, type_in};
use crate::azure::json::{Document, without_nulls};
use crate::azure::sizes::Size;
use crate::azure::{Azure, shape};
use crate::improvised::MadeUp;

/// Where a resource is until something in another location refers to it.
const FIRST_LOCATION: &str = "westeurope";

impl Azure {
    /// Provides the location, size, image, group and resources that a request names, and moves its ids to this
    /// subscription.
    pub(crate) fn improvise_for_request(&mut self, request: &mut Request<Bytes>, made: &mut MadeUp) -> Option<()> {
        let path = format!("/{}", segments(request.uri().path().split('/')).ok()?.join("/"));
        if type_in(&path).is_some_and(|kind| kind.eq_ignore_ascii_case("Microsoft.Compute/diskEncryptionSets")) {
            self.outside.improvise_id(&path, made);
        }
        let target = Id::parse(&path).filter(|_| [Method::PUT, Method::PATCH].contains(request.method()))?;
        let mut body: Value = serde_json::from_slice(request.body()).ok()?;
        let mut referred = Vec::new();
        adopt_ids(&mut body, &mut referred);
        *request.body_mut() = body.to_string().into();
        self.outside.improvise(&shape::check(target.kind, body.clone()).ok()?, made);

        let location = body.text("location").map(location_name);
        if let Some(location) = location.as_ref().filter(|name| !self.world.locations.contains_key(*name)) {
            made.note("location", location);
            self.world.locations.insert(location.clone(), ["1", "2", "3"].map(Into::into).into());
        }
        if let Some(name) = body.text("properties.hardwareProfile.vmSize").filter(|it| self.world.size(it).is_none()) {
            made.note("size", name);
            self.world.sizes.push(Size { name: name.into(), cpus: 16, memory: 65_536, data_disks: 32 });
        }
        if target.kind != Kind::Group {
            self.improvise_resource(&Id::of_group(&target.group), made);
        }
        for id in referred.iter().filter(|id| id.root().key() != target.root().key()) {
            let (exists, root) = (self.improvise_resource(id, made).is_some(), id.root().key());
            if let Some(location) = location.as_ref().filter(|_| exists && self.improvised.contains(&root)) {
                self.store.edit(&root).doc["location"] = json!(location);
            }
        }
        Some(())
    }

    pub(in crate::azure) fn improvise_resource(&mut self, id: &Id, made: &mut MadeUp) -> Option<()> {
        if self.store.get(&id.key()).is_some() {
            return Some(());
        }
        let properties = match id.kind {
            Kind::Group => Value::Null,
            Kind::SecurityGroup | Kind::AvailabilitySet => json!({}),
            Kind::PublicIp => json!({"publicIPAllocationMethod": "Static"}),
            Kind::Network => {
                json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"]}})
            }
            Kind::Subnet => {
                json!({"addressPrefix": format!("100.{}.0.0/16", 64 + self.store.children(&id.root()).len())})
            }
            Kind::Rule | Kind::Nic | Kind::Disk | Kind::Vm => return None,
        };
        if id.kind != Kind::Group {
            self.improvise_resource(&if id.parent.is_some() { id.root() } else { Id::of_group(&id.group) }, made)?;
        }
        let mut body = json!({"properties": properties, "location": id.parent.is_none().then_some(FIRST_LOCATION)});
        match id.kind {
            Kind::PublicIp => body["sku"] = json!({"name": "Standard"}),
            Kind::AvailabilitySet => {
                body["sku"] = json!({"name": "Aligned"});
                body["properties"] = json!({"platformFaultDomainCount": 2, "platformUpdateDomainCount": 5});
            }
            _ => {}
        }
        let written = self.put(id, without_nulls(body)).ok()?;
        self.settle(written);
        self.improvised.insert(id.key());
        made.note(id.kind.collection(), &id.name);
        Some(())
    }
}

/// Puts every id in this subscription, and collects those of the simulated types.
fn adopt_ids(value: &mut Value, found: &mut Vec<Id>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| adopt_ids(item, found)),
        Value::Object(members) => {
            let rest = |id: &Value| Some(id.as_str()?.strip_prefix("/subscriptions/")?.split_once('/')?.1.to_owned());
            let own = members.get("id").and_then(rest).map(|rest| format!("/subscriptions/{SUBSCRIPTION}/{rest}"));
            if let Some(id) = own.as_deref().and_then(Id::parse) {
                members.insert("id".into(), own.into());
                found.push(id);
            }
            members.values_mut().for_each(|member| adopt_ids(member, found));
        }
        _ => {}
    }
}
