//! Every provider and driver.

mod azurerm;
mod classic;
mod drivers;
mod vcd;
mod vra;

use crate::Subject;

pub fn subjects() -> Vec<Subject> {
    let mut all = Vec::new();
    all.extend(vcd::SUBJECTS);
    all.extend(vra::SUBJECTS);
    all.extend(classic::SUBJECTS);
    all.extend(azurerm::SUBJECTS);
    all.extend(drivers::SUBJECTS);
    all
}
