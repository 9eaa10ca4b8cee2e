//! Making VMs: one task for all that go into a vApp.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use vmuster_vcd::{Client, Error, NetworkWish, NewVm, Outcome, Power, VappName, VmView, VmWish};

use super::vapps::{self, Roster};
use super::wishes::Shape;
use super::{VcdDriver, guest};
use crate::{CreatedVm, Creation, DriverError, VmRequest};

/// What goes into one vApp.
#[derive(Default)]
struct Batch {
    positions: Vec<usize>,
    networks: Vec<NetworkWish>,
    vms: Vec<NewVm>,
}

impl VcdDriver {
    pub(super) async fn create(&self, requests: &[VmRequest], creation: &dyn Creation) {
        let (client, batches) = match self.arrange(requests).await {
            Ok(arranged) => arranged,
            // Nothing was asked for, but an earlier run may have.
            Err(error) => {
                if creation.starting(&[0]).await {
                    creation.finished(0, Err(DriverError::Uncertain(error.to_string()))).await;
                }
                return;
            }
        };
        let mut work = Vec::new();
        for (vapp, batch) in batches {
            work.push(self.create_batch(client, vapp, batch, requests, creation));
        }
        join_all(work).await;
    }

    async fn arrange(&self, requests: &[VmRequest]) -> Result<(&Client, BTreeMap<VappName, Batch>), DriverError> {
        let client = self.client().await?;
        let mut batches = BTreeMap::<VappName, Batch>::new();
        let mut rosters = self.rosters.lock().await;
        for (position, request) in requests.iter().enumerate() {
            let mut reader = self.remote.reader();
            let shape = Shape::read(&mut reader, position, request);
            let shape = reader.accept(shape)?;
            let mut vm = shape.new_vm(client, request).await?;
            if !guest::needs_macs(request) {
                vm.wish.properties = Some(guest::properties(request, &self.remote.user, &[]));
                vm.wish.power = Some(Power::On);
            }

            let (place, prefix) = (shape.place(client)?, vapps::prefix(&self.store, &request.marks.deployment));
            let vdc = client.vdc_id(&place).await?;
            if !rosters.contains_key(&prefix) {
                let roster = Roster::of(&vapps::at_rest(client, &prefix).await?);
                rosters.insert(prefix.clone(), roster);
            }
            let zone = request.zone.as_ref().map(|zone| zone.name.as_str());
            let name = rosters.entry(prefix.clone()).or_default().admit(&prefix, zone, vdc, &mut vm.name);

            let batch = batches.entry(VappName { name, ..place }).or_default();
            for network in shape.network_wishes() {
                if batch.networks.iter().all(|known| known.name() != network.name()) {
                    batch.networks.push(network);
                }
            }
            batch.positions.push(position);
            batch.vms.push(vm);
        }
        Ok((client, batches))
    }

    async fn create_batch(
        &self,
        client: &Client,
        vapp: VappName,
        Batch { positions, networks, vms }: Batch,
        requests: &[VmRequest],
        creation: &dyn Creation,
    ) {
        if !creation.starting(&positions).await {
            return;
        }
        let outcomes = match Box::pin(client.provide_vms(&vapp, networks, vms)).await {
            Ok(outcomes) => outcomes,
            Err(error) => positions.iter().map(|_| Err(error.clone().into())).collect(),
        };
        let (vapp, mut endings) = (&vapp, Vec::new());
        for (position, outcome) in positions.into_iter().zip(outcomes) {
            endings.push(async move {
                let outcome = Box::pin(self.finish(client, vapp, &requests[position], outcome)).await;
                // Whatever a failure left keeps its record, by which the next run finishes or deletes it.
                creation.finished(position, outcome.map_err(|error| DriverError::Uncertain(error.to_string()))).await;
            });
        }
        join_all(endings).await;
    }

    async fn finish(
        &self,
        client: &Client,
        vapp: &VappName,
        request: &VmRequest,
        outcome: Outcome<VmView>,
    ) -> Result<CreatedVm, Error> {
        let mut view = outcome.map_err(|failure| failure.error)?;
        if guest::needs_macs(request) {
            let macs: Vec<&str> = view.vm.nics.all.iter().map(|nic| nic.mac.as_str()).collect();
            let properties = Some(guest::properties(request, &self.remote.user, &macs));
            let wish = VmWish { properties, power: Some(Power::On), ..VmWish::default() };
            view = client.update_vm(vapp, view.vm.id, wish).await.map_err(|failure| failure.error)?;
        }
        self.booted(client, view).await
    }

    /// Waits for the addresses of a VM that has been started.
    pub(super) async fn booted(&self, client: &Client, mut view: VmView) -> Result<CreatedVm, Error> {
        let cid = view.vm.id.to_string();
        self.remote.note_start(&cid);
        client.wait_for_dhcp(&mut view, self.remote.boot_timeout).await?;
        if view.vm.awaits_dhcp() {
            let seconds = self.remote.boot_timeout.as_secs();
            return Err(Error::Stuck(format!("VM {:?} reported no DHCP address within {seconds} s", view.vm.name)));
        }
        Ok(CreatedVm { cid, addresses: guest::dynamic_addresses(&view.vm) })
    }
}
