//! Chooses how to sign in. The first method that is fully set up wins, in the official provider's order.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;
use vmuster_runtime::Secret;

use super::certificate::Certificate;
use super::cloud::secure;
use crate::settings::wrong;
use crate::{Error, Settings};

const INSTANCE_METADATA: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const EXCHANGE: &str = "api://AzureADTokenExchange";

pub(super) struct Identity {
    pub(super) tenant: Option<String>,
    pub(super) client: Option<String>,
    pub(super) method: Method,
}

pub(super) enum Method {
    Certificate(Certificate),
    Secret(Secret),
    Oidc(Secret),
    /// Read again for each login, as its writer replaces the token.
    OidcFile(PathBuf),
    Pipelines {
        url: Url,
        bearer: Secret,
    },
    GitHub {
        url: Url,
        bearer: Secret,
    },
    Managed(Url),
    Cli,
}

impl Identity {
    pub(super) fn choose(settings: &Settings) -> Result<Self, Error> {
        let is_workload = settings.flag("use_aks_workload_identity", false)?;
        let of_workload = |name| settings.variable(name).filter(|_| is_workload).map(str::to_owned);
        let client = given_or_in_file(settings, "client_id")?;
        let client = agreed("client_id", "AZURE_CLIENT_ID", client, of_workload("AZURE_CLIENT_ID"))?;
        let tenant = settings.text("tenant_id").map(Into::into);
        let tenant = agreed("tenant_id", "AZURE_TENANT_ID", tenant, of_workload("AZURE_TENANT_ID"))?;
        let proof = match principal_secret(settings)? {
            None if is_workload || settings.flag("use_oidc", false)? => {
                federation(settings, of_workload("AZURE_FEDERATED_TOKEN_FILE").as_deref())?
            }
            proof => proof,
        };
        let method = match proof {
            Some(method) if tenant.is_some() && client.is_some() => method,
            _ if settings.flag("use_msi", false)? => Method::Managed(managed_endpoint(settings)?),
            _ if settings.flag("use_cli", true)? => Method::Cli,
            Some(_) => return Err(wrong(if tenant.is_none() { "tenant_id" } else { "client_id" }, "must be set too")),
            None => {
                let problem = "no method is set up. Give a client secret or certificate, or turn on `use_oidc` with a \
                               token, `use_msi` or `use_cli`";
                return Err(Error::Login(problem.into()));
            }
        };
        Ok(Self { tenant, client, method })
    }
}

fn principal_secret(settings: &Settings) -> Result<Option<Method>, Error> {
    let (argument, pkcs12) = match (settings.text("client_certificate"), settings.text("client_certificate_path")) {
        (Some(encoded), _) => {
            let decoded = BASE64_STANDARD.decode(encoded.split_whitespace().collect::<String>());
            ("client_certificate", decoded.map_err(|_| "is not base64".into()))
        }
        (None, Some(path)) => {
            ("client_certificate_path", fs_err::read(path).map_err(|it| format!("is unusable: {it}")))
        }
        (None, None) => return Ok(given_or_in_file(settings, "client_secret")?.map(|it| Method::Secret(it.into()))),
    };
    let password = settings.exact("client_certificate_password").unwrap_or_default();
    let certificate = pkcs12.and_then(|pkcs12| Certificate::open(&pkcs12, password));
    Ok(Some(Method::Certificate(certificate.map_err(|problem| wrong(argument, &problem))?)))
}

fn federation(settings: &Settings, workload_file: Option<&str>) -> Result<Option<Method>, Error> {
    let token = given_or_in_file(settings, "oidc_token")?;
    if let Some(path) = workload_file.or(settings.text("oidc_token_file_path")) {
        agreed("oidc_token", path, token, Some(read(path.as_ref())?))?;
        return Ok(Some(Method::OidcFile(path.into())));
    }
    let (None, Some(url), Some(bearer)) =
        (&token, settings.text("oidc_request_url"), settings.text("oidc_request_token"))
    else {
        return Ok(token.map(|token| Method::Oidc(token.into())));
    };
    let url = secure(url).ok_or_else(|| wrong("oidc_request_url", "must be an HTTPS URL"))?;
    let (url, bearer) = (with_defaults(url, &[("audience", EXCHANGE)]), bearer.into());
    Ok(Some(match settings.text("ado_pipeline_service_connection_id") {
        Some(id) => Method::Pipelines {
            url: with_defaults(url, &[("api-version", "7.1"), ("serviceConnectionId", id)]),
            bearer,
        },
        None => Method::GitHub { url, bearer },
    }))
}

