//! A client of Azure Resource Manager. It knows nothing of Terraform or of manifests.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings`, `login` | The cloud's endpoints, and one token by any method |
//! | `api` | Requests inside Azure's budgets, retries, pages and long-running operations |
//! | `ops` | Shared reads, journalled creates, and a queue of changes for each resource |
//! | [`compute`] | VMs and disks: their descriptions, changes in place, and power |
//! | [`classic`] | A separate client, of Service Management |

mod api;
mod changes;
pub mod classic;
mod client;
pub mod compute;
mod error;
mod fields;
mod id;
mod login;
mod ops;
mod settings;
#[cfg(test)]
mod tests;

pub use changes::apply_changes;
pub use client::Client;
pub use error::{Error, Fault};
pub use fields::{Fields, Object, Progress};
pub use id::{Kind, ResourceId, normal_location, same};
pub use login::Principal;
pub use ops::{CLOUD, Debt, Edit, Held, Left};
pub use settings::Settings;
