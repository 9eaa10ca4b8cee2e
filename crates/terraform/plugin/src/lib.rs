//! Terraform plugin protocol 5: transport, values, schemas and plan rules.
//!
//! Declare each model with [`block!`], implement [`Resource`] or [`DataSource`] for each type and
//! [`Provider`] for the whole, and call [`serve`] from `main`.
//! `examples/files.rs` is a complete small provider.
//!
//! A call passes through these layers, and a resource meets only the last:
//!
//! | Module | Its job |
//! |---|---|
//! | `transport` | The handshake, mutual TLS, signals and exit |
//! | `server` | The gRPC calls, a resource's life cycle, and the rehearsal guard |
//! | `official`, `message` | An official provider as a child, for the calls that we pass on |
//! | `value`, `schema` | Dynamic values, decoded against the schema that is advertised |
//! | `validate`, `plan` | The declared [`rules`], with the semantics of the old SDK |
//! | `model` | Typed models, read from and written over dynamic values |

mod command;
mod data_dir;
mod diagnostics;
mod environment;
mod import_block;
mod message;
mod model;
mod official;
mod plan;
mod private;
mod provider;
mod schema;
mod server;
#[cfg(test)]
mod testing;
mod transport;
mod validate;
mod value;

pub use command::Command;
pub use data_dir::workspace_dir;
pub use diagnostics::{Diagnostic, Diagnostics, Path, Severity, warn};
pub use import_block::import_advice;
pub use model::{Attr, Block, Data, Mirror, rules};
pub use plan::{plan_as_new, replacing_changes};
pub use private::{recall, remember};
pub use provider::{Create, DataSource, Event, Failed, Provider, Resource, StandIn, Update};
pub use server::{Registry, reference_pages, schema_json, stale_reference_pages};
pub use transport::{serve, serve_encoded, serve_in_front_of};

/// What the expansion of [`block!`] needs.
#[doc(hidden)]
pub mod __private {
    pub use crate::model::{Declaration, Field, attribute_name};
    pub use crate::value::{Mismatch, Number, Type, Value};
}

#[allow(unreachable_pub, clippy::pedantic, reason = "generated code")]
mod proto {
    pub(crate) mod provider {
        tonic::include_proto!("tfplugin5");
    }

    pub(crate) mod controller {
        tonic::include_proto!("plugin");
    }
}
