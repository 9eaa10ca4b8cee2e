//! `azure_hosted_service`.

use serde_json::{Value, json};
use vmuster_azure::classic::{Attempts, Client, Service, Thing};
use vmuster_azure::{Error, Fields, Kind, ResourceId};
use vmuster_plugin::{Attr, block};

use crate::common::{Common, Refusals, is_set, text};
use crate::lifecycle::{Classic, Found, Managed, Model};
use crate::parts::Parts;

const DEFAULT_LABEL: &str = "Made by Terraform.";

block! {
    /// A home for instances: a resource group, or with `use_asm_api` a cloud service.
    pub(crate) struct HostedService(common: Common) {
        /// Whether deleting it deletes whatever it still holds. If not, it must be empty.
        ephemeral_contents: bool = required(),
        /// Classic only: its label.
        label: String = optional().default(DEFAULT_LABEL).replace(),
        /// Classic only: its description.
        description: String = optional().replace(),
        /// Classic only: the name to which its public address resolves.
        reverse_dns_fqdn: String = optional(),
        /// The thumbprint of its certificate for remote management of Windows. Setting it is refused.
        default_certificate_thumbprint: String = optional_computed(),
        /// Its address in the API, which for a resource group is its id.
        url: String = computed(),
        /// Such as `Created`, or for a resource group `Succeeded`.
        status: String = computed(),
    }
}

impl Model for HostedService {
    const TYPE_NAME: &'static str = "azure_hosted_service";
    const NOUN: &'static str = "hosted service";

    fn imported(name: &str) -> Option<Self> {
        Some(Self { common: Common::imported(name)?, label: DEFAULT_LABEL.into(), ..Self::default() })
    }

    fn common(&self) -> &Common {
        &self.common
    }

    fn common_mut(&mut self) -> &mut Common {
        &mut self.common
    }

    fn plan(&mut self, config: &Self, refusals: &mut Refusals) {
        let has_thumbprint = is_set(&config.default_certificate_thumbprint);
        refusals.refuse(has_thumbprint, "default_certificate_thumbprint", "Azure chooses it, and neither API sets it.");
        if !config.common.is_classic() {
            let use_tags = "A resource group has no such text: use `tags`.";
            refusals.classic_only(is_set(&config.label) && text(&config.label) != DEFAULT_LABEL, "label", use_tags);
            refusals.classic_only(is_set(&config.description), "description", use_tags);
            let no_address = "A resource group has no public address.";
            refusals.classic_only(is_set(&config.reverse_dns_fqdn), "reverse_dns_fqdn", no_address);
        }
    }
}

impl Classic for HostedService {
    async fn create(&self, _: &Self, client: &Client, attempts: &Attempts) -> Result<(), Error> {
        let service = Service {
            name: self.common.name().into(),
            location: text(&self.common.location).into(),
            label: text(&self.label).into(),
            description: text(&self.description).into(),
            reverse_dns: text(&self.reverse_dns_fqdn).into(),
            ..Service::default()
        };
        client.create_service(&service, attempts).await
    }

    async fn settle(&self, client: &Client) {
        client.settle(&Thing::Service(self.common.name().into())).await;
    }

    async fn read(&mut self, client: &Client) -> Result<Found, Error> {
        let Some(service) = client.service(self.common.name()).await? else { return Ok(Found::Nothing) };
        self.common.show_location(&service.location);
        self.label = service.label.into();
        self.description = service.description.into();
        self.reverse_dns_fqdn = service.reverse_dns.into();
        self.default_certificate_thumbprint = service.certificate_thumbprint.into();
        self.url = service.url.into();
        self.status = service.status.into();
        Ok(Found::Whole)
    }

    async fn update(&self, prior: &Self, client: &Client) -> Result<(), Error> {
        if text(&self.reverse_dns_fqdn) == text(&prior.reverse_dns_fqdn) {
            return Ok(());
        }
        client.set_reverse_dns(self.common.name(), text(&self.reverse_dns_fqdn)).await
    }

    async fn delete(&self, client: &Client) -> Result<(), Error> {
        client.delete_service(self.common.name(), self.owns_contents()).await
    }
}

impl Managed for HostedService {
    const MAIN: Kind = Kind::Group;

    fn possible_parts(&self, parts: &Parts<'_>) -> Result<Vec<ResourceId>, Error> {
        Ok(vec![parts.new_id(Kind::Group, &[self.common.name()])?])
    }

    async fn create(&self, _: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        parts.make(&parts.new_id(Kind::Group, &[self.common.name()])?, self.common.placed(json!({}))).await
    }

    async fn show(&mut self, group: &Value, parts: &Parts<'_>) -> Result<(), Error> {
        self.url = parts.id(Kind::Group)?.to_string().into();
        self.status = group.text("/properties/provisioningState").into();
        Ok(())
    }

    fn settings(&self) -> Value {
        json!({"tags": self.common.tags_json()})
    }

    async fn update(&self, prior: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        if self.settings() != prior.settings() {
            parts.client.patch(&parts.id(Kind::Group)?, self.settings()).await?;
        }
        Ok(())
    }

    fn owns_contents(&self) -> bool {
        self.ephemeral_contents == Attr::Known(true)
    }
}
