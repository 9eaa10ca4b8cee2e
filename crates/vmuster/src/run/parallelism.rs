//! Raises `-parallelism`, so that the calls for a whole vApp or network arrive together.

use std::ffi::OsString;
use std::path::Path;

use fs_err as fs;

use super::engine::Invocation;
use super::installed::{data_folder, short_name};
use super::launch::Variables;

/// Enough for 175 vApps of 8 VMs. Our providers bound their own load on the cloud at any value.
const RAISED: u32 = 2000;
const SUBCOMMANDS: [&str; 4] = ["plan", "apply", "destroy", "refresh"];
/// Providers that call no server, by their type in the namespace `hashicorp` or `opentofu`.
const LOCAL: [&str; 8] = ["archive", "cloudinit", "local", "null", "random", "template", "time", "tls"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Choice {
    pub(super) variables: Vec<(String, OsString)>,
    pub(super) note: Option<String>,
}

/// `others` are the addresses of the providers that we do not stand in for.
pub(super) fn choose(invocation: &Invocation, others: &[&str], variables: Variables) -> Choice {
    if !SUBCOMMANDS.contains(&invocation.subcommand.as_str()) {
        return Choice::default();
    }
    let left = |reason: String| Choice { variables: Vec::new(), note: Some(format!("-parallelism is left {reason}")) };
    let text = |name: &str| variables(name).unwrap_or_default().to_string_lossy().into_owned();
    let variable = |subcommand: &str| format!("TF_CLI_ARGS_{subcommand}");
    let is_set_for = |subcommand: &str| {
        let inherited = [text("TF_CLI_ARGS"), text(&variable(subcommand))].join(" ");
        let mut words = invocation.arguments.iter().map(String::as_str).chain(inherited.split_whitespace());
        words
            .any(|word| word.trim_matches(['"', '\'']).trim_start_matches('-').split('=').next() == Some("parallelism"))
    };
    if is_set_for(&invocation.subcommand) {
        return left("as you set it".into());
    }
    let remote: Vec<_> = others.iter().map(|source| short_name(source)).filter(|name| !is_safe(name)).collect();
    if !remote.is_empty() {
        let advice = format!("pass -parallelism={RAISED} if that is safe");
        return left(format!("at 10, since {} would get as many calls at once; {advice}", remote.join(" and ")));
    }
    if has_remote_runs(invocation, variables) {
        return left("at 10, since this backend may refuse another value".into());
    }
    let raise = |subcommand: &&str| {
        let name = variable(subcommand);
        let mut value = OsString::from(format!("-parallelism={RAISED} "));
        value.extend(variables(&name));
        (name, value)
    };
    Choice {
        variables: SUBCOMMANDS.iter().filter(|subcommand| !is_set_for(subcommand)).map(raise).collect(),
        note: Some(format!("using -parallelism={RAISED}, so that VMs can share tasks")),
    }
}

/// The value that a plain apply in `folder` gets, if it is raised.
pub(crate) fn raised_parallelism(folder: &Path, others: &[&str]) -> Option<u32> {
    let apply = Invocation { folder: folder.into(), ..Invocation::assumed() };
    let variables = |name: &str| std::env::var_os(name).filter(|_| name == "TF_DATA_DIR");
    (!choose(&apply, others, &variables).variables.is_empty()).then_some(RAISED)
}

fn is_safe(name: &str) -> bool {
    match name.split_once('/') {
        Some(("hashicorp" | "opentofu", name)) => LOCAL.contains(&name),
        other => other.is_some_and(|(namespace, _)| namespace == "vmuster"),
    }
}

fn has_remote_runs(invocation: &Invocation, variables: Variables) -> bool {
    let recorded = fs::read(data_folder(&invocation.folder, variables).join("terraform.tfstate")).unwrap_or_default();
    let recorded: serde_json::Value = serde_json::from_slice(&recorded).unwrap_or_default();
    matches!(recorded["backend"]["type"].as_str(), Some("remote" | "cloud"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Engine;

    fn apply_gets(arguments: &[&str], others: &[&str], set: &[(&str, &str)]) -> Option<OsString> {
        let arguments: Vec<_> = ["apply"].iter().chain(arguments).map(OsString::from).collect();
        let variables = |name: &str| set.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into());
        let choice = choose(&Invocation::new(Engine::OpenTofu, &arguments), others, &variables);
        assert!(choice.note.is_some());
        choice.variables.into_iter().find(|(name, _)| name == "TF_CLI_ARGS_apply").map(|(_, value)| value)
    }

    #[test]
    fn it_is_raised_beside_the_users_other_arguments() {
        let raised =
            apply_gets(&["-var=parallelism=1"], &["h/hashicorp/random"], &[("TF_CLI_ARGS_apply", "-lock=false")]);
        assert_eq!(raised.unwrap(), "-parallelism=2000 -lock=false");
    }

    #[test]
    fn the_users_own_value_stands() {
        assert_eq!(apply_gets(&["-parallelism=3"], &[], &[]), None);
        assert_eq!(apply_gets(&["--parallelism", "3"], &[], &[]), None);
        assert_eq!(apply_gets(&[], &[], &[("TF_CLI_ARGS", "'-parallelism=3'")]), None);
        assert_eq!(apply_gets(&[], &[], &[("TF_CLI_ARGS_apply", "-no-color -parallelism=3")]), None);
    }

    #[test]
    fn another_provider_that_calls_a_server_is_spared() {
        for other in ["h/hashicorp/aws", "h/hashicorp/external", "h/someone/random"] {
            assert_eq!(apply_gets(&[], &[other], &[]), None);
        }
    }
}
