//! Azure. A deployment lives in one resource group, and ids are Resource Manager's.

mod disks;
mod site;
mod survey;
mod vms;
mod wishes;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use tokio::sync::OnceCell;
use vmuster_azure::{Client, Error, Fields, Kind, Progress, ResourceId, Settings};

use self::site::Site;
use self::survey::{FEW, Listed, power};
use self::wishes::{DiskWish, VmWish};
use crate::home::Home;
use crate::remote::{Remote, wrong};
use crate::{
    CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestDevice, Marks, ObservedDisk, ObservedVm, Owner,
    Power, Properties, Refusal, SshEndpoint, VmRequest, create_each,
};

/// The second is the CPI's name for the first.
const GROUP: [&str; 2] = ["resource_group", "resource_group_name"];
const LOCATION: &str = "location";
/// The network's own address, the gateway's, and two for DNS.
const FIRST_ADDRESSES_KEPT: u8 = 4;
/// Azure's budgets pace the requests. This only bounds how many VMs an interruption waits for.
const VMS_AT_ONCE: usize = 500;

pub(crate) struct AzureDriver {
    remote: Remote,
    group: String,
    location: Option<String>,
    site: OnceCell<Result<Site, DriverError>>,
}

impl From<Error> for DriverError {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn unsure(error: Error) -> DriverError {
    DriverError::Uncertain(error.to_string())
}

fn parse_all(kind: Kind, cids: &[String]) -> Result<Vec<ResourceId>, Error> {
    cids.iter().map(|cid| ResourceId::parse(kind, cid)).collect()
}

fn endpoint(site: &Site) -> String {
    format!("{}{}", site.client.endpoint().trim_end_matches('/'), site.group.key())
}

impl AzureDriver {
    pub(crate) fn open(
        options: &BTreeMap<String, String>,
        home: Option<&str>,
        owner: Owner,
    ) -> Result<Self, DriverError> {
        let remote = Remote::new("Azure", options, &[GROUP[0], GROUP[1], LOCATION], home, owner)?;
        let group = match GROUP.map(|name| options.get(name)) {
            [Some(group), None] | [None, Some(group)] => group.clone(),
            [None, None] => return Err(DriverError::Failed("Azure needs `--cloud-option resource_group=NAME`".into())),
            [Some(_), Some(_)] => return Err(wrong(GROUP[1], "left out when `resource_group` is given")),
        };
        let location = options.get(LOCATION).cloned();
        if location.as_ref().is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ')) {
            return Err(wrong(LOCATION, "the name of a region, such as `westeurope`"));
        }
        Ok(Self { remote, group, location, site: OnceCell::new() })
    }

    async fn site(&self) -> Result<&Site, DriverError> {
        self.site.get_or_init(|| Box::pin(self.connect())).await.as_ref().map_err(Clone::clone)
    }

    async fn connect(&self) -> Result<Site, DriverError> {
        self.remote.home.check_rehearsal()?;
        let settings = Settings::from_environment(self.remote.journal.clone());
        let site = Site::new(Client::new(&settings, Arc::default()).await?, &self.group, self.location.as_deref())?;
        self.remote.home.check(&endpoint(&site))?;
        Ok(site)
    }

    async fn create_vm(&self, request: &VmRequest) -> Result<CreatedVm, DriverError> {
        let site = self.site().await?;
        let mut reader = self.remote.reader();
        let wish = VmWish::read(&mut reader, 0, request);
        let wish = reader.accept(wish)?;
        let id = site.own_id(Kind::Vm, &request.marks.deployment, &request.agent_id)?;
        // Whatever a failure left keeps its record, by which the next run deletes it.
        let vm = Box::pin(site.create_vm(&id, request, &wish, &self.remote.user)).await.map_err(unsure)?;
        self.remote.note_start(&vm.cid);
        Ok(vm)
    }
}

#[async_trait]
impl Driver for AzureDriver {
    fn reaches_guests(&self) -> bool {
        true
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn most_at_once(&self) -> Option<usize> {
        Some(VMS_AT_ONCE)
    }

    fn first_addresses_kept(&self) -> u8 {
        FIRST_ADDRESSES_KEPT
    }

    fn boot_time_left(&self, cid: &str) -> Duration {
        self.remote.boot_time_left(cid)
    }

    async fn home(&self) -> Result<Option<String>, DriverError> {
        Ok(Some(Home::describe(&endpoint(self.site().await?), None)))
    }

    async fn check(&self, vms: &[VmRequest], disks: &[DiskRequest]) -> Result<Vec<Refusal>, DriverError> {
        let site = self.site().await?;
        site.location().await?;
        let (mut reader, mut room) = (self.remote.reader(), HashMap::new());
        for (vm, request) in vms.iter().enumerate() {
            let before = reader.refusals.len();
            let wish = VmWish::read(&mut reader, vm, request);
            if reader.refusals.len() == before {
                let disks = Box::pin(site.check(&mut reader, vm, request, &wish)).await?;
                room.extend(disks.map(|disks| (&request.marks.id, disks)));
            }
        }
        for (disk, request) in disks.iter().enumerate() {
            DiskWish::read(&mut reader, disk, request);
        }
        reader.refuse_excess_disks(disks, |marks| usize::try_from(*room.get(&marks.id)?).ok());
        Ok(reader.refusals)
    }

    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation) {
        create_each(requests, creation, VMS_AT_ONCE, |request| self.create_vm(request)).await;
    }

