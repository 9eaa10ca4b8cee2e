//! Which vApp a VM goes into. A vApp's name marks it as one deployment's, of one store.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::future::try_join_all;
use uuid::Uuid;
use vmuster_vcd::{Client, Error, Vapp, VappListing, VdcId};

use crate::remote::tame;

/// Cloud Director supports 128. The rest is left for what an administrator may add.
const CAPACITY: usize = 120;

/// What the names of a deployment's vApps start with, and no others.
pub(super) fn prefix(store: &str, deployment: &str) -> String {
    let mark = Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{store} {deployment}").as_bytes()).simple().to_string();
    format!("{}-{}-", tame(deployment, 48), &mark[..10])
}

/// Waits for the tasks that are at work on them, which an earlier run may have begun.
pub(super) async fn at_rest(client: &Client, prefix: &str) -> Result<Vec<(VappListing, Arc<Vapp>)>, Error> {
    let listings = client.list_vapps(prefix).await?;
    let reads: Vec<_> = listings.iter().map(|listing| client.vapp_at_rest(&listing.name, listing.id)).collect();
    let vapps = try_join_all(reads).await?;
    Ok(listings.into_iter().zip(vapps).filter_map(|(listing, vapp)| Some((listing, vapp?))).collect())
}

/// The end of a VM's name, which stays when its instance gets another group or index.
pub(super) fn agent_id(vm: &str) -> &str {
    vm.get(vm.len().saturating_sub(uuid::fmt::Hyphenated::LENGTH)..).unwrap_or(vm)
}

/// The names of the VMs that each vApp of a deployment holds or is about to, by agent id.
#[derive(Default)]
pub(super) struct Roster(BTreeMap<String, (VdcId, HashMap<String, String>)>);

impl Roster {
    pub(super) fn of(vapps: &[(VappListing, Arc<Vapp>)]) -> Self {
        let mut roster = Self::default();
        for (listing, vapp) in vapps {
            let vms = vapp.vms.iter().map(|vm| (agent_id(&vm.name).to_owned(), vm.name.clone()));
            roster.0.insert(vapp.name.clone(), (listing.vdc, vms.collect()));
        }
        roster
    }

    /// The vApp that has the VM, or else the first of its zone that has room. A VM that exists keeps its name.
    pub(super) fn admit(&mut self, prefix: &str, zone: Option<&str>, vdc: VdcId, vm: &mut String) -> String {
        for (name, (its, vms)) in &self.0 {
            if let Some(known) = vms.get(agent_id(vm)).filter(|_| *its == vdc) {
                vm.clone_from(known);
                return name.clone();
            }
        }
        let zone = zone.map(|zone| tame(zone, 48) + "-").unwrap_or_default();
        let mut number = 0;
        loop {
            number += 1;
            let name = format!("{prefix}{zone}{number}");
            let (its, vms) = self.0.entry(name.clone()).or_insert_with(|| (vdc, HashMap::new()));
            if *its == vdc && vms.len() < CAPACITY {
                vms.insert(agent_id(vm).to_owned(), vm.clone());
                return name;
            }
        }
    }

    pub(super) fn release(&mut self, vapp: &str, vm: &str) {
        self.0.get_mut(vapp).map(|(_, vms)| vms.remove(agent_id(vm)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_fills_one_vapp_after_another_and_reuses_room() {
        let [one, two] = [1, 2].map(|number| VdcId::parse(&Uuid::from_u128(number).to_string()).unwrap());
        let mut roster = Roster::default();
        let names: Vec<_> = (0..=CAPACITY).map(|vm| roster.admit("d-", Some("z"), one, &mut vm.to_string())).collect();
        assert_eq!(names[CAPACITY - 1..], ["d-z-1", "d-z-2"]);
        assert_eq!(roster.admit("d-", Some("z"), one, &mut "7".into()), "d-z-1");
        assert_eq!(roster.admit("d-", Some("z"), two, &mut "moved".into()), "d-z-3");
        roster.release("d-z-1", "7");
        let [mut first, mut renamed] = ["web-0", "api-3"].map(|host| format!("{host}-{}", Uuid::nil()));
        for vm in [&mut first, &mut renamed] {
            assert_eq!(roster.admit("d-", Some("z"), one, vm), "d-z-1");
        }
        assert_eq!(renamed, first);
    }

    #[test]
    fn names_that_look_alike_get_different_marks() {
        let prefixes = [("s", "a_b"), ("s", "a*b"), ("t", "a_b")].map(|(store, name)| prefix(store, name));
        assert!(prefixes.iter().all(|prefix| prefix.starts_with("a-b-")));
        assert_eq!(prefixes.iter().collect::<std::collections::HashSet<_>>().len(), 3);
    }
}
