//! From the parser's events to a tree, with anchors and merges.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::scalar;
use crate::limits::{Budget, too_deep};
use crate::source::Source;
use crate::{Map, Node, Origin, Problem, Value};

/// Why a text gave no tree.
pub(super) enum Stop {
    Syntax {
        problem: Problem,
        /// The problem is placed at a scalar's start, but is about a tab on one of the next lines.
        is_tab_below: bool,
    },
    /// There is more after the `...` line at this place.
    Ended(Origin),
    Problem(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

/// The parser, set to agree with libyaml, from which the BOSH CLI's descends.
pub(crate) fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    Parser::new_from_str_with_options(text, options)
}

pub(super) fn build(source: &Arc<Source>, text: &str) -> Result<Node, Stop> {
    let (anchors, pending, budget) = Default::default();
    let mut builder = Builder { source, parser: events(text), anchors, pending, budget };
    let root = loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(Node::new(Value::Null, &Origin::at(source, 1, 1))),
            (event, span) if event.is_node() => break builder.node(event, span, 0)?,
            _ => {}
        }
    };
    let (_, end) = builder.next()?;
    builder.expect_nothing_after(end.start)?;
    Ok(root)
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    /// The children of the lists and maps that are still open, so that each is allocated once, at its size.
    pending: Vec<Node>,
    budget: Budget,
}

impl<'a> Builder<'a> {
    fn origin(&self, marker: Marker) -> Origin {
        Origin::at(self.source, marker.line(), marker.col() + 1)
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Stop> {
        let event = self.parser.next_event().expect("nothing is read past the stream's end or an error");
        event.map_err(|error| Stop::Syntax {
            problem: self.explain(&error),
            is_tab_below: matches!(error.kind(), ErrorKind::TabInPlainScalar | ErrorKind::TabAtBlockScalarStart),
        })
    }

    fn explain(&self, error: &ScanError) -> Problem {
        let origin = self.origin(*error.marker());
        let quote = "put the value in quotes if it is meant as text";
        let mut nearby = self.source.text.lines().zip(1..).skip(error.marker().line().saturating_sub(2)).take(2);
        if let Some((line, number)) = nearby.find(|(line, _)| line.contains('\u{a0}')) {
            let column = line.chars().take_while(|&character| character != '\u{a0}').count() + 1;
            return no_break_space(&Origin::at(self.source, number, column));
        }
        if let Some(position) = self.source.text.lines().position(|line| line.starts_with("```")) {
            return Problem::new(&Origin::at(self.source, position + 1, 1), "this is a Markdown code fence, not YAML")
                .hint("remove the ``` lines that were copied with the text");
        }
        let (cause, hint) = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return too_deep(&origin),
            ErrorKind::UnexpectedCharacter { .. } => ("this character is not allowed here".to_owned(), quote),
            ErrorKind::UnknownAnchor => ("`*` starts an alias, but no anchor above has its name".to_owned(), quote),
            _ => (error.info(), "check indentation, quotes and brackets, here and just above"),
        };
        Problem::new(&origin, format!("invalid YAML: {cause}")).hint(hint)
    }

