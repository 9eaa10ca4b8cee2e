//! The cloud's HTTPS server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::NoClientAuth;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, SignatureScheme};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::simulator::Simulator;

const MAX_BODY_BYTES: usize = 32 << 20;

/// The certificate whose key a client proved to have, as an extension of its requests.
#[derive(Clone)]
pub(crate) struct ClientCertificate(pub CertificateDer<'static>);

/// Checks only that a client holds the key of its certificate, if it shows one. The cloud decides whom it knows.
#[derive(Debug)]
struct KeyHolder(WebPkiSupportedAlgorithms);

type Verdict<T = HandshakeSignatureValid> = Result<T, rustls::Error>;

impl ClientCertVerifier for KeyHolder {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(&self, _: &CertificateDer, _: &[CertificateDer], _: UnixTime) -> Verdict<ClientCertVerified> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, text: &[u8], shown: &CertificateDer, signed: &DigitallySignedStruct) -> Verdict {
        verify_tls12_signature(text, shown, signed, &self.0)
    }

    fn verify_tls13_signature(&self, text: &[u8], shown: &CertificateDer, signed: &DigitallySignedStruct) -> Verdict {
        verify_tls13_signature(text, shown, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}

/// Makes an authority and a loopback certificate signed by it, since webpki refuses a server
/// certificate that is its own authority. Returns the authority as PEM; its key is dropped.
pub(crate) fn identity(asks_for_certificate: bool) -> anyhow::Result<(TlsAcceptor, String)> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "vmuster simulator authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut leaf = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    leaf.distinguished_name.push(DnType::CommonName, "vmuster simulator");
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    // Python's strict verification insists on it.
    leaf.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let leaf = leaf.signed_by(&key, &authority)?;

    let crypto = rustls::crypto::aws_lc_rs::default_provider();
    let clients: Arc<dyn ClientCertVerifier> = if asks_for_certificate {
        Arc::new(KeyHolder(crypto.signature_verification_algorithms))
    } else {
        Arc::new(NoClientAuth)
    };
    let config = rustls::ServerConfig::builder_with_provider(crypto.into())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(clients)
        .with_single_cert(vec![leaf.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    Ok((Arc::new(config).into(), authority.pem()))
}

pub(crate) async fn serve(listener: TcpListener, acceptor: TlsAcceptor, simulator: Arc<Simulator>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(connection(stream, acceptor.clone(), simulator.clone()))),
            // Most likely out of file descriptors, which passes as connections close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn connection(stream: TcpStream, acceptor: TlsAcceptor, simulator: Arc<Simulator>) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let stream = acceptor.accept(stream).await?;
    simulator.state().counters.connections += 1;
    let shown = stream.get_ref().1.peer_certificates().and_then(<[_]>::first).cloned().map(ClientCertificate);
    let service = service_fn(|mut request: Request<Incoming>| {
        if let Some(shown) = &shown {
            request.extensions_mut().insert(shown.clone());
        }
        exchange(request, simulator.clone())
    });
    Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
}

/// An error makes hyper drop the connection without an answer.
async fn exchange(request: Request<Incoming>, simulator: Arc<Simulator>) -> io::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(Body::new(body), MAX_BODY_BYTES).await else {
        let mut refusal = Response::new(format!("The body is cut short or over {MAX_BODY_BYTES} bytes."));
        *refusal.status_mut() = StatusCode::PAYLOAD_TOO_LARGE;
        return Ok(refusal);
    };
    // Spawned, because a request that has arrived takes effect even if its client hangs up.
    let served = tokio::spawn(async move { simulator.serve(Request::from_parts(head, body)).await });
    served.await?.ok_or_else(|| io::ErrorKind::ConnectionAborted.into())
}
