//! Roles, which are the VMs. The first one makes its service's deployment, and the last one takes it away.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use vmuster_runtime::{Polling, Secret};
use vmuster_xml::Element;

use super::creation::Wish;
use super::services::SERVICES;
use super::xml;
use super::{Attempts, Client, Image, Thing};
use crate::{Error, same};

const NETWORK: &str = "NetworkConfiguration";
/// The elements of a role, of its network set and of an endpoint, in their order as far as we write them.
const ROLE: [&str; 11] = [
    "RoleName",
    "OsVersion",
    "RoleType",
    "ConfigurationSets",
    "ResourceExtensionReferences",
    "VMImageName",
    "MediaLocation",
    "AvailabilitySetName",
    "DataVirtualHardDisks",
    "Label",
    "OSVirtualHardDisk",
];
const NETWORK_SET: [&str; 4] =
    ["ConfigurationSetType", "InputEndpoints", "SubnetNames", "StaticVirtualNetworkIPAddress"];
const ENDPOINT: [&str; 5] = ["LoadBalancedEndpointSetName", "LocalPort", "Name", "Port", "LoadBalancerProbe"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    pub name: String,
    pub protocol: String,
    pub public_port: i64,
    pub private_port: i64,
}

/// What can change in place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settable {
    pub size: String,
    pub endpoints: BTreeSet<Endpoint>,
    pub security_group: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Role {
    pub settable: Settable,
    pub network: String,
    pub subnet: String,
    pub address: String,
    pub vip: String,
    /// The name of the OS image that it was made from, if there was one.
    pub image: String,
    pub disk_label: String,
    /// The URL of its OS disk.
    pub(super) blob: String,
}

/// Empty text means "not set".
#[derive(Debug)]
pub struct NewRole<'a> {
    pub service: &'a str,
    pub name: &'a str,
    pub image: &'a Image,
    pub storage_account: &'a str,
    pub disk_label: &'a str,
    pub network: &'a str,
    pub subnet: &'a str,
    pub guest: Guest<'a>,
    pub settable: Settable,
}

#[derive(Debug)]
pub struct Guest<'a> {
    pub user: &'a str,
    pub password: Secret,
    /// In base64.
    pub custom_data: Secret,
    /// For Linux.
    pub key_thumbprint: &'a str,
    /// For Windows, as are the rest.
    pub time_zone: &'a str,
    pub automatic_updates: bool,
    pub domain: Option<Domain<'a>>,
}

#[derive(Debug)]
pub struct Domain<'a> {
    pub name: &'a str,
    pub user: &'a str,
    pub password: Secret,
    pub unit: &'a str,
}

fn configuration_set(kind: &str) -> Element {
    Element::new("ConfigurationSet").filled_leaf("ConfigurationSetType", kind)
}

fn is_network_set(set: &Element) -> bool {
    set.text_at("ConfigurationSetType") == NETWORK
}

fn entry<'a>(deployment: &'a Element, list: &str, name: &str) -> Option<&'a Element> {
    deployment.all(list).into_iter().find(|it| same(it.text_at("RoleName"), name))
}

impl Role {
    pub(super) fn read(deployment: &Element, name: &str) -> Option<Self> {
        let role = entry(deployment, "RoleList/Role", name)?;
        let instance = entry(deployment, "RoleInstanceList/RoleInstance", name);
        let sets = role.all("ConfigurationSets/ConfigurationSet");
        let network = sets.into_iter().find(|set| is_network_set(set)).cloned().unwrap_or_default();
        let endpoint = |it: &Element| Endpoint {
            name: it.text_at("Name").into(),
            protocol: it.text_at("Protocol").to_lowercase(),
            public_port: it.text_at("Port").parse().unwrap_or_default(),
            private_port: it.text_at("LocalPort").parse().unwrap_or_default(),
        };
        Some(Self {
            settable: Settable {
                size: role.text_at("RoleSize").into(),
                endpoints: network.all("InputEndpoints/InputEndpoint").into_iter().map(endpoint).collect(),
                security_group: network.text_at("NetworkSecurityGroup").into(),
            },
            network: deployment.text_at("VirtualNetworkName").into(),
            subnet: network.text_at("SubnetNames/SubnetName").into(),
            address: instance.map_or("", |it| it.text_at("IpAddress")).into(),
            vip: deployment.text_at("VirtualIPs/VirtualIP/Address").into(),
            image: role.text_at("OSVirtualHardDisk/SourceImageName").into(),
            disk_label: role.text_at("OSVirtualHardDisk/DiskLabel").into(),
            blob: role.text_at("OSVirtualHardDisk/MediaLink").into(),
        })
    }

    /// The one that holds its OS disk.
    pub fn storage_account(&self) -> &str {
        self.blob.split_once("://").and_then(|(_, host)| host.split_once('.')).unwrap_or_default().0
    }

