//! The provider block, and the client that all resources share.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Event, Path, Provider, Registry, block, warn};
use vmuster_runtime::Arrivals;
use vmuster_runtime::journal::Leftover;
use vmuster_vcd::{Access, Client, Credentials, Error, Mistake, Settings, VappName, login_org};

use crate::common::is_true;
use crate::metadata::{Ignored, IgnoredMetadata};

const AUTH_TYPES: &[&str] =
    &["integrated", "saml_adfs", "token", "api_token", "api_token_file", "service_account_token_file"];

block! {
    /// Connects to VMware Cloud Director 10.2 or later.
    pub struct Config {
        /// The API's address, such as `https://vcd.example.com/api`.
        url: String = required().env("VCD_URL"),
        /// The organization of resources that name none.
        org: String = required().env("VCD_ORG"),
        /// The organization to log in to. `System` reaches every other; by default it is `org`.
        sysorg: String = optional().env("VCD_SYS_ORG"),
        /// The VDC of resources that name none.
        vdc: String = optional().env("VCD_VDC"),
        /// How to log in. `integrated` takes a user and a password, and `saml_adfs` is not supported.
        auth_type: String = optional().env("VCD_AUTH_TYPE").default("integrated").one_of(AUTH_TYPES),
        /// The user's name, without the organization.
        user: String = optional().env("VCD_USER"),
        /// The user's password.
        password: String = optional().env("VCD_PASSWORD").sensitive(),
        /// The token of an open session. It cannot be renewed when it expires.
        token: String = optional().env("VCD_TOKEN").sensitive(),
        /// An API token, from Cloud Director 10.3.1 on.
        api_token: String = optional().env("VCD_API_TOKEN").sensitive(),
        /// Seconds of pauses after which a busy or failing server is given up on.
        max_retry_timeout: i64 = optional().env("VCD_MAX_RETRY_TIMEOUT").default(60).at_least(0),
        /// Skips the check of the server's certificate. Prefer `SSL_CERT_FILE`.
        allow_unverified_ssl: bool = optional().env("VCD_ALLOW_UNVERIFIED_SSL").default(false),
        /// What separates the parts of an import id. `VCD_IMPORT_SEPARATOR` wins over it.
        import_separator: String = optional().default("."),
        /// A JSON file whose `refresh_token` is an API token. It wins over tokens and passwords.
        api_token_file: String = optional().env("VCD_API_TOKEN_FILE"),
        /// Silences the warning that `api_token_file` holds a secret.
        allow_api_token_file: bool = optional().default(false),
        /// A JSON file whose `refresh_token` is a service account's single-use token, from Cloud Director 10.4 on.
        /// Each login rewrites it, so its folder must be writable. It wins over every other login.
        service_account_token_file: String = optional().env("VCD_SA_TOKEN_FILE"),
        /// Silences the warning that `service_account_token_file` holds a secret.
        allow_service_account_token_file: bool = optional().default(false),
        /// For SAML logins.
        saml_adfs_rpt_id: String = optional().env("VCD_SAML_ADFS_RPT_ID").unsupported(),
        /// For SAML logins.
        saml_adfs_cookie: String = optional().env("VCD_SAML_ADFS_COOKIE").unsupported(),
        /// Logs each request's time, method, path, status, duration and id, and never a header or a body.
        logging: bool = optional().env("VCD_API_LOGGING").default(false),
        /// The file that `logging` appends to.
        logging_file: String = optional().env("VCD_API_LOGGING_FILE").default("go-vcloud-director.log"),
        /// Metadata that something else manages.
        ignore_metadata_changes: Vec<IgnoredMetadata> = set_block(),
    }
}

/// The provider for VMware Cloud Director.
pub struct Vcd {
    /// `None` while the provider block depends on something that is not applied yet.
    settings: Option<Settings>,
    pub(crate) client: OnceCell<Client>,
    pub(crate) arrivals: Arc<Arrivals>,
    pub(crate) starvation: crate::starvation::Starvation,
    pub(crate) import_separator: String,
    pub(crate) ignored_metadata: Ignored,
}

impl Provider for Vcd {
    type Config = Config;

    const CLOUD: Option<&'static str> = Some(vmuster_vcd::CLOUD);

    fn resources(registry: &mut Registry<Self>) {
        crate::register(registry);
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        let texts = [&config.url, &config.org, &config.sysorg, &config.vdc, &config.auth_type, &config.logging_file];
        let secrets = [&config.user, &config.password, &config.token, &config.api_token];
        let files = [&config.api_token_file, &config.service_account_token_file];
        let is_known = !texts.into_iter().chain(secrets).chain(files).any(Attr::is_unknown)
            && !config.allow_unverified_ssl.is_unknown();
        let separator = std::env::var("VCD_IMPORT_SEPARATOR").ok().filter(|separator| !separator.is_empty());
        Ok(Self {
            settings: is_known.then(|| settings(&config)).transpose()?,
            ignored_metadata: Ignored::new(config.ignore_metadata_changes.items())?,
            client: OnceCell::new(),
            arrivals: Arc::default(),
            starvation: crate::starvation::Starvation::default(),
            import_separator: separator.unwrap_or_else(|| config.import_separator.non_empty().unwrap_or(".").into()),
        })
    }

