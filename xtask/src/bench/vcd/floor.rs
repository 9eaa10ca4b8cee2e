//! The least in which any client could do a run's work.

use vmuster_sim::VcdTiming as Timing;

use super::run::{Run, Style, Work};

pub(super) struct Floor {
    /// On the run's own clock.
    pub(super) seconds: f64,
    pub(super) task_seconds: f64,
}

/// A vApp's tasks run one after another, and those of all vApps share the organisation's slots.
pub(super) fn of(run: &Run) -> Option<Floor> {
    let timing = Timing::named(run.profile).expect("rows name the simulator's profiles");
    let vms = run.lab.vms_each as usize;
    let copied = timing.add_vms.of(vms) + timing.power_on.of(vms);
    let composed = copied + timing.network_change + timing.inline_settings_per_vm * f64::from(run.lab.vms_each);
    let each_vapp = match (run.work, run.style) {
        (Work::Apply, Style::Copies) => copied,
        (Work::Apply, Style::Composed) => composed,
        (Work::Apply, Style::Separate) => timing.empty_vapp + composed,
        (Work::Destroy, Style::Separate) => {
            timing.power_off.of(vms) + timing.delete.of(vms) + timing.network_change + timing.delete.of(0)
        }
        _ => return None,
    };
    let vapps = f64::from(run.lab.vapps);
    let rounds = (vapps / f64::from(u32::try_from(timing.task_slots).ok()?)).max(1.0);
    Some(Floor { seconds: each_vapp * rounds / f64::from(run.speed), task_seconds: each_vapp * vapps })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::schedule::Lane;

    const EIGHT: Run = Run::apply(1, 8, Lane::Short);

    fn floor(run: Run) -> String {
        let floor = of(&run).unwrap();
        format!("{} s, {} in tasks", floor.seconds, floor.task_seconds)
    }

    #[test]
    fn one_vapp_takes_the_sum_of_its_tasks() {
        assert_eq!(floor(EIGHT), "123 s, 123 in tasks");
        assert_eq!(floor(Run { style: Style::Composed, ..EIGHT }), "119 s, 119 in tasks");
        assert_eq!(floor(Run { work: Work::Destroy, ..EIGHT }), "30 s, 30 in tasks");
    }

    #[test]
    fn a_fleet_is_bound_by_the_task_slots() {
        assert_eq!(floor(Run::apply(6, 6, Lane::Long)), "103 s, 618 in tasks");
        assert_eq!(floor(Run::apply(24, 6, Lane::Long)), "412 s, 2472 in tasks");
    }
}
