//! The least time in which any client could do a row's work with separate resources.

// The simulator does not export its profiles, so their one definition is compiled in here too.
#[rustfmt::skip]
#[allow(dead_code, reason = "floors need only the durations of tasks")]
#[path = "../../../crates/sim/src/vcd/timing.rs"]
mod timing;

use anyhow::Result;

use self::timing::Timing;
use super::rows::{Row, Work};
use crate::clock::float;

/// A vApp's tasks run one after another, and those of all vApps share the organisation's slots.
pub(super) fn seconds(row: &Row) -> Result<f64> {
    let timing = Timing::named(row.profile)?;
    let vms = row.lab.vms_each as usize;
    let each_vapp = match row.work {
        Work::Apply => {
            let add_vms = timing.add_vms.of(vms) + timing.inline_settings_per_vm * float(vms);
            timing.empty_vapp + timing.network_change + add_vms + timing.power_on.of(vms)
        }
        Work::Destroy => timing.power_off.of(vms) + timing.delete.of(vms) + timing.network_change + timing.delete.of(0),
    };
    let rounds = f64::from(row.lab.vapps) / float(timing.task_slots);
    Ok(each_vapp * rounds.max(1.0))
}

#[cfg(test)]
mod tests {
    use vmuster_testkit::vcd::Lab;

    use super::*;

    fn typical(work: Work, lab: Lab) -> String {
        seconds(&Row { work, lab, profile: "typical", targets: &[] }).unwrap().to_string()
    }

    #[test]
    fn one_vapp_takes_the_sum_of_its_tasks() {
        assert_eq!(typical(Work::Apply, Lab::new(1, 8)), "123");
        assert_eq!(typical(Work::Destroy, Lab::new(1, 8)), "30");
    }

    #[test]
    fn a_fleet_is_bound_by_the_task_slots() {
        assert_eq!(typical(Work::Apply, Lab::new(6, 6)), "103");
        assert_eq!(typical(Work::Apply, Lab::new(24, 6)), "412");
    }
}
