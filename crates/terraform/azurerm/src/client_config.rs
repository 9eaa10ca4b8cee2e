//! The data source `azurerm_client_config`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use vmuster_azure::{Error, Principal};
use vmuster_plugin::{DataSource, Diagnostics, block};

use crate::common::{Sought, Step};
use crate::lifecycle::Task;
use crate::provider::AzureRm;

block! {
    /// Who the provider is signed in as.
    pub(crate) struct ClientConfig(sought: Sought) {
        /// The application.
        client_id: String = computed(),
        /// The user or service principal.
        object_id: String = computed(),
        /// The subscription in which resources are made.
        subscription_id: String = computed(),
        /// The tenant.
        tenant_id: String = computed(),
    }
}

impl DataSource for ClientConfig {
    type Provider = AzureRm;
    type Model = Self;

    const TYPE_NAME: &'static str = "azurerm_client_config";

    async fn read(provider: &AzureRm, config: Self) -> Result<Self, Diagnostics> {
        let task = Task::new(Step::Read, Self::TYPE_NAME, "login", 0, &config.sought);
        let read = async {
            let client = provider.context().await?.client;
            let (Principal { tenant_id, client_id, object_id }, subscription) =
                (client.principal().await?, client.subscription());
            let id = format!(
                "clientConfigs/clientId={client_id};objectId={object_id};subscriptionId={subscription};tenantId={tenant_id}"
            );
            Ok::<_, Error>(Self {
                client_id: client_id.into(),
                object_id: object_id.into(),
                subscription_id: subscription.into(),
                tenant_id: tenant_id.into(),
                sought: Sought { id: BASE64_STANDARD.encode(id).into(), ..config.sought },
            })
        };
        Ok(task.run(read).await?)
    }
}
