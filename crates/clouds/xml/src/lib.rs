//! XML as the clouds' clients read and write it: a parser with limits, and a tree in which text always stays text.

mod element;
mod namespaces;
mod parse;
#[cfg(test)]
mod tests;

pub use element::Element;
pub use namespaces::{Namespaces, XSI, is_xml_text};
pub use parse::{Error, parse};
