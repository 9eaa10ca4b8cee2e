//! Ops files: lists of edits to a document.

mod edit;
mod pointer;
mod sieve;

pub use self::pointer::Pointer;
pub(crate) use self::sieve::Sieve;
use crate::limits::Budget;
use crate::{Field, Node, Origin, Problem, Problems, Reader};

pub(crate) struct Op {
    action: Action,
    path: Pointer,
    /// The author's words for a failure.
    error: Option<String>,
    /// Its `name` or `release`.
    label: Option<String>,
    origin: Origin,
}

enum Action {
    Replace(Node),
    Remove,
    Test(Node),
    TestAbsent,
}

impl Op {
    pub(crate) fn read_all(file: &Node) -> Result<Vec<Self>, Problems> {
        let reader = Reader::default();
        let items = if file.is_null() { None } else { reader.root(file, "an ops file").list() };
        let ops = items.into_iter().flatten().filter_map(Self::read).collect();
        reader.problems().or(ops)
    }

    fn read(item: Field) -> Option<Self> {
        // Published ops files label their operations with `name` or `release`, for the scripts that update them.
        let fields = item.fields("an operation", &["type", "path", "value", "absent", "error", "name", "release"])?;
        let path = fields.require("path").and_then(|field| {
            let text = if field.node.as_str() == Some("") { String::new() } else { field.text()? };
            let path = text.parse().map_err(|why| field.report(format!("invalid path: {why}"), Pointer::HINT));
            Some((path.ok()?, field.origin.clone()))
        });
        let value = || Some(fields.require("value")?.node.clone());
        let action = match fields.require("type")?.choice("operation type", &["replace", "remove", "test"])? {
            "replace" => Action::Replace(value()?),
            "remove" => {
                fields.refuse("value", "`remove` takes only a path");
                Action::Remove
            }
            _ if fields.boolean("absent") == Some(true) => {
                fields.refuse("value", "a `test` takes either `value` or `absent: true`");
                Action::TestAbsent
            }
            _ => Action::Test(value()?),
        };
        if matches!(action, Action::Replace(_) | Action::Remove) {
            fields.refuse("absent", "only `test` takes it; a `?` in the path makes a step optional");
        }
        let (path, origin) = path?;
        let label = ["name", "release"].into_iter().find_map(|key| fields.text(key));
        Some(Self { action, path, error: fields.text("error"), label, origin })
    }

    pub(crate) fn apply(&self, document: &mut Node, sieve: &mut Sieve, budget: &mut Budget) -> Result<(), Problem> {
        let (verb, outcome) = match &self.action {
            Action::Replace(value) => {
                budget.spend(value, self.path.depth(), &self.origin)?;
                ("replace", self.path.replace(document, sieve, value, &self.origin))
            }
            Action::Remove => ("remove", self.path.remove(document, sieve)),
            Action::Test(value) => ("confirm", self.path.expect(document, sieve, value)),
            Action::TestAbsent => ("confirm the absence of", self.path.expect_absent(document, sieve)),
        };
        outcome.map_err(|miss| {
            let mut problem = miss.problem(verb, &self.path, &self.origin);
            if let Some(label) = &self.label {
                problem.message = format!("{} (in the operation for `{label}`)", problem.message);
            }
            if let Some(error) = &self.error { problem.hint(error) } else { problem }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const PATH: &str =
        r"/[lm]\??(/(name=[abc]\??|k=a\??|0|-1)(:next)?/l\??)?(/-|/(name=[abc]\??|0|1)(|:before|:after|/name))?";
    const VALUES: &[&str] = &["a", "b", "{name: a}", "{name: b, l: [{name: c}]}", "{name: c, k: a}", "[{name: b}]"];

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(60) })]

        #[test]
        fn what_earlier_operations_learnt_changes_no_result(
            ops in prop::collection::vec((0..5, PATH, prop::sample::select(VALUES)), 40),
        ) {
            let start = "{m: [{name: b}], l: [{name: a, l: [{name: b}, {name: a}]}, {name: b, l: [{name: c}]}]}";
            let mut document = Node::parse("", start).unwrap();
            let (mut afresh, mut sieve) = (document.clone(), Sieve::default());
            for (kind, path, value) in ops {
                let action = match kind {
                    0 => "remove".to_owned(),
                    1 => format!("test, value: {value}"),
                    _ => format!("replace, value: {value}"),
                };
                let op = Op::read_all(&Node::parse("", &format!("- {{path: '{path}', type: {action}}}")).unwrap()).unwrap();
                let outcome = op[0].apply(&mut document, &mut sieve, &mut Budget::default());
                prop_assert_eq!(outcome, op[0].apply(&mut afresh, &mut Sieve::default(), &mut Budget::default()));
                prop_assert_eq!(&document, &afresh);
            }
        }
    }
}
