//! Mutual TLS, in which each side trusts exactly the certificate that the other handed it.

use std::sync::Arc;

use rcgen::{CertificateParams, KeyPair};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::Error;

/// A key and a certificate, made for one peer of this process alone.
pub(crate) struct Identity {
    pub(crate) pem: String,
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
}

impl Identity {
    pub(crate) fn generate() -> Result<Self, rcgen::Error> {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let certificate = CertificateParams::new(["localhost".to_owned()])?.self_signed(&key)?;
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        Ok(Self { pem: certificate.pem(), certificate: certificate.into(), key })
    }

    /// Connects only to the server that holds the key of this certificate.
    pub(crate) fn connector(self, server: CertificateDer<'static>) -> Result<TlsConnector, rustls::Error> {
        let server = Pinned::to(server);
        let mut config = ClientConfig::builder_with_provider(server.provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(server)
            .with_client_auth_cert(vec![self.certificate], self.key)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

pub(super) struct MutualTls {
    pub(super) acceptor: TlsAcceptor,
    /// Ours.
    pub(super) certificate: CertificateDer<'static>,
}

impl MutualTls {
    /// Accepts only the client that holds the key of this certificate.
    pub(super) fn for_client(pem: &[u8]) -> Result<Self, Error> {
        let client = Pinned::to(CertificateDer::from_pem_slice(pem)?);
        let Identity { certificate, key, .. } = Identity::generate()?;
        let mut config = ServerConfig::builder_with_provider(client.provider.clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(client)
            .with_single_cert(vec![certificate.clone()], key)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }
}

/// The standard verifiers will not do: they reject the peer's certificate for being marked as a CA.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    provider: Arc<CryptoProvider>,
}

impl Pinned {
    fn to(certificate: CertificateDer<'static>) -> Arc<Self> {
        // The peer's key is P-521, which ring cannot verify.
        Arc::new(Self { certificate, provider: Arc::new(aws_lc_rs::default_provider()) })
    }

    fn verify(&self, presented: &CertificateDer<'_>) -> Result<(), rustls::Error> {
        if *presented == self.certificate { Ok(()) } else { Err(CertificateError::UnknownIssuer.into()) }
    }
}

/// The methods that both verifier traits have.
macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            crypto::verify_tls12_signature(
                message,
                certificate,
                signature,
                &self.provider.signature_verification_algorithms,
            )
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            crypto::verify_tls13_signature(
                message,
                certificate,
                signature,
                &self.provider.signature_verification_algorithms,
            )
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.provider.signature_verification_algorithms.supported_schemes()
        }
    };
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        self.verify(presented).map(|()| ClientCertVerified::assertion())
    }

    signature_checks!();
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.verify(presented).map(|()| ServerCertVerified::assertion())
    }

    signature_checks!();
}
