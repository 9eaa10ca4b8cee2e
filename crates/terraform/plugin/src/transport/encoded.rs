//! The `Provider` service for a server that takes and gives messages as they are encoded.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::{Grpc, NamedService};
use tonic::{Request, Response, Status};

use super::MAX_MESSAGE_BYTES;
use crate::official::{Messages, Verbatim};

type Answer = BoxFuture<'static, Result<Messages, Status>>;

#[derive(Clone)]
pub(super) struct Encoded(Arc<dyn Fn(String, Bytes) -> Answer + Send + Sync>);

impl Encoded {
    /// `answer` takes the method's name and the request.
    pub(super) fn new(answer: impl Fn(String, Bytes) -> Answer + Send + Sync + 'static) -> Self {
        Self(Arc::new(answer))
    }
}

impl NamedService for Encoded {
    const NAME: &'static str = "tfplugin5.Provider";
}

impl Service<http::Request<Body>> for Encoded {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let (answer, method) = (self.0.clone(), request.uri().path().rsplit('/').next().unwrap_or_default().to_owned());
        let handler = tower::service_fn(move |request: Request<Bytes>| {
            let answer = answer(method.clone(), request.into_inner());
            async { answer.await.map(Response::new) }
        });
        let mut grpc = Grpc::new(Verbatim).max_decoding_message_size(MAX_MESSAGE_BYTES);
        Box::pin(async move { Ok(grpc.server_streaming(handler, request).await) })
    }
}
