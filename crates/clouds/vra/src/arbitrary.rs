//! Generated input for the tests of what reads a server's answers.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Any JSON whose keys and most of whose texts are among `words`, which are parted by spaces.
pub(crate) fn bodies(words: &'static str) -> impl Strategy<Value = Value> {
    let word = prop::sample::select(words.split_whitespace().map(String::from).collect::<Vec<_>>());
    let leaf = prop_oneof![
        word.clone().prop_map(Value::from),
        any::<char>().prop_map(|it| Value::from(it.to_string())),
        any::<Option<i64>>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 128, 8, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((word.clone(), inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}
