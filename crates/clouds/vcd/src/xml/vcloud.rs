//! What is particular to Cloud Director's request bodies.

use std::fmt::Display;

use vmuster_xml::{Element, Namespaces, XSI};

use super::Node;

const VCLOUD: &str = "http://www.vmware.com/vcloud/v1.5";
const NAMESPACES: Namespaces = Namespaces {
    default: VCLOUD,
    prefixes: &[
        ("vcloud", VCLOUD),
        ("ovf", "http://schemas.dmtf.org/ovf/envelope/1"),
        ("rasd", "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData"),
        ("vmw", "http://www.vmware.com/schema/ovf"),
        ("xsi", XSI),
    ],
};

pub(crate) trait Vcloud {
    fn reference(name: &'static str, href: impl Display) -> Self;
    /// An OVF section, which must start with a description of itself.
    fn section(name: &'static str) -> Self;
    /// Copies part of an answer, so that sending it back keeps what we do not model.
    fn copy(node: Node<'_, '_>) -> Self;
    /// The hrefs of the elements called `name`, anywhere in the tree, in sorted order.
    fn hrefs(&self, name: &str) -> Vec<&str>;
    /// The passwords anywhere in the tree, and the guest properties that are long enough to hold a key.
    fn secrets(&self) -> Vec<&str>;
    fn to_document(&self) -> String;
}

impl Vcloud for Element {
    fn reference(name: &'static str, href: impl Display) -> Self {
        Self::new(name).attribute("href", href)
    }

    fn section(name: &'static str) -> Self {
        Self::new(name).leaf("ovf:Info", name.trim_start_matches("ovf:"))
    }

    fn copy(node: Node<'_, '_>) -> Self {
        NAMESPACES.copy(node.0)
    }

    fn hrefs(&self, name: &str) -> Vec<&str> {
        let attributes = self.descendants().filter(|element| element.name() == name).flat_map(Self::attributes);
        let mut all: Vec<_> = attributes.filter(|(attribute, _)| *attribute == "href").map(|(_, href)| href).collect();
        all.sort_unstable();
        all
    }

    fn secrets(&self) -> Vec<&str> {
        let passwords = self.descendants().filter(|element| element.name().ends_with("Password")).map(Self::content);
        let attributes = self.descendants().flat_map(Self::attributes);
        let values = attributes.filter(|(name, value)| name.ends_with(":value") && value.len() >= 64);
        passwords.chain(values.map(|(_, value)| value)).collect()
    }

    fn to_document(&self) -> String {
        NAMESPACES.document(self)
    }
}
