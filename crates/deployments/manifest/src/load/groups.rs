//! Instance groups, which the older dialect calls jobs.

use std::collections::{BTreeMap, HashMap, HashSet};

use vmuster_document::{Field, Fields, Origin};

use super::attachments::{Attachments, KnownZones, StaticIps};
use super::catalog::{Catalog, Kind};
use super::cloud::{self, Cloud};
use super::jobs::Jobs;
use super::limits::{MAX_INSTANCES, MAX_MIB, MAX_PARTS};
use super::update;
use super::values::{self, few, properties, vm_resources};
use crate::{Disk, Group, Lifecycle, Migration, Stemcell, Update};

const GROUPS: Kind = Kind {
    noun: "instance group",
    one: "an instance group",
    sections: &["instance_groups", "jobs"],
    keys: &[
        "name",
        "instances",
        "lifecycle",
        "azs",
        "availability_zones",
        "networks",
        "vm_type",
        "vm_resources",
        "resource_pool",
        "vm_extensions",
        "stemcell",
        "persistent_disk",
        "persistent_disk_type",
        "persistent_disk_pool",
        "persistent_disks",
        "jobs",
        "templates",
        "properties",
        "env",
        "tags",
        "update",
        "migrated_from",
    ],
};

pub(super) fn read(manifest: Fields, cloud: &Cloud, jobs: &Jobs) -> Vec<Group> {
    if manifest.either(GROUPS.sections).is_none() {
        manifest.require("instance_groups");
    }
    let mut loader = Loader {
        cloud,
        jobs,
        stemcells: Catalog::read(cloud::STEMCELLS, &[manifest], |fields, alias| cloud::stemcell(fields, Some(alias))),
        update: update::read(manifest, &Update::default()),
        tags: values::tags(manifest),
        zones: KnownZones::new(),
        static_ips: StaticIps::new(),
        instances: 0,
    };
    let groups = Catalog::read(GROUPS, &[manifest], |fields, name| Some(loader.group(fields, name)));
    groups.refuse_similar_names(manifest.whole);
    check_migrations(manifest.whole, &groups);
    groups.into_values().collect()
}

struct Loader<'a> {
    cloud: &'a Cloud,
    jobs: &'a Jobs<'a>,
    stemcells: Catalog<Stemcell>,
    update: Update,
    tags: BTreeMap<String, String>,
    zones: KnownZones<'a>,
    static_ips: StaticIps,
    instances: u32,
}

impl<'a> Loader<'a> {
    /// What cannot be read is reported and left at its default.
    fn group(&mut self, fields: Fields<'a>, name: String) -> Group {
        fields.get("name").and_then(values::name);
        let instances = fields.require("instances").and_then(|field| self.count(field));
        let attachments = Attachments::read(fields, self.cloud);
        let zones = attachments.zones(self.cloud, &mut self.zones);
        let extensions = few(fields, "vm_extensions", MAX_PARTS, "VM extensions");
        let extensions = extensions.into_iter().filter_map(|name| self.cloud.extensions.find(name));
        let mut group = Group {
            name,
            lifecycle: fields.get("lifecycle").and_then(lifecycle).unwrap_or_default(),
            instances: instances.unwrap_or_default(),
            networks: attachments.resolve(instances, zones.as_deref(), &mut self.static_ips),
            migrated_from: fields
                .list("migrated_from")
                .into_iter()
                .filter_map(|item| migration(item, zones.as_deref()))
                .collect(),
            zones: zones.unwrap_or_default(),
            vm_extensions: extensions.cloned().collect(),
            disks: self.disks(fields).unwrap_or_default(),
            env: properties(fields, "env"),
            tags: self.tags.clone().into_iter().chain(values::tags(fields)).collect(),
            update: update::read(fields, &self.update),
            origin: fields.whole.origin.clone(),
            ..Group::default()
        };
        self.choose_vm(fields, &mut group);
        group.jobs = self.jobs.of_group(fields, &group);
        group
    }

    fn count(&mut self, field: Field) -> Option<u32> {
        let count = field.number(0..=MAX_INSTANCES)?;
        if self.instances + count > MAX_INSTANCES {
            return field.fail(format!("the deployment has more than {MAX_INSTANCES} instances"), "split it in two");
        }
        self.instances += count;
        Some(count)
    }

