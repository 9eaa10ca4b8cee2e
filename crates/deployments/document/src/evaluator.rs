//! From files to finished documents: ops first, then variables.

use std::path::Path;

use crate::limits::{Budget, MAX_SHOWN};
use crate::ops::{Op, Sieve};
use crate::source::{Secrecy, Source};
use crate::{Node, Problem, Problems, Variables, yaml};

/// The ops files and variables of one command.
///
/// A document may come back although problems were added, such as an operation that failed. Check it too, so that the
/// user learns of every mistake in one run, but do not act on it.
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

    /// Goes on although ops files or variables could not be read, if `problems` says so, to find the other mistakes.
    pub fn go_on_despite(&mut self, problems: &Problems) {
        self.variables.is_incomplete |= !problems.is_empty();
    }

    /// Whether every ops file and variable was read, and every operation applied.
    pub fn is_complete(&self) -> bool {
        !self.variables.is_incomplete
    }

    /// As [`Problems::or_some`], but without what may only follow from another problem: a variable without a value
    /// where an input was lost, and a mistake in lines whose nesting a tab leaves in doubt.
    pub fn conclude<T>(&self, problems: Problems, value: Option<T>) -> Result<T, Problems> {
        let counts =
            |Problem { origin, .. }: &Problem| (self.is_complete() || !origin.is_unresolved()) && !origin.is_doubtful();
        problems.into_iter().filter(counts).collect::<Problems>().or_some(value.filter(|_| self.is_complete()))
    }

    /// Reads a file, applies the ops, generates what its `variables` lack, and fills in what has a value.
    pub fn manifest(&mut self, path: &Path, problems: &mut Problems) -> Option<Node> {
        let mut document = read(path, problems)?;
        let (mut budget, mut sieve) = (Budget::default(), Sieve::default());
        problems.keep(budget.spend(&document, 0, &document.origin))?;
        for op in &self.ops {
            self.variables.is_incomplete |= problems.keep(op.apply(&mut document, &mut sieve, &mut budget)).is_none();
            if budget.is_spent() || problems.len() >= MAX_SHOWN {
                return None;
            }
        }
        problems.keep(self.variables.interpolate(document))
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
