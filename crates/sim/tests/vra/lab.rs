//! A simulator of either generation, with a logged-in client.

use std::ops::Deref;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};
use vmuster_sim::Clock;

use crate::common::{Reply, Served, send};

/// The typical profile, in seconds.
pub(crate) const PROVISION: u64 = 300;
pub(crate) const ACTION: u64 = 60;
pub(crate) const DESTROY: u64 = 90;

pub(crate) struct Lab {
    served: Served,
    pub url: String,
    pub token: String,
}

impl Deref for Lab {
    type Target = Served;

    fn deref(&self) -> &Served {
        &self.served
    }
}

impl Lab {
    /// Not logged in.
    pub(crate) fn start(cloud: &str, world: &str) -> Self {
        let served = Served::start(cloud, world.as_bytes(), &[], Clock::manual()).unwrap();
        let url = served.env[if cloud == "vra7" { "VRA7_HOST" } else { "VRA_URL" }].clone();
        Self { served, url, token: String::new() }
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path))
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> Value {
        self.get(path).expect(200).json()
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> Reply {
        send(self.request(Method::POST, path).json(body))
    }

    #[track_caller]
    pub(crate) fn set_rules(&self, rules: &Value) {
        self.control(Method::PUT, "/rules", rules).expect(200);
    }

    #[track_caller]
    pub(crate) fn patch_vm(&self, name: &str, change: &Value) {
        self.control(Method::PATCH, &format!("/vms/{name}"), change).expect(200);
    }

    /// `answer` is `approve` or `reject`.
    pub(crate) fn decide(&self, request: &str, answer: &str) -> Reply {
        self.control(Method::POST, &format!("/requests/{request}/{answer}"), &json!({}))
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn assert_error(&self, status: u16, words: &str) {
        assert!(self.status == status && self.text.contains(words), "{}: {}", self.status, self.text);
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// The first object in a list whose `key` has this value.
#[track_caller]
pub(crate) fn row(list: &Value, key: &str, value: &str) -> Value {
    let found = list.as_array().into_iter().flatten().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no {key} is {value} in {list}")).clone()
}
