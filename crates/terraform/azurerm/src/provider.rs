//! The provider block, and the client that its resources share.

use std::sync::Arc;

use tokio::sync::OnceCell;
use vmuster_azure::{Client, Error, Settings};
use vmuster_plugin::{Attr, Diagnostics, Event, Provider, Registry, block};
use vmuster_runtime::Arrivals;
use vmuster_runtime::journal::Leftover;

use crate::client_config::ClientConfig;
use crate::common::must;
use crate::features::{Features, Switches};
use crate::lifecycle::{Context, Found, Whole};
use crate::{network, resource_group};

block! {
    /// Connects to Azure Resource Manager. An argument that is not set is read from its name in capitals after `ARM_`,
    /// such as `ARM_CLIENT_ID`.
    pub struct Config {
        /// Where resources are made. With the Azure CLI it defaults to the CLI's.
        subscription_id: String = optional(),
        /// The tenant of the service principal.
        tenant_id: String = optional(),
        /// Up to three further tenants, for references into them. The variable separates them by semicolons.
        auxiliary_tenant_ids: Vec<String> = optional(),
        /// `public`, `usgovernment` or `china`.
        environment: String = optional(),
        /// The host that describes any other cloud. Its variable is `ARM_METADATA_HOSTNAME`.
        metadata_host: String = optional(),
        /// The service principal, or a user-assigned managed identity.
        client_id: String = optional(),
        /// A file that holds `client_id`.
        client_id_file_path: String = optional(),
        /// A PKCS#12 bundle with an RSA key, in base64.
        client_certificate: String = optional().sensitive(),
        /// A file that holds such a bundle.
        client_certificate_path: String = optional(),
        /// The password of the bundle.
        client_certificate_password: String = optional().sensitive(),
        /// The service principal's secret.
        client_secret: String = optional().sensitive(),
        /// A file that holds `client_secret`.
        client_secret_file_path: String = optional(),
        /// Allows a login with an OIDC token.
        use_oidc: bool = optional(),
        /// The OIDC token.
        oidc_token: String = optional().sensitive(),
        /// A file that holds `oidc_token`. It is read again for each login.
        oidc_token_file_path: String = optional(),
        /// Where to ask for an OIDC token. GitHub Actions and Azure Pipelines supply it.
        oidc_request_url: String = optional(),
        /// The bearer token for that request, which they supply too.
        oidc_request_token: String = optional().sensitive(),
        /// The service connection, in Azure Pipelines.
        ado_pipeline_service_connection_id: String = optional(),
        /// Takes the tenant, the client and the OIDC token from the `AZURE_` variables of an AKS pod.
        use_aks_workload_identity: bool = optional(),
        /// Allows a login with this machine's managed identity.
        use_msi: bool = optional(),
        /// The URL that gives its tokens, in place of the instance metadata service.
        msi_endpoint: String = optional(),
        /// The version of that API. The default is `2018-02-01`.
        msi_api_version: String = optional(),
        /// Allows a login through the Azure CLI. The default is true.
        use_cli: bool = optional(),
        /// With `none`, a resource provider that the subscription lacks is an error. With any other value it is
        /// registered when it is first needed.
        resource_provider_registrations: String = optional().one_of(&["core", "extended", "all", "none", "legacy"]),
        /// Resource providers to register before the first change.
        resource_providers_to_register: Vec<String> = optional(),
        skip_provider_registration: bool = optional().deprecated("Set `resource_provider_registrations` to `none`."),
        /// A GUID to which Microsoft attributes the usage.
        partner_id: String = optional().check(is_partner_id),
        /// Has no bearing: Terraform's partner id is never sent.
        disable_terraform_partner_id: bool = optional(),
        /// Leaves out the header that ties a run's requests together in Azure's logs.
        disable_correlation_request_id: bool = optional(),
        /// Has no bearing on this provider's types.
        storage_use_azuread: bool = optional(),
        enhanced_validation: Vec<EnhancedValidation> = list_block(),
        features: Vec<Switches> = list_block(),
    }

    /// Checks of names while planning. Azure makes them during the apply.
    pub struct EnhancedValidation {
        locations: bool = optional().unsupported(),
        resource_providers: bool = optional().unsupported(),
    }
}

