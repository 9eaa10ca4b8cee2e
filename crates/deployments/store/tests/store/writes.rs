use futures_util::future::join_all;
use vmuster_planner::{Disk, Instance};
use vmuster_store::{Deployment, Error, Orphan, Snapshot, Write};

use crate::{Place, add_deployment, instance};

async fn thousands_of_instances_are_written_and_removed_in_one_call(place: &Place) {
    let store = place.open().await;
    let name = "it's; --\\ $1 ? é";
    let lock = add_deployment(&store, name).await;
    let instances: Vec<_> = (0..2500).map(|index| instance(index, index)).collect();
    lock.write(instances.iter().cloned().map(Write::from).collect()).await.unwrap();

    let reader = place.read().await.unwrap();
    assert_eq!(reader.snapshot(name).await.unwrap().instances, instances);
    assert_eq!(reader.snapshot("other").await.unwrap().held_elsewhere.len(), 2500);

    lock.write(vec![Write::RemoveDeployment]).await.expect_err("it has instances");
    let removals = instances.iter().map(|instance| Write::RemoveInstance(instance.id));
    lock.write(removals.chain([Write::RemoveDeployment]).collect()).await.unwrap();
    assert_eq!(reader.snapshot(name).await.unwrap(), Snapshot::default());
    assert_eq!(reader.snapshot("other").await.unwrap(), Snapshot::default());
}

async fn an_address_is_one_deployments_until_its_last_holder_lets_go(place: &Place) {
    let store = place.open().await;
    let (ours, theirs) = (add_deployment(&store, "ours").await, add_deployment(&store, "theirs").await);
    let (old, new) = (instance(0, 7), instance(1, 7));
    ours.write(vec![old.clone().into(), new.clone().into()]).await.unwrap();
    ours.write(vec![Write::RemoveInstance(old.id)]).await.unwrap();

    let refused = theirs.write(vec![instance(0, 8).into(), instance(1, 7).into()]).await.unwrap_err();
    assert_eq!(refused.to_string(), "the address 0.0.0.7 has just been taken by deployment `ours`");
    assert_eq!(store.snapshot("theirs").await.unwrap().instances, []);

    ours.write(vec![Instance { id: new.id, ..instance(1, 9) }.into()]).await.unwrap();
    theirs.write(vec![instance(1, 7).into()]).await.unwrap();
}

async fn a_refused_write_does_not_fail_those_that_share_its_transaction(place: &Place) {
    let store = place.open().await;
    add_deployment(&store, "theirs").await.write(vec![instance(0, 2).into()]).await.unwrap();
    let lock = add_deployment(&store, "ours").await;
    let write = async |number| lock.write(vec![instance(number, number).into()]).await.is_ok();
    assert_eq!(tokio::join!(write(1), write(2), write(3)), (true, false, true));
    assert_eq!(store.snapshot("ours").await.unwrap().instances.len(), 2);
}

async fn an_orphan_outlives_its_deployment_and_is_adopted_once(place: &Place) {
    let store = place.open().await;
    let orphan = Orphan::new(Disk::default(), &instance(0, 1), &Deployment::default());
    let token = orphan.disk.token;
    add_deployment(&store, "old").await.write(vec![orphan.clone().into(), Write::RemoveDeployment]).await.unwrap();
    assert_eq!((store.orphans().await.unwrap(), store.deployments().await.unwrap()), (vec![orphan], vec![]));

    let lock = add_deployment(&store, "new").await;
    lock.write(vec![Write::Adopt(token), instance(0, 1).into()]).await.unwrap();
    assert!(matches!(lock.write(vec![Write::Adopt(token), instance(1, 2).into()]).await, Err(Error::NotOrphaned)));
    assert!(matches!(store.lock_orphans("delete-disk").await.unwrap().forget(token).await, Err(Error::NotOrphaned)));
    assert_eq!(store.snapshot("new").await.unwrap().instances.len(), 1);
}

/// Each has its own connection, and they all begin by making the store.
async fn writers_that_trade_addresses_never_share_one_or_deadlock(place: &Place) {
    let trade = async |seed: u64| {
        let (store, name) = (place.open().await, format!("writer-{seed}"));
        let (lock, mut random) = (add_deployment(&store, &name).await, fastrand::Rng::with_seed(seed));
        let (mut held, mut refusals) = (Vec::<Instance>::new(), 0);
        for _ in 0..20 {
            let wanted: Vec<_> = (0..3).map(|index| instance(index, random.u32(..40))).collect();
            let removals = held.iter().map(|old| Write::RemoveInstance(old.id));
            match lock.write(removals.chain(wanted.iter().cloned().map(Write::from)).collect()).await {
                Ok(()) => held = wanted,
                Err(Error::AddressTaken { .. }) => refusals += 1,
                Err(error) => panic!("{error}"),
            }
        }
        assert_eq!(store.snapshot(&name).await.unwrap().instances, held);
        (store.id(), name, held, refusals)
    };
    let writers = join_all((0..8).map(trade)).await;
    let mut owners = std::collections::HashMap::new();
    for (id, name, held, _) in &writers {
        assert_eq!(*id, writers[0].0);
        for address in held.iter().flat_map(Instance::held_addresses) {
            assert!(owners.insert(address, name.clone()).is_none_or(|other| other == *name));
        }
    }
    assert!(!owners.is_empty() && writers.iter().any(|(.., refusals)| *refusals > 0));
    assert_eq!(place.open().await.snapshot("other").await.unwrap().held_elsewhere, owners);
}

on_both_databases!(
    thousands_of_instances_are_written_and_removed_in_one_call,
    an_address_is_one_deployments_until_its_last_holder_lets_go,
    a_refused_write_does_not_fail_those_that_share_its_transaction,
    an_orphan_outlives_its_deployment_and_is_adopted_once,
    writers_that_trade_addresses_never_share_one_or_deadlock,
);
