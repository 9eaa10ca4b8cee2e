//! VMware Cloud Director. A zone is a VDC, in which a deployment's VMs share vApps. Ids are URNs.

mod creation;
mod disks;
mod guest;
mod subnets;
mod vapps;
mod wishes;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use tokio::sync::{Mutex, OnceCell};
use vmuster_vcd::{self as vcd, Client, DiskId, Error, Settings, VappName, Vm, VmId, VmView, VmWish};

use self::vapps::Roster;
use self::wishes::Shape;
use crate::home::Home;
use crate::properties::Of;
use crate::remote::{Remote, wrong};
use crate::{
    CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestDevice, Marks, ObservedDisk, ObservedVm, Owner,
    Power, Properties, Refusal, SshEndpoint, VmRequest,
};

const SHARED: &str = "shared";

pub(crate) struct VcdDriver {
    remote: Remote,
    store: String,
    /// Every user who works on the deployment can see all of its vApps and disks.
    is_shared: bool,
    client: OnceCell<Result<Client, DriverError>>,
    /// By the prefix of a deployment.
    rosters: Mutex<HashMap<String, Roster>>,
}

impl From<Error> for DriverError {
    fn from(error: Error) -> Self {
        Self::Failed(match error {
            Error::NoCredentials => "there are no credentials: set VCD_USER and VCD_PASSWORD, or a token".into(),
            error => error.to_string(),
        })
    }
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn unsure(error: Error) -> DriverError {
    DriverError::Uncertain(error.to_string())
}

fn gone(cid: &str) -> DriverError {
    DriverError::Failed(format!("Cloud Director has no {cid}"))
}

fn vm_id(cid: &str) -> Result<VmId, DriverError> {
    VmId::parse(cid).ok_or_else(|| DriverError::Failed(format!("`{cid}` is not the id of a VM")))
}

/// One spelling only, or the same disk could be on record twice.
fn disk_id(cid: &str) -> Result<DiskId, DriverError> {
    let id = DiskId::parse(cid).filter(|id| id.to_string() == cid);
    id.ok_or_else(|| DriverError::Failed(format!("`{cid}` is not the id of a disk, which is `urn:vcloud:disk:UUID`")))
}

fn observed(vm: &Vm) -> ObservedVm {
    let independent = vm.hardware.disks.iter().filter_map(|disk| disk.independent.as_ref());
    ObservedVm {
        power: match vm.status.power() {
            Some(vcd::Power::On) => Power::On,
            Some(vcd::Power::Off) => Power::Off,
            None => Power::Unknown,
        },
        addresses: guest::dynamic_addresses(vm),
        disks: vm.shows_disks().then(|| independent.map(|(_, id)| id.to_string()).collect()),
    }
}

impl VcdDriver {
    pub(crate) fn open(
        options: &BTreeMap<String, String>,
        home: Option<&str>,
        owner: Owner,
    ) -> Result<Self, DriverError> {
        let is_shared = options.get(SHARED).map_or(Ok(false), |value| value.parse());
        Ok(Self {
            remote: Remote::new("Cloud Director", options, &[SHARED], home, owner)?,
            store: owner.id.into(),
            is_shared: is_shared.map_err(|_| wrong(SHARED, "true or false"))?,
            client: OnceCell::new(),
            rosters: Mutex::default(),
        })
    }

    async fn client(&self) -> Result<&Client, DriverError> {
        self.client.get_or_init(|| Box::pin(self.connect())).await.as_ref().map_err(Clone::clone)
    }

    async fn connect(&self) -> Result<Client, DriverError> {
        self.remote.home.check_rehearsal()?;
        let client = Client::new(Settings::from_environment(self.remote.journal.clone())?, Arc::default()).await?;
        self.remote.home.check(&client.endpoint())?;
        Ok(client)
    }

    /// Cloud Director hides one user's things from another as if they were deleted, so not everyone can confirm that.
    async fn confirmed<T>(&self, cid: &str, found: Option<T>) -> Result<Option<T>, DriverError> {
        let Some(maker) = self.remote.home.user().filter(|_| found.is_none() && !self.is_shared) else {
            return Ok(found);
        };
        let user = self.client().await?.user().await?;
        if user == "system" || user.eq_ignore_ascii_case(maker) {
            return Ok(None);
        }
        Err(DriverError::Failed(format!(
            "{cid} is deleted, or hidden from {user}; log in as {maker}, who began the deployment, or if all its users \
             see all its vApps and disks, deploy once with `--cloud-option {SHARED}=true`"
        )))
    }

    /// `None` if it is certainly gone.
    async fn locate_vm(&self, cid: &str) -> Result<Option<(VappName, VmId)>, DriverError> {
        let id = vm_id(cid)?;
        let vapp = self.client().await?.locate_vm(id).await?;
        Ok(self.confirmed(cid, vapp).await?.map(|vapp| (vapp, id)))
    }

