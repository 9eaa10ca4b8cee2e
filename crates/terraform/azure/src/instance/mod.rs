//! `azure_instance`: its attributes, and what each API refuses.

mod classic;
mod import;
mod managed;

use std::collections::HashSet;
use std::fmt::Write;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use vmuster_azure::Error;
use vmuster_plugin::{Attr, Diagnostics, block};

use crate::common::{APART, Common, FLAG, Refusals, is_set, text};
use crate::lifecycle::Model;

/// The classic sizes that have a successor with as many CPUs and at least as much memory.
const SUCCESSORS: [(&str, &str); 5] = [
    ("ExtraSmall", "Standard_B1s"),
    ("Small", "Standard_A1_v2"),
    ("Medium", "Standard_A2_v2"),
    ("Large", "Standard_A4_v2"),
    ("ExtraLarge", "Standard_A8_v2"),
];

block! {
    /// A virtual machine. On Resource Manager it comes with an interface, a public address and a security group.
    pub(crate) struct Instance(common: Common) {
        /// The hosted service to put it in. Unset, it gets one of its own name, which is deleted with it.
        hosted_service_name: String = optional_computed().replace(),
        /// Whether its hosted service was made for it.
        has_dedicated_service: bool = computed(),
        /// `PUBLISHER:OFFER:SKU:VERSION` or an image's id. With `use_asm_api`, the label or the name of a classic image.
        image: String = required().replace(),
        /// Such as `Standard_B1s`, or with `use_asm_api` such as `Small`.
        size: String = required().ignore_case(),
        /// Resource Manager only: its availability zone.
        zone: String = optional().replace(),
        /// The name of an `azure_virtual_network` on the same API. Resource Manager also takes the id of any network, and
        /// without either the instance gets a network of its own.
        virtual_network: String = optional().replace(),
        /// A subnet of that network. The default is its first.
        subnet: String = optional_computed().replace(),
        endpoint: Vec<Endpoint> = set_block().computed(),
        /// The id of a network security group to use in place of endpoints. With `use_asm_api`, the name of a classic one.
        security_group: String = optional_computed(),
        /// The administrator's name.
        username: String = required().replace(),
        /// The administrator's password. Linux may have a key instead.
        password: String = optional().replace().sensitive(),
        /// Resource Manager only, for Linux: the administrator's public key.
        ssh_public_key: String = optional().replace(),
        /// Classic only, for Linux: the thumbprint of a certificate in the hosted service that holds that key.
        ssh_key_thumbprint: String = optional().replace(),
        /// Data for the first boot, as text or in base64. The state keeps only its SHA-1.
        custom_data: String = optional().replace(),
        /// Required for Windows, such as `W. Europe Standard Time`. On Resource Manager it marks the image as Windows.
        time_zone: String = optional().replace(),
        /// For Windows: turns on automatic updates.
        automatic_updates: bool = optional().default(false).replace(),
        /// Classic only, for Windows: a domain to join.
        domain_name: String = optional().replace(),
        /// The user who joins it.
        domain_username: String = optional().replace(),
        /// That user's password.
        domain_password: String = optional().replace().sensitive(),
        /// The organizational unit for the machine's account.
        domain_ou: String = optional().replace(),
        /// Classic only: the storage account for its disk, which a public OS image needs.
        storage_service_name: String = optional().replace().check(is_storage_account),
        /// Classic only: the description of its own hosted service, or in a shared one the label of its disk.
        description: String = optional_computed().replace(),
        /// Classic only: the name to which the public address of its hosted service resolves.
        reverse_dns: String = optional().replace(),
        /// Its private address.
        ip_address: String = computed(),
        /// Its public address.
        vip_address: String = computed(),
    }

    /// A port that is open to the internet. On Resource Manager it is a security rule, and both ports must be the same.
    /// With `use_asm_api`, a configuration with no such block leaves the endpoints as they are.
    pub(crate) struct Endpoint {
        /// Unique in the instance.
        name: String = required(),
        /// The transport protocol.
        protocol: String = optional().default("tcp").one_of(&["tcp", "udp"]),
        /// The port on the public address.
        public_port: i64 = required().between(1, 65535),
        /// The port on the machine.
        private_port: i64 = required().between(1, 65535),
    }
}

/// It becomes part of a host name.
fn is_storage_account(name: &str) -> Result<(), String> {
    let is_plain = name.len() <= 24 && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if is_plain { Ok(()) } else { Err("must be up to 24 lower-case letters and digits".into()) }
}

