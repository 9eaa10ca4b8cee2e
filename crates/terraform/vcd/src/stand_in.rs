//! What the official provider and this one must agree on when they share a run.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{Diagnostic, Diagnostics, StandIn};
use vmuster_vcd::{Client, VappName};

use crate::Vcd;

/// The types whose own `name` is that of a lane.
const NAMED_LANES: [&str; 3] = ["vcd_vapp", "vcd_cloned_vapp", "vcd_vm"];

impl StandIn for Vcd {
    const VARIABLE_PREFIXES: &[&str] = &["VCD_"];
    const ENDPOINT_VARIABLE: &str = "VCD_URL";
    const KEPT_IN_REHEARSAL: &[&str] = &["vdc", "max_retry_timeout", "import_separator", "ignore_metadata_changes"];

    async fn hold(&self, type_name: &str, states: &[Value]) -> impl Send {
        let client = self.client().await.ok()?;
        let mut vapps = BTreeSet::new();
        for state in states {
            vapps.extend(vapps_named(client, type_name, state).await);
        }
        Some(client.hold(&vapps).await)
    }

    /// A service account's token works once, so the child gets the session that it opened.
    async fn shared_login(&self) -> Result<Vec<(&'static str, String)>, Diagnostics> {
        let session = async { self.client().await?.single_use_session().await };
        let token = session.await.map_err(|error| Diagnostic::error("Cannot log in", error.to_string()))?;
        let Some(token) = token else { return Ok(Vec::new()) };
        let unset = ["service_account_token_file", "api_token_file", "api_token"].map(|name| (name, String::new()));
        Ok([("auth_type", "token".into()), ("token", token.expose().into())].into_iter().chain(unset).collect())
    }
}

async fn vapps_named(client: &Client, type_name: &str, state: &Value) -> Vec<VappName> {
    let text = |name| state[name].as_str().filter(|text| !text.is_empty());
    let own = text("name").filter(|_| NAMED_LANES.contains(&type_name));
    let mut names: Vec<_> = own.into_iter().chain(text("vapp_name")).map(str::to_owned).collect();
    let mut texts = BTreeSet::new();
    collect_texts(state, &mut texts);
    for text in texts {
        names.extend(client.vapp_behind(text).await);
    }
    names.iter().filter_map(|name| client.vapp_name(text("org"), text("vdc"), name).ok()).collect()
}

fn collect_texts<'a>(value: &'a Value, texts: &mut BTreeSet<&'a str>) {
    match value {
        Value::String(text) => _ = texts.insert(text),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(members) => members.values().for_each(|member| collect_texts(member, texts)),
        _ => {}
    }
}