    fn choose_vm(&self, fields: Fields, group: &mut Group) {
        match fields.either(&["vm_type", "vm_resources", "resource_pool"]) {
            Some(("vm_type", name)) => group.vm_type = self.cloud.vm_types.find(name).cloned(),
            Some(("vm_resources", field)) => group.vm_resources = vm_resources(field),
            Some((_, name)) => {
                fields.either(&["resource_pool", "stemcell"]);
                if let Some(pool) = self.cloud.pools.find(name) {
                    group.vm_type = Some(pool.vm_type.clone());
                    group.stemcell = pool.stemcell.clone();
                    if fields.get("env").is_none() {
                        group.env = pool.env.clone();
                    }
                }
                return;
            }
            None => {
                let message = "an instance group needs `vm_type`, `vm_resources` or `resource_pool`";
                fields.whole.report(message, "add one of them");
                if fields.get("stemcell").is_none() {
                    return;
                }
            }
        }
        if let Some(stemcell) = fields.require("stemcell").and_then(|alias| self.stemcells.find(alias)) {
            group.stemcell = stemcell.clone();
        }
    }

    fn disks(&self, group: Fields) -> Option<Vec<Disk>> {
        let keys = ["persistent_disk", "persistent_disk_type", "persistent_disk_pool", "persistent_disks"];
        let mut disks = match group.either(&keys)? {
            ("persistent_disk", size) => {
                vec![Disk { size_mib: size.number(0..=MAX_MIB)?, origin: size.origin.clone(), ..Disk::default() }]
            }
            ("persistent_disks", list) => {
                let mut names = HashSet::new();
                let items = list.list_of_at_most(MAX_PARTS, "disks")?;
                items.into_iter().filter_map(|item| self.named_disk(item, &mut names)).collect()
            }
            (_, name) => vec![self.cloud.disk_types.find(name)?.clone()],
        };
        disks.retain(|disk| disk.size_mib > 0);
        Some(disks)
    }

    fn named_disk(&self, item: Field, names: &mut HashSet<String>) -> Option<Disk> {
        let fields = item.fields("a persistent disk", &["name", "type"])?;
        let disk = fields.require("type").and_then(|name| self.cloud.disk_types.find(name));
        let field = fields.require("name")?;
        let name = values::name(field)?;
        if !names.insert(name.clone()) {
            return field.fail(format!("duplicate disk name {}", field.quoted()), "rename or remove one");
        }
        Some(Disk { name: Some(name), ..disk?.clone() })
    }
}

pub(super) fn lifecycle(field: Field) -> Option<Lifecycle> {
    let is_errand = field.choice("lifecycle", &["service", "errand"])? == "errand";
    Some(if is_errand { Lifecycle::Errand } else { Lifecycle::Service })
}

fn migration(item: Field, zones: Option<&[String]>) -> Option<Migration> {
    let fields = item.fields("an item of `migrated_from`", &["name", "az", "availability_zone"])?;
    let zone = fields.either(&["az", "availability_zone"]).and_then(|(_, field)| {
        let zone = field.text()?;
        if zones.is_some_and(|zones| !zones.contains(&zone)) {
            let message =
                format!("`migrated_from` names availability zone {}, which this group is not in", field.quoted());
            field.report(message, "add the zone to the group: its instances cannot change zones");
        }
        Some(zone)
    });
    let name = fields.require("name")?;
    Some(Migration { name: name.text()?, zone, origin: name.origin.clone() })
}

fn check_migrations(at: Field, groups: &Catalog<Group>) {
    let mut claims: HashMap<&str, &Origin> = HashMap::new();
    for group in groups.values() {
        for Migration { name, origin, .. } in &group.migrated_from {
            let quoted = origin.quote(name);
            if *name != group.name && groups.contains(name) {
                let message = format!("`migrated_from` names instance group {quoted}, which is still in the manifest");
                at.reader.report(origin, message, "remove that group, or this entry");
            } else if let Some(first) = claims.insert(name, origin) {
                let message = format!("`migrated_from` claims instance group {quoted} a second time");
                at.reader.report(origin, message, format!("the first is at {first}: only one group can take it over"));
            }
        }
    }
}
