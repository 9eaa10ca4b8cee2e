//! What each `terraform_remote_state` reads in a rehearsal: the outputs that the user gives, or else placeholders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::mirror::DATA;

/// A data source's name, and the steps that follow `.outputs`. JSON puts a backslash before each quote.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"terraform_remote_state\.([\w-]+)(?:\[[^\]]*\])?\.outputs((?:\.[\w-]+|\[[^\]\n]*\]){1,32})")
        .expect("the pattern is valid")
});
static STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\.([\w-]+)|\[\\?"([^"\\]*)\\?"\]|\[([^\]]*)\]"#).expect("the pattern is valid"));

/// The elements of a made-up list: enough for one in each zone.
const LIST_LENGTH: usize = 3;

#[derive(Default)]
pub(super) struct RemoteStates {
    /// Data sources of one name share a file, whatever their modules.
    names: Vec<String>,
    references: BTreeMap<String, Shape>,
}

/// How a value is used.
#[derive(Default)]
struct Shape {
    members: BTreeMap<String, Self>,
    element: Option<Box<Self>>,
}

/// Reads `NAME=FILE`.
pub(super) fn parse_option(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("it must be a data source's name, `=` and a file")?;
    Ok((name.into(), file.into()))
}

impl RemoteStates {
    /// The file for the data source of this name, from the root module.
    pub(super) fn declare(&mut self, name: &str) -> String {
        let known = self.names.iter().position(|known| known == name);
        file(known.unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        }))
    }

    pub(super) fn note_references(&mut self, text: &str) {
        for reference in REFERENCE.captures_iter(text) {
            let mut shape = self.references.entry(reference[1].into()).or_default();
            for step in STEP.captures_iter(&reference[2]) {
                shape = match step.get(1).or(step.get(2)).filter(|name| name.as_str().parse::<u32>().is_err()) {
                    Some(name) => shape.members.entry(name.as_str().into()).or_default(),
                    None => shape.element.get_or_insert_default(),
                };
            }
        }
    }

    /// Writes the files, and returns the outputs that were made up.
    pub(super) fn write(&self, root: &Path, given: &[(String, PathBuf)], cloud: &str) -> Result<BTreeSet<String>> {
        for (name, _) in given {
            ensure!(self.names.contains(name), "`--remote-state`: no `terraform_remote_state` is named {name:?}");
        }
        let mut made_up = BTreeSet::new();
        for (index, name) in self.names.iter().enumerate() {
            let outputs = if let Some((_, path)) = given.iter().rfind(|(known, _)| known == name) {
                read_outputs(path).with_context(|| format!("cannot read the outputs in {}", path.display()))?
            } else {
                let used = self.references.get(name).into_iter().flat_map(|shape| &shape.members);
                made_up.extend(used.clone().map(|(output, _)| format!("{name}.outputs.{output}")));
                used.map(|(output, shape)| (output.clone(), shape.output(cloud, output))).collect()
            };
            let state = json!({"version": 4, "serial": 1, "lineage": "rehearsal", "outputs": outputs});
            fs::write(root.join(file(index)), state.to_string())?;
        }
        Ok(made_up)
    }
}

fn file(index: usize) -> String {
    format!("{DATA}/remote-{index}.tfstate")
}

/// From what `output -json` prints, or from a whole state.
fn read_outputs(path: &Path) -> Result<Map<String, Value>> {
    let mut json: Value = serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    let outputs = if json["version"].is_number() { json["outputs"].take() } else { json };
    let is_output = |it: &Value| it.get("value").is_some() && it.get("type").is_some();
    let outputs = outputs.as_object().filter(|outputs| outputs.values().all(is_output));
    outputs.cloned().context("it is neither a state nor what `output -json` prints")
}

impl Shape {
    /// A value and its type, as a state holds them.
    fn output(&self, cloud: &str, name: &str) -> Value {
        let is_plural =
            name.ends_with('s') && !["ss", "us", "dns", "_os", "alias"].iter().any(|end| name.ends_with(end));
        if !self.members.is_empty() {
            let members: Vec<_> =
                self.members.iter().map(|(key, it)| (key.clone(), it.output(cloud, &member(name, key)))).collect();
            let part = |part| members.iter().map(|(key, it)| (key.clone(), it[part].clone())).collect::<Value>();
            json!({"value": part("value"), "type": ["object", part("type")]})
        } else if self.element.is_some() || is_plural {
            let (plain, singular) = (Self::default(), name.trim_end_matches('s'));
            let items = [(); LIST_LENGTH].map(|()| self.element.as_deref().unwrap_or(&plain).output(cloud, singular));
            json!({"value": items.iter().map(|it| &it["value"]).collect::<Vec<_>>(), "type": ["list", items[0]["type"]]})
        } else {
            json!({"value": vmuster_understudy::output_placeholder(cloud, name), "type": "string"})
        }
    }
}

/// What says most of a member's kind: `subnet_id` for both `subnet_ids["web"]` and `subnet.id`.
fn member(holder: &str, key: &str) -> String {
    if holder.ends_with("_ids") { holder.trim_end_matches('s').into() } else { format!("{holder}_{key}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_have_the_shapes_in_which_they_are_used() {
        let mut states = RemoteStates::default();
        let uses = [".subnet_ids[\\\"web\\\"]", ".zones", "[\"nets\"][count.index].name", ".address"];
        states.note_references(&uses.map(|it| format!("data.terraform_remote_state.a[0].outputs{it}")).join(" "));
        let output = |name| states.references["a"].members[name].output("azure", name);
        assert!(output("subnet_ids")["value"]["web"].as_str().unwrap().contains("/subnets/"));
        assert_eq!(output("zones")["type"], json!(["list", "string"]));
        assert_eq!(output("nets")["type"], json!(["list", ["object", {"name": "string"}]]));
        assert_eq!(output("address")["type"], "string");
    }
}
