//! Turns the client's errors into diagnostics that point at an argument and say what to do.

use vmuster_plugin::{Diagnostic, Diagnostics, Failed, Path};
use vmuster_vra::{Error, Failure, Subject};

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
        let advice = match error {
            Error::Unfinished { .. } => Some(format!(
                "Nothing was cancelled. Run the same command again in this directory: it waits for that request and \
                 does not send another. `{}` sets how long it waits.",
                self.timeout
            )),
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
        diagnostic.detail.extend(advice.map(|advice| format!("\n\n{advice}")));
        diagnostic.at(argument.map(Path::attribute).unwrap_or_default()).into()
    }

    /// A failed create, with the state of whatever it left.
    pub(crate) fn not_created<D, M>(self, failure: Failure<D>, state_of: impl FnOnce(&D) -> M) -> Failed<M> {
        let keep = |mut diagnostic: Diagnostic| {
            let name = self.type_name;
            let advice = format!(
                "\n\nThe deployment exists and is in the state, marked to be replaced. To keep it, run \
                 `terraform untaint '{name}.NAME'` or `tofu untaint '{name}.NAME'` with this resource's address, and \
                 apply again."
            );
            diagnostic.detail.push_str(&advice);
            diagnostic
        };
        let diagnostics = self.explain("create", &failure.error);
        match failure.left {
            Some(left) => {
                Failed::with_state(state_of(&left), diagnostics.into_iter().map(keep).collect::<Diagnostics>())
            }
            None => diagnostics.into(),
        }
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

/// An error as a sentence.
pub(crate) fn plain(summary: &str, error: &Error) -> Diagnostic {
    let text = error.to_string();
    let mut detail = format!("{}.", text.trim_end().trim_end_matches('.'));
    if let Some(first) = detail.get_mut(..1).filter(|_| !text.starts_with("vRA") && !text.starts_with("http")) {
        first.make_ascii_uppercase();
    }
    Diagnostic::error(summary, detail)
}