fn sha1(text: &str) -> String {
    digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()).as_ref().iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// The publisher, the offer, the SKU and the version.
fn urn(image: &str) -> Option<[&str; 4]> {
    let is_name = |part: &&str| !part.is_empty() && !part.contains(' ');
    <[&str; 4]>::try_from(image.split(':').collect::<Vec<_>>()).ok().filter(|parts| parts.iter().all(is_name))
}

impl Model for Instance {
    const TYPE_NAME: &'static str = "azure_instance";
    const NOUN: &'static str = "instance";
    const IMPORT_ID: &'static str = "[classic:][HOSTED_SERVICE/]NAME";

    fn imported(path: &str) -> Option<Self> {
        let (service, name) = path.split_once('/').map_or((None, path), |(service, name)| (Some(service), name));
        Some(Self {
            common: Common::imported(name)?,
            hosted_service_name: Common::imported(service.unwrap_or(name))?.name,
            has_dedicated_service: service.is_none().into(),
            ..Self::default()
        })
    }

    fn import_path(&self) -> String {
        let name = self.common.name();
        if self.is_dedicated() { name.into() } else { format!("{}/{name}", self.service()) }
    }

    /// Every configuration has an image.
    fn is_just_imported(&self) -> bool {
        self.image.is_null()
    }

    fn plan_untold(&mut self, prior: &Self, config: &Self, diagnostics: &mut Diagnostics) {
        import::plan_untold(self, prior, config, diagnostics);
    }

    fn note_untold(prior: &Self, config: &Self) {
        import::note_untold(prior, config);
    }

    fn common(&self) -> &Common {
        &self.common
    }

    fn common_mut(&mut self) -> &mut Common {
        &mut self.common
    }

    fn plan(&mut self, config: &Self, refusals: &mut Refusals) {
        if let Some(data) = config.custom_data.non_empty() {
            self.custom_data = sha1(data).into();
        }
        if self.has_dedicated_service.is_unknown() && !config.hosted_service_name.is_unknown() {
            self.has_dedicated_service = (!is_set(&config.hosted_service_name)).into();
        }
        refusals.refuse(
            is_set(&config.subnet) && !is_set(&config.virtual_network),
            "subnet",
            "It needs `virtual_network`.",
        );
        let mut names = HashSet::new();
        let has_twins = config
            .endpoint
            .items()
            .iter()
            .filter_map(|it| it.name.get())
            .any(|name| !names.insert(name.to_lowercase()));
        refusals.refuse(has_twins, "endpoint", "Two endpoints have the same name.");
        if config.common.is_classic() {
            return config.refuse_on_classic(refusals);
        }
        config.refuse_on_manager(refusals);
        // Taking away the last endpoint must close its port.
        if config.endpoint.items().is_empty() && !config.endpoint.is_unknown() {
            self.endpoint = Attr::Known(Vec::new());
        }
        if !is_set(&config.security_group) {
            self.security_group = "".into();
        }
    }

    fn secrets(&self) -> Vec<String> {
        let written = [&self.password, &self.domain_password, &self.custom_data].map(|it| text(it).to_owned());
        written.into_iter().chain([self.encoded_data()]).collect()
    }
}

impl Instance {
    fn service(&self) -> &str {
        self.hosted_service_name.non_empty().unwrap_or(self.common.name())
    }

    fn is_dedicated(&self) -> bool {
        self.has_dedicated_service == Attr::Known(true)
    }

    /// As in the old provider, what is base64 already is not encoded again. Only a configuration has the data.
    fn encoded_data(&self) -> String {
        let (data, unwrapped) = (text(&self.custom_data), text(&self.custom_data).replace(['\r', '\n'], ""));
        if BASE64_STANDARD.decode(&unwrapped).is_ok() { unwrapped } else { BASE64_STANDARD.encode(data) }
    }

