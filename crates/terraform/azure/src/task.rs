//! One call of the engine: its time limit, and how its failure is told.

use std::time::Duration;

use vmuster_azure::Error;
use vmuster_plugin::{Diagnostic, import_advice};
use vmuster_runtime::Mask;
use vmuster_setbacks::explain_as;

use crate::lifecycle::{Model, Step};

const LIMIT: Duration = Duration::from_hours(2);

pub(crate) struct Task {
    summary: String,
    mask: Mask,
    /// What to do about a name that is taken.
    advice: String,
}

impl Task {
    pub(crate) fn of<M: Model>(verb: &str) -> Self {
        Self { summary: format!("Cannot {verb} the {}", M::NOUN), mask: Mask::default(), advice: String::new() }
    }

    pub(crate) fn hiding(self, secrets: Vec<String>) -> Self {
        Self { mask: Mask::of(secrets), ..self }
    }

    pub(crate) fn importable(self, type_name: &str, id: &str) -> Self {
        let advice = format!(
            " Nothing shows that this resource made it, so it was left alone. {}",
            import_advice(type_name, id)
        );
        Self { advice, ..self }
    }

    pub(crate) async fn run<T>(&self, work: impl Step<T>) -> Result<T, Diagnostic> {
        let late = || Error::Unexpected("it did not finish in two hours, and Azure may still be at work".into());
        tokio::time::timeout(LIMIT, work).await.unwrap_or_else(|_| Err(late())).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &Error) -> Diagnostic {
        let mut diagnostic = explain_as(&self.summary, error, &self.mask.hide(&error.to_string(), "(hidden)"));
        if let Error::Exists(_) = error {
            diagnostic.detail += &self.advice;
        }
        diagnostic
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instance::Instance;

    #[test]
    fn an_error_that_quotes_a_secret_does_not_show_it() {
        let (password, domain_password, custom_data) = ("hunter<2".into(), "hunter3".into(), "key=1".into());
        let secrets = Instance { password, custom_data, domain_password, ..Instance::default() }.secrets();
        let quote = Error::invalid("bad: hunter&lt;2, hunter3, key=1, a2V5PTE=");
        let detail = Task::of::<Instance>("create").hiding(secrets).explain(&quote).detail;
        assert_eq!(detail, "Bad: (hidden), (hidden), (hidden), (hidden).");
    }
}
