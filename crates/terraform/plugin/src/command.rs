//! What the engine was told to do. The protocol does not say, but its command line does.

use vmuster_platform::Parent;

const COMMANDS: [&str; 8] = ["plan", "apply", "destroy", "import", "refresh", "console", "test", "validate"];

/// The engine's command. Where the system does not tell it, it seems to be an ordinary apply.
pub struct Command {
    name: String,
    /// Without their dashes.
    flags: Vec<String>,
}

impl Command {
    pub fn of_engine() -> Self {
        Self::parse(&Parent::current().words(), |name| std::env::var(name).ok())
    }

    fn parse(words: &[String], variable: impl Fn(&str) -> Option<String>) -> Self {
        let name = words.iter().map(String::as_str).find(|word| COMMANDS.contains(word)).unwrap_or("apply");
        let more = [variable("TF_CLI_ARGS"), variable(&format!("TF_CLI_ARGS_{name}"))];
        let words = words.iter().chain(more.iter().flatten()).flat_map(|text| text.split([' ', '"', '\'']));
        let flags = words.filter(|word| word.starts_with('-')).map(|word| word.trim_start_matches('-').into());
        Self { name: name.into(), flags: flags.collect() }
    }

    /// Whether it leaves resources out.
    pub fn is_targeted(&self) -> bool {
        let mut names = self.flags.iter().filter_map(|flag| flag.split('=').next());
        names.any(|name| ["target", "exclude"].contains(&name.trim_end_matches("-file")))
    }

    /// Whether it reads all of the state, and plans every change.
    pub(crate) fn is_whole(&self) -> bool {
        ["plan", "apply", "destroy"].contains(&self.name.as_str())
            && !(self.is_targeted() || self.has("refresh-only") || self.has("refresh=false"))
    }

    pub(crate) fn destroys(&self) -> bool {
        self.name == "destroy" || self.has("destroy")
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it.trim_end_matches("=true") == flag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_found_in_any_spelling_and_only_for_their_command() {
        // Targeted, whole, destroys.
        for (line, expected) in [
            ("tofu apply -target=a.b", [true, false, false]),
            ("tofu destroy --target a.b", [true, false, true]),
            ("tofu apply -exclude-file=list", [true, false, false]),
            ("tofu plan", [true, false, false]),
            ("tofu -chdir=target apply -var target=1 destroy", [false, true, false]),
            ("tofu apply -destroy", [false, true, true]),
            ("tofu apply -refresh-only=true", [false, false, false]),
            ("tofu import a.b apply", [false, false, false]),
        ] {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            let variable = |name: &str| (name == "TF_CLI_ARGS_plan").then(|| "-no-color '-target=a.b'".into());
            let command = Command::parse(&words, variable);
            assert_eq!([command.is_targeted(), command.is_whole(), command.destroys()], expected, "{line}");
        }
    }
}
