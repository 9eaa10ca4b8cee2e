//! Runs that fail or are cut off.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use vmuster_planner::Verb;

use super::rig::{Manifest, Rig};
use super::world::Mishap;
use crate::{Error, locked};

const MISHAPS: [Mishap; 5] =
    [Mishap::Refused, Mishap::AnswerLost, Mishap::KilledBefore, Mishap::KilledAfter, Mishap::CtrlC];
const CALLS: &str = "check create_vm power_on find_vms delete_vm reach create_disk find_disk attach_disk detach_disk \
    grow_disk connect format mount unmount copy install start stop post_deploy";

type Pairs = Arc<Mutex<BTreeSet<(&'static str, Mishap)>>>;

#[tokio::test]
async fn whatever_befalls_any_call_nothing_is_doubled_lost_or_leaked() {
    let untried = CALLS.split_whitespace().flat_map(|call| MISHAPS.map(|mishap| (call, mishap)));
    let untried: Pairs = Arc::new(Mutex::new(untried.collect()));
    let mut seed = 0;
    while seed < 12 || !locked(&untried).is_empty() {
        assert!(seed < 200, "never met: {:?}", locked(&untried));
        println!("seed {seed}");
        campaign(&mut Rng::with_seed(seed), &untried).await;
        seed += 1;
    }
}

async fn campaign(rng: &mut Rng, untried: &Pairs) {
    let rig = Rig::new();
    let mut manifest = Manifest::default();
    let mut verb = Verb::default();
    for _ in 0..5 {
        let mut ids = BTreeSet::new();
        loop {
            arm(&rig, rng, untried);
            let outcome = rig.verb(&manifest, verb).await;
            rig.world.state().mishap = None;
            let snapshot = rig.snapshot().await;
            let staying = snapshot.instances.iter().filter(|instance| !instance.leaving);
            let now: BTreeSet<_> = staying.map(|instance| instance.id).collect();
            assert!(ids.is_empty() || ids == now, "a resumed run has other ids");
            // A run that ends while it is still checking has chosen no ids.
            if snapshot.deployment.is_some_and(|last| last.manifest == manifest.text()) {
                ids = now;
            }
            match outcome {
                Ok(()) => break,
                Err(Error::Failed(_) | Error::Interrupted | Error::Cloud(_)) => {}
                Err(other) => panic!("{other}"),
            }
            // Now and then the user thinks again, instead of resuming.
            if rng.u8(..5) == 0 {
                verb = edit(&mut manifest, rng);
                ids.clear();
            }
        }
        rig.assert_settled(&manifest).await;
        verb = edit(&mut manifest, rng);
    }
    while rig.snapshot().await.deployment.is_some() {
        arm(&rig, rng, untried);
        let _ = rig.delete(false).await;
    }
    rig.assert_accounted_for().await;
    let state = rig.world.state();
    assert!(state.vms.is_empty());
    assert_eq!(state.wrote, state.disks.values().filter_map(|disk| disk.data.clone()).collect());
    assert_eq!(rig.take_warnings(), [""; 0]);
}

/// One call of the next run may meet a mishap, most likely one that its kind has not met yet.
fn arm(rig: &Rig, rng: &mut Rng, untried: &Pairs) {
    let (mut rng, untried, mut armed) = (rng.fork(), untried.clone(), true);
    rig.world.state().mishap = Some(Box::new(move |call| {
        let mishap = rng.choice(MISHAPS)?;
        let strikes = armed && (rng.u8(..40) == 0 || locked(&untried).remove(&(call, mishap)));
        armed &= !strikes;
        strikes.then_some(mishap)
    }));
}

fn edit(manifest: &mut Manifest, rng: &mut Rng) -> Verb {
    let either = |rng: &mut Rng, a, b| if rng.bool() { a } else { b };
    for _ in 0..2 {
        match rng.u8(..8) {
            0 => manifest.instances = rng.u32(1..5),
            1 => manifest.zones = either(rng, "z1, z2", "z2"),
            2 => manifest.vm_properties = either(rng, "cpu: 2", "cpu: 3"),
            3 => manifest.disk_mib = rng.u64(1..5) * 100,
            4 => manifest.disk_kind = either(rng, "slow", "fast"),
            5 => manifest.network = either(rng, "fixed", "leased"),
            6 => manifest.strategy = either(rng, "delete-create", "create-swap-delete"),
            _ => manifest.template = rng.u32(..).to_string(),
        }
    }
    let verbs = [Verb::Start, Verb::Start, Verb::Restart, Verb::Stop { hard: false }, Verb::Stop { hard: true }];
    verbs.get(rng.usize(..12)).copied().unwrap_or_default()
}

#[tokio::test]
async fn a_cloud_that_cannot_be_searched_has_exactly_what_was_in_flight_named() {
    let (rig, manifest) = (Rig::new(), Manifest { instances: 9, vms_only: true, ..Manifest::default() });
    rig.world.state().blind = true;
    rig.world.state().once("create_vm", Mishap::AnswerLost);
    rig.deploy(&manifest).await.unwrap_err();
    let instances = rig.instances().await;
    let unanswered = instances.iter().filter_map(|instance| instance.vm.as_ref().filter(|vm| vm.cid.is_none()));
    let [lost] = unanswered.collect::<Vec<_>>()[..] else { panic!("{instances:?}") };

    rig.world.state().once("create_disk", Mishap::AnswerLost);
    rig.deploy(&manifest).await.unwrap_err();
    let [warning] = &rig.take_warnings()[..] else { panic!() };
    let address = lost.spec.ips().next().unwrap();
    assert!(warning.contains(&format!("(agent id {}, address {address})", lost.agent_id)), "{warning}");

    rig.deploy(&manifest).await.unwrap();
    let [again, disk] = &rig.take_warnings()[..] else { panic!() };
    assert!(again == warning && disk.starts_with("an empty disk may have leaked"), "{again}\n{disk}");
    let state = rig.world.state();
    assert_eq!((state.vms.len(), state.disks.len()), (10, 10));
}

#[tokio::test]
async fn a_refusal_leaves_no_intent_to_warn_of() {
    let (rig, manifest) = (Rig::new(), Manifest { vms_only: true, ..Manifest::default() });
    rig.world.state().blind = true;
    for call in ["create_vm", "create_disk"] {
        rig.world.state().once(call, Mishap::Refused);
        assert!(rig.deploy(&manifest).await.unwrap_err().to_string().ends_with(&format!("{call} was refused")));
    }
    rig.deploy(&manifest).await.unwrap();
    rig.assert_accounted_for().await;
    assert_eq!(rig.take_warnings(), [""; 0]);
}

#[tokio::test]
async fn force_passes_over_a_failure_and_names_what_is_left() {
    let rig = Rig::deployed(&Manifest::default()).await;
    rig.world.state().once("delete_vm", Mishap::Refused);
    rig.delete(true).await.unwrap();
    let left = rig.world.state().vms.keys().cloned().collect::<Vec<_>>();
    let ([left], [warning]) = (&left[..], &rig.take_warnings()[..]) else { panic!("{left:?}") };
    assert!(warning.ends_with(&format!("the VM {left} may be left in the cloud")), "{warning}");
    assert_eq!((rig.snapshot().await.deployment, rig.orphans().await.len()), (None, 3));
}
