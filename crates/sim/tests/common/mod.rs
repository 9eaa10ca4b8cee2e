//! Any cloud, served inside the test's process, with an HTTPS client and its controls.

use std::collections::BTreeMap;
use std::time::Duration;

use clap::Parser;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use vmuster_sim::{Clock, Options, Simulation};

pub(crate) struct Served {
    pub simulation: Simulation,
    pub env: BTreeMap<&'static str, String>,
    pub http: Client,
    clock: Clock,
    _runtime: Runtime,
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Served {
    /// `world` is the content of a world file.
    pub(crate) fn start(cloud: &str, world: &[u8], arguments: &[&str], clock: Clock) -> anyhow::Result<Self> {
        let file = tempfile::NamedTempFile::with_suffix(".toml")?;
        fs_err::write(file.path(), world)?;
        let path = file.path().to_str().unwrap();
        let options = Options::parse_from([&["sim", cloud, "--world", path], arguments].concat());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let simulation = runtime.block_on(Simulation::start(&options, clock.clone()))?;
        let env = simulation.variables();
        let authority = Certificate::from_pem(&fs_err::read(&env["SSL_CERT_FILE"])?)?;
        let http = Client::builder().no_proxy().tls_certs_only([authority]).build()?;
        Ok(Self { simulation, env, http, clock, _runtime: runtime })
    }

    #[track_caller]
    pub(crate) fn assert_world_is_refused(cloud: &str, world: &[u8], complaint: &str) {
        let error = Self::start(cloud, world, &[], Clock::manual()).err().expect(complaint).to_string();
        assert!(error.contains(".toml") && error.contains(complaint), "{error}");
    }

    pub(crate) fn advance(&self, seconds: u64) {
        self.clock.advance(Duration::from_secs(seconds));
    }

    pub(crate) fn control(&self, method: Method, path: &str, body: &Value) -> Reply {
        send(self.http.request(method, format!("{}{path}", self.env["VMUSTER_SIM"])).json(body))
    }

    pub(crate) fn look(&self, path: &str) -> Value {
        self.control(Method::GET, path, &Value::Null).json()
    }

    /// One key of each object in a list of the controls.
    pub(crate) fn column(&self, path: &str, key: &str) -> Value {
        column(&self.look(path), key)
    }

    pub(crate) fn fault_next(&self, kind: &str, path: &str) {
        let body = json!({ "kind": kind, "path": path, "count": 1 });
        assert_eq!(self.control(Method::POST, "/faults/next", &body).status, 200);
    }
}

/// One key of each object in a list.
#[track_caller]
pub(crate) fn column(list: &Value, key: &str) -> Value {
    list.as_array().expect("a list").iter().map(|object| object[key].clone()).collect()
}

pub(crate) fn send(request: RequestBuilder) -> Reply {
    let response = request.send().unwrap();
    Reply { status: response.status().as_u16(), headers: response.headers().clone(), text: response.text().unwrap() }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}
