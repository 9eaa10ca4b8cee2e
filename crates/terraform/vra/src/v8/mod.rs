//! The provider for vRA 8 and later.

mod blueprint;
mod catalog_item;
#[cfg(test)]
mod conformance;
mod deployment;
mod deployment_lookup;
mod project;
mod records;
mod status;

use std::time::Duration;

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Event, Provider, Registry, block};
use vmuster_runtime::journal::Leftover;
use vmuster_vra::v8::{Client, Key};
use vmuster_vra::{Access, Credentials, Error, Settings};

use crate::connection::{Connection, refusal, settings};
use crate::machines::trimmed;

block! {
    /// Connects to vRealize Automation 8, Aria Automation or VCF Automation 9. The login is the first that is set of
    /// `access_token`, `refresh_token` and `username`.
    pub struct Config {
        /// The server, such as `https://vra.example.com`, with no path.
        url: String = required().env("VRA_URL"),
        /// The token of an open session. It cannot be renewed when it expires.
        access_token: String = optional().env("VRA_ACCESS_TOKEN").sensitive(),
        /// A long-lived API token.
        refresh_token: String = optional().env("VRA_REFRESH_TOKEN").sensitive(),
        /// The organization of a `refresh_token`, from version 9 on.
        organization: String = optional().env("VCFA_ORGANIZATION"),
        /// The user, on version 8.
        username: String = optional().env("VRA_USERNAME"),
        /// The user's password.
        password: String = optional().env("VRA_PASSWORD").sensitive(),
        /// The user's identity domain.
        domain: String = optional().env("VRA_DOMAIN"),
        /// Skips the check of the server's certificate. Prefer `SSL_CERT_FILE`.
        insecure: bool = optional().env("VRA_INSECURE").default(false),
        /// The age, such as `15m`, at which a login is renewed. One that has expired is renewed in any case.
        reauthorize_timeout: String = optional().env("VRA_REAUTHORIZE_TIMEOUT").check(is_duration),
        /// Seconds that one exchange with the server may take. 0 is the default.
        api_timeout: i64 = optional().env("VRA_API_TIMEOUT").default(API_SECONDS).between(0, 86_400),
    }
}

const API_SECONDS: i64 = 30;

/// The provider for vRA 8 and later.
pub struct Vra(Connection<Client>);

impl Provider for Vra {
    type Config = Config;

    const CLOUD: Option<&'static str> = Some(vmuster_vra::v8::CLOUD);

    fn resources(registry: &mut Registry<Self>) {
        registry
            .resource::<deployment::Deployment>()
            .data_source::<blueprint::Blueprint>()
            .data_source::<catalog_item::CatalogItem>()
            .data_source::<deployment_lookup::Lookup>()
            .data_source::<project::Project>();
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        let tokens = [&config.url, &config.access_token, &config.refresh_token, &config.organization];
        let is_unknown =
            tokens.into_iter().chain([&config.username, &config.password, &config.domain]).any(Attr::is_unknown);
        if is_unknown || config.insecure.is_unknown() {
            return Ok(Self(Connection::new(None)));
        }
        let seconds = config.api_timeout.cloned().filter(|seconds| *seconds > 0).unwrap_or(API_SECONDS);
        Ok(Self(Connection::new(Some(Settings {
            timeout: Duration::from_secs(seconds.unsigned_abs()),
            login_lifetime: duration(&config.reauthorize_timeout).filter(|lifetime| !lifetime.is_zero()),
            ..settings("url", &config.url, credentials(&config)?, config.insecure)?
        }))))
    }

    fn observe(&self, event: Event) {
        self.0.observe(event);
    }

    async fn acknowledge(&self, id: &str) {
        if let Ok(client) = self.client().await {
            client.acknowledge(id).await;
        }
    }

    async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, String> {
        crate::errors::finding("vra_deployment", async { self.client().await?.trace(leftover).await }.await)
    }

    fn close(&self) {
        self.0.close(Client::close);
    }
}

impl Vra {
    async fn client(&self) -> Result<&Client, Error> {
        self.0.client(Client::new).await
    }
}

fn credentials(config: &Config) -> Result<Option<Credentials>, Diagnostic> {
    let access = Access {
        access_token: trimmed(&config.access_token),
        refresh_token: trimmed(&config.refresh_token),
        organization: trimmed(&config.organization),
        username: trimmed(&config.username),
        password: config.password.non_empty().map(Into::into),
        domain: trimmed(&config.domain),
    };
    access.credentials().map_err(|_| refusal("username", "and `password` must be set together"))
}

fn parse_duration(text: &str) -> Option<Duration> {
    if text == "0" { Some(Duration::ZERO) } else { text.parse::<jiff::SignedDuration>().ok()?.try_into().ok() }
}

fn duration(attribute: &Attr<String>) -> Option<Duration> {
    parse_duration(attribute.get()?)
}

fn is_duration(text: &str) -> Result<(), String> {
    if text.is_empty() || parse_duration(text).is_some() {
        Ok(())
    } else {
        Err("must be a duration such as 1h30m".into())
    }
}

/// What a data source is asked for.
fn key<'a>(id: &'a Attr<String>, name: &'a Attr<String>) -> Key<'a> {
    id.non_empty().map_or_else(|| Key::Name(name.non_empty().unwrap_or_default()), Key::Id)
}

fn require_one_key(id: &Attr<String>, name: &Attr<String>, diagnostics: &mut Diagnostics) {
    if id.non_empty().is_some() == name.non_empty().is_some() && !id.is_unknown() && !name.is_unknown() {
        diagnostics.push(Diagnostic::error("Invalid combination of arguments", "Set exactly one of `id`, `name`."));
    }
}
