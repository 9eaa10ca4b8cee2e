//! A simulator, and an operator who has its cloud's example.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use vmuster_testkit::Simulator;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::{Operator, Row};
use vmuster_testkit::simulator::{Options, Power};

use crate::site::column;

pub(super) struct Scene {
    pub(super) cloud: Cloud,
    pub(super) simulator: Simulator,
    pub(super) operator: Operator,
}

impl Scene {
    pub(super) fn new(cloud: Cloud) -> Result<Self> {
        Self::with(cloud, &cloud.options())
    }

    pub(super) fn with(cloud: Cloud, options: &Options) -> Result<Self> {
        let (simulator, operator) = cloud.start(Path::new(env!("CARGO_BIN_EXE_vmuster")), options)?;
        Ok(Self { cloud, simulator, operator })
    }

    /// Makes the manifest the example with these texts replaced.
    pub(super) fn edit(&self, edits: &[(&str, &str)]) -> Result<()> {
        let mut manifest = self.cloud.example().to_owned();
        for (old, new) in edits {
            ensure!(manifest.contains(old), "the manifest has no `{old}`");
            manifest = manifest.replacen(old, new, 1);
        }
        self.operator.write("manifest.yml", manifest)
    }

    pub(super) fn write(&self, manifest: &Value) -> Result<()> {
        self.operator.write("manifest.yml", manifest.to_string())
    }

    pub(super) fn deploy(&self) -> Result<Vec<Row>> {
        self.step(&self.cloud.deploy())
    }

    /// Runs a command, after which the cloud must agree with `vms`. Returns the instances, by index.
    pub(super) fn step(&self, line: &str) -> Result<Vec<Row>> {
        self.operator.run(line)?;
        let shown = self.operator.rows("vms")?;
        let shown = shown.iter().map(|row| {
            let mut ips: Vec<_> = row["ips"].lines().map(String::from).collect();
            ips.sort();
            (row["vm_cid"].to_lowercase(), (row["process_state"] == "running", ips))
        });
        let actual = self.simulator.machines()?.into_iter().map(|mut vm| {
            vm.ips.sort();
            (vm.id.to_lowercase(), (vm.power == Power::On, vm.ips))
        });
        assert_eq!(shown.collect::<BTreeMap<_, _>>(), actual.collect(), "after `{line}`");
        let mut rows = self.operator.rows("instances --details")?;
        rows.sort_by_key(|row| row["index"].parse::<u32>().ok());
        Ok(rows)
    }

    /// The error of a command that must fail, and change nothing.
    pub(super) fn refusal(&self, line: &str) -> Result<String> {
        let before = self.simulator.condition()?;
        let outcome = self.operator.start(line)?.wait()?;
        ensure!(outcome.status.code() == Some(1), "expected a failure, but {outcome}");
        assert_eq!(self.simulator.condition()?, before, "`{line}` changed the cloud");
        Ok(outcome.stderr)
    }

    /// Deletes the deployment and then its orphans, and returns how many those were.
    pub(super) fn clear(&self, deployment: &str) -> Result<usize> {
        self.step(&format!("-n -d {deployment} delete-deployment"))?;
        let orphans = self.operator.rows("disks --orphaned")?;
        if !orphans.is_empty() {
            self.operator.run(&format!("-n delete-disk {}", column(&orphans, "disk_cid").join(" ")))?;
        }
        Ok(orphans.len())
    }
}
