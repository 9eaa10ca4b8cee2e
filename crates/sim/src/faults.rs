//! Decides which requests suffer a fault.

use std::collections::BTreeMap;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    Busy,
    #[serde(rename = "error-500")]
    Error500,
    LostReply,
    ExpiredLogin,
    TaskFailure,
    IgnoreInline,
}

/// A probability.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Rate(f64);

impl TryFrom<f64> for Rate {
    type Error = String;

    fn try_from(rate: f64) -> Result<Self, String> {
        if (0.0..=1.0).contains(&rate) {
            Ok(Self(rate))
        } else {
            Err(format!("the rate {rate} is not between 0 and 1"))
        }
    }
}

/// Parses `KIND=RATE`.
pub(crate) fn parse_rate(text: &str) -> Result<(Fault, Rate), String> {
    let (kind, rate) = text.split_once('=').ok_or("expected KIND=RATE, such as busy=0.1")?;
    let fault =
        Fault::deserialize(kind.into_deserializer()).map_err(|error: serde::de::value::Error| error.to_string())?;
    let rate: f64 = rate.parse().map_err(|_| format!("the rate `{rate}` is not a number"))?;
    Ok((fault, rate.try_into()?))
}

/// A fault for the next `count` requests whose `METHOD path` contains `path`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scripted {
    pub kind: Fault,
    #[serde(default)]
    path: String,
    #[serde(default = "once")]
    count: u32,
}

fn once() -> u32 {
    1
}

#[derive(Debug)]
pub(crate) struct Faults {
    seed: u64,
    rates: BTreeMap<Fault, Rate>,
    /// Each kind has its own, so that how often a client polls does not decide which task fails.
    dice: BTreeMap<Fault, fastrand::Rng>,
    scripted: Vec<Scripted>,
    struck: BTreeMap<Fault, u64>,
}

impl Faults {
    pub(crate) fn new(seed: u64, rates: impl IntoIterator<Item = (Fault, Rate)>) -> Self {
        let rates = rates.into_iter().collect();
        Self { seed, rates, dice: BTreeMap::new(), scripted: Vec::new(), struck: BTreeMap::new() }
    }

    pub(crate) fn set_rates(&mut self, rates: impl IntoIterator<Item = (Fault, Rate)>) {
        self.rates = rates.into_iter().collect();
    }

    pub(crate) fn script(&mut self, scripted: Scripted) {
        self.scripted.push(scripted);
    }

    /// Whether `fault` strikes `request`, given as `METHOD path`. Ask once, where it would apply.
    pub(crate) fn strikes(&mut self, fault: Fault, request: &str) -> bool {
        self.scripted.retain(|next| next.count > 0);
        let scripted = self.scripted.iter_mut().find(|next| next.kind == fault && request.contains(&next.path));
        let strikes = if let Some(next) = scripted {
            next.count -= 1;
            true
        } else {
            let dice = || fastrand::Rng::with_seed(self.seed ^ ((fault as u64 + 1) << 56));
            self.rates.get(&fault).is_some_and(|rate| self.dice.entry(fault).or_insert_with(dice).f64() < rate.0)
        };
        if strikes {
            *self.struck.entry(fault).or_default() += 1;
        }
        strikes
    }

    /// How often each kind has struck.
    pub(crate) fn struck(&self) -> &BTreeMap<Fault, u64> {
        &self.struck
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_repeats_one_kind_whatever_the_others_draw() {
        let draws = |seed, polls| {
            let rates = ["task-failure=0.3", "error-500=0.5"].map(|text| parse_rate(text).unwrap());
            let mut faults = Faults::new(seed, rates);
            let draw = |_| {
                for _ in 0..polls {
                    faults.strikes(Fault::Error500, "GET /task");
                }
                faults.strikes(Fault::TaskFailure, "POST /vm")
            };
            (0..1000).map(draw).collect::<Vec<_>>()
        };
        assert_eq!(draws(7, 0), draws(7, 3));
        assert_ne!(draws(7, 0), draws(8, 0));
        assert!((250..350).contains(&draws(7, 0).iter().filter(|&&struck| struck).count()));
    }

    #[test]
    fn a_bad_fault_argument_says_what_is_wrong() {
        for (text, complaint) in [
            ("busy", "expected KIND=RATE"),
            ("slow=1", "`error-500`"),
            ("busy=10%", "not a number"),
            ("busy=1.5", "not between 0 and 1"),
            ("busy=NaN", "not between 0 and 1"),
        ] {
            assert!(parse_rate(text).unwrap_err().contains(complaint), "{text}");
        }
    }
}
