//! Packs the steps that jobs need into the fewest tasks.

use std::collections::BTreeSet;

use super::edits::Action;
use super::job::{Job, Phase};
use super::recipe::{items, live_vapps};
use crate::api::Change;
use crate::ops::requests;
use crate::xml::{Element, Vcloud};
use crate::{Power, Status, Vapp, VappId, Vm};

/// Requests to send one after another, and the jobs, by index, that they serve.
pub(super) struct Errand {
    pub(super) actions: Vec<Action>,
    pub(super) jobs: Vec<usize>,
    /// Whether it acts on the whole vApp's power.
    pub(super) whole: bool,
    /// The vApps that it copies VMs from.
    pub(super) sources: BTreeSet<VappId>,
}

impl Errand {
    fn new(actions: Vec<Action>, jobs: Vec<usize>) -> Self {
        Self { actions, jobs, whole: false, sources: BTreeSet::new() }
    }
}

/// The errands to run now, side by side, for the jobs that are `due` to take a step of `phase`.
pub(super) fn errands(vapp: &Vapp, phase: Phase, due: &[(usize, &Job)]) -> Vec<Errand> {
    if phase == Phase::Add || (phase == Phase::Remove && !vapp.hidden) {
        return recompose(vapp, phase, due).into_iter().collect();
    }
    if let Some(change) = whole_vapp_power(vapp, phase, due) {
        return vec![Errand {
            whole: true,
            ..Errand::new(vec![Action::Task(change)], due.iter().map(|(index, _)| *index).collect())
        }];
    }
    // Started one by one, VMs still keep their vApp's order.
    let order = |job: &Job| job.name().filter(|_| phase == Phase::Start).map(|name| vapp.startup.step(name).0);
    let first = due.iter().map(|(_, job)| order(job)).min().flatten();
    let alone = |&(index, job): &(usize, &Job)| {
        let vm = job.vm.as_ref()?;
        let path = vm.id.path();
        let change = match phase {
            Phase::Edit | Phase::Detach => return Some(Errand::new(job.edits.actions.clone(), vec![index])),
            Phase::Remove => Change::delete(path),
            Phase::Start if job.forces_customization() && !vm.deployed => requests::deploy_and_customize(&path),
            Phase::Start => requests::power_on(&path),
            _ if vm.status == Status::SUSPENDED && !vm.deployed => requests::discard_suspended_state(&path),
            _ => requests::undeploy(&path),
        };
        Some(Errand::new(vec![Action::Task(change)], vec![index]))
    };
    due.iter().filter(|(_, job)| order(job) == first).filter_map(alone).collect()
}

/// A recompose excludes every other task in its vApp, so only the first cohort goes now.
fn recompose(vapp: &Vapp, phase: Phase, due: &[(usize, &Job)]) -> Option<Errand> {
    // One flag accepts the licences of all items, so a VM that does not accept them cannot share the request.
    let group =
        |job: &Job| (job.cohort, phase == Phase::Add && job.creation().is_some_and(|it| it.recipe.accept_eulas));
    let first = due.iter().map(|(_, job)| group(job)).min()?;
    let (jobs, members): (Vec<usize>, Vec<&Job>) = due.iter().copied().filter(|(_, job)| group(job) == first).unzip();
    let (items, sources) = if phase == Phase::Add {
        let recipes: Vec<_> =
            members.iter().filter_map(|job| job.creation()).map(|it| (&it.recipe, it.nonce.as_str())).collect();
        (items(&recipes), live_vapps(recipes.iter().map(|(recipe, _)| *recipe)))
    } else {
        let vms = members.iter().filter_map(|job| job.vm.as_ref());
        (vms.map(|vm| Element::reference("DeleteItem", &vm.href)).collect(), BTreeSet::new())
    };
    Some(Errand {
        sources,
        ..Errand::new(vec![Action::Task(requests::recompose(vapp, &vapp.description, items))], jobs)
    })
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
        Phase::Detach | Phase::Remove | Phase::Add | Phase::Edit => None,
    }
}
