//! The files of every instance, rendered when they are needed and again when an address turns out otherwise.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::Arc;

use uuid::Uuid;
use vmuster_document::Problems;
use vmuster_jobs::{Files, Instance, Jobs};
use vmuster_planner::{Digests, Placed, Placement};

/// Starting Ruby is taken to cost as much as rendering so many instances.
const RENDERS_PER_RUBY: usize = 20;

pub(crate) struct Rendering {
    jobs: Arc<Jobs>,
    instances: Vec<Instance>,
    positions: HashMap<Uuid, usize>,
    /// In the order of `instances`. `None` until they are rendered from the present addresses.
    files: Option<Vec<Files>>,
    /// Until then, those that were rendered singly, by position.
    singles: HashMap<usize, Files>,
    /// Whether an address has changed since the plan was made.
    pub(crate) readdressed: bool,
}

impl Rendering {
    pub(crate) fn new(jobs: Arc<Jobs>, placement: &Placement) -> Self {
        let positions = placement.instances.iter().enumerate().map(|(position, placed)| (placed.record.id, position));
        let instances = placement.instances.iter().map(view).collect();
        Self {
            jobs,
            instances,
            positions: positions.collect(),
            files: None,
            singles: HashMap::new(),
            readdressed: false,
        }
    }

    pub(crate) fn inputs_digest(&self) -> String {
        self.jobs.inputs_digest(&self.instances)
    }

    /// In the order of the placement.
    pub(crate) fn all(&mut self) -> Result<&[Files], Problems> {
        let files = self.files.take().map_or_else(|| self.jobs.render(&self.instances), Ok)?;
        Ok(self.files.insert(files))
    }

    /// `None` for an instance that is about to be deleted.
    pub(crate) fn files(&mut self, id: Uuid) -> Result<Option<&Files>, Problems> {
        let Some(&position) = self.positions.get(&id) else { return Ok(None) };
        // While VMs are replaced one after another, each new address would have all files rendered for the sake of one.
        let is_cheaper_alone = (self.singles.len() + 1) * RENDERS_PER_RUBY < self.instances.len();
        if self.files.is_none() && (is_cheaper_alone || self.singles.contains_key(&position)) {
            return Ok(Some(match self.singles.entry(position) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(self.jobs.render_one(&self.instances, position)?),
            }));
        }
        Ok(self.all()?.get(position))
    }

    pub(crate) fn digests(&mut self) -> Result<Digests, Problems> {
        let digests: Vec<String> = self.all()?.iter().map(Files::digest).collect();
        Ok(self.positions.iter().map(|(id, position)| (*id, digests[*position].clone())).collect())
    }

    /// Takes in the addresses that the cloud picked for a new VM.
    pub(crate) fn learn(&mut self, id: Uuid, addresses: &BTreeMap<String, IpAddr>) {
        let Some(&position) = self.positions.get(&id) else { return };
        for (network, ip) in addresses {
            if self.instances[position].addresses.insert(network.clone(), *ip) != Some(*ip) {
                (self.files, self.readdressed) = (None, true);
                self.singles.clear();
            }
        }
    }
}

fn view(placed: &Placed) -> Instance {
    let record = &placed.record;
    let addresses = placed.spec.nics.iter().filter_map(|nic| {
        // Until its next VM is made, others go on finding an instance at the address of its last.
        let last = || record.vm.as_ref()?.dynamic_addresses.get(&nic.network).copied();
        Some((nic.network.clone(), placed.ip(nic, record).or_else(last)?))
    });
    Instance {
        group: record.group.clone(),
        id: record.id.to_string(),
        index: record.index,
        az: record.zone.clone(),
        az_index: record.az_index,
        bootstrap: record.bootstrap,
        addresses: addresses.collect(),
    }
}
