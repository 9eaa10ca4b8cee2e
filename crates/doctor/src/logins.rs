//! Logging in to each cloud as a provider with an empty block would, and reading one list.

use std::env;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;
use vmuster_runtime::Rehearsal;
use vmuster_vcd::{Credentials, Trial};

use crate::Check;

const PATIENCE: Duration = Duration::from_mins(1);
/// Enough to get past a hiccup, without keeping the user from the news that a server is down.
const RETRY_BUDGET: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Cloud {
    Vcd,
    Vra7,
    Vra,
    Azure,
}

pub(crate) async fn check(named: &[Cloud], journal: &Path, stop: &CancellationToken) -> Vec<Check> {
    let simulator = match Rehearsal::discover().await {
        Ok(simulator) => simulator,
        Err(error) => return vec![Check::failed("simulator", error)],
    };
    let check = async |&cloud: &Cloud| {
        let absence = cloud.absence(simulator.as_ref()).filter(|_| named.is_empty());
        if let Some(absence) = absence {
            return vec![Check::absent(cloud.name(), absence)];
        }
        let checks = Box::pin(cloud.log_in(journal, stop)).await;
        checks.unwrap_or_else(|error| vec![Check::failed(cloud.name(), format!("{error:#}"))])
    };
    let clouds = Cloud::value_variants().iter().filter(|cloud| named.is_empty() || named.contains(cloud));
    let mut checks: Vec<_> = join_all(clouds.map(check)).await.into_iter().flatten().collect();
    if simulator.is_some() {
        checks.insert(0, Check::warning("simulator", "VMUSTER_SIM is set, so no real cloud was asked"));
    }
    checks
}

impl Cloud {
    fn name(self) -> &'static str {
        match self {
            Self::Vcd => "vcd",
            Self::Vra7 => "vra7",
            Self::Vra => "vra",
            Self::Azure => "azure",
        }
    }

    /// Why the user is taken not to use this cloud.
    fn absence(self, simulator: Option<&Rehearsal>) -> Option<String> {
        let signs: &[&str] = match self {
            Self::Vcd => &["VCD_URL", "VCD_ORG", "VCD_USER"],
            Self::Vra7 => &["VRA7_HOST", "VRA7_USERNAME"],
            Self::Vra => &["VRA_URL", "VRA_REFRESH_TOKEN", "VRA_ACCESS_TOKEN"],
            Self::Azure => &["ARM_SUBSCRIPTION_ID", "ARM_CLIENT_ID"],
        };
        if let Some(simulator) = simulator {
            return simulator.variable(signs[0]).is_err().then(|| "not the cloud that is simulated".into());
        }
        let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
        (!signs.iter().any(is_set)).then(|| format!("{} is not set", signs[0]))
    }

    async fn log_in(self, journal: &Path, stop: &CancellationToken) -> Result<Vec<Check>> {
        let items = |count, settings: &vmuster_vra::Settings| {
            let found = Check::fine(self.name(), format!("{}; catalog items: {count}", settings.url));
            [found].into_iter().chain(self.unverified(settings.verify_tls)).collect()
        };
        match self {
            Self::Vcd => vcd(journal, stop).await,
            Self::Vra7 => {
                let settings = vmuster_vra::Settings::of_vra7_variables(journal.into())?;
                let client = vmuster_vra::v7::Client::new(settings.clone(), stop.clone()).await?;
                Ok(items(in_time(stop, client.count_items()).await?, &settings))
            }
            Self::Vra => {
                let settings = vmuster_vra::Settings::of_vra_variables(journal.into())?;
                let client = vmuster_vra::v8::Client::new(settings.clone(), stop.clone()).await?;
                Ok(items(in_time(stop, client.count_items()).await?, &settings))
            }
            Self::Azure => in_time(stop, azure(journal)).await,
        }
    }

    fn unverified(self, verify_tls: bool) -> Option<Check> {
        let advice = "the server's certificate is not checked; put its authority in SSL_CERT_FILE instead";
        (!verify_tls).then(|| Check::warning(self.name(), advice))
    }
}

async fn vcd(journal: &Path, stop: &CancellationToken) -> Result<Vec<Check>> {
    let mut settings = vmuster_vcd::Settings::from_environment(journal.into())?;
    settings.retry_budget = settings.retry_budget.min(RETRY_BUDGET);
    let is_single_use = matches!(settings.credentials, Some(Credentials::ServiceAccountFile(_)));
    let unverified = Cloud::Vcd.unverified(settings.verify_tls);
    let client = vmuster_vcd::Client::new(settings, Arc::default()).await?;
    let read = async {
        let survey = client.survey().await?;
        let found = format!(
            "{}, as {}; API {} of up to {}; VDCs: {}",
            client.endpoint(),
            client.user().await?,
            survey.spoken_version,
            survey.newest_version,
            survey.vdcs
        );
        let leftovers = client.list_vapps(Trial::PREFIX).await?.into_iter().map(|vapp| {
            let (name, vdc) = (vapp.name.name, vapp.name.vdc);
            Check::warning(
                "vcd",
                format!("vApp {name:?} in VDC {vdc:?} is a trial's; delete it unless that still runs"),
            )
        });
        anyhow::Ok([Check::fine("vcd", found)].into_iter().chain(unverified).chain(leftovers).collect())
    };
    // Any request may log in again, and giving up on that could spend the token without saving the next.
    if is_single_use { read.await } else { in_time(stop, read).await }
}

async fn azure(journal: &Path) -> Result<Vec<Check>> {
    let settings = vmuster_azure::Settings::from_environment(journal.into());
    let client = vmuster_azure::Client::new(&settings, Arc::default()).await?;
    let groups =
        client.catalogue("resourcegroups", &[("api-version", vmuster_azure::Kind::Group.api_version())]).await?;
    let (subscription, application) = (client.subscription(), client.principal().await?.client_id);
    let found = format!("subscription {subscription}, as client {application}; resource groups: {}", groups.len());
    Ok(vec![Check::fine("azure", found)])
}

async fn in_time<T, E: Into<anyhow::Error>>(
    stop: &CancellationToken,
    read: impl Future<Output = Result<T, E>>,
) -> Result<T> {
    let timely = stop.run_until_cancelled(tokio::time::timeout(PATIENCE, read)).await.context("interrupted")?;
    timely.ok().with_context(|| format!("no usable answer within {} s", PATIENCE.as_secs()))?.map_err(Into::into)
}
