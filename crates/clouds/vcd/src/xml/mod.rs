//! Reading answers and writing request bodies.

mod element;
mod node;

pub(crate) use element::Element;
pub use element::is_xml_text;
pub(crate) use node::{Node, Read, parse};
