//! The attributes of `vcd_composed_vapp`.

use std::collections::{BTreeMap, BTreeSet};

use vmuster_plugin::{Attr, block};
use vmuster_vcd::VmId;

use crate::common::{either_is_imported, text, urn};
use crate::metadata::TextMap;
use crate::vapp_network::NetworkSettings;
use crate::vapp_settings::VappSettings;
use crate::vm::Settings;

block! {
    /// A whole vApp with its networks and VMs, created in one task at any parallelism.
    pub struct Model(vapp: VappSettings) {
        /// The URN of a template whose VMs, networks and start order the vApp begins with.
        vapp_template_id: String = optional().replace().check(urn("vapptemplate")).same_when(either_is_imported),
        /// The organization networks to attach.
        org_networks: BTreeSet<String> = optional(),
        /// From a network of the template to the organization network that takes its place. It cannot change later.
        network_mapping: TextMap = optional(),
        /// Networks with addresses of their own.
        vapp_network: Vec<NetworkSettings> = list_block().keyed_by("name"),
        /// Lets running VMs be stopped, and started again, to remove a network.
        reboot_vapp_on_removal: bool = optional().default(false),
        /// Whether the VMs run. A `vm` block can say otherwise for itself.
        power_on: bool = optional().default(true),
        /// The VMs, identified by name. A block with no source of its own adjusts the template's VM of that name.
        vm: Vec<VmBlock> = list_block().keyed_by("name"),
        /// Every managed VM by name, with or without a block.
        vms: BTreeMap<String, Member> = computed(),
        /// The VMs that came with the template. They stay when their block is removed.
        template_vms: Vec<String> = computed(),
        /// VMs that someone else added. The vApp cannot be destroyed while there are any.
        unmanaged_vms: Vec<String> = computed(),
        /// Whether the vApp was imported and has not been changed since.
        imported: bool = computed(),
    }

    /// One VM. Where it adjusts the template's VM, the NICs and flags that it does not set stay as they are.
    pub struct VmBlock(vm: Settings) {
        /// Lets a change that cannot be made in place delete the VM, with its disks, and make it anew.
        allow_replace: bool = optional().default(false),
        /// VMs start in this order, lowest first.
        start_order: i64 = optional_computed().at_least(0),
        /// Seconds to wait after this VM when the whole vApp starts.
        start_delay: i64 = optional_computed().at_least(0),
    }

    /// A VM at a glance.
    pub struct Member {
        /// The VM's URN.
        id: String = computed(),
        /// The address of its primary NIC.
        ip: String = computed(),
        /// The addresses of all its NICs.
        ips: Vec<String> = computed(),
        /// Cloud Director's status code.
        status: i64 = computed(),
        /// The name of that code.
        status_text: String = computed(),
    }
}

impl VmBlock {
    pub(super) fn name(&self) -> &str {
        text(&self.vm.name)
    }
}

impl Model {
    pub(super) fn block(&self, name: &str) -> Option<&VmBlock> {
        self.vm.items().iter().find(|block| block.name() == name)
    }

    pub(super) fn member(&self, name: &str) -> Option<&Member> {
        self.vms.get()?.get(name)
    }

    pub(super) fn vm_id(&self, name: &str) -> Option<VmId> {
        VmId::parse(text(&self.member(name)?.id))
    }

    pub(super) fn vm_ids(&self) -> Vec<VmId> {
        self.vms
            .get()
            .into_iter()
            .flat_map(BTreeMap::values)
            .filter_map(|member| VmId::parse(text(&member.id)))
            .collect()
    }

    pub(super) fn is_from_template(&self, name: &str) -> bool {
        self.template_vms.items().iter().any(|known| known == name)
    }

    /// Of a configuration: whether the vApp begins with a template.
    pub(super) fn has_template(&self) -> bool {
        self.vapp_template_id.is_unknown() || self.vapp_template_id.non_empty().is_some()
    }

    /// Of a configuration: whether `block` takes what it does not set from the vApp's template.
    pub(super) fn adjusts(&self, block: &VmBlock) -> bool {
        self.has_template() && !block.vm.has_source()
    }

    /// The organization networks that are attached, by name or through the mapping.
    pub(super) fn attached(&self) -> BTreeSet<String> {
        let mapped = self.network_mapping.get().into_iter().flat_map(BTreeMap::values);
        self.org_networks.get().into_iter().flatten().chain(mapped).cloned().collect()
    }

    /// The blocks of this state that `config` no longer has and whose VMs therefore go.
    ///
    /// After an import it is not known which VMs came with the template, so none of those is deleted.
    pub(super) fn dropped<'a>(&'a self, config: &'a Self, planned: &'a Self) -> impl Iterator<Item = &'a VmBlock> {
        let may_be_templates = self.imported == Attr::Known(true) && config.has_template();
        self.vm.items().iter().filter(move |block| {
            planned.block(block.name()).is_none() && !self.is_from_template(block.name()) && !may_be_templates
        })
    }
}