    async fn find_vms(&self, deployment: &str, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, DriverError> {
        let (site, mut answers) = (self.site().await?, Vec::new());
        for agent_id in agent_ids {
            answers.push(Box::pin(site.find_vm(site.own_id(Kind::Vm, deployment, agent_id)?)));
        }
        Ok(try_join_all(answers).await?)
    }

    async fn adopt_vm(&self, cid: &str, _: &Marks) -> Result<(), DriverError> {
        self.remote.note_start(cid);
        Ok(())
    }

    async fn retag_vm(&self, cid: &str, request: &VmRequest, former: &BTreeSet<String>) -> Result<(), DriverError> {
        let id = ResourceId::parse(Kind::Vm, cid)?;
        let wish = VmWish::read(&mut self.remote.reader(), 0, request);
        Ok(Box::pin(self.site().await?.retag_vm(&id, request, &wish, former)).await?)
    }

    async fn observe_vms(&self, _: &str, cids: &[String], _: bool) -> Result<Vec<Option<ObservedVm>>, DriverError> {
        let ids = parse_all(Kind::Vm, cids)?;
        Ok(self.site().await?.observe_vms(&ids).await?)
    }

    async fn reboot_vm(&self, cid: &str) -> Result<(), DriverError> {
        let (client, id) = (&self.site().await?.client, ResourceId::parse(Kind::Vm, cid)?);
        let (is_on, vm) = (power(client.power(&id).await?) == Power::On, client.lock(&id).await);
        if is_on { vm.action("restart", &[]).await } else { vm.start_vm().await }.map_err(unsure)?;
        self.remote.note_start(cid);
        Ok(())
    }

    async fn delete_vm(&self, cid: &str) -> Result<(), DriverError> {
        let id = ResourceId::parse(Kind::Vm, cid)?;
        self.site().await?.delete_vm(&id).await.map_err(unsure)
    }

    async fn reach(&self, cid: &str) -> Result<SshEndpoint, DriverError> {
        let (client, id) = (&self.site().await?.client, ResourceId::parse(Kind::Vm, cid)?);
        let vm = client.require(&id).await?;
        if power(client.power(&id).await?) == Power::Off {
            return Err(DriverError::Failed(format!("the VM {:?} is off", id.name())));
        }
        let Some(nic) = vms::nic_ids(&vm).into_iter().next() else { return self.remote.endpoint(None) };
        let nic = client.require(&nic).await?;
        self.remote.endpoint(vms::address(&nic))
    }

    async fn create_disk(&self, request: &DiskRequest) -> Result<String, DriverError> {
        let mut reader = self.remote.reader();
        let wish = DiskWish::read(&mut reader, 0, request);
        let wish = reader.accept(wish)?;
        self.site().await?.create_disk(request, wish).await.map_err(unsure)
    }

    async fn find_disk(&self, deployment: &str, token: &str) -> Result<Found<String>, DriverError> {
        let site = self.site().await?;
        let id = site.own_id(Kind::Disk, deployment, token)?;
        Ok(match site.client.at_rest(&id).await? {
            Some(disk) if Progress::of(&disk) == Progress::Succeeded => Found::Whole(id.to_string()),
            Some(_) => Found::Partial(id.to_string()),
            None => Found::Nothing,
        })
    }

    async fn observe_disks(&self, cids: &[String]) -> Result<Vec<Option<ObservedDisk>>, DriverError> {
        let (site, ids) = (self.site().await?, parse_all(Kind::Disk, cids)?);
        let listed = if ids.len() > FEW { site.listed(Kind::Disk).await? } else { Listed::new() };
        let reads: Vec<_> = ids.iter().map(|id| site.among(&listed, id)).collect();
        let sizes = try_join_all(reads).await?.into_iter().map(|disk| disk.map(|disk| disk.number(disks::SIZE)));
        Ok(sizes.map(|gib| gib.map(|gib| ObservedDisk { size_mib: (gib * 1024).try_into().ok() })).collect())
    }

    async fn attach_disk(&self, vm: &str, disk: &str, _: &Marks) -> Result<Option<GuestDevice>, DriverError> {
        let (vm, disk) = (ResourceId::parse(Kind::Vm, vm)?, ResourceId::parse(Kind::Disk, disk)?);
        self.site().await?.attach_disk(&vm, &disk).await.map(Some).map_err(unsure)
    }

    async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), DriverError> {
        let (vm, disk) = (ResourceId::parse(Kind::Vm, vm)?, ResourceId::parse(Kind::Disk, disk)?);
        match self.site().await?.client.detach_disk(&vm, disk.name()).await {
            Ok(_) | Err(Error::Missing(_)) => Ok(()),
            Err(error) => Err(unsure(error)),
        }
    }

    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Result<(), DriverError> {
        let id = ResourceId::parse(Kind::Disk, cid)?;
        self.site().await?.grow_disk(&id, size_mib).await.map_err(unsure)
    }

    async fn delete_disk(&self, cid: &str) -> Result<(), DriverError> {
        let id = ResourceId::parse(Kind::Disk, cid)?;
        Ok(self.site().await?.client.delete(&id).await?)
    }

    async fn create_stemcell(&self, _: &Path, _: &Properties) -> Result<String, DriverError> {
        Err(self.remote.no_stemcells())
    }
}
