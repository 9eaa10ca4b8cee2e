//! What the cloud and the guests say of a deployment's instances right now.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use vmuster_drivers::{Driver, ObservedVm, Power};
use vmuster_planner::{Attachment, Instance, Run, Vm};
use vmuster_store::Snapshot;

use crate::guest::{Guests, Inspection, Work};
use crate::{Error, settings_of};

/// How long a guest has to answer.
const PATIENCE: Duration = Duration::from_secs(45);
const GUESTS_AT_ONCE: usize = 32;

pub(crate) enum Seen {
    /// The record holds no finished VM.
    NoVm,
    Gone,
    Vm {
        cloud: ObservedVm,
        guest: Guest,
    },
}

pub(crate) enum Guest {
    /// Its VM is off, or its record holds nothing that a guest could confirm.
    NotAsked,
    /// With the reason.
    Silent(String),
    Answered(Inspection),
}

/// In the order of the snapshot's instances. All VMs are asked for in one call.
pub(crate) async fn survey(
    driver: &dyn Driver,
    guests: &Guests,
    snapshot: &Snapshot,
    with_disks: bool,
) -> Result<Vec<Seen>, Error> {
    let cids: Vec<String> =
        snapshot.instances.iter().filter_map(|instance| instance.vm.as_ref()?.cid.clone()).collect();
    let mut observed = driver.observe_vms(&settings_of(snapshot)?.name, &cids, with_disks).await?.into_iter();
    let see = |instance| {
        let vm = finished_vm(instance).map(|vm| (vm, observed.next().flatten()));
        async move {
            Ok(match vm {
                None => Seen::NoVm,
                Some((_, None)) => Seen::Gone,
                Some((vm, Some(cloud))) if cloud.power != Power::Off && is_in_use(instance, vm) => {
                    Seen::Vm { cloud, guest: ask(guests, vm).await? }
                }
                Some((_, Some(cloud))) => Seen::Vm { cloud, guest: Guest::NotAsked },
            })
        }
    };
    let seen: Vec<Result<Seen, Error>> =
        stream::iter(&snapshot.instances).map(see).buffered(GUESTS_AT_ONCE).collect().await;
    seen.into_iter().collect()
}

fn finished_vm(instance: &Instance) -> Option<&Vm> {
    instance.vm.as_ref().filter(|vm| vm.cid.is_some())
}

fn is_in_use(instance: &Instance, vm: &Vm) -> bool {
    vm.jobs.run != Run::Stopped || instance.disks.iter().any(|disk| disk.attachment == Attachment::Mounted)
}

async fn ask(guests: &Guests, vm: &Vm) -> Result<Guest, Error> {
    let answer = tokio::time::timeout(PATIENCE, guests.run(vm, &Work::Inspect)).await;
    guests.leave(vm.agent_id).await;
    match answer {
        Ok(Ok(output)) => Ok(Guest::Answered(Inspection::read(&output))),
        Ok(Err(Error::Unreachable(reason) | Error::Script { reason, .. })) => Ok(Guest::Silent(reason)),
        Ok(Err(error)) => Err(error),
        Err(_) => Ok(Guest::Silent(format!("no answer in {} s", PATIENCE.as_secs()))),
    }
}
