//! Manifests and cloud configs of both dialects as one typed model.
