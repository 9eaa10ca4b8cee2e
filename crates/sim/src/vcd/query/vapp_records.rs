//! Records of what clients make: VMs, vApps, their networks, and tasks.

use uuid::Uuid;

use super::filter::Term;
use super::value::Value;
use super::{Page, Query, Table};
use crate::clock::Seconds;
use crate::tasks::TaskNumber;
use crate::vcd::error::Result;
use crate::vcd::jobs::Lock;
use crate::vcd::model::{Hardware, Nic, Policy, Template, USER, Vapp, VappNetwork, Vdc, Vm};
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::render::View;

/// A VM of a vApp or of a template: the `vm` query lists both.
#[derive(Clone, Copy)]
struct VmRow<'a> {
    vm: &'a Vm,
    container: Ref,
    container_name: &'a str,
    vdc: &'a Vdc,
    template: Option<&'a Template>,
    standalone: bool,
}

impl<'a> VmRow<'a> {
    fn in_vapp((vapp, vm): (&'a Vapp, &'a Vm)) -> Self {
        Self {
            vm,
            container: Kind::Vapp.of(vapp.id),
            container_name: &vapp.name,
            vdc: &vapp.vdc,
            template: None,
            standalone: vapp.hidden,
        }
    }

    fn all_in(vapp: &'a Vapp) -> impl Iterator<Item = Self> {
        vapp.vms.iter().map(move |vm| Self::in_vapp((vapp, vm)))
    }

    fn primary_nic(self) -> Option<&'a Nic> {
        self.vm.nics.iter().find(|nic| nic.index == self.vm.primary_nic)
    }
}

fn vm_rows<'a>(view: View<'a>, query: &Query) -> Vec<VmRow<'a>> {
    let (site, inventory) = (&view.vcd.site, &view.vcd.inventory);
    let by_id = |term: &Term| term.id.and_then(|id| inventory.vm(id).ok()).map(VmRow::in_vapp);
    let mut rows = (query.indexed("id", by_id))
        .or_else(|| query.indexed("href", by_id))
        .or_else(|| query.indexed("container", |term| vapp_with_id(view, term).into_iter().flat_map(VmRow::all_in)))
        .or_else(|| query.indexed("containerName", |term| inventory.vapps_named(&term.value).flat_map(VmRow::all_in)))
        .or_else(|| query.indexed("name", |term| inventory.vms_named(&term.value).map(VmRow::in_vapp)))
        .unwrap_or_else(|| {
            let only_templates = query
                .filter
                .pinned("isVAppTemplate")
                .is_some_and(|terms| terms.iter().all(|term| term.value == "true"));
            inventory.vapps().take_while(|_| !only_templates).flat_map(VmRow::all_in).collect()
        });
    rows.extend(site.template_vms().map(|(template, vm)| VmRow {
        vm,
        container: template.listing.entity,
        container_name: &template.listing.name,
        vdc: site.template_vdc(),
        template: Some(template),
        standalone: false,
    }));
    rows
}

