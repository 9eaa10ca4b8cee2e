//! The text of a file, kept so that problems can quote it.

/// A named text that holds one YAML document.
pub struct Source {
    pub(crate) name: String,
}