fn managed_endpoint(settings: &Settings) -> Result<Url, Error> {
    let url = Url::parse(settings.text("msi_endpoint").unwrap_or(INSTANCE_METADATA));
    let url = url.ok().filter(Url::has_host).ok_or_else(|| wrong("msi_endpoint", "must be a URL"))?;
    Ok(with_defaults(url, &[("api-version", settings.text("msi_api_version").unwrap_or("2018-02-01"))]))
}

/// Adds the parameters that the URL lacks.
fn with_defaults(mut url: Url, pairs: &[(&str, &str)]) -> Url {
    for (name, value) in pairs {
        if !url.query_pairs().any(|(present, _)| present == *name) {
            url.query_pairs_mut().append_pair(name, value);
        }
    }
    url
}

fn given_or_in_file(settings: &Settings, argument: &str) -> Result<Option<String>, Error> {
    let path_argument = format!("{argument}_file_path");
    let in_file = settings.text(&path_argument).map(|path| read(path.as_ref())).transpose()?;
    agreed(argument, &format!("the file in `{path_argument}`"), settings.text(argument).map(Into::into), in_file)
}

fn agreed(argument: &str, source: &str, given: Option<String>, other: Option<String>) -> Result<Option<String>, Error> {
    match (given, other) {
        (Some(given), Some(other)) if given != other => Err(wrong(argument, &format!("differs from {source}"))),
        (given, other) => Ok(given.or(other)),
    }
}

/// A file that holds one word, however an editor saved it.
pub(super) fn read(path: &std::path::Path) -> Result<String, Error> {
    let text = fs_err::read_to_string(path).map_err(|cause| Error::Login(cause.to_string()))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(Error::Login(format!("{} is empty", path.display()))),
        word => Ok(word.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Choosing sends nothing.
    fn chosen(variables: &[(&str, &str)]) -> Result<Method, String> {
        let principal = [("ARM_TENANT_ID", "t"), ("ARM_CLIENT_ID", "c")];
        let variables = principal.iter().chain(variables).map(|(name, value)| ((*name).into(), (*value).into()));
        let identity = Identity::choose(&Settings::of_variables(variables, PathBuf::new()));
        identity.map(|identity| identity.method).map_err(|error| error.to_string())
    }

    #[test]
    fn the_first_method_that_is_set_up_wins() {
        let mut variables =
            vec![("ACTIONS_ID_TOKEN_REQUEST_URL", "https://localhost/?a=1"), ("SYSTEM_ACCESSTOKEN", "b")];
        let mut add = |name, value| {
            variables.push((name, value));
            chosen(&variables).unwrap()
        };
        assert!(matches!(add("ARM_MSI_ENDPOINT", "http://localhost/"), Method::Cli));
        assert!(matches!(add("ARM_USE_MSI", "TRUE"), Method::Managed(_)));
        assert!(matches!(add("ARM_USE_OIDC", "1"), Method::GitHub { .. }));
        assert!(matches!(add("ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", "x"), Method::Pipelines { .. }));
        assert!(matches!(add("ARM_OIDC_TOKEN", "x"), Method::Oidc(_)));
        assert!(matches!(add("ARM_CLIENT_SECRET", "x"), Method::Secret(_)));
    }

    #[test]
    fn a_secret_in_a_file_is_read_as_people_save_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = ("ARM_CLIENT_SECRET_FILE_PATH", file.path().to_str().unwrap());
        std::fs::write(&file, "\u{feff}hunter2\r\n").unwrap();
        assert!(matches!(chosen(&[path]), Ok(Method::Secret(secret)) if secret.expose() == "hunter2"));
        let error = chosen(&[path, ("ARM_CLIENT_SECRET", "hunter3")]).err().unwrap();
        assert!(error.contains("differs from the file") && !error.contains("hunter"), "{error}");
        std::fs::write(&file, b"\xff\xfeh\0").unwrap();
        assert!(chosen(&[path]).err().unwrap().contains("UTF-8"));
    }

    #[test]
    fn mistakes_name_their_setting() {
        let in_clear =
            [("ARM_USE_OIDC", "t"), ("ARM_OIDC_REQUEST_URL", "http://localhost"), ("SYSTEM_ACCESSTOKEN", "b")];
        for (variables, expected) in [
            (&[("ARM_USE_MSI", "yes")][..], "ARM_USE_MSI) must be true or false"),
            (&[("ARM_USE_CLI", "false")], "no method is set up"),
            (&[("ARM_USE_CLI", "false"), ("ARM_CLIENT_SECRET", "x"), ("ARM_TENANT_ID", "")], "`tenant_id`"),
            (&[("ARM_CLIENT_CERTIFICATE", "LS0tLS1CRUdJTg==")], "is PEM"),
            (&in_clear, "must be an HTTPS URL"),
        ] {
            let error = chosen(variables).err().unwrap();
            assert!(error.contains(expected), "{error}");
        }
    }
}
