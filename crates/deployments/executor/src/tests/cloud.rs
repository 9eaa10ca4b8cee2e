//! The cloud in memory. It panics at what would harm a real one.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use async_trait::async_trait;
use vmuster_drivers::{
    Addressing, CreatedVm, Creation, DiskRequest, Driver, DriverError, Found, GuestDevice, Marks, ObservedDisk,
    ObservedVm, Power, Properties, Refusal, SshEndpoint, Subject, VmRequest, create_each,
};

use super::world::{Disk, State, Vm, World};

type Answer<T> = Result<T, DriverError>;

#[async_trait]
impl Driver for World {
    fn reaches_guests(&self) -> bool {
        !self.state().blind
    }

    async fn check(&self, vms: &[VmRequest], _: &[DiskRequest]) -> Answer<Vec<Refusal>> {
        let unknown = vms.iter().enumerate().filter(|(_, vm)| vm.cloud_properties.contains_key("colour"));
        let refusal = |(vm, _)| Refusal {
            subject: Subject::VmProperty { vm, key: "colour".into() },
            message: "`colour` is unknown".into(),
            hint: None,
        };
        self.call("check", "", |_| Ok(unknown.map(refusal).collect())).await
    }

    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation) {
        self.state().creations.push(requests.len());
        create_each(requests, creation, 2, |request| async {
            let vm = self.call("create_vm", "", |state| Ok(make_vm(state, request))).await?;
            let powered = self.call("power_on", &vm.cid, |state| state.vm(&vm.cid).map(|vm| vm.whole = true)).await;
            powered.map(|()| vm).map_err(|cause| DriverError::Uncertain(cause.to_string()))
        })
        .await;
    }

    async fn find_vms(&self, _: &str, agent_ids: &[String]) -> Answer<Vec<Found<CreatedVm>>> {
        let find = |state: &State, id: &String| match state.vms.iter().find(|(_, vm)| vm.request.agent_id == *id) {
            _ if state.blind => Found::Unknowable,
            Some((cid, vm)) if vm.whole => {
                Found::Whole(CreatedVm { cid: cid.clone(), addresses: vm.addresses.clone() })
            }
            Some((cid, _)) => Found::Partial(cid.clone()),
            None => Found::Nothing,
        };
        self.call("find_vms", "", |state| Ok(agent_ids.iter().map(|id| find(state, id)).collect())).await
    }

    async fn retag_vm(&self, cid: &str, _: &VmRequest, _: &BTreeSet<String>) -> Answer<()> {
        self.call("retag_vm", cid, |state| state.vm(cid).map(drop)).await
    }

    async fn observe_vms(&self, _: &str, cids: &[String], _: bool) -> Answer<Vec<Option<ObservedVm>>> {
        let observe = |vm: &Vm| ObservedVm {
            power: if vm.on { Power::On } else { Power::Off },
            addresses: vm.addresses.clone(),
            disks: Some(vm.disks.clone()),
        };
        self.call("observe_vms", "", |state| Ok(cids.iter().map(|cid| state.vms.get(cid).map(observe)).collect())).await
    }

    async fn reboot_vm(&self, cid: &str) -> Answer<()> {
        self.call("reboot_vm", cid, |state| state.vm(cid).map(|vm| vm.power(true))).await
    }

    async fn delete_vm(&self, cid: &str) -> Answer<()> {
        self.call("delete_vm", cid, |state| {
            state.vms.remove(cid);
            Ok(())
        })
        .await
    }

    async fn reach(&self, cid: &str) -> Answer<SshEndpoint> {
        let endpoint = SshEndpoint { host: cid.into(), port: 22, user: "root".into() };
        let off = || DriverError::Failed(format!("the VM {cid} is off"));
        self.call("reach", cid, |state| state.vm(cid)?.on.then_some(endpoint).ok_or_else(off)).await
    }

    async fn create_disk(&self, request: &DiskRequest) -> Answer<String> {
        self.call("create_disk", "", |state| {
            assert_eq!(state.vm(request.vm.as_ref().unwrap())?.request.zone, request.zone);
            let cid = state.new_id("disk");
            state.disks.insert(cid.clone(), Disk { request: request.clone(), filesystem: None, data: None });
            Ok(cid)
        })
        .await
    }

    async fn find_disk(&self, _: &str, token: &str) -> Answer<Found<String>> {
        self.call("find_disk", "", |state| {
            let found = state.disks.iter().find(|(_, disk)| disk.request.token == token);
            Ok(if state.blind {
                Found::Unknowable
            } else {
                found.map_or(Found::Nothing, |(cid, _)| Found::Whole(cid.clone()))
            })
        })
        .await
    }

    async fn observe_disks(&self, cids: &[String]) -> Answer<Vec<Option<ObservedDisk>>> {
        let observe = |disk: &Disk| ObservedDisk { size_mib: Some(disk.request.size_mib) };
        self.call("observe_disks", "", |state| Ok(cids.iter().map(|cid| state.disks.get(cid).map(observe)).collect()))
            .await
    }

    async fn attach_disk(&self, vm: &str, disk: &str, _: &Marks) -> Answer<Option<GuestDevice>> {
        self.call("attach_disk", vm, |state| {
            assert!(state.vms.iter().all(|(cid, other)| cid == vm || !other.disks.contains(disk)), "{disk} is in use");
            let zone = state.disk(disk)?.request.zone.clone();
            assert_eq!(zone, state.vm(vm)?.request.zone);
            state.vm(vm)?.disks.insert(disk.into());
            Ok(Some(GuestDevice::Serial(disk.into())))
        })
        .await
    }

    async fn detach_disk(&self, vm: &str, disk: &str) -> Answer<()> {
        self.call("detach_disk", vm, |state| {
            if let Ok(vm) = state.vm(vm) {
                assert!(!vm.mounts.contains_key(disk), "{disk} is still mounted");
                vm.disks.remove(disk);
            }
            Ok(())
        })
        .await
    }

    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Answer<()> {
        self.call("grow_disk", cid, |state| {
            assert!(state.vms.values().all(|vm| !vm.disks.contains(cid)), "{cid} is still attached");
            state.disk(cid).map(|disk| disk.request.size_mib = size_mib.max(disk.request.size_mib))
        })
        .await
    }

    async fn delete_disk(&self, cid: &str) -> Answer<()> {
        self.call("delete_disk", cid, |state| {
            assert!(state.vms.values().all(|vm| !vm.disks.contains(cid)), "{cid} is still attached");
            state.disks.remove(cid);
            Ok(())
        })
        .await
    }

    async fn create_stemcell(&self, image: &Path, _: &Properties) -> Answer<String> {
        self.call("create_stemcell", "", |_| Ok(format!("stemcell-of-{}", fs_err::read_to_string(image).unwrap())))
            .await
    }
}

fn make_vm(state: &mut State, request: &VmRequest) -> CreatedVm {
    let cid = state.new_id("vm");
    let mut addresses = BTreeMap::new();
    for network in &request.networks {
        if network.addressing == Addressing::Dynamic {
            addresses.insert(network.name.clone(), IpAddr::from(Ipv4Addr::from_bits(0xac10_0000 + state.next_id)));
        } else {
            let mut others = state.vms.values().flat_map(|vm| &vm.request.networks);
            assert!(state.blind || others.all(|other| other.addressing != network.addressing), "{network:?} is in use");
        }
    }
    let vm = Vm {
        request: request.clone(),
        addresses: addresses.clone(),
        whole: false,
        on: true,
        disks: BTreeSet::new(),
        mounts: BTreeMap::new(),
        files: None,
        running: false,
    };
    state.vms.insert(cid.clone(), vm);
    CreatedVm { cid, addresses }
}
