use reqwest::Method;

use crate::xml::Element;

/// A request that starts a task.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(super) method: Method,
    pub(super) path: String,
    /// The media type's own part, such as `vm`, and the body.
    pub(crate) body: Option<(&'static str, Element)>,
}

impl Change {
    pub(crate) fn post(path: String) -> Self {
        Self { method: Method::POST, path, body: None }
    }

    pub(crate) fn put(path: String) -> Self {
        Self { method: Method::PUT, path, body: None }
    }

    pub(crate) fn delete(path: String) -> Self {
        Self { method: Method::DELETE, path, body: None }
    }

    pub(crate) fn body(self, media_type: &'static str, body: Element) -> Self {
        Self { body: Some((media_type, body)), ..self }
    }

    pub(super) fn secrets(&self) -> Vec<&str> {
        self.body.as_ref().map(|(_, body)| body.secrets()).unwrap_or_default()
    }
}
