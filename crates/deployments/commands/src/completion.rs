//! `vmuster completion`.

use std::process::ExitCode;

use clap_complete::Shell;

use crate::cli::with_globals;
use crate::globals::Globals;
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Completion {
    shell: Shell,
}

impl Completion {
    /// Prints the script for the binary whose command line is `tree`.
    pub fn run(&self, tree: clap::Command) -> ExitCode {
        let (name, mut script) = (tree.get_name().to_owned(), Vec::new());
        clap_complete::generate(self.shell, &mut with_globals(tree), name, &mut script);
        let ui = Ui::new(&Globals::default());
        let result = str::from_utf8(&script).map(|script| ui.block(script));
        ui.finish(result.map_err(Into::into))
    }
}
