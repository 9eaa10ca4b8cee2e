//! Any cloud that has a BOSH CPI.
//!
//! CPIs disagree on whether doing a thing twice is an error. So after a refusal, the driver asks whether the cloud is
//! already as wanted.

mod options;
mod receipts;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use tokio::sync::Mutex;
use vmuster_cpi::{Cause, Cpi, Error, NewVm, Receipt, Settings};

use self::receipts::Receipts;
use crate::{
    CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestDevice, Marks, ObservedDisk, ObservedVm, Owner,
    Power, Properties, Refusal, SshEndpoint, Subject, VmRequest, VmResources, create_each,
};

/// Calls that change nothing, so that it is known what a lost answer left behind.
const QUESTIONS: [&str; 5] = ["info", "calculate_vm_cloud_properties", "has_vm", "has_disk", "get_disks"];

pub(crate) struct CpiDriver {
    cpi: Cpi,
    receipts: Receipts,
    /// The CPI's properties for each size of VM, asked for once.
    sizes: Mutex<HashMap<(u32, u64, u64), Properties>>,
}

impl CpiDriver {
    pub(crate) fn open(
        executable: &Path,
        options: &BTreeMap<String, String>,
        owner: Owner,
    ) -> Result<Self, DriverError> {
        vmuster_platform::Feature::Cpi.require().map_err(|refusal| DriverError::Unsupported(refusal.to_string()))?;
        let mut settings = Settings::new(executable, owner.id);
        options::apply(options, &mut settings)?;
        Ok(Self { cpi: Cpi::new(settings), receipts: Receipts::beside(owner.state), sizes: Mutex::default() })
    }

    async fn create_vm(&self, request: &VmRequest) -> Result<CreatedVm, DriverError> {
        let receipt = Some(self.receipts.announce(&request.marks.deployment, &request.agent_id)?);
        let sized = match request.resources {
            Some(resources) => self.size(resources).await?,
            None => Properties::new(),
        };
        let vm = self.cpi.create_vm(&NewVm { receipt, ..requests::new_vm(request, sized) }).await?;
        if let Err(error) = self.label(&vm.cid, &request.marks).await {
            // As BOSH does, since nothing would label it later.
            return Err(match self.delete_vm(&vm.cid).await {
                Ok(()) => DriverError::Failed(format!("{error}; the VM was deleted")),
                Err(next) => DriverError::Uncertain(format!("{error}; the VM `{}` is still there, as {next}", vm.cid)),
            });
        }
        Ok(CreatedVm { cid: vm.cid, addresses: vm.addresses })
    }

    async fn label(&self, cid: &str, marks: &Marks) -> Result<(), Error> {
        optional(self.cpi.set_vm_metadata(cid, &requests::vm_metadata(marks)).await).map(drop)
    }

    async fn label_disk(&self, cid: &str, marks: &Marks) -> Result<(), Error> {
        optional(self.cpi.set_disk_metadata(cid, &requests::disk_metadata(marks)).await).map(drop)
    }

    async fn find_vm(&self, deployment: &str, agent_id: &str) -> Result<Found<CreatedVm>, Error> {
        Ok(match self.cpi.recall_vm(&self.receipts.file(deployment, agent_id)).await? {
            Receipt::Made(vm) if optional(self.cpi.has_vm(&vm.cid).await)? != Some(false) => {
                Found::Whole(CreatedVm { cid: vm.cid, addresses: vm.addresses })
            }
            Receipt::Made(_) | Receipt::Refused => Found::Nothing,
            Receipt::Blank => Found::Unknowable,
        })
    }

    async fn size(&self, VmResources { cpu, ram_mib, ephemeral_disk_mib }: VmResources) -> Result<Properties, Error> {
        let mut sizes = self.sizes.lock().await;
        let size = (cpu, ram_mib, ephemeral_disk_mib);
        if let Some(known) = sizes.get(&size) {
            return Ok(known.clone());
        }
        let properties = self.cpi.calculate_vm_cloud_properties(cpu, ram_mib, ephemeral_disk_mib).await?;
        sizes.insert(size, properties.clone());
        Ok(properties)
    }