    /// The text in which the proof of its create would be.
    pub(super) fn marks(&self) -> String {
        format!("{} {}", self.blob, self.settable.fingerprint(&self.network))
    }
}

impl Settable {
    fn fingerprint(&self, network: &str) -> String {
        let endpoints: Vec<_> = self.endpoints.iter().map(|it| (&it.name, it.public_port, it.private_port)).collect();
        serde_json::json!([self.size, self.security_group, network, endpoints]).to_string().to_lowercase()
    }

    /// Writes what differs from `before`. An endpoint that stays keeps what we do not model, such as its access list.
    pub(super) fn write(&self, before: &Self, role: &mut Element) {
        if self.size != before.size {
            role.set("RoleSize", &self.size, &ROLE);
        }
        let sets = role.ensure("ConfigurationSets", &ROLE[..3]).children_mut();
        let network = match sets.iter().position(is_network_set) {
            Some(place) => &mut sets[place],
            None => sets.push_mut(configuration_set(NETWORK)),
        };
        if self.endpoints != before.endpoints {
            let list = network.ensure("InputEndpoints", &NETWORK_SET[..1]).children_mut();
            let write = |wanted: &Endpoint| {
                let old = list.iter().find(|old| old.text_at("Name") == wanted.name);
                let mut endpoint = old.cloned().unwrap_or_else(|| Element::new("InputEndpoint"));
                endpoint.set("LocalPort", wanted.private_port, &ENDPOINT[..1]);
                endpoint.set("Name", &wanted.name, &ENDPOINT[..2]);
                endpoint.set("Port", wanted.public_port, &ENDPOINT[..3]);
                endpoint.set("Protocol", &wanted.protocol, &ENDPOINT);
                endpoint
            };
            *list = self.endpoints.iter().map(write).collect();
        }
        if self.security_group != before.security_group {
            network.put_or_remove(Element::new("NetworkSecurityGroup").text(&self.security_group), &NETWORK_SET);
        }
    }
}

impl NewRole<'_> {
    fn provisioning(&self) -> Element {
        let guest = &self.guest;
        let set = if self.image.is_windows {
            let join = guest.domain.as_ref().map(|domain| {
                let login =
                    Element::new("Credentials").filled_leaf("Domain", domain.name).filled_leaf("Username", domain.user);
                (Element::new("DomainJoin").children([login.filled_leaf("Password", domain.password.expose())]))
                    .filled_leaf("JoinDomain", domain.name)
                    .filled_leaf("MachineObjectOU", domain.unit)
            });
            configuration_set("WindowsProvisioningConfiguration")
                .filled_leaf("ComputerName", self.name)
                .filled_leaf("AdminPassword", guest.password.expose())
                .filled_leaf("EnableAutomaticUpdates", &guest.automatic_updates.to_string())
                .filled_leaf("TimeZone", guest.time_zone)
                .children(join)
                .filled_leaf("AdminUsername", guest.user)
        } else {
            let key = Element::new("PublicKey").filled_leaf("Fingerprint", guest.key_thumbprint);
            let key = key.filled_leaf("Path", &format!("/home/{}/.ssh/authorized_keys", guest.user));
            configuration_set("LinuxProvisioningConfiguration")
                .filled_leaf("HostName", self.name)
                .filled_leaf("UserName", guest.user)
                .filled_leaf("UserPassword", guest.password.expose())
                .filled_leaf("DisableSshPasswordAuthentication", &guest.password.expose().is_empty().to_string())
                .list("SSH", (!guest.key_thumbprint.is_empty()).then(|| Element::new("PublicKeys").children([key])))
        };
        set.filled_leaf("CustomData", guest.custom_data.expose())
    }

    /// The container for its disk. Without one, Azure puts it beside the VM image.
    fn folder(&self) -> Option<String> {
        let named = format!("https://{}.blob.core.windows.net/vhds", self.storage_account);
        if self.storage_account.is_empty() { self.image.folder.clone() } else { Some(named) }
    }

    fn element(&self, name: &'static str, nonce: &str) -> Element {
        let subnet = (!self.subnet.is_empty()).then(|| Element::new("SubnetName").text(self.subnet));
        let sets = [self.provisioning(), configuration_set(NETWORK).list("SubnetNames", subnet)];
        let role = Element::new(name).filled_leaf("RoleName", self.name).filled_leaf("RoleType", "PersistentVMRole");
        let role = role.list("ConfigurationSets", sets);
        let place = self.folder().map(|folder| format!("{folder}/{}-{nonce}", self.name)).unwrap_or_default();
        let role = if self.image.is_whole_vm {
            role.filled_leaf("VMImageName", &self.image.name).filled_leaf("MediaLocation", &place)
        } else {
            let disk = Element::new("OSVirtualHardDisk").filled_leaf("DiskLabel", self.disk_label);
            role.children([disk
                .filled_leaf("MediaLink", &format!("{place}.vhd"))
                .filled_leaf("SourceImageName", &self.image.name)])
        };
        let mut role = role.filled_leaf("ProvisionGuestAgent", "true");
        self.settable.write(&Settable::default(), &mut role);
        role
    }

    fn deployment(&self, nonce: &str) -> Element {
        Element::new("Deployment")
            .filled_leaf("Name", self.name)
            .filled_leaf("DeploymentSlot", "Production")
            .filled_leaf("Label", &BASE64_STANDARD.encode(self.name))
            .list("RoleList", [self.element("Role", nonce)])
            .filled_leaf("VirtualNetworkName", self.network)
    }
}

