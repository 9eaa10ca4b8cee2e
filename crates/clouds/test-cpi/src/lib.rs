//! A strict BOSH CPI for tests, and the handle by which a test steers it. It shares no code with our client.
//!
//! Its cloud is the folder of the link that it is run by. The handle panics where it fails, as a test should.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};

pub mod folder;

use folder::Folder;

/// Cargo builds a package's executables for its own tests alone, so this asks for it.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["build", "--quiet", "--offline", "--message-format=json-render-diagnostics", "--bin=test-cpi"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output().expect("cargo runs");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).expect("the test CPI builds")
});

/// What one call does.
#[derive(Clone, Debug)]
pub enum Effect {
    /// What it would do anyway, so that the next effect is for a later call.
    Succeed,
    /// Changes nothing, and answers with an error whose type is `Bosh::Clouds::` and `kind`.
    Fail { kind: &'static str, message: String, ok_to_retry: bool },
    /// Waits for [`TestCpi::release`], then works. If the folder is removed first, it ends.
    HoldBefore,
    /// Works, then waits likewise before it answers.
    HoldAfter,
    /// Works, then ends without an answer.
    Die,
    /// Changes nothing, and prints this in place of an answer.
    Print(String),
}

impl Effect {
    /// A `CloudError`.
    pub fn fail(message: &str) -> Self {
        Self::Fail { kind: "CloudError", message: message.to_owned(), ok_to_retry: false }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub arguments: Vec<Value>,
    pub context: Value,
    pub api_version: Option<u64>,
}

pub struct TestCpi {
    folder: Folder,
    path: PathBuf,
}

impl TestCpi {
    /// An empty cloud in a new folder, whose CPI speaks protocol 1 or 2. It takes any stemcell id.
    pub fn new(folder: &Path, api_version: u32) -> Self {
        let cpi = Self { folder: Folder(folder.to_owned()), path: folder.join("cpi") };
        fs::create_dir_all(folder).expect("the folder can be made");
        cpi.folder.put("settings", "api_version", &json!(api_version));
        #[cfg(unix)]
        std::os::unix::fs::symlink(&*EXECUTABLE, &cpi.path).expect("the folder is new");
        cpi
    }

    /// What to run. It finds its cloud by this path, so the link must not be resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Queues an effect for a coming call of `method`. Each is used once, in order.
    pub fn on(&self, method: &str, effect: Effect) {
        let effect = match effect {
            Effect::Succeed => json!("succeed"),
            Effect::Fail { kind, message, ok_to_retry } => {
                json!({ "error": { "type": format!("Bosh::Clouds::{kind}"), "message": message, "ok_to_retry": ok_to_retry } })
            }
            Effect::HoldBefore => json!("hold before"),
            Effect::HoldAfter => json!("hold after"),
            Effect::Die => json!("die"),
            Effect::Print(text) => json!({ "print": text }),
        };
        let _lock = self.folder.lock();
        let mut queue = self.folder.list("effects", method);
        queue.push(effect);
        self.folder.put("effects", method, &queue.into());
    }

    /// Drops the effects that are still queued.
    pub fn calm(&self) {
        self.all("effects").keys().for_each(|method| self.folder.remove("effects", method));
    }

    /// From now on, `method` is not implemented.
    pub fn without(&self, method: &str) {
        self.folder.put("lacking", method, &json!(true));
    }

    /// How many calls are being held.
    pub fn held(&self) -> usize {
        self.all("held").len()
    }

    /// Lets the calls that are being held go on.
    pub fn release(&self) {
        self.all("held").keys().for_each(|call| self.folder.remove("held", call));
    }

    /// Every well-formed call so far, in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        let _lock = self.folder.lock();
        let log = fs::read(self.folder.calls()).unwrap_or_default();
        let call = |request: Value| Call {
            method: request["method"].as_str().unwrap_or_default().to_owned(),
            arguments: request["arguments"].as_array().cloned().unwrap_or_default(),
            context: request["context"].clone(),
            api_version: request["api_version"].as_u64(),
        };
        serde_json::Deserializer::from_slice(&log)
            .into_iter()
            .map(|line| call(line.expect("the log is JSON")))
            .collect()
    }

    /// By id: `agent_id`, `stemcell`, `cloud_properties`, `networks`, `env`, `metadata`, and `disks` with their ids.
    pub fn vms(&self) -> BTreeMap<String, Value> {
        self.all("vms")
    }

    /// By id: `size`, `cloud_properties`, `metadata`, and `vm`, which is null unless it is attached.
    pub fn disks(&self) -> BTreeMap<String, Value> {
        self.all("disks")
    }

    /// By id: the `size` of the image, and `cloud_properties`.
    pub fn stemcells(&self) -> BTreeMap<String, Value> {
        self.all("stemcells")
    }

    /// Removes a VM or a disk behind its owner's back.
    pub fn lose(&self, cid: &str) {
        let _lock = self.folder.lock();
        self.folder.remove_vm(cid);
        self.folder.detach(cid);
        self.folder.remove("disks", cid);
    }

    fn all(&self, kind: &str) -> BTreeMap<String, Value> {
        let _lock = self.folder.lock();
        let entries = fs::read_dir(self.folder.0.join(kind)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter_map(|name| self.folder.get(kind, &name).map(|value| (name, value))).collect()
    }
}
