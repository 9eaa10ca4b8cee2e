//! From what a user says of a login, in a provider block or in the official providers' variables, to its settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vmuster_runtime::http;

use crate::{Credentials, Error, Result, Settings, parse_url};

/// The ways to log in to version 8 and later, of which the first that is set is used. None is empty.
pub struct Access {
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    pub organization: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub domain: Option<String>,
}

/// A user without a password, or the reverse.
pub struct HalfALogin;

impl Access {
    /// `None` if nothing is given.
    pub fn credentials(self) -> Result<Option<Credentials>, HalfALogin> {
        let Self { organization, domain, .. } = self;
        Ok(Some(match (self.access_token, self.refresh_token, self.username, self.password) {
            (Some(token), ..) => Credentials::AccessToken(token.into()),
            (_, Some(token), ..) => Credentials::RefreshToken { token: token.into(), organization },
            (.., Some(user), Some(password)) => Credentials::Password { user, password: password.into(), domain },
            (.., None, None) => return Ok(None),
            _ => return Err(HalfALogin),
        }))
    }
}

impl Settings {
    /// What a `vra7` provider whose block sets `given` would use.
    pub fn of_vra7_variables(given: &Given, journal: PathBuf) -> Result<Self> {
        let credentials = Credentials::Tenant {
            tenant: required(given, "VRA7_TENANT")?,
            user: required(given, "VRA7_USERNAME")?,
            password: required(given, "VRA7_PASSWORD")?.into(),
        };
        Self::of_variables(given, "VRA7_HOST", "VRA7_INSECURE", Some(credentials), journal)
    }

    /// What a `vra` provider whose block sets `given` would use.
    pub fn of_vra_variables(given: &Given, journal: PathBuf) -> Result<Self> {
        let trimmed = |name| variable(given, name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let access = Access {
            access_token: trimmed("VRA_ACCESS_TOKEN"),
            refresh_token: trimmed("VRA_REFRESH_TOKEN"),
            organization: trimmed("VCFA_ORGANIZATION"),
            username: trimmed("VRA_USERNAME"),
            password: variable(given, "VRA_PASSWORD"),
            domain: trimmed("VRA_DOMAIN"),
        };
        let unpaired = |_| Error::Settings("VRA_USERNAME and VRA_PASSWORD must be set together".into());
        Self::of_variables(given, "VRA_URL", "VRA_INSECURE", access.credentials().map_err(unpaired)?, journal)
    }

    fn of_variables(
        given: &Given,
        url: &str,
        insecure: &str,
        credentials: Option<Credentials>,
        journal: PathBuf,
    ) -> Result<Self> {
        let verify_tls = match variable(given, insecure).map(|text| text.to_lowercase()).as_deref() {
            None | Some("0" | "f" | "false") => true,
            Some("1" | "t" | "true") => false,
            Some(_) => return Err(Error::Settings(format!("{insecure} must be true or false"))),
        };
        let url = parse_url(&required(given, url)?).map_err(|problem| Error::Settings(format!("{url} {problem}")))?;
        Ok(Self {
            url,
            credentials,
            verify_tls,
            timeout: http::TIMEOUT,
            login_lifetime: None,
            journal,
            is_targeted: false,
        })
    }
}

/// Arguments by their names, which are those of their variables in lower case and without the first word.
type Given = BTreeMap<String, String>;

fn variable(given: &Given, name: &str) -> Option<String> {
    let argument = name.split_once('_').and_then(|(_, argument)| given.get(&argument.to_lowercase()));
    argument.cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
}

fn required(given: &Given, name: &str) -> Result<String> {
    variable(given, name).ok_or_else(|| Error::Settings(format!("{name} is not set")))
}
