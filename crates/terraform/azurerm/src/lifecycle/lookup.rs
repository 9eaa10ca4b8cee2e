//! A data source that reads one resource by its name.

use std::marker::PhantomData;

use serde_json::Value;
use vmuster_azure::{Error, Kind, ResourceId};
use vmuster_plugin::{Attr, Block, DataSource, Diagnostics};

use super::Task;
use crate::common::{Base, Step, text};
use crate::provider::AzureRm;

pub(crate) trait Lookup: Block {
    const TYPE_NAME: &'static str;
    const KIND: Kind;

    fn base(&mut self) -> &mut dyn Base;

    /// The group and then each name in the id.
    fn names(&self) -> Vec<&Attr<String>>;

    /// Takes every computed attribute but `id` from Azure's JSON.
    fn show(&mut self, object: &Value);
}

pub(crate) struct Found<L>(PhantomData<L>);

impl<L: Lookup> DataSource for Found<L> {
    type Provider = AzureRm;
    type Model = L;

    const TYPE_NAME: &'static str = L::TYPE_NAME;

    /// It reads alone and afresh, as it may depend on what another provider has just done.
    async fn read(provider: &AzureRm, mut config: L) -> Result<L, Diagnostics> {
        let task = Task::new(Step::Read, L::TYPE_NAME, L::KIND.noun(), 0, config.base());
        let read = async {
            let client = provider.context().await?.client;
            let names: Vec<_> = config.names().into_iter().map(text).collect();
            let id = ResourceId::new(L::KIND, client.subscription(), &names)?;
            config.show(&*client.require(&id).await?);
            *config.base().id() = id.to_string().into();
            Ok::<_, Error>(config)
        };
        Ok(task.run(read).await?)
    }
}
