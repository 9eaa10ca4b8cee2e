//! Service Management's documents. What is read, edited and sent back keeps all that we do not model.

use vmuster_xml::{Element, Namespaces, XSI, is_xml_text};

use crate::Error;

fn namespaces(default: &str) -> Namespaces<'_> {
    Namespaces { default, prefixes: &[("i", XSI)] }
}

/// An error tells the place, and quotes nothing.
pub(super) fn parse(text: &str) -> Result<Element, String> {
    let document =
        vmuster_xml::parse(text.trim_start_matches('\u{feff}').trim_start()).map_err(|cause| cause.to_string())?;
    let root = document.root_element();
    Ok(namespaces(root.tag_name().namespace().unwrap_or_default()).copy(root))
}

pub(super) fn answer(body: &[u8], root: &str) -> Result<Element, Error> {
    let found = str::from_utf8(body).map_err(|_| "is not UTF-8".to_owned()).and_then(parse);
    let found = found.and_then(|it| if it.name() == root { Ok(it) } else { Err(format!("is a {}", it.name())) });
    found.map_err(|problem| Error::Unexpected(format!("Azure's answer should be a {root}, and {problem}")))
}

pub(super) fn document(root: &Element, namespace: &str) -> Result<String, Error> {
    let is_writable = |it: &Element| is_xml_text(it.content()) && it.attributes().all(|(_, value)| is_xml_text(value));
    match root.descendants().find(|element| !is_writable(element)) {
        Some(bad) => Err(Error::invalid(format!("the {} has a control character, which XML cannot carry", bad.name()))),
        None => Ok(namespaces(namespace).document(root)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_xml_cannot_carry_is_refused_and_not_quoted() {
        let role = Element::new("Role").leaf("UserPassword", "hunter\u{1}");
        let refusal = document(&role, "urn:x").unwrap_err().to_string();
        assert!(refusal.contains("UserPassword") && !refusal.contains("hunter"));
    }
}
