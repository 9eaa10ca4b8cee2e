//! Remembers creates from before they are sent until the state holds their result.
//!
//! Each entry is one JSON file, replaced atomically. It names the run that owns it, and a run holds a lock on a file of
//! its own for as long as it lives. The system frees that lock on any death, so a later run can tell which entries it
//! may take over. Entries hold no secret.

mod leftover;

use std::collections::HashMap;
use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fs_err::File;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

pub use self::leftover::{Label, Leftover, Trace};
use crate::lock;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("another resource of this run, or another run, is creating it")]
    Held,
    #[error("cannot use the journal of unfinished creates: {0}")]
    Io(Arc<io::Error>),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    key: String,
    owner: Uuid,
    /// The id of the thing made, once known.
    id: Option<String>,
    /// What proves that a thing found later was made for this entry.
    evidence: T,
    /// Whether its run returned the thing to its caller, and then ended in good order.
    #[serde(default)]
    delivered: bool,
    /// Present if the user is to be told when no run takes the entry up.
    label: Option<Label>,
    /// The id of what a search found, and could not prove.
    suspect: Option<String>,
}

impl<T> Entry<T> {
    fn new(key: String, owner: Uuid, evidence: T) -> Self {
        Self { key, owner, id: None, evidence, delivered: false, label: None, suspect: None }
    }
}

/// The entries of one endpoint. Nothing is written until the first claim.
#[derive(Clone, Debug)]
pub struct Journal(Arc<Folder>, Option<Arc<Label>>);

#[derive(Debug)]
struct Folder {
    path: PathBuf,
    run: Uuid,
    alive: Mutex<Option<File>>,
    /// The key of each id that an entry made. The folder is read once, when it is first needed.
    keys: Mutex<Option<HashMap<String, String>>>,
    /// The keys that earlier runs left for each kind of interchangeable thing. These too are read once.
    leftovers: Mutex<Option<HashMap<String, Vec<String>>>>,
    /// The ids that this run has returned to its caller.
    delivered: Mutex<Vec<String>>,
}

/// This run's sole right to create what a key names. Dropping it keeps the entry, as a crash would.
#[derive(Debug)]
pub struct Claim<T> {
    journal: Journal,
    key: String,
    pub id: Option<String>,
    pub evidence: T,
    /// Whether the entry was taken over from a run that has ended.
    pub inherited: bool,
    /// Whether that run delivered the thing, so that the state may hold it after all. See [`Journal::close_in_doubt`].
    pub delivered: bool,
}

impl Journal {
    pub fn new(root: &Path, endpoint: &str) -> Self {
        Self(Arc::new(Folder::new(root.join(file_name(endpoint)))), None)
    }

