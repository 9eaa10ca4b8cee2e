//! Microsoft's credentials, run over our own connections so that they have our trust settings and retries.
//!
//! A credential is made for each token, as its own cache could not be told that a token was refused.

use std::ffi::OsStr;
use std::process::{Output, Stdio};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::TokenCredential;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, Body, ClientMethodOptions, ClientOptions, HttpClient, Request, RetryOptions, StatusCode,
    Transport,
};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertion, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
};
use reqwest::Method;
use tokio::process::Command;
use vmuster_runtime::{Secret, http, lock};

use super::cloud::Cloud;
use super::{Grant, fetch};
use crate::Error;

/// What a service principal shows.
pub(super) enum Proof {
    Secret(Secret),
    Assertion(Secret),
}

pub(super) async fn exchange(
    http: http::Client,
    cloud: &Cloud,
    [tenant, client]: [&str; 2],
    proof: Proof,
) -> Result<Grant, Error> {
    let carrier = Arc::new(Carrier { http, failure: Mutex::default() });
    let mut authority = CustomConfiguration::default();
    authority.authority_host = cloud.authority.to_string();
    let client_options = ClientOptions {
        transport: Some(Transport::new(carrier.clone())),
        retry: RetryOptions::none(),
        cloud: Some(Arc::new(CloudConfiguration::Custom(authority))),
        ..ClientOptions::default()
    };
    let outcome = match proof {
        Proof::Secret(secret) => {
            let (secret, options) = (secret.expose().to_owned(), ClientSecretCredentialOptions { client_options });
            grant(ClientSecretCredential::new(tenant, client.into(), secret.into(), Some(options)), cloud).await
        }
        Proof::Assertion(token) => {
            let options = Some(ClientAssertionCredentialOptions { client_options });
            grant(ClientAssertionCredential::new(tenant.into(), client.into(), Assertion(token), options), cloud).await
        }
    };
    outcome.map_err(|error| lock(&carrier.failure).take().unwrap_or(error))
}

/// The CLI takes a subscription or a tenant, never both.
pub(super) async fn from_cli(cloud: &Cloud, subscription: &str, tenant: Option<&str>) -> Result<Grant, Error> {
    let subscription = tenant.is_none().then(|| subscription.into());
    let options =
        AzureCliCredentialOptions { subscription, tenant_id: tenant.map(Into::into), executor: Some(Arc::new(Runner)) };
    grant(AzureCliCredential::new(Some(options)), cloud).await
}

/// A way to the Azure CLI, which has no need of the variables that may hold the password of the deployment store.
pub(super) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::from(vmuster_platform::command(program));
    command.env_remove("VMUSTER_STATE").env_remove("PGPASSWORD").stdin(Stdio::null()).kill_on_drop(true);
    command
}

#[derive(Debug)]
struct Runner;

#[async_trait]
impl azure_identity::Executor for Runner {
    async fn run(&self, program: &OsStr, args: &[&OsStr]) -> std::io::Result<Output> {
        command(program).args(args).output().await
    }
}

async fn grant(credential: azure_core::Result<Arc<impl TokenCredential>>, cloud: &Cloud) -> Result<Grant, Error> {
    let token = async { credential?.get_token(&[&cloud.scope()], None).await }.await;
    let token = token.map_err(|error| Error::Login(error.to_string()))?;
    Ok(Grant { access: token.token.secret().into(), expiry: token.expires_on.unix_timestamp() })
}

#[derive(Debug)]
struct Assertion(Secret);

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.expose().into())
    }
}

/// Posts a credential's form, and keeps our own account of a failure.
#[derive(Debug)]
struct Carrier {
    http: http::Client,
    failure: Mutex<Option<Error>>,
}

#[async_trait]
impl HttpClient for Carrier {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let mut builder = self.http.request(Method::POST, request.url().clone());
        for (name, value) in request.headers().iter() {
            builder = builder.header(name.as_str(), value.as_str());
        }
        if let Body::Bytes(form) = request.body() {
            builder = builder.body(form.clone());
        }
        match fetch(&self.http, builder).await {
            Ok(body) => Ok(AsyncRawResponse::from_bytes(StatusCode::Ok, Headers::new(), body.to_string())),
            Err(error) => {
                *lock(&self.failure) = Some(error);
                Err(ErrorKind::Credential.into())
            }
        }
    }
}
