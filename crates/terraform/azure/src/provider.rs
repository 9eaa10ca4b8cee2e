//! The provider block, and a client for each API. Neither is made, nor its login checked, until a resource needs it.

use std::sync::Arc;

use tokio::sync::OnceCell;
use vmuster_azure::classic::{self, Login};
use vmuster_azure::{Client, Error, Settings};
use vmuster_plugin::{Attr, Diagnostics, Provider, Registry, block, workspace_dir};
use vmuster_runtime::journal::Leftover;

use crate::hosted_service::HostedService;
use crate::instance::Instance;
use crate::lifecycle::Switched;
use crate::virtual_network::VirtualNetwork;

block! {
    /// Connects to Resource Manager, to Service Management, or to both. Only the login of an API that is in use is needed.
    /// For Resource Manager it also reads every `ARM_` variable of the `azurerm` provider.
    pub struct Config {
        /// For both APIs. Unset, it is `AZURE_SUBSCRIPTION_ID` for Service Management and `ARM_SUBSCRIPTION_ID` for
        /// Resource Manager.
        subscription_id: String = optional(),
        /// For Service Management: the contents of a `.publishsettings` file. Without `subscription_id`, its first
        /// subscription is used.
        publish_settings: String = optional().sensitive().env("AZURE_PUBLISH_SETTINGS"),
        /// For Service Management: the path or the contents of such a file.
        settings_file: String = optional().sensitive().env("AZURE_SETTINGS_FILE").deprecated("Use `publish_settings`."),
        /// For Service Management: a management certificate and its key, in PEM.
        certificate: String = optional().sensitive().env("AZURE_CERTIFICATE"),
        /// The URL of Service Management, in place of the one in the settings or the public one.
        management_url: String = optional().env("AZURE_MANAGEMENT_URL"),
        /// For Resource Manager: the tenant of the service principal, or `ARM_TENANT_ID`.
        tenant_id: String = optional(),
        /// For Resource Manager: the service principal, or `ARM_CLIENT_ID`.
        client_id: String = optional(),
        /// For Resource Manager: its secret, or `ARM_CLIENT_SECRET`.
        client_secret: String = optional().sensitive(),
    }
}

/// The provider for the types of the old `azure` provider.
pub struct Azure {
    config: Config,
    /// A failure is kept too, so that many resources do not each wait for it.
    manager: OnceCell<Result<Client, Error>>,
    classic: OnceCell<Result<classic::Client, Error>>,
}

impl Provider for Azure {
    type Config = Config;

    const CLOUD: Option<&'static str> = Some(vmuster_azure::CLOUD);

    fn resources(registry: &mut Registry<Self>) {
        registry
            .resource::<Switched<HostedService>>()
            .resource::<Switched<Instance>>()
            .resource::<Switched<VirtualNetwork>>();
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        Ok(Self { config, manager: OnceCell::new(), classic: OnceCell::new() })
    }

    async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, String> {
        crate::leftovers::trace(self, leftover).await.map_err(|error| error.to_string())
    }

    fn close(&self) {
        if let Some(Ok(client)) = self.manager.get() {
            client.close();
        }
        if let Some(Ok(client)) = self.classic.get() {
            client.close();
        }
    }
}

fn known(argument: &Attr<String>) -> Result<Option<&str>, Error> {
    let unknown = || Error::invalid("the provider block has values that are not known until apply");
    if argument.is_unknown() { Err(unknown()) } else { Ok(argument.non_empty()) }
}

impl Azure {
    pub(crate) async fn manager(&self) -> Result<&Client, Error> {
        let Config { subscription_id, tenant_id, client_id, client_secret, .. } = &self.config;
        let open = async {
            let mut settings = Settings::from_environment(workspace_dir());
            for (name, argument) in [
                ("subscription_id", subscription_id),
                ("tenant_id", tenant_id),
                ("client_id", client_id),
                ("client_secret", client_secret),
            ] {
                if let Some(value) = known(argument)? {
                    settings.set(name, value);
                }
            }
            Client::new(&settings, Arc::default()).await
        };
        self.manager.get_or_init(|| Box::pin(open)).await.as_ref().map_err(Clone::clone)
    }

    pub(crate) async fn classic(&self) -> Result<&classic::Client, Error> {
        let config = &self.config;
        let open = async {
            let from_environment = || std::env::var("AZURE_SUBSCRIPTION_ID").ok().filter(|id| !id.is_empty());
            let login = Login {
                publish_settings: known(&config.publish_settings)?.map(Into::into),
                settings_file: known(&config.settings_file)?.map(Into::into),
                certificate: known(&config.certificate)?.map(Into::into),
                subscription_id: known(&config.subscription_id)?.map(Into::into).or_else(from_environment),
                management_url: known(&config.management_url)?.map(Into::into),
            };
            classic::Client::new(&login, &workspace_dir()).await
        };
        self.classic.get_or_init(|| Box::pin(open)).await.as_ref().map_err(Clone::clone)
    }
}
