//! Looking at the simulated cloud, and changing it behind the client's back.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Group, Peaks, Simulator, Stats, Task, Vm};
use crate::wait_for;

static HTTP: LazyLock<Client> = LazyLock::new(|| {
    let builder = Client::builder().no_proxy().tls_certs_only([]);
    builder.build().expect("a plain HTTP client")
});

impl Simulator {
    pub fn stats(&self) -> Result<Stats> {
        self.get("/stats")
    }

    /// The simulated seconds since the simulator's start.
    pub fn now(&self) -> Result<f64> {
        self.get::<Value>("/stats")?["seconds"].as_f64().context("/stats has no `seconds`")
    }

    pub fn peaks(&self) -> Result<Peaks> {
        self.get("/stats")
    }

    /// Everything that a client can change, in a form that is equal for clouds that hold the same.
    pub fn condition(&self) -> Result<Value> {
        self.get("/condition")
    }

    /// The part of the condition about the VM `name` of the vApp `group`.
    pub fn vm_condition(&self, group: &str, name: &str) -> Result<Value> {
        let named = |list: &Value, name: &str| list.as_array()?.iter().find(|item| item["name"] == name).cloned();
        let vapp = named(&self.condition()?["vapps"], group);
        vapp.and_then(|vapp| named(&vapp["vms"], name)).with_context(|| format!("{group} has no VM named {name}"))
    }

    /// Changes the clock's speed from now on. Workspaces must connect again to learn of it.
    pub fn set_speed(&mut self, speed: u32) -> Result<()> {
        self.change(Method::PUT, "/speed", Some(&json!({"speed": speed})))?;
        self.env = self.get("/env")?;
        Ok(())
    }

    /// Sorted by name.
    pub fn vms(&self) -> Result<Vec<Vm>> {
        let mut vms: Vec<Vm> = self.get("/vms")?;
        vms.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(vms)
    }

    /// The VM of that name, of which there must be exactly one.
    pub fn vm(&self, name: &str) -> Result<Vm> {
        let named: Vec<_> = self.vms()?.into_iter().filter(|vm| vm.name == name).collect();
        match <[Vm; 1]>::try_from(named) {
            Ok([vm]) => Ok(vm),
            Err(named) => bail!("the cloud has {} VMs named {name}", named.len()),
        }
    }

    pub fn groups(&self) -> Result<Vec<Group>> {
        self.get("/groups")
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.get::<Vec<Value>>("/groups")?.is_empty() && self.get::<Vec<Value>>("/vms")?.is_empty())
    }

    /// Oldest first.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.get("/tasks")
    }

    /// Waits until the cloud has accepted a task of this kind, and returns the first.
    pub fn wait_for_task(&self, operation: &str) -> Result<Task> {
        wait_for(&format!("a {operation} task"), || {
            let mut tasks = self.tasks()?.into_iter();
            Ok(tasks.find(|task| task.operation == operation))
        })
    }

    pub fn wait_until_idle(&self) -> Result<()> {
        wait_for("every task to end", || {
            let is_busy = |task: &Task| matches!(task.status.as_str(), "queued" | "running");
            Ok((!self.tasks()?.iter().any(is_busy)).then_some(()))
        })
    }

    /// Applies a change such as `{"power": "off"}`.
    pub fn patch_vm(&self, name: &str, change: &Value) -> Result<()> {
        self.change(Method::PATCH, &named("vms", name), Some(change))
    }

    pub fn delete_vm(&self, name: &str) -> Result<()> {
        self.change(Method::DELETE, &named("vms", name), None)
    }

    pub fn delete_group(&self, name: &str) -> Result<()> {
        self.change(Method::DELETE, &named("groups", name), None)
    }

    pub fn cancel(&self, task: &Task) -> Result<()> {
        self.change(Method::POST, &format!("/tasks/{}/cancel", task.id), None)
    }

    pub fn abort(&self, task: &Task) -> Result<()> {
        self.change(Method::POST, &format!("/tasks/{}/abort", task.id), None)
    }

    /// Replaces every fault's rate with those given, such as `{"busy": 0.2}`.
    pub fn set_faults(&self, rates: &Value) -> Result<()> {
        self.change(Method::PUT, "/faults", Some(rates))
    }

    /// Strikes the next `count` requests whose method and path contain `request`.
    pub fn fault_next(&self, kind: &str, request: &str, count: u32) -> Result<()> {
        let rule = json!({"kind": kind, "path": request, "count": count});
        self.change(Method::POST, "/faults/next", Some(&rule))
    }

    /// How often each kind of fault has struck.
    pub fn faults_struck(&self) -> Result<BTreeMap<String, u32>> {
        self.get("/faults")
    }

    /// Stops one request at a moment such as `{"tasks": 2, "requests": 1}`. Null lets it go.
    pub fn hold(&self, moment: &Value) -> Result<()> {
        self.change(Method::PUT, "/hold", Some(moment))
    }

    pub fn is_holding(&self) -> Result<bool> {
        self.get("/hold")
    }

    /// Any view of the controls, such as `/vms`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let body = self.send(Method::GET, path, None)?.text()?;
        serde_json::from_str(&body).with_context(|| format!("{path} answered {body}"))
    }

    pub(crate) fn change(&self, method: Method, path: &str, body: Option<&Value>) -> Result<()> {
        self.send(method, path, body).map(drop)
    }

    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response> {
        let mut request = HTTP.request(method, format!("{}{path}", self.controls));
        if let Some(body) = body {
            request = request.json(body);
        }
        succeed(request, path)
    }

    pub(crate) fn post_text(&self, path: &str, text: &str) -> Result<()> {
        succeed(HTTP.post(format!("{}{path}", self.controls)).body(text.to_owned()), path).map(drop)
    }
}

fn succeed(request: RequestBuilder, path: &str) -> Result<Response> {
    let response = request.send()?;
    let status = response.status();
    ensure!(status.is_success(), "{path} answered {status}: {}", response.text()?);
    Ok(response)
}

fn named(collection: &str, name: &str) -> String {
    format!("/{collection}/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}
