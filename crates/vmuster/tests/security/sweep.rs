//! Collects all that commands show or leave behind, and searches it for secrets.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use vmuster_testkit::{Outcome, Running};

use super::gateway::Gateway;

/// The part of [`PLANTED`] that no escaping for a URL, JSON or XML changes.
pub(super) const MARK: &str = "k9marked7zq";
/// A guest's password.
pub(super) const PLANTED: &str = r#"Pw<&"+/k9marked7zq"#;

/// Files and folders whose purpose is to hold the secrets of guests, by how their names begin. They must still hold no login.
const HOLDERS: [&str; 4] = ["terraform.tfstate", "state.db", "manifest.yml", "creds.yml"];

const DISK_IMAGE_BYTES: u64 = 1 << 20;

type Seen = Arc<Mutex<BTreeSet<(String, String)>>>;

pub(super) struct Sweep<'a> {
    folder: PathBuf,
    gateway: Option<&'a Gateway>,
    /// Each text, with the name of its place.
    seen: Seen,
    pub(super) logins: Vec<String>,
    pub(super) planted: Vec<String>,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(folder: &Path) -> Self {
        let (folder, planted) = (folder.canonicalize().expect("it exists"), vec![MARK.into(), "PRIVATE KEY".into()]);
        Self { folder, gateway: None, seen: Seen::default(), logins: Vec::new(), planted }
    }

    /// It also looks while each change is on its way to the cloud, when the journal has its entries.
    pub(super) fn of(folder: &Path, gateway: &'a Gateway) -> Self {
        let mut sweep = Self { gateway: Some(gateway), ..Self::new(folder) };
        let env = gateway.cloud.env();
        let is_secret = |name: &str| ["PASSWORD", "SECRET", "TOKEN"].iter().any(|end| name.ends_with(end));
        sweep.logins.extend(env.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value.clone()));
        let bundle =
            env.get("AZURE_PUBLISH_SETTINGS").and_then(|it| it.split(['"', '\'']).max_by_key(|part| part.len()));
        sweep.logins.extend(bundle.map(Into::into));
        let (folder, seen) = (sweep.folder.clone(), sweep.seen.clone());
        gateway.state().meanwhile = Some(Box::new(move || look_around(&folder, &seen)));
        sweep
    }

    pub(super) fn success(&self, outcome: Outcome) -> Result<Outcome> {
        self.note(&outcome);
        outcome.success()
    }

    pub(super) fn failure(&self, outcome: Outcome) -> Result<Outcome> {
        self.note(&outcome);
        ensure!(!outcome.status.success(), "{outcome}");
        Ok(outcome)
    }

    /// Looks around for as long as a command runs.
    pub(super) fn watch(&self, mut running: Running) -> Result<Outcome> {
        while !running.has_ended()? {
            look_around(&self.folder, &self.seen);
            std::thread::sleep(Duration::from_millis(250));
        }
        running.wait()
    }

    fn note(&self, outcome: &Outcome) {
        self.seen.lock().unwrap().insert(("output".into(), [&*outcome.stdout, &outcome.stderr].join("\n")));
        look_around(&self.folder, &self.seen);
    }

    pub(super) fn has_seen(&self, place: &str) -> bool {
        self.seen.lock().unwrap().iter().any(|(known, text)| known.contains(place) && !text.is_empty())
    }

    /// Each place that holds a secret, with the text around it.
    pub(super) fn leaks(&self) -> BTreeSet<String> {
        let tokens = self.gateway.map(|gateway| gateway.state().tokens.clone()).unwrap_or_default();
        let logins: Vec<_> = self.logins.iter().chain(&tokens).flat_map(|it| spellings(it)).collect();
        let planted: Vec<_> = self.planted.iter().flat_map(|it| spellings(it)).collect();
        let mut leaks = BTreeSet::new();
        for (place, text) in self.seen.lock().unwrap().iter() {
            let is_holder = HOLDERS.iter().any(|name| place.split('/').any(|it| it.starts_with(name)));
            for at in logins.iter().chain(planted.iter().filter(|_| !is_holder)).filter_map(|it| text.find(it)) {
                let around = text.floor_char_boundary(at.saturating_sub(150))..text.ceil_char_boundary(at + 30);
                leaks.insert(format!("{place}: {}", &text[around]));
            }
        }
        leaks
    }

    #[track_caller]
    pub(super) fn assert_clean(&self) {
        assert_eq!(self.leaks(), BTreeSet::new());
    }
}

/// As it is, in a URL, and inside base64 at each of the three offsets.
fn spellings(secret: &str) -> BTreeSet<String> {
    let inner = |offset| &secret.as_bytes()[offset..][..(secret.len() - offset) / 3 * 3];
    let encoded = (0..3).flat_map(|at| [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD].map(|it| it.encode(inner(at))));
    encoded.chain([secret.into(), url::form_urlencoded::byte_serialize(secret.as_bytes()).collect()]).collect()
}

/// The files below the folder, and the arguments of the processes that work in it.
fn look_around(folder: &Path, seen: &Seen) {
    let text = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let (mut seen, mut open) = (seen.lock().unwrap(), vec![folder.to_owned()]);
    while let Some(path) = open.pop() {
        match path.symlink_metadata() {
            Ok(it) if it.is_dir() => open.extend(entries(&path)),
            Ok(it) if it.is_file() && it.len() < DISK_IMAGE_BYTES => {
                _ = seen.insert((path.display().to_string(), text(&path)));
            }
            _ => {}
        }
    }
    let is_ours = |process: &PathBuf| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder));
    seen.extend(entries("/proc".as_ref()).filter(is_ours).map(|it| ("arguments".into(), text(&it.join("cmdline")))));
}
