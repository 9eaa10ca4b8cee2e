//! A client of Azure Resource Manager. It knows nothing of Terraform or of manifests.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings`, `login` | The cloud's endpoints, and one token by any method |
//! | `api` | Requests inside Azure's budgets, retries, pages and long-running operations |
//! | `ops` | Shared reads, journalled creates, and a queue of changes for each resource |

mod api;
mod client;
mod error;
mod fields;
mod id;
mod login;
mod ops;
mod settings;

pub use client::Client;
pub use error::{Error, Fault};
pub use fields::{Fields, Object, Progress};
pub use id::{Kind, ResourceId, normal_location, same};
pub use login::Principal;
pub use ops::{Edit, Held};
pub use settings::Settings;