    /// Only empty documents may follow the first.
    fn expect_nothing_after(&mut self, end: Marker) -> Result<(), Stop> {
        let mut second_start = None;
        loop {
            match self.next() {
                Ok((Event::StreamEnd { .. }, _)) => return Ok(()),
                Ok((Event::DocumentStart { explicit: true, .. }, span)) => second_start = Some(span.start),
                Ok((Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. }, _)) => {}
                Ok((event, _)) if !event.is_node() => {}
                Err(stop) if second_start.is_none() && !self.is_end_marker(end) => return Err(stop),
                _ => break,
            }
        }
        Err(match second_start {
            Some(start) => Problem::new(&self.origin(start), "`---` starts a second YAML document here")
                .hint("a file holds one document: remove the `---` line, or move the rest to a file of its own")
                .into(),
            None if self.is_end_marker(end) => Stop::Ended(self.origin(end)),
            None => Problem::new(&self.origin(end), "invalid YAML: the document ends here, but the file goes on")
                .hint("check the indentation of what follows")
                .into(),
        })
    }

    fn is_end_marker(&self, end: Marker) -> bool {
        self.source.text.lines().nth(end.line().saturating_sub(1)).is_some_and(|line| line.starts_with("..."))
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Stop> {
        let origin = self.origin(span.start);
        let anchor = event.anchor_id();
        let value = match event {
            Event::Alias { anchor_id, .. } => {
                let Some(node) = self.anchors.get(&anchor_id) else {
                    let problem = Problem::new(&origin, "this alias is inside the value that it stands for");
                    return Err(problem.hint("move it out of its own anchor").into());
                };
                self.budget.spend(node, depth, &origin)?;
                return Ok(node.clone());
            }
            Event::Scalar { value, style, tag, .. } => {
                let text = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) { "" } else { &value };
                match tag {
                    Some(tag) => scalar::tagged(text, tag_name(&tag)).ok_or_else(|| bad_tag(&origin))?,
                    None if !matches!(style, ScalarStyle::Plain { .. }) => Value::String(value.into_owned()),
                    None if self.source.is_file && is_failed_entry(text) => return Err(no_break_space(&origin).into()),
                    None => scalar::plain(text),
                }
            }
            Event::SequenceStart { .. } => Value::List(Vec::new()),
            _ => Value::Map(Box::default()),
        };
        let mut node = Node { value, origin };
        self.budget.spend(&node, depth, &node.origin)?;
        match &mut node.value {
            Value::List(items) => *items = self.list(depth + 1)?,
            Value::Map(map) => **map = self.map(depth + 1)?,
            _ => {}
        }
        if let Some(anchor) = anchor {
            self.budget.spend(&node, depth, &node.origin)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Node>, Stop> {
        let start = self.pending.len();
        loop {
            let item = match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(self.pending.drain(start..).collect()),
                (event, span) => self.node(event, span, depth)?,
            };
            self.pending.push(item);
        }
    }

    /// The last of equal keys wins, and a merge counts as its keys written at its place.
    fn map(&mut self, depth: usize) -> Result<Map, Stop> {
        let start = self.pending.len();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                let mut children = self.pending.drain(start..);
                let mut map = Map::with_capacity(children.len() / 2);
                map.extend(std::iter::from_fn(|| children.next().zip(children.next())));
                return Ok(map);
            }
            if self.source.is_file
                && matches!(event.scalar(), Some((key, ScalarStyle::Plain { .. })) if key.starts_with('\u{a0}'))
            {
                return Err(no_break_space(&self.origin(span.start)).into());
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.node(event, span, depth)?;
            if !key.is_scalar() {
                let problem = Problem::new(&key.origin, format!("a key cannot be {}", key.kind()));
                return Err(problem.hint("put it in quotes; a variable is written `((name))`").into());
            }
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth)?;
            if is_merge {
                merge(&mut self.pending, value, &key.origin)?;
            } else {
                self.pending.extend([key, value]);
            }
        }
    }
}

/// Of a list of maps, the earlier win.
fn merge(children: &mut Vec<Node>, value: Node, at: &Origin) -> Result<(), Problem> {
    let sources = if let Value::List(items) = value.value { items } else { vec![value] };
    for source in sources.into_iter().rev() {
        let Value::Map(entries) = source.value else {
            let problem = Problem::new(at, format!("`<<` merges maps, but this is {}", source.kind()));
            return Err(problem.hint("give it the alias of a map; variables are filled in after merging"));
        };
        children.extend(entries.into_iter().flat_map(<[Node; 2]>::from));
    }
    Ok(())
}

/// `int` for `!!int`, and nothing for a tag outside YAML's own.
fn tag_name(tag: &Tag) -> &str {
    if tag.handle() == "tag:yaml.org,2002:" { tag.suffix() } else { "" }
}

/// Whether unquoted text would be a `key: value` or an `- item`, but for the kind of its first space.
fn is_failed_entry(text: &str) -> bool {
    text.split_once('\u{a0}').is_some_and(|(word, _)| !word.contains(' ') && (word == "-" || word.ends_with(':')))
}

fn no_break_space(at: &Origin) -> Problem {
    Problem::new(at, "invalid YAML near a no-break space")
        .hint("it looks like a space but is none, and often comes from a web page: type it again, or quote it")
}

fn bad_tag(at: &Origin) -> Problem {
    Problem::new(at, "`!` starts a YAML tag, and this one is unknown or does not fit its value")
        .hint("put the value in quotes if it is meant as text")
}
