//! The client that a provider's resources share, made on first use.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use vmuster_plugin::{Attr, Diagnostic, Event, Path};
use vmuster_vra::{Credentials, Error, Settings, parse_url};

use crate::targeting;

pub(crate) struct Connection<C> {
    /// `None` while the provider block depends on something that is not applied yet.
    settings: Option<Settings>,
    client: OnceCell<C>,
    stop: CancellationToken,
    has_planned: AtomicBool,
    has_applied: AtomicBool,
}

impl<C> Connection<C> {
    pub(crate) fn new(settings: Option<Settings>) -> Self {
        Self {
            settings,
            client: OnceCell::new(),
            stop: CancellationToken::new(),
            has_planned: false.into(),
            has_applied: false.into(),
        }
    }

    pub(crate) async fn client<F: Future<Output = Result<C, Error>>>(
        &self,
        connect: fn(Settings, CancellationToken) -> F,
    ) -> Result<&C, Error> {
        let unknown = || Error::Settings("the provider block has values that are not known until apply".into());
        let settings = self.settings.as_ref().ok_or_else(unknown)?;
        let settings = || Settings { is_targeted: targeting::is_targeted(), ..settings.clone() };
        self.client.get_or_try_init(|| connect(settings(), self.stop.clone())).await
    }

    pub(crate) fn observe(&self, event: Event) {
        match event {
            Event::Stop => self.stop.cancel(),
            Event::ChangePlanned => self.has_planned.store(true, Ordering::Relaxed),
            Event::PlannedChangeArrived => self.has_applied.store(true, Ordering::Relaxed),
            Event::Call => {}
        }
    }

    pub(crate) fn close(&self, close_client: fn(&C)) {
        self.client.get().inspect(|client| close_client(client));
        if self.has_planned.load(Ordering::Relaxed) && !self.has_applied.load(Ordering::Relaxed) {
            targeting::record_plan();
        }
    }
}

/// The settings for the server at `url`, which is the value of `argument`.
pub(crate) fn settings(
    argument: &str,
    url: &Attr<String>,
    credentials: Option<Credentials>,
    insecure: Attr<bool>,
) -> Result<Settings, Diagnostic> {
    Ok(Settings {
        url: parse_url(url.non_empty().unwrap_or_default()).map_err(|problem| refusal(argument, &problem))?,
        credentials,
        verify_tls: insecure != Attr::Known(true),
        timeout: vmuster_runtime::http::TIMEOUT,
        login_lifetime: None,
        journal: vmuster_plugin::workspace_dir(),
        is_targeted: false,
    })
}

pub(crate) fn refusal(argument: &str, problem: &str) -> Diagnostic {
    Diagnostic::error("Invalid provider settings", format!("`{argument}` {problem}.")).at(Path::attribute(argument))
}