    /// A VM starts only once all its settings are confirmed, so one that runs is whole.
    async fn judge(&self, client: &Client, view: Option<VmView>) -> Result<Found<CreatedVm>, DriverError> {
        let Some(view) = view else { return Ok(Found::Nothing) };
        if view.vm.status.power() != Some(vcd::Power::On) {
            return Ok(Found::Partial(view.vm.id.to_string()));
        }
        let (cid, addresses) = (view.vm.id.to_string(), guest::dynamic_addresses(&view.vm));
        match self.booted(client, view).await {
            // It has no address. `cloud-check` and `recreate` can deal with a VM that is on record.
            Err(Error::Stuck(_)) => Ok(Found::Whole(CreatedVm { cid, addresses })),
            booted => Ok(Found::Whole(booted?)),
        }
    }

    async fn observe_vm(&self, cid: &str, listed: &HashMap<VmId, &Vm>) -> Result<Option<ObservedVm>, DriverError> {
        let id = vm_id(cid)?;
        if let Some(vm) = listed.get(&id) {
            return Ok(Some(observed(vm)));
        }
        // It may have been moved, or its vApp renamed.
        let elsewhere = self.client().await?.vm_alone(id).await?;
        Ok(self.confirmed(cid, elsewhere).await?.as_ref().map(observed))
    }

    async fn observe_disk(&self, cid: &str) -> Result<Option<ObservedDisk>, DriverError> {
        let Some((place, id)) = self.locate_disk(cid).await? else { return Ok(None) };
        let disk = self.client().await?.find_disk(&place, id).await?;
        Ok(disk.map(|disk| ObservedDisk { size_mib: disk.size_mb.try_into().ok() }))
    }
}

#[async_trait]
impl Driver for VcdDriver {
    fn reaches_guests(&self) -> bool {
        true
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn finishes_partial_vms(&self) -> bool {
        true
    }

    fn boot_time_left(&self, cid: &str) -> Duration {
        self.remote.boot_time_left(cid)
    }

    async fn home(&self) -> Result<Option<String>, DriverError> {
        let client = self.client().await?;
        Ok(Some(match self.remote.home.remembered() {
            Some(home) => home.into(),
            None => Home::describe(&client.endpoint(), Some(&client.user().await?)),
        }))
    }

    async fn check(&self, vms: &[VmRequest], disks: &[DiskRequest]) -> Result<Vec<Refusal>, DriverError> {
        let client = self.client().await?;
        let (mut reader, mut asked) = (self.remote.reader(), HashMap::new());
        for (vm, request) in vms.iter().enumerate() {
            let before = reader.refusals.len();
            let shape = Shape::read(&mut reader, vm, request);
            if reader.refusals.len() > before {
                continue;
            }
            if !asked.contains_key(&shape) {
                asked.insert(shape.clone(), Box::pin(shape.look_up(client, &mut reader, vm, request)).await?);
            }
            for (card, subnets) in request.cards().into_iter().zip(&asked[&shape]) {
                if let Some(objection) = card.manual_ip().and_then(|ip| subnets.objection_to(ip)) {
                    reader.refuse(Of::Network(vm, &card.name).whole(), objection);
                }
            }
        }
        disks::check(client, &mut reader, disks).await?;
        Ok(reader.refusals)
    }

    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation) {
        if !requests.is_empty() {
            self.create(requests, creation).await;
        }
    }

