//! Hosted services.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use vmuster_xml::Element;

use super::creation::Wish;
use super::{Attempts, Client, Thing};
use crate::Error;

pub(super) const SERVICES: &str = "hostedservices";
const NONCE: &str = "vmuster";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Service {
    pub name: String,
    pub location: String,
    pub label: String,
    pub description: String,
    pub reverse_dns: String,
    /// Azure sets this and the rest.
    pub url: String,
    pub status: String,
    pub certificate_thumbprint: String,
    pub nonce: String,
}

/// Some clients leave a label as plain text.
fn decoded(label: &str) -> String {
    BASE64_STANDARD.decode(label).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_else(|| label.into())
}

impl Service {
    pub(super) fn read(service: &Element) -> Self {
        let property = |name| service.text_at(&format!("HostedServiceProperties/{name}")).to_owned();
        let extended = |name| {
            let all = service.all("HostedServiceProperties/ExtendedProperties/ExtendedProperty");
            all.iter()
                .find(|it| it.text_at("Name") == name)
                .map(|it| it.text_at("Value").to_owned())
                .unwrap_or_default()
        };
        Self {
            name: service.text_at("ServiceName").into(),
            // One in an affinity group has no location of its own.
            location: Some(property("Location")).filter(|it| !it.is_empty()).unwrap_or(extended("ResourceLocation")),
            label: decoded(&property("Label")),
            description: property("Description"),
            reverse_dns: property("ReverseDnsFqdn"),
            url: service.text_at("Url").into(),
            status: property("Status"),
            certificate_thumbprint: service.text_at("DefaultWinRmCertificateThumbprint").into(),
            nonce: extended(NONCE),
        }
    }
}

impl Client {
    pub async fn service(&self, name: &str) -> Result<Option<Service>, Error> {
        Ok(self.api.get(&[SERVICES, name], "HostedService").await?.as_ref().map(Service::read))
    }

    /// After an error or a timeout, ask for its [`remains`](Self::remains).
    pub async fn create_service(&self, service: &Service, attempts: &Attempts) -> Result<(), Error> {
        let request = |nonce: String| async move {
            let body = Element::new("CreateHostedService")
                .filled_leaf("ServiceName", &service.name)
                .leaf("Label", BASE64_STANDARD.encode(&service.label))
                .filled_leaf("Description", &service.description)
                .filled_leaf("Location", &service.location)
                .list(
                    "ExtendedProperties",
                    [Element::new("ExtendedProperty").filled_leaf("Name", NONCE).filled_leaf("Value", &nonce)],
                )
                .filled_leaf("ReverseDnsFqdn", &service.reverse_dns);
            self.api.request(Method::POST, &[SERVICES])?.xml(&body)
        };
        let wish =
            Wish { thing: Thing::Service(service.name.clone()), arguments: format!("{service:?}"), fingerprint: None };
        self.create(wish, attempts, request).await
    }

    /// An empty name takes it away.
    pub async fn set_reverse_dns(&self, service: &str, name: &str) -> Result<(), Error> {
        let _turn = self.turn(&Thing::Service(service.into())).await;
        let next = || async {
            let body = Element::new("UpdateHostedService").leaf("ReverseDnsFqdn", name);
            self.api.request(Method::PUT, &[SERVICES, service])?.xml(&body).map(Some)
        };
        self.api.change(next).await
    }

    /// One that is gone already counts as deleted. Without `with_contents` it must be empty.
    pub async fn delete_service(&self, name: &str, with_contents: bool) -> Result<(), Error> {
        let _turn = self.turn(&Thing::Service(name.into())).await;
        let next = || async {
            if let Some(deployment) = self.at_rest(name).await?.filter(|_| !with_contents) {
                let roles: Vec<_> = deployment.all("RoleList/Role").iter().map(|it| it.text_at("RoleName")).collect();
                return Err(Error::invalid(format!("the hosted service {name} still holds {}", roles.join(", "))));
            }
            let request = self.api.request(Method::DELETE, &[SERVICES, name])?;
            Ok(self.service(name).await?.map(|_| if with_contents { request.with_media() } else { request }))
        };
        self.api.change(next).await?;
        self.settle(&Thing::Service(name.into())).await;
        Ok(())
    }
}
