//! The blocks of a configuration file in either syntax, and how to take one out without moving any line.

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

    /// `spans` are in order.
    pub(super) fn without(self, text: &str, spans: &[Range<usize>]) -> String {
        let (mut rest, mut at) = (String::new(), 0);
        for span in spans {
            rest.push_str(&text[at..span.start]);
            match self {
                Self::Hcl => rest.extend(text[span.clone()].matches('\n')),
                // The key of a comment.
                Self::Json => rest.push_str("\"//\""),
            }
            at = span.end;
        }
        rest + &text[at..]
    }
}

fn hcl_blocks(body: &Body) -> Vec<Block> {
    let block = |block: &hcl_edit::structure::Block| Block {
        kind: block.ident.as_str().into(),
        labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
        span: block.span().expect("a parsed block has its place"),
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
                        blocks.push(Block { labels, blocks: json_body(text, body)?, ..json_block(text, key)? });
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
    let start = key.get().as_ptr().addr() - text.as_ptr().addr();
    let (kind, span) = (serde_json::from_str(key.get())?, start..start + key.get().len());
    Ok(Block { kind, labels: Vec::new(), span, blocks: Vec::new() })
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
