use std::collections::BTreeMap;

use crate::api::Change;
use crate::xml::{Element, Node, Vcloud};

/// The OVF properties of a VM or vApp that have a value. The guest reads them through its tools.
pub type Properties = BTreeMap<String, String>;

pub(super) fn properties_of(entity: Node<'_, '_>) -> Properties {
    let all = entity.children("ProductSection").flat_map(|section| section.children("Property"));
    all.filter_map(|property| Some((property.text("@key"), property.child("Value")?.text("@value")))).collect()
}

/// Replaces all the properties of the entity at `path`.
pub(crate) fn write_properties(path: &str, properties: &Properties) -> Change {
    Change::put(format!("{path}/productSections"))
        .body("productSections", Element::new("ProductSectionList").child(product_section(properties)))
}

pub(crate) fn product_section(properties: &Properties) -> Element {
    let property = |(key, value): (&String, &String)| {
        Element::new("ovf:Property")
            .attribute("ovf:key", key)
            .attribute("ovf:type", "string")
            .attribute("ovf:userConfigurable", true)
            .leaf("ovf:Label", key)
            .child(Element::new("ovf:Value").attribute("ovf:value", value))
    };
    Element::section("ovf:ProductSection").children(properties.iter().map(property))
}
