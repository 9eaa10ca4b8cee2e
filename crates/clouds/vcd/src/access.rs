//! From what a user says of a login, in a provider block or in `VCD_*` variables, to one way of logging in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use vmuster_runtime::Secret;

use crate::{Credentials, Error, Result, Settings};

/// The arguments of the official provider that concern the login. None is empty.
#[derive(Clone, Copy, Default)]
pub struct Access<'a> {
    pub auth_type: Option<&'a str>,
    pub user: Option<&'a str>,
    pub password: Option<&'a str>,
    pub token: Option<&'a str>,
    pub api_token: Option<&'a str>,
    pub api_token_file: Option<&'a str>,
    pub service_account_token_file: Option<&'a str>,
}

/// An argument, and what is wrong with it.
#[derive(Debug)]
pub struct Mistake(pub &'static str, pub String);

impl Access<'_> {
    /// `None` if nothing is given.
    pub fn credentials(self) -> Result<Option<Credentials>, Mistake> {
        let wrong = |argument, problem: &str| Err(Mistake(argument, problem.into()));
        let auth_type = self.auth_type.unwrap_or("integrated");
        if auth_type == "saml_adfs" {
            return wrong("auth_type", "is \"saml_adfs\", and SAML logins are not supported. Use an API token instead");
        }
        if let Some(path) = self.service_account_token_file {
            return Ok(Some(Credentials::ServiceAccountFile(path.into())));
        }
        if let Some(path) = self.api_token_file {
            return Ok(Some(Credentials::ApiTokenFile(path.into())));
        }
        let file = ["api_token_file", "service_account_token_file"].into_iter().find(|file| *file == auth_type);
        let secret = |token: &str| Secret::from(token.trim());
        match (auth_type, self.token, self.api_token, file) {
            ("integrated", None, None, _) => {
                let login = self.user.zip(self.password);
                Ok(login.map(|(user, password)| Credentials::Password { user: user.into(), password: password.into() }))
            }
            ("token", token, None, _) => Ok(token.map(secret).map(Credentials::Token)),
            ("api_token", None, token, _) => Ok(token.map(secret).map(Credentials::ApiToken)),
            ("integrated" | "api_token", Some(_), ..) => wrong("token", "is set, but `auth_type` is not \"token\""),
            ("integrated" | "token", ..) => wrong("api_token", "is set, but `auth_type` is not \"api_token\""),
            (_, None, None, Some(_)) => Ok(None),
            (.., Some(file)) => wrong(file, &format!("must be set when `auth_type` is {file:?}")),
            _ => wrong("auth_type", "is not a way to log in, such as \"integrated\" or \"api_token\""),
        }
    }
}

/// The organization to log in to.
pub fn login_org<'a>(org: &'a str, sysorg: Option<&'a str>) -> Result<&'a str, Mistake> {
    let login_org = sysorg.unwrap_or(org);
    if login_org.eq_ignore_ascii_case("system") || login_org.eq_ignore_ascii_case(org) {
        return Ok(login_org);
    }
    let problem = "must be `System` or the same as `org`: other users reach only their own organization";
    Err(Mistake("sysorg", problem.into()))
}

fn variable(argument: &str) -> String {
    match argument {
        "sysorg" => "VCD_SYS_ORG".into(),
        "service_account_token_file" => "VCD_SA_TOKEN_FILE".into(),
        _ => format!("VCD_{}", argument.to_uppercase()),
    }
}

impl From<Mistake> for Error {
    fn from(Mistake(argument, problem): Mistake) -> Self {
        Self::Settings(format!("{} {problem}", variable(argument)))
    }
}

impl Settings {
    /// What a provider with an empty block would use. Only a rehearsal needs no address.
    pub fn from_environment(journal: PathBuf) -> Result<Self> {
        Self::of_arguments(&BTreeMap::new(), journal)
    }

    /// Likewise for a block that sets these arguments.
    pub fn of_arguments(given: &BTreeMap<String, String>, journal: PathBuf) -> Result<Self> {
        let read = |argument: &str| {
            given.get(argument).cloned().or_else(|| std::env::var(variable(argument)).ok()).filter(|it| !it.is_empty())
        };
        let wrong = |argument, problem: &str| Mistake(argument, problem.into());
        let required = |argument: &'static str| {
            let excuse = vmuster_runtime::is_simulated().then(String::new);
            read(argument).or(excuse).ok_or_else(|| wrong(argument, "is not set"))
        };
        let flag = |argument: &'static str| match read(argument).map(|text| text.to_lowercase()).as_deref() {
            None | Some("0" | "f" | "false") => Ok(false),
            Some("1" | "t" | "true") => Ok(true),
            Some(_) => Err(wrong(argument, "must be true or false")),
        };
        let (url, org, sysorg) = (required("url")?, required("org")?, read("sysorg"));
        let [auth_type, user, password, token] = ["auth_type", "user", "password", "token"].map(read);
        let [api_token, api_file, account_file] =
            ["api_token", "api_token_file", "service_account_token_file"].map(read);
        let access = Access {
            auth_type: auth_type.as_deref(),
            user: user.as_deref(),
            password: password.as_deref(),
            token: token.as_deref(),
            api_token: api_token.as_deref(),
            api_token_file: api_file.as_deref(),
            service_account_token_file: account_file.as_deref(),
        };
        let seconds = read("max_retry_timeout").map_or(Ok(60), |text| text.parse());
        let log = read("api_logging_file").unwrap_or_else(|| "go-vcloud-director.log".into());
        Ok(Self {
            url,
            login_org: login_org(&org, sysorg.as_deref())?.into(),
            org,
            default_vdc: read("vdc"),
            credentials: access.credentials()?,
            verify_tls: !flag("allow_unverified_ssl")?,
            retry_budget: Duration::from_secs(seconds.map_err(|_| wrong("max_retry_timeout", "must be a number"))?),
            journal,
            request_log: flag("api_logging")?.then(|| log.into()),
        })
    }
}
