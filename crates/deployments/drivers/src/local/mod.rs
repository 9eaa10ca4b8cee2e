//! The local cloud: VMs under QEMU on this machine.

mod guest;
mod options;
#[cfg(test)]
mod tests;
mod wishes;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
pub use vmuster_qemu::switch::serve as run_switch;
use vmuster_qemu::{Cloud, Vm, VmState, serial_of};

use self::options::Options;
use self::wishes::disk_size;
use crate::properties::Reader;
use crate::{
    CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestDevice, Marks, ObservedDisk, ObservedVm, Power,
    Properties, Refusal, SshEndpoint, Subject, VmRequest, create_each,
};

pub(crate) struct LocalDriver {
    cloud: Cloud,
    ignored: BTreeSet<String>,
}

impl From<vmuster_qemu::Error> for DriverError {
    fn from(error: vmuster_qemu::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

fn vm_id(agent_id: &str) -> String {
    format!("vm-{agent_id}")
}

fn disk_id(token: &str) -> String {
    format!("disk-{token}")
}

fn dynamic_addresses(vm: &Vm) -> BTreeMap<String, IpAddr> {
    vm.nics.iter().filter(|nic| nic.is_dynamic()).map(|nic| (nic.network.clone(), nic.ip())).collect()
}

pub(crate) fn open(options: &BTreeMap<String, String>, state: &Path) -> Result<Arc<dyn Driver>, DriverError> {
    Ok(Arc::new(LocalDriver::open(options, state)?))
}

impl LocalDriver {
    fn open(options: &BTreeMap<String, String>, state: &Path) -> Result<Self, DriverError> {
        let Options { settings, ignored } = Options::parse(options).map_err(DriverError::Failed)?;
        let folder = std::path::absolute(state.with_added_extension("local"));
        let folder = folder.map_err(|error| DriverError::Failed(format!("{}: {error}", state.display())))?;
        Ok(Self { cloud: Cloud::new(folder, settings), ignored })
    }

    fn reader(&self) -> Reader<'_> {
        Reader::new("the local cloud", &self.ignored)
    }

    async fn create_vm(&self, request: &VmRequest) -> Result<CreatedVm, DriverError> {
        let mut reader = self.reader();
        let spec = wishes::vm(&mut reader, 0, request);
        let spec = reader.accept(spec)?.expect("nothing was refused");
        match self.cloud.create_vm(&spec, |vm| guest::seed(&spec.id, request, vm)).await {
            Ok(vm) => Ok(CreatedVm { addresses: dynamic_addresses(&vm), cid: spec.id }),
            Err(error) if matches!(self.cloud.vm_state(&spec.id), Ok(VmState::Absent)) => Err(error.into()),
            Err(error) => Err(DriverError::Uncertain(error.to_string())),
        }
    }
}

#[async_trait]
impl Driver for LocalDriver {
    fn reaches_guests(&self) -> bool {
        true
    }

    async fn check(&self, vms: &[VmRequest], disks: &[DiskRequest]) -> Result<Vec<Refusal>, DriverError> {
        let mut reader = self.reader();
        let specs: Vec<_> = vms
            .iter()
            .enumerate()
            .filter_map(|(vm, request)| Some((vm, wishes::vm(&mut reader, vm, request)?)))
            .collect();
        wishes::check_disks(&mut reader, disks);
        let mut kinds = Vec::new();
        for (vm, spec) in specs {
            if !kinds.contains(&spec.image.kind) {
                kinds.push(spec.image.kind);
                if let Err(error) = self.cloud.check_host(spec.image.kind).await {
                    reader.refuse(Subject::Vm(vm), error.to_string());
                }
            }
        }
        Ok(reader.refusals)
    }

    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation) {
        let at_once = self.cloud.settings().boots.get().into();
        create_each(requests, creation, at_once, |request| self.create_vm(request)).await;
    }

