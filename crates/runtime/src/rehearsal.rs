//! Finds the simulator that stands in for every cloud while `VMUSTER_SIM` is set.

use std::collections::HashMap;

use reqwest::Method;
use url::Url;

use crate::Pace;
use crate::http::{Pool, Trust};

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "VMUSTER_SIM is set, so only the simulator may be used, but {0}. Start it with `vmuster sim`, or unset VMUSTER_SIM"
)]
pub struct RehearsalError(String);

/// Whether only the simulator may be used.
pub fn is_simulated() -> bool {
    controls().is_some()
}

pub(crate) fn controls() -> Option<std::ffi::OsString> {
    std::env::var_os("VMUSTER_SIM").filter(|url| !url.is_empty())
}

/// The simulator's own account of its endpoints and credentials.
///
/// It is asked, rather than the environment, because a script may have put real ones back there.
pub struct Rehearsal {
    variables: HashMap<String, String>,
}

impl Rehearsal {
    /// `None` outside a rehearsal.
    pub async fn discover() -> Result<Option<Self>, RehearsalError> {
        let Some(controls) = controls() else { return Ok(None) };
        let controls = controls.to_string_lossy();
        let fetch = async || -> Result<_, Box<dyn std::error::Error>> {
            let url = Url::parse(&controls)?.join("/env")?;
            let client = Pool::plain()?.client(&url);
            let request = client.request(Method::GET, url);
            Ok(serde_json::from_slice(&client.send(request).await?.body)?)
        };
        let variables = fetch().await.map_err(|cause| RehearsalError(format!("it does not answer ({cause})")))?;
        Ok(Some(Self { variables }))
    }

    pub fn variable(&self, name: &str) -> Result<&str, RehearsalError> {
        let missing = || RehearsalError(format!("it simulates another cloud (it has no {name})"));
        self.variables.get(name).map(String::as_str).ok_or_else(missing)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn trust(&self) -> Result<Trust, RehearsalError> {
        Ok(Trust::Local(self.variable("SSL_CERT_FILE")?.into()))
    }

    pub fn pace(&self) -> Pace {
        let speed = self.variable("VMUSTER_SIM_SPEED").ok().and_then(|speed| speed.parse().ok());
        speed.map_or(Pace::REAL, Pace::accelerated)
    }
}
