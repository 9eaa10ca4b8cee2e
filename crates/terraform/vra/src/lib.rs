//! The vra7, vra7-legacy and vra providers.
