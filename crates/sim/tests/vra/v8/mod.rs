//! A client of vRA 8.

mod day_two;
mod lists;
mod login;
mod requests;

use std::ops::Deref;

use reqwest::Method;
use serde_json::{Value, json};

use crate::common::{Reply, send};
use crate::lab::{Lab, PROVISION, row, text};

pub(crate) const DEPLOYMENTS: &str = "/deployment/api/deployments";

pub(crate) struct Eight(Lab);

impl Deref for Eight {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl Eight {
    pub(crate) fn in_world(world: &str) -> Self {
        let mut lab = Lab::start("vra8", world);
        lab.token = lab.env["VMUSTER_SIM_ACCESS_TOKEN"].clone();
        Self(lab)
    }

    pub(crate) fn project(&self) -> &str {
        &self.env["VMUSTER_SIM_PROJECT_ID"]
    }

    /// The path of a catalog item.
    pub(crate) fn item(&self, name: &str) -> String {
        format!("/catalog/api/items/{}", text(&row(&self.read("/catalog/api/items")["content"], "name", name)["id"]))
    }

    pub(crate) fn submit(&self, item: &str, name: &str, inputs: &Value) -> Reply {
        let body = json!({"deploymentName": name, "projectId": self.project(), "inputs": inputs});
        self.post(&format!("{}/request", self.item(item)), &body)
    }

    /// Requests an item, and returns the path of its deployment.
    #[track_caller]
    pub(crate) fn order(&self, item: &str, name: &str, inputs: &Value) -> String {
        format!("{DEPLOYMENTS}/{}", text(&self.submit(item, name, inputs).expect(200).json()[0]["deploymentId"]))
    }

    #[track_caller]
    pub(crate) fn provision(&self, item: &str, inputs: &Value) -> String {
        let deployment = self.order(item, item, inputs);
        self.advance(PROVISION);
        deployment
    }

    /// Its own status, and its last request's.
    pub(crate) fn statuses(&self, deployment: &str) -> [String; 2] {
        let read = self.read(&format!("{deployment}?expand=lastRequest"));
        [&read["status"], &read["lastRequest"]["status"]].map(text)
    }

    pub(crate) fn resource(&self, deployment: &str, name: &str) -> Value {
        row(&self.read(&format!("{deployment}/resources"))["content"], "name", name)
    }

    /// `target` is the path of a deployment or a resource.
    pub(crate) fn act(&self, target: &str, action: &str, inputs: &Value) -> Reply {
        self.post(&format!("{target}/requests"), &json!({"actionId": action, "inputs": inputs}))
    }

    pub(crate) fn delete(&self, deployment: &str) -> Reply {
        send(self.request(Method::DELETE, deployment))
    }
}
