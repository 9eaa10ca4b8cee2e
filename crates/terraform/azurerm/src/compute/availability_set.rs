//! `azurerm_availability_set`.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId, same};
use vmuster_plugin::{Attr, block};

use super::is_plain_name;
use crate::common::{Base, Placed, Sought, Tags, is_group_name, is_not_blank, is_on, location_of, respell, tags_of};
use crate::lifecycle::{Lookup, Managed};

const FAULT_DOMAINS: &str = "/properties/platformFaultDomainCount";
const UPDATE_DOMAINS: &str = "/properties/platformUpdateDomainCount";

block! {
    /// A group of VMs that Azure keeps on different racks, and does not restart all at once.
    pub(super) struct AvailabilitySet(placed: Placed) {
        name: String = required().replace().check(is_plain_name),
        platform_fault_domain_count: i64 = optional().default(3).replace().between(1, 3),
        platform_update_domain_count: i64 = optional().default(5).replace().between(1, 20),
        /// Whether its VMs have managed disks.
        managed: bool = optional().default(true).replace(),
        proximity_placement_group_id: String = optional().replace().ignore_case(),
    }

    /// An existing availability set.
    pub(super) struct FoundSet(sought: Sought) {
        name: String = required().check(is_not_blank),
        resource_group_name: String = required().check(is_group_name),
        location: String = computed(),
        platform_fault_domain_count: i64 = computed(),
        platform_update_domain_count: i64 = computed(),
        /// Whether its VMs have managed disks.
        managed: bool = computed(),
        tags: Tags = computed(),
    }
}

fn is_managed(set: &Value) -> Attr<bool> {
    same(set.text("/sku/name"), "Aligned").into()
}

impl Managed for AvailabilitySet {
    const TYPE_NAME: &'static str = "azurerm_availability_set";
    const KIND: Kind = Kind::AvailabilitySet;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        let mut set = self.placed.wish();
        set.set(FAULT_DOMAINS, self.platform_fault_domain_count.cloned());
        set.set(UPDATE_DOMAINS, self.platform_update_domain_count.cloned());
        set.set("/sku", is_on(&self.managed).then(|| json!({ "name": "Aligned" })));
        set.refer("/properties/proximityPlacementGroup", self.proximity_placement_group_id.non_empty());
        set
    }

    fn show(&mut self, id: &ResourceId, set: &Value) {
        self.placed.show(id, set);
        self.name = id.name().into();
        self.platform_fault_domain_count = set.number(FAULT_DOMAINS).into();
        self.platform_update_domain_count = set.number(UPDATE_DOMAINS).into();
        self.managed = is_managed(set);
        respell(&mut self.proximity_placement_group_id, set.text("/properties/proximityPlacementGroup/id"));
    }
}

impl Lookup for FoundSet {
    const TYPE_NAME: &'static str = "azurerm_availability_set";
    const KIND: Kind = Kind::AvailabilitySet;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, set: &Value) {
        self.location = location_of(set);
        self.platform_fault_domain_count = set.number(FAULT_DOMAINS).into();
        self.platform_update_domain_count = set.number(UPDATE_DOMAINS).into();
        self.managed = is_managed(set);
        self.tags = tags_of(set);
    }
}
