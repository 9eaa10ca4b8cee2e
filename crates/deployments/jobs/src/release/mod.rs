//! Release folders and tarballs. A job is read only if a manifest uses it.

mod folder;
mod spec;
mod tarball;
mod template;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use vmuster_document::{Origin, Problem, Problems};
use vmuster_manifest::Checksum;

pub(crate) use spec::{JobSpec, LinkSpec};
pub(crate) use template::Template;

/// For a template, a spec or a rendered file.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
/// For all the files of a job.
const MAX_JOB_BYTES: u64 = 64 << 20;

/// The releases that the user gave.
pub struct Releases(pub(crate) Vec<Release>);

pub(crate) struct Release {
    pub(crate) name: String,
    /// A folder has none.
    pub(crate) version: Option<String>,
    pub(crate) path: PathBuf,
    jobs: BTreeMap<String, StoredJob>,
}

enum StoredJob {
    Folder(PathBuf),
    Archive(Vec<u8>),
}

/// The files of one job.
trait JobFiles {
    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Problem>;

    /// What to call a file in a problem.
    fn name(&self, path: &str) -> String;

    fn spec_path(&self) -> &'static str;
}

impl Releases {
    /// Each path is a release's source folder or a tarball.
    pub fn load(paths: &[PathBuf]) -> Result<Self, Problems> {
        let mut releases: Vec<Release> = Vec::new();
        let mut problems = Problems::default();
        for path in paths {
            match Release::open(path) {
                Ok(release) => match releases.iter().find(|other| other.name == release.name) {
                    Some(other) => problems.push(
                        Problem::new(&Origin::of_file(path), format!("the release `{}` is given twice", release.name))
                            .hint(format!("keep either this or {}", other.path.display())),
                    ),
                    None => releases.push(release),
                },
                Err(found) => problems.extend(found),
            }
        }
        problems.or(Self(releases))
    }
}

impl Release {
    pub(crate) fn open(path: &Path) -> Result<Self, Problems> {
        if path.is_dir() { folder::open(path) } else { tarball::open(path) }
    }

    pub(crate) fn job_names(&self) -> impl Iterator<Item = &str> {
        self.jobs.keys().map(String::as_str)
    }

    pub(crate) fn has_job(&self, name: &str) -> bool {
        self.jobs.contains_key(name)
    }

    /// Holds it to the `sha1` that a manifest has at `origin`.
    pub(crate) fn verify(&self, checksum: &Checksum, origin: &Origin) -> Result<(), Problem> {
        let path = self.path.display();
        let fault = match File::open(&self.path).and_then(|file| checksum.matches(BufReader::new(file))) {
            Ok(true) => return Ok(()),
            Ok(false) => format!("{path} does not have this `sha1`"),
            Err(_) if self.path.is_dir() => format!("`sha1` is for a tarball, and {path} is a folder"),
            Err(error) => format!("cannot read {path} to check its `sha1`: {error}"),
        };
        Err(Problem::new(origin, fault).hint("give the tarball that the manifest means, or remove `sha1`"))
    }

    /// Reads a job that it has.
    pub(crate) fn job(&self, name: &str) -> Result<JobSpec, Problems> {
        match &self.jobs[name] {
            StoredJob::Folder(path) => JobSpec::read(name, &folder::Job(path)),
            StoredJob::Archive(archive) => JobSpec::read(name, &tarball::Job::unpack(&self.path, name, archive)?),
        }
    }
}

fn whole_file(name: &str) -> Origin {
    Origin::of_file(Path::new(name))
}

/// Whether a name can be that of a job's folder on a guest.
fn is_job_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\']) && !name.contains(char::is_control)
}
