//! From files to finished documents: ops first, then variables.

use std::path::Path;

use crate::limits::Budget;
use crate::ops::Op;
use crate::source::{Secrecy, Source};
use crate::{Node, Problems, Variables, yaml};

/// The ops files and variables of one command.
///
/// A document may come back although problems were added, when it is clear what the corrected file would hold. Check
/// it too, so that the user learns of every mistake in one run, but do not act on it.
#[derive(Default)]
pub struct Evaluator {
    ops: Vec<Op>,
    pub variables: Variables,
}

impl Evaluator {
    /// Adds the edits of an ops file after those so far.
    pub fn add_ops_file(&mut self, path: &Path) -> Result<(), Problems> {
        self.ops.extend(Op::read_all(&Node::read(path)?)?);
        Ok(())
    }

    /// Reads a file, applies the ops, generates what its `variables` lack, and fills in what has a value.
    pub fn manifest(&mut self, path: &Path, problems: &mut Problems) -> Option<Node> {
        let mut document = read(path, problems)?;
        let mut budget = Budget::default();
        problems.keep(budget.spend(&document, 0, &document.origin))?;
        let mut has_failed = false;
        for op in &self.ops {
            has_failed |= problems.keep(op.apply(&mut document, &mut budget)).is_none();
            if budget.is_spent() {
                break;
            }
        }
        if has_failed { None } else { problems.keep(self.variables.interpolate(document)) }
    }

    /// As [`Evaluator::manifest`], without the ops.
    pub fn cloud_config(&mut self, path: &Path, problems: &mut Problems) -> Option<Node> {
        let document = read(path, problems)?;
        problems.keep(self.variables.interpolate(document))
    }

    /// Writes what was generated to the vars store. Until then, no file has changed.
    pub fn save(&mut self) -> Result<(), Problems> {
        self.variables.save()
    }
}

fn read(path: &Path, problems: &mut Problems) -> Option<Node> {
    let source = problems.keep(Source::read(path, Secrecy::Partial))?;
    yaml::parse(&source, problems)
}
