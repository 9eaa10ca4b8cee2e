//! From what Cloud Director says about a whole vApp to its state.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use vmuster_plugin::Attr;
use vmuster_vcd::{Composed, Error, NetworkKind, Power, Vapp, Vm, VmId, VmView};

use super::schema::{Member, Model, VmBlock};
use crate::Vcd;
use crate::common::{IMPORTED, list, sorted, status_attributes, text};
use crate::vapp_network::NetworkSettings;
use crate::vapp_settings::VappSettings;
use crate::vm::Settings;

/// The managed VMs by name. One that someone renamed is no longer among them.
type Members = BTreeMap<String, Arc<Vm>>;

fn find(vapp: &Vapp, name: &str, id: Option<VmId>) -> Option<(String, Arc<Vm>)> {
    vapp.vm(id?).filter(|vm| vm.name == name).map(|vm| (name.to_owned(), vm.clone()))
}

impl Model {
    /// A state that describes all of `vapp`.
    pub(super) fn imported(settings: VappSettings, vapp: &Arc<Vapp>) -> Self {
        let block = |vm: &Arc<Vm>| VmBlock {
            vm: Settings::imported(&VmView { vm: vm.clone(), vapp: vapp.clone() }),
            allow_replace: false.into(),
            ..VmBlock::default()
        };
        let networks = |kind| vapp.networks.iter().filter(move |network| network.kind == kind);
        let stub = Self {
            vapp: settings,
            vapp_template_id: IMPORTED.into(),
            org_networks: networks(NetworkKind::Org)
                .map(|network| network.name.clone())
                .collect::<BTreeSet<_>>()
                .into(),
            vapp_network: list(networks(NetworkKind::Vapp).map(|network| NetworkSettings::default().showing(network))),
            reboot_vapp_on_removal: false.into(),
            power_on: vapp.vms.iter().any(|vm| vm.status.power() == Some(Power::On)).into(),
            template_vms: list([]),
            imported: true.into(),
            ..Self::default()
        };
        let members = vapp.vms.iter().map(|vm| (vm.name.clone(), vm.clone())).collect();
        stub.showing(vapp, vapp.vms.iter().map(block).collect(), &members)
    }

    pub(super) async fn reading(&self, vcd: &Vcd, vapp: &Arc<Vapp>) -> Result<Self, Error> {
        let names = self.vms.get().into_iter().flat_map(BTreeMap::keys);
        let members: Members = names.filter_map(|name| find(vapp, name, self.vm_id(name))).collect();
        let read = async |(block, vm): (&VmBlock, &Arc<Vm>)| {
            Ok::<_, Error>(block.with(block.vm.reading(vcd, &VmView { vm: vm.clone(), vapp: vapp.clone() }).await?))
        };
        let blocks = try_join_all(
            self.vm.items().iter().filter_map(|block| Some((block, members.get(block.name())?))).map(read),
        );
        let mut labelled = self.vapp.clone();
        let (blocks, ()) = tokio::try_join!(blocks, labelled.read_labels(vcd, vapp))?;
        Ok(Self { vapp: labelled, ..self.clone() }.showing(vapp, blocks, &members))
    }

