//! The flags that give ops files and variables.

use std::path::PathBuf;

use vmuster_document::{Evaluator, Problems};

/// It has no `Debug`, because `-v` may hold secrets.
#[derive(clap::Args)]
#[command(next_help_heading = "Ops files and variables")]
pub(crate) struct Inputs {
    /// Apply the edits in this YAML file to the manifest
    #[arg(short = 'o', long, value_name = "PATH")]
    ops_file: Vec<PathBuf>,
    /// Set a variable
    #[arg(short = 'v', long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set a variable to the text of a file
    #[arg(long, value_name = "NAME=PATH")]
    var_file: Vec<String>,
    /// Load variables from a YAML file
    #[arg(short = 'l', long, value_name = "PATH")]
    vars_file: Vec<PathBuf>,
    /// Load variables from the environment: MY loads `MY_name=value`
    #[arg(long, value_name = "PREFIX", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    vars_env: Vec<String>,
    /// Load variables from this YAML file, and generate into it those that the manifest defines
    #[arg(long, value_name = "PATH")]
    vars_store: Option<PathBuf>,
}

impl Inputs {
    /// Reads every file that the flags name, and writes none. What cannot be read is left out, with a problem.
    pub(crate) fn open(&self) -> (Evaluator, Problems) {
        let mut evaluator = Evaluator::default();
        let mut results: Vec<_> = self.ops_file.iter().map(|path| evaluator.add_ops_file(path)).collect();
        // From the lowest precedence to the highest.
        let variables = &mut evaluator.variables;
        results.extend(self.vars_store.iter().map(|path| variables.open_store(path)));
        results.extend(self.vars_env.iter().map(|prefix| variables.load_environment(prefix, std::env::vars_os())));
        results.extend(self.vars_file.iter().map(|path| variables.load_file(path)));
        results.extend(self.var_file.iter().map(|argument| variables.set_from_file(argument)));
        results.extend(self.var.iter().map(|argument| variables.set_inline(argument)));
        let problems = results.into_iter().filter_map(Result::err).flatten().collect();
        evaluator.go_on_despite(&problems);
        (evaluator, problems)
    }
}
