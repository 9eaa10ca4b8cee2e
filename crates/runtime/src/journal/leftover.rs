//! The creates of ended runs, listed so that the user can be told of those that no run takes up.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::{Entry, Folder, Journal, file_name};

/// How long after its request a thing may first show.
const LATEST_SHOWING: Duration = Duration::from_hours(1);

/// What a create makes. It holds no secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    pub cloud: String,
    /// For the user, such as `the deployment "web"`.
    pub text: String,
    /// What a client needs to look for it.
    pub place: Value,
}

/// A labelled entry whose run has ended without having delivered it.
#[derive(Clone, Debug)]
pub struct Leftover {
    pub label: Label,
    pub id: Option<String>,
    pub file: PathBuf,
    suspect: Option<String>,
    traced: OnceLock<String>,
    key: String,
    owner: Uuid,
    evidence: Value,
}

/// What a search for a leftover found, with the id that a state would have for it.
#[derive(Clone, Debug)]
pub enum Trace {
    Nothing,
    Proven(String),
    Likely(String),
}

impl Trace {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Nothing => None,
            Self::Proven(id) | Self::Likely(id) => Some(id),
        }
    }
}

impl Leftover {
    /// Those of one cloud, at any endpoint, in the order of their labels. What cannot be read is passed over.
    pub fn all(root: &Path, cloud: &str) -> Vec<Self> {
        let paths = std::fs::read_dir(root).into_iter().flatten().flatten().map(|folder| folder.path());
        let folders = paths.filter(|path| path.join("lock").exists()).map(Folder::new);
        let mut all: Vec<_> = folders.flat_map(|folder| Self::in_folder(&folder, cloud)).flatten().collect();
        all.sort_by(|a, b| (&a.label.text, &a.key).cmp(&(&b.label.text, &b.key)));
        all
    }

    fn in_folder(folder: &Folder, cloud: &str) -> io::Result<Vec<Self>> {
        // To ask whether a run is alive takes its lock, which another asker would take for a sign of life.
        let _exclusive = folder.exclusive()?;
        let mut left = Vec::new();
        for Entry { key, owner, id, evidence, delivered, label, suspect } in folder.entries().flatten() {
            if let Some(label) = label.filter(|label| label.cloud == cloud && !delivered)
                && !folder.is_alive(owner)?
            {
                let (file, traced) = (folder.entry_path(&key), OnceLock::new());
                left.push(Self { label, id, file, suspect, traced, key, owner, evidence });
            }
        }
        Ok(left)
    }

    /// Stands for the entry until a run takes it over.
    pub fn token(&self) -> String {
        format!("{} {}", file_name(&self.key), self.owner)
    }

    /// A state that holds this id holds the thing.
    pub fn likely_id(&self) -> Option<&str> {
        self.id.as_ref().or(self.traced.get()).or(self.suspect.as_ref()).map(String::as_str)
    }

    /// The sentence that tells the user of it. `more` follows the label.
    pub fn sentence(&self, trace: &Trace, more: &str) -> String {
        let verb = if matches!(trace, Trace::Proven(_)) { "left" } else { "may have left" };
        format!("It {verb} {}{more}.", self.label.text)
    }

    fn may_yet_show(&self) -> bool {
        let age = std::fs::metadata(&self.file).ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        self.likely_id().is_none() && age.is_none_or(|age| age < LATEST_SHOWING)
    }

    pub fn evidence<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.evidence).ok()
    }
}

impl Journal {
    /// The same journal, whose claims are [leftovers](Leftover) if their run does not finish them.
    pub fn labelled(&self, label: Label) -> Self {
        Self(self.0.clone(), Some(Arc::new(label)))
    }

    /// The label's place, if the leftover is of this endpoint.
    pub fn place_of<T: DeserializeOwned>(&self, leftover: &Leftover) -> Option<T> {
        T::deserialize(&leftover.label.place).ok().filter(|_| leftover.file.parent() == Some(&self.0.path))
    }

    /// Records what a search found. What is gone is a leftover no more, but its evidence stays.
    pub async fn conclude(&self, leftover: &Leftover, trace: &Trace) {
        if trace.id().map_or_else(|| leftover.may_yet_show(), |id| leftover.likely_id() == Some(id)) {
            return;
        }
        trace.id().inspect(|id| _ = leftover.traced.set((*id).into()));
        let (key, owner, trace) = (leftover.key.clone(), leftover.owner, trace.clone());
        let conclude = move |folder: &Folder| {
            let _exclusive = folder.exclusive()?;
            let Some(entry) = folder.read::<Value>(&key)?.filter(|entry| entry.owner == owner) else { return Ok(()) };
            Ok(folder.write(&match trace {
                Trace::Nothing => Entry { label: None, ..entry },
                Trace::Proven(id) => Entry { id: Some(id), ..entry },
                Trace::Likely(id) => Entry { suspect: Some(id), ..entry },
            })?)
        };
        // The next run searches again.
        let _ = self.blocking(conclude).await;
    }
}
