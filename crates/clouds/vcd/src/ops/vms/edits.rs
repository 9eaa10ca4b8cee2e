//! The difference between a VM and its target, as the fewest requests.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::Mutex;

use super::reconfigure::reconfigure;
use super::target::Target;
use crate::api::Change;
use crate::model::write_properties;
use crate::ops::disks::requests::{Slot, attach, detach};
use crate::xml::{Element, Node, Read, Vcloud};
use crate::{Client, Disk, MetadataWish, Result, Vm, VmId};

#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    /// In order. None depends on what an earlier one changes, so no read is needed between them.
    pub(super) actions: Vec<Action>,
    /// The settings that are seen to differ, by the names that errors use.
    pub(super) settings: Vec<&'static str>,
    /// Those of them that need the VM to be off.
    pub(super) cold: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Task(Change),
    /// A task of a kind that runs one at a time across a vApp.
    Serial(Change),
    // These read for themselves what no answer about the VM holds, and then write the difference.
    ExtraConfig(VmId, BTreeMap<String, String>),
    Metadata(VmId, MetadataWish),
    SecurityTags(VmId, BTreeSet<String>),
}

impl Edits {
    /// The requests that would make `vm` meet `target`.
    ///
    /// Once they have been `sent`, what a server may hide or respell is taken on trust, or it would be sent for ever.
    pub(super) fn between(target: &Target, vm: &Vm, sent: bool) -> Result<Self> {
        let (wish, path) = (&target.wish, vm.id.path());
        let mut edits = Self::default();
        let action = |name: &str| Change::post(format!("{path}/action/{name}"));
        edits.task(
            "the consolidation",
            (wish.consolidate && !sent && !vm.deployed).then(|| action("consolidate")),
            false,
        );
        if let Some(wished) = &wish.attached_disks {
            let stays = |disk: &Disk| wished.iter().any(|wish| target.is_attached(wish, disk));
            edits.detach(target, vm, |disk| !stays(disk));
        }
        reconfigure(target, vm, sent, &mut edits)?;

        let (memory, cpu) =
            (wish.memory_hot_add.unwrap_or(vm.memory_hot_add), wish.cpu_hot_add.unwrap_or(vm.cpu_hot_add));
        let hot_add = ((memory, cpu) != (vm.memory_hot_add, vm.cpu_hot_add)).then(|| {
            let body = Element::new("VmCapabilities").leaf("MemoryHotAddEnabled", memory).leaf("CpuHotAddEnabled", cpu);
            Change::put(format!("{path}/vmCapabilities")).body("vmCapabilitiesSection", body)
        });
        edits.task("hot add", hot_add, false);
        let nested = wish.nested_virtualization.filter(|enable| *enable != vm.nested_virtualization);
        edits.task(
            "nested virtualization",
            nested.map(|on| action(if on { "enableNestedHypervisor" } else { "disableNestedHypervisor" })),
            false,
        );
        edits.attach(target, vm);
        edits.media(target, vm);
        let properties = wish.properties.as_ref().filter(|properties| **properties != vm.properties);
        edits.task("the guest properties", properties.map(|properties| write_properties(&path, properties)), true);

        let value_now =
            |key: &str| vm.hardware.extra_config.iter().find(|extra| extra.key == key).map_or("", |extra| &extra.value);
        let mut extra_config = wish.extra_config.clone();
        extra_config.retain(|key, value| value != value_now(key));
        if edits.note("the extra configuration", !extra_config.is_empty(), true) {
            edits.actions.push(Action::ExtraConfig(vm.id, extra_config));
        }
        if !sent {
            edits.actions.extend(wish.metadata.clone().map(|metadata| Action::Metadata(vm.id, metadata)));
            edits.actions.extend(wish.security_tags.clone().map(|tags| Action::SecurityTags(vm.id, tags)));
        }
        Ok(edits)
    }

    /// What must happen before a VM can be deleted: independent disks outlive it.
    pub(super) fn before_removal(target: &Target, vm: &Vm) -> Self {
        let mut edits = Self::default();
        edits.detach(target, vm, |_| true);
        edits
    }

