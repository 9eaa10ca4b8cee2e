//! `azurerm_public_ip`.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId, normal_location};
use vmuster_plugin::{Attr, Diagnostics, block, replacing_changes};

use super::{Set, envelope, has_no_blank, is_id_in, members, reference, refuse};
use crate::common::{
    Base, Placed, Sought, Tags, edge_zone_of, is_group_name, is_not_blank, location_of, must, respell, tags_of,
};
use crate::lifecycle::{Lookup, Managed};

const INHERITED: &str = "VirtualNetworkInherited";

block! {
    /// A public IP address.
    pub(crate) struct PublicIp(placed: Placed) {
        /// Unique in its resource group.
        name: String = required().replace().check(is_not_blank),
        /// Only the retired `Basic` SKU can be dynamic.
        allocation_method: String = required().one_of(&["Static", "Dynamic"]),
        /// A `Basic` one can be imported, but Azure makes no new ones.
        sku: String = optional().default("Standard").replace().one_of(&["Basic", "Standard", "StandardV2"]),
        /// `Global` needs the `Standard` SKU.
        sku_tier: String = optional().default("Regional").replace().one_of(&["Global", "Regional"]),
        /// Its family.
        ip_version: String = optional().default("IPv4").replace().one_of(&["IPv4", "IPv6"]),
        /// Its availability zones.
        zones: Set = optional().replace().check(has_no_blank::<Set>),
        /// Its edge zone.
        edge_zone: String = optional().replace().stored_as(normal_location),
        /// How long an idle connection stays open.
        idle_timeout_in_minutes: i64 = optional().default(4).between(4, 30),
        /// The first part of `fqdn`.
        domain_name_label: String = optional().check(is_label),
        /// Adds a hash to `fqdn`, and says who may get the same one again.
        domain_name_label_scope: String = optional()
            .replace_once_set()
            .one_of(&["NoReuse", "ResourceGroupReuse", "SubscriptionReuse", "TenantReuse"]),
        /// The name in its PTR record.
        reverse_fqdn: String = optional(),
        /// Its DDoS protection.
        ddos_protection_mode: String = optional().default(INHERITED).one_of(&["Disabled", "Enabled", INHERITED]),
        /// The plan, when the mode is `Enabled`.
        ddos_protection_plan_id: String = optional().ignore_case().check(is_id_in("ddosProtectionPlans")),
        /// The prefix from which it is drawn.
        public_ip_prefix_id: String = optional().replace().ignore_case().check(is_id_in("publicIPPrefixes")),
        /// Its IP tags, such as `RoutingPreference`.
        ip_tags: Tags = optional().replace(),
        /// Its name in Azure's DNS.
        fqdn: String = computed(),
        /// The address.
        ip_address: String = computed(),
    }

    /// An existing public IP address. The attributes are those of the resource.
    pub(crate) struct PublicIpLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_not_blank),
        /// Its resource group.
        resource_group_name: String = required().check(is_group_name),
        allocation_method: String = computed(),
        ddos_protection_mode: String = computed(),
        ddos_protection_plan_id: String = computed(),
        domain_name_label: String = computed(),
        fqdn: String = computed(),
        idle_timeout_in_minutes: i64 = computed(),
        ip_address: String = computed(),
        ip_tags: Tags = computed(),
        ip_version: String = computed(),
        location: String = computed(),
        reverse_fqdn: String = computed(),
        sku: String = computed(),
        tags: Tags = computed(),
        zones: Vec<String> = computed(),
    }
}

fn is_label(label: &str) -> Result<(), String> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let has_ends = label.starts_with(|c: char| c.is_ascii_lowercase()) && !label.ends_with('-');
    must(
        (3..=63).contains(&label.len()) && label.chars().all(is_allowed) && has_ends,
        "have 3 to 63 small letters, digits or hyphens, start with a letter and not end in a hyphen",
    )
}

impl PublicIp {
    fn show_settings(&mut self, object: &Value) {
        let properties = &object["properties"];
        let ip_tags =
            properties.items("/ipTags").iter().map(|it| (it.text("/ipTagType").into(), it.text("/tag").into()));
        self.allocation_method = properties.text("/publicIPAllocationMethod").into();
        self.sku = object.text("/sku/name").into();
        self.sku_tier = object["sku"]["tier"].as_str().unwrap_or("Regional").into();
        self.ip_version = properties.text("/publicIPAddressVersion").into();
        self.zones = Attr::Known(object.texts("/zones"));
        self.edge_zone = edge_zone_of(object);
        self.idle_timeout_in_minutes = properties.number("/idleTimeoutInMinutes").into();
        self.domain_name_label = properties.text("/dnsSettings/domainNameLabel").into();
        self.domain_name_label_scope = properties.text("/dnsSettings/domainNameLabelScope").into();
        self.reverse_fqdn = properties.text("/dnsSettings/reverseFqdn").into();
        self.ddos_protection_mode = properties["ddosSettings"]["protectionMode"].as_str().unwrap_or(INHERITED).into();
        respell(&mut self.ddos_protection_plan_id, properties.text("/ddosSettings/ddosProtectionPlan/id"));
        respell(&mut self.public_ip_prefix_id, properties.text("/publicIPPrefix/id"));
        self.ip_tags = Attr::Known(ip_tags.collect());
        self.fqdn = properties.text("/dnsSettings/fqdn").into();
        self.ip_address = properties.text("/ipAddress").into();
    }
}