    /// The state after this plan got as far as `composed` says. What failed stays as `prior` has it, or as it was seen.
    pub(super) async fn after(&self, vcd: &Vcd, prior: Option<&Self>, vapp: &Arc<Vapp>, composed: &Composed) -> Self {
        let seen = |name: &str| match composed.vms.get(name)? {
            Ok(view) => Some(view),
            Err(failure) => failure.left.as_deref(),
        };
        // A vApp that we made holds only what we put in it, even if the work stopped before it came to the VMs.
        let id = |name: &str| {
            seen(name)
                .map(|view| view.vm.id)
                .or_else(|| prior.map_or_else(|| Some(vapp.vm_named(name)?.id), |prior| prior.vm_id(name)))
        };
        let is_complete = composed.error.is_none() && composed.vms.values().all(Result::is_ok);
        let lingering = prior
            .into_iter()
            .flat_map(|prior| prior.vm.items())
            .filter(|block| !is_complete && self.block(block.name()).is_none());
        let all = self.vm.items().iter().chain(lingering);
        let names = all.clone().map(VmBlock::name).chain(self.template_vms.items().iter().map(String::as_str));
        let mut members: Members = names.filter_map(|name| find(vapp, name, id(name))).collect();

        let settle = async |(block, vm): (&VmBlock, &Arc<Vm>)| {
            let mut view = VmView { vm: vm.clone(), vapp: vapp.clone() };
            let before = prior
                .and_then(|prior| prior.block(block.name()))
                .filter(|before| text(&before.vm.id) == vm.id.to_string());
            let succeeded = composed.vms.get(block.name()).is_some_and(Result::is_ok);
            let base = before.filter(|_| !succeeded).unwrap_or(block);
            if succeeded {
                base.vm.wait_for_addresses(vcd, &mut view).await;
            }
            let is_untouched = before.is_some() && !composed.vms.contains_key(block.name());
            let mut settings = if is_untouched { base.vm.clone() } else { base.vm.after_change(vcd, &view).await };
            if settings.imported.is_unknown() {
                settings.imported = false.into();
            }
            (block.with(settings), view.vm)
        };
        let settled = join_all(all.filter_map(|block| Some((block, members.get(block.name())?))).map(settle)).await;
        members.extend(settled.iter().map(|(block, vm)| (block.name().to_owned(), vm.clone())));

        let mut base = Self { imported: false.into(), ..self.clone() };
        if let Some(prior) = prior.filter(|_| !is_complete) {
            // Networks that could not be removed are still ours, and those that could not be added drop out below.
            base.org_networks = prior
                .org_networks
                .get()
                .into_iter()
                .chain(self.org_networks.get())
                .flatten()
                .cloned()
                .collect::<BTreeSet<_>>()
                .into();
            let stays =
                |before: &&NetworkSettings| self.vapp_network.items().iter().all(|network| network.name != before.name);
            base.vapp_network =
                list(self.vapp_network.items().iter().chain(prior.vapp_network.items().iter().filter(stays)).cloned());
            (base.vapp, base.imported) = (prior.vapp.clone(), prior.imported);
        }
        let _ = base.vapp.read_labels(vcd, vapp).await;
        base.showing(vapp, settled.into_iter().map(|(block, _)| block).collect(), &members)
    }

    fn showing(self, vapp: &Vapp, mut blocks: Vec<VmBlock>, members: &Members) -> Self {
        for block in &mut blocks {
            let (order, delay) = vapp.startup.step(block.name());
            (block.start_order, block.start_delay) = (order.into(), delay.into());
        }
        let attached = |names: &BTreeSet<String>| {
            names.iter().filter(|name| vapp.network_named(name).is_some()).cloned().collect::<BTreeSet<_>>()
        };
        let own_networks = self
            .vapp_network
            .items()
            .iter()
            .filter_map(|network| Some(network.showing(vapp.network_named(text(&network.name))?)));
        Self {
            vapp: self.vapp.showing(vapp),
            org_networks: Attr::from(self.org_networks.get().map(attached)),
            vapp_network: list(own_networks),
            vm: blocks.into(),
            vms: members.iter().map(|(name, vm)| (name.clone(), member(vm))).collect::<BTreeMap<_, _>>().into(),
            unmanaged_vms: sorted(
                vapp.vms
                    .iter()
                    .filter(|vm| members.get(&vm.name).is_none_or(|ours| ours.id != vm.id))
                    .map(|vm| vm.name.clone()),
            ),
            ..self
        }
    }
}

impl VmBlock {
    fn with(&self, vm: Settings) -> Self {
        Self { vm, allow_replace: self.allow_replace, start_order: self.start_order, start_delay: self.start_delay }
    }
}

fn member(vm: &Vm) -> Member {
    let (status, status_text) = status_attributes(vm.status);
    let primary = vm.nics.all.iter().find(|nic| nic.slot == vm.nics.primary);
    let addresses = vm.nics.all.iter().flat_map(|nic| [&nic.ip, &nic.secondary_ip]).filter(|ip| !ip.is_empty());
    Member {
        id: vm.id.to_string().into(),
        ip: primary.map_or("", |nic| &nic.ip).into(),
        ips: list(addresses.cloned()),
        status,
        status_text,
    }
}
