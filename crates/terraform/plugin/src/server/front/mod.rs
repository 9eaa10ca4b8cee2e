//! Stands in front of an official provider: serves what we can, and passes the rest to it unchanged.
//!
//! | Module | Its job |
//! |---|---|
//! | `catalog`, `fit`, `widened` | The official schemas, and how our types fit them |
//! | `settings` | The provider block, for us and for the child |
//! | `routing` | Who answers a call about a resource or a data source |
//! | `forwarding` | Calls that the child answers |

mod catalog;
mod fit;
mod forwarding;
mod routing;
mod settings;
mod widened;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use catalog::Catalog;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use settings::Settings;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use vmuster_runtime::Rehearsal;

use super::isolation::isolated;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::environment::Environment;
use crate::message::{diagnostics_field, field, with_diagnostics, with_field};
use crate::model::Block;
use crate::official::{Failure, Messages, Official, Variables};
use crate::provider::{Event, StandIn};

/// The gRPC service.
pub(crate) struct FrontService<P>(Arc<Lazy<P>>);

/// The work of starting waits for the first call, whose answer can tell the user what went wrong.
struct Lazy<P> {
    path: PathBuf,
    front: OnceCell<Result<Front<P>, Failure>>,
}

struct Front<P> {
    catalog: Catalog<P>,
    official: Official,
    is_rehearsal: bool,
    settings: OnceLock<Settings>,
    child_introduced: OnceCell<Result<(), Failure>>,
    child_configured: OnceCell<Result<(), Failure>>,
    /// What the child said of its provider block, until a call shows it.
    child_warnings: Mutex<Diagnostics>,
    stopped: CancellationToken,
}

impl<P: StandIn> FrontService<P> {
    pub(crate) fn new(official: PathBuf) -> Self {
        Self(Arc::new(Lazy { path: official, front: OnceCell::new() }))
    }

    pub(crate) fn answer(&self, method: String, request: Bytes) -> BoxFuture<'static, Result<Messages, Status>> {
        Box::pin(self.0.clone().answer(method, request))
    }

    pub(crate) async fn close(&self) {
        if let Some(Ok(front)) = self.0.front.get() {
            front.catalog.server.close();
            front.official.end().await;
        }
    }
}

impl<P: StandIn> Lazy<P> {
    async fn answer(self: Arc<Self>, method: String, request: Bytes) -> Result<Messages, Status> {
        let (name, sent) = (method.clone(), request.clone());
        let outcome = isolated(async move {
            let front = self.front.get_or_init(|| Front::start(self.path.clone())).await;
            Ok(match front {
                Ok(front) => front.answer(&method, request).await,
                Err(failure) => Err(failure.clone()),
            })
        });
        match outcome.await.unwrap_or_else(|diagnostics| Err(diagnostics.into())) {
            Ok(messages) => Ok(messages),
            Err(Failure::Status(status)) => Err(status),
            Err(Failure::Explained(diagnostics)) => refusal(&name, &sent, diagnostics).map(only),
        }
    }
}

impl<P: StandIn> Front<P> {
    async fn start(path: PathBuf) -> Result<Self, Failure> {
        let rehearsal = Rehearsal::discover().await;
        let rehearsal = rehearsal.map_err(|cause| Diagnostic::error("No simulator", format!("{cause}.")))?;
        let variables = rehearsal.as_ref().map(simulator_variables::<P>).transpose()?.unwrap_or_default();
        // An argument that the old SDK finds in the environment is optional in its schema.
        let variables_of_block = P::Config::declaration().fields.iter().filter_map(|field| field.env);
        let is_set = |name: &&str| {
            let value = variables.get(std::ffi::OsStr::new(name)).cloned().unwrap_or_else(|| std::env::var_os(name));
            value.is_some_and(|value| !value.is_empty())
        };
        let variant = variables_of_block.filter(is_set).collect::<Vec<_>>().join(" ");

        let official = Official::new(path, variables);
        Ok(Self {
            catalog: Catalog::new(Environment::of_process(), official.schemas(&variant).await?),
            official,
            is_rehearsal: rehearsal.is_some(),
            settings: OnceLock::new(),
            child_introduced: OnceCell::new(),
            child_configured: OnceCell::new(),
            child_warnings: Mutex::default(),
            stopped: CancellationToken::new(),
        })
    }

    async fn answer(&self, method: &str, request: Bytes) -> Result<Messages, Failure> {
        let answer = match method {
            "GetSchema" => self.catalog.advertised(),
            "GetResourceIdentitySchemas" => self.catalog.official.identities.clone(),
            "PrepareProviderConfig" => self.prepare(request).await?,
            "Configure" => self.configure(request).await?,
            "Stop" => {
                self.stopped.cancel();
                self.catalog.server.observe(Event::Stop);
                self.official.stop().await;
                Bytes::new()
            }
            _ if diagnostics_field(method).is_some() => self.route(method, request).await?,
            _ => {
                let slot = self.ready_slot().await?;
                return self.official.stream(slot, method, request).await;
            }
        };
        Ok(only(answer))
    }
}

/// Takes every variable of the cloud from the child, and gives it the simulator's.
fn simulator_variables<P: StandIn>(rehearsal: &Rehearsal) -> Result<Variables, Diagnostic> {
    rehearsal.variable(P::ENDPOINT_VARIABLE).map_err(|cause| Diagnostic::error("No simulator", format!("{cause}.")))?;
    let is_clouds = |name: &str| P::VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let real = std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_str().is_some_and(is_clouds));
    let simulated = rehearsal.variables().map(|(name, value)| (name.into(), Some(value.into())));
    Ok(real.map(|name| (name, None)).chain(simulated).collect())
}

/// The answer that reports a failure, and leaves the state as it was.
fn refusal(method: &str, request: &Bytes, diagnostics: Diagnostics) -> Result<Bytes, Status> {
    if diagnostics_field(method).is_none() {
        return Err(Failure::Explained(diagnostics).into());
    }
    // Pairs of the answer's field and the request's: the state, and the private data.
    let kept: &[_] = match method {
        "ReadResource" => &[(1, 2), (3, 3)],
        "ApplyResourceChange" => &[(1, 2), (2, 5)],
        _ => &[],
    };
    let answer = kept.iter().fold(Bytes::new(), |answer, &(to, from)| with_field(answer, to, field(request, from)));
    Ok(with_diagnostics(method, answer, diagnostics))
}

fn only(answer: Bytes) -> Messages {
    stream::iter([Ok(answer)]).boxed()
}

impl<P> Clone for FrontService<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
