//! Why a call failed.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("the CPI's `{method}` {cause}")]
pub struct Error {
    pub method: &'static str,
    pub cause: Cause,
}

/// None of these quotes what the CPI printed, but for the message of its error, with known secrets taken out.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("could not start: {}: {error}", path.display())]
    NotStarted { path: PathBuf, error: io::Error },
    #[error("failed with {kind}: {message}")]
    Refused {
        /// The error's type without `Bosh::Clouds::`, such as `VMNotFound`.
        kind: String,
        message: String,
        ok_to_retry: bool,
    },
    #[error("did not answer within {} s and was stopped", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("of an earlier run is still under way after {} s", .0.as_secs_f64())]
    StillRunning(Duration),
    #[error("printed more than {} MiB and was stopped", .0 >> 20)]
    TooLong(u64),
    #[error("ended without an answer ({0})")]
    Died(ExitStatus),
    #[error("gave an answer that {0}")]
    Malformed(&'static str),
    #[error("could not be followed: {0}")]
    Lost(#[from] io::Error),
}

impl Error {
    /// Whether the CPI answered with an error of this type, such as `VMNotFound`.
    pub fn is(&self, wanted: &str) -> bool {
        matches!(&self.cause, Cause::Refused { kind, .. } if kind == wanted)
    }

    /// CPIs have three ways to say so.
    pub fn is_not_implemented(&self) -> bool {
        let Cause::Refused { kind, message, .. } = &self.cause else { return false };
        kind == "NotImplemented"
            || (kind == "InvalidCall" && message.starts_with("Method is not known, got"))
            || (kind == "CloudError" && message.starts_with("Invalid Method:"))
    }

    /// Whether the CPI ran and its word on the outcome is missing.
    pub fn is_unanswered(&self) -> bool {
        !matches!(self.cause, Cause::NotStarted { .. } | Cause::Refused { .. })
    }
}
