//! Logging in to each cloud as its provider would, and reading one list.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;
use vmuster_azure::classic;
use vmuster_runtime::Rehearsal;
use vmuster_vcd::{Credentials, Survey, Trial};

use crate::Check;
use crate::blocks::Block;

const PATIENCE: Duration = Duration::from_mins(1);
/// Enough to get past a hiccup, without keeping the user from the news that a server is down.
const RETRY_BUDGET: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Cloud {
    Vcd,
    Vra7,
    Vra,
    Azure,
    AzureClassic,
}

/// What one provider block, or none, says of a cloud's login. The variables say the rest.
struct Login<'a> {
    cloud: Cloud,
    subject: String,
    given: &'a Given,
    journal: &'a Path,
    stop: &'a CancellationToken,
}

type Given = BTreeMap<String, String>;

pub(crate) async fn check(named: &[Cloud], blocks: &[Block], journal: &Path, stop: &CancellationToken) -> Vec<Check> {
    let simulator = match Rehearsal::discover().await {
        Ok(simulator) => simulator,
        Err(error) => return vec![Check::failed("simulator", error)],
    };
    let (mut checks, mut logins, nothing) = (Vec::new(), Vec::new(), Given::new());
    if simulator.is_some() {
        checks.push(Check::warning("simulator", "VMUSTER_SIM is set, so no real cloud was asked"));
    }
    for &cloud in Cloud::value_variants().iter().filter(|cloud| named.is_empty() || named.contains(cloud)) {
        let (mut found, name) = (Vec::new(), cloud.name());
        for block in blocks.iter().filter(|block| simulator.is_none() && cloud.is_set_up_by(block)) {
            let subject = block.alias.as_ref().map_or(name.into(), |alias| format!("{name}.{alias}"));
            match block.known() {
                Ok(arguments) => found.push((subject, arguments)),
                Err(lack) => checks.push(Check::warning(&subject, format!("its block is not checked: {lack}"))),
            }
        }
        if found.is_empty() {
            match cloud.absence(simulator.as_ref()).filter(|_| named.is_empty()) {
                Some(absence) => checks.push(Check::absent(name, absence)),
                None => found.push((name.into(), &nothing)),
            }
        }
        logins.extend(found.into_iter().map(|(subject, given)| Login { cloud, subject, given, journal, stop }));
    }
    let check = async |login: &Login<'_>| {
        let checks = Box::pin(login.check()).await;
        checks.unwrap_or_else(|error| vec![Check::failed(&login.subject, format!("{error:#}"))])
    };
    checks.extend(join_all(logins.iter().map(check)).await.into_iter().flatten());
    checks
}

impl Cloud {
    fn name(self) -> &'static str {
        match self {
            Self::Vcd => "vcd",
            Self::Vra7 => "vra7",
            Self::Vra => "vra",
            Self::Azure => "azure",
            Self::AzureClassic => "azure-classic",
        }
    }

    /// The variables that show that this cloud is used.
    fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Vcd => &["VCD_URL", "VCD_ORG", "VCD_USER"],
            Self::Vra7 => &["VRA7_HOST", "VRA7_USERNAME"],
            Self::Vra => &["VRA_URL", "VRA_REFRESH_TOKEN", "VRA_ACCESS_TOKEN"],
            Self::Azure => &["ARM_SUBSCRIPTION_ID", "ARM_CLIENT_ID"],
            Self::AzureClassic => &["AZURE_PUBLISH_SETTINGS", "AZURE_SETTINGS_FILE", "AZURE_CERTIFICATE"],
        }
    }

    fn is_set_up_by(self, block: &Block) -> bool {
        let signs = match (self, block.provider.as_str()) {
            (Self::Vcd, "vcd")
            | (Self::Vra7, "vra7")
            | (Self::Vra, "vra")
            | (Self::Azure, "azurerm")
            | (Self::AzureClassic, "azure") => self.signs(),
            // Its `subscription_id` serves either API.
            (Self::Azure, "azure") => &["ARM_CLIENT_ID"],
            _ => &[],
        };
        signs.iter().any(|name| setting(&block.arguments, name).is_some() || block.unknown.contains(&argument(name)))
    }

    /// Why the user is taken not to use this cloud.
    fn absence(self, simulator: Option<&Rehearsal>) -> Option<String> {
        let signs = self.signs();
        if let Some(simulator) = simulator {
            return simulator.variable(signs[0]).is_err().then(|| "not the cloud that is simulated".into());
        }
        signs.iter().all(|name| setting(&Given::new(), name).is_none()).then(|| format!("{} is not set", signs[0]))
    }
}

/// The argument that a variable stands for.
fn argument(variable: &str) -> String {
    variable.split_once('_').map_or(variable, |(_, rest)| rest).to_lowercase()
}