pub(super) fn vms(view: View, query: &Query) -> Result<Page> {
    let vcd = view.vcd;
    let policy = |policy: Option<Policy>| policy.map(|policy| vcd.site.policy_ref(policy).urn()).into();
    query.page_of(
        view,
        Table::<VmRow> {
            noun: "VM",
            rows: vm_rows(view, query),
            entity: |row| row.template.map_or(Kind::Vm, |_| Kind::TemplateVm).of(row.vm.id),
            columns: &[
                ("name", &|row| (&row.vm.name).into()),
                ("container", &|row| row.container.into()),
                ("containerName", &|row| row.container_name.into()),
                ("vdc", &|row| Kind::Vdc.of(row.vdc.id).into()),
                ("vdcName", &|row| (&row.vdc.name).into()),
                ("isVAppTemplate", &|row| row.template.is_some().into()),
                ("catalogName", &|row| row.template.map(|template| &template.listing.catalog.name).into()),
                ("status", &|row| row.vm.status.word().into()),
                ("isDeployed", &|row| row.vm.deployed.into()),
                ("isBusy", &|row| vcd.jobs.check_free(row.container.id, Lock::Vm(row.vm.id)).is_err().into()),
                ("numberOfCpus", &|row| row.vm.hardware.cpus.into()),
                ("memoryMB", &|row| row.vm.hardware.memory_mb.into()),
                ("totalStorageAllocatedMb", &|row| {
                    Value::Number(row.vm.hardware.disks.iter().map(|disk| u64::from(disk.size_mb)).sum())
                }),
                ("guestOs", &|row| row.vm.hardware.os_name().into()),
                ("hardwareVersion", &|row| row.vm.hardware.version.into()),
                ("networkName", &|row| row.primary_nic().map(|nic| &nic.network).into()),
                ("ipAddress", &|row| row.primary_nic().and_then(|nic| nic.ip(vcd.now)).into()),
                ("storageProfileName", &|row| row.vm.hardware.storage_profile.0.into()),
                ("vmSizingPolicyId", &|row| policy(row.vm.hardware.policies.sizing)),
                ("vmPlacementPolicyId", &|row| policy(row.vm.hardware.policies.placement)),
                ("gcStatus", &|row| if row.vm.customizations > 0 { "GC_COMPLETE" } else { "GC_PENDING" }.into()),
                ("dateCreated", &|row| moment(view, row.vm.created)),
                ("ownerName", &|_| USER.into()),
                ("isAutoNature", &|row| row.standalone.into()),
                ("isDeleted", &|_| false.into()),
                ("isExpired", &|_| false.into()),
                ("isInMaintenanceMode", &|_| false.into()),
                ("isPublished", &|_| false.into()),
                ("task", &|row| last_task(view, row.vm.id).map(|task| task_ref(view, task)).into()),
                ("taskStatus", &|row| last_task(view, row.vm.id).map(|task| vcd.jobs.queue[task].status.word()).into()),
                ("taskStatusName", &|row| {
                    last_task(view, row.vm.id).map(|task| vcd.jobs.queue[task].spec.operation).into()
                }),
            ],
        },
    )
}

pub(super) fn vapps(view: View, query: &Query) -> Result<Page> {
    let vcd = view.vcd;
    let rows = (query.indexed("id", |term| vapp_with_id(view, term)))
        .or_else(|| query.indexed("href", |term| vapp_with_id(view, term)))
        .or_else(|| query.indexed("name", |term| vcd.inventory.vapps_named(&term.value)))
        .unwrap_or_else(|| vcd.inventory.vapps().collect());
    query.page_of(
        view,
        Table::<&Vapp> {
            noun: "VApp",
            rows,
            entity: |vapp| Kind::Vapp.of(vapp.id),
            columns: &[
                ("name", &|vapp| (&vapp.name).into()),
                ("description", &|vapp| (&vapp.description).into()),
                ("vdc", &|vapp| Kind::Vdc.of(vapp.vdc.id).into()),
                ("vdcName", &|vapp| (&vapp.vdc.name).into()),
                ("status", &|vapp| vapp.status(view.api).word().into()),
                ("isDeployed", &|vapp| vapp.deployed().into()),
                ("isBusy", &|vapp| is_busy(view, vapp)),
                ("creationDate", &|vapp| moment(view, vapp.created)),
                ("ownerName", &|_| USER.into()),
                ("numberOfVMs", &|vapp| Value::count(&vapp.vms)),
                ("numberOfCpus", &|vapp| total(&vapp.vms, |hardware| hardware.cpus)),
                ("memoryAllocationMB", &|vapp| total(&vapp.vms, |hardware| hardware.memory_mb)),
                ("isEnabled", &|_| true.into()),
                ("isAutoNature", &|vapp| vapp.hidden.into()),
                ("isExpired", &|_| false.into()),
                ("isInMaintenanceMode", &|_| false.into()),
                ("isPublic", &|_| false.into()),
                ("task", &|vapp| last_task(view, vapp.id).map(|task| task_ref(view, task)).into()),
                ("taskStatus", &|vapp| last_task(view, vapp.id).map(|task| vcd.jobs.queue[task].status.word()).into()),
                ("taskStatusName", &|vapp| {
                    last_task(view, vapp.id).map(|task| vcd.jobs.queue[task].spec.operation).into()
                }),
            ],
        },
    )
}