    fn domain_arguments(&self) -> [(&'static str, &Attr<String>); 4] {
        [
            ("domain_name", &self.domain_name),
            ("domain_username", &self.domain_username),
            ("domain_password", &self.domain_password),
            ("domain_ou", &self.domain_ou),
        ]
    }

    fn refuse_on_classic(&self, refusals: &mut Refusals) {
        refusals.manager_only(is_set(&self.zone), "zone");
        refusals.manager_only(is_set(&self.ssh_public_key), "ssh_public_key");
        refusals.classic_reference("hosted_service_name", &self.hosted_service_name);
        refusals.classic_reference("virtual_network", &self.virtual_network);
        refusals.classic_reference("security_group", &self.security_group);
        refusals.classic_reference("image", &self.image);
        let detail = format!("That is an image of Resource Manager, and this instance has {FLAG}. {APART}.");
        refusals.refuse(urn(text(&self.image)).is_some(), "image", detail);
    }

    fn refuse_on_manager(&self, refusals: &mut Refusals) {
        let is_label = self.image.get().is_some_and(|image| urn(image).is_none() && !image.starts_with('/'));
        let instead = "That is the name of a classic image. Resource Manager takes an image's id, or \
                       PUBLISHER:OFFER:SKU:VERSION such as `Canonical:ubuntu-24_04-lts:server:latest`.";
        refusals.classic_only(is_label, "image", instead);

        let is_classic_size = self.size.get().is_some_and(|size| !size.to_lowercase().starts_with("standard_"));
        let successor = SUCCESSORS.iter().find(|(old, _)| old.eq_ignore_ascii_case(text(&self.size)));
        let successor = successor.map_or("Standard_B1s", |(_, new)| new);
        let instead = format!("That is a classic size. Resource Manager takes one such as `{successor}`.");
        refusals.classic_only(is_classic_size, "size", &instead);

        for (argument, value, instead) in [
            ("storage_service_name", &self.storage_service_name, "Managed disks need no storage account."),
            ("ssh_key_thumbprint", &self.ssh_key_thumbprint, "Give the key itself, in `ssh_public_key`."),
            ("description", &self.description, "A VM on Resource Manager has none: use `tags`."),
            ("reverse_dns", &self.reverse_dns, "Here it needs a DNS label, which `azurerm_public_ip` can give."),
        ] {
            refusals.classic_only(is_set(value), argument, instead);
        }
        for (argument, value) in self.domain_arguments() {
            refusals.classic_only(is_set(value), argument, "Resource Manager joins a domain through a VM extension.");
        }
        refusals.security_group("security_group", &self.security_group);
        let endpoints = self.endpoint.items();
        let is_translated =
            |it: &Endpoint| it.public_port.get().zip(it.private_port.get()).is_some_and(|(a, b)| a != b);
        let instead = "A security rule cannot translate ports, so `public_port` must equal `private_port`.";
        refusals.classic_only(endpoints.iter().any(is_translated), "endpoint", instead);
        let instead = "An interface has one security group, and endpoints are its rules. Put them in `security_group`.";
        refusals.classic_only(!endpoints.is_empty() && is_set(&self.security_group), "endpoint", instead);
    }

    /// Refuses what the image's operating system needs and lacks, or cannot use.
    fn check_guest(&self, is_windows: bool) -> Result<(), Error> {
        let keys = [("ssh_key_thumbprint", &self.ssh_key_thumbprint), ("ssh_public_key", &self.ssh_public_key)];
        let domain = self.domain_arguments();
        let (system, mut needed, foreign) = if is_windows {
            ("Windows", vec![("password", &self.password), ("time_zone", &self.time_zone)], keys.to_vec())
        } else {
            ("Linux", Vec::new(), [&domain[..], &[("time_zone", &self.time_zone)]].concat())
        };
        let updates = (!is_windows && self.automatic_updates == Attr::Known(true)).then_some("automatic_updates");
        if let Some(name) = foreign.iter().find(|(_, value)| is_set(value)).map(|(name, _)| *name).or(updates) {
            return Err(Error::invalid_argument(name, format!("`{name}` has no meaning for a {system} image")));
        }
        if domain.iter().any(|(_, value)| is_set(value)) {
            needed.extend(&domain[..3]);
        }
        if !keys.iter().any(|(_, key)| is_set(key)) {
            needed.push(("password", &self.password));
        }
        let lacking = needed.into_iter().find(|(_, value)| !is_set(value));
        lacking.map_or(Ok(()), |(name, _)| {
            Err(Error::invalid_argument(name, format!("this {system} instance needs `{name}`")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn custom_data_is_hashed_and_encoded_as_the_old_provider_did() {
        assert_eq!(sha1("abc"), "a9993e364706816aba3e25717850c26c9cd0d89d");
        let encoded = |data: &str| Instance { custom_data: data.into(), ..Instance::default() }.encoded_data();
        assert_eq!([encoded("#!/bin/sh"), encoded("IyEv\r\nYmluL3No\n")], ["IyEvYmluL3No"; 2]);
    }
}
