//! Turns the client's errors into diagnostics that point at an argument and say what to do.

use vmuster_plugin::{Diagnostic, Diagnostics, Failed, Path, import_advice};
use vmuster_vra::{Error, Failure, Left, Subject};

const RERUN: &str = "Nothing was cancelled. Run the same command again in this directory: it waits for that request and \
                     does not send another.";

/// What an error is about.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) type_name: &'static str,
    /// The argument that limits the wait for a request.
    pub(crate) timeout: &'static str,
    /// The argument that holds each part of a wish.
    pub(crate) argument: fn(Subject) -> Option<&'static str>,
}

impl Context {
    /// `verb` completes "Cannot ... the deployment".
    pub(crate) fn explain(self, verb: &str, error: &Error) -> Diagnostics {
        let next_step = match error {
            Error::Unfinished { .. } => Some(RERUN.into()),
            Error::Unproven { id, .. } => Some(import_advice(self.type_name, id)),
            _ => None,
        };
        self.diagnostic(verb, error, next_step.as_deref())
    }

    fn diagnostic(self, verb: &str, error: &Error, next_step: Option<&str>) -> Diagnostics {
        let limit = match error {
            Error::Unfinished { .. } => Some(format!("`{}` sets how long to wait.", self.timeout)),
            Error::NoAddress(_) => Some(
                "An address from DHCP shows only after a data collection, and only if the guest's tools run. \
                 `address_timeout` sets how many minutes to wait, and 0 does not wait."
                    .into(),
            ),
            _ => None,
        };
        let argument = match error {
            Error::Invalid { subject, .. } => (self.argument)(*subject),
            _ => None,
        };
        let mut diagnostic = plain(&format!("Cannot {verb} the deployment"), error);
        diagnostic.detail.extend(limit.map(|limit| format!(" {limit}")));
        diagnostic.detail.extend(next_step.map(|step| format!("\n\n{step}")));
        diagnostic.at(argument.map(Path::attribute).unwrap_or_default()).into()
    }

    /// A failed create, with the state of whatever it left.
    pub(crate) fn not_created<D, M>(self, failure: Failure<D>, state_of: impl FnOnce(&D) -> M) -> Failed<M> {
        let Some(left) = failure.left else { return self.explain("create", &failure.error).into() };
        // The protocol does not tell a provider the resource's address, nor which engine is running.
        let name = self.type_name;
        let keep = format!(
            "The deployment exists and is in the state, marked to be replaced. To keep it, run one of these with this \
             resource's address, and apply again:\n\n  terraform untaint '{name}.NAME'\n  tofu untaint '{name}.NAME'"
        );
        Failed::with_state(state_of(&left), self.diagnostic("create", &failure.error, Some(&keep)))
    }

    /// A failed update. Only when nothing but an address is missing were the planned arguments carried out.
    pub(crate) fn not_updated<D, M>(
        self,
        failure: Failure<D>,
        [prior, planned]: [M; 2],
        show: fn(M, &D) -> M,
    ) -> Failed<M> {
        let base = if matches!(failure.error, Error::NoAddress(_)) { planned } else { prior };
        Failed {
            state: failure.left.map(|left| show(base, &left)),
            diagnostics: self.explain("update", &failure.error),
        }
    }
}

/// What a search for the deployment of an ended run tells the user.
pub(crate) fn finding(type_name: &str, search: Result<Option<Left>, Error>) -> Result<Option<String>, String> {
    let tell = |Left { id, text }| format!("{text} {}", import_advice(type_name, &id));
    Ok(search.map_err(|error| error.to_string())?.map(tell))
}

/// An error as a sentence.
pub(crate) fn plain(summary: &str, error: &Error) -> Diagnostic {
    let text = error.to_string();
    let mut detail = format!("{}.", text.trim_end().trim_end_matches('.'));
    if let Some(first) = detail.get_mut(..1).filter(|_| !text.starts_with("vRA") && !text.starts_with("http")) {
        first.make_ascii_uppercase();
    }
    Diagnostic::error(summary, detail)
}
