//! Under `vmuster rehearse`, tells the simulator what a configuration names, so that it can make up what it lacks.

use std::convert::Infallible;
use std::sync::LazyLock;

use reqwest::Method;
use serde::Serialize;
use url::Url;

use crate::Memo;
use crate::http::Pool;

/// Where the simulator takes such news. Only `vmuster rehearse` sets it.
static CONTROL: LazyLock<Option<Url>> =
    LazyLock::new(|| std::env::var("VMUSTER_SIM_WANTED").ok().filter(|_| crate::is_simulated())?.parse().ok());

static TOLD: LazyLock<Memo<String, (), Infallible>> = LazyLock::new(Memo::default);

/// Whether this process is part of a `vmuster rehearse`.
pub fn is_improvising() -> bool {
    CONTROL.is_some()
}

/// Something that the configuration takes to exist, by its name or its id.
#[derive(Debug, Default, Serialize)]
pub struct Wanted<'a> {
    pub kind: &'a str,
    pub name: Option<&'a str>,
    pub id: Option<String>,
    /// The name or id of what holds it.
    pub within: Option<&'a str>,
    /// What it must hold, such as a template's VMs.
    pub parts: Vec<&'a str>,
    pub version: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    pub fn named(kind: &'a str, name: &'a str) -> Self {
        Self { kind, name: Some(name), ..Self::default() }
    }

    pub fn with_id(kind: &'a str, id: &impl ToString) -> Self {
        Self { kind, id: Some(id.to_string()), ..Self::default() }
    }

    pub fn within(self, holder: &'a str) -> Self {
        Self { within: Some(holder), ..self }
    }

    pub fn holding(self, parts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Call this before the look-up. It does nothing outside a rehearsal, and never fails: the look-up will.
    pub async fn improvise(self) {
        self.improvise_then(|| ()).await;
    }

    /// Likewise, where earlier answers that are now out of date must be forgotten.
    pub async fn improvise_then(self, forget: impl FnOnce()) {
        let Some(control) = &*CONTROL else { return };
        let body = serde_json::to_string(&self).expect("it is only text");
        let tell = async {
            if let Ok(client) = Pool::plain().map(|pool| pool.client(control)) {
                _ = client.send(client.request(Method::POST, control.clone()).body(body.clone())).await;
            }
            forget();
            Ok(())
        };
        let Ok(()) = Box::pin(TOLD.get(&body, tell)).await;
    }
}
