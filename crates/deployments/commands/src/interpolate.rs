//! `vmuster interpolate`: a document with its ops applied and its variables filled in.

use std::path::PathBuf;

use vmuster_document::{Pointer, Problems};

use crate::variables::Inputs;

#[derive(clap::Args)]
pub struct Interpolate {
    /// A manifest or any other YAML file, or - for standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Print only the value at this path, such as /name
    #[arg(long, value_name = "PATH")]
    path: Option<Pointer>,
    /// Fail if a variable has no value
    #[arg(long)]
    var_errs: bool,
    /// Fail if a variable that has a value is never used
    #[arg(long)]
    var_errs_unused: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Interpolate {
    /// The text to print. The vars store is written only if all went well.
    pub(crate) fn run(&self) -> Result<String, Problems> {
        let (mut evaluator, mut problems) = self.inputs.open();
        let document = evaluator.manifest(&self.file, &mut problems);
        if let Some(document) = document.as_ref().filter(|_| evaluator.is_complete()) {
            if self.var_errs {
                problems.extend(document.missing_variables());
            }
            if self.var_errs_unused {
                problems.extend(evaluator.variables.unused());
            }
        }
        let document = problems.or_some(document)?;
        let text = match &self.path {
            None => document.to_yaml(),
            Some(path) => {
                let found = path.find(&document)?;
                found.as_str().map_or_else(|| found.to_yaml(), |text| format!("{text}\n"))
            }
        };
        evaluator.save()?;
        Ok(text)
    }
}
