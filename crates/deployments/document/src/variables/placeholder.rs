//! Finding `((name))` in text, and those that were left in a tree.

use std::ops::Range;

use crate::origin::Placeholders;
use crate::{Node, Problem, Problems};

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

/// A problem for each placeholder that interpolation left anywhere in `node`.
pub(crate) fn unresolved(node: &Node) -> Problems {
    let mut problems: Problems = node.children().flat_map(unresolved).collect();
    if let Some(Placeholders::Unresolved(all)) = node.origin.placeholders.as_deref() {
        for written in all {
            let name = written.trim_matches(['(', ')', ' ', '!']).split('.').next().unwrap_or_default();
            let hint = if written.contains(' ') && !node.as_str().is_some_and(is_placeholder) {
                "inside text, write a variable without spaces".to_owned()
            } else {
                format!(
                    "set it with `-v {name}=VALUE` or `-l FILE`; `--vars-store FILE` generates those in `variables`"
                )
            };
            problems.push(Problem::new(&node.origin, format!("variable {written} has no value")).hint(hint));
        }
    }
    problems
}
