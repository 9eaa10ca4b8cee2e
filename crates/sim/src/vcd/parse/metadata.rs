//! Metadata and guest properties.

use jiff::Timestamp;

use super::element::{Children, Element};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Domain, Metadata, MetadataValue, Properties, Property, ValueKind, Visibility};

pub(crate) fn metadata(body: Element) -> Result<Metadata> {
    let entry = |children: &mut Children| {
        children.skip_links();
        let (domain, visibility) = domain(children, Domain::General)?;
        let key = children.required("Key")?.text()?;
        if !(1..=256).contains(&key.chars().count()) {
            return Err(ApiError::bad_request(format!(
                "The metadata key \"{key}\" must have from 1 to 256 characters."
            )));
        }
        Ok(((domain, key), typed_value(children, visibility)?))
    };
    body.read(&["href", "type"], |children| {
        children.skip_links();
        let entries = children.many("MetadataEntry").into_iter().map(|element| element.read(&["href", "type"], entry));
        entries.collect::<Result<_>>().map(Metadata)
    })
}

/// The value for one key, whose URL is in `wanted`.
pub(crate) fn metadata_value(body: Element, wanted: Domain) -> Result<MetadataValue> {
    body.read(&["href", "type"], |children| {
        children.skip_links();
        let (domain, visibility) = domain(children, wanted)?;
        if domain != wanted {
            return Err(ApiError::bad_request(format!("The Domain must be {}, as in the URL.", wanted.word())));
        }
        typed_value(children, visibility)
    })
}

fn domain(children: &mut Children, default: Domain) -> Result<(Domain, Visibility)> {
    let (domain, visibility) = match children.optional("Domain") {
        Some(tag) => (
            tag.choice(&[("", Domain::General), ("GENERAL", Domain::General), ("SYSTEM", Domain::System)])?,
            tag.attribute_choice("visibility", &Visibility::ALL.map(|visibility| (visibility.word(), visibility)))?,
        ),
        None => (default, None),
    };
    let visibility = visibility.unwrap_or(Visibility::ReadWrite);
    if (domain == Domain::General) != (visibility == Visibility::ReadWrite) {
        let (domain, visibility) = (domain.word(), visibility.word());
        return Err(ApiError::internal(format!("Metadata in the {domain} domain cannot have {visibility} visibility")));
    }
    Ok((domain, visibility))
}

fn typed_value(children: &mut Children, visibility: Visibility) -> Result<MetadataValue> {
    let typed = children.required("TypedValue")?;
    typed.required_attribute("xsi:type")?;
    let kind = typed.attribute_choice("xsi:type", &ValueKind::ALL.map(|kind| (kind.word(), kind)))?;
    let kind = kind.unwrap_or(ValueKind::String);
    let value = typed.read(&[], |children| children.required("Value"))?;
    let text = match kind {
        ValueKind::String => value.text()?,
        ValueKind::Number => value.value::<i64>()?.to_string(),
        ValueKind::Boolean => value.flag()?.to_string(),
        ValueKind::DateTime => format!("{:.3}", value.value::<Timestamp>()?),
    };
    Ok(MetadataValue { kind, visibility, text })
}

pub(crate) fn product_sections(list: Element) -> Result<Properties> {
    list.read(&["href", "type"], |children| {
        children.skip_links();
        let properties = children.optional("ovf:ProductSection").map(product_section).transpose()?;
        if children.optional("ovf:ProductSection").is_some() {
            return Err(ApiError::not_simulated("more than one ProductSection"));
        }
        Ok(properties.unwrap_or_default())
    })
}

pub(super) fn product_section(section: Element) -> Result<Properties> {
    section.read_section(|children| {
        for name in ["ovf:Product", "ovf:Vendor", "ovf:Version", "ovf:FullVersion", "ovf:Category"] {
            children.unmodelled(name)?;
        }
        let mut properties = Properties::new();
        for element in children.many("ovf:Property") {
            let key = element.required_attribute("ovf:key")?;
            if properties.insert(key.to_owned(), property(element)?).is_some() {
                return Err(ApiError::bad_request(format!("The property \"{key}\" is in the ProductSection twice.")));
            }
        }
        Ok(properties)
    })
}

fn property(element: Element) -> Result<Property> {
    element.read(&[], |children| {
        Ok(Property {
            kind: element.required_attribute("ovf:type")?.to_owned(),
            configurable: element.flag_attribute("ovf:userConfigurable")?.unwrap_or(false),
            default: element.attribute("ovf:value").unwrap_or_default().to_owned(),
            label: children.text("ovf:Label")?,
            description: children.text("ovf:Description")?,
            // The official client leaves out an empty value.
            value: children
                .optional("ovf:Value")
                .map(|value| value.attribute("ovf:value").unwrap_or_default().to_owned()),
        })
    })
}
