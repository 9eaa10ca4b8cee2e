//! Roles, which are the VMs. The first one makes its service's deployment, and the last one takes it away.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use vmuster_runtime::{Polling, Secret};

use super::services::{SERVICES, decoded};
use super::xml::Element;
use super::{Client, Image, Thing};
use crate::{Error, same};

const NETWORK: &str = "NetworkConfiguration";
const AFTER_SECURITY_GROUP: &[&str] = &["PublicIPs", "NetworkInterfaces", "IPForwarding"];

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
    /// The text in which the nonce of its create would be.
    pub(super) marks: String,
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
    Element::new("ConfigurationSet").leaf("ConfigurationSetType", kind)
}

fn is_network_set(set: &Element) -> bool {
    set.text("ConfigurationSetType") == NETWORK
}

fn entry<'a>(deployment: &'a Element, list: &str, name: &str) -> Option<&'a Element> {
    deployment.all(list).into_iter().find(|it| same(it.text("RoleName"), name))
}

impl Role {
    pub(super) fn read(deployment: &Element, name: &str) -> Option<Self> {
        let role = entry(deployment, "RoleList/Role", name)?;
        let instance = entry(deployment, "RoleInstanceList/RoleInstance", name);
        let sets = role.all("ConfigurationSets/ConfigurationSet");
        let network = sets.into_iter().find(|set| is_network_set(set)).cloned().unwrap_or_default();
        let endpoint = |it: &Element| Endpoint {
            name: it.text("Name").into(),
            protocol: it.text("Protocol").to_lowercase(),
            public_port: it.text("Port").parse().unwrap_or_default(),
            private_port: it.text("LocalPort").parse().unwrap_or_default(),
        };
        Some(Self {
            settable: Settable {
                size: role.text("RoleSize").into(),
                endpoints: network.all("InputEndpoints/InputEndpoint").into_iter().map(endpoint).collect(),
                security_group: network.text("NetworkSecurityGroup").into(),
            },
            network: deployment.text("VirtualNetworkName").into(),
            subnet: network.text("SubnetNames/SubnetName").into(),
            address: instance.map_or("", |it| it.text("IpAddress")).into(),
            vip: deployment.text("VirtualIPs/VirtualIP/Address").into(),
            marks: format!("{} {}", role.text("OSVirtualHardDisk/MediaLink"), decoded(deployment.text("Label"))),
        })
    }
}

impl Settable {
    /// Writes what differs from `before`. An endpoint that stays keeps what we do not model, such as its access list.
    pub(super) fn write(&self, before: &Self, role: &mut Element) {
        if self.size != before.size {
            role.ensure("RoleSize", &["ProvisionGuestAgent"]).text.clone_from(&self.size);
        }
        let sets = &mut role.ensure("ConfigurationSets", &["DataVirtualHardDisks", "OSVirtualHardDisk"]).children;
        let network = match sets.iter().position(is_network_set) {
            Some(place) => &mut sets[place],
            None => sets.push_mut(configuration_set(NETWORK)),
        };
        if self.endpoints != before.endpoints {
            let list = network.ensure("InputEndpoints", &["SubnetNames", "NetworkSecurityGroup"]);
            let write = |wanted: &Endpoint| {
                let old = list.children.iter().find(|old| old.text("Name") == wanted.name);
                let mut endpoint = old.cloned().unwrap_or_else(|| Element::new("InputEndpoint"));
                endpoint.ensure("LocalPort", &[]).text = wanted.private_port.to_string();
                endpoint.ensure("Name", &[]).text.clone_from(&wanted.name);
                endpoint.ensure("Port", &[]).text = wanted.public_port.to_string();
                endpoint.ensure("Protocol", &[]).text.clone_from(&wanted.protocol);
                endpoint
            };
            list.children = self.endpoints.iter().map(write).collect();
        }
        if self.security_group != before.security_group {
            network.put(Element::of_text("NetworkSecurityGroup", &self.security_group), AFTER_SECURITY_GROUP);
        }
    }
}

