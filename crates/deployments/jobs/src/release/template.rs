//! A job's files, and where they may go.

use std::collections::BTreeSet;
use std::sync::Arc;

use vmuster_document::{Origin, Problem};

use super::whole_file;

/// Well within what file systems and `tar` programs take.
const MAX_PATH_BYTES: usize = 255;

pub(crate) struct Template {
    /// What to call it in a problem.
    pub(crate) name: String,
    /// Under `/var/vcap/jobs`, so it starts with the job's name.
    pub(crate) destination: Arc<str>,
    pub(crate) contents: Arc<[u8]>,
    /// The same bytes as text, if they have ERB tags. Other files are copied and may be binary.
    pub(crate) erb: Option<Arc<str>>,
}

impl Template {
    pub(super) fn new(name: String, destination: &str, contents: Vec<u8>) -> Result<Self, Problem> {
        let first_line = contents.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let flaw = if destination.split('/').nth(1) != Some("bin") {
            None
        } else if first_line.starts_with(b"\xef\xbb\xbf#!")
            || [b"\xff\xfe#\0", b"\xfe\xff\0#"].iter().any(|mark| first_line.starts_with(*mark))
        {
            Some(("starts with a byte order mark", "save it as UTF-8 without one"))
        } else if first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
            Some(("has CRLF line ends", "save it with LF line ends"))
        } else {
            None
        };
        if let Some((flaw, hint)) = flaw {
            return Err(Problem::new(&whole_file(&name), format!("this script {flaw}, so it cannot run")).hint(hint));
        }
        // The second form is that of UTF-16, which is refused by name.
        let is_wide = contents.starts_with(b"\xff\xfe") || contents.starts_with(b"\xfe\xff");
        let tag: &[u8] = if is_wide { b"<\0%" } else { b"<%" };
        let has_tags = contents.windows(tag.len()).any(|window| window == tag);
        let erb = has_tags.then(|| str::from_utf8(&contents).map(Arc::<str>::from)).transpose();
        let erb =
            erb.map_err(|_| Problem::new(&whole_file(&name), "this file is not UTF-8 text").hint("save it as UTF-8"))?;
        let contents = erb.clone().map_or_else(|| contents.into(), Arc::from);
        Ok(Self { name, destination: destination.into(), contents, erb })
    }

    /// BOSH gives monit a job's `monit` and `*.monit` files.
    pub(super) fn is_for_monit(&self) -> bool {
        let parts: Vec<&str> = self.destination.split('/').collect();
        let is_statement = |line: &[u8]| line.trim_ascii().first().is_some_and(|&first| first != b'#');
        matches!(parts[..], [_, file] if file.rsplit('.').next() == Some("monit"))
            && self.contents.split(|&byte| byte == b'\n').any(is_statement)
    }
}

/// The files of a job and the folders above them.
#[derive(Default)]
pub(super) struct Destinations {
    files: BTreeSet<String>,
    folders: BTreeSet<String>,
}

impl Destinations {
    /// False if the path is taken, or one above it is a file.
    pub(super) fn claim(&mut self, path: &str) -> bool {
        let above = || path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_free = !self.folders.contains(path) && !above().any(|folder| self.files.contains(folder));
        self.folders.extend(above().map(str::to_owned));
        self.files.insert(path.to_owned()) && is_free
    }
}

/// A path that cannot leave the folder that it starts in.
pub(super) fn relative_path(written: &str, origin: &Origin) -> Result<String, Problem> {
    let parts: Vec<&str> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let is_odd = written.starts_with('/') || written.contains('\\') || written.contains(char::is_control);
    if is_odd || parts.is_empty() || parts.contains(&"..") {
        let hint = "write a relative path such as `bin/pre-start`, without `..`";
        return Err(Problem::new(origin, "this path does not stay inside the job").hint(hint));
    }
    if written.len() > MAX_PATH_BYTES {
        return Err(Problem::new(origin, format!("this path is past the limit of {MAX_PATH_BYTES} bytes")));
    }
    Ok(parts.join("/"))
}
