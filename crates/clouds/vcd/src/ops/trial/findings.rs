//! What is assumed of Cloud Director, and what one server showed.
//!
//! Findings are meant to be published. They hold our own words, numbers and error codes, and never a server's text.

use std::collections::HashMap;

use crate::Error;

macro_rules! guesses {
    ($($name:ident: $question:literal => $assumed:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Guess { $($name,)* }

        impl Guess {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn question(self) -> &'static str {
                match self { $(Self::$name => $question,)* }
            }

            /// The answer that the simulator gives by default.
            pub fn assumed(self) -> &'static str {
                match self { $(Self::$name => $assumed,)* }
            }
        }
    };
}

guesses! {
    IdleLogin: "An idle login ends after" => "30 minutes",
    InlineSizes: "CPUs and memory in the request that adds a VM are" => "applied",
    InlineCustomization: "Guest customization in that request is" => "applied",
    InlineSpec: "A VmSpecSection in that request is" => "ignored",
    InlineProperties: "Guest properties in that request are" => "ignored",
    ParallelCopies: "The VMs of one request are copied" => "in parallel",
    HalfFailedBatch: "When one VM of a request fails, what stays is" => "the others, and the failed VM",
    RecomposeStartsAll: "powerOn in a recompose starts" => "every VM",
    EditsLockOneVm: "Edits to different VMs of a vApp run" => "together",
    ChildrenCarrySpec: "A vApp's body shows the VmSpecSection of its VMs" => "yes",
    EmbeddedPasswords: "A vApp's body shows the passwords of its VMs" => "no",
    DropRunningNetworks: "Removing every network of a running vApp is" => "refused",
    DeletedStatus: "Reading a deleted VM gives status" => "403",
    CopiesAtOnce: "Copies of one template that run at once" => "4 full, or 16 linked",
    MostVms: "A vApp holds at most" => "128 VMs, or more",
    InstantiateKeepsNetworks: "Networks given to an instantiate add to the template's" => "yes",
    PolicyResizesHot: "A sizing policy resizes a running VM" => "yes",
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// What the server did, and the measurement behind it if there is one.
    Seen(String, Option<String>),
    /// Why this run cannot tell.
    NotTried(String),
    /// The requests that would have told failed in this way.
    Failed(String),
}

#[derive(Debug, Default)]
pub struct Findings(HashMap<Guess, Answer>);

impl Findings {
    pub fn answer(&self, guess: Guess) -> Answer {
        let reason = match guess {
            Guess::CopiesAtOnce | Guess::MostVms => "it takes too many VMs",
            _ => "the trial stopped first",
        };
        self.0.get(&guess).cloned().unwrap_or_else(|| Answer::NotTried(reason.into()))
    }

    pub(super) fn saw(&mut self, guess: Guess, what: impl Into<String>) {
        self.0.insert(guess, Answer::Seen(what.into(), None));
    }

    pub(super) fn measured(&mut self, guess: Guess, what: &str, measurement: String) {
        self.0.insert(guess, Answer::Seen(what.into(), Some(measurement)));
    }

    pub(super) fn cannot_tell(&mut self, guess: Guess, reason: impl Into<String>) {
        self.0.insert(guess, Answer::NotTried(reason.into()));
    }

    /// Marks those of `guesses` that have no answer yet.
    pub(super) fn failed(&mut self, guesses: &[Guess], error: &Error) {
        for &guess in guesses {
            self.0.entry(guess).or_insert_with(|| Answer::Failed(anonymous(error)));
        }
    }
}

/// An error without its message, which can name hosts, users and whatever else the server likes.
pub(super) fn anonymous(error: &Error) -> String {
    if let Some(refusal) = error.refusal() {
        let is_constant = refusal.code.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let place = if matches!(error, Error::TaskFailed { .. }) { "in the task" } else { "to the request" };
        let code = format!("{} {}", refusal.status, if is_constant { &refusal.code } else { "" });
        return format!("{} {place}", code.trim_end());
    }
    match error {
        Error::Http(_) => "no reply",
        Error::Login(_) => "the login was refused",
        Error::TaskStopped { .. } => "someone stopped the task",
        Error::Unreadable(_) => "an answer that vmuster cannot read",
        _ => "the vApp is not as this step needs it",
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Refusal;

    #[test]
    fn nothing_that_a_server_wrote_is_kept_but_its_codes() {
        let refusal = |code: &str| Refusal { status: 400, code: code.into(), message: "ann on vc01.corp".into() };
        assert_eq!(anonymous(&Error::Refused(refusal("BAD_REQUEST"))), "400 BAD_REQUEST to the request");
        let failed = Error::TaskFailed { operation: "vc01".into(), refusal: refusal("vc01.corp") };
        assert_eq!(anonymous(&failed), "400 in the task");
    }
}