    /// Takes over the entry that an ended run left for `key`, or else records a new one with `evidence`.
    pub async fn claim<T>(&self, key: String, evidence: T) -> Result<Claim<T>, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let journal = self.clone();
        self.blocking(move |folder| {
            let _exclusive = folder.enter()?;
            match folder.read::<T>(&key)? {
                Some(entry) if folder.is_alive(entry.owner)? => Err(Error::Held),
                earlier => journal.take(earlier, key, evidence),
            }
        })
        .await
    }

    /// As [`claim`](Self::claim), for things that have no name: all those of one `kind` are interchangeable.
    pub async fn claim_any<T>(&self, kind: String, evidence: T) -> Result<Claim<T>, Error>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let journal = self.clone();
        self.blocking(move |folder| {
            let _exclusive = folder.enter()?;
            journal.take(folder.leftover(&kind)?, format!("{kind}#{}", Uuid::new_v4()), evidence)
        })
        .await
    }

    fn take<T: Serialize>(self, earlier: Option<Entry<T>>, key: String, evidence: T) -> Result<Claim<T>, Error> {
        let (owner, inherited) = (self.0.run, earlier.is_some());
        let label = self.1.as_deref().cloned();
        let entry = Entry { owner, label, suspect: None, ..earlier.unwrap_or(Entry::new(key, owner, evidence)) };
        self.0.write(&entry)?;
        let Entry { key, id, evidence, delivered, .. } = entry;
        Ok(Claim { journal: self, key, id, evidence, inherited, delivered })
    }

    /// Stores what is left to do of a change in several steps, over any earlier note. A note is no run's own.
    pub async fn note<T: Serialize + Send + 'static>(&self, key: String, evidence: T) -> Result<(), Error> {
        self.blocking(move |folder| {
            let _exclusive = folder.enter()?;
            Ok(folder.write(&Entry::new(key, Uuid::nil(), evidence))?)
        })
        .await
    }

    /// What [`note`](Self::note) stored under `key`, in this run or an earlier one.
    pub async fn noted<T: DeserializeOwned + Send + 'static>(&self, key: String) -> Result<Option<T>, Error> {
        self.blocking(move |folder| Ok(folder.read(&key)?.map(|entry| entry.evidence))).await
    }

    /// Drops a note, if there is one.
    pub async fn forget(&self, key: String) -> Result<(), Error> {
        self.blocking(move |folder| match fs_err::remove_file(folder.entry_path(&key)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        })
        .await
    }

    /// Notes that `id` is on its way into the state.
    pub fn deliver(&self, id: String) {
        lock(&self.0.delivered).push(id);
    }

    /// Settles every id that was delivered. Call it when the run ends in good order.
    pub fn close(&self) {
        for id in std::mem::take(&mut *lock(&self.0.delivered)) {
            let _ = self.0.settle(&id);
        }
    }

    /// As `close`, but the entries stay, marked as delivered, until they are settled.
    ///
    /// An engine ends its providers before it stores its state, and can be killed in between. So a later run that has
    /// not seen such an id cannot tell whether the state lost it, or was only read in part.
    pub fn close_in_doubt(&self) {
        for id in std::mem::take(&mut *lock(&self.0.delivered)) {
            let _ = self.0.with_entry_of(&id, |entry| self.0.write(&Entry { delivered: true, ..entry }));
        }
    }

    /// Drops the entry that made `id`. Call it once the state is known to hold that id.
    ///
    /// A failure is not reported: the entry is tried again at the next refresh, and can only ever match that id.
    pub async fn settle(&self, id: String) {
        let _ = self.blocking(move |folder| Ok(folder.settle(&id)?)).await;
    }

    async fn blocking<R: Send + 'static>(
        &self,
        work: impl FnOnce(&Folder) -> Result<R, Error> + Send + 'static,
    ) -> Result<R, Error> {
        // One at a time, so that thousands of callers do not become thousands of threads.
        static DISK: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _disk = DISK.lock().await;
        let folder = self.0.clone();
        tokio::task::spawn_blocking(move || work(&folder)).await.map_err(io::Error::other)?
    }
}

impl<T: Serialize + Clone + Send + 'static> Claim<T> {
    /// Stores the present `id` and `evidence`.
    pub async fn save(&self) -> Result<(), Error> {
        let entry = self.entry(self.journal.0.run);
        self.journal.blocking(move |folder| Ok(folder.write(&entry)?)).await
    }

    /// Gives an entry of [`Journal::claim_any`] to the next that claims its kind, even in this run.
    ///
    /// Call it when a request may or may not have made something. What that next one makes then cannot be taken for it.
    pub async fn pass_on(self) {
        let entry = self.entry(Uuid::nil());
        let _ = self.journal.blocking(move |folder| Ok(folder.leave(entry)?)).await;
    }

    fn entry(&self, owner: Uuid) -> Entry<T> {
        let Self { key, id, evidence, delivered, .. } = self;
        let label = self.journal.1.as_deref().cloned();
        Entry { id: id.clone(), delivered: *delivered, label, ..Entry::new(key.clone(), owner, evidence.clone()) }
    }

    /// Drops the entry, when it is certain that nothing made for it exists. One that stays by mistake matches nothing.
    pub async fn abandon(&self) {
        let key = self.key.clone();
        let _ = self.journal.blocking(move |folder| Ok(fs_err::remove_file(folder.entry_path(&key))?)).await;
    }
}

impl Folder {
    fn new(path: PathBuf) -> Self {
        Self {
            path,
            run: Uuid::new_v4(),
            alive: Mutex::default(),
            keys: Mutex::default(),
            leftovers: Mutex::default(),
            delivered: Mutex::default(),
        }
    }

    fn entry_path(&self, key: &str) -> PathBuf {
        self.path.join(file_name(key)).with_extension("json")
    }

    fn run_path(&self, run: Uuid) -> PathBuf {
        self.path.join(run.to_string()).with_extension("run")
    }

    /// Keeps other processes out until the file is dropped.
    fn exclusive(&self) -> io::Result<File> {
        let file = File::create(self.path.join("lock"))?;
        file.file().lock()?;
        Ok(file)
    }

