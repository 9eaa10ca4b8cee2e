use vmuster_runtime::{RehearsalError, http, journal};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Rehearsal(#[from] RehearsalError),
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error("vRA refused {0}")]
    Login(String),
    /// Something other than the API answered.
    #[error(
        "{origin} answered with {what} (HTTP {status}) where the API gives JSON. \
         Check the address, and any proxy or single sign-on in front of it"
    )]
    NotApi { origin: String, status: u16, what: &'static str },
    #[error("vRA answered {status}: {message}")]
    Refused { status: u16, code: Option<u64>, message: String },
    #[error("cannot read vRA's answer: {0}")]
    Unreadable(String),
    /// What was asked for cannot be done, and was not sent.
    #[error("{message}")]
    Invalid { subject: Subject, message: String },
    /// A request ended badly.
    #[error("{request} {outcome}: {details}")]
    Unsuccessful { request: String, outcome: &'static str, details: String },
    /// We stopped waiting for a request that vRA still has in hand.
    #[error("{request} is still {}", if *awaits_approval { "waiting for approval" } else { "running" })]
    Unfinished { request: String, awaits_approval: bool },
    /// A request succeeded, or may have, and its effect is not there.
    #[error("{0}")]
    NotDone(String),
    /// Something exists that may be what was asked for, and nothing proves it. `id` imports it.
    #[error("{problem}")]
    Unproven { problem: String, id: String },
    #[error("vRA still shows no routable address for {}", .0.join(", "))]
    NoAddress(Vec<String>),
    #[error("the run was interrupted before the request was sent")]
    Interrupted,
}

/// The part of a wish that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Whole,
    Name,
    Item,
    /// The business group or the project.
    Group,
    /// The deployment's own properties, or its inputs.
    Inputs,
    Components,
    Lease,
}

impl Error {
    pub(crate) fn invalid(subject: Subject, message: impl Into<String>) -> Self {
        Self::Invalid { subject, message: message.into() }
    }

    /// The error for a name that is not among `known`.
    pub(crate) fn unknown<'a>(subject: Subject, problem: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const SHOWN: usize = 20;
        let mut known: Vec<_> = known.into_iter().map(|name| format!("{name:?}")).collect();
        known.sort();
        if known.len() > SHOWN {
            let more = known.split_off(SHOWN).len();
            known.push(format!("and {more} more"));
        }
        let choice =
            if known.is_empty() { "There are none".into() } else { format!("There are: {}", known.join(", ")) };
        Self::invalid(subject, format!("{problem}. {choice}"))
    }

    /// The error for something that is settled when a deployment is made.
    pub(crate) fn fixed(subject: Subject, what: &str) -> Self {
        let advice = "Undo the change, or apply with -replace to build the deployment again";
        Self::invalid(subject, format!("{what} cannot change once a deployment exists. {advice}"))
    }

    /// For the error of sending `what`: one that shows that vRA did not take it becomes final.
    pub(crate) fn of_sending(self, what: &str) -> Self {
        match self {
            Self::Refused { status: 400 | 403 | 404, message, .. } => {
                Self::invalid(Subject::Whole, format!("vRA refused {what}: {message}"))
            }
            other => other,
        }
    }

    pub(crate) fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } | Self::NotApi { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether vRA itself says that there is no such thing. Version 7 says it by a code, under more than one status.
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(
            self,
            Self::Refused { status: 404, .. } | Self::Refused { status: 400, code: Some(10101 | 20111 | 20116), .. }
        )
    }

    /// Whether the same request may succeed later.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::Http(http::Error::NotSent(_) | http::Error::Lost(_)))
            || matches!(self.status(), Some(409 | 429 | 500 | 502..=504))
    }

    /// Whether it is certain that no request is still under way.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self, Self::Unsuccessful { .. } | Self::Invalid { .. })
    }

    /// Whether a request that ended in this error may still have taken effect.
    pub(crate) fn is_inconclusive(&self) -> bool {
        matches!(self, Self::Http(http::Error::Lost(_)) | Self::Unreadable(_))
            || self.status().is_some_and(|status| !(300..500).contains(&status))
    }
}

/// A deployment that has to be there.
pub(crate) fn present<T>(deployment: Option<T>) -> Result<T> {
    deployment.ok_or_else(|| Error::NotDone("vRA no longer shows the deployment".into()))
}

/// A change that did not finish.
#[derive(Debug)]
pub struct Failure<T> {
    pub error: Error,
    /// The deployment as last seen, if the caller should keep it on record.
    pub left: Option<Box<T>>,
}

impl<T> Failure<T> {
    pub(crate) fn leaving(left: Option<T>, error: Error) -> Self {
        Self { error, left: left.map(Box::new) }
    }
}

impl<T, E: Into<Error>> From<E> for Failure<T> {
    fn from(error: E) -> Self {
        Self::leaving(None, error.into())
    }
}