impl Managed for PublicIp {
    const TYPE_NAME: &'static str = "azurerm_public_ip";
    const KIND: Kind = Kind::PublicIp;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        let dns = [&self.domain_name_label, &self.domain_name_label_scope, &self.reverse_fqdn].map(Attr::non_empty);
        let ip_tags = self.ip_tags.get().filter(|tags| !tags.is_empty());
        let ip_tag = |(kind, tag)| json!({ "ipTagType": kind, "tag": tag });
        let properties = json!({
            "publicIPAllocationMethod": self.allocation_method.get(),
            "publicIPAddressVersion": self.ip_version.non_empty(),
            "idleTimeoutInMinutes": self.idle_timeout_in_minutes.get(),
            "dnsSettings": (dns != [None; 3])
                .then(|| json!({ "domainNameLabel": dns[0], "domainNameLabelScope": dns[1], "reverseFqdn": dns[2] })),
            "ddosSettings": {
                "protectionMode": self.ddos_protection_mode.non_empty(),
                "ddosProtectionPlan": reference(&self.ddos_protection_plan_id),
            },
            "publicIPPrefix": reference(&self.public_ip_prefix_id),
            "ipTags": ip_tags.map(|tags| tags.iter().map(ip_tag).collect::<Value>()),
        });
        let mut object = envelope(&self.placed, &self.edge_zone, properties);
        object["sku"] = json!({ "name": self.sku.non_empty(), "tier": self.sku_tier.non_empty() });
        object.set("/zones", json!(members(&self.zones)));
        object
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.placed.show(id, object);
        self.name = id.name().into();
        self.show_settings(object);
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, diagnostics: &mut Diagnostics) {
        let is = |attribute: &Attr<String>, value| attribute.get().map(|held| held == value);
        let is_new = prior.is_none_or(|prior| !replacing_changes(prior, config, self).is_empty());
        if is_new && is(&self.sku, "Basic") == Some(true) {
            refuse(diagnostics, "sku", "Azure no longer makes `Basic` addresses. Use `Standard`, which is `Static`.");
        }
        if is(&self.sku, "Basic") == Some(false) && is(&self.allocation_method, "Dynamic") == Some(true) {
            refuse(diagnostics, "allocation_method", "A `Standard` or `StandardV2` address must be `Static`.");
        }
        if is(&self.sku, "Standard") == Some(false) && is(&self.sku_tier, "Global") == Some(true) {
            refuse(diagnostics, "sku_tier", "The `Global` tier needs the `Standard` SKU.");
        }
        if self.ddos_protection_plan_id.non_empty().is_some()
            && is(&self.ddos_protection_mode, "Enabled") == Some(false)
        {
            refuse(diagnostics, "ddos_protection_plan_id", "A plan needs `ddos_protection_mode` to be `Enabled`.");
        }
        let Some(prior) = prior else { return };
        if (&self.domain_name_label, &self.domain_name_label_scope)
            != (&prior.domain_name_label, &prior.domain_name_label_scope)
        {
            self.fqdn = Attr::Unknown;
        }
        if self.allocation_method != prior.allocation_method {
            self.ip_address = Attr::Unknown;
        }
    }
}

impl Lookup for PublicIpLookup {
    const TYPE_NAME: &'static str = PublicIp::TYPE_NAME;
    const KIND: Kind = Kind::PublicIp;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, object: &Value) {
        let mut found = PublicIp::default();
        found.show_settings(object);
        self.allocation_method = found.allocation_method;
        self.ddos_protection_mode = found.ddos_protection_mode;
        self.ddos_protection_plan_id = found.ddos_protection_plan_id;
        self.domain_name_label = found.domain_name_label;
        self.fqdn = found.fqdn;
        self.idle_timeout_in_minutes = found.idle_timeout_in_minutes;
        self.ip_address = found.ip_address;
        self.ip_tags = found.ip_tags;
        self.ip_version = found.ip_version;
        self.location = location_of(object);
        self.reverse_fqdn = found.reverse_fqdn;
        self.sku = found.sku;
        self.tags = tags_of(object);
        self.zones = Attr::Known(object.texts("/zones"));
    }
}
