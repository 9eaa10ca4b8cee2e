//! Compares what a cloud holds with a wish. The records only say which VM is whose, and must agree too.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use vmuster_testkit::deployments::{Operator, Row};

use super::ground::Kind;
use super::holdings::Holdings;
use super::wish::{Group, Wish};
use crate::{Survivors, exactly};

const NONE: [&str; 0] = [];

/// What earlier rounds lead one to expect.
#[derive(Default)]
pub(super) struct History {
    /// The instances whose VMs were deleted on command.
    pub(super) detached: BTreeSet<String>,
    /// The VMs that a command was to replace.
    pub(super) doomed: BTreeSet<String>,
    /// The name of each instance's disk.
    pub(super) owners: Survivors,
    /// Every disk that the cloud had, and that no command has deleted.
    pub(super) disks: BTreeSet<String>,
    /// Those of them that no instance had.
    pub(super) orphans: BTreeSet<String>,
    /// A wish was given up half-way, so its new disks may be orphans.
    pub(super) was_given_up: bool,
}

pub(super) fn check_empty(cloud: &Holdings) -> Result<()> {
    exactly("VM", NONE, cloud.vms.iter().map(|vm| &vm.name))?;
    exactly("disk", NONE, cloud.disks.iter().map(|disk| &disk.name))?;
    exactly("part of a VM", NONE, &cloud.litter)
}

impl History {
    pub(super) fn check(&mut self, kind: Kind, wish: &Wish, cloud: &Holdings, operator: &Operator) -> Result<()> {
        let instances = operator.rows("instances --details")?;
        let wanted = wish.groups.iter().flat_map(|group| (0..group.instances).map(|_| group.name));
        exactly("instance of", wanted, instances.iter().map(group_of))?;
        let (detached, started): (Vec<_>, Vec<_>) =
            instances.iter().partition(|row| self.detached.contains(&row["instance"]));
        exactly("VM", started.iter().map(|row| row["vm_cid"].to_lowercase()), cloud.vms.iter().map(|vm| &vm.id))?;
        exactly("part of a VM", NONE, &cloud.litter)?;
        let addresses: Vec<_> = cloud.vms.iter().flat_map(|vm| &vm.ips).collect();
        exactly("address", addresses.iter().collect::<BTreeSet<_>>(), &addresses)?;

        let mut owners = Vec::new();
        for row in started {
            let group = wish.groups.iter().find(|group| group.name == group_of(row)).context("it was counted")?;
            let disk = self.check_vm(kind, wish, group, row, cloud).with_context(|| row["instance"].clone())?;
            owners.extend(disk.map(|disk| (row["instance"].clone(), disk)));
        }
        let on_record = operator.rows("disks")?.len();
        ensure!(cloud.disks.len() == on_record, "{on_record} disks are on record, and the cloud has {:?}", cloud.disks);
        let disks: BTreeSet<_> = cloud.disks.iter().map(|disk| disk.name.clone()).collect();
        exactly("disk", &self.disks, self.disks.intersection(&disks))?;
        let idle: BTreeSet<_> =
            disks.iter().filter(|name| owners.iter().all(|(_, its)| its != *name)).cloned().collect();
        if !std::mem::take(&mut self.was_given_up) {
            exactly("disk", NONE, idle.difference(&self.disks))?;
        }
        // Which of the idle disks belongs to an instance with no VM, the cloud cannot tell.
        self.orphans = if detached.is_empty() { idle } else { BTreeSet::new() };
        self.disks = disks;
        self.owners.check(owners)
    }

    /// Returns the name of its disk.
    fn check_vm(&self, kind: Kind, wish: &Wish, group: &Group, row: &Row, cloud: &Holdings) -> Result<Option<String>> {
        let vm = cloud.vms.iter().find(|vm| vm.id == row["vm_cid"].to_lowercase()).context("it was counted")?;
        ensure!(!self.doomed.contains(&vm.id), "{} was not replaced", vm.name);
        exactly("address", row["ips"].lines(), &vm.ips)?;
        let is_right = vm.is_on
            && vm.cpus == u64::from(group.cpus)
            && group.zones.contains(&row["az"].as_str())
            && vm.place == kind.zone(&row["az"]).1
            && vm.ips.len() == 1 + usize::from(group.has_dynamic_network)
            && vm.tag == wish.tag.map(|tag| tag.to_string());
        ensure!(is_right, "expected {group:?} with the tag {:?}, but found {vm:?}", wish.tag);
        let sizes = cloud.disks.iter().filter(|disk| vm.disks.contains(&disk.name)).map(|disk| disk.mib);
        exactly("attached disk of MiB", group.has_disk.then_some(group.disk_mib), sizes)?;
        Ok(vm.disks.first().cloned())
    }
}

fn group_of(row: &Row) -> &str {
    row["instance"].split('/').next().unwrap_or_default()
}
