//! The providers for vRA 7. One type name has two schemas, so there are two providers.

mod block_form;
mod common;
mod component;
mod data_source;
mod keys;
mod map_form;
mod properties;
mod resource;

use vmuster_plugin::{Attr, Diagnostics, Event, Provider, Registry, block};
use vmuster_runtime::journal::Leftover;
use vmuster_vra::v7::Client;
use vmuster_vra::{Credentials, Error};

use crate::connection::{Connection, settings};
use resource::Deployments;

block! {
    /// Connects to vRealize Automation 7.
    pub struct Config {
        /// The server, such as `https://vra.example.com`, with no path.
        host: String = required().env("VRA7_HOST"),
        /// The user, such as `name@example.com`.
        username: String = required().env("VRA7_USERNAME"),
        /// The user's password.
        password: String = required().env("VRA7_PASSWORD").sensitive(),
        /// The tenant to log in to.
        tenant: String = required().env("VRA7_TENANT"),
        /// Skips the check of the server's certificate. Prefer `SSL_CERT_FILE`.
        insecure: bool = optional().env("VRA7_INSECURE").default(false),
    }
}

/// The provider in which `resource_configuration` is a set of blocks.
pub type Vra7 = Version7<false>;
/// The provider in which `resource_configuration` is a map.
pub type Vra7Legacy = Version7<true>;

pub struct Version7<const LEGACY: bool>(Connection<Client>);

impl<const LEGACY: bool> Provider for Version7<LEGACY> {
    type Config = Config;

    const CLOUD: Option<&'static str> = Some(vmuster_vra::v7::CLOUD);

    fn resources(registry: &mut Registry<Self>) {
        if LEGACY {
            registry.resource::<Deployments<map_form::Deployment, LEGACY>>();
            registry.resource::<Deployments<map_form::Resource, LEGACY>>();
        } else {
            registry.resource::<Deployments<block_form::Deployment, LEGACY>>();
        }
        registry.data_source::<data_source::Lookup<LEGACY>>();
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        let texts = [&config.host, &config.username, &config.password, &config.tenant];
        if texts.into_iter().any(Attr::is_unknown) || config.insecure.is_unknown() {
            return Ok(Self(Connection::new(None)));
        }
        let [_, user, password, tenant] = texts.map(|text| text.cloned().unwrap_or_default());
        let credentials = Credentials::Tenant { tenant, user, password: password.into() };
        Ok(Self(Connection::new(Some(settings("host", &config.host, Some(credentials), config.insecure)?))))
    }

    fn observe(&self, event: Event) {
        self.0.observe(event);
    }

    async fn acknowledge(&self, id: &str) {
        if let Ok(client) = self.client().await {
            client.acknowledge(id).await;
        }
    }

    async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, String> {
        crate::errors::finding("vra7_deployment", async { self.client().await?.trace(leftover).await }.await)
    }

    fn close(&self) {
        self.0.close(Client::close);
    }
}

impl<const LEGACY: bool> Version7<LEGACY> {
    async fn client(&self) -> Result<&Client, Error> {
        self.0.client(Client::new).await
    }
}
