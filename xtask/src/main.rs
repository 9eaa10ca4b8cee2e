//! Set-up, tests, the demo and benchmarks.

fn main() {}
