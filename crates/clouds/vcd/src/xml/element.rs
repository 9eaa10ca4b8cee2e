//! An XML tree for request bodies. Text is escaped when the tree is written, so it always stays text.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use super::Node;

const VCLOUD: &str = "http://www.vmware.com/vcloud/v1.5";
const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
const PREFIXES: [(&str, &str); 5] = [
    ("vcloud", VCLOUD),
    ("ovf", "http://schemas.dmtf.org/ovf/envelope/1"),
    ("rasd", "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData"),
    ("vmw", "http://www.vmware.com/schema/ovf"),
    ("xsi", XSI),
];

type Name = Cow<'static, str>;

/// Whether XML can carry `text` at all. It has no spelling for most control characters.
pub fn is_xml_text(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..))
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Element {
    name: Name,
    attributes: Vec<(Name, String)>,
    text: String,
    children: Vec<Element>,
}

/// Bodies can hold passwords.
impl fmt::Debug for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{}>", self.name)
    }
}

impl Element {
    pub(crate) fn new(name: impl Into<Name>) -> Self {
        Self { name: name.into(), attributes: Vec::new(), text: String::new(), children: Vec::new() }
    }

    pub(crate) fn reference(name: &'static str, href: impl Display) -> Self {
        Self::new(name).attribute("href", href)
    }

    /// An OVF section, which must start with a description of itself.
    pub(crate) fn section(name: &'static str) -> Self {
        Self::new(name).leaf("ovf:Info", name.trim_start_matches("ovf:"))
    }

    pub(crate) fn attribute(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.retain(|(existing, _)| existing != name);
        self.attributes.push((name.into(), value.to_string()));
        self
    }

    pub(crate) fn text(self, text: impl Display) -> Self {
        Self { text: text.to_string(), ..self }
    }

    pub(crate) fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub(crate) fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(crate) fn leaf(self, name: &'static str, text: impl Display) -> Self {
        self.child(Self::new(name).text(text))
    }

    pub(crate) fn optional_leaf(self, name: &'static str, text: Option<impl Display>) -> Self {
        self.children(text.map(|text| Self::new(name).text(text)))
    }

