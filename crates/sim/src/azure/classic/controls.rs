//! The classic side of the controls. A change gives `None` if nothing classic has the name.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::roles::{Deployment, PROVISIONING, READY, Role, STOPPED};
use super::services::Service;
use super::{Classic, networks};
use crate::cloud::{ControlError, ControlResult, Within, parse_control};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    power: Option<String>,
    size: Option<String>,
}

impl Classic {
    pub(super) fn roles(&self) -> impl Iterator<Item = (&Service, &Deployment, &Role)> {
        let deployed = self.services.values().filter_map(|service| Some((service, service.deployment.as_ref()?)));
        deployed.flat_map(|(service, deployment)| deployment.roles.iter().map(move |role| (service, deployment, role)))
    }

    pub(crate) fn vms(&self) -> impl Iterator<Item = Value> {
        self.roles().map(|(service, deployment, role)| {
            let (cpus, memory) = self.offers.size(&role.size).unwrap_or_default();
            let power = match role.status {
                READY => "on",
                PROVISIONING => "other",
                _ => "off",
            };
            json!({
                "id": format!("{}/{}", service.name(), role.name), "name": role.name, "group": service.name(),
                "zone": null, "power": power, "state": role.status, "size": role.size, "cpus": cpus, "memory": memory,
                "ips": [role.address], "public_ips": [deployment.vip], "data_disks": [], "tags": {}, "classic": true,
                "blob": role.blob(),
            })
        })
    }

    pub(crate) fn groups(&self) -> impl Iterator<Item = Value> {
        self.services.values().map(|service| {
            json!({
                "id": service.name(), "name": service.name(), "location": service.settings.text("Location"),
                "resources": service.deployment.as_ref().map_or(0, |it| it.roles.len()), "classic": true,
            })
        })
    }

    /// `None` while there is no service, network or disk.
    pub(crate) fn condition(&self) -> Option<Value> {
        let service = |service: &Service| (service.name().to_owned(), service.settings.to_json());
        let role = |(service, _, role): (&Service, _, &Role)| {
            let [guest, network, disk] = [&role.guest, &role.network, &role.disk].map(super::Tree::to_json);
            let shown = json!({"size": role.size, "guest": guest, "network": network, "disk": disk});
            (format!("{}/{}", service.name(), role.name), shown)
        };
        let guards = self.guards.iter().map(|((site, subnet), group)| (format!("{site}/{subnet}"), json!(group)));
        (self.services.len() + self.networks.all(networks::SITES).len() + self.loose_disks.len() > 0).then(|| {
            json!({
                "services": self.services.values().map(service).collect::<Map<_, _>>(),
                "roles": self.roles().map(role).collect::<Map<_, _>>(),
                "networks": self.networks.to_json()["VirtualNetworkConfiguration"],
                "loose_disks": self.loose_disks.len(),
                "security_groups": guards.collect::<Map<_, _>>(),
            })
        })
    }

    fn at_rest(&self, service: &str) -> ControlResult {
        if self.is_busy(service) { Err(ControlError::Conflict(format!("{service} has an operation"))) } else { Ok(()) }
    }

    /// The service of the role with this name, if it is at rest.
    fn home_of(&self, name: &str, within: &Within) -> Option<ControlResult<String>> {
        let is_meant = |service: &&str| within.group.as_ref().is_none_or(|group| group.eq_ignore_ascii_case(service));
        let homes = self.roles().filter(|(_, _, role)| role.name == name).map(|(service, ..)| service.name());
        match homes.filter(is_meant).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(self.at_rest(only).map(|()| only.into())),
            _ => Some(Err(ControlError::Conflict(format!("several services have a {name:?}: add ?group=NAME")))),
        }
    }

    pub(crate) fn patch_vm(&mut self, name: &str, within: &Within, patch: &[u8]) -> Option<ControlResult> {
        Some(self.home_of(name, within)?.and_then(|service| {
            let Patch { power, size } = parse_control(patch)?;
            let size = size.unwrap_or_else(|| self.role_mut(&service, name).size.clone());
            self.offers.size(&size).map_err(|refusal| ControlError::Invalid(refusal.2))?;
            let role = self.role_mut(&service, name);
            role.status = match power.as_deref() {
                None => role.status,
                Some("on") => READY,
                Some("off") => STOPPED,
                Some(_) => return Err(ControlError::Invalid("power is on or off".into())),
            };
            role.size = size;
            Ok(())
        }))
    }

    pub(crate) fn delete_vm(&mut self, name: &str, within: &Within) -> Option<ControlResult> {
        Some(self.home_of(name, within)?.map(|service| self.remove_role(&service, name)))
    }

    pub(crate) fn delete_group(&mut self, name: &str) -> Option<ControlResult> {
        self.service(name).ok()?;
        Some(self.at_rest(name).map(|()| drop(self.services.remove(&name.to_ascii_lowercase()))))
    }
}
