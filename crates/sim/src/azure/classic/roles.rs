//! Deployments and their roles, which are the VMs.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::services::is_dns_label;
use super::tree::{SERVICES, Tree};
use super::{Answer, Classic, Result, bad, conflict, demand, missing, networks, not_simulated};
use crate::azure::http::Call;
use crate::azure::types::vm::check_password;
use crate::ids::random_hex;
use crate::tasks::Work;

/// The storage account of the VM image, beside which a disk goes unless it is told another place.
const IMAGE_ACCOUNT: &str = "images";

pub(super) struct Deployment {
    /// Its name, slot, label and network.
    pub head: Tree,
    pub vip: Ipv4Addr,
    pub roles: Vec<Role>,
}

pub(super) struct Role {
    pub name: String,
    pub size: String,
    /// What the guest was given at its first boot. The API never shows it.
    pub guest: Tree,
    pub network: Tree,
    pub disk: Tree,
    pub subnet: String,
    pub address: Ipv4Addr,
    /// Its `InstanceStatus`.
    pub status: &'static str,
}

pub(super) const READY: &str = "ReadyRole";
pub(super) const STOPPED: &str = "StoppedVM";
pub(super) const PROVISIONING: &str = "Provisioning";

pub(super) fn route(classic: &mut Classic, call: &Call, service: &str, path: &[&str]) -> Option<Result<Answer>> {
    let show = |deployment: &Deployment| Answer::Xml(deployment.show(classic.is_busy(service)));
    Some(match (call.method, path) {
        ("GET", ["deploymentslots", slot]) => classic.service(service).and_then(|found| {
            let deployment = found.deployment.as_ref().filter(|_| slot.eq_ignore_ascii_case("production"));
            deployment.map(show).ok_or_else(|| missing("No deployments were found."))
        }),
        ("GET", ["deployments", name]) => classic.deployment(service, name).map(show),
        ("POST", ["deployments"]) => deploy(classic, call, service),
        ("DELETE", ["deployments", name]) => classic.deployment(service, name).map(|deployment| {
            let (key, left) = (service.to_owned(), disks_left(call, &deployment.roles));
            Answer::later("deleteDeployment", Work::Delete, service, move |it| {
                it.service_mut(&key).deployment = None;
                it.loose_disks.extend(left);
            })
        }),
        ("POST", ["deployments", name, "roles"]) => add(classic, call, service, name),
        ("GET" | "PUT" | "DELETE", ["deployments", name, "roles", role])
        | ("POST", ["deployments", name, "roleinstances", role, "Operations"]) => {
            classic.deployment(service, name).and_then(|deployment| act(classic, call, service, deployment, role))
        }
        _ => return None,
    })
}

impl Classic {
    fn deployment(&self, service: &str, name: &str) -> Result<&Deployment> {
        let found = self.service(service)?.deployment.as_ref().filter(|it| it.head.text("Name") == name);
        found.ok_or_else(|| missing(format!("The deployment name '{name}' does not exist.")))
    }

    fn roles_mut(&mut self, service: &str) -> &mut Vec<Role> {
        &mut self.service_mut(service).deployment.as_mut().expect("it takes one change at a time").roles
    }

    pub(super) fn role_mut(&mut self, service: &str, name: &str) -> &mut Role {
        self.roles_mut(service).iter_mut().find(|role| role.name == name).expect("it takes one change at a time")
    }

    /// A deployment goes with its last role.
    pub(super) fn remove_role(&mut self, service: &str, name: &str) {
        self.roles_mut(service).retain(|role| role.name != name);
        self.service_mut(service).deployment.take_if(|deployment| deployment.roles.is_empty());
    }
}

/// Only a deletion with `comp=media` takes the disks too.
fn disks_left<'a>(call: &Call, roles: impl IntoIterator<Item = &'a Role>) -> Vec<String> {
    roles.into_iter().filter(|_| call.parameter("comp").is_none()).map(|role| role.blob().to_owned()).collect()
}