    pub(crate) fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub(crate) fn child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.children.iter_mut().find(|child| child.name == name)
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.children.retain(|child| child.name != name);
        self
    }

    /// Sets the text of the child `name`, as [`Self::put`] does.
    pub(crate) fn set(&mut self, name: &'static str, text: impl Display, preceding: &[&str]) {
        self.put(Self::new(name).text(text), preceding);
    }

    /// The child `name`, which is first added, as by [`Self::put`], if there is none.
    pub(crate) fn ensure(&mut self, name: &'static str, preceding: &[&str]) -> &mut Self {
        if self.child_mut(name).is_none() {
            self.put(Self::new(name), preceding);
        }
        self.child_mut(name).expect("it was just added")
    }

    /// Replaces the child of the same name. A new child goes after the last of `preceding`, since order is enforced.
    pub(crate) fn put(&mut self, child: Self, preceding: &[&str]) {
        if let Some(old) = self.child_mut(&child.name) {
            *old = child;
        } else {
            let last = self.children.iter().rposition(|child| preceding.contains(&&*child.name));
            self.children.insert(last.map_or(0, |index| index + 1), child);
        }
    }

    /// Copies part of an answer, so that sending it back keeps what we do not model.
    pub(crate) fn copy(node: Node<'_, '_>) -> Self {
        let mut copy = Self::new("");
        let tag = node.0.tag_name();
        copy.name = copy.qualify(tag.namespace().filter(|uri| *uri != VCLOUD), tag.name());
        for attribute in node.0.attributes() {
            let name = copy.qualify(attribute.namespace(), attribute.name());
            // The value of `xsi:type` is a name, and the server's prefix means nothing in our document.
            let value = match attribute.value().split_once(':') {
                Some((prefix, local)) if name == "xsi:type" => {
                    copy.qualify(node.0.lookup_namespace_uri(Some(prefix)), local)
                }
                _ => attribute.value().to_owned().into(),
            };
            copy.attributes.push((name, value.into_owned()));
        }
        copy.children = node.elements().map(Self::copy).collect();
        if copy.children.is_empty() {
            node.content().clone_into(&mut copy.text);
        }
        copy
    }

    /// Spells a name with our prefix for its namespace, declaring one here if we have none.
    fn qualify(&mut self, namespace: Option<&str>, local: &str) -> Name {
        let Some(uri) = namespace else { return local.to_owned().into() };
        if let Some((prefix, _)) = PREFIXES.iter().find(|(_, known)| *known == uri) {
            return format!("{prefix}:{local}").into();
        }
        let prefix = format!("ns{}", self.attributes.len());
        self.attributes.push((format!("xmlns:{prefix}").into(), uri.to_owned()));
        format!("{prefix}:{local}").into()
    }

    /// The hrefs of the elements called `name`, anywhere in the tree, in sorted order.
    pub(crate) fn hrefs(&self, name: &str) -> Vec<&str> {
        let own = self.attributes.iter().filter(|(attribute, _)| self.name == name && attribute == "href");
        let mut all: Vec<_> = own
            .map(|(_, href)| href.as_str())
            .chain(self.children.iter().flat_map(|child| child.hrefs(name)))
            .collect();
        all.sort_unstable();
        all
    }

    /// The passwords anywhere in the tree, and the guest properties that are long enough to hold a key.
    pub(crate) fn secrets(&self) -> Vec<&str> {
        let own = self.name.ends_with("Password").then_some(self.text.as_str());
        let values = self.attributes.iter().filter(|(name, value)| name.ends_with(":value") && value.len() >= 64);
        own.into_iter()
            .chain(values.map(|(_, value)| value.as_str()))
            .chain(self.children.iter().flat_map(Self::secrets))
            .collect()
    }

    pub(crate) fn to_document(&self) -> String {
        let mut namespaces = format!(" xmlns=\"{VCLOUD}\"");
        for (prefix, uri) in PREFIXES {
            let _ = write!(namespaces, " xmlns:{prefix}=\"{uri}\"");
        }
        let mut document = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        let _ = self.write(&mut document, &namespaces);
        document
    }

    fn write(&self, out: &mut String, namespaces: &str) -> fmt::Result {
        write!(out, "<{}{namespaces}", self.name)?;
        for (name, value) in &self.attributes {
            write!(out, " {name}=\"{}\"", escape(value))?;
        }
        write!(out, ">{}", escape(&self.text))?;
        for child in &self.children {
            child.write(out, "")?;
        }
        write!(out, "</{}>", self.name)
    }
}

/// A parser rewrites literal line ends and tabs, so they travel as references.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(text).replace('\r', "&#13;").replace('\n', "&#10;").replace('\t', "&#9;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn reparse(document: &str) -> Element {
        Element::copy(Node(roxmltree::Document::parse(document).unwrap().root_element()))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_survives_as_text(text in "(\\PC|[\r\n\t<>&\"' ]|]]>)*") {
            prop_assume!(is_xml_text(&text));
            let element = Element::new("Vm").attribute("name", &text).leaf("Description", &text);
            prop_assert!(reparse(&element.to_document()) == element);
        }
    }

    #[test]
    fn a_copy_keeps_its_meaning_under_other_prefixes() {
        let answer = format!(
            r#"<a:Features xmlns:a="{VCLOUD}" xmlns:i="{XSI}" xmlns:e="urn:else">
                 <a:Service i:type="a:NatType" e:x="1"><e:Rule>r</e:Rule></a:Service></a:Features>"#
        );
        let document = reparse(&answer).to_document();
        assert!(document.ends_with(concat!(
            r#"<Service xsi:type="vcloud:NatType" xmlns:ns1="urn:else" ns1:x="1">"#,
            r#"<ns0:Rule xmlns:ns0="urn:else">r</ns0:Rule></Service></Features>"#
        )));
    }
}
