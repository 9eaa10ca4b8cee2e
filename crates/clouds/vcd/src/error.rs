//! What can go wrong, and which of it is worth another try.

use std::fmt;

use vmuster_runtime::{RehearsalError, http, journal};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error("no credentials were given")]
    NoCredentials,
    #[error(transparent)]
    Rehearsal(#[from] RehearsalError),
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error("Cloud Director refused the login of {0}. Check the credentials and the organization")]
    Login(String),
    #[error("Cloud Director answered: {0}")]
    Refused(Refusal),
    #[error("the task {operation} failed: {refusal}")]
    TaskFailed { operation: String, refusal: Refusal },
    #[error("the task {operation} was {ending} in Cloud Director")]
    TaskStopped { operation: String, ending: &'static str },
    #[error("cannot read the answer of Cloud Director: {0}")]
    Unreadable(String),
    /// Something that the caller named is missing or does not fit.
    #[error("{problem}")]
    Invalid { subject: Subject, problem: String },
    /// The name belongs to something that is not provably ours.
    #[error("{kind} named {name:?} already exists in {place}")]
    NameTaken { kind: &'static str, name: String, place: String },
    #[error("VM {vm:?} already has a disk at {slot}, with the id {id}")]
    SlotTaken { vm: String, slot: crate::DiskSlot, id: String },
    /// The caller's records should hold this VM, but it has not said so.
    #[error("an earlier apply made the VM {0} under this name, and this run has not seen it in the state")]
    Unconfirmed(crate::VmId),
    #[error("Cloud Director reported success, but did not apply {0}")]
    NotApplied(String),
    #[error("changing {0} needs the VM to be powered off, which is not allowed for this VM")]
    PowerOffForbidden(String),
    #[error("it holds VMs that are not managed here: {0}")]
    UnmanagedVms(String),
    /// The thing is in a condition that the operation cannot get it out of.
    #[error("{0}")]
    Stuck(String),
    #[error("the run was interrupted first")]
    Interrupted,
}

/// Which of the caller's inputs an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Name,
    Org,
    Vdc,
    Vapp,
    Catalog,
    Template,
    TemplateVm,
    OrgNetwork,
    /// A setting that has this name wherever it is set.
    Argument(&'static str),
    /// One of a VM's own disks.
    Disk,
    /// The NIC at this position.
    Nic(usize),
}

/// An `Error` element, from a reply or from a failed task. Messages may be translated, so decisions use the codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.message, format!("{} {}", self.status, self.code).trim_end())
    }
}

impl Error {
    pub(crate) fn invalid(subject: Subject, problem: impl Into<String>) -> Self {
        Self::Invalid { subject, problem: problem.into() }
    }

    pub(crate) fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) | Self::TaskFailed { refusal, .. } => Some(refusal),
            _ => None,
        }
    }

    pub(crate) fn has_code(&self, code: &str) -> bool {
        self.refusal().is_some_and(|refusal| refusal.code == code)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.has_code("BUSY_ENTITY")
    }

    /// Whether a request may succeed later. It may also have taken effect, so look before repeating a change.
    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Http(error) => matches!(error, http::Error::NotSent(_) | http::Error::Lost(_)),
            Self::Refused(refusal) if matches!(refusal.status, 429 | 500 | 502..=504) => true,
            _ => self.is_busy(),
        }
    }

    /// Whether a task failed for a reason that is often only contention on the server.
    pub(crate) fn is_internal_task_failure(&self) -> bool {
        matches!(self, Self::TaskFailed { refusal, .. } if refusal.status >= 500)
    }

    /// Whether something whose creation failed is worth making once more.
    pub(crate) fn may_pass(&self) -> bool {
        self.is_internal_task_failure() || matches!(self, Self::Stuck(_))
    }

    /// How Cloud Director answers for a deleted entity, and also for one that the user may not see.
    /// A bare 403 or 404 has no code and comes from something in between, so it says nothing about the entity.
    pub(crate) fn is_invisible(&self) -> bool {
        matches!(self, Self::Refused(refusal) if matches!(refusal.status, 403 | 404) && !refusal.code.is_empty())
    }

    /// Takes secrets out of a message in which the server quoted the request.
    pub(crate) fn redacted(mut self, secrets: &[&str]) -> Self {
        if let Self::Refused(refusal) | Self::TaskFailed { refusal, .. } = &mut self {
            for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
                refusal.message = refusal.message.replace(secret, "(secret)");
            }
        }
        self
    }
}

/// A failed change, with the thing as it was last seen if it exists.
#[derive(Debug)]
pub struct Failure<T> {
    pub error: Error,
    pub left: Option<Box<T>>,
}

impl<T> Failure<T> {
    pub(crate) fn leaving(error: Error, left: Option<T>) -> Self {
        Self { error, left: left.map(Box::new) }
    }
}

impl<T> From<Error> for Failure<T> {
    fn from(error: Error) -> Self {
        Self { error, left: None }
    }
}

pub type Outcome<T> = Result<T, Failure<T>>;

/// `"a", "b"`, for messages that say what there is to choose from.
pub(crate) fn choices<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let mut names: Vec<_> = names.into_iter().take(SHOWN + 1).map(|name| format!("{name:?}")).collect();
    if let Some(extra) = names.get_mut(SHOWN) {
        *extra = "and more".into();
    }
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
