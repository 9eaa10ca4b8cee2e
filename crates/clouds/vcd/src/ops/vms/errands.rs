//! Packs the steps that jobs need into the fewest tasks.

use super::job::{Job, Phase};
use crate::api::Change;
use crate::ops::requests;
use crate::xml::Element;
use crate::{Power, Status, Vapp, Vm};

/// One task and the jobs, by index, that it serves.
pub(super) struct Errand {
    pub(super) change: Change,
    pub(super) jobs: Vec<usize>,
    /// Whether it acts on the whole vApp's power.
    pub(super) whole: bool,
    /// Whether it must not overlap with others like it.
    pub(super) serial: bool,
}

/// The tasks to run now, side by side, for the jobs that are `due` to take a step of `phase`.
pub(super) fn errands(vapp: &Vapp, phase: Phase, due: &[(usize, &Job)]) -> Vec<Errand> {
    if matches!(phase, Phase::Add | Phase::Remove) {
        return recompose(vapp, phase, due).into_iter().collect();
    }
    if let Some(change) = whole_vapp_power(vapp, phase, due) {
        return vec![Errand {
            change,
            jobs: due.iter().map(|(index, _)| *index).collect(),
            whole: true,
            serial: false,
        }];
    }
    let alone = |&(index, job): &(usize, &Job)| {
        let vm = job.vm.as_ref()?;
        let path = vm.id.path();
        let (change, serial) = match phase {
            Phase::Edit => job.edit.as_ref().map(|edit| (edit.change.clone(), edit.touches_nics))?,
            Phase::Start if job.forces_customization() && !vm.deployed => {
                (requests::deploy_and_customize(&path), false)
            }
            Phase::Start => (requests::power_on(&path), false),
            _ if vm.status == Status::SUSPENDED && !vm.deployed => (requests::discard_suspended_state(&path), false),
            _ => (requests::undeploy(&path), false),
        };
        Some(Errand { change, jobs: vec![index], whole: false, serial })
    };
    due.iter().filter_map(alone).collect()
}

/// A recompose excludes every other task in its vApp, so only the first cohort goes now.
fn recompose(vapp: &Vapp, phase: Phase, due: &[(usize, &Job)]) -> Option<Errand> {
    // One flag accepts the licences of all items, so a VM that does not accept them cannot share the request.
    let group =
        |job: &Job| (job.cohort, phase == Phase::Add && job.recipe.as_ref().is_some_and(|recipe| recipe.accept_eulas));
    let first = due.iter().map(|(_, job)| group(job)).min()?;
    let (jobs, members): (Vec<usize>, Vec<&Job>) = due.iter().copied().filter(|(_, job)| group(job) == first).unzip();
    let items: Vec<Element> = if phase == Phase::Add {
        let sources = members.iter().filter_map(|job| Some(job.recipe.as_ref()?.item.clone()));
        sources.chain([Element::new("AllEULAsAccepted").text(first.1)]).collect()
    } else {
        members
            .iter()
            .filter_map(|job| Some(Element::new("DeleteItem").attribute("href", &job.vm.as_ref()?.href)))
            .collect()
    };
    Some(Errand { change: requests::recompose(vapp, &vapp.description, items), jobs, whole: false, serial: false })
}

/// One task for the whole vApp, if it serves several VMs and touches none that did not ask for it.
fn whole_vapp_power(vapp: &Vapp, phase: Phase, due: &[(usize, &Job)]) -> Option<Change> {
    if due.len() < 2 || due.iter().any(|(_, job)| job.goes_alone(phase)) {
        return None;
    }
    let asked = |vm: &Vm| due.iter().any(|(_, job)| job.id == Some(vm.id));
    let all_vms = |untouched: fn(&Vm) -> bool| vapp.vms.iter().all(|vm| asked(vm) || (untouched(vm) && !vm.is_busy()));
    let path = vapp.id.path();
    match phase {
        Phase::Start => {
            let plain = due.iter().all(|(_, job)| !job.forces_customization());
            (plain && all_vms(|vm| vm.status.power() == Some(Power::On))).then(|| requests::power_on(&path))
        }
        // Undeploying a vApp also releases the outside addresses of its fenced networks.
        Phase::Stop if vapp.networks.iter().any(|network| network.fenced) => None,
        Phase::Stop | Phase::StopToRemove => {
            let deployed = vapp.vms.iter().all(|vm| vm.deployed || !asked(vm));
            (deployed && all_vms(|vm| !vm.deployed && vm.status == Status::POWERED_OFF))
                .then(|| requests::undeploy(&path))
        }
        Phase::Remove | Phase::Add | Phase::Edit => None,
    }
}
