//! What really happened in campaigns.

use std::collections::BTreeMap;

/// Counts by kind.
#[derive(Debug, Default)]
pub struct Tally {
    /// Those that struck, not those that were drawn.
    pub troubles: BTreeMap<String, u32>,
    /// What the user had to do beyond running a troubled command once more.
    pub manual_steps: BTreeMap<String, u32>,
}

impl Tally {
    pub fn struck(&mut self, trouble: &str, times: u32) {
        add(&mut self.troubles, trouble, times);
    }

    pub(crate) fn took(&mut self, step: &str) {
        add(&mut self.manual_steps, step, 1);
    }

    pub fn absorb(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.troubles, &other.troubles), (&mut self.manual_steps, &other.manual_steps)] {
            for (kind, times) in theirs {
                add(ours, kind, *times);
            }
        }
    }
}

fn add(counts: &mut BTreeMap<String, u32>, kind: &str, times: u32) {
    if times > 0 {
        *counts.entry(kind.to_owned()).or_default() += times;
    }
}
