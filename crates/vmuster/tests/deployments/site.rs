//! An operator, a cloud, and a manifest of three instances with disks in two zones.

use std::collections::BTreeMap;
use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use vmuster_test_cpi::{Effect, TestCpi};
use vmuster_testkit::deployments::{Operator, Row};
use vmuster_testkit::{Outcome, Running, wait_for};

pub(crate) const SHOP: &str = include_str!("shop.yml");
pub(crate) const CLOUD: &str = "--cloud cpi:cloud/cpi --image image-1 --vms-only";
pub(crate) const DEPLOY: &str = "deploy shop.yml --cloud cpi:cloud/cpi --image image-1 --vms-only -n";
pub(crate) const NO_DISKS: (&str, &str) = ("  persistent_disk_pool: data\n", "");

pub(crate) struct Site {
    pub(crate) operator: Operator,
    pub(crate) cpi: TestCpi,
}

impl Deref for Site {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

impl Site {
    pub(crate) fn new() -> Result<Self> {
        Self::speaking(2)
    }

    pub(crate) fn speaking(protocol: u32) -> Result<Self> {
        let operator = Operator::new(env!("CARGO_BIN_EXE_vmuster"))?;
        operator.write("shop.yml", SHOP)?;
        Ok(Self { cpi: TestCpi::new(&operator.path("cloud"), protocol), operator })
    }

    pub(crate) fn deployed() -> Result<Self> {
        let site = Self::new()?;
        site.run(DEPLOY)?;
        Ok(site)
    }

    /// Makes `shop.yml` the original with these texts replaced.
    pub(crate) fn edit(&self, edits: &[(&str, &str)]) -> Result<()> {
        let mut manifest = SHOP.to_owned();
        for (old, new) in edits {
            ensure!(manifest.contains(old), "the manifest has no `{old}`");
            manifest = manifest.replace(old, new);
        }
        self.write("shop.yml", manifest)
    }

    pub(crate) fn deploy(&self, edits: &[(&str, &str)]) -> Result<Outcome> {
        self.edit(edits)?;
        self.run(DEPLOY)
    }

    /// Runs a command that must end with this status.
    pub(crate) fn ending(&self, status: i32, line: &str) -> Result<Outcome> {
        let outcome = self.start(line)?.wait()?;
        ensure!(outcome.status.code() == Some(status), "expected status {status}, but {outcome}");
        Ok(outcome)
    }

    /// The error of a command that must fail, and leave the cloud as it is.
    pub(crate) fn refusal(&self, line: &str) -> Result<String> {
        let before = self.changes();
        let error = self.ending(1, line)?.stderr;
        ensure!(self.changes() == before, "`{line}` called {:?}", &self.changes()[before.len()..]);
        Ok(error)
    }

    /// Starts a command, and returns once the cloud holds its next call of `method`.
    pub(crate) fn start_until(&self, line: &str, method: &str, hold: Effect) -> Result<Running> {
        self.cpi.on(method, hold);
        let running = self.start(line)?;
        wait_for("the call", || Ok((self.cpi.held() > 0).then_some(())))?;
        Ok(running)
    }

    /// The methods of all calls so far that change something.
    pub(crate) fn changes(&self) -> Vec<String> {
        let methods = self.cpi.calls().into_iter().map(|call| call.method);
        methods.filter(|method| !["info", "has_vm", "has_disk", "get_disks"].contains(&method.as_str())).collect()
    }

    pub(crate) fn count(&self, method: &str) -> usize {
        self.cpi.calls().iter().filter(|call| call.method == method).count()
    }

    /// By index.
    pub(crate) fn instances(&self) -> Result<Vec<Row>> {
        let mut rows = self.rows("instances --details -d shop")?;
        rows.sort_by_key(|row| row["index"].parse::<u32>().ok());
        Ok(rows)
    }

    pub(crate) fn column(&self, key: &str) -> Result<Vec<String>> {
        Ok(column(&self.instances()?, key))
    }

    /// The cloud has exactly the VMs and disks that are on record, labelled, and each disk is where the records say.
    pub(crate) fn assert_in_step(&self) -> Result<()> {
        let (instances, vms) = (self.rows("instances --details")?, self.cpi.vms());
        let with_vm = instances.iter().filter(|row| !row["vm_cid"].is_empty());
        let recorded: BTreeMap<_, _> = with_vm.map(|row| (&row["vm_cid"], Some(row["instance"].as_str()))).collect();
        assert_eq!(recorded, vms.iter().map(|(cid, vm)| (cid, vm["metadata"]["name"].as_str())).collect());

        let mut disks = self.cpi.disks();
        for cid in column(&self.rows("disks")?, "disk_cid") {
            let disk = disks.remove(&cid).with_context(|| format!("the cloud has no {cid}"))?;
            let owner = instances.iter().find(|row| row["disk_cids"].lines().any(|its| its == cid));
            assert_eq!(disk["vm"].as_str().unwrap_or_default(), owner.map_or("", |row| &row["vm_cid"]), "{cid}");
        }
        assert!(disks.is_empty(), "these disks leaked: {disks:?}");
        Ok(())
    }
}

pub(crate) fn column(rows: &[Row], key: &str) -> Vec<String> {
    rows.iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
