use std::time::Duration;

use proptest::prelude::*;
use vmuster_runtime::{Backoff, Pace};

use super::errands::errands;
use super::job::{Creation, Goal, Job, Next, Phase};
use super::recipe::Recipe;
use super::target::Target;
use super::{NicWish, VmWish, cores_for};
use crate::model::SourceVm;
use crate::{Error, Nics, Power, Refusal, Vapp, xml};

pub(super) const UUID: &str = "00000000-0000-4000-8000-00000000000";

/// A vApp whose VMs `vm0`, `vm1`, ... have these statuses. Those that are off are undeployed.
pub(super) fn vapp(statuses: &[i64]) -> Vapp {
    let vms = statuses.iter().enumerate().map(|(n, status)| {
        format!(
            r#"<Vm id="{UUID}{n}" href="https://h/api/vApp/vm-{UUID}{n}" name="vm{n}" status="{status}" deployed="{}">
                 <VmSpecSection xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1" Modified="false">
                   <ovf:Info>Spec</ovf:Info><OsType>ubuntu64Guest</OsType><Firmware>bios</Firmware>
                   <NumCpus>4</NumCpus><NumCoresPerSocket>2</NumCoresPerSocket>
                   <CpuResourceMhz><Configured>4</Configured></CpuResourceMhz>
                   <MemoryResourceMb><Configured>1024</Configured></MemoryResourceMb>
                   <DiskSection/><HardwareVersion href="https://h/v">vmx-19</HardwareVersion>
                 </VmSpecSection>
                 <VAppScopedLocalId>nonce{n}</VAppScopedLocalId>
               </Vm>"#,
            *status != 8
        )
    });
    let text =
        format!(r#"<VApp id="{UUID}f" name="lab" status="10"><Children>{}</Children></VApp>"#, vms.collect::<String>());
    xml::parse(text.as_bytes()).unwrap()
}

pub(super) fn job(vapp: &Vapp, id: Option<usize>, goal: Goal) -> Job {
    let mut job = Job::new(id.map(|n| vapp.vms[n].id), goal, Backoff::new(Pace::REAL, Duration::from_secs(1)));
    job.observe(vapp);
    job
}

pub(super) fn target(wish: VmWish) -> Target {
    Target { wish, root: "https://h".into(), ..Target::default() }
}

fn update(vapp: &Vapp, n: usize, wish: VmWish) -> Job {
    job(vapp, Some(n), Goal::Update(Box::new(target(wish))))
}

pub(super) fn recipe(name: &str, target: Target, source: Option<SourceVm>) -> Recipe {
    Recipe {
        name: name.into(),
        target,
        source,
        accept_eulas: true,
        live_vapp: None,
        grown_disks: Vec::new(),
        source_cores: None,
    }
}

pub(super) fn create(vapp: &Vapp, recipe: Recipe, nonce: &str) -> Job {
    job(
        vapp,
        None,
        Goal::Create(Box::new(Creation { recipe, nonce: nonce.into(), name_taken: Error::Stuck("taken".into()) })),
    )
}

fn power(power: Power) -> VmWish {
    VmWish { power: Some(power), ..VmWish::default() }
}

fn next(job: &mut Job, vapp: &Vapp) -> String {
    job.observe(vapp);
    match job.next(vapp) {
        Next::Step(phase) => format!("{phase:?}"),
        Next::Finish(outcome) => outcome.map_or_else(|error| error.to_string(), |()| "done".into()),
    }
}

fn refused() -> Error {
    Error::Refused(Refusal { status: 400, code: "BAD_REQUEST".into(), message: "no".into() })
}

#[test]
fn only_a_vm_that_is_plainly_on_or_off_is_started_or_stopped() {
    for status in -1..40 {
        let vapp = vapp(&[status]);
        let steps = [Power::On, Power::Off].map(|wanted| next(&mut update(&vapp, 0, power(wanted)), &vapp));
        let expected = match status {
            4 => ["done", "Stop"],
            3 | 8 => ["Start", "done"],
            _ => ["done", "done"],
        };
        assert_eq!(steps, expected, "status {status}");
    }
}

#[test]
fn a_power_on_that_succeeded_is_never_sent_again() {
    let off = vapp(&[8]);
    let mut job = update(&off, 0, power(Power::On));
    job.absorb(Phase::Start, &Ok(()), false);
    assert!(next(&mut job, &off).contains("did not apply the power-on"));
}

#[test]
fn a_vm_that_was_stopped_for_a_failed_change_is_started_again() {
    let (on, off) = (vapp(&[4]), vapp(&[8]));
    let mut job = update(&on, 0, VmWish { memory_mb: Some(2048), ..VmWish::default() });
    assert_eq!(next(&mut job, &on), "Stop");
    job.absorb(Phase::Stop, &Ok(()), false);
    assert_eq!(next(&mut job, &off), "Edit");
    job.absorb(Phase::Edit, &Err(refused()), false);
    assert_eq!(next(&mut job, &off), "Start");
    job.absorb(Phase::Start, &Ok(()), false);
    assert_eq!(next(&mut job, &on), refused().to_string());
}

#[test]
fn a_setting_that_the_server_ignores_is_an_error_and_the_new_vm_never_starts() {
    let (empty, made) = (vapp(&[]), vapp(&[8]));
    let mut job =
        create(&empty, recipe("vm0", target(VmWish { memory_mb: Some(2048), ..power(Power::On) }), None), "nonce0");
    for (vapp, phase) in [(&empty, Phase::Add), (&made, Phase::Edit), (&made, Phase::Remove)] {
        assert_eq!(next(&mut job, vapp), format!("{phase:?}"));
        job.absorb(phase, &Ok(()), false);
    }
    assert!(next(&mut job, &empty).contains("did not apply the memory"));
}

#[test]
fn a_vm_is_adopted_by_its_nonce_and_never_by_its_name() {
    let vapp = vapp(&[8]);
    let step = |nonce| next(&mut create(&vapp, recipe("vm0", target(power(Power::On)), None), nonce), &vapp);
    assert_eq!([step("nonce0"), step("another")], ["Start", "taken"]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_whole_vapp_task_touches_only_vms_that_asked(
        vms in prop::collection::vec((prop::sample::select(vec![3, 4, 4, 5, 8, 8]), any::<bool>()), 1..6),
        start: bool,
    ) {
        let (wanted, phase, settled) = if start { (Power::On, Phase::Start, 4) } else { (Power::Off, Phase::Stop, 8) };
        let vapp = vapp(&vms.iter().map(|(status, _)| *status).collect::<Vec<_>>());
        let mut jobs: Vec<_> = (0..vms.len()).filter(|n| vms[*n].1).map(|n| (n, update(&vapp, n, power(wanted)))).collect();
        jobs.retain_mut(|(_, job)| matches!(job.next(&vapp), Next::Step(_)));
        let due: Vec<_> = jobs.iter().map(|(n, job)| (*n, job)).collect();
        let errands = errands(&vapp, phase, &due);

        let others_settled = (0..vms.len()).all(|n| vms[n].0 == settled || due.iter().any(|(asked, _)| *asked == n));
        prop_assert_eq!(errands.iter().any(|errand| errand.whole), others_settled && due.len() > 1);
        prop_assert!(errands.iter().flat_map(|errand| &errand.jobs).eq(due.iter().map(|(n, _)| n)));
    }

    #[test]
    fn nics_that_meet_a_wish_are_left_as_they_are(first in nic_wishes(), second in nic_wishes()) {
        let over = |wishes: &Vec<NicWish>, now: &Nics| VmWish { nics: Some(wishes.clone()), ..VmWish::default() }.nics_over(now).unwrap();
        let met = over(&second, &over(&first, &Nics::default()));
        prop_assert_eq!(&over(&second, &met), &met);
        prop_assert!(met.all.is_empty() || met.all.iter().any(|nic| nic.slot == met.primary));
    }

    #[test]
    fn cores_always_fill_whole_sockets(cpus in 1..128_i64, now in 1..64_i64) {
        let cores = cores_for(cpus, now);
        prop_assert_eq!(cpus % cores, 0);
        prop_assert_eq!(cores == now, cpus % now == 0);
    }
}

fn nic_wishes() -> impl Strategy<Value = Vec<NicWish>> {
    let parts =
        (prop::option::of("[ab]"), "POOL|DHCP|MANUAL", prop::option::of("10\\.0\\.0\\.[12]"), any::<[bool; 2]>());
    let nic = parts.prop_map(|(network, mode, ip, [connected, primary])| NicWish {
        network,
        connected,
        primary,
        mode,
        ip,
        ..NicWish::default()
    });
    prop::collection::vec(nic, 0..4)
}
