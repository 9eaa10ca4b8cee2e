//! The methods of the protocol.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use crate::client::Call;
use crate::{Cause, Cpi, Error, Receipt};

/// As in BOSH's director.
const CREATE_ATTEMPTS: usize = 5;

pub type Properties = Map<String, Value>;
pub type Metadata = BTreeMap<String, String>;

/// The arguments of `create_vm`.
#[derive(Clone, Default)]
pub struct NewVm {
    pub agent_id: String,
    pub stemcell: String,
    /// The stemcell's `api_version`, where it is known.
    pub stemcell_version: Option<u32>,
    pub cloud_properties: Properties,
    pub networks: Properties,
    /// Disks that the VM should be able to reach.
    pub disks: Vec<String>,
    /// The manifest's. No error quotes it.
    pub env: Properties,
    /// Added to `env.bosh`.
    pub identity: Properties,
    /// The file to keep the answer in, for [`Cpi::recall_vm`].
    pub receipt: Option<PathBuf>,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Created")]
pub struct Vm {
    pub cid: String,
    /// By network. Only protocol 2 tells any.
    pub addresses: BTreeMap<String, IpAddr>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Cid(String);

impl TryFrom<String> for Cid {
    type Error = &'static str;

    fn try_from(cid: String) -> Result<Self, Self::Error> {
        if cid.is_empty() { Err("an id is empty") } else { Ok(Self(cid)) }
    }
}

/// Either form is taken in either version, because refusing one would lose a VM that exists.
#[derive(Deserialize)]
#[serde(untagged)]
enum Created {
    V1(Cid),
    V2(Cid, Value),
}

impl From<Created> for Vm {
    fn from(created: Created) -> Self {
        let (cid, networks) = match created {
            Created::V1(Cid(cid)) => (cid, Value::Null),
            Created::V2(Cid(cid), networks) => (cid, networks),
        };
        let address = |(name, network): (&String, &Value)| Some((name.clone(), network["ip"].as_str()?.parse().ok()?));
        Self { cid, addresses: networks.as_object().into_iter().flatten().filter_map(address).collect() }
    }
}

impl Cpi {
    pub async fn create_stemcell(&self, image: &str, cloud_properties: &Properties) -> Result<String, Error> {
        self.call("create_stemcell", json!([image, cloud_properties])).await.map(|Cid(cid)| cid)
    }

    /// Sizes are in MiB.
    pub async fn calculate_vm_cloud_properties(&self, cpu: u32, ram: u64, disk: u64) -> Result<Properties, Error> {
        self.call("calculate_vm_cloud_properties", json!([{ "cpu": cpu, "ram": ram, "ephemeral_disk_size": disk }]))
            .await
    }

    /// The one call that is ever repeated, and only when the CPI says that it may be.
    pub async fn create_vm(&self, vm: &NewVm) -> Result<Vm, Error> {
        let mut env = vm.env.clone();
        if let Value::Object(bosh) = env.entry("bosh").or_insert_with(|| json!({})) {
            bosh.extend(vm.identity.clone());
        }
        let call = Call {
            method: "create_vm",
            arguments: json!([vm.agent_id, vm.stemcell, vm.cloud_properties, vm.networks, vm.disks, env]),
            stemcell_version: vm.stemcell_version,
            private: vm.env.clone().into(),
            receipt: vm.receipt.clone(),
        };
        let mut outcome = self.send(&call).await;
        for _ in 1..CREATE_ATTEMPTS {
            match &outcome {
                Err(error @ Error { cause: Cause::Refused { ok_to_retry: true, .. }, .. })
                    if error.is("VMCreationFailed") =>
                {
                    outcome = self.send(&call).await;
                }
                _ => break,
            }
        }
        outcome
    }

    pub async fn recall_vm(&self, receipt: &Path) -> Result<Receipt<Vm>, Error> {
        self.recall("create_vm", receipt).await
    }

    pub async fn has_vm(&self, vm: &str) -> Result<bool, Error> {
        self.call("has_vm", json!([vm])).await
    }

    /// Some CPIs list the VM's own volumes too.
    pub async fn get_disks(&self, vm: &str) -> Result<Vec<String>, Error> {
        self.call("get_disks", json!([vm])).await.map(Option::unwrap_or_default)
    }

    pub async fn set_vm_metadata(&self, vm: &str, metadata: &Metadata) -> Result<(), Error> {
        self.act("set_vm_metadata", json!([vm, metadata])).await
    }

    pub async fn reboot_vm(&self, vm: &str) -> Result<(), Error> {
        self.act("reboot_vm", json!([vm])).await
    }

    pub async fn delete_vm(&self, vm: &str) -> Result<(), Error> {
        self.act("delete_vm", json!([vm])).await
    }

    /// Makes it where `vm` can reach it, and keeps the answer in `receipt` for [`Cpi::recall_disk`].
    pub async fn create_disk(
        &self,
        mib: u64,
        cloud_properties: &Properties,
        vm: Option<&str>,
        receipt: PathBuf,
    ) -> Result<String, Error> {
        let arguments = json!([mib, cloud_properties, vm]);
        let call = Call { method: "create_disk", arguments, receipt: Some(receipt), ..Call::default() };
        self.send(&call).await.map(|Cid(cid)| cid)
    }

    pub async fn recall_disk(&self, receipt: &Path) -> Result<Receipt<String>, Error> {
        self.recall("create_disk", receipt).await
    }

    pub async fn has_disk(&self, disk: &str) -> Result<bool, Error> {
        self.call("has_disk", json!([disk])).await
    }

    pub async fn set_disk_metadata(&self, disk: &str, metadata: &Metadata) -> Result<(), Error> {
        self.act("set_disk_metadata", json!([disk, metadata])).await
    }

    /// The hint that protocol 2 returns is for an agent, so it is dropped.
    pub async fn attach_disk(&self, vm: &str, disk: &str) -> Result<(), Error> {
        self.act("attach_disk", json!([vm, disk])).await
    }

    pub async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), Error> {
        self.act("detach_disk", json!([vm, disk])).await
    }

    pub async fn resize_disk(&self, disk: &str, mib: u64) -> Result<(), Error> {
        self.act("resize_disk", json!([disk, mib])).await
    }

    pub async fn delete_disk(&self, disk: &str) -> Result<(), Error> {
        self.act("delete_disk", json!([disk])).await
    }

    /// For methods that are said to return nothing, and in real CPIs return anything.
    async fn act(&self, method: &'static str, arguments: Value) -> Result<(), Error> {
        self.call(method, arguments).await.map(|IgnoredAny| ())
    }
}
