//! What the documentation of `Driver` promises, as one VM's and one disk's story.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::slice;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use async_trait::async_trait;
use vmuster_drivers::{
    Addressing, CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestKeys, Image, Marks, NetworkRequest,
    ObservedVm, Power, Properties, Subject as Refused, VmRequest,
};

const DEPLOYMENT: &str = "shop";

pub(crate) struct Subject {
    pub(crate) first: Arc<dyn Driver>,
    /// The driver of a later run, which knows nothing of the first.
    pub(crate) later: Arc<dyn Driver>,
    pub(crate) image: String,
    pub(crate) vm: Properties,
    pub(crate) subnet: Properties,
    pub(crate) address: IpAddr,
    pub(crate) keys: GuestKeys,
    /// Its protocol can neither check, nor search, nor tell power.
    pub(crate) is_blind: bool,
}

struct Outcomes {
    may_start: bool,
    started: Mutex<Vec<usize>>,
    finished: Mutex<BTreeMap<usize, Result<CreatedVm, DriverError>>>,
}

#[async_trait]
impl Creation for Outcomes {
    async fn starting(&self, positions: &[usize]) -> bool {
        self.started.lock().unwrap().extend(positions);
        self.may_start
    }

    async fn finished(&self, position: usize, outcome: Result<CreatedVm, DriverError>) {
        assert!(self.may_start && self.started.lock().unwrap().contains(&position), "its intent was not recorded");
        assert!(self.finished.lock().unwrap().insert(position, outcome).is_none(), "it finished twice");
    }
}

