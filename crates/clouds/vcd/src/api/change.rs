use reqwest::Method;

use super::Api;
use crate::Result;
use crate::xml::{Element, Vcloud};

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

    pub(crate) fn secrets(&self) -> Vec<&str> {
        self.body.as_ref().map(|(_, body)| body.secrets()).unwrap_or_default()
    }
}

impl Api {
    /// Replaces a JSON document, which takes no task and is harmless to repeat.
    pub(crate) async fn put_json(&self, path: &str, document: &serde_json::Value) -> Result<()> {
        let text = document.to_string();
        self.persist(|| Box::pin(self.send(Method::PUT, path, Some(("application/json", &text))))).await.map(drop)
    }
}
