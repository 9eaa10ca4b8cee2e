//! A release's source folder: `config/final.yml` and `jobs/NAME/{spec,monit,templates}`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use vmuster_document::{Node, Origin, Problem, Problems};

use super::{JobFiles, MAX_FILE_BYTES, Release, StoredJob, is_job_name};

pub(super) fn open(path: &Path) -> Result<Release, Problems> {
    let unreadable = |error| {
        Problem::new(&Origin::of_file(path), format!("cannot read this release's `jobs` folder: {error}"))
            .hint("give the folder that holds `jobs` and `config`, or a release tarball")
    };
    let entries = fs::read_dir(path.join("jobs")).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let jobs = entries.map_err(unreadable)?.into_iter().filter(|entry| entry.path().is_dir()).filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| is_job_name(name))?;
        Some((name, StoredJob::Folder(entry.path())))
    });
    Ok(Release { jobs: jobs.collect(), name: name(path)?, version: None, path: path.to_owned() })
}

fn name(path: &Path) -> Result<String, Problems> {
    let file = path.join("config/final.yml");
    let config = read(&file)?.map(|bytes| Node::decode(&file.display().to_string(), &bytes)).transpose()?;
    let name =
        config.and_then(|config| ["name", "final_name"].iter().find_map(|key| config.get(key).and_then(Node::text)));
    name.ok_or_else(|| {
        Problem::new(&Origin::of_file(&file), "this release has no name")
            .hint("write `name: my-release` in this file")
            .into()
    })
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Problem> {
    let problem = |message| Problem::new(&Origin::of_file(path), message);
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(file) if !file.is_file() => Err(problem("this is not a regular file".to_owned())),
        Ok(file) if file.len() > MAX_FILE_BYTES => {
            Err(problem(format!("this file is past the limit of {} MiB", MAX_FILE_BYTES >> 20)))
        }
        _ => fs::read(path).map(Some).map_err(|error| problem(format!("cannot read this file: {error}"))),
    }
}

pub(super) struct Job<'a>(pub(super) &'a Path);

impl JobFiles for Job<'_> {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Problem> {
        read(&self.0.join(path))
    }

    fn name(&self, path: &str) -> String {
        self.0.join(path).display().to_string()
    }

    fn spec_path(&self) -> &'static str {
        "spec"
    }
}