    async fn observe_vm(&self, cid: &str, with_disks: bool) -> Result<Option<ObservedVm>, Error> {
        if optional(self.cpi.has_vm(cid).await)? == Some(false) {
            return Ok(None);
        }
        let disks = if with_disks { optional(self.cpi.get_disks(cid).await)?.map(BTreeSet::from_iter) } else { None };
        Ok(Some(ObservedVm { power: Power::Unknown, addresses: BTreeMap::new(), disks }))
    }

    /// `None` if the CPI does not tell.
    async fn holds(&self, vm: &str, disk: &str) -> Option<bool> {
        match self.observe_vm(vm, true).await.ok()? {
            Some(vm) => vm.disks.map(|disks| disks.contains(disk)),
            None => Some(false),
        }
    }
}

#[async_trait]
impl Driver for CpiDriver {
    fn reaches_guests(&self) -> bool {
        false
    }

    fn most_at_once(&self) -> Option<usize> {
        Some(self.cpi.settings().max_parallel.into())
    }

    /// The protocol cannot check a request, so this finds only what needs no call.
    async fn check(&self, vms: &[VmRequest], _: &[DiskRequest]) -> Result<Vec<Refusal>, DriverError> {
        let Settings { executable, variables, .. } = self.cpi.settings();
        if !vmuster_platform::is_executable(executable) {
            return Err(DriverError::Failed(format!("the CPI {} is not an executable file", executable.display())));
        }
        if let Some(name) = variables.iter().find(|name| std::env::var_os(name).is_none()) {
            return Err(DriverError::Failed(format!("the cloud option `env` names {name}, which is not set")));
        }
        let malformed =
            vms.iter().enumerate().filter(|(_, vm)| vm.env.get("bosh").is_some_and(|bosh| !bosh.is_object()));
        let refusal =
            |(vm, _)| Refusal { subject: Subject::Vm(vm), message: "`env.bosh` must be a map".into(), hint: None };
        Ok(malformed.map(refusal).collect())
    }

    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation) {
        create_each(requests, creation, self.cpi.settings().max_parallel.into(), |request| self.create_vm(request))
            .await;
    }

    async fn find_vms(&self, deployment: &str, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, DriverError> {
        Ok(try_join_all(agent_ids.iter().map(|agent_id| self.find_vm(deployment, agent_id))).await?)
    }

    async fn adopt_vm(&self, cid: &str, marks: &Marks) -> Result<(), DriverError> {
        Ok(self.label(cid, marks).await?)
    }

    async fn retag_vm(&self, cid: &str, request: &VmRequest, _: &BTreeSet<String>) -> Result<(), DriverError> {
        self.label(cid, &request.marks).await?;
        for disk in &request.disks {
            self.label_disk(disk, &request.marks).await?;
        }
        Ok(())
    }

    fn keep_findable(&self, deployment: &str, tokens: &HashSet<String>) {
        self.receipts.keep_only(deployment, tokens);
    }

    async fn observe_vms(
        &self,
        _: &str,
        cids: &[String],
        with_disks: bool,
    ) -> Result<Vec<Option<ObservedVm>>, DriverError> {
        Ok(try_join_all(cids.iter().map(|cid| self.observe_vm(cid, with_disks))).await?)
    }

    async fn reboot_vm(&self, cid: &str) -> Result<(), DriverError> {
        Ok(self.cpi.reboot_vm(cid).await?)
    }

    async fn delete_vm(&self, cid: &str) -> Result<(), DriverError> {
        let is_gone = async { matches!(self.cpi.has_vm(cid).await, Ok(false)) };
        settle(self.cpi.delete_vm(cid).await, &["VMNotFound"], is_gone).await
    }

    async fn reach(&self, _: &str) -> Result<SshEndpoint, DriverError> {
        Err(DriverError::Unsupported("a CPI offers no way into a guest".into()))
    }

    async fn create_disk(&self, request: &DiskRequest) -> Result<String, DriverError> {
        let receipt = self.receipts.announce(&request.marks.deployment, &request.token)?;
        Ok(self.cpi.create_disk(request.size_mib, &request.cloud_properties, request.vm.as_deref(), receipt).await?)
    }

    async fn find_disk(&self, deployment: &str, token: &str) -> Result<Found<String>, DriverError> {
        Ok(match self.cpi.recall_disk(&self.receipts.file(deployment, token)).await? {
            Receipt::Made(cid) if optional(self.cpi.has_disk(&cid).await)? != Some(false) => Found::Whole(cid),
            Receipt::Made(_) | Receipt::Refused => Found::Nothing,
            Receipt::Blank => Found::Unknowable,
        })
    }

    async fn observe_disks(&self, cids: &[String]) -> Result<Vec<Option<ObservedDisk>>, DriverError> {
        let answers = try_join_all(cids.iter().map(|cid| async { optional(self.cpi.has_disk(cid).await) })).await?;
        Ok(answers
            .into_iter()
            .map(|exists| exists.unwrap_or(true).then_some(ObservedDisk { size_mib: None }))
            .collect())
    }

    async fn attach_disk(&self, vm: &str, disk: &str, marks: &Marks) -> Result<Option<GuestDevice>, DriverError> {
        settle(self.cpi.attach_disk(vm, disk).await, &[], async { self.holds(vm, disk).await == Some(true) }).await?;
        // The disk is attached by now, so a failure must not read as if nothing had changed.
        self.label_disk(disk, marks).await.map(|()| None).map_err(|error| DriverError::Uncertain(error.to_string()))
    }

    async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), DriverError> {
        let is_free = async { self.holds(vm, disk).await == Some(false) };
        settle(self.cpi.detach_disk(vm, disk).await, &["DiskNotAttached", "DiskNotFound", "VMNotFound"], is_free).await
    }

    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Result<(), DriverError> {
        Ok(self.cpi.resize_disk(cid, size_mib).await?)
    }

    async fn delete_disk(&self, cid: &str) -> Result<(), DriverError> {
        let is_gone = async { matches!(self.cpi.has_disk(cid).await, Ok(false)) };
        settle(self.cpi.delete_disk(cid).await, &["DiskNotFound"], is_gone).await
    }

    async fn create_stemcell(&self, image: &Path, cloud_properties: &Properties) -> Result<String, DriverError> {
        let path =
            image.to_str().ok_or_else(|| DriverError::Failed(format!("{} is not a UTF-8 path", image.display())))?;
        Ok(self.cpi.create_stemcell(path, cloud_properties).await?)
    }
}

/// `None` for a method that the CPI does not have.
fn optional<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if error.is_not_implemented() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Forgives a refusal of one of the `harmless` types, and any other if the cloud `is_as_wanted` anyway.
async fn settle(
    outcome: Result<(), Error>,
    harmless: &[&str],
    is_as_wanted: impl Future<Output = bool>,
) -> Result<(), DriverError> {
    let Err(error) = outcome else { return Ok(()) };
    let is_refusal = matches!(error.cause, Cause::Refused { .. });
    if harmless.iter().any(|kind| error.is(kind)) || (is_refusal && is_as_wanted.await) {
        Ok(())
    } else {
        Err(error.into())
    }
}

impl From<Error> for DriverError {
    fn from(error: Error) -> Self {
        if error.is_not_implemented() || error.is("NotSupported") {
            return Self::Unsupported(error.to_string());
        }
        if !error.is_unanswered() {
            return Self::Failed(error.to_string());
        }
        let message = format!("{error}; `--cloud-option log=FILE` keeps its log");
        if QUESTIONS.contains(&error.method) { Self::Failed(message) } else { Self::Uncertain(message) }
    }
}
