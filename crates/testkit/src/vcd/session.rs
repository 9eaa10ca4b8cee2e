//! Another user of the simulated cloud's own API.

use anyhow::{Context, Result};
use fs_err as fs;
use reqwest::Certificate;
use reqwest::blocking::Client;

use crate::Simulator;

pub struct Session {
    client: Client,
    api: String,
    pub token: String,
}

impl Session {
    pub fn log_in(simulator: &Simulator) -> Result<Self> {
        let env = simulator.env();
        let authority = Certificate::from_pem_bundle(&fs::read(&env["SSL_CERT_FILE"])?)?;
        let client = Client::builder().no_proxy().tls_certs_only(authority).build()?;
        let api = env["VCD_URL"].clone();
        let user = format!("{}@{}", env["VCD_USER"], env["VCD_ORG"]);
        let response = client
            .post(format!("{}/cloudapi/1.0.0/sessions", api.trim_end_matches("/api")))
            .header("Accept", "application/*;version=35.0")
            .basic_auth(user, Some(&env["VCD_PASSWORD"]))
            .send()?
            .error_for_status()?;
        let token = response.headers().get("X-VMWARE-VCLOUD-ACCESS-TOKEN");
        let token = token.context("the login gave no token")?.to_str()?.to_owned();
        Ok(Self { client, api, token })
    }

    /// The value of `vapp_template_id` that means the template `name`.
    pub fn template_id(&self, name: &str) -> Result<String> {
        let records = self
            .client
            .get(format!("{}/query?type=vAppTemplate&format=records", self.api))
            .header("Accept", "application/*+xml;version=35.0")
            .bearer_auth(&self.token)
            .send()?
            .error_for_status()?
            .text()?;
        let document = roxmltree::Document::parse(&records)?;
        let (_, uuid) = document
            .descendants()
            .filter(|record| record.attribute("name") == Some(name))
            .find_map(|record| record.attribute("href")?.split_once("/vappTemplate-"))
            .with_context(|| format!("no template is named {name}"))?;
        Ok(format!("urn:vcloud:vapptemplate:{uuid}"))
    }
}