    async fn find_vms(&self, deployment: &str, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, DriverError> {
        let client = self.client().await?;
        let vapps = vapps::at_rest(client, &vapps::prefix(&self.store, deployment)).await?;
        let vms = vapps.iter().flat_map(|(_, vapp)| vapp.vms.iter().map(move |vm| (vm, vapp)));
        let by_agent: HashMap<_, _> = vms.map(|(vm, vapp)| (vapps::agent_id(&vm.name), (vm, vapp))).collect();
        let mut answers = Vec::new();
        for agent_id in agent_ids {
            let view = by_agent.get(agent_id.as_str()).map(|&(vm, vapp)| VmView { vm: vm.clone(), vapp: vapp.clone() });
            answers.push(self.judge(client, view));
        }
        try_join_all(answers).await
    }

    async fn retag_vm(&self, cid: &str, request: &VmRequest, former: &BTreeSet<String>) -> Result<(), DriverError> {
        let (vapp, id) = self.locate_vm(cid).await?.ok_or_else(|| gone(cid))?;
        let wish = VmWish { metadata: Some(wishes::metadata(request, former.clone())), ..VmWish::default() };
        self.client().await?.update_vm(&vapp, id, wish).await.map(drop).map_err(|failure| unsure(failure.error))
    }

    async fn tidy(&self, deployment: &str) -> Result<(), DriverError> {
        let client = self.client().await?;
        let prefix = vapps::prefix(&self.store, deployment);
        let (listings, mut deletions) = (client.list_vapps(&prefix).await?, Vec::new());
        for listing in listings.iter().filter(|listing| !listing.has_vms) {
            deletions.push(async move {
                match Box::pin(client.delete_vapp(&listing.name, listing.id, Some(&[]))).await {
                    Err(Error::UnmanagedVms(_)) => Ok(()),
                    outcome => outcome,
                }
            });
        }
        self.rosters.lock().await.remove(&prefix);
        try_join_all(deletions).await?;
        Ok(())
    }

    async fn observe_vms(
        &self,
        deployment: &str,
        cids: &[String],
        _: bool,
    ) -> Result<Vec<Option<ObservedVm>>, DriverError> {
        let client = self.client().await?;
        let prefix = vapps::prefix(&self.store, deployment);
        let listings = if cids.len() > 2 { client.list_vapps(&prefix).await? } else { Vec::new() };
        let reads: Vec<_> = listings.iter().map(|listing| client.vapp(&listing.name, listing.id)).collect();
        let vapps = try_join_all(reads).await?;
        let listed: HashMap<VmId, &Vm> =
            vapps.iter().flatten().flat_map(|vapp| &vapp.vms).map(|vm| (vm.id, &**vm)).collect();
        let answers: Vec<_> = cids.iter().map(|cid| self.observe_vm(cid, &listed)).collect();
        try_join_all(answers).await
    }

    async fn reboot_vm(&self, cid: &str) -> Result<(), DriverError> {
        let client = self.client().await?;
        let (vapp, id) = self.locate_vm(cid).await?.ok_or_else(|| gone(cid))?;
        for power in [vcd::Power::Off, vcd::Power::On] {
            let wish = VmWish { power: Some(power), ..VmWish::default() };
            let mut view = client.update_vm(&vapp, id, wish).await.map_err(|failure| unsure(failure.error))?;
            client.wait_for_dhcp(&mut view, self.remote.boot_timeout).await?;
        }
        self.remote.note_start(cid);
        Ok(())
    }

    async fn delete_vm(&self, cid: &str) -> Result<(), DriverError> {
        let client = self.client().await?;
        let Some((vapp, id)) = self.locate_vm(cid).await? else { return Ok(()) };
        let vm = client.vm_alone(id).await?;
        client.delete_vm(&vapp, id).await.map_err(unsure)?;
        if let Some(vm) = vm {
            self.rosters.lock().await.values_mut().for_each(|roster| roster.release(&vapp.name, &vm.name));
        }
        Ok(())
    }

    async fn reach(&self, cid: &str) -> Result<SshEndpoint, DriverError> {
        let vm = self.client().await?.vm_alone(vm_id(cid)?).await?.ok_or_else(|| gone(cid))?;
        if vm.status.power() == Some(vcd::Power::Off) {
            return Err(DriverError::Failed(format!("VM {:?} is off", vm.name)));
        }
        let primary = vm.nics.all.iter().find(|nic| nic.slot == vm.nics.primary);
        self.remote.endpoint(primary.and_then(|nic| nic.ip.parse().ok()))
    }

    async fn create_disk(&self, request: &DiskRequest) -> Result<String, DriverError> {
        self.make_disk(request).await
    }

    async fn find_disk(&self, deployment: &str, token: &str) -> Result<Found<String>, DriverError> {
        self.disk_of_token(deployment, token).await
    }

    async fn observe_disks(&self, cids: &[String]) -> Result<Vec<Option<ObservedDisk>>, DriverError> {
        let answers: Vec<_> = cids.iter().map(|cid| self.observe_disk(cid)).collect();
        try_join_all(answers).await
    }

    async fn attach_disk(&self, vm: &str, disk: &str, _: &Marks) -> Result<Option<GuestDevice>, DriverError> {
        self.plug(vm, disk).await.map(Some)
    }

    async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), DriverError> {
        let Some((place, id)) = self.locate_disk(disk).await? else { return Ok(()) };
        self.client().await?.unplug_disk(&place, id, vm_id(vm)?).await.map_err(unsure)
    }

    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Result<(), DriverError> {
        self.grow(cid, size_mib.cast_signed()).await
    }

    async fn delete_disk(&self, cid: &str) -> Result<(), DriverError> {
        let Some((place, id)) = self.locate_disk(cid).await? else { return Ok(()) };
        Ok(self.client().await?.delete_disk(&place, id).await?)
    }

    async fn create_stemcell(&self, _: &Path, _: &Properties) -> Result<String, DriverError> {
        Err(self.remote.no_stemcells())
    }
}
