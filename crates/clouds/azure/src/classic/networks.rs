//! Virtual networks. One document holds all of a subscription's, so each change reads it, edits it and writes it back.

use std::collections::BTreeSet;

use reqwest::Method;

use super::api::Request;
use super::xml::Element;
use super::{Client, Thing};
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
    &mut document.ensure("VirtualNetworkConfiguration", &[]).ensure("VirtualNetworkSites", &[]).children
}

impl Network {
    pub(super) fn read(site: &Element) -> Self {
        let subnet = |it: &Element| Subnet {
            name: it.attribute("name").into(),
            prefix: it.text("AddressPrefix").into(),
            security_group: String::new(),
        };
        Self {
            name: site.attribute("name").into(),
            location: site.attribute("Location").into(),
            address_space: site.all("AddressSpace/AddressPrefix").iter().map(|it| it.text.clone()).collect(),
            dns_servers: site.all("DnsServersRef/DnsServerRef").iter().map(|it| it.attribute("name").into()).collect(),
            subnets: site.all("Subnets/Subnet").into_iter().map(subnet).collect(),
        }
    }

    /// What else the site has, such as a gateway, stays.
    pub(super) fn write(&self, site: &mut Element) {
        let space = self.address_space.iter().map(|prefix| Element::of_text("AddressPrefix", prefix));
        let subnet = |it: &Subnet| Element::new("Subnet").having("name", &it.name).leaf("AddressPrefix", &it.prefix);
        let servers = self.dns_servers.iter().map(|name| Element::new("DnsServerRef").having("name", name));
        site.put(Element::new("AddressSpace").with(space), &["Subnets", "DnsServersRef", "Gateway"]);
        site.put(Element::new("Subnets").with(self.subnets.iter().map(subnet)), &["DnsServersRef", "Gateway"]);
        site.put(Element::new("DnsServersRef").with(servers), &["Gateway"]);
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
        let place = sites(&mut document).iter().position(|site| same(site.attribute("name"), name));
        Ok((document, place))
    }

    fn store(&self, document: Element) -> Result<Request, Error> {
        Ok(self.api.request(Method::PUT, DOCUMENT)?.typed("text/plain", document.document(NAMESPACE)?))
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
    pub async fn create_network(&self, network: &Network) -> Result<(), Error> {
        let request = |_: String| async {
            let (mut document, None) = self.document(&network.name).await? else {
                return Err(Error::Exists(network.name.clone()));
            };
            let site = Element::new("VirtualNetworkSite").having("name", &network.name);
            network.write(sites(&mut document).push_mut(site.having("Location", &network.location)));
            self.store(document)
        };
        self.create(Thing::Network(&network.name), &network.fingerprint(), request).await?;
        self.update_network(network).await
    }

    pub async fn update_network(&self, network: &Network) -> Result<(), Error> {
        let _turn = self.turn(Thing::Network(&network.name)).await;
        let next = || async {
            let (mut document, place) = self.document(&network.name).await?;
            let gone = || Error::Unexpected(format!("the virtual network {} no longer exists", network.name));
            let site = &mut sites(&mut document)[place.ok_or_else(gone)?];
            let before = Network::read(site);
            network.write(site);
            (Network::read(site) != before).then(|| self.store(document)).transpose()
        };
        self.api.change(next).await?;
        for subnet in &network.subnets {
            self.set_guard(&network.name, subnet).await?;
        }
        Ok(())
    }

    /// One that is gone already counts as deleted.
    pub async fn delete_network(&self, name: &str) -> Result<(), Error> {
        let _turn = self.turn(Thing::Network(name)).await;
        let next = || async {
            let (mut document, Some(place)) = self.document(name).await? else { return Ok(None) };
            sites(&mut document).remove(place);
            self.store(document).map(Some)
        };
        self.api.change(next).await?;
        self.settle(Thing::Network(name)).await;
        Ok(())
    }

    async fn guard(&self, network: &str, subnet: &str) -> Result<String, Error> {
        let found = self.api.get(&guard_path(network, subnet), "NetworkSecurityGroup").await?;
        Ok(found.unwrap_or_default().text("Name").into())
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
            let body = Element::new("NetworkSecurityGroup").leaf("Name", wanted);
            is_lacking.then(|| self.api.request(Method::POST, &path)?.xml(body)).transpose()
        };
        self.api.change(remove).await?;
        self.api.change(add).await
    }
}
