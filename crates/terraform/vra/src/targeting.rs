//! Whether the engine leaves resources out of its plan, which the protocol does not tell.
//!
//! The engine's command line does. A saved plan is applied by another command, so the process that plans leaves a file.

use std::path::PathBuf;

use vmuster_platform::Parent;

pub(crate) fn is_targeted() -> bool {
    is_command_targeted() || file().exists()
}

/// Call it at the end of a process that has planned changes and applied none.
pub(crate) fn record_plan() {
    let _ = if is_command_targeted() {
        std::fs::create_dir_all(vmuster_plugin::workspace_dir()).and_then(|()| std::fs::write(file(), ""))
    } else {
        std::fs::remove_file(file())
    };
}

fn file() -> PathBuf {
    vmuster_plugin::workspace_dir().join("targeted-plan")
}

fn is_command_targeted() -> bool {
    has_target(&Parent::current().words(), |name| std::env::var(name).ok())
}

fn has_target(words: &[String], variable: impl Fn(&str) -> Option<String>) -> bool {
    let commands = words.iter().filter(|word| ["plan", "apply"].contains(&word.as_str()));
    let names = commands.map(|command| format!("TF_CLI_ARGS_{command}")).chain(["TF_CLI_ARGS".into()]);
    let more: Vec<_> = names.filter_map(|name| variable(&name)).collect();
    words.iter().chain(&more).flat_map(|text| text.split([' ', '"', '\''])).any(|word| {
        let flag = word.split('=').next().unwrap_or_default();
        word.starts_with('-') && ["target", "exclude"].contains(&flag.trim_start_matches('-').trim_end_matches("-file"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_found_in_any_spelling_and_only_for_its_command() {
        for (line, expected) in [
            ("tofu apply -target=a.b", true),
            ("tofu apply --target a.b", true),
            ("tofu apply -exclude-file=list", true),
            ("tofu plan", true),
            ("tofu -chdir=target apply -var target=1 target", false),
        ] {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            let variable = |name: &str| (name == "TF_CLI_ARGS_plan").then(|| "-no-color '-target=a.b'".into());
            assert_eq!(has_target(&words, variable), expected, "{line}");
        }
    }
}