    fn observe(&self, event: Event) {
        match event {
            Event::Call => self.arrivals.touch(),
            Event::ChangePlanned => self.arrivals.announce(),
            Event::PlannedChangeArrived => self.arrivals.arrive(),
            Event::Stop => self.arrivals.interrupt(),
        }
    }

    async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, String> {
        crate::leftovers::trace(self, leftover).await.map_err(|error| error.to_string())
    }

    fn close(&self) {
        self.client.get().inspect(|client| client.close());
    }
}

impl Vcd {
    pub(crate) async fn client(&self) -> Result<&Client, Error> {
        let unknown = || Error::Settings("the provider block has values that are not known until apply".into());
        let connect = async || Client::new(self.settings.clone().ok_or_else(unknown)?, self.arrivals.clone()).await;
        self.client.get_or_try_init(connect).await
    }

    /// Keeps `org` and `vdc` as they were when only their spelling changes: the provider's value written out or left out.
    pub(crate) fn keep_place(&self, prior: [&Attr<String>; 2], [org, vdc]: [&mut Attr<String>; 2]) {
        let Some(settings) = &self.settings else { return };
        for (prior, planned, default) in
            [(prior[0], org, Some(settings.org.as_str())), (prior[1], vdc, settings.default_vdc.as_deref())]
        {
            let meaning = |value: &Attr<String>| value.non_empty().or(default).map(str::to_lowercase);
            if !planned.is_unknown() && meaning(prior) == meaning(planned) {
                planned.clone_from(prior);
            }
        }
    }

    /// The client, and the vApp that a resource's arguments name.
    pub(crate) async fn locate(
        &self,
        org: &Attr<String>,
        vdc: &Attr<String>,
        vapp: &Attr<String>,
    ) -> Result<(&Client, VappName), Error> {
        let client = self.client().await?;
        Ok((client, client.vapp_name(org.non_empty(), vdc.non_empty(), vapp.non_empty().unwrap_or_default())?))
    }
}

fn settings(config: &Config) -> Result<Settings, Diagnostic> {
    let org = config.org.cloned().unwrap_or_default();
    let login_org = login_org(&org, config.sysorg.non_empty()).map_err(refusal)?;
    Ok(Settings {
        url: config.url.cloned().unwrap_or_default(),
        login_org: login_org.into(),
        org,
        default_vdc: config.vdc.non_empty().map(Into::into),
        credentials: credentials(config)?,
        verify_tls: config.allow_unverified_ssl != Attr::Known(true),
        retry_budget: Duration::from_secs(config.max_retry_timeout.get().map_or(60, |seconds| seconds.unsigned_abs())),
        journal: vmuster_plugin::workspace_dir(),
        request_log: config.logging_file.non_empty().filter(|_| is_true(config.logging)).map(Into::into),
    })
}

fn credentials(config: &Config) -> Result<Option<Credentials>, Diagnostic> {
    let access = Access {
        auth_type: config.auth_type.non_empty(),
        user: config.user.non_empty(),
        password: config.password.non_empty(),
        token: config.token.non_empty(),
        api_token: config.api_token.non_empty(),
        api_token_file: config.api_token_file.non_empty(),
        service_account_token_file: config.service_account_token_file.non_empty(),
    };
    let credentials = access.credentials().map_err(refusal)?;
    if let Some(path) = access.service_account_token_file {
        warn_of_secret("service_account_token_file", path, config.allow_service_account_token_file);
    } else if let Some(path) = access.api_token_file {
        warn_of_secret("api_token_file", path, config.allow_api_token_file);
    }
    Ok(credentials)
}

fn warn_of_secret(argument: &str, path: &str, is_allowed: Attr<bool>) {
    if !is_true(is_allowed) {
        let detail = format!(
            "Whoever can read {path} can act in Cloud Director as you, so keep it out of version control and backups. \
             Set `allow_{argument} = true` to silence this warning."
        );
        warn(Diagnostic::warning("A token file is sensitive", detail).at(Path::attribute(argument)));
    }
}

fn refusal(Mistake(argument, problem): Mistake) -> Diagnostic {
    Diagnostic::error("Invalid provider settings", format!("`{argument}` {problem}.")).at(Path::attribute(argument))
}
