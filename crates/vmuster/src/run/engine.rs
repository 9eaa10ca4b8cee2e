//! The two engines, and what a command line asks of one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    OpenTofu,
    Terraform,
}

impl Engine {
    pub(crate) const ALL: [Self; 2] = [Self::OpenTofu, Self::Terraform];

    pub(crate) fn named(program: &Path) -> Option<Self> {
        let name = vmuster_platform::program_name(program)?;
        Self::ALL.into_iter().find(|engine| name == engine.program())
    }

    pub(crate) fn program(self) -> &'static str {
        match self {
            Self::OpenTofu => "tofu",
            Self::Terraform => "terraform",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Invocation {
    /// `None` where a wrapper has yet to choose.
    pub(super) engine: Option<Engine>,
    /// The root module.
    pub(super) folder: PathBuf,
    pub(super) subcommand: String,
    /// What follows the subcommand.
    pub(super) arguments: Vec<String>,
}

impl Invocation {
    pub(super) fn new(engine: Engine, arguments: &[OsString]) -> Self {
        let mut arguments = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).peekable();
        let mut folder = PathBuf::from(".");
        while let Some(option) = arguments.next_if(|argument| argument.starts_with('-')) {
            folder = option.strip_prefix("-chdir=").map_or(folder, PathBuf::from);
        }
        let subcommand = arguments.next().unwrap_or_default();
        Self { engine: Some(engine), folder, subcommand, arguments: arguments.collect() }
    }

    /// An apply in this folder.
    pub(super) fn assumed() -> Self {
        Self { engine: None, folder: ".".into(), subcommand: "apply".into(), arguments: Vec::new() }
    }

    /// Whether it may call a provider. The others, above all `init`, must see the user's own settings.
    pub(super) fn uses_providers(&self) -> bool {
        ["plan", "apply", "destroy", "refresh", "import", "validate", "test", "console", "show", "graph", "query"]
            .contains(&self.subcommand.as_str())
            || matches!(
                (self.subcommand.as_str(), self.arguments.first().map(String::as_str)),
                ("providers", Some("schema")) | ("state", Some("show"))
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::new(Engine::OpenTofu, &line.split_whitespace().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_folder_and_the_subcommand_are_found() {
        let invocation = parse("-chdir=labs/a apply -auto-approve");
        assert_eq!((invocation.folder.to_str(), invocation.subcommand.as_str()), (Some("labs/a"), "apply"));
        assert_eq!(invocation.arguments, ["-auto-approve"]);
    }

    #[test]
    fn commands_that_install_or_lock_are_left_alone() {
        for line in ["init -upgrade", "providers lock", "providers mirror dir", "get", "-version", ""] {
            assert!(!parse(line).uses_providers(), "{line}");
        }
        assert!(parse("providers schema -json").uses_providers());
    }
}
