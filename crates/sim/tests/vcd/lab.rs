//! A simulator with a logged-in client.

use std::ops::Deref;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;
use vmuster_sim::Clock;

use crate::bodies::{self, Body};
use crate::common::Served;
pub(crate) use crate::common::{Reply, send};

pub(crate) struct Lab {
    served: Served,
    pub token: String,
    pub api: &'static str,
    /// The hrefs of the first VDC, its first network, and the first template's VM.
    pub vdc: String,
    pub network: String,
    pub linux: String,
}

impl Deref for Lab {
    type Target = Served;

    fn deref(&self) -> &Served {
        &self.served
    }
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self::in_world("")
    }

    pub(crate) fn in_world(world: &str) -> Self {
        Self::start(world, &[], Clock::manual())
    }

    pub(crate) fn start(world: &str, arguments: &[&str], clock: Clock) -> Self {
        let served = Served::start("vcd", world.as_bytes(), arguments, clock).unwrap();
        let [token, vdc, network, linux] = Default::default();
        let mut lab = Self { served, token, api: "35.0", vdc, network, linux };
        lab.log_in();
        [lab.vdc, lab.network, lab.linux] =
            ["orgVdc", "orgVdcNetwork", "vm"].map(|kind| lab.query(kind, "").records("href").remove(0));
        lab
    }

    pub(crate) fn at(self, api: &'static str) -> Self {
        Self { api, ..self }
    }

    pub(crate) fn log_in(&mut self) {
        let reply = self.try_login("/cloudapi/1.0.0/sessions", &self.env["VCD_PASSWORD"]);
        reply.header("x-vmware-vcloud-access-token").clone_into(&mut self.token);
    }

    pub(crate) fn try_login(&self, path: &str, password: &str) -> Reply {
        let user = format!("{}@{}", self.env["VCD_USER"], self.env["VCD_ORG"]);
        send(self.anonymous(Method::POST, path).basic_auth(user, Some(password)))
    }

    /// `target` is an href, or a path from the root.
    pub(crate) fn url(&self, target: &str) -> reqwest::Url {
        reqwest::Url::parse(&self.env["VCD_URL"]).unwrap().join(target).unwrap()
    }

    pub(crate) fn anonymous(&self, method: Method, target: &str) -> RequestBuilder {
        self.http.request(method, self.url(target)).header("accept", format!("application/*;version={}", self.api))
    }

    pub(crate) fn request(&self, method: Method, target: &str) -> RequestBuilder {
        self.anonymous(method, target).bearer_auth(&self.token)
    }

    pub(crate) fn get(&self, target: &str) -> Reply {
        send(self.request(Method::GET, target))
    }

    pub(crate) fn delete(&self, target: &str) -> Reply {
        send(self.request(Method::DELETE, target))
    }

    /// `action` is `powerOn`, `suspend` and so on.
    pub(crate) fn power(&self, entity: &str, action: &str) -> Reply {
        send(self.request(Method::POST, &format!("{entity}/power/action/{action}")))
    }

    pub(crate) fn prepare(&self, entity: &str, body: &Body) -> RequestBuilder {
        self.request(body.method.clone(), &format!("{entity}/{}", body.part))
            .header("content-type", format!("application/vnd.vmware.vcloud.{}+xml", body.media))
            .body(body.xml.clone())
    }

    pub(crate) fn send(&self, entity: &str, body: &Body) -> Reply {
        send(self.prepare(entity, body))
    }

    pub(crate) fn query(&self, kind: &str, filter: &str) -> Reply {
        let filter: String = url::form_urlencoded::byte_serialize(filter.as_bytes()).collect();
        self.get(&format!("/api/query?type={kind}&filter={filter}"))
    }

    /// Lets the task that `reply` started end, and returns it.
    #[track_caller]
    pub(crate) fn finish(&self, reply: &Reply) -> Reply {
        assert!(matches!(reply.status, 201 | 202), "{}", reply.text);
        loop {
            let task = self.get(&reply.attribute("Task", "href"));
            if !matches!(task.attribute("Task", "status").as_str(), "queued" | "running") {
                return task;
            }
            self.advance(20);
        }
    }

    #[track_caller]
    pub(crate) fn succeed(&self, reply: &Reply) {
        let task = self.finish(reply);
        assert_eq!(task.attribute("Task", "status"), "success", "{}", task.text);
    }

    /// Composes a vApp on the first network with stopped VMs, and returns its href and theirs.
    pub(crate) fn vapp<const N: usize>(&self, name: &str, vms: [&str; N]) -> (String, [String; N]) {
        let items = vms.map(|vm| bodies::item(&self.linux, vm, &bodies::nics(&[("net", "POOL")]))).concat();
        let networks = bodies::networks(&self.network, "bridged");
        let content = format!("<InstantiationParams>{networks}</InstantiationParams>{items}");
        let reply = self.send(&self.vdc, &bodies::compose(name, &content));
        self.succeed(&reply);
        let href = reply.header("location").to_owned();
        let vms = self.get(&href).attributes("Vm", "href").try_into().unwrap();
        (href, vms)
    }

    /// The href of the one record of this name.
    pub(crate) fn href(&self, kind: &str, name: &str) -> String {
        self.query(kind, &format!("name=={name}")).records("href").remove(0)
    }

    /// The condition of the first VM of the first vApp.
    pub(crate) fn first_vm(&self) -> Value {
        self.look("/condition")["vapps"][0]["vms"][0].take()
    }

    pub(crate) fn last_task_seconds(&self) -> Value {
        let tasks = self.look("/tasks");
        let task = tasks.as_array().unwrap().last().unwrap();
        (task["ended_at"].as_f64().unwrap() - task["started_at"].as_f64().unwrap()).into()
    }
}

impl Reply {
    fn collect(&self, pick: impl Fn(roxmltree::Node) -> Option<String>) -> Vec<String> {
        roxmltree::Document::parse(&self.text).unwrap().descendants().filter_map(pick).collect()
    }

    pub(crate) fn attributes(&self, element: &str, name: &str) -> Vec<String> {
        self.collect(|node| node.attribute(name).filter(|_| node.tag_name().name() == element).map(str::to_owned))
    }

    #[track_caller]
    pub(crate) fn attribute(&self, element: &str, name: &str) -> String {
        let first = self.attributes(element, name).into_iter().next();
        first.unwrap_or_else(|| panic!("no {element}@{name} in {}", self.text))
    }

    pub(crate) fn texts(&self, element: &str) -> Vec<String> {
        self.collect(|node| (node.tag_name().name() == element).then(|| node.text().unwrap_or_default().to_owned()))
    }

    /// One attribute of each record of a query.
    pub(crate) fn records(&self, name: &str) -> Vec<String> {
        assert_eq!(self.status, 200, "{}", self.text);
        self.collect(|node| {
            node.attribute(name).filter(|_| node.tag_name().name().ends_with("Record")).map(str::to_owned)
        })
    }

    /// The error in a refusal or in a failed task, with the HTTP status that carried it.
    #[track_caller]
    pub(crate) fn assert_error(&self, status: u16, code: &str, words: &str) {
        let message = self.attribute("Error", "message");
        assert_eq!((self.status, self.attribute("Error", "minorErrorCode").as_str()), (status, code), "{message}");
        assert!(message.contains(words), "{message}");
    }
}
