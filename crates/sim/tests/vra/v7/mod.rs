//! A client of vRA 7.

mod addresses;
mod day_two;
mod lists;
mod requests;

use std::ops::Deref;

use serde_json::{Value, json};

use crate::common::Reply;
use crate::lab::{Lab, PROVISION, row, text};

pub(crate) const CONSUMER: &str = "/catalog-service/api/consumer";

pub(crate) struct Seven(Lab);

/// The ids of what a request made, with its first machine.
pub(crate) struct Made {
    pub request: String,
    pub deployment: String,
    pub machine: String,
}

impl Deref for Seven {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl Seven {
    pub(crate) fn in_world(world: &str) -> Self {
        let mut vra = Self(Lab::start("vra7", world));
        vra.log_in();
        vra
    }

    pub(crate) fn log_in(&mut self) {
        self.0.token = text(&self.try_login(&self.env["VRA7_PASSWORD"]).expect(200).json()["id"]);
    }

    pub(crate) fn try_login(&self, password: &str) -> Reply {
        let (username, tenant) = (&self.env["VRA7_USERNAME"], &self.env["VRA7_TENANT"]);
        self.post("/identity/api/tokens", &json!({"username": username, "password": password, "tenant": tenant}))
    }

    /// Reads a path of the catalog service.
    #[track_caller]
    pub(crate) fn catalog(&self, path: &str) -> Value {
        self.read(&format!("{CONSUMER}/{path}"))
    }

    pub(crate) fn template(&self, item: &str) -> Value {
        let id = text(&row(&self.catalog("entitledCatalogItemViews")["content"], "name", item)["catalogItemId"]);
        self.catalog(&format!("entitledCatalogItems/{id}/requests/template"))
    }

    pub(crate) fn submit(&self, template: &Value) -> Reply {
        self.post(&format!("{CONSUMER}/entitledCatalogItems/{}/requests", text(&template["catalogItemId"])), template)
    }

    /// Requests an item as it comes, and returns the request's id.
    pub(crate) fn order(&self, item: &str) -> String {
        self.submit(&self.template(item)).request_id()
    }

    pub(crate) fn provision(&self, item: &str) -> Made {
        self.provision_from(&self.template(item))
    }

    #[track_caller]
    pub(crate) fn provision_from(&self, template: &Value) -> Made {
        let request = self.submit(template).request_id();
        self.advance(PROVISION);
        let machine = row(&self.views(&request), "resourceType", "Infrastructure.Virtual");
        Made { request, deployment: text(&machine["parentResourceId"]), machine: text(&machine["resourceId"]) }
    }

    pub(crate) fn views(&self, request: &str) -> Value {
        self.catalog(&format!("requests/{request}/resourceViews"))["content"].take()
    }

    /// Its `state` and `phase`.
    pub(crate) fn stage(&self, request: &str) -> [String; 2] {
        let request = self.catalog(&format!("requests/{request}"));
        ["state", "phase"].map(|key| text(&request[key]))
    }

    pub(crate) fn actions(&self, resource: &str) -> Value {
        self.catalog(&format!("resources/{resource}/actions"))["content"].take()
    }

    pub(crate) fn action_template(&self, resource: &str, name: &str) -> Value {
        let action = text(&row(&self.actions(resource), "name", name)["id"]);
        self.catalog(&format!("resources/{resource}/actions/{action}/requests/template"))
    }

    /// Sends an action's template, with its `data` as `edit` leaves it.
    pub(crate) fn act(&self, resource: &str, name: &str, edit: impl FnOnce(&mut Value)) -> Reply {
        let mut body = self.action_template(resource, name);
        edit(&mut body["data"]);
        self.post(&format!("{CONSUMER}/resources/{resource}/actions/{}/requests", text(&body["actionId"])), &body)
    }
}

impl Reply {
    /// The request that vRA 7 has accepted.
    #[track_caller]
    pub(crate) fn request_id(self) -> String {
        self.expect(201).header("location").rsplit('/').next().unwrap().to_owned()
    }
}
