//! The management certificate that the subscription has from the start.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{CertificateParams, KeyPair};
use rustls::pki_types::CertificateDer;

use crate::azure::id::SUBSCRIPTION;

pub(crate) struct Management {
    pub der: CertificateDer<'static>,
    /// The certificate and its key.
    pub pem: String,
    pkcs12: Vec<u8>,
}

impl Management {
    pub(super) fn new() -> anyhow::Result<Self> {
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::default().self_signed(&key)?;
        let chain = [Certificate::from_der(certificate.der())?];
        let chain = PrivateKeyChain::new(vec![1], PrivateKey::from_der(&key.serialize_der())?, chain);
        let mut store = KeyStore::new();
        store.add_entry("management", KeyStoreEntry::PrivateKeyChain(chain));
        Ok(Self {
            der: certificate.der().clone(),
            pem: certificate.pem() + &key.serialize_pem(),
            pkcs12: store.writer("").encryption_iterations(1).mac_iterations(1).write()?,
        })
    }

    /// A `.publishsettings` file on one line.
    pub(crate) fn publish_settings(&self, url: &str) -> String {
        let certificate = BASE64_STANDARD.encode(&self.pkcs12);
        format!(
            "<PublishData><PublishProfile SchemaVersion=\"2.0\" PublishMethod=\"AzureServiceManagementAPI\">\
             <Subscription ServiceManagementUrl=\"{url}\" Id=\"{SUBSCRIPTION}\" Name=\"Simulated\" \
             ManagementCertificate=\"{certificate}\"/></PublishProfile></PublishData>"
        )
    }
}
