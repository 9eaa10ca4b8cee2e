//! `azurerm_managed_disk`.

mod lookup;
mod mapping;
mod schema;

use serde_json::{Value, json};
use vmuster_azure::compute::{Disk, DiskChange, parse};
use vmuster_azure::{Error, Fields, Kind, Object, Progress, ResourceId};
use vmuster_plugin::{Attr, Create, Diagnostics, Update, replacing_changes};

pub(super) use self::lookup::FoundDisk;
pub(super) use self::schema::ManagedDisk;
use super::rules::Breaches;
use crate::common::Base;
use crate::lifecycle::{Context, Managed, explain};

impl Managed for ManagedDisk {
    const TYPE_NAME: &'static str = "azurerm_managed_disk";
    const KIND: Kind = Kind::Disk;
    const VERSION: i64 = 1;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        json!(self.describe())
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.placed.show(id, object);
        self.name = id.name().into();
        if let Ok(disk) = parse(object) {
            self.take(disk);
        }
    }

    async fn complete(&mut self, _: Context<'_>, _: &ResourceId, object: &Value) -> Result<Progress, Error> {
        parse::<Disk>(object)?;
        Ok(Progress::of(object))
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, diagnostics: &mut Diagnostics) {
        let Some(prior) = prior else {
            let rules = |disk: &Self, rules: &mut Breaches| {
                disk.source_rules(rules);
                disk.type_rules(&Self::default(), rules);
            };
            return Breaches::report(rules, [config, self], None, diagnostics);
        };
        if !replacing_changes(prior, config, self).is_empty() {
            return;
        }
        Breaches::report(|disk, rules| disk.type_rules(prior, rules), [config, config], None, diagnostics);
        let sets = [&prior.disk_encryption_set_id, &self.disk_encryption_set_id];
        diagnostics.extend(Breaches::of_disk_change("", [&prior.disk_size_gb, &self.disk_size_gb], sets));
        self.forget_performance(prior, config);
    }

    /// Version 0 kept the id as Azure spelled it.
    fn upgrade(version: i64, mut state: Value) -> Result<Value, Diagnostics> {
        if version == 0 {
            let id = ResourceId::parse(Kind::Disk, state.text("/id"));
            state.set("/id", id.map_err(|error| explain("Cannot upgrade the state", &error))?.to_string());
        }
        Ok(state)
    }

    async fn create(context: Context<'_>, id: &ResourceId, change: &Create<Self>) -> Result<Object, Error> {
        context.client.create_disk(id, change.planned.describe()).await
    }

    async fn update(context: Context<'_>, id: &ResourceId, change: &Update<Self>) -> Result<Object, Error> {
        let change = DiskChange::between(&change.prior.describe(), &change.planned.describe());
        context.client.update_disk(id, &change, context.features.expand_without_downtime).await
    }

    async fn delete(&self, context: Context<'_>, id: &ResourceId) -> Result<(), Error> {
        context.client.delete_disk(id).await
    }
}

impl ManagedDisk {
    /// Azure derives these from the type, the size and the tier, unless they are set.
    fn forget_performance(&mut self, prior: &Self, config: &Self) {
        let basis = |disk: &Self| (disk.storage_account_type.clone(), disk.disk_size_gb, disk.tier.clone());
        if basis(self) == basis(prior) {
            return;
        }
        if config.tier.non_empty().is_none() {
            self.tier = Attr::Unknown;
        }
        for (planned, configured) in [
            (&mut self.disk_iops_read_write, config.disk_iops_read_write),
            (&mut self.disk_mbps_read_write, config.disk_mbps_read_write),
        ] {
            if configured.is_null() {
                *planned = Attr::Unknown;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_0_gets_the_id_in_its_usual_spelling() {
        let old =
            json!({"id": "/Subscriptions/s/resourcegroups/LAB/providers/microsoft.compute/Disks/Data", "zone": "1"});
        let new =
            json!({"id": "/subscriptions/s/resourceGroups/LAB/providers/Microsoft.Compute/disks/Data", "zone": "1"});
        assert_eq!(ManagedDisk::upgrade(0, old), Ok(new));
        assert!(ManagedDisk::upgrade(0, json!({"id": "Data"})).is_err());
    }
}
