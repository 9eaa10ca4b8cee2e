//! The blocks of a configuration file in either syntax, and how to change them without moving any line.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, anyhow};
use hcl_edit::Span;
use hcl_edit::structure::Body;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// In JSON, which cannot tell them apart, an argument is a block too.
pub(super) struct Block {
    pub(super) kind: String,
    pub(super) labels: Vec<String>,
    /// All of it in HCL, and its key in JSON.
    pub(super) span: Range<usize>,
    /// The name of each argument, and the place of its value.
    pub(super) arguments: Vec<(String, Range<usize>)>,
    pub(super) blocks: Vec<Self>,
}

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Hcl,
    Json,
}

impl Syntax {
    /// `None` for a file that no engine reads as a part of a module.
    pub(super) fn of_file(name: &str) -> Option<Self> {
        let (stem, syntax) = name.strip_suffix(".json").map_or((name, Self::Hcl), |stem| (stem, Self::Json));
        let is_configuration = matches!(stem.rsplit_once('.'), Some((_, "tf" | "tofu")));
        (is_configuration && !name.starts_with('.')).then_some(syntax)
    }

    /// An error names the line, and never quotes it.
    pub(super) fn outline(self, text: &str) -> Result<Vec<Block>> {
        match self {
            Self::Hcl => hcl_edit::parser::parse_body(text)
                .map(|body| hcl_blocks(&body))
                .map_err(|error| anyhow!("{} at line {}", error.message(), error.location().line())),
            Self::Json => json_blocks(text, serde_json::from_str(text)?),
        }
    }

    /// What to put in the span of a block to take it out. In JSON that is the key of a comment.
    pub(super) fn nothing(self) -> &'static str {
        match self {
            Self::Hcl => "",
            Self::Json => "\"//\"",
        }
    }
}

/// `edits` are in order, and each gives one line or less in place of its span.
pub(super) fn edited(text: &str, edits: &[(Range<usize>, String)]) -> String {
    let (mut new, mut at) = (String::new(), 0);
    for (span, replacement) in edits {
        new.extend([&text[at..span.start], replacement]);
        new.extend(text[span.clone()].matches('\n'));
        at = span.end;
    }
    new + &text[at..]
}

fn hcl_blocks(body: &Body) -> Vec<Block> {
    let block = |block: &hcl_edit::structure::Block| Block {
        kind: block.ident.as_str().into(),
        labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
        span: block.span().expect("a parsed block has its place"),
        arguments: (block.body.attributes())
            .map(|it| (it.key.as_str().into(), it.value.span().expect("a parsed value has its place")))
            .collect(),
        blocks: hcl_blocks(&block.body),
    };
    body.blocks().map(block).collect()
}

fn json_blocks(text: &str, file: &RawValue) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for (key, value) in members(file)? {
        let block = json_block(text, key)?;
        match block.kind.as_str() {
            "resource" | "data" | "ephemeral" => {
                for (type_name, instances) in members(value)? {
                    for (name, body) in members(instances)? {
                        let labels = vec![serde_json::from_str(type_name.get())?, serde_json::from_str(name.get())?];
                        let argument =
                            |(key, value): (&RawValue, _)| Ok((serde_json::from_str(key.get())?, place(text, value)));
                        let arguments = members(body)?.into_iter().map(argument).collect::<Result<_>>()?;
                        blocks.push(Block {
                            labels,
                            arguments,
                            blocks: json_body(text, body)?,
                            ..json_block(text, key)?
                        });
                    }
                }
            }
            "terraform" => blocks.push(Block { blocks: json_body(text, value)?, ..block }),
            _ => blocks.push(block),
        }
    }
    Ok(blocks)
}

fn json_body(text: &str, body: &RawValue) -> Result<Vec<Block>> {
    let member = |(key, value)| {
        let block = json_block(text, key)?;
        Ok(if block.kind == "lifecycle" { Block { blocks: json_body(text, value)?, ..block } } else { block })
    };
    members(body)?.into_iter().map(member).collect()
}

fn json_block(text: &str, key: &RawValue) -> Result<Block> {
    let kind = serde_json::from_str(key.get())?;
    Ok(Block { kind, labels: Vec::new(), span: place(text, key), arguments: Vec::new(), blocks: Vec::new() })
}

fn place(text: &str, part: &RawValue) -> Range<usize> {
    let start = part.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + part.get().len()
}

/// The keys and values of an object, or of a list of objects. An engine takes a key more than once.
fn members(value: &RawValue) -> Result<Vec<(&RawValue, &RawValue)>> {
    let objects = match value.get().as_bytes()[0] {
        b'[' => serde_json::from_str(value.get())?,
        _ => vec![value],
    };
    let mut all = Vec::new();
    for object in objects.into_iter().filter(|object| object.get().starts_with(['{', '['])) {
        all.extend(serde_json::from_str::<Members>(object.get())?.0);
    }
    Ok(all)
}

struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
