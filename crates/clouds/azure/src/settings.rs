//! Which Azure to use, and as whom: the arguments of the official provider, each with its variables.

use std::collections::HashMap;
use std::path::PathBuf;

use vmuster_runtime::{Rehearsal, Secret};

use crate::Error;

/// The arguments whose variables are not just their names in capitals after `ARM_`.
const VARIABLES: &[(&str, &[&str])] = &[
    ("metadata_host", &["ARM_METADATA_HOSTNAME"]),
    ("oidc_request_token", &["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"]),
    ("oidc_request_url", &["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"]),
    (
        "ado_pipeline_service_connection_id",
        &["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"],
    ),
];

/// Nothing is checked, and no file is read, until a client is made.
#[derive(Clone, Debug)]
pub struct Settings {
    arguments: HashMap<String, Secret>,
    variables: HashMap<String, Secret>,
    pub(crate) journal: PathBuf,
}

impl Settings {
    /// What the environment says. `journal` is the folder in which unfinished creates are remembered.
    pub fn from_environment(journal: PathBuf) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::of_variables(std::env::vars_os().filter_map(text), journal)
    }

    pub(crate) fn of_variables(variables: impl IntoIterator<Item = (String, String)>, journal: PathBuf) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name, value.into())).collect();
        Self { arguments: HashMap::new(), variables, journal }
    }

    /// Sets an argument, such as `client_id`, over its variables. The items of a list are joined by semicolons.
    pub fn set(&mut self, argument: &str, value: impl Into<String>) {
        self.arguments.insert(argument.into(), value.into().into());
    }

    /// The simulator's endpoint and login, and nothing of anyone else's.
    pub(crate) fn of_rehearsal(rehearsal: &Rehearsal) -> Result<Self, Error> {
        let names =
            ["ARM_METADATA_HOSTNAME", "ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID", "ARM_CLIENT_ID", "ARM_CLIENT_SECRET"];
        let variables = names.map(|name| Ok((name.to_owned(), rehearsal.variable(name)?.to_owned())));
        Ok(Self::of_variables(variables.into_iter().collect::<Result<Vec<_>, Error>>()?, PathBuf::new()))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(Secret::expose).filter(|value| !value.is_empty())
    }

    /// An argument as it was written.
    pub(crate) fn exact(&self, argument: &str) -> Option<&str> {
        let from_environment = || match VARIABLES.iter().find(|(name, _)| *name == argument) {
            Some((_, names)) => names.iter().find_map(|name| self.variable(name)),
            None => self.variable(&format!("ARM_{}", argument.to_uppercase())),
        };
        self.arguments.get(argument).map(Secret::expose).or_else(from_environment)
    }

    pub(crate) fn text(&self, argument: &str) -> Option<&str> {
        self.exact(argument).map(str::trim).filter(|value| !value.is_empty())
    }

    pub(crate) fn list(&self, argument: &str) -> Vec<String> {
        let items = self.text(argument).unwrap_or_default().split(';').map(str::trim);
        items.filter(|item| !item.is_empty()).map(Into::into).collect()
    }

    pub(crate) fn flag(&self, argument: &str, default: bool) -> Result<bool, Error> {
        match self.text(argument).map(str::to_ascii_lowercase).as_deref() {
            None => Ok(default),
            Some("1" | "t" | "true") => Ok(true),
            Some("0" | "f" | "false") => Ok(false),
            Some(_) => Err(wrong(argument, "must be true or false")),
        }
    }
}

/// A mistake in an argument. It never quotes the value.
pub(crate) fn wrong(argument: &str, problem: &str) -> Error {
    let special = VARIABLES.iter().find(|(name, _)| *name == argument);
    let variable = special.map_or_else(|| format!("ARM_{}", argument.to_uppercase()), |(_, names)| names[0].into());
    Error::Login(format!("`{argument}` ({variable}) {problem}"))
}
