//! The user's CLI configuration, with our `dev_overrides` added.
//!
//! An engine that is given a file reads no other, so ours must hold all that it would have read, credentials included.

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::{Map, Value, json};
use vmuster_platform::{ENGINE_FILES, engine_home};

use super::Engine;
use super::launch::Variables;
use super::tokens::{Block, blocks};

#[derive(Default)]
pub(crate) struct CliConfig {
    text: String,
    installation: Option<Block>,
}

impl CliConfig {
    pub(super) fn of_user(engine: Option<Engine>, variables: Variables) -> Result<Self> {
        let mut text = String::new();
        for path in files(engine, variables) {
            let content = match fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                outcome => outcome?,
            };
            let content = content.trim_start_matches('\u{feff}');
            if content.trim_start().starts_with('{') {
                let members =
                    serde_json::from_str(content).with_context(|| format!("cannot read {}", path.display()))?;
                write_members(&mut text, &members);
            } else {
                text.extend([content, "\n"]);
            }
        }
        let installation = blocks(&text).into_iter().find(|block| block.is("provider_installation"));
        Ok(Self { text, installation })
    }

    fn own_overrides(&self) -> impl Iterator<Item = &Block> {
        self.installation.iter().flat_map(|block| &block.blocks).filter(|block| block.is("dev_overrides"))
    }

    /// The folder that the user's own `dev_overrides` gives for an address, which they may write without its host.
    pub(super) fn override_of(&self, source: &str) -> Option<&Path> {
        let names = |address: &str| source == address || source.split_once('/').is_some_and(|(_, it)| it == address);
        let entries = self.own_overrides().flat_map(|block| &block.values);
        entries.filter(|(address, _)| names(&address.to_lowercase())).last().map(|(_, folder)| Path::new(folder))
    }

    /// Ours follow the user's own overrides, over which they win, and precede the methods, as they must.
    pub(crate) fn with_overrides(&self, overrides: &[(String, PathBuf)]) -> String {
        let entries: Map<_, _> =
            overrides.iter().map(|(source, folder)| (source.clone(), folder.to_string_lossy().into())).collect();
        let mut ours = String::from("\n");
        write_member(&mut ours, "dev_overrides", &entries.into());
        let Some(installation) = &self.installation else {
            return format!("{}provider_installation {{{ours}direct {{}}\n}}\n", self.text);
        };
        let at = self.own_overrides().last().map_or(installation.opened, |block| block.closed);
        [&self.text[..at], &ours, &self.text[at..]].concat()
    }
}

/// The files that the engine reads, in its order.
fn files(engine: Option<Engine>, variables: Variables) -> Vec<PathBuf> {
    let set = |name: &str| variables(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(file) = set("TF_CLI_CONFIG_FILE").or_else(|| set("TERRAFORM_CONFIG")) {
        return vec![file];
    }
    let Some(home) = engine_home(set) else { return Vec::new() };
    let (mut mains, mut folders) = (vec![home.join(ENGINE_FILES.terraform)], vec![home.join(ENGINE_FILES.folder)]);
    if engine != Some(Engine::Terraform) {
        let opentofu = ENGINE_FILES.opentofu_variable.and_then(set).map(|folder| folder.join("opentofu"));
        mains.insert(0, home.join(ENGINE_FILES.opentofu));
        mains.extend(opentofu.iter().map(|folder| folder.join("tofurc")));
        folders.extend(opentofu);
    }
    let entries = folders.iter().find_map(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    let is_config = |path: &PathBuf| [".tfrc", ".tfrc.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let mut more: Vec<_> = entries.filter_map(|entry| Some(entry.ok()?.path())).filter(is_config).collect();
    more.sort();
    mains.into_iter().find(|file| file.exists()).into_iter().chain(more).collect()
}

/// Writes JSON as HCL 1, in which an object is a block and a list of objects is several.
fn write_members(text: &mut String, members: &Map<String, Value>) {
    members.iter().for_each(|(name, value)| write_member(text, name, value));
}

fn write_member(text: &mut String, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(members) => {
            _ = writeln!(text, "{} {{", json!(name));
            write_members(text, members);
            text.push_str("}\n");
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for item in items {
                write_member(text, name, item);
            }
        }
        _ => _ = writeln!(text, "{} = {value}", json!(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(engine: Engine, files: &[(&str, &str)]) -> CliConfig {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join(".terraform.d")).unwrap();
        for (name, text) in files {
            fs::write(home.path().join(name), text).unwrap();
        }
        CliConfig::of_user(Some(engine), &|name| (name == "HOME").then(|| home.path().into())).unwrap()
    }

    fn merged(config: &CliConfig) -> String {
        let text = config.with_overrides(&[("h/vmware/vcd".into(), "/our \"own\"".into())]);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_engine_keeps_its_own_file_and_the_stored_logins() {
        let logins = r#"{"credentials": {"example.com": {"token": "t"}}}"#;
        let files = [(".tofurc", "a = 1"), (".terraformrc", "b = 2"), (".terraform.d/credentials.tfrc.json", logins)];
        let rest = r#""credentials" { "example.com" { "token" = "t" } } provider_installation { "dev_overrides" { "h/vmware/vcd" = "/our \"own\"" } direct {} }"#;
        assert_eq!(merged(&config(Engine::OpenTofu, &files)), format!("a = 1 {rest}"));
        assert_eq!(merged(&config(Engine::Terraform, &files)), format!("b = 2 {rest}"));
    }

    #[test]
    fn ours_come_between_the_users_overrides_and_methods() {
        let own = "\u{feff}# provider_installation {\r\nprovider_installation {\r\n dev_overrides { \"VMware/vcd\" = \"/dev\" }\r\n direct {}\r\n}";
        let config = config(Engine::Terraform, &[(".terraformrc", own)]);
        assert_eq!(config.override_of("h/vmware/vcd"), Some(Path::new("/dev")));
        assert_eq!(config.override_of("h/vmware/vra"), None);
        assert!(
            merged(&config).ends_with(r#""/dev" } "dev_overrides" { "h/vmware/vcd" = "/our \"own\"" } direct {} }"#)
        );
    }
}
