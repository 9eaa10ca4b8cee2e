//! The provider block.

use vmuster_azure::{Client, Error};
use vmuster_plugin::{Diagnostics, Provider, Registry, block};

use crate::lifecycle::Context;

block! {
    pub struct Config {
        subscription_id: String = optional(),
    }
}

pub struct AzureRm;

impl Provider for AzureRm {
    type Config = Config;

    fn resources(_registry: &mut Registry<Self>) {}

    fn configure(_: Config) -> Result<Self, Diagnostics> {
        Ok(Self)
    }
}

impl AzureRm {
    pub(crate) async fn context(&self) -> Result<Context<'_>, Error> {
        Err(Error::Login("not written yet".into()))
    }

    pub(crate) fn opened(&self) -> Option<&Client> {
        None
    }
}