fn deploy(classic: &mut Classic, call: &Call, service: &str) -> Result<Answer> {
    let body = Tree::of(call, &["Deployment"], SERVICES)?;
    if classic.service(service)?.deployment.is_some() {
        return Err(conflict("The specified deployment slot Production is occupied."));
    }
    demand(body.text("DeploymentSlot").eq_ignore_ascii_case("production"), "VMs go in the Production slot.")?;
    let head = Tree::new("Deployment").taking(&body, &["Name", "DeploymentSlot", "Label", "VirtualNetworkName"]);
    let vip = Ipv4Addr::from_bits(Ipv4Addr::new(198, 19, 128, 1).to_bits() + classic.deployments_made);
    let mut deployment = Deployment { head, vip, roles: Vec::new() };
    let role = new_role(classic, service, &deployment, body.all("RoleList/Role")[0])?;
    let answer = provision("createDeployment", service, &role);
    deployment.roles.push(role);
    classic.deployments_made += 1;
    classic.service_mut(service).deployment = Some(deployment);
    Ok(answer)
}

fn add(classic: &mut Classic, call: &Call, service: &str, deployment: &str) -> Result<Answer> {
    let body = Tree::of(call, &["PersistentVMRole"], SERVICES)?;
    let role = new_role(classic, service, classic.deployment(service, deployment)?, &body)?;
    let answer = provision("addRole", service, &role);
    classic.roles_mut(service).push(role);
    Ok(answer)
}

/// The role is listed from the start, and goes again if the operation fails.
fn provision(operation: &'static str, service: &str, role: &Role) -> Answer {
    let (key, name) = (service.to_owned(), role.name.clone());
    let ending = Box::new(move |classic: &mut Classic, succeeded: bool| {
        if succeeded { classic.role_mut(&key, &name).status = READY } else { classic.remove_role(&key, &name) }
    });
    Answer::Started { name: operation, work: Work::AddVms, subject: service.to_ascii_lowercase(), ending }
}

fn set_of<'a>(role: &'a Tree, kind: &str) -> Option<&'a Tree> {
    role.all("ConfigurationSets/ConfigurationSet").into_iter().find(|set| set.text("ConfigurationSetType") == kind)
}

fn network_set(role: &Tree) -> Tree {
    let none = || Tree::new("ConfigurationSet").leaf("ConfigurationSetType", "NetworkConfiguration");
    set_of(role, "NetworkConfiguration").cloned().unwrap_or_else(none)
}

fn new_role(classic: &Classic, service: &str, deployment: &Deployment, body: &Tree) -> Result<Role> {
    let name = body.text("RoleName");
    demand(is_dns_label(name), format!("The role name '{name}' is invalid."))?;
    demand(deployment.role(name).is_err(), format!("A role named '{name}' exists in the deployment."))?;
    demand(body.text("RoleType") == "PersistentVMRole", "The RoleType must be PersistentVMRole.")?;
    let size = Some(body.text("RoleSize")).filter(|size| !size.is_empty()).unwrap_or("Small");
    check_settings(classic, deployment, name, size, body)?;
    let system = classic.offers.system_of(body)?;
    let kind = format!("{system}ProvisioningConfiguration");
    let guest = set_of(body, &kind).ok_or_else(|| bad(format!("The image needs a {kind} set.")))?;
    check_guest(classic, guest, system)?;

    let link = match (body.text("VMImageName"), body.text("MediaLocation")) {
        ("", _) => body.text("OSVirtualHardDisk/MediaLink").to_owned(),
        (_, "") => format!("https://{IMAGE_ACCOUNT}.blob.core.windows.net/vhds/{service}-{name}-{}.vhd", random_hex()),
        (_, folder) => format!("{folder}/{name}.vhd"),
    };
    check_blob(classic, &link)?;
    let given = body.all("OSVirtualHardDisk").first().copied().cloned().unwrap_or_default();
    let disk = Tree::new("OSVirtualHardDisk").leaf("HostCaching", "ReadWrite").taking(&given, &["DiskLabel"]);
    let disk = disk.leaf("DiskName", format!("{service}-{name}-0")).leaf("MediaLink", link);
    let disk = disk.taking(&given, &["SourceImageName"]).leaf("OS", system);

    let network = network_set(body);
    let location = classic.service(service)?.settings.text("Location");
    let wanted = (deployment.head.text("VirtualNetworkName"), network.text("SubnetNames/SubnetName"));
    let (subnet, address) = networks::lease(classic, location, wanted)?;
    let (name, size, guest) = (name.into(), size.into(), guest.clone());
    Ok(Role { name, size, guest, network, disk, subnet, address, status: PROVISIONING })
}

