//! Another user of the simulated cloud's own API.

use anyhow::{Context, Result};
use fs_err as fs;
use reqwest::Certificate;
use reqwest::blocking::{Client, Response};
use serde_json::Value;

use crate::Simulator;

pub struct Session {
    client: Client,
    origin: String,
    pub token: String,
}

impl Session {
    pub fn log_in(simulator: &Simulator) -> Result<Self> {
        let env = simulator.env();
        let authority = Certificate::from_pem_bundle(&fs::read(&env["SSL_CERT_FILE"])?)?;
        let client = Client::builder().no_proxy().tls_certs_only(authority).build()?;
        let origin = env["VCD_URL"].trim_end_matches("/api").to_owned();
        let user = format!("{}@{}", env["VCD_USER"], env["VCD_ORG"]);
        let response = client
            .post(format!("{origin}/cloudapi/1.0.0/sessions"))
            .header("Accept", "application/*;version=35.0")
            .basic_auth(user, Some(&env["VCD_PASSWORD"]))
            .send()?
            .error_for_status()?;
        let token = response.headers().get("X-VMWARE-VCLOUD-ACCESS-TOKEN");
        let token = token.context("the login gave no token")?.to_str()?.to_owned();
        Ok(Self { client, origin, token })
    }

    /// The value of `vapp_template_id` that means the template `name`.
    pub fn template_id(&self, name: &str) -> Result<String> {
        Ok(format!("urn:vcloud:vapptemplate:{}", self.uuid("vAppTemplate", name, "/vappTemplate-")?))
    }

    pub fn media_id(&self, name: &str) -> Result<String> {
        Ok(format!("urn:vcloud:media:{}", self.uuid("media", name, "/media/")?))
    }

    /// The id of a sizing or placement policy of the default VDC.
    pub fn policy_id(&self, name: &str) -> Result<String> {
        let vdc = self.uuid("orgVdc", "lab-vdc", "/vdc/")?;
        let path = format!("/cloudapi/2.0.0/vdcs/urn:vcloud:vdc:{vdc}/computePolicies");
        let page: Value = self.get(&path, "application/json")?.json()?;
        let mut policies = page["values"].as_array().into_iter().flatten();
        let id = policies.find(|policy| policy["name"] == name).and_then(|policy| policy["id"].as_str());
        Ok(id.with_context(|| format!("no policy is named {name}"))?.to_owned())
    }

    /// What follows `prefix` in the link of the record `name`.
    fn uuid(&self, kind: &str, name: &str, prefix: &str) -> Result<String> {
        let records = self.get(&format!("/api/query?type={kind}&format=records"), "application/*+xml")?.text()?;
        let document = roxmltree::Document::parse(&records)?;
        let (_, uuid) = document
            .descendants()
            .filter(|record| record.attribute("name") == Some(name))
            .find_map(|record| record.attribute("href")?.split_once(prefix))
            .with_context(|| format!("no {kind} is named {name}"))?;
        Ok(uuid.to_owned())
    }

    fn get(&self, path: &str, media_type: &str) -> Result<Response> {
        let request = self.client.get(format!("{}{path}", self.origin)).bearer_auth(&self.token);
        Ok(request.header("Accept", format!("{media_type};version=35.0")).send()?.error_for_status()?)
    }
}
