//! Data collection: how the server learns the addresses that guests report.

use uuid::Uuid;

use super::model::{Machine, Showing};
use super::world::Collection;
use super::{Generation, Vra};

impl Vra {
    pub(super) fn showing(&self) -> Showing {
        let (static_late, reports_on_nics) = match self.generation {
            Generation::Seven => (self.world.seven.static_address_late, self.world.seven.dhcp_in_network_list),
            Generation::Eight => (self.world.eight.static_address_late, true),
        };
        Showing { static_late, reports_on_nics, while_off: self.world.server.off_keeps_address }
    }

    /// Collects from every machine.
    pub(super) fn collect(&mut self) {
        self.collection_at = None;
        for id in self.deployments.keys().copied().collect::<Vec<_>>() {
            self.deployments[&id].machines.iter_mut().for_each(Machine::collect);
            self.notice_changes(id);
        }
    }

    /// Follows any change to a deployment's machines. Only collections that would learn something are scheduled.
    pub(super) fn notice_changes(&mut self, id: Uuid) {
        let (showing, collection) = (self.showing(), self.world.server.collection);
        let period = self.timing.data_collection_period;
        for machine in self.deployments.get_mut(&id).into_iter().flat_map(|deployment| &mut deployment.machines) {
            while collection == Collection::Immediate && machine.has_news() {
                machine.collect();
            }
            machine.note_what_is_shown(showing, self.now);
            if collection == Collection::Periodic && machine.has_news() {
                self.collection_at.get_or_insert(((self.now / period).floor() + 1.0) * period);
            }
        }
    }
}
