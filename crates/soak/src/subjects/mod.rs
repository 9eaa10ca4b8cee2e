//! Every provider and driver.

mod vcd;

use crate::Subject;

pub fn subjects() -> Vec<Subject> {
    let mut all = Vec::new();
    all.extend(vcd::SUBJECTS);
    all
}
