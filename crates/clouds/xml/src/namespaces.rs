//! Trees from parsed documents, and documents from trees.

use roxmltree::{NS_XML_URI, Node};

use crate::element::{Element, Name};

pub const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Whether XML can carry `text` at all. It has no spelling for most control characters.
pub fn is_xml_text(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..))
}

/// What the names in a tree mean.
#[derive(Clone, Copy, Debug)]
pub struct Namespaces<'a> {
    /// That of the elements without a prefix.
    pub default: &'a str,
    pub prefixes: &'a [(&'a str, &'a str)],
}

impl Namespaces<'_> {
    /// Copies part of an answer, so that sending it back keeps what we do not model.
    pub fn copy(self, node: Node<'_, '_>) -> Element {
        let mut copy = Element::default();
        let tag = node.tag_name();
        copy.name = self.qualify(&mut copy, tag.namespace().filter(|uri| *uri != self.default), tag.name());
        for attribute in node.attributes() {
            let name = self.qualify(&mut copy, attribute.namespace(), attribute.name());
            // The value of `xsi:type` is a name, and the server's prefix means nothing in our document.
            let value = match attribute.value().split_once(':') {
                Some((prefix, local)) if (attribute.namespace(), attribute.name()) == (Some(XSI), "type") => {
                    self.qualify(&mut copy, node.lookup_namespace_uri(Some(prefix)), local).into_owned()
                }
                _ => attribute.value().to_owned(),
            };
            copy.attributes.push((name, value));
        }
        copy.children = node.children().filter(Node::is_element).map(|child| self.copy(child)).collect();
        if copy.children.is_empty() {
            copy.text = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        }
        copy
    }

    /// Spells a name with our prefix for its namespace, declaring one on `element` if we have none.
    fn qualify(self, element: &mut Element, namespace: Option<&str>, local: &str) -> Name {
        let Some(uri) = namespace else { return local.to_owned().into() };
        if let Some((prefix, _)) = self.prefixes.iter().chain(&[("xml", NS_XML_URI)]).find(|(_, known)| *known == uri) {
            return format!("{prefix}:{local}").into();
        }
        let prefix = format!("ns{}", element.attributes.len());
        element.attributes.push((format!("xmlns:{prefix}").into(), uri.to_owned()));
        format!("{prefix}:{local}").into()
    }

    /// It is well formed if all of its text [is XML text](is_xml_text).
    pub fn document(self, root: &Element) -> String {
        let mut declarations = String::new();
        write_attribute(&mut declarations, "xmlns", self.default);
        for (prefix, uri) in self.prefixes {
            write_attribute(&mut declarations, &format!("xmlns:{prefix}"), uri);
        }
        let mut document = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        write(&mut document, root, &declarations);
        document
    }
}

fn write(out: &mut String, element: &Element, declarations: &str) {
    out.extend(["<", &element.name, declarations]);
    for (name, value) in &element.attributes {
        write_attribute(out, name, value);
    }
    out.extend([">", &escape(&element.text)]);
    for child in &element.children {
        write(out, child, "");
    }
    out.extend(["</", &element.name, ">"]);
}

fn write_attribute(out: &mut String, name: &str, value: &str) {
    out.extend([" ", name, "=\"", &escape(value), "\""]);
}

/// A parser rewrites literal line ends and tabs, so they travel as references.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(text).replace('\r', "&#13;").replace('\n', "&#10;").replace('\t', "&#9;")
}
