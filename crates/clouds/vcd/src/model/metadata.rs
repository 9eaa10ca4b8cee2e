use crate::Result;
use crate::xml::{Node, Read};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata(pub Vec<MetadataEntry>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataEntry {
    pub key: String,
    pub value: String,
    /// Such as `MetadataStringValue`.
    pub kind: String,
    /// `READWRITE`, `READONLY` or `PRIVATE`.
    pub visibility: String,
    pub system: bool,
}

impl MetadataEntry {
    /// Whether Cloud Director wrote the entry itself, to say what the entity was copied from.
    pub fn is_origin(&self) -> bool {
        matches!(self.key.split_once(".origin."), Some(("vm" | "vapp", "id" | "name" | "type")))
    }
}

impl Read for Metadata {
    const ROOT: &str = "Metadata";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        node.read_all("MetadataEntry").map(Self)
    }
}

impl Read for MetadataEntry {
    const ROOT: &str = "MetadataEntry";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let kind = node.get("TypedValue@type").and_then(|name| name.rsplit(':').next());
        Ok(Self {
            key: node.text("Key"),
            value: node.get("TypedValue/Value").or(node.get("Value")).unwrap_or_default().into(),
            kind: kind.unwrap_or("MetadataStringValue").into(),
            visibility: node.get("Domain@visibility").unwrap_or("READWRITE").into(),
            system: node.get("Domain") == Some("SYSTEM"),
        })
    }
}
