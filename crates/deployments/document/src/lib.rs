//! YAML with positions, ops files and variables, as the BOSH CLI reads them.

mod node;
mod origin;
mod problem;
mod source;

pub use node::{Map, Node, Value};
pub use origin::Origin;
pub use problem::{Problem, Problems, suggestion};
pub use source::Source;
