//! The cloud on disk, as the executable and the handle share it: a JSON file for each thing, so no call reads them all.

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::Value;

pub struct Folder(pub PathBuf);

impl Folder {
    /// Held until the file is dropped.
    pub fn lock(&self) -> File {
        let file = File::create(self.0.join("lock")).expect("the cloud's folder is there");
        file.lock().expect("the folder can be locked");
        file
    }

    /// The log of requests, one to a line.
    pub fn calls(&self) -> PathBuf {
        self.0.join("calls.jsonl")
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.file(kind, name)).ok()?).ok()
    }

    pub fn list(&self, kind: &str, name: &str) -> Vec<Value> {
        self.get(kind, name).and_then(|list| list.as_array().cloned()).unwrap_or_default()
    }

    /// All at once, as the caller may be killed.
    pub fn put(&self, kind: &str, name: &str, value: &Value) {
        _ = fs::create_dir(self.0.join(kind));
        let draft = self.0.join(format!("draft-{}-{kind}", std::process::id()));
        fs::write(&draft, value.to_string())
            .and_then(|()| fs::rename(draft, self.file(kind, name)))
            .expect("it is written");
    }

    /// Does nothing if there is no such thing.
    pub fn update(&self, kind: &str, name: &str, change: impl FnOnce(&mut Value)) {
        if let Some(mut value) = self.get(kind, name) {
            change(&mut value);
            self.put(kind, name, &value);
        }
    }

    pub fn remove(&self, kind: &str, name: &str) {
        _ = fs::remove_file(self.file(kind, name));
    }

    /// Frees its addresses and disks.
    pub fn remove_vm(&self, cid: &str) {
        let Some(vm) = self.get("vms", cid) else { return };
        for address in addresses(&vm["networks"]) {
            self.remove("addresses", &address);
        }
        for disk in vm["disks"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            self.detach(disk);
        }
        self.remove("vms", cid);
    }

    pub fn detach(&self, disk: &str) {
        let mut holder = Value::Null;
        self.update("disks", disk, |disk| holder = disk["vm"].take());
        if let Some(vm) = holder.as_str() {
            self.update("vms", vm, |vm| vm["disks"].as_array_mut().expect("a VM has disks").retain(|its| its != disk));
        }
    }

    fn file(&self, kind: &str, name: &str) -> PathBuf {
        self.0.join(kind).join(name.replace('/', "%2F"))
    }
}

/// The names under which a VM's addresses are held.
pub fn addresses(networks: &Value) -> Vec<String> {
    let networks = networks.as_object().into_iter().flatten();
    networks.filter_map(|(name, network)| Some(format!("{} on {name}", network["ip"].as_str()?))).collect()
}
