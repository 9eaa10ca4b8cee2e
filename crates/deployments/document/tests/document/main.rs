//! Files in, documents or problems out.

mod ops;
mod problems;
mod store;
mod variables;
mod yaml;

use std::path::PathBuf;

use vmuster_document::{Evaluator, Node, Problems};

/// An evaluator with a folder for its files.
struct Bench {
    folder: tempfile::TempDir,
    evaluator: Evaluator,
}

impl Bench {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), evaluator: Evaluator::default() }
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    fn evaluate(&mut self, manifest: &str) -> Result<Node, Problems> {
        let mut problems = Problems::default();
        let document = self.evaluator.manifest(&self.write("manifest.yml", manifest), &mut problems);
        problems.or_some(document)
    }
}

#[track_caller]
fn yaml(text: &str) -> Node {
    Node::parse("test.yml", text).unwrap()
}

/// Asserts that there is one problem, which is on `line`, says `words` and has a hint.
#[track_caller]
fn assert_refused<T>(result: Result<T, Problems>, line: u32, words: &str) {
    let problems = result.err().unwrap_or_else(|| panic!("accepted, not refused with {words:?}"));
    let [problem] = problems.iter().as_slice() else { panic!("not one problem:\n{problems}") };
    assert!(
        problem.origin.line() == line && problem.to_string().contains(words) && problem.hint.is_some(),
        "{problem}"
    );
}
