//! Documents in, a model or problems out.

mod conformance;
mod diff;
mod mistakes;
mod model;

use vmuster_document::{Evaluator, Node, Problems};
use vmuster_manifest::{Deployment, Options};

/// A valid manifest that holds its own cloud config.
const BASE: &str = include_str!("base.yml");

#[track_caller]
fn edited(old: &str, new: &str) -> String {
    assert_eq!(BASE.matches(old).count(), 1, "{old:?} must be in the base manifest once");
    BASE.replace(old, new)
}

/// Interpolates with these `-v` arguments, as a deploy does.
fn evaluate(text: &str, vars: &[&str], problems: &mut Problems) -> (Node, Evaluator) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut evaluator = Evaluator::default();
    for var in vars {
        evaluator.variables.set_inline(var).unwrap();
    }
    (evaluator.manifest(file.path(), problems).unwrap_or_else(|| panic!("{problems}")), evaluator)
}

fn load_with(text: &str, options: &Options) -> Result<Deployment, Problems> {
    let mut problems = Problems::default();
    let (manifest, evaluator) = evaluate(text, &["secret=hunter2"], &mut problems);
    let deployment = problems.keep(vmuster_manifest::load(&manifest, &[], options));
    evaluator.conclude(problems, deployment)
}

fn load(text: &str) -> Result<Deployment, Problems> {
    load_with(text, &Options::default())
}

fn vms_only() -> Options {
    Options { name: None, vms_only: true }
}
