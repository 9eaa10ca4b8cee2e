//! A release tarball: `release.MF` and `jobs/NAME.tgz`, each of which has `job.MF`, `monit` and `templates`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader};
use std::ops::ControlFlow;
use std::path::Path;

use vmuster_document::{Node, Origin, Problem, Problems};

use super::{JobFiles, MAX_FILE_BYTES, MAX_JOB_BYTES, Release, StoredJob, is_job_name, whole_file};

/// Packages included, which are passed over.
const MAX_RELEASE_BYTES: u64 = 32 << 30;
/// For the archives of all jobs, which are kept in memory.
const MAX_KEPT_MIB: usize = 256;

pub(super) fn open(path: &Path) -> Result<Release, Problems> {
    let problem = |message: String| Problem::new(&Origin::of_file(path), message);
    let mut contents = Contents::default();
    contents.scan(path, MAX_KEPT_MIB).map_err(|error| problem(format!("cannot read this release: {error}")))?;
    let manifest = contents.manifest.ok_or_else(|| {
        problem("this archive has no `release.MF`".to_owned())
            .hint("give a tarball made by `bosh create-release`, or unpack a source archive and give its folder")
    })??;
    if let Some(job) = contents.awaited.first() {
        return Err(problem(format!("this archive lacks `jobs/{job}.tgz`, which its `release.MF` lists")).into());
    }
    let field = |key| {
        let value = manifest.get(key).and_then(Node::text);
        value.ok_or_else(|| Problem::new(&manifest.origin, format!("this release has no `{key}`")))
    };
    Ok(Release { name: field("name")?, version: Some(field("version")?), path: path.to_owned(), jobs: contents.jobs })
}

#[derive(Default)]
struct Contents {
    manifest: Option<Result<Node, Problems>>,
    jobs: BTreeMap<String, StoredJob>,
    /// The jobs that the manifest lists and that have not come yet.
    awaited: BTreeSet<String>,
}

impl Contents {
    /// Stops at the last job, as the packages that follow can be gigabytes.
    fn scan(&mut self, path: &Path, most_mib: usize) -> io::Result<()> {
        let mut kept = 0;
        vmuster_tarball::visit(BufReader::new(File::open(path)?), MAX_RELEASE_BYTES, |file| {
            let job = file.path.strip_prefix("jobs/").and_then(|name| name.strip_suffix(".tgz"));
            if let Some(job) = job.filter(|job| is_job_name(job)) {
                let archive = file.read(MAX_JOB_BYTES)?;
                kept += archive.len();
                if kept > most_mib << 20 {
                    return Err(io::Error::other(format!("its jobs are past the limit of {most_mib} MiB")));
                }
                self.awaited.remove(job);
                self.jobs.insert(job.to_owned(), StoredJob::Archive(archive));
            } else if file.path == "release.MF" {
                let manifest = Node::decode(&format!("{}/release.MF", path.display()), &file.read(MAX_FILE_BYTES)?);
                let listed = manifest.iter().filter_map(|manifest| manifest.get("jobs")?.as_list()).flatten();
                let names = listed.filter_map(|job| job.get("name")?.text());
                self.awaited = names.filter(|name| !self.jobs.contains_key(name)).collect();
                self.manifest = Some(manifest);
            }
            let is_complete = self.manifest.is_some() && self.awaited.is_empty();
            Ok(if is_complete { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }
}

pub(super) struct Job {
    name: String,
    files: BTreeMap<String, Vec<u8>>,
}

impl Job {
    pub(super) fn unpack(release: &Path, job: &str, archive: &[u8]) -> Result<Self, Problem> {
        let name = format!("{}/jobs/{job}.tgz", release.display());
        let mut files = BTreeMap::new();
        vmuster_tarball::visit(archive, MAX_JOB_BYTES, |file| {
            files.insert(file.path.to_owned(), file.read(MAX_FILE_BYTES)?);
            Ok(ControlFlow::Continue(()))
        })
        .map_err(|error| Problem::new(&whole_file(&name), format!("cannot read this job: {error}")))?;
        Ok(Self { name, files })
    }
}

impl JobFiles for Job {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Problem> {
        Ok(self.files.get(path).cloned())
    }

    fn name(&self, path: &str) -> String {
        format!("{}/{path}", self.name)
    }

    fn spec_path(&self) -> &'static str {
        "job.MF"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_archives_of_jobs_count_together() {
        let (file, job) = (tempfile::NamedTempFile::new().unwrap(), vec![0; 600_000]);
        fs_err::write(&file, vmuster_tarball::pack(&[("jobs/a.tgz", &job), ("jobs/b.tgz", &job)]).unwrap()).unwrap();
        let scan = |most_mib| Contents::default().scan(file.path(), most_mib).map_err(|error| error.to_string());
        assert_eq!([2, 1].map(scan), [Ok(()), Err("its jobs are past the limit of 1 MiB".into())]);
    }
}
