//! The plugin process: handshake, connections and exit.

mod encoded;
#[cfg(test)]
mod tests;
mod tls;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use encoded::Encoded;
use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt, stream};
pub(crate) use tls::Identity;
use tls::MutualTls;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::{Request, Response, Status};
use vmuster_platform::{self as platform, Listener, Parent, Signals};

use crate::environment::Environment;
use crate::official::{Official, Variables};
use crate::proto::controller::Empty;
use crate::proto::controller::grpc_controller_server::{GrpcController, GrpcControllerServer};
use crate::proto::provider::provider_server::ProviderServer;
use crate::provider::{Provider, StandIn};
use crate::server::{FrontService, Server, report_panics_without_values};

/// The engine sets this variable to this value to say that it is the one starting us.
const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

/// A provider mostly waits, and the engine starts several.
const WORKER_THREADS: usize = 2;
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_PENDING_HANDSHAKES: usize = 64;
/// How long connections get to close after Shutdown. The engine kills us after two seconds.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(
        "This program is a provider for OpenTofu and Terraform, which start it themselves.\n\
         Name it in the `required_providers` block of a configuration, then run `tofu init` or \
         `terraform init`."
    )]
    RunByHand,
    #[error("cannot start the provider: {0}")]
    Start(#[from] io::Error),
    #[error("cannot listen for the engine: {0}")]
    Listen(io::Error),
    #[error("PLUGIN_CLIENT_CERT does not hold a certificate: {0}")]
    ClientCertificate(#[from] rustls::pki_types::pem::Error),
    #[error("cannot make a certificate: {0}")]
    ServerCertificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot serve the engine: {0}")]
    Serve(#[from] tonic::transport::Error),
}

/// Serves a provider to the engine that started this process, until the engine is done or dead.
/// It makes its own runtime, so call it from a plain `main`.
pub fn serve<P: Provider>() -> ExitCode {
    let server = Arc::new(Server::<P>::new(Environment::of_process()));
    let routes = Routes::new(ProviderServer::new(server.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES));
    let close = move || {
        server.close();
        Box::pin(async {}) as _
    };
    exit_code(run(routes, Box::new(close)))
}

/// As [`serve`], under the schemas of the official provider at `official`, which gets every call that we cannot serve.
pub fn serve_in_front_of<P: StandIn>(official: PathBuf) -> ExitCode {
    let front = FrontService::<P>::new(official);
    let serving = front.clone();
    let routes = Routes::new(Encoded::new(move |method, request| serving.answer(method, request)));
    let close = move || {
        let front = front.clone();
        Box::pin(async move { front.close().await }) as _
    };
    exit_code(run(routes, Box::new(close)))
}

/// As [`serve`], where `answer` turns a method's name and its encoded request into the encoded answer, or into `None`
/// if it has no such method. It must not block.
///
/// Calls of functions go to the provider at `functions`, if there is one. It hears nothing else, so is never configured.
pub fn serve_encoded(
    functions: Option<PathBuf>,
    answer: impl Fn(&str, &[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> ExitCode {
    let child = functions.map(|path| Arc::new(Official::new(path, Variables::new())));
    let service = Encoded::new(move |method, request| {
        if let Some(child) = child.clone().filter(|_| method == "CallFunction") {
            return Box::pin(async move { Ok(child.stream(child.slot().await, &method, request).await?) });
        }
        let answer = answer(&method, &request).ok_or_else(|| Status::unimplemented(method));
        Box::pin(async { Ok(stream::iter([Ok(answer?.into())]).boxed()) })
    });
    exit_code(run(Routes::new(service), Box::new(|| Box::pin(async {}) as _)))
}

/// What to do when the engine has finished with us in good order.
type Close = Box<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;

fn exit_code(outcome: Result<(), Error>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(provider: Routes, close: Close) -> Result<(), Error> {
    let env = Environment::of_process();
    if env.get(COOKIE.0).is_none_or(|value| value != COOKIE.1) {
        return Err(Error::RunByHand);
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(WORKER_THREADS).enable_all().build()?;
    let outcome = runtime.block_on(listen(&env, provider, close));
    // Nobody is left to hear the answer to whatever is still running.
    runtime.shutdown_background();
    outcome
}

async fn listen(env: &Environment, provider: Routes, close: Close) -> Result<(), Error> {
    let engine = Parent::current();
    // Ctrl-C reaches the whole process group. The engine answers it with a Stop call and then waits
    // for the changes in flight, which would go unrecorded if we died.
    let _ignored = Signals::catch()?;
    let tls = (env.get("PLUGIN_CLIENT_CERT")).map(|pem| MutualTls::for_client(pem.as_encoded_bytes())).transpose()?;
    let parent = env.get("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, PathBuf::from);
    let listener = Listener::bind(&parent).map_err(Error::Listen)?;

    let shutdown = CancellationToken::new();
    let router = tonic::transport::Server::builder()
        .add_routes(provider)
        .add_service(GrpcControllerServer::new(Controller { close, shutdown: shutdown.clone() }));
    report_panics_without_values();

    let certificate = tls.as_ref().map(|tls| STANDARD_NO_PAD.encode(&tls.certificate));
    // The launcher's version, the protocol's version, where to connect, how, and whom to trust.
    writeln!(io::stdout(), "1|5|{}|grpc|{}", listener.address(), certificate.unwrap_or_default())?;

    let serving = async {
        let connections = stream::repeat(&listener).then(Listener::accept);
        match &tls {
            Some(tls) => {
                let connections = authenticated(connections, tls);
                router.serve_with_incoming_shutdown(connections, shutdown.cancelled()).await
            }
            None => router.serve_with_incoming_shutdown(connections, shutdown.cancelled()).await,
        }
    };
    let grace_ended = async {
        shutdown.cancelled().await;
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    tokio::select! {
        outcome = serving => Ok(outcome?),
        () = grace_ended => Ok(()),
        () = engine.died() => Ok(()),
    }
}

/// The connections that complete a handshake. One that fails or stalls does not affect the rest.
fn authenticated(
    connections: impl Stream<Item = io::Result<platform::Stream>>,
    tls: &MutualTls,
) -> impl Stream<Item = io::Result<tokio_rustls::server::TlsStream<platform::Stream>>> {
    connections
        .map(move |connection| async move { tls.acceptor.accept(connection?).await })
        .buffer_unordered(MAX_PENDING_HANDSHAKES)
        .filter(|handshake| std::future::ready(handshake.is_ok()))
}

struct Controller {
    close: Close,
    shutdown: CancellationToken,
}

#[tonic::async_trait]
impl GrpcController for Controller {
    async fn shutdown(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        (self.close)().await;
        self.shutdown.cancel();
        Ok(Response::new(Empty {}))
    }
}
