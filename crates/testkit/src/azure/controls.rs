//! Looking at the simulated Azure, and changing it as another user would.

use std::collections::BTreeMap;

use anyhow::Result;
use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{CertificateParams, KeyPair, PKCS_RSA_SHA256};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::Simulator;
use crate::simulator::Power;

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Vm {
    pub id: String,
    pub name: String,
    pub group: String,
    pub zone: Option<String>,
    pub power: Power,
    /// Such as `running`, `stopped` or `deallocated`. None until it has been provisioned.
    pub power_state: Option<String>,
    /// Its provisioning state, such as `Succeeded`.
    pub state: String,
    pub size: String,
    pub cpus: u32,
    pub memory: u32,
    pub ips: Vec<String>,
    pub public_ips: Vec<String>,
    pub data_disks: Vec<DataDisk>,
    pub tags: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct DataDisk {
    pub lun: u32,
    pub name: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    /// In simulated seconds.
    pub at: f64,
    pub method: String,
    pub path: String,
    /// Decoded, and without the API version.
    pub query: String,
    pub if_match: Option<String>,
    pub status: u16,
}

impl Simulator {
    /// Sorted by group and name.
    pub fn azure_vms(&self) -> Result<Vec<Vm>> {
        self.get("/vms")
    }

    /// Every resource as a GET would show it, groups, subnets and rules included.
    pub fn azure_resources(&self) -> Result<Vec<Value>> {
        self.get("/resources")
    }

    /// Oldest first.
    pub fn azure_requests(&self) -> Result<Vec<Request>> {
        self.get("/log")
    }

    pub fn arm_get(&self, id: &str) -> Result<Value> {
        self.get(&format!("/arm{id}"))
    }

    /// Like the other writes here, it ends at once and is not counted.
    pub fn arm_put(&self, id: &str, body: &Value) -> Result<()> {
        self.change(Method::PUT, &format!("/arm{id}"), Some(body))
    }

    pub fn arm_patch(&self, id: &str, body: &Value) -> Result<()> {
        self.change(Method::PATCH, &format!("/arm{id}"), Some(body))
    }

    pub fn arm_delete(&self, id: &str) -> Result<()> {
        self.change(Method::DELETE, &format!("/arm{id}"), None)
    }

    /// Lets the application log in with this certificate's key.
    pub fn register_certificate(&self, pem: &str) -> Result<()> {
        self.post_text("/certificates", pem)
    }

    /// Makes and registers one, and returns it with its key as PKCS#12.
    pub fn new_certificate(&self, password: &str) -> Result<Vec<u8>> {
        let key = KeyPair::generate_for(&PKCS_RSA_SHA256)?;
        let certificate = CertificateParams::default().self_signed(&key)?;
        self.register_certificate(&certificate.pem())?;
        let (key, certificate) =
            (PrivateKey::from_der(&key.serialize_der())?, Certificate::from_der(certificate.der())?);
        let mut store = KeyStore::new();
        store.add_entry("lab", KeyStoreEntry::PrivateKeyChain(PrivateKeyChain::new(vec![1], key, [certificate])));
        Ok(store.writer(password).encryption_iterations(1).mac_iterations(1).write()?)
    }
}
