//! Runs engines against the simulator, for tests and benchmarks.
