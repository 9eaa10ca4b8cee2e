//! The planner, held to a model of a cloud.

mod addresses;
mod bosh_cases;
mod cloud;
mod disks;
mod fuzz;
mod order;
mod properties;
mod requests;
mod world;
mod zones;

/// `VMUSTER_TEST_SEEDS=100..3000` tries others.
fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(seeds) = std::env::var("VMUSTER_TEST_SEEDS") else { return usual };
    let (first, end) = seeds.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}