    /// As `exclusive`, and the first time also marks this run as alive and clears the marks of ended runs.
    fn enter(&self) -> io::Result<File> {
        fs_err::create_dir_all(&self.path)?;
        let exclusive = self.exclusive()?;
        let mut alive = lock(&self.alive);
        if alive.is_none() {
            for file in fs_err::read_dir(&self.path)? {
                let path = file?.path();
                if path.extension().is_some_and(|extension| extension == "run") && !is_locked(&path)? {
                    fs_err::remove_file(path)?;
                }
            }
            let file = File::create(self.run_path(self.run))?;
            file.file().lock()?;
            *alive = Some(file);
        }
        Ok(exclusive)
    }

    fn is_alive(&self, run: Uuid) -> io::Result<bool> {
        is_locked(&self.run_path(run))
    }

    fn read<T: DeserializeOwned>(&self, key: &str) -> io::Result<Option<Entry<T>>> {
        read_entry(&self.entry_path(key))
    }

    fn entries<T: DeserializeOwned>(&self) -> impl Iterator<Item = io::Result<Entry<T>>> {
        let files = std::fs::read_dir(&self.path).into_iter().flatten().flatten().map(|file| file.path());
        let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        files.filter_map(|path| read_entry(&path).transpose())
    }

    /// An entry of this kind that an ended run left.
    fn leftover<T: DeserializeOwned>(&self, kind: &str) -> io::Result<Option<Entry<T>>> {
        let mut leftovers = lock(&self.leftovers);
        if leftovers.is_none() {
            let mut by_kind = HashMap::<_, Vec<_>>::new();
            let mut entries = self.entries::<IgnoredAny>().collect::<io::Result<Vec<_>>>()?;
            // Those that are known to have made something are handed out first.
            entries.sort_by_key(|entry| entry.id.is_some());
            for Entry { key, .. } in entries {
                if let Some((kind, _)) = key.rsplit_once('#') {
                    by_kind.entry(kind.to_owned()).or_default().push(key);
                }
            }
            *leftovers = Some(by_kind);
        }
        while let Some(key) = leftovers.as_mut().and_then(|by_kind| by_kind.get_mut(kind)?.pop()) {
            if let Some(entry) = self.read::<T>(&key)?
                && !self.is_alive(entry.owner)?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn leave<T: Serialize>(&self, entry: Entry<T>) -> io::Result<()> {
        self.write(&entry)?;
        if let Some((by_kind, (kind, _))) = lock(&self.leftovers).as_mut().zip(entry.key.rsplit_once('#')) {
            by_kind.entry(kind.to_owned()).or_default().push(entry.key);
        }
        Ok(())
    }

    fn settle(&self, id: &str) -> io::Result<()> {
        self.with_entry_of(id, |entry| fs_err::remove_file(self.entry_path(&entry.key)))?;
        // Where the id is known beforehand, it is also the key. A create that is not known to have made anything keeps its
        // evidence, but what it may make is no leftover.
        if self.entry_path(id).exists() {
            let _exclusive = self.exclusive()?;
            if let Some(entry) = self.read::<Value>(id)?.filter(|entry| entry.label.is_some())
                && !self.is_alive(entry.owner)?
            {
                self.write(&Entry { label: None, ..entry })?;
            }
        }
        Ok(())
    }

    fn with_entry_of(&self, id: &str, work: impl FnOnce(Entry<Value>) -> io::Result<()>) -> io::Result<()> {
        let scan = || self.entries::<IgnoredAny>().flatten().filter_map(|entry| Some((entry.id?, entry.key))).collect();
        let Some(key) = lock(&self.keys).get_or_insert_with(scan).remove(id) else { return Ok(()) };
        let _exclusive = self.exclusive()?;
        self.read(&key)?.filter(|entry| entry.id.as_deref() == Some(id)).map_or(Ok(()), work)
    }

    fn write<T: Serialize>(&self, entry: &Entry<T>) -> io::Result<()> {
        let path = self.entry_path(&entry.key);
        let draft = path.with_extension("draft");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec(entry)?)?;
        file.sync_data()?;
        if let Some((keys, id)) = lock(&self.keys).as_mut().zip(entry.id.as_ref()) {
            keys.insert(id.clone(), entry.key.clone());
        }
        fs_err::rename(draft, path)
    }
}

fn read_entry<T: DeserializeOwned>(path: &Path) -> io::Result<Option<Entry<T>>> {
    match fs_err::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes?)
            .map_err(|cause| io::Error::other(format!("{} is damaged ({cause}); delete it", path.display()))),
    }
}

