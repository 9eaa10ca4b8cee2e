//! Reading answers and writing request bodies.

mod node;
mod vcloud;

pub(crate) use node::{Node, Read, parse};
pub(crate) use vcloud::Vcloud;
pub(crate) use vmuster_xml::Element;
pub use vmuster_xml::is_xml_text;
