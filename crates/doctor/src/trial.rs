//! `--trial`: asking first, telling the steps, and removing the vApp however they end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use tokio_util::sync::CancellationToken;
use vmuster_commands::failure::Hinted;
use vmuster_runtime::is_simulated;
use vmuster_vcd::{Client, Progress, Settings, TemplateName, Trial};

use crate::blocks::Block;
use crate::report::Report;

const TEMPLATES_SHOWN: usize = 20;

#[derive(clap::Args)]
#[group(id = "trial options")]
pub(crate) struct Options {
    /// The template whose first VM the trial copies. One with a small disk is quickest
    #[arg(long, value_name = "CATALOG/TEMPLATE", requires = "trial", value_parser = template_name)]
    template: Option<TemplateName>,
    /// The VDC for the trial [default: the provider block's, or `VCD_VDC`]
    #[arg(long, value_name = "NAME", requires = "trial")]
    vdc: Option<String>,
    /// Start the trial without asking
    #[arg(short, long, requires = "trial")]
    non_interactive: bool,
}

fn template_name(text: &str) -> Result<TemplateName, &'static str> {
    let parts = text.split_once('/').filter(|(catalog, name)| !catalog.is_empty() && !name.is_empty());
    let (catalog, name) = parts.ok_or("it must be a catalog and a template, with a slash between them")?;
    Ok(TemplateName::InCatalog { catalog: catalog.into(), name: name.into() })
}

/// Only the report goes to stdout. What names the server, the user or the vApp goes to stderr.
pub(crate) async fn run(
    options: &Options,
    blocks: &[Block],
    journal: &Path,
    stop: &CancellationToken,
) -> Result<ExitCode> {
    let is_simulated = is_simulated();
    let block = blocks.iter().find(|it| !is_simulated && it.provider == "vcd" && it.alias.is_none());
    let given = match block.map(Block::known) {
        Some(Ok(arguments)) => arguments.clone(),
        Some(Err(lack)) => {
            eprintln!("warning: the trial takes its login from VCD_* alone, since the provider block's {lack}");
            BTreeMap::new()
        }
        None => BTreeMap::new(),
    };
    let mut settings = Settings::of_arguments(&given, journal.into())?;
    settings.default_vdc = options.vdc.clone().or(settings.default_vdc);
    let client = Client::new(settings, Arc::default()).await?;
    let survey = client.survey().await?;
    let Some(template) = options.template.clone() else { return Err(lack_of_template(&client).await) };
    if client.default_vdc().is_none() {
        return Err(Hinted::new(anyhow!("the trial needs a VDC")).hint("pass `--vdc NAME`, or set VCD_VDC").into());
    }
    let mut trial = Trial::prepare(client.clone(), template).await?;

    let vapp = trial.vapp().clone();
    eprintln!(
        "The trial makes vApp {:?} in VDC {:?} of {}.\n\
         It copies the template's first VM seven times, with one CPU and about 512 MB, and accepts its licence terms.\n\
         At most three copies exist at once. Up to two are started, with no network. Two requests are meant to fail.\n\
         One copy may grow to 4 CPUs and 4 GB. A template with networks and up to three VMs is also copied whole, and not started.\n\
         Then it deletes the vApp, also after a failure or Ctrl-C. Your provider may charge for the copies.",
        vapp.name,
        vapp.vdc,
        client.endpoint()
    );
    if !options.non_interactive {
        stop.run_until_cancelled(confirm()).await.transpose()?;
    }
    if stop.is_cancelled() {
        return Ok(ExitCode::FAILURE);
    }

    let mut reminder = Reminder(Some(&vapp.name));
    let findings = trial.run(tell, || stop.is_cancelled()).await;
    tell(Progress::Step("Deleting the vApp"));
    let removal = trial.remove().await;
    reminder.0.take_if(|_| removal.is_ok());

    let report = Report { survey, findings, is_simulated, is_removed: removal.is_ok() };
    write!(io::stdout(), "{report}")?;
    removal.context("cannot delete the trial's vApp")?;
    Ok(if report.has_failures() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Names the vApp that stays, even if a second Ctrl-C drops the trial.
struct Reminder<'a>(Option<&'a str>);

impl Drop for Reminder<'_> {
    fn drop(&mut self) {
        if let Some(name) = self.0 {
            eprintln!("warning: vApp {name:?} may still exist. Delete it in Cloud Director.");
        }
    }
}

/// A closed stderr, as under `2>&1 | head`, must not keep the vApp from being removed.
#[expect(clippy::needless_pass_by_value, reason = "the trial calls it so")]
fn tell(progress: Progress) {
    _ = match progress {
        Progress::Step(step) => writeln!(io::stderr(), "{step}"),
        Progress::Failed(error) => writeln!(io::stderr(), "  failed: {error}"),
    };
}

async fn confirm() -> Result<()> {
    eprint!("Continue? [yN]: ");
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await??;
    match answer.map(|line| line.trim().to_lowercase()).as_deref() {
        Some("y" | "yes") => Ok(()),
        Some(_) => bail!("stopped: nothing was changed"),
        None => Err(Hinted::new(anyhow!("nobody answered, so nothing was changed"))
            .hint("pass `-n` to go ahead without being asked")
            .into()),
    }
}

async fn lack_of_template(client: &Client) -> anyhow::Error {
    let error = Hinted::new(anyhow!("the trial needs `--template CATALOG/TEMPLATE`"));
    let names = client.template_names().await.unwrap_or_default();
    let shown = names.iter().take(TEMPLATES_SHOWN);
    shown.fold(error, |error, name| error.hint(format!("this user can see {name:?}"))).into()
}
