//! Finding `((name))` in text, and those that were left in a tree.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use crate::origin::Placeholders;
use crate::{Node, Origin, Problem, Problems};

pub(super) struct Placeholder<'a> {
    /// With its parentheses.
    pub(super) bytes: Range<usize>,
    /// A variable's name, and after each dot a key or index within it.
    pub(super) path: &'a str,
    /// `(( name ))` counts only as a whole value. Within text it is more likely a shell's arithmetic.
    pub(super) is_spaced: bool,
}

pub(super) fn find_all(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    text.match_indices('(').filter_map(|(start, _)| {
        let inside = text[start..].strip_prefix("((")?;
        let unspaced = inside.strip_prefix(' ').unwrap_or(inside);
        let named = unspaced.strip_prefix('!').unwrap_or(unspaced);
        let (path, after) = named.split_at(named.find(|c| !is_name_character(c)).filter(|&length| length > 0)?);
        let rest = after.strip_prefix(' ').unwrap_or(after).strip_prefix("))")?;
        let is_spaced = inside.starts_with(' ') || after.starts_with(' ');
        Some(Placeholder { bytes: start..text.len() - rest.len(), path, is_spaced })
    })
}

fn is_name_character(character: char) -> bool {
    character.is_alphabetic() || character.is_ascii_digit() || "_-/.".contains(character)
}

/// Whether `text` is one placeholder and nothing else.
pub(crate) fn is_placeholder(text: &str) -> bool {
    find_all(text).next().is_some_and(|first| first.bytes == (0..text.len()))
}

/// The variable that a placeholder's path, or its whole text, refers to.
pub(super) fn variable_name(text: &str) -> &str {
    text.trim_matches(['(', ')', ' ', '!']).split('.').next().unwrap_or_default()
}

/// A problem for each variable that interpolation left anywhere in `node`, at its first use.
pub(crate) fn unresolved(node: &Node) -> Problems {
    let mut problems = Problems::default();
    collect(node, &mut HashSet::new(), &mut problems);
    problems
}

fn collect<'a>(node: &'a Node, seen: &mut HashSet<&'a str>, problems: &mut Problems) {
    node.children().for_each(|child| collect(child, seen, problems));
    let Some(Placeholders::Unresolved(all)) = node.origin.placeholders.as_deref() else { return };
    for written in all.iter().filter(|written| seen.insert(variable_name(written))) {
        let mut problem = no_value(variable_name(written), &node.origin);
        if written.contains(' ') && !node.as_str().is_some_and(is_placeholder) {
            problem = problem.hint("inside text, write a variable without spaces");
        }
        problems.push(problem);
    }
}

fn no_value(name: &str, at: &Origin) -> Problem {
    Problem::new(at, format!("variable `{name}` has no value"))
        .hint(format!("set it with `-v {name}=VALUE` or `-l FILE`; `--vars-store FILE` generates those in `variables`"))
}

impl Node {
    /// A problem for each variable that an interpolated document uses or defines, but has no value for.
    pub fn missing_variables(&self) -> Problems {
        let (mut seen, mut problems) = (HashSet::new(), Problems::default());
        collect(self, &mut seen, &mut problems);
        let definitions = self.get("variables").and_then(Self::as_list).unwrap_or_default();
        for name in definitions.iter().filter_map(|definition| definition.get("name")) {
            let Some(text) = name.as_str().filter(|text| seen.insert(variable_name(text))) else { continue };
            let placeholders = Some(Arc::new(Placeholders::Unresolved(vec![format!("(({text}))")])));
            problems.push(no_value(text, &Origin { placeholders, ..name.origin.clone() }));
        }
        problems
    }
}