pub(super) fn networks(view: View, query: &Query) -> Result<Page> {
    let inventory = &view.vcd.inventory;
    let vapps = (query.indexed("vApp", |term| vapp_with_id(view, term)))
        .or_else(|| query.indexed("vAppName", |term| inventory.vapps_named(&term.value)))
        .unwrap_or_else(|| inventory.vapps().collect());
    query.page_of(
        view,
        Table::<(&Vapp, &VappNetwork)> {
            noun: "VAppNetwork",
            rows: vapps.into_iter().flat_map(|vapp| vapp.networks.iter().map(move |network| (vapp, network))).collect(),
            entity: |(_, network)| Kind::Network.of(network.id),
            columns: &[
                ("name", &|(_, network)| (&network.name).into()),
                ("vApp", &|(vapp, _)| Kind::Vapp.of(vapp.id).into()),
                ("vAppName", &|(vapp, _)| (&vapp.name).into()),
                ("gateway", &|(_, network)| network.scope().subnet.gateway.into()),
                ("netmask", &|(_, network)| network.scope().subnet.net.netmask().into()),
                ("dns1", &|(_, network)| network.scope().dns.first.into()),
                ("dns2", &|(_, network)| network.scope().dns.second.into()),
                ("dnsSuffix", &|(_, network)| network.scope().dns.suffix.as_ref().into()),
                ("linkNetworkName", &|(_, network)| network.parent().map(|parent| &parent.name).into()),
                ("retainNicResources", &|(_, network)| network.retain_addresses.into()),
                ("ipScopeInherited", &|(_, network)| network.inherits_scope().into()),
                ("isLinked", &|(_, network)| network.parent().is_some().into()),
                ("isBusy", &|(vapp, _)| is_busy(view, vapp)),
            ],
        },
    )
}

pub(super) fn tasks(view: View, query: &Query) -> Result<Page> {
    let (jobs, org) = (&view.vcd.jobs, &view.vcd.site.org);
    let queue = &jobs.queue;
    let by_id = |term: &Term| term.id.and_then(|id| queue.find(id));
    let is_active = |term: &&Term| matches!(term.value.as_str(), "queued" | "prerunning" | "running");
    let rows = (query.indexed("id", by_id))
        .or_else(|| query.indexed("href", by_id))
        .or_else(|| query.indexed("object", |term| jobs.owned_by(term.id.unwrap_or_default()).iter().copied()))
        .or_else(|| query.filter.pinned("status")?.iter().all(is_active).then(|| queue.active().collect()))
        .unwrap_or_else(|| (0..queue.all().len()).collect());
    let numbered = |task: TaskNumber| (task, task_ref(view, task));
    query.page_of(
        view,
        Table::<(TaskNumber, Ref)> {
            noun: "Task",
            rows: rows.into_iter().map(numbered).collect(),
            entity: |(_, entity)| entity,
            columns: &[
                ("name", &|(task, _)| queue[task].spec.operation.into()),
                ("operationFull", &|(task, _)| jobs.get(task).description().into()),
                ("status", &|(task, _)| queue[task].status.word().into()),
                ("progress", &|(task, _)| view.progress(task).into()),
                ("startDate", &|(task, _)| moment(view, queue[task].queued_at)),
                ("endDate", &|(task, _)| queue[task].ended_at.map(|end| moment(view, end)).into()),
                ("object", &|(task, _)| jobs.get(task).owner().into()),
                ("objectName", &|(task, _)| (&jobs.get(task).owner_name).into()),
                ("objectType", &|(task, _)| jobs.get(task).owner().kind.word().into()),
                ("org", &|_| Kind::Org.of(org.id).into()),
                ("orgName", &|_| (&org.name).into()),
                ("ownerName", &|_| USER.into()),
                ("serviceNamespace", &|_| "com.vmware.vcloud".into()),
            ],
        },
    )
}

pub(super) fn total(vms: &[Vm], amount: fn(&Hardware) -> u32) -> Value {
    Value::Number(vms.iter().map(|vm| u64::from(amount(&vm.hardware))).sum())
}

fn moment(view: View, moment: Seconds) -> Value {
    Value::Time(view.vcd.clock.wall_time(moment))
}

fn vapp_with_id<'a>(view: View<'a>, term: &Term) -> Option<&'a Vapp> {
    view.vcd.inventory.vapp(term.id?).ok()
}

fn is_busy(view: View, vapp: &Vapp) -> Value {
    view.vcd.jobs.check_free(vapp.id, Lock::Vapp).is_err().into()
}

fn last_task(view: View, entity: Uuid) -> Option<TaskNumber> {
    view.vcd.jobs.owned_by(entity).last().copied()
}

fn task_ref(view: View, task: TaskNumber) -> Ref {
    Kind::Task.of(view.vcd.jobs.queue[task].spec.id)
}
