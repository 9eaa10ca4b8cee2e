//! The deployment commands of the CLI.