fn is_locked(path: &Path) -> io::Result<bool> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        file => match file?.file().try_lock() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        },
    }
}

/// A name that is safe on every file system, whatever the text.
fn file_name(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "vm/../R&D <é>";

    async fn leave_entry(root: &Path) {
        let mut claim = Journal::new(root, "cloud").claim(KEY.into(), 7).await.unwrap();
        claim.id = Some("made".into());
        claim.save().await.unwrap();
    }

    #[tokio::test]
    async fn a_later_run_inherits_the_evidence_of_an_ended_one() {
        let root = tempfile::tempdir().unwrap();
        leave_entry(root.path()).await;
        let claim = Journal::new(root.path(), "cloud").claim(KEY.into(), 8).await.unwrap();
        assert_eq!((claim.inherited, claim.evidence, claim.id.as_deref()), (true, 7, Some("made")));
        assert!(!Journal::new(root.path(), "another cloud").claim(KEY.into(), 8).await.unwrap().inherited);
    }

    #[tokio::test]
    async fn an_entry_of_a_living_run_is_given_to_no_one() {
        let root = tempfile::tempdir().unwrap();
        let (first, second) = (Journal::new(root.path(), "cloud"), Journal::new(root.path(), "cloud"));
        let claim = first.claim(KEY.into(), 1).await.unwrap();
        assert!(matches!(first.claim(KEY.into(), 2).await, Err(Error::Held)));
        assert!(matches!(second.claim(KEY.into(), 2).await, Err(Error::Held)));
        claim.abandon().await;
        assert_eq!(second.claim(KEY.into(), 2).await.unwrap().evidence, 2);
    }

    #[tokio::test]
    async fn only_its_own_id_settles_an_entry() {
        for (id, stays) in [("other", true), ("made", false)] {
            let root = tempfile::tempdir().unwrap();
            leave_entry(root.path()).await;
            let journal = Journal::new(root.path(), "cloud");
            journal.settle(id.into()).await;
            assert_eq!(journal.claim(KEY.into(), 8).await.unwrap().inherited, stays);
        }
    }

    #[tokio::test]
    async fn each_nameless_entry_is_inherited_once_unless_its_run_delivered_it_and_closed() {
        let root = tempfile::tempdir().unwrap();
        let first = Journal::new(root.path(), "cloud");
        for id in ["lost", "delivered"] {
            let mut claim = first.claim_any(KEY.into(), ()).await.unwrap();
            claim.id = Some(id.into());
            claim.save().await.unwrap();
        }
        first.deliver("delivered".into());
        first.close();
        drop(first);
        let second = Journal::new(root.path(), "cloud");
        assert!(!second.claim_any("another kind".into(), ()).await.unwrap().inherited);
        assert_eq!(second.claim_any(KEY.into(), ()).await.unwrap().id.as_deref(), Some("lost"));
        assert!(!second.claim_any(KEY.into(), ()).await.unwrap().inherited);
    }

    #[tokio::test]
    async fn an_entry_closed_in_doubt_says_so_until_it_is_settled() {
        let root = tempfile::tempdir().unwrap();
        let next_claim = async || Journal::new(root.path(), "cloud").claim_any(KEY.into(), 8).await.unwrap();
        let mut claim = next_claim().await;
        (claim.id, claim.evidence) = (Some("made".into()), 7);
        claim.save().await.unwrap();
        claim.journal.deliver("made".into());
        claim.journal.close_in_doubt();
        drop(claim);
        for _ in 0..2 {
            let claim = next_claim().await;
            assert_eq!((claim.delivered, claim.evidence), (true, 7));
        }
        Journal::new(root.path(), "cloud").settle("made".into()).await;
        assert!(!next_claim().await.inherited);
    }

    #[tokio::test]
    async fn an_entry_that_is_passed_on_goes_to_one_other_claim() {
        let root = tempfile::tempdir().unwrap();
        let journal = Journal::new(root.path(), "cloud");
        journal.claim_any(KEY.into(), 1).await.unwrap().pass_on().await;
        for evidence in [1, 2] {
            assert_eq!(journal.claim_any(KEY.into(), 2).await.unwrap().evidence, evidence);
        }
    }

    #[tokio::test]
    async fn a_run_that_creates_nothing_writes_nothing() {
        let root = tempfile::tempdir().unwrap();
        Journal::new(root.path(), "cloud").settle("made".into()).await;
        assert_eq!(fs_err::read_dir(root.path()).unwrap().count(), 0);
    }
}
