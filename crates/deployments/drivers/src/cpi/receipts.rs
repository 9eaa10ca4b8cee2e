//! Where a CPI's answers to `create_vm` and `create_disk` are kept until the store has them.
//!
//! The protocol cannot search a cloud, so these files are the only way to find what a killed run had asked for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use vmuster_cpi::receipt;

use crate::DriverError;

/// A folder beside the store, with a file for each agent id or disk token.
pub(super) struct Receipts(PathBuf);

impl Receipts {
    pub(super) fn beside(state: &Path) -> Self {
        Self(state.with_added_extension("receipts"))
    }

    pub(super) fn file(&self, deployment: &str, token: &str) -> PathBuf {
        self.0.join(format!("{deployment}.{token}"))
    }

    /// The file for a call that may yet have to wait its turn.
    pub(super) fn announce(&self, deployment: &str, token: &str) -> Result<PathBuf, DriverError> {
        let file = self.file(deployment, token);
        let failed = |cause| DriverError::Failed(format!("cannot write to {}: {cause}", self.0.display()));
        receipt::announce(&file).map_err(failed)?;
        Ok(file)
    }

    /// A file that cannot be removed does no harm, as no token is used twice.
    pub(super) fn keep_only(&self, deployment: &str, tokens: &HashSet<String>) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let name = name.to_str().map(|name| name.trim_end_matches(receipt::UNASKED).trim_end_matches('.'));
            let parts = name.and_then(|name| name.rsplit_once('.'));
            if parts.is_some_and(|(owner, token)| owner == deployment && !tokens.contains(token)) {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}
