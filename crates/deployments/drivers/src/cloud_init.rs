//! The documents that set a guest up through cloud-init. They are JSON, which it reads as YAML and which needs no care
//! in quoting.
//!
//! Nothing here names a persistent disk: cloud-init's `fs_setup` can wipe one that holds data.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Map, Value, json};

use crate::{GuestKeys, Marks};

/// The user that cloud-init makes, with passwordless `sudo`.
pub(crate) const USER: &str = "vcap";

/// Who a guest is.
pub(crate) struct Guest<'a> {
    /// Unlike that of any earlier VM, or cloud-init takes the boot for a later one.
    pub(crate) id: &'a str,
    pub(crate) marks: &'a Marks,
    pub(crate) zone: Option<&'a str>,
    pub(crate) keys: Option<&'a GuestKeys>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    pub(crate) name: String,
    pub(crate) mac: String,
    pub(crate) addresses: Vec<IpNet>,
    pub(crate) routes: Vec<Route>,
    pub(crate) dns: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    pub(crate) to: IpNet,
    pub(crate) via: IpAddr,
}

impl Guest<'_> {
    /// The group and the index, as one label of a DNS name.
    pub(crate) fn hostname(&self) -> String {
        const LONGEST_GROUP: usize = 52;
        let tame = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let group: String = self.marks.group.chars().map(tame).take(LONGEST_GROUP).collect();
        let group = Some(group.trim_matches('-')).filter(|group| !group.is_empty());
        format!("{}-{}", group.unwrap_or("vm"), self.marks.index)
    }

    pub(crate) fn meta_data(&self) -> String {
        let mut data = json!({"instance-id": self.id, "local-hostname": self.hostname()});
        if let Some(zone) = self.zone {
            data["availability-zone"] = zone.into();
        }
        data.to_string()
    }

    /// Holds the private host key. `each_boot` is a shell command, run when the rest of the set-up is done.
    pub(crate) fn user_data(&self, each_boot: &str) -> String {
        let mut config = self.config(USER);
        config["write_files"] = json!([{
            "path": "/var/lib/cloud/scripts/per-boot/vmuster",
            "permissions": "0755",
            "content": format!("#!/bin/sh\n{each_boot}\n"),
        }]);
        format!("#cloud-config\n{config}\n")
    }

    /// The same with no command, and with this account.
    pub(crate) fn user_data_for(&self, user: &str) -> String {
        format!("#cloud-config\n{}\n", self.config(user))
    }

    fn config(&self, user: &str) -> Value {
        let mut config = json!({
            "manage_etc_hosts": true,
            "ssh_pwauth": false,
            "users": [{"name": user, "shell": "/bin/bash", "lock_passwd": true, "sudo": "ALL=(ALL) NOPASSWD:ALL"}],
        });
        if let Some(keys) = self.keys {
            config["users"][0]["ssh_authorized_keys"] = json!([keys.client_public]);
            config["ssh_keys"] =
                json!({"ed25519_private": keys.host_private.expose(), "ed25519_public": keys.host_public});
        }
        config
    }
}

/// Version 2, with cards matched by their MAC addresses.
pub(crate) fn network_config(interfaces: &[Interface]) -> String {
    let describe = |interface: &Interface| {
        let routes: Vec<_> = interface.routes.iter().map(|route| json!({"to": route.to, "via": route.via})).collect();
        let card = json!({
            "match": {"macaddress": interface.mac},
            "set-name": interface.name,
            "accept-ra": false,
            "addresses": interface.addresses,
            "routes": routes,
            "nameservers": {"addresses": interface.dns},
        });
        (interface.name.clone(), card)
    };
    let cards: Map<String, Value> = interfaces.iter().map(describe).collect();
    json!({"version": 2, "ethernets": cards}).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_group_name_gives_a_host_name() {
        let long = "x".repeat(99);
        for (group, expected) in [("Web_UI", "web-ui-7"), ("_é\n", "vm-7"), (&long, &format!("{}-7", &long[..52]))] {
            let marks = Marks { group: group.to_owned(), index: 7, ..Marks::default() };
            assert_eq!(Guest { id: "vm", marks: &marks, zone: None, keys: None }.hostname(), expected);
        }
    }

    #[test]
    fn user_data_carries_both_keys_and_never_touches_a_disk() {
        let keys = GuestKeys {
            client_public: "ssh-ed25519 CLIENT".to_owned(),
            host_private: "two\nlines\n".into(),
            host_public: "ssh-ed25519 HOST".to_owned(),
        };
        let text = Guest { id: "vm", marks: &Marks::default(), zone: None, keys: Some(&keys) }.user_data("true");
        let config: Value = serde_json::from_str(text.strip_prefix("#cloud-config\n").unwrap()).unwrap();
        assert_eq!(config["users"][0]["ssh_authorized_keys"], json!(["ssh-ed25519 CLIENT"]));
        assert_eq!(
            config["ssh_keys"],
            json!({"ed25519_private": "two\nlines\n", "ed25519_public": "ssh-ed25519 HOST"})
        );
        assert!(["fs_setup", "disk_setup", "mounts"].iter().all(|key| config.get(key).is_none()));
    }
}