fn uuid(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

fn marks() -> Marks {
    Marks { deployment: DEPLOYMENT.into(), group: "web".into(), id: uuid(0), ..Marks::default() }
}

impl Subject {
    pub(crate) async fn conform(&self) -> Result<()> {
        self.unknown_properties_are_refused().await?;
        self.nothing_is_made_once_the_run_is_ending().await?;
        let vm = self.a_vm_is_made_and_found_again(2).await?;
        let disk = self.a_disk_is_made_and_found_again(&vm).await?;
        self.attaching_and_growing_can_be_repeated(&vm, &disk).await?;
        self.a_disk_outlives_its_vm(&vm, &disk).await?;
        let heir = self.a_vm_is_made_and_found_again(4).await.context("the address of a deleted VM is not free")?;
        self.later.attach_disk(&heir, &disk, &marks()).await?;
        self.a_disk_outlives_its_vm(&heir, &disk).await?;
        for _ in 0..2 {
            self.later.delete_disk(&disk).await?;
            self.later.tidy(DEPLOYMENT).await?;
        }
        assert_eq!(self.later.observe_disks(&[disk]).await?, [None]);
        Ok(())
    }

    fn request(&self, number: u32) -> VmRequest {
        let network = NetworkRequest {
            name: "private".into(),
            addressing: Addressing::Manual { ip: self.address, prefix_len: 24, gateway: None },
            dns: Vec::new(),
            default_for: vec!["dns".into(), "gateway".into()],
            cloud_properties: self.subnet.clone().into(),
        };
        VmRequest {
            agent_id: uuid(number),
            marks: marks(),
            image: Image { id: self.image.clone(), api_version: None },
            cloud_properties: self.vm.clone().into(),
            networks: vec![network],
            keys: Some(self.keys.clone()),
            ..VmRequest::default()
        }
    }

    async fn create(&self, number: u32, may_start: bool) -> Option<Result<CreatedVm, DriverError>> {
        let outcomes = Outcomes { may_start, started: Mutex::default(), finished: Mutex::default() };
        self.first.create_vms(&[self.request(number)], &outcomes).await;
        outcomes.finished.into_inner().unwrap().remove(&0)
    }

    async fn observe(&self, vm: &String) -> Result<Option<ObservedVm>> {
        Ok(self.later.observe_vms(DEPLOYMENT, slice::from_ref(vm), true).await?.remove(0))
    }

    fn absent<T>(&self) -> Found<T> {
        if self.is_blind { Found::Unknowable } else { Found::Nothing }
    }

    async fn unknown_properties_are_refused(&self) -> Result<()> {
        let mut odd = self.request(1);
        Arc::make_mut(&mut odd.cloud_properties).insert("colour".into(), "red".into());
        let refusals = self.first.check(&[self.request(1), odd], &[]).await?;
        let expected = (!self.is_blind).then(|| Refused::VmProperty { vm: 1, key: "colour".into() });
        assert_eq!(refusals.into_iter().map(|refusal| refusal.subject).collect::<Vec<_>>(), Vec::from_iter(expected));
        Ok(())
    }

    async fn nothing_is_made_once_the_run_is_ending(&self) -> Result<()> {
        assert_eq!(self.create(1, false).await, None);
        assert_eq!(self.later.find_vms(DEPLOYMENT, &[uuid(1)]).await?, [self.absent()]);
        assert_eq!(self.later.find_disk(DEPLOYMENT, &uuid(1)).await?, self.absent());
        Ok(())
    }

    async fn a_vm_is_made_and_found_again(&self, number: u32) -> Result<String> {
        let vm = self.create(number, true).await.context("it never finished")??;
        let found = self.later.find_vms(DEPLOYMENT, &[uuid(1), uuid(number)]).await?;
        assert_eq!(found, [self.absent(), Found::Whole(vm.clone())]);
        self.later.adopt_vm(&vm.cid, &marks()).await?;
        let power = if self.is_blind { Power::Unknown } else { Power::On };
        assert_eq!(self.observe(&vm.cid).await?.map(|vm| vm.power), Some(power));
        if self.later.reaches_guests() && !self.later.is_remote() {
            self.later.reach(&vm.cid).await?;
        }
        Ok(vm.cid)
    }

    async fn a_disk_is_made_and_found_again(&self, vm: &str) -> Result<String> {
        let request = DiskRequest {
            token: uuid(3),
            marks: marks(),
            size_mib: 1024,
            vm: Some(vm.into()),
            ..DiskRequest::default()
        };
        let disk = self.first.create_disk(&request).await?;
        assert_eq!(self.later.find_disk(DEPLOYMENT, &uuid(3)).await?, Found::Whole(disk.clone()));
        Ok(disk)
    }

    async fn attaching_and_growing_can_be_repeated(&self, vm: &String, disk: &String) -> Result<()> {
        let device = self.first.attach_disk(vm, disk, &marks()).await?;
        assert_eq!(device.is_some(), self.first.reaches_guests());
        assert_eq!(self.later.attach_disk(vm, disk, &marks()).await?, device);
        assert_eq!(self.observe(vm).await?.and_then(|vm| vm.disks), Some([disk.clone()].into()));
        assert!(self.later.delete_disk(disk).await.is_err(), "an attached disk was deleted");
        for _ in 0..2 {
            self.later.detach_disk(vm, disk).await?;
            self.later.grow_disk(disk, 2048).await?;
        }
        assert_eq!(self.observe(vm).await?.and_then(|vm| vm.disks), Some(BTreeSet::new()));
        let size = self.later.observe_disks(slice::from_ref(disk)).await?.remove(0).map(|disk| disk.size_mib);
        assert_eq!(size, Some((!self.is_blind).then_some(2048)));
        self.later.attach_disk(vm, disk, &marks()).await?;
        self.later.reboot_vm(vm).await?;
        let rebooted = self.observe(vm).await?.context("it is gone")?;
        assert_eq!((rebooted.power == Power::Off, rebooted.disks), (false, Some([disk.clone()].into())));
        Ok(())
    }

    async fn a_disk_outlives_its_vm(&self, vm: &String, disk: &String) -> Result<()> {
        for _ in 0..2 {
            self.later.delete_vm(vm).await?;
        }
        self.later.detach_disk(vm, disk).await?;
        assert_eq!(self.observe(vm).await?, None);
        assert!(self.later.observe_disks(slice::from_ref(disk)).await?[0].is_some());
        Ok(())
    }
}
