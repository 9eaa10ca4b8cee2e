//! Tags that have changed, on VMs that stay.

use std::collections::HashSet;

use futures_util::future::join_all;
use vmuster_planner::Instance;

use super::Run;
use crate::Error;

impl Run<'_> {
    /// Gives the stale groups their tags. Instances that were not there `before` the command were made with them.
    pub(crate) async fn retag(self, before: &[Instance]) -> Result<(), Error> {
        let (stale, ledger) = (&self.settings.stale_tags, self.ledger);
        if stale.is_empty() {
            return Ok(());
        }
        let old: HashSet<_> = before.iter().map(|instance| instance.id).collect();
        let mut instances = ledger.instances();
        instances.retain(|instance| old.contains(&instance.id) && stale.contains_key(&instance.group));
        let (ignored, due): (Vec<_>, Vec<_>) = instances.iter().partition(|instance| instance.ignore);
        let vms = due.into_iter().filter_map(|instance| Some((instance, instance.vm.as_ref()?)));
        let vms: Vec<_> = vms.filter_map(|(instance, vm)| Some((instance, vm, vm.cid.as_ref()?))).collect();

        let phase = self.phase("Tagging VMs".into(), vms.len());
        join_all(vms.into_iter().map(async |(instance, vm, cid)| {
            let Some(_turn) = self.take_turn().await else { return };
            let (item, request) = (phase.start(instance.id, false), self.manner.requests.vm(instance, vm));
            let outcome = self.driver.retag_vm(cid, &request, &stale[&instance.group]).await;
            item.end(outcome.map_err(|cause| ("tagging its VM", cause.into())));
        }))
        .await;
        drop(phase);
        self.end().await?;
        let waiting: HashSet<_> = ignored.iter().map(|instance| &instance.group).collect();
        ledger.amend(|settings| settings.stale_tags.retain(|group, _| waiting.contains(group))).await
    }
}