impl Client {
    async fn deployment(&self, service: &str) -> Result<Option<Element>, Error> {
        self.api.get(&[SERVICES, service, "deploymentslots", "Production"], "Deployment").await
    }

    /// The deployment, once no operation has it.
    pub(super) async fn at_rest(&self, service: &str) -> Result<Option<Element>, Error> {
        let mut polling = Polling::new(self.api.pace);
        loop {
            match self.deployment(service).await? {
                Some(deployment) if deployment.text_at("Locked") == "true" => polling.pause().await,
                found => return Ok(found),
            }
        }
    }

    pub async fn role(&self, service: &str, name: &str) -> Result<Option<Role>, Error> {
        Ok(self.deployment(service).await?.and_then(|deployment| Role::read(&deployment, name)))
    }

    /// As [`role`](Self::role), but one that a killed run is still making is waited for.
    pub async fn finished_role(&self, service: &str, name: &str) -> Result<Option<Role>, Error> {
        match self.role(service, name).await? {
            Some(role) if role.address.is_empty() => {
                Ok(self.at_rest(service).await?.and_then(|deployment| Role::read(&deployment, name)))
            }
            role => Ok(role),
        }
    }

    /// After an error or a timeout, ask for its [`remains`](Self::remains).
    pub async fn create_role(&self, new: &NewRole<'_>, attempts: &Attempts) -> Result<(), Error> {
        let NewRole { service, name, network, .. } = *new;
        let request = |nonce: String| async move {
            let Some(deployment) = self.deployment(service).await? else {
                return self
                    .api
                    .request(Method::POST, &[SERVICES, service, "deployments"])?
                    .xml(&new.deployment(&nonce));
            };
            let shared = deployment.text_at("VirtualNetworkName");
            if !same(shared, network) {
                let problem =
                    format!("all instances of a hosted service share one network, and {service} has {shared:?}");
                return Err(Error::invalid_argument("virtual_network", problem));
            }
            let path = [SERVICES, service, "deployments", deployment.text_at("Name"), "roles"];
            self.api.request(Method::POST, &path)?.xml(&new.element("PersistentVMRole", &nonce))
        };
        let wish = Wish {
            thing: Thing::role(service, name),
            arguments: xml::document(&new.deployment(""), "")?,
            fingerprint: new.folder().is_none().then(|| new.settable.fingerprint(network)),
        };
        self.create(wish, attempts, request).await
    }

    /// Makes the changes that lead from `before` to `after`, in one operation.
    pub async fn update_role(
        &self,
        service: &str,
        name: &str,
        before: &Settable,
        after: &Settable,
    ) -> Result<(), Error> {
        let _turn = self.turn(&Thing::role(service, name)).await;
        let gone = || Error::Unexpected(format!("the hosted service {service} no longer holds {name}"));
        let next = || async {
            let deployment = self.at_rest(service).await?.ok_or_else(gone)?;
            let path = [SERVICES, service, "deployments", deployment.text_at("Name"), "roles", name];
            let read = self.api.get(&path, "PersistentVMRole").await?.ok_or_else(gone)?;
            let mut role = read.clone();
            after.write(before, &mut role);
            (role != read).then(|| self.api.request(Method::PUT, &path)?.xml(&role)).transpose()
        };
        self.api.change(next).await
    }

    /// Its disks go with it. One that is gone already counts as deleted.
    pub async fn delete_role(&self, service: &str, name: &str) -> Result<(), Error> {
        let _turn = self.turn(&Thing::role(service, name)).await;
        let next = || async {
            let Some(deployment) = self.at_rest(service).await? else { return Ok(None) };
            let path = [SERVICES, service, "deployments", deployment.text_at("Name"), "roles", name];
            let path = if deployment.all("RoleList/Role").len() == 1 { &path[..4] } else { &path[..] };
            let request = self.api.request(Method::DELETE, path)?.with_media();
            Ok(entry(&deployment, "RoleList/Role", name).map(|_| request))
        };
        self.api.change(next).await?;
        self.settle(&Thing::role(service, name)).await;
        Ok(())
    }
}