impl NewRole<'_> {
    fn provisioning(&self) -> Element {
        let guest = &self.guest;
        let set = if self.image.is_windows {
            let join = guest.domain.as_ref().map(|domain| {
                let login = Element::new("Credentials").leaf("Domain", domain.name).leaf("Username", domain.user);
                (Element::new("DomainJoin").with([login.leaf("Password", domain.password.expose())]))
                    .leaf("JoinDomain", domain.name)
                    .leaf("MachineObjectOU", domain.unit)
            });
            configuration_set("WindowsProvisioningConfiguration")
                .leaf("ComputerName", self.name)
                .leaf("AdminPassword", guest.password.expose())
                .leaf("EnableAutomaticUpdates", &guest.automatic_updates.to_string())
                .leaf("TimeZone", guest.time_zone)
                .with(join)
                .leaf("AdminUsername", guest.user)
        } else {
            let key = Element::new("PublicKey").leaf("Fingerprint", guest.key_thumbprint);
            let key = key.leaf("Path", &format!("/home/{}/.ssh/authorized_keys", guest.user));
            configuration_set("LinuxProvisioningConfiguration")
                .leaf("HostName", self.name)
                .leaf("UserName", guest.user)
                .leaf("UserPassword", guest.password.expose())
                .leaf("DisableSshPasswordAuthentication", &guest.password.expose().is_empty().to_string())
                .list("SSH", (!guest.key_thumbprint.is_empty()).then(|| Element::new("PublicKeys").with([key])))
        };
        set.leaf("CustomData", guest.custom_data.expose())
    }

    /// The container for its disk. Without one, Azure puts it beside the VM image.
    fn folder(&self) -> Option<String> {
        let named = format!("https://{}.blob.core.windows.net/vhds", self.storage_account);
        if self.storage_account.is_empty() { self.image.folder.clone() } else { Some(named) }
    }

    fn element(&self, name: &str, nonce: &str) -> Element {
        let subnet = (!self.subnet.is_empty()).then(|| Element::of_text("SubnetName", self.subnet));
        let sets = [self.provisioning(), configuration_set(NETWORK).list("SubnetNames", subnet)];
        let role = Element::new(name).leaf("RoleName", self.name).leaf("RoleType", "PersistentVMRole");
        let role = role.list("ConfigurationSets", sets);
        let place = self.folder().map(|folder| format!("{folder}/{}-{nonce}", self.name)).unwrap_or_default();
        let role = if self.image.is_whole_vm {
            role.leaf("VMImageName", &self.image.name).leaf("MediaLocation", &place)
        } else {
            let disk = Element::new("OSVirtualHardDisk").leaf("DiskLabel", self.disk_label);
            role.with([disk.leaf("MediaLink", &format!("{place}.vhd")).leaf("SourceImageName", &self.image.name)])
        };
        let mut role = role.leaf("ProvisionGuestAgent", "true");
        self.settable.write(&Settable::default(), &mut role);
        role
    }

    fn deployment(&self, nonce: &str) -> Element {
        let label = if self.folder().is_some() { self.name.into() } else { format!("{} {nonce}", self.name) };
        Element::new("Deployment")
            .leaf("Name", self.name)
            .leaf("DeploymentSlot", "Production")
            .leaf("Label", &BASE64_STANDARD.encode(label))
            .list("RoleList", [self.element("Role", nonce)])
            .leaf("VirtualNetworkName", self.network)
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
                Some(deployment) if deployment.text("Locked") == "true" => polling.pause().await,
                found => return Ok(found),
            }
        }
    }

    pub async fn role(&self, service: &str, name: &str) -> Result<Option<Role>, Error> {
        Ok(self.deployment(service).await?.and_then(|deployment| Role::read(&deployment, name)))
    }

    /// After an error or a timeout, ask for its [`remains`](Self::remains).
    pub async fn create_role(&self, new: &NewRole<'_>) -> Result<(), Error> {
        let NewRole { service, name, network, .. } = *new;
        let request = |nonce: String| async move {
            let Some(deployment) = self.deployment(service).await? else {
                return self
                    .api
                    .request(Method::POST, &[SERVICES, service, "deployments"])?
                    .xml(new.deployment(&nonce));
            };
            let shared = deployment.text("VirtualNetworkName");
            if !same(shared, network) {
                let problem =
                    format!("all instances of a hosted service share one network, and {service} has {shared:?}");
                return Err(Error::invalid_argument("virtual_network", problem));
            }
            let path = [SERVICES, service, "deployments", deployment.text("Name"), "roles"];
            self.api.request(Method::POST, &path)?.xml(new.element("PersistentVMRole", &nonce))
        };
        self.create(Thing::Role { service, name }, &new.deployment("").document("")?, request).await
    }

    /// Makes the changes that lead from `before` to `after`, in one operation.
    pub async fn update_role(
        &self,
        service: &str,
        name: &str,
        before: &Settable,
        after: &Settable,
    ) -> Result<(), Error> {
        let _turn = self.turn(Thing::Role { service, name }).await;
        let gone = || Error::Unexpected(format!("the hosted service {service} no longer holds {name}"));
        let next = || async {
            let deployment = self.at_rest(service).await?.ok_or_else(gone)?;
            let path = [SERVICES, service, "deployments", deployment.text("Name"), "roles", name];
            let read = self.api.get(&path, "PersistentVMRole").await?.ok_or_else(gone)?;
            let mut role = read.clone();
            after.write(before, &mut role);
            (role != read).then(|| self.api.request(Method::PUT, &path)?.xml(role)).transpose()
        };
        self.api.change(next).await
    }

    /// Its disks go with it. One that is gone already counts as deleted.
    pub async fn delete_role(&self, service: &str, name: &str) -> Result<(), Error> {
        let _turn = self.turn(Thing::Role { service, name }).await;
        let next = || async {
            let Some(deployment) = self.at_rest(service).await? else { return Ok(None) };
            let path = [SERVICES, service, "deployments", deployment.text("Name"), "roles", name];
            let path = if deployment.all("RoleList/Role").len() == 1 { &path[..4] } else { &path[..] };
            let request = self.api.request(Method::DELETE, path)?.with_media();
            Ok(entry(&deployment, "RoleList/Role", name).map(|_| request))
        };
        self.api.change(next).await?;
        self.settle(Thing::Role { service, name }).await;
        Ok(())
    }
}