fn setting(given: &Given, variable: &str) -> Option<String> {
    given.get(&argument(variable)).cloned().or_else(|| env::var(variable).ok()).filter(|value| !value.is_empty())
}

impl Login<'_> {
    async fn check(&self) -> Result<Vec<Check>> {
        let Self { given, journal, stop, .. } = *self;
        let items = |count, settings: &vmuster_vra::Settings| {
            self.found(format!("{}; catalog items: {count}", settings.url), settings.verify_tls)
        };
        match self.cloud {
            Cloud::Vcd => self.vcd().await,
            Cloud::Vra7 => {
                let settings = vmuster_vra::Settings::of_vra7_variables(given, journal.into())?;
                let client = vmuster_vra::v7::Client::new(settings.clone(), stop.clone()).await?;
                Ok(items(in_time(stop, client.count_items()).await?, &settings))
            }
            Cloud::Vra => {
                let settings = vmuster_vra::Settings::of_vra_variables(given, journal.into())?;
                let client = vmuster_vra::v8::Client::new(settings.clone(), stop.clone()).await?;
                Ok(items(in_time(stop, client.count_items()).await?, &settings))
            }
            Cloud::Azure => in_time(stop, self.azure()).await,
            Cloud::AzureClassic => in_time(stop, self.azure_classic()).await,
        }
    }

    fn found(&self, detail: impl Display, verify_tls: bool) -> Vec<Check> {
        let advice = "the server's certificate is not checked; put its authority in SSL_CERT_FILE instead";
        let unverified = (!verify_tls).then(|| Check::warning(&self.subject, advice));
        [Check::fine(&self.subject, detail)].into_iter().chain(unverified).collect()
    }

    async fn vcd(&self) -> Result<Vec<Check>> {
        let mut settings = vmuster_vcd::Settings::of_arguments(self.given, self.journal.into())?;
        settings.retry_budget = settings.retry_budget.min(RETRY_BUDGET);
        let is_single_use = matches!(settings.credentials, Some(Credentials::ServiceAccountFile(_)));
        let verify_tls = settings.verify_tls;
        let client = vmuster_vcd::Client::new(settings, Arc::default()).await?;
        let read = async {
            let Survey { spoken_version, newest_version, vdcs, .. } = client.survey().await?;
            let (endpoint, user) = (client.endpoint(), client.user().await?);
            let found = format!("{endpoint}, as {user}; API {spoken_version} of up to {newest_version}; VDCs: {vdcs}");
            let leftovers = client.list_vapps(Trial::PREFIX).await?.into_iter().map(|vapp| {
                let (name, vdc) = (vapp.name.name, vapp.name.vdc);
                let advice = format!("vApp {name:?} in VDC {vdc:?} is a trial's; delete it unless that still runs");
                Check::warning(&self.subject, advice)
            });
            anyhow::Ok(self.found(found, verify_tls).into_iter().chain(leftovers).collect())
        };
        // Any request may log in again, and giving up on that could spend the token without saving the next.
        if is_single_use { read.await } else { in_time(self.stop, read).await }
    }

    async fn azure(&self) -> Result<Vec<Check>> {
        let mut settings = vmuster_azure::Settings::from_environment(self.journal.into());
        self.given.iter().for_each(|(argument, value)| settings.set(argument, value));
        let client = vmuster_azure::Client::new(&settings, Arc::default()).await?;
        let version = vmuster_azure::Kind::Group.api_version();
        let groups = client.catalogue("resourcegroups", &[("api-version", version)]).await?.len();
        let (subscription, application) = (client.subscription(), client.principal().await?.client_id);
        Ok(self.found(format!("subscription {subscription}, as client {application}; resource groups: {groups}"), true))
    }

    async fn azure_classic(&self) -> Result<Vec<Check>> {
        let setting = |variable| setting(self.given, variable);
        let login = classic::Login {
            publish_settings: setting("AZURE_PUBLISH_SETTINGS").map(Into::into),
            settings_file: setting("AZURE_SETTINGS_FILE").map(Into::into),
            certificate: setting("AZURE_CERTIFICATE").map(Into::into),
            subscription_id: setting("AZURE_SUBSCRIPTION_ID"),
            management_url: setting("AZURE_MANAGEMENT_URL"),
        };
        classic::Client::new(&login, self.journal).await?.service("vmuster-doctor").await?;
        Ok(self.found("the management certificate is accepted", true))
    }
}

async fn in_time<T, E: Into<anyhow::Error>>(
    stop: &CancellationToken,
    read: impl Future<Output = Result<T, E>>,
) -> Result<T> {
    let timely = stop.run_until_cancelled(tokio::time::timeout(PATIENCE, read)).await.context("interrupted")?;
    timely.ok().with_context(|| format!("no usable answer within {} s", PATIENCE.as_secs()))?.map_err(Into::into)
}
