//! What really exists. It refuses every step that a real cloud or guest would, or that would lose data.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;

use jiff::Timestamp;
use uuid::Uuid;
use vmuster_planner::{Action, Digests, Filesystem, Instance, Outcome};

#[derive(Default)]
pub(crate) struct Cloud {
    pub(crate) vms: HashMap<Uuid, Vm>,
    pub(crate) disks: BTreeMap<Uuid, Disk>,
    addresses: BTreeSet<IpAddr>,
    /// Whether a VM is of use without jobs.
    pub(crate) vms_only: bool,
}

pub(crate) struct Vm {
    ips: Vec<IpAddr>,
    zone: Option<String>,
    installed: bool,
    pub(crate) running: bool,
}

pub(crate) struct Disk {
    zone: Option<String>,
    pub(crate) size_mib: u64,
    vm: Option<Uuid>,
    mounted: bool,
    formatted: bool,
    /// What jobs wrote first: the token of the disk that they wrote it to.
    pub(crate) data: Option<Uuid>,
}

impl Cloud {
    /// `record` has begun the action.
    pub(crate) fn act(&mut self, record: &Instance, action: &Action, digests: &Digests) -> Outcome {
        let current = record.vm.as_ref().map(|vm| vm.agent_id);
        match action {
            Action::CreateVm(vm) => return self.create_vm(vm, record),
            Action::DeleteVm(agent_id) => {
                assert!(self.disks.values().all(|disk| disk.vm != Some(*agent_id)), "a VM is deleted with a disk");
                if let Some(vm) = self.vms.remove(agent_id) {
                    assert!(!vm.running, "a VM is deleted under its jobs");
                    self.addresses.retain(|ip| !vm.ips.contains(ip));
                }
            }
            Action::CreateDisk(disk) => {
                let (zone, size_mib) = (self.vm(current).zone.clone(), disk.size_mib);
                let empty = Disk { zone, size_mib, vm: None, mounted: false, formatted: false, data: None };
                self.disks.entry(disk.token).or_insert(empty);
                return Outcome::Disk { cid: format!("disk-{}", disk.token) };
            }
            Action::AttachDisk(token) => {
                let zone = self.vm(current).zone.clone();
                let disk = self.disk(*token);
                assert!(disk.zone == zone || disk.zone.is_none(), "a disk crosses zones");
                assert!(disk.vm.is_none() || disk.vm == current, "a disk is attached twice");
                disk.vm = current;
            }
            Action::DetachDisk(token) => {
                assert!(!self.disk(*token).mounted, "a mounted disk is detached");
                self.disk(*token).vm = None;
            }
            Action::GrowDisk { token, size_mib } => {
                let disk = self.disk(*token);
                assert!(disk.vm.is_none());
                disk.size_mib = disk.size_mib.max(*size_mib);
            }
            Action::CopyDisk { from, to } => {
                let source = self.idle_disk(*from, current);
                assert!(source.formatted && !source.mounted);
                let data = source.data;
                let target = self.idle_disk(*to, current);
                assert!(!target.mounted && target.data != Some(*to), "a copy overwrites data");
                (target.formatted, target.data) = (true, data);
            }
            Action::MountDisk(token) => {
                let blank = record.disk(*token).unwrap().filesystem == Filesystem::Blank;
                let disk = self.idle_disk(*token, current);
                assert!(if blank { disk.data.is_none() } else { disk.formatted }, "a disk with data is formatted");
                (disk.formatted, disk.mounted) = (true, true);
            }
            Action::UnmountDisk(token) => self.idle_disk(*token, current).mounted = false,
            Action::OrphanDisk(token) => assert!(self.disks.get(token).is_none_or(|disk| disk.vm.is_none())),
            Action::StopJobs => self.vm(current).running = false,
            Action::InstallJobs => {
                assert!(!self.vm(current).running, "files are replaced under running jobs");
                self.vm(current).installed = true;
                return Outcome::Installed { digest: digests[&record.id].clone() };
            }
            Action::StartJobs => {
                assert!(self.vm(current).installed);
                for token in record.disks.iter().map(|disk| disk.token) {
                    let disk = self.idle_disk(token, current);
                    assert!(disk.mounted, "jobs start without their disk");
                    disk.data.get_or_insert(token);
                }
                self.vm(current).running = true;
            }
            Action::PostDeploy => assert!(self.vm(current).running),
            Action::Settle => {}
            Action::Forget => assert_eq!(record.vms().count(), 0),
        }
        Outcome::Done
    }

    /// A VM that the cloud never confirmed is known to nobody, so it serves nobody.
    pub(crate) fn serves(&self, record: &Instance) -> bool {
        let confirmed = record.vm.as_ref().filter(|vm| vm.cid.is_some());
        confirmed.and_then(|vm| self.vms.get(&vm.agent_id)).is_some_and(|vm| vm.running || self.vms_only)
    }

    fn create_vm(&mut self, vm: &vmuster_planner::Vm, record: &Instance) -> Outcome {
        self.vms.entry(vm.agent_id).or_insert_with(|| {
            let ips: Vec<_> = vm.spec.ips().collect();
            assert!(ips.iter().all(|ip| self.addresses.insert(*ip)), "one of {ips:?} is on two VMs");
            Vm { ips, zone: record.zone.clone(), installed: false, running: false }
        });
        let dynamic = vm.spec.nics.iter().filter(|nic| nic.ip().is_none());
        Outcome::Vm {
            cid: format!("vm-{}", vm.agent_id),
            dynamic_addresses: dynamic
                .map(|nic| (nic.network.clone(), IpAddr::from(*vm.agent_id.as_bytes())))
                .collect(),
            created_at: Timestamp::UNIX_EPOCH,
        }
    }

    fn vm(&mut self, agent_id: Option<Uuid>) -> &mut Vm {
        self.vms.get_mut(&agent_id.expect("the instance has a VM")).expect("the VM exists")
    }

    fn disk(&mut self, token: Uuid) -> &mut Disk {
        self.disks.get_mut(&token).expect("the disk exists")
    }

    /// One that is attached to a VM whose jobs are stopped.
    fn idle_disk(&mut self, token: Uuid, vm: Option<Uuid>) -> &mut Disk {
        assert!(!self.vm(vm).running, "a disk is changed under running jobs");
        let disk = self.disk(token);
        assert_eq!(disk.vm, vm);
        disk
    }
}
