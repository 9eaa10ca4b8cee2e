//! An instance on Service Management: a role in the deployment of a hosted service.

use vmuster_azure::Error;
use vmuster_azure::classic::{self, Attempts, Client, Domain, Guest, NewRole, Service, Settable, Thing};
use vmuster_plugin::{Attr, remember};
use vmuster_runtime::Wanted;

use super::import::{Differences, NO_IMAGE};
use super::{Endpoint, Instance};
use crate::common::{APART, FLAG, check_region, is_set, text};
use crate::lifecycle::{Classic, Found, Model};

fn not_classic(argument: &'static str, noun: &str, name: &str) -> Error {
    let problem = format!(
        "Service Management has no {noun} {name:?}. {APART}, so if this configuration makes it, it needs {FLAG} too"
    );
    Error::invalid_argument(argument, problem)
}

impl Instance {
    fn settable(&self) -> Settable {
        let endpoint = |it: &Endpoint| classic::Endpoint {
            name: text(&it.name).into(),
            protocol: text(&it.protocol).into(),
            public_port: it.public_port.cloned().unwrap_or_default(),
            private_port: it.private_port.cloned().unwrap_or_default(),
        };
        Settable {
            size: text(&self.size).into(),
            endpoints: self.endpoint.items().iter().map(endpoint).collect(),
            security_group: text(&self.security_group).into(),
        }
    }

    /// Of a configuration.
    fn guest(&self) -> Guest<'_> {
        Guest {
            user: text(&self.username),
            password: text(&self.password).into(),
            custom_data: self.encoded_data().into(),
            key_thumbprint: text(&self.ssh_key_thumbprint),
            time_zone: text(&self.time_zone),
            automatic_updates: self.automatic_updates == Attr::Known(true),
            domain: self.domain_name.non_empty().map(|name| Domain {
                name,
                user: text(&self.domain_username),
                password: text(&self.domain_password).into(),
                unit: text(&self.domain_ou),
            }),
        }
    }

    /// Refuses a configuration that the role was not made from.
    async fn check_imported_role(&self, client: &Client) -> Result<(), Error> {
        let gone = || Error::Unexpected("Azure no longer shows it".into());
        let service = client.service(self.service()).await?.ok_or_else(gone)?;
        let role = client.role(self.service(), self.common.name()).await?.ok_or_else(gone)?;
        let mut differences = Differences::default();
        if !role.image.is_empty() && !client.is_label_of(text(&self.image), &role.image).await? {
            differences.compare("image", text(&self.image), &role.image);
        }
        differences.compare("storage_service_name", text(&self.storage_service_name), role.storage_account());
        let description = if self.is_dedicated() { &service.description } else { &role.disk_label };
        differences.compare("description", text(&self.description), description);
        differences.compare("reverse_dns", text(&self.reverse_dns), &service.reverse_dns);
        differences.refuse()
    }

    async fn check_references(&self, client: &Client) -> Result<(), Error> {
        if let Some(name) = self.virtual_network.non_empty() {
            Wanted::named("classic network", name)
                .within(text(&self.common.location))
                .holding(self.subnet.non_empty())
                .improvise()
                .await;
            let network = client.site(name).await?.ok_or_else(|| not_classic("virtual_network", "network", name))?;
            check_region(&self.common, "virtual_network", &network.location)?;
        }
        if self.is_dedicated() {
            return Ok(());
        }
        let name = self.service();
        Wanted::named("hosted service", name).within(text(&self.common.location)).improvise().await;
        let service = client.service(name).await?.ok_or_else(|| not_classic("hosted_service_name", "service", name))?;
        if is_set(&self.reverse_dns) && text(&self.reverse_dns) != service.reverse_dns {
            let problem = "`reverse_dns` belongs to the hosted service: set its `reverse_dns_fqdn`";
            return Err(Error::invalid_argument("reverse_dns", problem));
        }
        check_region(&self.common, "hosted_service_name", &service.location)
    }
}

impl Classic for Instance {
    async fn create(&self, config: &Self, client: &Client, attempts: &Attempts) -> Result<(), Error> {
        let (name, image) = (self.common.name(), client.image(text(&self.image)).await?);
        self.check_guest(image.is_windows)?;
        if image.needs_storage() && !is_set(&self.storage_service_name) {
            return Err(Error::invalid_argument("storage_service_name", "a public image needs `storage_service_name`"));
        }
        let disk_label = if self.is_dedicated() { "" } else { text(&self.description) };
        if image.is_whole_vm && !disk_label.is_empty() {
            let problem = "an instance from a VM image in a shared hosted service has no place for `description`";
            return Err(Error::invalid_argument("description", problem));
        }
        self.check_references(client).await?;
        if self.is_dedicated() {
            let service = Service {
                name: name.into(),
                location: text(&self.common.location).into(),
                label: name.into(),
                description: self.description.non_empty().unwrap_or(name).into(),
                reverse_dns: text(&self.reverse_dns).into(),
                ..Service::default()
            };
            client.create_service(&service, attempts).await?;
        }
        let role = NewRole {
            service: self.service(),
            name,
            image: &image,
            storage_account: text(&self.storage_service_name),
            disk_label,
            network: text(&self.virtual_network),
            subnet: text(&self.subnet),
            guest: config.guest(),
            settable: self.settable(),
        };
        client.create_role(&role, attempts).await
    }

    async fn settle(&self, client: &Client) {
        if self.is_dedicated() {
            client.settle(&Thing::Service(self.service().into())).await;
        }
        client.settle(&Thing::role(self.service(), self.common.name())).await;
    }

    async fn read(&mut self, client: &Client) -> Result<Found, Error> {
        let Some(service) = client.service(self.service()).await? else { return Ok(Found::Nothing) };
        let Some(role) = client.finished_role(self.service(), self.common.name()).await? else {
            return Ok(if self.is_dedicated() { Found::Leftovers } else { Found::Nothing });
        };
        self.hosted_service_name = self.service().to_owned().into();
        self.common.show_location(&service.location);
        if self.is_dedicated() {
            self.reverse_dns = service.reverse_dns.into();
        }
        let endpoint = |it: classic::Endpoint| Endpoint {
            name: it.name.into(),
            protocol: it.protocol.into(),
            public_port: it.public_port.into(),
            private_port: it.private_port.into(),
        };
        self.endpoint = Attr::Known(role.settable.endpoints.into_iter().map(endpoint).collect());
        self.size = role.settable.size.into();
        self.security_group = role.settable.security_group.into();
        if self.is_just_imported() {
            self.virtual_network = role.network.into();
            if role.image.is_empty() {
                remember(NO_IMAGE, "true");
            }
        }
        self.subnet = role.subnet.into();
        self.ip_address = role.address.into();
        self.vip_address = role.vip.into();
        Ok(Found::Whole)
    }

    async fn update(&self, prior: &Self, client: &Client) -> Result<(), Error> {
        if prior.is_just_imported() {
            self.check_imported_role(client).await?;
        }
        client.update_role(self.service(), self.common.name(), &prior.settable(), &self.settable()).await
    }

    async fn delete(&self, client: &Client) -> Result<(), Error> {
        client.delete_role(self.service(), self.common.name()).await?;
        if self.is_dedicated() { client.delete_service(self.service(), false).await } else { Ok(()) }
    }
}
