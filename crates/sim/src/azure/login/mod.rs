//! What a client meets before Resource Manager: the cloud's metadata, Microsoft Entra, the managed identity's
//! endpoint, and the token services of GitHub and Azure Pipelines.

mod assertion;
mod credentials;

use std::collections::HashMap;

use axum::http::StatusCode;
use jiff::SignedDuration;
use serde_json::{Value, json};

pub(super) use self::credentials::Credentials;
use super::Azure;
use super::http::{Answer, Call, Error, Result, require};

pub(super) const TENANT: &str = "00000000-0000-4000-8000-000000000002";
/// The id of the application, and of the managed identity.
pub(super) const CLIENT: &str = "00000000-0000-4000-8000-000000000003";
const PRINCIPAL: &str = "00000000-0000-4000-8000-000000000004";
pub(super) const SERVICE_CONNECTION: &str = "00000000-0000-4000-8000-000000000005";
const FEDERATION_AUDIENCE: &str = "api://AzureADTokenExchange";
const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub(super) fn serve(azure: &mut Azure, call: &mut Call, path: &[&str]) -> Result<Answer> {
    match (call.method, path) {
        ("GET", ["metadata", "endpoints"]) => metadata(azure, call).map(Answer::from),
        ("GET", ["metadata", "identity", "oauth2", "token"]) => Ok(managed_identity(azure, call)),
        ("GET", [tenant, "v2.0", ".well-known", "openid-configuration"]) => {
            let url = format!("{}/{tenant}", azure.url);
            Ok(Answer::from(json!({
                "issuer": format!("{url}/v2.0"),
                "authorization_endpoint": format!("{url}/oauth2/v2.0/authorize"),
                "token_endpoint": format!("{url}/oauth2/v2.0/token"),
            })))
        }
        ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
            let form = url::form_urlencoded::parse(call.bytes("application/x-www-form-urlencoded")?);
            Ok(token(azure, call, tenant, &form.into_owned().collect()).unwrap_or_else(|refusal| refusal))
        }
        ("GET", ["github", "idtoken"]) => {
            let token = federated(azure, call, "audience", FEDERATION_AUDIENCE)?;
            Ok(json!({"count": 1, "value": token}).into())
        }
        ("POST", ["pipelines", "oidctoken"]) => {
            call.taking(&["7.1", "7.1-preview.1"], &["serviceConnectionId", "audience"])?;
            Ok(json!({"oidcToken": federated(azure, call, "serviceConnectionId", SERVICE_CONNECTION)?}).into())
        }
        _ => Err(call.unknown_route()),
    }
}

fn metadata(azure: &Azure, call: &Call) -> Result<Value> {
    call.taking(&["2022-09-01", "2018-01-01"], &[])?;
    let url = &azure.url;
    if call.parameter("api-version") == Some("2018-01-01") {
        let locations: Vec<_> = azure.world.locations.keys().collect();
        return Ok(json!({"cloudEndpoint": {"simulated": {"endpoint": azure.host(), "locations": locations}}}));
    }
    Ok(json!({
        "name": "SimulatedAzure",
        "resourceManager": url,
        "microsoftGraphResourceId": format!("{url}/graph"),
        "authentication": {"loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD"},
        "suffixes": {"keyVaultDns": "vault.invalid", "storage": "storage.invalid"},
    }))
}

fn federated<'a>(azure: &'a Azure, call: &Call, parameter: &str, expected: &str) -> Result<&'a str> {
    require(call.bearer() == Some(&azure.credentials.job_token), || {
        Error::new(StatusCode::UNAUTHORIZED, "Unauthorized", "The job's token is missing or wrong.")
    })?;
    require(call.parameter(parameter) == Some(expected), || Error::parameter(parameter, format!("not {expected}.")))?;
    Ok(&azure.credentials.federated)
}

fn oauth_error(status: StatusCode, error: &str, description: &str) -> Answer {
    Answer::json(status, json!({"error": error, "error_description": description}))
}

