//! gRPC over mutual TLS to the child, in messages that are never decoded.

use std::error::Error;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use bytes::{Buf, BufMut, Bytes};
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::http::Uri;
use tonic::{Request, Status};
use vmuster_platform::connect;

use crate::transport::{Identity, MAX_MESSAGE_BYTES};

pub(crate) type Messages = BoxStream<'static, Result<Bytes, Status>>;

pub(super) struct Channel(SendRequest<Body>);

impl Channel {
    /// Connects to where the child's first line says, trusting only the certificate in it.
    pub(super) async fn connect(greeting: &str, identity: Identity) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let parts: Vec<_> = greeting.trim_end().split('|').collect();
        let ["1", "5", network, address, "grpc", certificate, ..] = parts[..] else {
            return Err("it is not a provider that speaks plugin protocol 5".into());
        };
        if certificate.is_empty() {
            return Err("it offers no TLS".into());
        }
        let connector = identity.connector(STANDARD_NO_PAD.decode(certificate)?.into())?;
        let stream = connector.connect("localhost".try_into()?, connect(network, address).await?).await?;
        let (sender, connection) = http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// Sends one message. On the wire, a single answer is a stream of one.
    pub(super) async fn open(&self, path: &str, request: Bytes) -> Result<Messages, Status> {
        let path = path.parse().map_err(|_| Status::unimplemented("no such method"))?;
        let mut sender = self.0.clone();
        let service = tower::service_fn(move |request| sender.send_request(request));
        let mut client = tonic::client::Grpc::with_origin(service, Uri::from_static("https://localhost"))
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        Ok(client.server_streaming(Request::new(request), path, Verbatim).await?.into_inner().boxed())
    }
}

/// Leaves messages as bytes, so that fields which we do not know survive.
pub(crate) struct Verbatim;

impl Codec for Verbatim {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
