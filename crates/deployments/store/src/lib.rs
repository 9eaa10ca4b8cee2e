//! The deployment database.