fn entra_error(error: &str, (number, text): (u32, &str)) -> Answer {
    let status = if error == "invalid_client" { StatusCode::UNAUTHORIZED } else { StatusCode::BAD_REQUEST };
    let mut answer = oauth_error(status, error, &format!("AADSTS{number}: {text}"));
    answer.body.get_or_insert_default()["error_codes"] = json!([number]);
    answer
}

fn token(azure: &mut Azure, call: &mut Call, tenant: &str, form: &HashMap<String, String>) -> Result<Answer, Answer> {
    let field = |name: &str| form.get(name).map(String::as_str);
    if tenant != TENANT {
        return Err(entra_error("invalid_request", (90002, &format!("Tenant '{tenant}' not found."))));
    }
    if field("grant_type") != Some("client_credentials") {
        return Err(entra_error("unsupported_grant_type", (70003, "The grant type is not supported.")));
    }
    if field("client_id") != Some(CLIENT) {
        return Err(entra_error("unauthorized_client", (700_016, "The application was not found in the directory.")));
    }
    let credentials = &azure.credentials;
    let proof = match (field("client_secret"), field("client_assertion"), field("client_assertion_type")) {
        (Some(secret), None, _) if secret == credentials.secret => Ok(()),
        (Some(_), None, _) => Err((7_000_215, "Invalid client secret provided.")),
        (None, Some(assertion), Some(JWT_BEARER)) if assertion == credentials.federated => Ok(()),
        (None, Some(assertion), Some(JWT_BEARER)) => {
            let url = format!("{}/{TENANT}/oauth2/v2.0/token", azure.url);
            assertion::check(assertion, &credentials.certificates, &url, azure.wall_time().as_second())
        }
        _ => Err((7_000_216, "Give either 'client_secret', or 'client_assertion' with its type.")),
    };
    proof.map_err(|complaint| entra_error("invalid_client", complaint))?;

    // Microsoft's libraries add the scopes of OpenID Connect.
    let resource = field("scope").unwrap_or_default().split(' ').find_map(|scope| scope.strip_suffix("/.default"));
    let resource = resource.ok_or_else(|| entra_error("invalid_scope", (1_002_012, "The scope lacks /.default.")))?;
    let unknown = || entra_error("invalid_resource", (500_011, &format!("The resource {resource} was not found.")));
    let (token, _) = issue(azure, call, resource).ok_or_else(unknown)?;
    let seconds = azure.world.server.token_seconds;
    Ok(json!({"token_type": "Bearer", "expires_in": seconds, "ext_expires_in": seconds, "access_token": token}).into())
}

fn managed_identity(azure: &mut Azure, call: &mut Call) -> Answer {
    let refuse = |description| oauth_error(StatusCode::BAD_REQUEST, "invalid_request", description);
    if call.exchange.header("metadata") != Some("true") {
        return refuse("Required metadata header not specified");
    }
    if call.parameter("api-version").is_none_or(|version| version < "2018-02-01") {
        return refuse("The api-version is missing or too old");
    }
    if call.parameter("client_id").is_some_and(|id| id != CLIENT) {
        return refuse("Identity not found");
    }
    let resource = call.parameter("resource").unwrap_or_default().to_owned();
    let Some((token, expires_on)) = issue(azure, call, &resource) else {
        return refuse("The resource is missing or unknown");
    };
    // Unlike Entra, this endpoint writes its numbers as strings.
    Answer::from(json!({
        "token_type": "Bearer", "access_token": token, "client_id": CLIENT, "resource": resource,
        "expires_in": azure.world.server.token_seconds.to_string(), "expires_on": expires_on.to_string(),
    }))
}

/// A token and the second at which it expires, if the cloud has such a resource.
fn issue(azure: &mut Azure, call: &mut Call, resource: &str) -> Option<(String, i64)> {
    let service =
        resource.trim_end_matches('/').strip_prefix(&azure.url).filter(|rest| ["", "/graph"].contains(rest))?;
    call.exchange.counters.logins += 1;
    let expires = azure.wall_time() + SignedDuration::from_secs(azure.world.server.token_seconds.get().into());
    Some((azure.credentials.issue(resource, service.is_empty(), expires), expires.as_second()))
}
