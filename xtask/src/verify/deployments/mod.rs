//! `vmuster interpolate` against the BOSH CLI's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use serde::Deserialize;

use super::checks::Checks;
use crate::project::{self, Project};
use crate::verdict::Verdict;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// An executable of the BOSH CLI, to compare `interpolate` with
    #[arg(long, value_name = "PATH")]
    bosh: Option<PathBuf>,
}

pub(super) fn run(_project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) -> Result<()> {
    let Some(bosh) = &peers.bosh else {
        checks.lacks("interpolate", "--bosh");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let rivals = Rivals { vmuster, bosh: &fs::canonicalize(bosh)?, scratch: scratch.path() };
    checks.run("interpolate: awkward cases", |subject| {
        rivals.compare(subject, include_str!("awkward.toml"), scratch.path())
    });
    checks.run("interpolate: vars stores", |subject| rivals.share_stores(subject));
    match std::env::var_os("VMUSTER_CONFORMANCE_DIR") {
        Some(folder) => checks.run("interpolate: public manifests", |subject| {
            rivals.compare(subject, include_str!("public.toml"), &Path::new(&folder).join("recorded/bosh"))
        }),
        None => checks.lacks("interpolate: public manifests", "VMUSTER_CONFORMANCE_DIR"),
    }
    Ok(())
}

/// One command line. The texts are written to files and named on it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    file: Option<String>,
    ops: Option<String>,
    vars: Option<String>,
    /// Split at spaces.
    args: String,
    /// Each is given to `-v`.
    v: Vec<String>,
    env: BTreeMap<String, String>,
    /// Both programs must refuse it.
    fails: bool,
}

struct Rivals<'a> {
    vmuster: &'a Path,
    bosh: &'a Path,
    scratch: &'a Path,
}

impl Rivals<'_> {
    fn interpolate(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.arg("interpolate").current_dir(folder).env_clear().env("HOME", self.scratch);
        command
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        fs::write(&path, text)?;
        Ok(path)
    }

    fn compare(&self, subject: &str, cases: &str, folder: &Path) -> Result<Vec<Verdict>> {
        let cases: BTreeMap<String, Case> = toml::from_str(cases)?;
        let outcomes =
            cases.iter().map(|(name, case)| self.agree(case, folder).inspect_err(|why| eprintln!("{name}: {why:#}")));
        let agreed = outcomes.flatten().count();
        let measured = format!("{agreed} of {} cases", cases.len());
        Ok(vec![verdict(subject, "the same data, or both refuse", measured, agreed == cases.len())])
    }

    fn agree(&self, case: &Case, folder: &Path) -> Result<()> {
        let run = |program| -> Result<_> {
            let mut command = self.interpolate(program, folder);
            for (flag, name, text) in
                [(None, "file", &case.file), (Some("-o"), "ops", &case.ops), (Some("-l"), "vars", &case.vars)]
            {
                if let Some(text) = text {
                    command.args(flag).arg(self.write(name, text)?);
                }
            }
            command.args(case.args.split_whitespace()).args(case.v.iter().flat_map(|var| ["-v", var])).envs(&case.env);
            Ok(command.output()?)
        };
        let (ours, theirs) = (run(self.vmuster)?, run(self.bosh)?);
        for (name, output) in [("vmuster", &ours), ("the BOSH CLI", &theirs)] {
            let (status, complaint) = (output.status, String::from_utf8_lossy(&output.stderr));
            ensure!(status.success() != case.fails && !complaint.contains("panic"), "{name}: {status}\n{complaint}");
        }
        if !case.fails && ours.stdout != theirs.stdout {
            let (ours, theirs) = (self.normalised(&ours.stdout)?, self.normalised(&theirs.stdout)?);
            let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
            ensure!(ours == theirs, "the outputs differ, first in (ours, theirs) {difference:?}");
        }
        Ok(())
    }

    /// The BOSH CLI reads and rewrites both outputs, so that our own reader has no say in the comparison.
    fn normalised(&self, output: &[u8]) -> Result<String> {
        project::read(self.interpolate(self.bosh, self.scratch).arg(self.write("output", output)?))
    }

    /// One program starts a store. The other signs with its CA, and then both must read the same from it.
    fn share_stores(&self, subject: &str) -> Result<Vec<Verdict>> {
        const FIRST: &str = "variables:\n- {name: ca, type: certificate, options: {is_ca: true, common_name: ca}}\n\
            - {name: password, type: password}\n- {name: rsa, type: rsa}\n- {name: ssh, type: ssh}\n";
        const SECOND: &str = "- {name: leaf, type: certificate, options: {ca: ca, common_name: leaf}}\n\
            parts: [((password)), ((ca.private_key)), ((leaf.ca)), ((leaf.certificate)), ((rsa.private_key)),\n  \
            ((rsa.public_key)), ((ssh.private_key)), ((ssh.public_key)), ((ssh.public_key_fingerprint))]\n";
        let whole = [FIRST, SECOND].concat();
        for (programs, store) in [([self.vmuster, self.bosh], "ours.yml"), ([self.bosh, self.vmuster], "theirs.yml")] {
            let args = format!("--var-errs --vars-store {store}");
            for (program, text) in programs.into_iter().zip([FIRST, &whole]) {
                project::read(
                    self.interpolate(program, self.scratch).arg(self.write("file", text)?).args(args.split(' ')),
                )?;
            }
            self.agree(&Case { file: Some(whole.clone()), args, ..Case::default() }, self.scratch)?;
        }
        Ok(vec![verdict(subject, "each extends the other's store", "both ways".to_owned(), true)])
    }
}

fn verdict(subject: &str, target: &str, measured: String, is_met: bool) -> Verdict {
    Verdict { subject: subject.to_owned(), target: target.to_owned(), measured, is_met: Some(is_met) }
}
