//! `azurerm_network_interface`.

use serde_json::{Value, json};
use vmuster_azure::{Error, Fields, Kind, Object, ResourceId, apply_changes, normal_location, same};
use vmuster_plugin::{Attr, Diagnostics, Update, block};

use super::{Wish, envelope, has_no_blank, is_id_in, reference, refuse, refuse_twins, show_named, wishes};
use crate::common::{Base, Placed, edge_zone_of, is_id_of, is_not_blank, respell, text};
use crate::lifecycle::{Context, Managed, edit};

const CONFIGURATIONS: &str = "/properties/ipConfigurations";

block! {
    /// A network interface.
    pub(crate) struct Nic(placed: Placed) {
        /// Unique in its resource group.
        name: String = required().replace().check(is_not_blank),
        /// Turns on SR-IOV, which the VM's size must offer.
        accelerated_networking_enabled: bool = optional().default(false),
        /// Lets it carry traffic for other addresses.
        ip_forwarding_enabled: bool = optional().default(false),
        /// The acceleration for a network appliance. It needs `auxiliary_sku`.
        auxiliary_mode: String =
            optional().one_of(&["AcceleratedConnections", "Floating", "MaxConnections", "None"]).same_when(both_none),
        /// The tier of that acceleration.
        auxiliary_sku: String = optional().one_of(&["A1", "A2", "A4", "A8", "None"]).same_when(both_none),
        /// Its name servers, in place of the network's.
        dns_servers: Vec<String> = optional().check(has_no_blank::<[String]>),
        /// Its name inside the network.
        internal_dns_name_label: String = optional().check(is_not_blank),
        /// Its edge zone.
        edge_zone: String = optional().replace().stored_as(normal_location),
        /// The name servers in force.
        applied_dns_servers: Vec<String> = computed(),
        /// The domain of names inside the network.
        internal_domain_name_suffix: String = computed(),
        /// Its hardware address, once a VM has it.
        mac_address: String = computed(),
        /// The address of the first `ip_configuration`.
        private_ip_address: String = computed(),
        /// The address of each `ip_configuration`.
        private_ip_addresses: Vec<String> = computed(),
        /// The VM that has it.
        virtual_machine_id: String = computed(),
        ip_configuration: Vec<IpConfiguration> = list_block().min_items(1),
    }

    /// One private address.
    pub(crate) struct IpConfiguration {
        /// Unique in the interface.
        name: String = required().check(is_not_blank),
        /// Who chooses the address: Azure, or `private_ip_address`.
        private_ip_address_allocation: String = required().one_of(&["Dynamic", "Static"]),
        /// Its subnet, which IPv4 needs.
        subnet_id: String = optional().ignore_case().check(is_id_of(Kind::Subnet)),
        /// The address.
        private_ip_address: String = optional_computed(),
        /// Its family.
        private_ip_address_version: String = optional().default("IPv4").one_of(&["IPv4", "IPv6"]),
        /// The public address that leads to it.
        public_ip_address_id: String = optional().ignore_case().check(is_id_of(Kind::PublicIp)),
        /// Of several, one must be primary.
        primary: bool = optional_computed(),
        /// The gateway load balancer that its traffic passes.
        gateway_load_balancer_frontend_ip_configuration_id: String =
            optional_computed().ignore_case().check(is_id_in("frontendIPConfigurations")),
    }
}

fn both_none(a: &str, b: &str) -> bool {
    [a, b].iter().all(|value| matches!(*value, "" | "None"))
}

impl Wish for IpConfiguration {
    fn wish(&self) -> Value {
        json!({ "name": self.name.get(), "properties": {
            "privateIPAllocationMethod": self.private_ip_address_allocation.get(),
            "subnet": reference(&self.subnet_id),
            "privateIPAddress": self.private_ip_address.non_empty(),
            "privateIPAddressVersion": self.private_ip_address_version.non_empty(),
            "publicIPAddress": reference(&self.public_ip_address_id),
            "primary": self.primary.get(),
            "gatewayLoadBalancer": reference(&self.gateway_load_balancer_frontend_ip_configuration_id),
        } })
    }
}

