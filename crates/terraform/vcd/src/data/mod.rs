//! The data sources that describe what no resource of ours manages.

mod catalogs;
mod filter;
mod networks;
mod networks_v2;
mod org;
mod policies;
mod vdc;

use std::collections::BTreeSet;
use std::marker::PhantomData;

use vmuster_plugin::{Attr, Block, DataSource, Diagnostics, Registry, block};
use vmuster_vcd::directory::Reference;
use vmuster_vcd::{Client, Metadata, Result, VappName};

use crate::Vcd;
use crate::errors::Context;
use crate::metadata::{Ignored, Labels, MetadataEntry, TextMap};

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry
        .data_source::<Source<catalogs::Catalog>>()
        .data_source::<Source<catalogs::Item>>()
        .data_source::<Source<catalogs::Media>>()
        .data_source::<Source<catalogs::Template>>()
        .data_source::<Source<networks::Direct>>()
        .data_source::<Source<networks::Routed>>()
        .data_source::<Source<networks_v2::Isolated>>()
        .data_source::<Source<networks_v2::Routed>>()
        .data_source::<Source<org::Org>>()
        .data_source::<Source<policies::PlacementPolicy>>()
        .data_source::<Source<policies::SizingPolicy>>()
        .data_source::<Source<vdc::StorageProfile>>()
        .data_source::<Source<vdc::Vdc>>();
}

/// The model of a data source, which fills itself in from its arguments.
trait Lookup: Block {
    const TYPE_NAME: &str;
    /// What messages call the thing.
    const KIND: &str;

    fn look_up(self, client: &Client, ignored: &Ignored) -> impl Future<Output = Result<Self>> + Send;
}

struct Source<L>(PhantomData<L>);

impl<L: Lookup> DataSource for Source<L> {
    type Provider = Vcd;
    type Model = L;
    const TYPE_NAME: &'static str = L::TYPE_NAME;

    async fn read(vcd: &Vcd, config: L) -> Result<L, Diagnostics> {
        let found = async { config.look_up(vcd.client().await?, &vcd.ignored_metadata).await };
        found.await.map_err(|error| Context::new(format!("Cannot read the {}", L::KIND)).explain(&error))
    }
}

block! {
    pub struct ShownLabels {
        /// Metadata as plain text.
        metadata: TextMap = computed().deprecated("Use metadata_entry."),
        /// The metadata, less what the provider is told to ignore.
        metadata_entry: Vec<MetadataEntry> = computed_set(),
    }
}

impl ShownLabels {
    fn of<L: Lookup>(name: &str, metadata: &Metadata, ignored: &Ignored) -> Self {
        let Labels { metadata, metadata_entry } = Labels::default().showing(metadata, &ignored.on(L::TYPE_NAME, name));
        Self { metadata, metadata_entry }
    }
}

/// The VDC that the arguments name.
fn place(client: &Client, org: &Attr<String>, vdc: &Attr<String>) -> Result<VappName> {
    client.vapp_name(org.non_empty(), vdc.non_empty(), "")
}

fn listed<T, B>(items: impl IntoIterator<Item = T>, convert: impl Fn(T) -> B) -> Attr<Vec<B>> {
    Attr::Known(items.into_iter().map(convert).collect())
}

fn names(references: Vec<Reference>) -> Attr<BTreeSet<String>> {
    Attr::Known(references.into_iter().map(|reference| reference.name).collect())
}

fn count<T>(items: &[T]) -> Attr<i64> {
    i64::try_from(items.len()).ok().into()
}
