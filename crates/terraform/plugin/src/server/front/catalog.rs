//! What the engine is told: the official provider's schemas, and our own types beside them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::fit::Fit;
use super::widened::Widened;
use crate::environment::Environment;
use crate::message::{field, fields, with_field};
use crate::model::{Block, Declaration};
use crate::official::Schemas;
use crate::proto::provider as proto;
use crate::provider::Provider;
use crate::schema::Schema;
use crate::server::Server;

/// Fields of the answer to `GetSchema`.
const PROVIDER: u32 = 1;
const RESOURCES: u32 = 2;
const DATA_SOURCES: u32 = 3;
const CAPABILITIES: u32 = 6;

pub(super) struct Catalog<P> {
    /// Has only the types that we can serve, each under its advertised schema.
    pub(super) server: Arc<Server<P>>,
    /// The official provider block, unless its types contradict ours.
    pub(super) provider: Option<(Schema, Fit)>,
    /// The types that both providers serve.
    pub(super) resources: BTreeMap<&'static str, Fit>,
    pub(super) data_sources: BTreeMap<&'static str, Fit>,
    /// Whether the child must be asked for its schemas before anything else.
    pub(super) child_needs_schema_call: bool,
    pub(super) official: Schemas,
}

impl<P: Provider> Catalog<P> {
    pub(super) fn new(env: Environment, official: Schemas) -> Self {
        let mut server = Server::<P>::new(env);
        let (mut resources, mut data_sources) = (BTreeMap::new(), BTreeMap::new());

        let mut theirs = by_name(&official.types, RESOURCES);
        for (name, mut resource) in std::mem::take(&mut server.registry.resources) {
            if let Some(encoded) = theirs.remove(name.as_bytes()) {
                let fitted = fitted(resource.declaration, encoded);
                let Some((schema, fit)) = fitted.filter(|(it, _)| it.version == resource.schema.version) else {
                    continue;
                };
                resource.handler = Box::new(Widened { declaration: resource.declaration, inner: resource.handler });
                resource.schema = schema;
                resources.insert(name, fit);
            }
            server.registry.resources.insert(name, resource);
        }

        let mut theirs = by_name(&official.types, DATA_SOURCES);
        server.registry.data_sources.retain(|name, source| {
            let Some(encoded) = theirs.remove(name.as_bytes()) else { return true };
            let fitted = fitted(&source.declaration, encoded).filter(|(_, fit)| !fit.lacks_computed());
            let Some((schema, fit)) = fitted else { return false };
            source.schema = schema;
            data_sources.insert(*name, fit);
            true
        });

        let capabilities = proto::Capabilities::decode(field(&official.types, CAPABILITIES)).unwrap_or_default();
        Self {
            server: Arc::new(server),
            provider: fitted(P::Config::declaration(), field(&official.types, PROVIDER)),
            resources,
            data_sources,
            child_needs_schema_call: !capabilities.get_provider_schema_optional,
            official,
        }
    }

    /// The answer to `GetSchema`.
    pub(super) fn advertised(&self) -> Bytes {
        let registry = &self.server.registry;
        let resources = registry.resources.iter().filter(|(name, _)| !self.resources.contains_key(*name));
        let sources = registry.data_sources.iter().filter(|(name, _)| !self.data_sources.contains_key(*name));
        let own = proto::SchemaResponse {
            resources: resources.map(|(name, it)| ((*name).to_owned(), (&it.schema).into())).collect(),
            data_sources: sources.map(|(name, it)| ((*name).to_owned(), (&it.schema).into())).collect(),
            ..Default::default()
        };
        let capabilities = proto::Capabilities { get_provider_schema_optional: true, ..Default::default() };
        // Two encoded messages, one after the other, read as their merger.
        let both = [&self.official.types[..], &own.encode_to_vec()].concat();
        with_field(both.into(), CAPABILITIES, capabilities.encode_to_vec())
    }
}

/// The entries of a map of schemas, still encoded: an official provider may have over a thousand.
fn by_name(answer: &Bytes, number: u32) -> BTreeMap<Bytes, Bytes> {
    fields(answer, number).map(|entry| (field(&entry, 1), field(&entry, 2))).collect()
}

fn fitted(ours: &Declaration, theirs: Bytes) -> Option<(Schema, Fit)> {
    let schema = Schema::from_wire(proto::Schema::decode(theirs).ok()?)?;
    let fit = Fit::of(ours, &schema.block)?;
    Some((schema, fit))
}
