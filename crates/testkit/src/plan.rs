//! What an engine means to change.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::state::differences;

#[derive(Debug, Default)]
pub struct Plan {
    /// By address, which for an output is `output.NAME`.
    pub changes: BTreeMap<String, Change>,
}

#[derive(Debug, Deserialize)]
pub struct Change {
    /// Such as `update`, or `delete` and `create` for a replacement.
    pub actions: Vec<String>,
    #[serde(default)]
    pub before: Value,
    /// Values that are not yet known read as null.
    #[serde(default)]
    pub after: Value,
}

#[derive(Deserialize)]
struct Shown {
    #[serde(default)]
    resource_changes: Vec<ResourceChange>,
    #[serde(default)]
    output_changes: BTreeMap<String, Change>,
}

#[derive(Deserialize)]
struct ResourceChange {
    address: String,
    change: Change,
}

impl Plan {
    /// Reads the output of `show -json`.
    pub(crate) fn parse(json: &str) -> serde_json::Result<Self> {
        let shown: Shown = serde_json::from_str(json)?;
        let resources = shown.resource_changes.into_iter();
        let outputs = shown.output_changes.into_iter();
        let changes = resources
            .map(|resource| (resource.address, resource.change))
            .chain(outputs.map(|(name, change)| (format!("output.{name}"), change)))
            .filter(|(_, change)| change.actions != ["no-op"])
            .collect();
        Ok(Self { changes })
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// A line for each resource that changes, such as `update vcd_vapp_vm.web`.
    pub fn actions(&self) -> Vec<String> {
        self.changes
            .iter()
            .filter(|(address, _)| !address.starts_with("output."))
            .map(|(address, change)| format!("{} {address}", change.actions.join("+")))
            .collect()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (address, change) in &self.changes {
            writeln!(f, "{} {address}", change.actions.join("+"))?;
            if !change.before.is_null() && !change.after.is_null() {
                for difference in differences("", &change.before, &change.after) {
                    writeln!(f, "  {difference}")?;
                }
            }
        }
        Ok(())
    }
}