    async fn find_vms(&self, _deployment: &str, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, DriverError> {
        self.cloud.sync_switch().await?;
        let find = |agent_id: &String| {
            let cid = vm_id(agent_id);
            Ok(match self.cloud.vm_state(&cid)? {
                VmState::On(vm) => Found::Whole(CreatedVm { cid, addresses: dynamic_addresses(&vm) }),
                VmState::Off(_) | VmState::Unfinished => Found::Partial(cid),
                VmState::Absent => Found::Nothing,
            })
        };
        agent_ids.iter().map(find).collect()
    }

    async fn retag_vm(&self, cid: &str, request: &VmRequest, _: &BTreeSet<String>) -> Result<(), DriverError> {
        Ok(self.cloud.relabel_vm(cid, wishes::labels(&request.marks)).await?)
    }

    async fn observe_vms(&self, _: &str, cids: &[String], _: bool) -> Result<Vec<Option<ObservedVm>>, DriverError> {
        self.cloud.sync_switch().await?;
        let observe = |cid: &String| {
            let (power, vm) = match self.cloud.vm_state(cid)? {
                VmState::On(vm) => (Power::On, vm),
                VmState::Off(vm) => (Power::Off, vm),
                VmState::Unfinished | VmState::Absent => return Ok(None),
            };
            Ok(Some(ObservedVm {
                power,
                addresses: dynamic_addresses(&vm),
                disks: Some(vm.disks.into_keys().collect()),
            }))
        };
        cids.iter().map(observe).collect()
    }

    async fn reboot_vm(&self, cid: &str) -> Result<(), DriverError> {
        Ok(self.cloud.restart_vm(cid).await?)
    }

    async fn delete_vm(&self, cid: &str) -> Result<(), DriverError> {
        Ok(self.cloud.delete_vm(cid).await?)
    }

    async fn reach(&self, cid: &str) -> Result<SshEndpoint, DriverError> {
        let (vm, address) = self.cloud.reach(cid).await?;
        Ok(SshEndpoint { host: address.ip().to_string(), port: address.port(), user: guest::user(&vm).to_owned() })
    }

    async fn create_disk(&self, request: &DiskRequest) -> Result<String, DriverError> {
        let (cid, zone) = (disk_id(&request.token), request.zone.as_ref().map(|zone| zone.name.as_str()));
        self.cloud.create_disk(&cid, zone, disk_size(request.size_mib).map_err(DriverError::Failed)?)?;
        Ok(cid)
    }

    async fn find_disk(&self, _deployment: &str, token: &str) -> Result<Found<String>, DriverError> {
        let cid = disk_id(token);
        Ok(match self.cloud.disk_size(&cid)? {
            Some(_) => Found::Whole(cid),
            None if self.cloud.has_trace_of_disk(&cid)? => Found::Partial(cid),
            None => Found::Nothing,
        })
    }

    async fn observe_disks(&self, cids: &[String]) -> Result<Vec<Option<ObservedDisk>>, DriverError> {
        let observe = |cid: &String| Ok(self.cloud.disk_size(cid)?.map(|size| ObservedDisk { size_mib: Some(size) }));
        cids.iter().map(observe).collect()
    }

    async fn attach_disk(&self, vm: &str, disk: &str, _marks: &Marks) -> Result<Option<GuestDevice>, DriverError> {
        self.cloud.attach_disk(vm, disk).await?;
        Ok(Some(GuestDevice::Serial(serial_of(disk))))
    }

    async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), DriverError> {
        Ok(self.cloud.detach_disk(vm, disk).await?)
    }

    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Result<(), DriverError> {
        Ok(self.cloud.grow_disk(cid, disk_size(size_mib).map_err(DriverError::Failed)?).await?)
    }

    async fn delete_disk(&self, cid: &str) -> Result<(), DriverError> {
        Ok(self.cloud.delete_disk(cid).await?)
    }

    async fn create_stemcell(&self, _image: &Path, _cloud_properties: &Properties) -> Result<String, DriverError> {
        Err(DriverError::Unsupported("the local cloud takes no stemcells: give `deploy` an `--image`".to_owned()))
    }
}
