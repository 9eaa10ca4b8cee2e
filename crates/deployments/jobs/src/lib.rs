//! Releases, links and rendered job templates.
