use rcgen::{BasicConstraints, Certificate, CertificateParams, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsConnector;

use super::*;

/// A key and certificate like the engine's: P-521, self-signed and marked as a CA.
fn identity() -> (Certificate, KeyPair) {
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512).unwrap();
    let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    (params.self_signed(&key).unwrap(), key)
}

/// Whether a client with these credentials gets an answer from a server that trusts `engine`.
/// A client that never speaks is connected ahead of it.
async fn is_served(engine: &Certificate, client: Option<(&Certificate, &KeyPair)>) -> bool {
    let tls = MutualTls::for_client(engine.pem().as_bytes()).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(tls.certificate.clone()).unwrap();
    let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots);
    let config = match client {
        Some((certificate, key)) => {
            let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
            let key = aws_lc_rs::sign::any_supported_type(&key).unwrap();
            let credentials = CertifiedKey::new(vec![certificate.der().clone()], key);
            config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(credentials)))
        }
        None => config.with_no_client_auth(),
    };

    let (_silent, stalled) = platform::Stream::pair().unwrap();
    let (near, far) = platform::Stream::pair().unwrap();
    let server = authenticated(stream::iter([Ok(stalled), Ok(far)]), &tls)
        .for_each(async |connection| connection.unwrap().write_u8(1).await.unwrap());
    let client = async {
        let connector = TlsConnector::from(Arc::new(config));
        connector.connect("localhost".try_into().unwrap(), near).await?.read_u8().await
    };
    tokio::select! {
        answer = client => answer.is_ok(),
        () = server => unreachable!("the silent client is still connected"),
    }
}

#[tokio::test]
async fn only_the_holder_of_the_engines_key_is_served() {
    let (engine, engine_key) = identity();
    let (other, other_key) = identity();
    assert!(is_served(&engine, Some((&engine, &engine_key))).await);
    assert!(!is_served(&engine, None).await);
    assert!(!is_served(&engine, Some((&other, &other_key))).await);
    assert!(!is_served(&engine, Some((&engine, &other_key))).await);
}

#[test]
fn a_broken_client_certificate_is_an_error() {
    assert!(matches!(MutualTls::for_client(b"nonsense"), Err(Error::ClientCertificate(_))));
}

#[tokio::test]
async fn a_child_is_trusted_only_with_the_certificate_that_it_announced() {
    for is_announced in [true, false] {
        let ours = Identity::generate().unwrap();
        let child = MutualTls::for_client(ours.pem.as_bytes()).unwrap();
        let announced = if is_announced { child.certificate.clone() } else { identity().0.der().clone() };
        let (near, far) = platform::Stream::pair().unwrap();
        let connect = ours.connector(announced).unwrap().connect("localhost".try_into().unwrap(), near);
        let (connected, _) = tokio::join!(connect, child.acceptor.accept(far));
        assert_eq!(connected.is_ok(), is_announced);
    }
}
