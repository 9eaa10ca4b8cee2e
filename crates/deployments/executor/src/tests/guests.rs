//! The guests in memory. They panic at what would lose data.

use async_trait::async_trait;
use vmuster_drivers::GuestDevice;
use vmuster_jobs::Files;

use super::world::{State, World};
use crate::guest::{Shell, Work};
use crate::{Error, Login};

#[async_trait]
impl Shell for World {
    async fn run(&self, login: &Login, work: &Work<'_>) -> Result<String, Error> {
        let broken = self.state().broken_start;
        if let (Work::Start, Some(output)) = (work, broken) {
            return Err(Error::Script { reason: "pre-start exited with 1".into(), output: output.into() });
        }
        let cid = &login.endpoint.host;
        let done = self.call(kind(work), cid, |state| Ok(perform(state, cid, work))).await;
        done.map_err(|cause| Error::Unreachable(cause.to_string()))
    }

    async fn close(&self, _: &Login) {}
}

fn kind(work: &Work) -> &'static str {
    match work {
        Work::Nothing => "connect",
        Work::Format { .. } => "format",
        Work::Mount { .. } => "mount",
        Work::Unmount(_) => "unmount",
        Work::Copy { .. } => "copy",
        Work::Install(_) => "install",
        Work::Start => "start",
        Work::Stop(_) => "stop",
        Work::PostDeploy => "post_deploy",
        Work::Inspect => "inspect",
    }
}

fn perform(state: &mut State, cid: &str, work: &Work) -> String {
    let State { vms, disks, wrote, stops, processes, .. } = state;
    let vm = vms.get_mut(cid).expect("it was reached");
    let attached = |device: &GuestDevice| match device {
        GuestDevice::Serial(disk) if vm.disks.contains(disk) => disk.clone(),
        _ => panic!("{device:?} is not attached"),
    };
    match work {
        Work::Nothing => {}
        Work::Format { device, just_made } => {
            let disk = disks.get_mut(&attached(device)).unwrap();
            if *just_made || disk.filesystem.is_none() {
                assert_eq!(disk.data, None, "data is formatted away");
                disk.filesystem = Some(disk.request.size_mib);
            }
        }
        Work::Mount { device, folder, fill } => {
            let cid = attached(device);
            let disk = disks.get_mut(&cid).unwrap();
            assert!(disk.filesystem.is_some(), "{cid} has no file system");
            assert!(vm.mounts.iter().all(|(other, at)| *other == cid || at != folder), "{folder} is taken");
            disk.filesystem = disk.filesystem.max(fill.then_some(disk.request.size_mib));
            vm.mounts.insert(cid, folder.clone());
        }
        Work::Unmount(device) => {
            assert!(vm.mounts.remove(&attached(device)).is_none() || !vm.running, "jobs still run");
        }
        Work::Copy { from, to } => {
            assert!(!vm.running && disks[&attached(from)].filesystem.is_some());
            let data = disks[&attached(from)].data.clone();
            let to = disks.get_mut(&attached(to)).unwrap();
            (to.data, to.filesystem) = (data, Some(to.request.size_mib));
        }
        Work::Install(files) => {
            assert!(!vm.running, "jobs still run");
            vm.files = Some(Files::clone(files));
        }
        Work::Start => {
            assert!(vm.files.is_some() && !vm.running);
            assert!(vm.disks.iter().eq(vm.mounts.keys()), "jobs start without their disks");
            for disk in &vm.disks {
                let (id, data) = (&vm.request.marks.id, &mut disks.get_mut(disk).unwrap().data);
                assert!(wrote.insert(id.clone()) || data.is_some(), "the data of {id} is lost");
                data.get_or_insert(id.clone());
            }
            vm.running = true;
            return (*processes).into();
        }
        Work::Stop(stop) => {
            stops.push(*stop);
            vm.running = false;
        }
        Work::PostDeploy => assert!(vm.running),
        Work::Inspect => {
            return vm.mounts.values().flat_map(|at| ["mounted ", at, "\n"]).chain([*processes]).collect();
        }
    }
    String::new()
}
