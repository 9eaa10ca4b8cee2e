//! Quoting a line without its secrets. Only keys, and values known to be harmless, are shown.

use std::ops::Range;

use granit_parser::Event;

use crate::source::Secrecy;
use crate::variables::is_placeholder;
use crate::yaml;
use crate::{Origin, Privacy};

const MASK: &str = "<redacted>";
const LONGEST_LINE: usize = 400;

/// Where a source's lines and scalars are. It is made when a problem is first shown.
pub(crate) struct Index {
    line_starts: Vec<usize>,
    scalars: Vec<Scalar>,
}

struct Scalar {
    bytes: Range<usize>,
    is_shown: bool,
}

/// A list or map that the parser is inside.
#[derive(Clone, Copy, Default)]
struct Level {
    is_map: bool,
    awaits_key: bool,
    own: Privacy,
    /// That of the value that comes next.
    next: Privacy,
}

impl Index {
    fn of(text: &str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut scalars = Vec::new();
        let mut outer = Vec::new();
        let mut level = Level::default();
        // With spaces for tabs, the parser gets past a line that it would refuse.
        for (event, span) in yaml::events(&text.replace('\t', " ")).map_while(Result::ok) {
            match &event {
                Event::Scalar { value, .. } => {
                    let is_shown = level.awaits_key || is_placeholder(value) || level.next == Privacy::Public;
                    // A block of text runs on into the next line's indentation.
                    let bytes = span.byte_range().map(|all| all.start..all.start + text[all].trim_end().len());
                    scalars.extend(bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| Scalar { bytes, is_shown }));
                    if level.awaits_key {
                        level.next = level.own.under(value);
                    }
                }
                Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                    let is_map = matches!(event, Event::MappingStart { .. });
                    outer.push(level);
                    level = Level { is_map, awaits_key: is_map, own: level.next, next: level.next };
                    continue;
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => level = outer.pop().unwrap_or_default(),
                Event::Alias { .. } if level.awaits_key => level.next = Privacy::Secret,
                Event::Alias { .. } => {}
                _ => continue,
            }
            level.awaits_key = level.is_map && !level.awaits_key;
        }
        Self { line_starts, scalars }
    }
}

pub(crate) struct Excerpt {
    pub(crate) text: String,
    /// How many characters come before the place.
    pub(crate) caret: usize,
}

impl Excerpt {
    pub(crate) fn of(origin: &Origin) -> Option<Self> {
        let source = origin.source.as_deref().filter(|source| source.secrecy != Secrecy::Total)?;
        let index = source.index.get_or_init(|| Index::of(&source.text));
        let number = (origin.line as usize).checked_sub(1)?;
        let start = *index.line_starts.get(number)?;
        let end = index.line_starts.get(number + 1).copied().unwrap_or(source.text.len());
        let line = Some(source.text[start..end].trim_end()).filter(|line| line.len() <= LONGEST_LINE)?;
        if source.secrecy == Secrecy::Public {
            let text = line.replace('\t', " ");
            return Some(Self { caret: text.len() - text.trim_start().len(), text });
        }

        let scalars = &index.scalars[index.scalars.partition_point(|scalar| scalar.bytes.end <= start)..];
        let key = leading_key(line);
        let mut excerpt = Self { text: String::new(), caret: 0 };
        for (column, (offset, character)) in line.char_indices().enumerate() {
            let at = start + offset;
            let scalar = scalars.iter().find(|scalar| at < scalar.bytes.end).filter(|scalar| scalar.bytes.start <= at);
            let is_shown = match scalar {
                Some(scalar) => scalar.is_shown,
                None if character == '#' => break,
                None => offset < key || " \t-:,[]{}.".contains(character),
            };
            if !is_shown && excerpt.text.ends_with(MASK) {
                continue;
            }
            if column < origin.column as usize {
                excerpt.caret = excerpt.text.chars().count();
            }
            match character {
                _ if !is_shown => excerpt.text.push_str(MASK),
                '\t' => excerpt.text.push('→'),
                _ => excerpt.text.push(character),
            }
            // Past what the parser understood, even punctuation may belong to a secret.
            if !is_shown && scalar.is_none() {
                break;
            }
        }
        excerpt.text.truncate(excerpt.text.trim_end().len());
        (!["", MASK].contains(&excerpt.text.trim())).then_some(excerpt)
    }
}

/// The length of the `- key` that starts a line, which is safe to show even if the line is not YAML.
fn leading_key(line: &str) -> usize {
    let is_word = |key: &&str| key.trim_start_matches([' ', '\t', '-']).chars().all(|c| c.is_alphabetic() || c == '_');
    let key = line.split_once(": ").map(|(key, _)| key).or_else(|| line.strip_suffix(':'));
    key.filter(is_word).map_or(0, str::len)
}
