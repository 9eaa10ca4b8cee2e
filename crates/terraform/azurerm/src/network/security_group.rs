//! `azurerm_network_security_group`.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId};
use vmuster_plugin::{Attr, Diagnostics, block};

use super::security_rule::{Traffic, is_rule_name};
use super::{Wish, envelope, refuse, refuse_twins, show_named, wishes};
use crate::common::{Base, Placed, Sought, Tags, is_group_name, is_not_blank, location_of, tags_of, text};
use crate::lifecycle::{Lookup, Managed};

block! {
    /// A network security group.
    pub(crate) struct SecurityGroup(placed: Placed) {
        /// Unique in its resource group.
        name: String = required().replace().check(is_not_blank),
        /// All of its rules. Leave it out to manage them with `azurerm_network_security_rule`, and set `[]` to delete them.
        security_rule: Vec<InlineRule> = set_block().computed().as_attribute(),
    }

    pub(crate) struct InlineRule(traffic: Traffic) {
        /// Unique in the security group.
        name: String = required().check(is_rule_name),
    }

    /// An existing network security group.
    pub(crate) struct SecurityGroupLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_not_blank),
        /// Its resource group.
        resource_group_name: String = required().check(is_group_name),
        /// Its region.
        location: String = computed(),
        /// Its rules, without Azure's default ones.
        security_rule: Vec<InlineRule> = computed(),
        /// Its tags.
        tags: Tags = computed(),
    }
}

impl Wish for InlineRule {
    fn wish(&self) -> Value {
        json!({ "name": self.name.get(), "properties": self.traffic.wish() })
    }
}

fn show_rules(rules: &mut Attr<Vec<InlineRule>>, group: &Value) {
    show_named(rules, group.items("/properties/securityRules"), |it| &mut it.name, |it, rule| it.traffic.show(rule));
}

impl Managed for SecurityGroup {
    const TYPE_NAME: &'static str = "azurerm_network_security_group";
    const KIND: Kind = Kind::SecurityGroup;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        envelope(&self.placed, &Attr::Null, json!({ "securityRules": wishes(&self.security_rule) }))
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.placed.show(id, object);
        self.name = id.name().into();
        show_rules(&mut self.security_rule, object);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        refuse_twins(diagnostics, "security_rule", self.security_rule.items().iter().map(|it| &it.name));
        for rule in self.security_rule.items() {
            for (_, demand) in rule.traffic.problems() {
                refuse(diagnostics, "security_rule", format!("The rule {:?} must set {demand}.", text(&rule.name)));
            }
        }
    }
}

impl Lookup for SecurityGroupLookup {
    const TYPE_NAME: &'static str = SecurityGroup::TYPE_NAME;
    const KIND: Kind = Kind::SecurityGroup;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, object: &Value) {
        self.location = location_of(object);
        self.tags = tags_of(object);
        show_rules(&mut self.security_rule, object);
    }
}
