//! `azurerm_network_security_rule`, and what it shares with a security group's own `security_rule` blocks.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId};
use vmuster_plugin::{Attr, Diagnostics, block};

use super::{Set, Wish, are_ids_in, members, references, refuse, respell_all, same_ids};
use crate::common::{Base, Tracked, is_group_name, is_not_blank, must};
use crate::lifecycle::Managed;

const PROTOCOLS: &[&str] = &["*", "Tcp", "Udp", "Icmp", "Ah", "Esp"];

block! {
    /// A rule of a security group. Do not mix it with `security_rule` blocks in the same group.
    pub(crate) struct SecurityRule(tracked: Tracked, traffic: Traffic) {
        /// Unique in its security group.
        name: String = required().replace().check(is_rule_name),
        /// The resource group of its security group.
        resource_group_name: String = required().replace().check(is_group_name),
        /// Its security group.
        network_security_group_name: String = required().replace().check(is_not_blank),
    }

    pub(crate) struct Traffic {
        /// Lower numbers are tried first. Unique for each direction.
        priority: i64 = required().between(100, 4096),
        /// Which traffic it looks at.
        direction: String = required().one_of(&["Inbound", "Outbound"]),
        /// What becomes of traffic that matches.
        access: String = required().one_of(&["Allow", "Deny"]),
        /// The protocol that matches.
        protocol: String = required().one_of(PROTOCOLS),
        /// Up to 140 characters.
        description: String = optional().check(is_short),
        /// A port, a range such as `80-90`, or `*`.
        source_port_range: String = optional(),
        /// Several ports or ranges, in place of `source_port_range`.
        source_port_ranges: Set = optional(),
        /// A port, a range or `*`.
        destination_port_range: String = optional(),
        /// Several ports or ranges, in place of `destination_port_range`.
        destination_port_ranges: Set = optional(),
        /// An address, a range, a service tag or `*`.
        source_address_prefix: String = optional(),
        /// Several addresses or ranges, in place of `source_address_prefix`.
        source_address_prefixes: Set = optional(),
        /// Application security groups, in place of source addresses.
        source_application_security_group_ids: Set =
            optional().same_when(same_ids).check(are_ids_in("applicationSecurityGroups")),
        /// An address, a range, a service tag or `*`.
        destination_address_prefix: String = optional(),
        /// Several addresses or ranges, in place of `destination_address_prefix`.
        destination_address_prefixes: Set = optional(),
        /// Application security groups, in place of destination addresses.
        destination_application_security_group_ids: Set =
            optional().same_when(same_ids).check(are_ids_in("applicationSecurityGroups")),
    }
}

pub(super) fn is_rule_name(name: &str) -> Result<(), String> {
    must(!name.is_empty() && !name.contains(['/', '\\', '?', '%']), "not be empty or hold any of / \\ ? %")
}

fn is_short(description: &str) -> Result<(), String> {
    must(description.chars().count() <= 140, "have at most 140 characters")
}

impl Wish for Traffic {
    fn wish(&self) -> Value {
        let groups = |ids| members(ids).map(|_| references(ids));
        json!({
            "priority": self.priority.get(),
            "direction": self.direction.get(),
            "access": self.access.get(),
            "protocol": self.protocol.get(),
            "description": self.description.non_empty(),
            "sourcePortRange": self.source_port_range.non_empty(),
            "sourcePortRanges": members(&self.source_port_ranges),
            "destinationPortRange": self.destination_port_range.non_empty(),
            "destinationPortRanges": members(&self.destination_port_ranges),
            "sourceAddressPrefix": self.source_address_prefix.non_empty(),
            "sourceAddressPrefixes": members(&self.source_address_prefixes),
            "sourceApplicationSecurityGroups": groups(&self.source_application_security_group_ids),
            "destinationAddressPrefix": self.destination_address_prefix.non_empty(),
            "destinationAddressPrefixes": members(&self.destination_address_prefixes),
            "destinationApplicationSecurityGroups": groups(&self.destination_application_security_group_ids),
        })
    }
}

impl Traffic {
    pub(super) fn show(&mut self, rule: &Value) {
        let properties = &rule["properties"];
        let protocol = properties.text("/protocol");
        self.priority = properties.number("/priority").into();
        self.direction = properties.text("/direction").into();
        self.access = properties.text("/access").into();
        self.protocol =
            PROTOCOLS.iter().copied().find(|it| it.eq_ignore_ascii_case(protocol)).unwrap_or(protocol).into();
        self.description = properties.text("/description").into();
        self.source_port_range = properties.text("/sourcePortRange").into();
        self.source_port_ranges = Attr::Known(properties.texts("/sourcePortRanges"));
        self.destination_port_range = properties.text("/destinationPortRange").into();
        self.destination_port_ranges = Attr::Known(properties.texts("/destinationPortRanges"));
        self.source_address_prefix = properties.text("/sourceAddressPrefix").into();
        self.source_address_prefixes = Attr::Known(properties.texts("/sourceAddressPrefixes"));
        self.destination_address_prefix = properties.text("/destinationAddressPrefix").into();
        self.destination_address_prefixes = Attr::Known(properties.texts("/destinationAddressPrefixes"));
        respell_all(
            &mut self.source_application_security_group_ids,
            properties.ids("/sourceApplicationSecurityGroups"),
        );
        let destinations = properties.ids("/destinationApplicationSecurityGroups");
        respell_all(&mut self.destination_application_security_group_ids, destinations);
    }

    /// The arguments that say one thing, of which not exactly one is set.
    pub(super) fn problems(&self) -> impl Iterator<Item = (String, String)> {
        let (source_groups, destination_groups) =
            (&self.source_application_security_group_ids, &self.destination_application_security_group_ids);
        let (ports, addresses) =
            (["port_range", "port_ranges"], ["address_prefix", "address_prefixes", "application_security_group_ids"]);
        let choices = [
            ("source", &ports[..], &self.source_port_range, vec![&self.source_port_ranges]),
            ("destination", &ports, &self.destination_port_range, vec![&self.destination_port_ranges]),
            ("source", &addresses, &self.source_address_prefix, vec![&self.source_address_prefixes, source_groups]),
            (
                "destination",
                &addresses,
                &self.destination_address_prefix,
                vec![&self.destination_address_prefixes, destination_groups],
            ),
        ];
        let problems = choices.map(|(side, names, one, sets)| {
            let set = usize::from(one.non_empty().is_some()) + sets.iter().filter_map(|set| members(set)).count();
            let is_open = one.is_unknown() || sets.iter().any(|set| set.is_unknown());
            let names: Vec<_> = names.iter().map(|name| format!("{side}_{name}")).collect();
            (set > 1 || set == 0 && !is_open)
                .then(|| (names[0].clone(), format!("exactly one of `{}`", names.join("`, `"))))
        });
        problems.into_iter().flatten()
    }
}

impl Managed for SecurityRule {
    const TYPE_NAME: &'static str = "azurerm_network_security_rule";
    const KIND: Kind = Kind::SecurityRule;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.network_security_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        json!({ "properties": self.traffic.wish() })
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.name = id.name().into();
        self.resource_group_name = id.group_name().into();
        self.network_security_group_name = id.root().name().into();
        self.traffic.show(object);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        for (argument, demand) in self.traffic.problems() {
            refuse(diagnostics, &argument, format!("Set {demand}."));
        }
    }
}