fn check_guest(classic: &Classic, guest: &Tree, system: &str) -> Result {
    demand(BASE64_STANDARD.decode(guest.text("CustomData")).is_ok(), "The CustomData is not in base64.")?;
    demand(guest.text("ComputerName").len() <= 15, "The ComputerName is over 15 characters.")?;
    let fingerprints = guest.all("SSH/PublicKeys/PublicKey/Fingerprint");
    fingerprints.iter().try_for_each(|it| classic.offers.check_certificate(&it.text))?;
    let outcome = match (system, guest.text("DisableSshPasswordAuthentication")) {
        ("Windows", _) => check_password(guest.text("AdminPassword"), 8..=123),
        (_, "false") => check_password(guest.text("UserPassword"), 6..=72),
        _ => return demand(!fingerprints.is_empty(), "With passwords disabled, an SSH key is required."),
    };
    outcome.map_err(|error| bad(error.message()))
}

/// What a new role and a changed one both give.
fn check_settings(classic: &Classic, deployment: &Deployment, name: &str, size: &str, body: &Tree) -> Result {
    if !body.text("AvailabilitySetName").is_empty() {
        return Err(not_simulated("AvailabilitySetName"));
    }
    classic.offers.size(size)?;
    let network = network_set(body);
    deployment.check_endpoints(name, &network)?;
    network.all("NetworkSecurityGroup").iter().try_for_each(|group| classic.offers.check_security_group(&group.text))
}

/// Empty if it is not the URL of a blob.
pub(super) fn account_of(link: &str) -> &str {
    link.split_once("://").and_then(|(_, rest)| rest.split_once(".blob.")).unwrap_or_default().0
}

fn check_blob(classic: &Classic, link: &str) -> Result {
    let account = account_of(link);
    demand(!account.is_empty(), format!("The MediaLink '{link}' is not a blob in a storage account."))?;
    if account != IMAGE_ACCOUNT {
        classic.offers.check_storage_account(account)?;
    }
    let is_free = !classic.loose_disks.contains(link) && classic.roles().all(|(_, _, role)| role.blob() != link);
    demand(is_free, format!("The blob '{link}' is in use by another disk."))
}

fn act(classic: &Classic, call: &Call, service: &str, deployment: &Deployment, role: &str) -> Result<Answer> {
    let role = deployment.role(role)?;
    let (key, name) = (service.to_owned(), role.name.clone());
    Ok(match call.method {
        "GET" => Answer::Xml(role.show("PersistentVMRole")),
        "DELETE" => {
            demand(deployment.roles.len() > 1, "The only role in a deployment cannot be deleted.")?;
            let left = disks_left(call, [role]);
            Answer::later("deleteRole", Work::Delete, service, move |it| {
                it.remove_role(&key, &name);
                it.loose_disks.extend(left);
            })
        }
        "PUT" => {
            let body = Tree::of(call, &["PersistentVMRole"], SERVICES)?;
            let (size, network) = (body.text("RoleSize").to_owned(), network_set(&body));
            check_settings(classic, deployment, &name, &size, &body)?;
            let is_unmoved = network.text("SubnetNames/SubnetName") == role.network.text("SubnetNames/SubnetName");
            if !is_unmoved {
                return Err(not_simulated("a move to another subnet"));
            }
            Answer::later("updateRole", Work::Reconfigure, service, move |it| {
                let role = it.role_mut(&key, &name);
                (role.size, role.network) = (size, network);
            })
        }
        _ => {
            let body = Tree::of(call, &["StartRoleOperation", "ShutdownRoleOperation"], SERVICES)?;
            let (operation, work, status) = match (&*body.name, body.text("PostShutdownAction")) {
                ("StartRoleOperation", _) => ("startRole", Work::PowerOn, READY),
                (_, "StoppedDeallocated") => ("shutdownRole", Work::PowerOff, "StoppedDeallocated"),
                _ => ("shutdownRole", Work::PowerOff, STOPPED),
            };
            Answer::later(operation, work, service, move |it| it.role_mut(&key, &name).status = status)
        }
    })
}

