//! The first write of a deploy, which claims its addresses.

use vmuster_drivers::Driver;
use vmuster_planner::Plan;
use vmuster_store as store;

use crate::prepare::Planning;
use crate::rendering::Rendering;
use crate::run::Ledger;
use crate::{Control, Error, Event};

/// Saves a plan's records together with the settings, so that they never belong to another manifest than the one
/// remembered. If another deployment has taken one of its addresses meanwhile, it saves and returns a plan that differs
/// only in addresses. Each time that happens another deploy has succeeded, so all of them get through.
pub(crate) async fn claim(
    ledger: &Ledger,
    driver: &dyn Driver,
    settings: &store::Deployment,
    planning: &mut Planning<'_>,
    (mut plan, mut rendering): (Plan, Option<Rendering>),
    control: Control<'_>,
) -> Result<(Plan, Option<Rendering>), Error> {
    let agreed = plan.changes.clone();
    loop {
        let taken = match ledger.begin(settings, plan.records.clone()).await {
            Ok(()) => break,
            Err(taken @ Error::Store(store::Error::AddressTaken { .. })) => taken,
            Err(error) => return Err(error),
        };
        if control.cancel.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let held_elsewhere = ledger.store().snapshot(&settings.name).await?.held_elsewhere;
        let (next, files) = planning.plan_around(held_elsewhere.clone(), driver, &ledger.instances()).await?;
        let mut addresses = next.records.iter().flat_map(vmuster_planner::Instance::held_addresses);
        if addresses.any(|address| held_elsewhere.contains_key(&address)) || !does_the_same(&plan, &next) {
            return Err(taken);
        }
        drop(addresses);
        (plan, rendering) = (next, files);
    }
    for (before, now) in agreed.iter().zip(&plan.changes).filter(|(before, now)| before.ips != now.ips) {
        let [was, is] = [before, now].map(|it| it.ips.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        let warning =
            format!("{}/{} gets {is} in place of {was}: another deploy took addresses first", now.group, now.id);
        (control.report)(Event::Warning(warning));
    }
    Ok((plan, rendering))
}

fn does_the_same(agreed: &Plan, other: &Plan) -> bool {
    let outline = |plan: &Plan| plan.changes.iter().map(|it| (it.id, it.kind, it.zone.clone())).collect::<Vec<_>>();
    outline(agreed) == outline(other) && agreed.parted_disks == other.parted_disks
}