impl IpConfiguration {
    pub(super) fn show(&mut self, configuration: &Value) {
        let properties = &configuration["properties"];
        self.private_ip_address_allocation = properties.text("/privateIPAllocationMethod").into();
        respell(&mut self.subnet_id, properties.text("/subnet/id"));
        self.private_ip_address = properties.text("/privateIPAddress").into();
        self.private_ip_address_version = properties.text("/privateIPAddressVersion").into();
        respell(&mut self.public_ip_address_id, properties.text("/publicIPAddress/id"));
        self.primary = properties.flag("/primary").into();
        respell(
            &mut self.gateway_load_balancer_frontend_ip_configuration_id,
            properties.text("/gatewayLoadBalancer/id"),
        );
    }

    /// What Azure chose stays with the configuration of that name, wherever it moves in the list.
    fn inherit(&mut self, prior: &[Self], config: &Self) {
        let before = prior.iter().find(|before| same(text(&before.name), text(&self.name)));
        if config.private_ip_address.non_empty().is_none() && !config.private_ip_address.is_unknown() {
            let stays = |before: &&Self| {
                same(text(&before.subnet_id), text(&self.subnet_id))
                    && before.private_ip_address_version == self.private_ip_address_version
                    && (before.private_ip_address_allocation == self.private_ip_address_allocation
                        || self.private_ip_address_allocation == "Static".into())
            };
            self.private_ip_address = before.filter(stays).map_or(Attr::Unknown, |it| it.private_ip_address.clone());
        }
        if config.primary.is_null() {
            self.primary = before.map_or(Attr::Unknown, |before| before.primary);
        }
        if config.gateway_load_balancer_frontend_ip_configuration_id.is_null() {
            self.gateway_load_balancer_frontend_ip_configuration_id =
                before.map_or(Attr::Unknown, |it| it.gateway_load_balancer_frontend_ip_configuration_id.clone());
        }
    }
}

impl Nic {
    pub(super) fn show_settings(&mut self, object: &Value) {
        let properties = &object["properties"];
        self.accelerated_networking_enabled = properties.flag("/enableAcceleratedNetworking").into();
        self.ip_forwarding_enabled = properties.flag("/enableIPForwarding").into();
        for (attribute, name) in
            [(&mut self.auxiliary_mode, "auxiliaryMode"), (&mut self.auxiliary_sku, "auxiliarySku")]
        {
            let found = properties[name].as_str().filter(|value| *value != "None").unwrap_or_default();
            if !attribute.get().is_some_and(|held| both_none(held, found)) {
                *attribute = found.into();
            }
        }
        self.dns_servers = Attr::Known(properties.texts("/dnsSettings/dnsServers"));
        self.internal_dns_name_label = properties.text("/dnsSettings/internalDnsNameLabel").into();
        self.edge_zone = edge_zone_of(object);
        self.applied_dns_servers = Attr::Known(properties.texts("/dnsSettings/appliedDnsServers"));
        self.internal_domain_name_suffix = properties.text("/dnsSettings/internalDomainNameSuffix").into();
        self.mac_address = properties.text("/macAddress").into();
        self.virtual_machine_id = properties.text("/virtualMachine/id").into();
        show_named(&mut self.ip_configuration, object.items(CONFIGURATIONS), |it| &mut it.name, IpConfiguration::show);
        self.gather_addresses();
    }

    fn gather_addresses(&mut self) {
        let addresses = self.ip_configuration.items().iter().map(|it| &it.private_ip_address);
        self.private_ip_address = addresses.clone().next().cloned().unwrap_or(Attr::Unknown);
        self.private_ip_addresses = if self.ip_configuration.is_unknown() || addresses.clone().any(Attr::is_unknown) {
            Attr::Unknown
        } else {
            Attr::Known(addresses.filter_map(Attr::non_empty).map(Into::into).collect())
        };
    }
}