impl Deployment {
    fn role(&self, name: &str) -> Result<&Role> {
        let found = self.roles.iter().find(|role| role.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| missing(format!("The role '{name}' does not exist.")))
    }

    /// All roles share one public address, and so its ports.
    fn check_endpoints(&self, role: &str, network: &Tree) -> Result {
        const ENDPOINTS: &str = "InputEndpoints/InputEndpoint";
        let public = |endpoint: &Tree| (endpoint.text("Protocol").to_lowercase(), endpoint.text("Port").to_owned());
        let others = self.roles.iter().filter(|other| other.name != role);
        let mut taken: HashSet<_> = others.flat_map(|other| other.network.all(ENDPOINTS)).map(public).collect();
        let mut names = HashSet::new();
        for endpoint in network.all(ENDPOINTS) {
            let (name, (protocol, port)) = (endpoint.text("Name"), public(endpoint));
            if !endpoint.text("LoadBalancedEndpointSetName").is_empty() {
                return Err(not_simulated("LoadBalancedEndpointSetName"));
            }
            let are_ports = [&port, endpoint.text("LocalPort")].iter().all(|it| it.parse().is_ok_and(|n: u16| n > 0));
            let is_valid = are_ports && matches!(&*protocol, "tcp" | "udp") && names.insert(name);
            demand(is_valid, format!("The endpoint '{name}' is invalid, or is there twice."))?;
            let message = format!("Port {port} is already in use by one of the endpoints in this deployment.");
            demand(taken.insert((protocol, port)), message)?;
        }
        Ok(())
    }

    pub(super) fn show(&self, is_locked: bool) -> Tree {
        let instances = self.roles.iter().map(|role| {
            let instance = Tree::new("RoleInstance").leaf("RoleName", &role.name).leaf("InstanceName", &role.name);
            let instance = instance.leaf("InstanceStatus", role.status).leaf("InstanceSize", &role.size);
            match role.status {
                PROVISIONING => instance.leaf("PowerState", "Starting"),
                READY => instance.leaf("IpAddress", role.address).leaf("PowerState", "Started"),
                STOPPED => instance.leaf("IpAddress", role.address).leaf("PowerState", "Stopped"),
                _ => instance.leaf("PowerState", "Stopped"),
            }
        });
        let is_running = self.roles.iter().any(|role| matches!(role.status, READY | PROVISIONING));
        Tree::new("Deployment")
            .taking(&self.head, &["Name", "DeploymentSlot"])
            .leaf("Status", if is_running { "Running" } else { "Suspended" })
            .taking(&self.head, &["Label"])
            .with([Tree::new("RoleInstanceList").with(instances)])
            .with([Tree::new("RoleList").with(self.roles.iter().map(|role| role.show("Role")))])
            .leaf("Locked", is_locked)
            .taking(&self.head, &["VirtualNetworkName"])
            .with([Tree::new("VirtualIPs").with([Tree::new("VirtualIP").leaf("Address", self.vip)])])
    }
}

impl Role {
    pub(super) fn blob(&self) -> &str {
        self.disk.text("MediaLink")
    }

    fn show(&self, element: &str) -> Tree {
        let role = Tree::new(element).leaf("RoleName", &self.name).leaf("OsVersion", "");
        role.leaf("RoleType", "PersistentVMRole")
            .with([Tree::new("ConfigurationSets").with([self.network.clone()]), Tree::new("DataVirtualHardDisks")])
            .with([self.disk.clone()])
            .leaf("RoleSize", &self.size)
    }
}
