//! The client's settings, and where it connects.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;
use vmuster_runtime::http::Trust;
use vmuster_runtime::journal::Journal;
use vmuster_runtime::{Arrivals, Lanes, Pace, Rehearsal, is_improvising};

use crate::api::{Api, RequestLog};
use crate::directory::Directory;
use crate::ops::disks::Loans;
use crate::ops::{Call, Lookups, Reads, Sources};
use crate::{Credentials, Error, Result, Subject};

/// vApps that are worked on at once.
const VAPPS_AT_ONCE: usize = 32;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The API's address, such as `https://vcd.example.com/api`.
    pub url: String,
    /// The organization of whatever names none.
    pub org: String,
    /// The organization that the user belongs to: `org`, or `System`.
    pub login_org: String,
    pub default_vdc: Option<String>,
    /// Only a rehearsal can do without.
    pub credentials: Option<Credentials>,
    pub verify_tls: bool,
    /// How long to keep trying, in pauses, when the server is busy or failing.
    pub retry_budget: Duration,
    /// The folder for the journal of unfinished creates.
    pub journal: PathBuf,
    /// A file that gets a line for each request.
    pub request_log: Option<PathBuf>,
}

/// Names a vApp, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VappName {
    /// In lower case.
    pub org: String,
    pub vdc: String,
    pub name: String,
}

impl VappName {
    /// Identifies the VDC among all that the login can reach.
    pub(crate) fn place(&self) -> String {
        format!("{}/{}", self.org, self.vdc)
    }
}

/// A handle on one login. Clones share the login, the caches and the merging of calls.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) api: Api,
    pub(crate) directory: Directory,
    pub(crate) journal: Journal,
    pub(crate) lanes: Lanes<VappName, Call>,
    pub(crate) lookups: Lookups,
    pub(crate) reads: Reads,
    pub(crate) loans: Loans,
    pub(crate) sources: Sources,
    org: String,
    default_vdc: Option<String>,
}

impl Client {
    /// Sends nothing to Cloud Director; the first operation logs in.
    ///
    /// In a rehearsal the client talks to the simulator whatever `settings` say. Settings that are meant for another
    /// server give way to the simulator's login, and its first VDC stands in for a default VDC that it lacks.
    pub async fn new(mut settings: Settings, arrivals: Arc<Arrivals>) -> Result<Self> {
        let mut trust = if settings.verify_tls { Trust::System } else { Trust::Unverified };
        let (mut pace, mut login_org, mut stand_in_vdc) = (Pace::REAL, settings.login_org.clone(), None);
        if let Some(rehearsal) = Rehearsal::discover().await? {
            let variable = |name| rehearsal.variable(name).map(str::to_owned);
            let url = variable("VCD_URL")?;
            // Under `vmuster rehearse`, a real login may stand beside the simulator's address from the environment.
            let is_meant_for_it = !is_improvising() && api_base(&settings.url).ok() == Some(api_base(&url)?);
            if settings.credentials.is_none() || !is_meant_for_it {
                settings.url = url;
                let (user, password) = (variable("VCD_USER")?, variable("VCD_PASSWORD")?.into());
                settings.credentials = Some(Credentials::Password { user, password });
                login_org = variable("VCD_ORG")?;
                stand_in_vdc = settings.default_vdc.clone().zip(Some(variable("VCD_VDC")?));
            }
            // The log of a real run may lie there.
            settings.request_log.take_if(|_| is_improvising());
            (trust, pace) = (rehearsal.trust()?, rehearsal.pace());
        }
        let base = api_base(&settings.url)?;
        let credentials = settings.credentials.ok_or(Error::NoCredentials)?;
        let log = RequestLog::open(settings.request_log.as_deref())?;
        Ok(Self(Arc::new(Shared {
            directory: Directory::default(),
            journal: Journal::new(&settings.journal, &format!("{base} {}", login_org.to_lowercase())),
            api: Api::new(base, login_org, credentials, &trust, pace, settings.retry_budget, log)?,
            lanes: Lanes::new(arrivals, VAPPS_AT_ONCE),
            lookups: Lookups::new(stand_in_vdc),
            reads: Reads::default(),
            loans: Loans::default(),
            sources: Sources::default(),
            org: settings.org,
            default_vdc: settings.default_vdc,
        })))
    }

    /// The token of our session, if the login that opened it cannot be made twice.
    pub async fn single_use_session(&self) -> Result<Option<vmuster_runtime::Secret>> {
        self.0.api.single_use_session().await
    }

    pub fn org(&self) -> &str {
        &self.0.org
    }

    /// What the server calls `org`. It differs in a rehearsal, where the simulator's stands in for the default one.
    pub(crate) fn org_on_server<'a>(&'a self, org: &'a str) -> &'a str {
        let api = &self.0.api;
        if !api.is_system() && self.is_own_org(org) { api.login_org() } else { org }
    }

    /// Under `vmuster rehearse`, the simulator's organization stands in for every other.
    fn is_own_org(&self, org: &str) -> bool {
        org.eq_ignore_ascii_case(self.org()) || is_improvising()
    }

    pub fn default_vdc(&self) -> Option<&str> {
        self.0.default_vdc.as_deref()
    }

    /// Completes a vApp's name with the defaults.
    pub fn vapp_name(&self, org: Option<&str>, vdc: Option<&str>, name: &str) -> Result<VappName> {
        let org = org.unwrap_or(self.org());
        if !self.0.api.is_system() && !self.is_own_org(org) {
            let problem = format!("organization {org:?} is out of reach of a login to {:?}", self.org());
            return Err(Error::invalid(Subject::Org, problem));
        }
        let vdc = vdc
            .or(self.default_vdc())
            .ok_or_else(|| Error::invalid(Subject::Vdc, "no VDC is named, and there is no default VDC"))?;
        Ok(VappName { org: org.to_lowercase(), vdc: vdc.into(), name: name.into() })
    }
}

/// Checks the API's address. The text is never quoted back, since it could hold a password.
fn api_base(url: &str) -> Result<Url> {
    let wrong =
        |cause: &str| Error::Settings(format!("the URL {cause}; it should look like https://vcd.example.com/api"));
    let mut base = Url::parse(url.trim()).map_err(|cause| wrong(&format!("is not valid ({cause})")))?;
    let path = base.path().trim_end_matches('/').to_owned();
    if base.scheme() != "https" {
        Err(wrong("does not use https"))
    } else if !base.username().is_empty() || base.password().is_some() || base.query().is_some() {
        Err(wrong("holds credentials or a query"))
    } else if !path.ends_with("/api") {
        Err(wrong("does not end in /api"))
    } else {
        base.set_path(&format!("{path}/"));
        Ok(base)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_https_api_address_is_taken() {
        for url in ["https://VCD.example.com/api", "https://vcd.example.com:443/api/"] {
            assert_eq!(api_base(url).unwrap().as_str(), "https://vcd.example.com/api/");
        }
        for (url, cause) in [
            ("vcd.example.com/api", "not valid"),
            ("http://vcd.example.com/api", "https"),
            ("https://vcd.example.com/tenant/lab", "end in /api"),
            ("https://me:hunter2@vcd.example.com/api", "credentials"),
        ] {
            let message = api_base(url).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }
}