impl Managed for Nic {
    const TYPE_NAME: &'static str = "azurerm_network_interface";
    const KIND: Kind = Kind::Nic;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    /// Application security groups belong to the whole interface, though Azure keeps them in each IPv4 configuration.
    fn write(&self, prior: Option<&Self>, object: &mut Value) {
        const GROUPS: &str = "/properties/applicationSecurityGroups";
        let groups = object.items(CONFIGURATIONS).iter().find_map(|it| it.pointer(GROUPS)).cloned();
        apply_changes(object, &prior.map(Self::wish).unwrap_or_default(), &self.wish());
        let is_new = |it: &&mut Value| it["id"].is_null() && it.text("/properties/privateIPAddressVersion") == "IPv4";
        object.items_mut(CONFIGURATIONS).iter_mut().filter(is_new).for_each(|it| it.set(GROUPS, groups.clone()));
    }

    fn wish(&self) -> Value {
        let properties = json!({
            "enableAcceleratedNetworking": self.accelerated_networking_enabled.get(),
            "enableIPForwarding": self.ip_forwarding_enabled.get(),
            "auxiliaryMode": self.auxiliary_mode.non_empty(),
            "auxiliarySku": self.auxiliary_sku.non_empty(),
            "dnsSettings": {
                "dnsServers": self.dns_servers.items(),
                "internalDnsNameLabel": self.internal_dns_name_label.non_empty(),
            },
            "ipConfigurations": wishes(&self.ip_configuration),
        });
        envelope(&self.placed, &self.edge_zone, properties)
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.placed.show(id, object);
        self.name = id.name().into();
        self.show_settings(object);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        let configurations = self.ip_configuration.items();
        refuse_twins(diagnostics, "ip_configuration", configurations.iter().map(|it| &it.name));
        let is_ipv4 = |it: &IpConfiguration| {
            it.private_ip_address_version.is_null() || it.private_ip_address_version == "IPv4".into()
        };
        if configurations.iter().any(|it| is_ipv4(it) && it.subnet_id.is_null()) {
            refuse(diagnostics, "ip_configuration", "An IPv4 `ip_configuration` needs a `subnet_id`.");
        }
        if self.auxiliary_mode.non_empty().is_some() != self.auxiliary_sku.non_empty().is_some()
            && !self.auxiliary_mode.is_unknown()
            && !self.auxiliary_sku.is_unknown()
        {
            refuse(diagnostics, "auxiliary_mode", "`auxiliary_mode` and `auxiliary_sku` must be set together.");
        }
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, diagnostics: &mut Diagnostics) {
        let configured = config.ip_configuration.items();
        let names_primary = configured.iter().any(|it| it.primary == true.into());
        for (planned, configured) in self.ip_configuration.items_mut().iter_mut().zip(configured) {
            if let Some(prior) = prior {
                planned.inherit(prior.ip_configuration.items(), configured);
            }
            if names_primary && configured.primary.is_null() {
                planned.primary = false.into();
            }
        }
        let may_have_primary = configured.iter().any(|it| it.primary.is_unknown())
            || self.ip_configuration.items().iter().any(|it| it.primary == true.into());
        match self.ip_configuration.items_mut() {
            [only] if configured[0].primary.is_null() && only.primary == false.into() => only.primary = Attr::Unknown,
            [_, _, ..] if !may_have_primary => {
                refuse(diagnostics, "ip_configuration", "One of several `ip_configuration` blocks must be `primary`.");
            }
            _ => {}
        }
        let Some(prior) = prior else { return };
        if self.ip_configuration != prior.ip_configuration {
            self.gather_addresses();
        }
        if self.dns_servers != prior.dns_servers {
            self.applied_dns_servers = Attr::Unknown;
        }
    }

    async fn update(context: Context<'_>, id: &ResourceId, change: &Update<Self>) -> Result<Object, Error> {
        let (before, after) = (change.prior.wish(), change.planned.wish());
        match context.client.edit(id, edit(Some(change.prior.clone()), change.planned.clone())).await {
            // A private endpoint's interface takes new tags and nothing else.
            Err(error)
                if error.has_code(&["CannotModifyNicAttachedToPrivateEndpoint"])
                    && before["properties"] == after["properties"] =>
            {
                context.client.patch(id, json!({ "tags": after["tags"] })).await
            }
            outcome => outcome,
        }
    }
}