    /// Records a setting if it `differs`, and returns that.
    pub(super) fn note(&mut self, setting: &'static str, differs: bool, is_hot: bool) -> bool {
        self.settings.extend(differs.then_some(setting));
        self.cold.extend((differs && !is_hot && !self.cold.contains(&setting)).then_some(setting));
        differs
    }

    fn task(&mut self, setting: &'static str, change: Option<Change>, is_hot: bool) {
        self.note(setting, change.is_some(), is_hot);
        self.actions.extend(change.map(Action::Task));
    }

    fn detach(&mut self, target: &Target, vm: &Vm, goes: impl Fn(&Disk) -> bool) {
        for (_, id) in vm.hardware.disks.iter().filter(|disk| goes(disk)).filter_map(|disk| disk.independent.as_ref()) {
            self.task("the independent disks", Some(detach(vm.id, &target.href(&id.path()))), false);
        }
    }

    fn attach(&mut self, target: &Target, vm: &Vm) {
        for wish in target.wish.attached_disks.iter().flatten() {
            let Some(id) = target.independent_disks.get(&wish.name) else { continue };
            let is_missing = !vm.hardware.disks.iter().any(|disk| target.is_attached(wish, disk));
            self.task(
                "the independent disks",
                is_missing.then(|| attach(vm.id, &target.href(&id.path()), Slot { bus: wish.bus, unit: wish.unit })),
                false,
            );
        }
    }

    /// A running guest can lock its drive, and an eject then hangs on a question. So that is done cold.
    fn media(&mut self, target: &Target, vm: &Vm) {
        if target.wish.media.is_none() || target.media == vm.hardware.media {
            return;
        }
        for (media, verb, is_hot) in [(vm.hardware.media, "eject", false), (target.media, "insert", true)] {
            let body =
                media.map(|id| Element::new("MediaInsertOrEjectParams").child(target.reference("Media", &id.path())));
            let change = body.map(|body| {
                Change::post(format!("{}/media/action/{verb}Media", vm.id.path()))
                    .body("mediaInsertOrEjectParams", body)
            });
            self.task("the boot image", change, is_hot);
        }
    }
}

impl Target {
    fn is_attached(&self, wish: &super::Attachment, disk: &Disk) -> bool {
        let id = disk.independent.as_ref().map(|(_, id)| id);
        id.is_some()
            && id == self.independent_disks.get(&wish.name)
            && (disk.slot.bus, disk.slot.unit) == (wish.bus, wish.unit)
    }
}

/// A `VirtualHardwareSection` without its extra configuration.
struct Devices(Element);

impl Read for Devices {
    const ROOT: &str = "VirtualHardwareSection";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self(Element::copy(node).without("Link").without("vmw:ExtraConfig")))
    }
}

impl Action {
    pub(super) async fn run(&self, client: &Client, one_at_a_time: &Mutex<()>) -> Result<()> {
        let api = &client.0.api;
        let _turn = match self {
            Self::Serial(_) | Self::ExtraConfig(..) => Some(one_at_a_time.lock().await),
            _ => None,
        };
        match self {
            Self::Task(change) | Self::Serial(change) => api.run(change).await,
            Self::ExtraConfig(vm, settings) => {
                let path = format!("{}/virtualHardwareSection/", vm.path());
                let Devices(section) = api.get(&path).await?;
                let setting = |(key, value)| {
                    Element::new("vmw:ExtraConfig")
                        .attribute("ovf:required", false)
                        .attribute("vmw:key", key)
                        .attribute("vmw:value", value)
                };
                api.run(
                    &Change::put(path).body("virtualHardwareSection", section.children(settings.iter().map(setting))),
                )
                .await
            }
            Self::Metadata(vm, wish) => client.write_metadata(&vm.path(), wish).await,
            Self::SecurityTags(vm, tags) => client.write_security_tags(*vm, tags).await,
        }
    }
}
