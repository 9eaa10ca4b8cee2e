//! Virtual networks. One document holds all of a subscription's, so each change reads it, edits it and writes it back.

use std::collections::BTreeSet;

use reqwest::Method;
use vmuster_xml::Element;

use super::api::Request;
use super::creation::Wish;
use super::xml;
use super::{Attempts, Client, Thing};
use crate::{Error, normal_location, same};

const NAMESPACE: &str = "http://schemas.microsoft.com/ServiceHosting/2011/07/NetworkConfiguration";
const DOCUMENT: &[&str] = &["networking", "media"];
const ROOT: &str = "NetworkConfiguration";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    pub name: String,
    pub location: String,
    pub address_space: Vec<String>,
    pub dns_servers: Vec<String>,
    pub subnets: BTreeSet<Subnet>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subnet {
    pub name: String,
    pub prefix: String,
    /// Empty if it has none. The document does not hold it.
    pub security_group: String,
}

pub(super) fn sites(document: &mut Element) -> &mut Vec<Element> {
    document
        .ensure("VirtualNetworkConfiguration", &[])
        .ensure("VirtualNetworkSites", &["Dns", "LocalNetworkSites"])
        .children_mut()
}

impl Network {
    pub(super) fn read(site: &Element) -> Self {
        let subnet = |it: &Element| Subnet {
            name: it.value_of("name").into(),
            prefix: it.text_at("AddressPrefix").into(),
            security_group: String::new(),
        };
        Self {
            name: site.value_of("name").into(),
            location: site.value_of("Location").into(),
            address_space: site.all("AddressSpace/AddressPrefix").iter().map(|it| it.content().into()).collect(),
            dns_servers: site.all("DnsServersRef/DnsServerRef").iter().map(|it| it.value_of("name").into()).collect(),
            subnets: site.all("Subnets/Subnet").into_iter().map(subnet).collect(),
        }
    }

    /// What else the site has, such as a gateway, stays.
    pub(super) fn write(&self, site: &mut Element) {
        let space = self.address_space.iter().map(|prefix| Element::new("AddressPrefix").text(prefix));
        let subnet =
            |it: &Subnet| Element::new("Subnet").attribute("name", &it.name).filled_leaf("AddressPrefix", &it.prefix);
        let servers = self.dns_servers.iter().map(|name| Element::new("DnsServerRef").attribute("name", name));
        site.put_or_remove(Element::new("AddressSpace").children(space), &[]);
        site.put_or_remove(Element::new("Subnets").children(self.subnets.iter().map(subnet)), &["AddressSpace"]);
        site.put_or_remove(Element::new("DnsServersRef").children(servers), &["AddressSpace", "Subnets"]);
    }

    pub(super) fn fingerprint(&self) -> String {
        let subnets: Vec<_> = self.subnets.iter().map(|subnet| (&subnet.name, &subnet.prefix)).collect();
        serde_json::json!([normal_location(&self.location), self.address_space, self.dns_servers, subnets]).to_string()
    }
}

fn guard_path<'a>(network: &'a str, subnet: &'a str) -> [&'a str; 6] {
    ["networking", "virtualnetwork", network, "subnets", subnet, "networksecuritygroups"]
}

impl Client {
    /// A subscription that never had a network has no document. Also gives the place of the site with this name.
    async fn document(&self, name: &str) -> Result<(Element, Option<usize>), Error> {
        let mut document = self.api.get(DOCUMENT, ROOT).await?.unwrap_or_else(|| Element::new(ROOT));
        let place = sites(&mut document).iter().position(|site| same(site.value_of("name"), name));
        Ok((document, place))
    }

    fn store(&self, document: &Element) -> Result<Request, Error> {
        Ok(self.api.request(Method::PUT, DOCUMENT)?.typed("text/plain", xml::document(document, NAMESPACE)?))
    }

    /// The network without its security groups.
    pub async fn site(&self, name: &str) -> Result<Option<Network>, Error> {
        let (mut document, place) = self.document(name).await?;
        Ok(place.map(|place| Network::read(&sites(&mut document)[place])))
    }

    pub async fn network(&self, name: &str) -> Result<Option<Network>, Error> {
        let Some(mut network) = self.site(name).await? else { return Ok(None) };
        for subnet in std::mem::take(&mut network.subnets) {
            let security_group = self.guard(&network.name, &subnet.name).await?;
            network.subnets.insert(Subnet { security_group, ..subnet });
        }
        Ok(Some(network))
    }

    /// After an error or a timeout, ask for its [`remains`](Self::remains).
    pub async fn create_network(&self, network: &Network, attempts: &Attempts) -> Result<(), Error> {
        let request = |_: String| async {
            let (mut document, None) = self.document(&network.name).await? else {
                return Err(Error::Exists(network.name.clone()));
            };
            let site = Element::new("VirtualNetworkSite").attribute("name", &network.name);
            network.write(sites(&mut document).push_mut(site.attribute("Location", &network.location)));
            self.store(&document)
        };
        let (thing, fingerprint) = (Thing::Network(network.name.clone()), network.fingerprint());
        let wish = Wish { thing, arguments: fingerprint.clone(), fingerprint: Some(fingerprint) };
        self.create(wish, attempts, request).await?;
        self.update_network(network).await
    }

    pub async fn update_network(&self, network: &Network) -> Result<(), Error> {
        let _turn = self.turn(&Thing::Network(network.name.clone())).await;
        let next = || async {
            let (mut document, place) = self.document(&network.name).await?;
            let gone = || Error::Unexpected(format!("the virtual network {} no longer exists", network.name));
            let site = &mut sites(&mut document)[place.ok_or_else(gone)?];
            let before = Network::read(site);
            network.write(site);
            (Network::read(site) != before).then(|| self.store(&document)).transpose()
        };
        self.api.change(next).await?;
        for subnet in &network.subnets {
            self.set_guard(&network.name, subnet).await?;
        }
        Ok(())
    }

    /// One that is gone already counts as deleted.
    pub async fn delete_network(&self, name: &str) -> Result<(), Error> {
        let _turn = self.turn(&Thing::Network(name.into())).await;
        let next = || async {
            let (mut document, Some(place)) = self.document(name).await? else { return Ok(None) };
            sites(&mut document).remove(place);
            self.store(&document).map(Some)
        };
        self.api.change(next).await?;
        self.settle(&Thing::Network(name.into())).await;
        Ok(())
    }

    async fn guard(&self, network: &str, subnet: &str) -> Result<String, Error> {
        let found = self.api.get(&guard_path(network, subnet), "NetworkSecurityGroup").await?;
        Ok(found.unwrap_or_default().text_at("Name").into())
    }

    /// A subnet must lose one security group before it gains another.
    async fn set_guard(&self, network: &str, subnet: &Subnet) -> Result<(), Error> {
        let (path, wanted) = (guard_path(network, &subnet.name), subnet.security_group.as_str());
        let remove = || async {
            let present = self.guard(network, &subnet.name).await?;
            let is_unwanted = !present.is_empty() && present != wanted;
            is_unwanted
                .then(|| self.api.request(Method::DELETE, &[&path[..], &[present.as_str()]].concat()))
                .transpose()
        };
        let add = || async {
            let is_lacking = !wanted.is_empty() && self.guard(network, &subnet.name).await? != wanted;
            let body = Element::new("NetworkSecurityGroup").filled_leaf("Name", wanted);
            is_lacking.then(|| self.api.request(Method::POST, &path)?.xml(&body)).transpose()
        };
        self.api.change(remove).await?;
        self.api.change(add).await
    }
}