fn is_partner_id(id: &str) -> Result<(), String> {
    let guid = id.trim_start_matches("pid-").trim_end_matches("-partnercenter");
    must(id.is_empty() || guid.len() == 36 && guid.chars().all(|c| c == '-' || c.is_ascii_hexdigit()), "be a GUID")
}

impl Config {
    /// `None` while an argument is unknown.
    fn settings(&self) -> Option<Settings> {
        let mut settings = Settings::from_environment(vmuster_plugin::workspace_dir());
        macro_rules! pass {
            ($spell:expr; $($argument:ident),+) => {$(
                match &self.$argument {
                    Attr::Known(value) => settings.set(stringify!($argument), $spell(value)),
                    Attr::Null => {}
                    Attr::Unknown => return None,
                }
            )+};
        }
        pass!(ToString::to_string;
            subscription_id, tenant_id, environment, metadata_host, client_id, client_id_file_path, client_certificate,
            client_certificate_path, client_certificate_password, client_secret, client_secret_file_path, use_oidc,
            oidc_token, oidc_token_file_path, oidc_request_url, oidc_request_token, ado_pipeline_service_connection_id,
            use_aks_workload_identity, use_msi, msi_endpoint, msi_api_version, use_cli, resource_provider_registrations,
            skip_provider_registration, partner_id, disable_correlation_request_id);
        pass!(|items: &[String]| items.join(";"); auxiliary_tenant_ids, resource_providers_to_register);
        Some(settings)
    }
}

/// The provider for Azure Resource Manager.
pub struct AzureRm {
    /// `None` while the provider block depends on something that is not applied yet.
    settings: Option<(Settings, Features)>,
    /// A failure is kept too, so that a thousand resources do not each wait for it.
    client: OnceCell<Result<Client, Error>>,
    arrivals: Arc<Arrivals>,
}

impl Provider for AzureRm {
    type Config = Config;

    const CLOUD: Option<&'static str> = Some(vmuster_azure::CLOUD);

    fn resources(registry: &mut Registry<Self>) {
        registry
            .resource::<Whole<resource_group::Group>>()
            .data_source::<Found<resource_group::GroupLookup>>()
            .data_source::<ClientConfig>();
        network::register(registry);
        crate::compute::register(registry);
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        let settings = config.settings().zip(Features::of(&config.features));
        Ok(Self { settings, client: OnceCell::new(), arrivals: Arc::default() })
    }

    fn observe(&self, event: Event) {
        match event {
            Event::Call => self.arrivals.touch(),
            Event::ChangePlanned => self.arrivals.announce(),
            Event::PlannedChangeArrived => self.arrivals.arrive(),
            Event::Stop => self.arrivals.interrupt(),
        }
    }

    async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, String> {
        crate::leftovers::trace(self, leftover).await.map_err(|error| error.to_string())
    }

    fn close(&self) {
        self.opened().inspect(|client| client.close());
    }
}

impl AzureRm {
    pub(crate) async fn context(&self) -> Result<Context<'_>, Error> {
        let unknown = || Error::invalid("the provider block has values that are not known until apply");
        let (settings, features) = self.settings.as_ref().ok_or_else(unknown)?;
        let client = self.client.get_or_init(|| Box::pin(Client::new(settings, self.arrivals.clone()))).await;
        Ok(Context { client: client.as_ref().map_err(Clone::clone)?, features })
    }

    /// The client, if anything has needed it.
    pub(crate) fn opened(&self) -> Option<&Client> {
        self.client.get()?.as_ref().ok()
    }
}
