//! An official provider, run as a child process that starts with the first call that needs it.

mod channel;
mod process;
mod schemas;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use channel::Channel;
pub(crate) use channel::{Messages, Verbatim};
use futures_util::{StreamExt, TryStreamExt};
use process::Process;
pub(crate) use process::Variables;
pub(crate) use schemas::Schemas;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tonic::Status;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::message::fields;

/// An engine's default parallelism, which is the load that official providers are made for.
const CALLS_AT_ONCE: usize = 10;
/// How long the child may stay silent, at its start or when asked whether it is alive.
const PATIENCE_SECONDS: u32 = 20;
const HEALTH_CHECK_GAP: Duration = Duration::from_secs(2);
/// The engine kills us two seconds after its own Shutdown.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);

/// Why a call has no answer.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// For the user.
    Explained(Diagnostics),
    /// For the engine, such as the child's own "unimplemented".
    Status(Status),
}

impl<T: Into<Diagnostics>> From<T> for Failure {
    fn from(diagnostics: T) -> Self {
        Self::Explained(diagnostics.into())
    }
}

/// For a call whose answer has no place for diagnostics.
impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Status(status) => status,
            Failure::Explained(diagnostics) => {
                let texts: Vec<_> = diagnostics.iter().map(|it| format!("{}: {}", it.summary, it.detail)).collect();
                Self::internal(texts.join("\n"))
            }
        }
    }
}

pub(crate) struct Official {
    path: PathBuf,
    variables: Variables,
    child: OnceCell<Result<Arc<Child>, String>>,
    slots: Arc<Semaphore>,
}

struct Child {
    process: Process,
    channel: Channel,
}

/// The right to have one call under way.
pub(crate) struct Slot {
    _permit: OwnedSemaphorePermit,
}

impl Official {
    pub(crate) fn new(path: PathBuf, variables: Variables) -> Self {
        Self { path, variables, child: OnceCell::new(), slots: Arc::new(Semaphore::new(CALLS_AT_ONCE)) }
    }

    pub(crate) async fn slot(&self) -> Slot {
        Slot { _permit: self.slots.clone().acquire_owned().await.expect("the semaphore is never closed") }
    }

    /// Makes a call of the `Provider` service that has one answer.
    pub(crate) async fn call(&self, _slot: &Slot, method: &str, request: Bytes) -> Result<Bytes, Failure> {
        let child = self.child().await?;
        let answer = async { child.channel.open(&provider_path(method), request).await?.try_collect::<Vec<_>>().await };
        Ok(self.watching(child, answer).await?.pop().unwrap_or_default())
    }

    /// Makes a call that may have any number of answers.
    pub(crate) async fn stream(&self, slot: Slot, method: &str, request: Bytes) -> Result<Messages, Failure> {
        let child = self.child().await?;
        let messages = self.watching(child, child.channel.open(&provider_path(method), request)).await?;
        Ok(messages.inspect(move |_| _ = &slot).boxed())
    }

    /// Passes the user's interrupt on, if there is a child.
    pub(crate) async fn stop(&self) {
        if let Some(Ok(child)) = self.child.get() {
            _ = self.watching(child, child.channel.open(&provider_path("Stop"), Bytes::new())).await;
        }
    }

    /// Returns once the child, if there is one, has gone.
    pub(crate) async fn end(&self) {
        let Some(Ok(child)) = self.child.get() else { return };
        let asked = async {
            _ = child.channel.open("/plugin.GRPCController/Shutdown", Bytes::new()).await;
            child.process.ended().await
        };
        _ = tokio::time::timeout(SHUTDOWN_GRACE, asked).await;
        child.process.kill("was shut down".into());
        _ = tokio::time::timeout(SHUTDOWN_GRACE, child.process.ended()).await;
    }

    async fn child(&self) -> Result<&Child, Failure> {
        let start = async || {
            let child = Arc::new(Child::start(self).await?);
            tokio::spawn(child.clone().relay_output());
            tokio::spawn(child.clone().kill_if_silent());
            Ok(child)
        };
        self.child.get_or_init(start).await.as_deref().map_err(|fate| self.failure(fate))
    }

    /// Runs `call`, unless the child ends first.
    async fn watching<T>(&self, child: &Child, call: impl Future<Output = Result<T, Status>>) -> Result<T, Failure> {
        let fate = tokio::select! {
            biased;
            outcome = call => match outcome {
                Ok(answer) => return Ok(answer),
                // Only a status that the child did not send has a source.
                Err(status) if std::error::Error::source(&status).is_none() => return Err(Failure::Status(status)),
                Err(_) => {
                    _ = tokio::time::timeout(SHUTDOWN_GRACE, child.process.ended()).await;
                    child.process.kill("closed its connection, and was killed".into());
                    child.process.ended().await
                }
            },
            fate = child.process.ended() => fate,
        };
        Err(self.failure(&fate))
    }

    fn failure(&self, fate: &str) -> Failure {
        let detail = format!(
            "{} {fate}. It serves the types and settings that vmuster does not; TF_LOG=debug shows its log.\n\n\
             The state keeps all that it held. A change that was under way may have been made in part, so check the \
             next plan.",
            self.path.display()
        );
        Diagnostic::error("The official provider failed", detail).into()
    }
}

impl Child {
    /// Fails with the child's fate.
    async fn start(official: &Official) -> Result<Self, String> {
        let unusable = |cause: &dyn std::fmt::Display| format!("cannot be started: {cause}");
        let identity = crate::transport::Identity::generate().map_err(|cause| unusable(&cause))?;
        let (process, greeting) =
            Process::start(&official.path, &official.variables, &identity.pem).map_err(|cause| unusable(&cause))?;
        let connect = async {
            match greeting.await.map_err(|cause| unusable(&cause))? {
                line if line.is_empty() => Err(process.ended().await),
                line => Channel::connect(&line, identity).await.map_err(|cause| unusable(&cause)),
            }
        };
        let channel =
            patiently(connect).await.ok_or(format!("did not start in {PATIENCE_SECONDS} s, and was killed"))??;
        Ok(Self { process, channel })
    }

    /// Its log goes straight to our stderr. What it prints otherwise comes as a stream, and would block it if unread.
    async fn relay_output(self: Arc<Self>) {
        const DATA: u32 = 2;
        let Ok(mut messages) = self.channel.open("/plugin.GRPCStdio/StreamStdio", Bytes::new()).await else { return };
        while let Some(Ok(message)) = messages.next().await {
            for data in fields(&message, DATA) {
                _ = std::io::Write::write_all(&mut std::io::stderr(), &data);
            }
        }
    }

    /// A call may rightly take hours, so it has no time limit. The child must only go on answering something.
    async fn kill_if_silent(self: Arc<Self>) {
        let check = || self.channel.open("/grpc.health.v1.Health/Check", Bytes::new());
        let silence = async {
            while patiently(check()).await.is_some() {
                tokio::time::sleep(HEALTH_CHECK_GAP).await;
            }
        };
        tokio::select! {
            () = silence => self.process.kill(format!("did not answer for {PATIENCE_SECONDS} s, and was killed")),
            _ = self.process.ended() => {}
        }
    }
}

/// Counts seconds one by one, so that a time in which we were suspended counts as one.
async fn patiently<T>(work: impl Future<Output = T>) -> Option<T> {
    let patience = async {
        for _ in 0..PATIENCE_SECONDS {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        outcome = work => Some(outcome),
        () = patience => None,
    }
}

fn provider_path(method: &str) -> String {
    format!("/tfplugin5.Provider/{method}")
}
