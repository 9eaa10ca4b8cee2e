//! `vmuster cloud-check`.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use vmuster_executor::{Finding, Resolution};

use crate::context::{Context, Deployed};
use crate::documents::last_deployed;
use crate::failure::Hinted;
use crate::ui::{Column, Table, count};

const HOW_TO_REPAIR: &str = "`--auto` applies the usual repairs, and `--resolution NAME` a chosen one";

#[derive(clap::Args)]
pub struct CloudCheck {
    /// Apply the usual repair for each problem
    #[arg(short, long, conflicts_with_all = ["report", "resolutions"])]
    auto: bool,
    /// Apply this repair wherever it fits, and leave other problems (repeatable)
    #[arg(long = "resolution", value_name = "NAME", value_parser = Resolution::ALL.map(Resolution::name))]
    resolutions: Vec<String>,
    /// Only list the problems, and fail if there are any
    #[arg(short, long, conflicts_with = "resolutions")]
    report: bool,
}

impl CloudCheck {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let Deployed { settings, snapshot } = context.deployed().await?;
        let findings = context.executor.scan(&snapshot).await?;
        let columns: [Column<(usize, &Finding)>; 3] = [
            ("#", |(number, _)| number.to_string()),
            ("Type", |(_, finding)| finding.fault.name().to_owned()),
            ("Description", |(_, finding)| finding.description.clone()),
        ];
        context.ui.table(Table::new("problems", &columns, &(1..).zip(&findings).collect::<Vec<_>>()))?;
        if findings.is_empty() {
            context.ui.note("The records agree with the cloud.");
            return Ok(());
        }
        if self.report {
            return Err(Hinted::new(anyhow!("found {}", count(findings.len(), "problem"))).hint(HOW_TO_REPAIR).into());
        }

        self.check_resolutions(&findings, context)?;
        let mut repairs = Vec::new();
        for (number, finding) in (1..).zip(findings) {
            let resolution = self.choose(&finding, context)?;
            context.ui.lines(&format!("{number}: {}\n", resolution.description()));
            if resolution != Resolution::Ignore {
                repairs.push((finding, resolution));
            }
        }
        if repairs.is_empty() {
            return Ok(());
        }
        context.ui.confirm()?;
        let deployment = last_deployed(&settings, settings.vms_only)?;
        context.work(async |control| context.executor.resolve(&deployment, &snapshot, &repairs, control).await).await
    }

    /// A script may name repairs for problems that did not come up, but one of them must fit.
    fn check_resolutions(&self, findings: &[Finding], context: &Context<'_>) -> Result<()> {
        let offered: BTreeSet<_> = findings.iter().flat_map(|each| &each.resolutions).map(|each| each.name()).collect();
        let unfit: Vec<_> = self.resolutions.iter().filter(|name| !offered.contains(name.as_str())).collect();
        if !unfit.is_empty() && unfit.len() == self.resolutions.len() {
            let error = Hinted::new(anyhow!("no `--resolution` fits any of the problems"));
            return Err(error.hint(format!("those that fit are {}", Vec::from_iter(offered).join(", "))).into());
        }
        for name in unfit {
            context.ui.warn(&format!("`--resolution {name}` fits none of the problems"));
        }
        Ok(())
    }

    fn choose(&self, finding: &Finding, context: &Context<'_>) -> Result<Resolution> {
        let offered = &finding.resolutions;
        if self.auto {
            return Ok(offered[0]);
        }
        if self.resolutions.is_empty() {
            let options: Vec<_> = offered.iter().map(|resolution| resolution.description()).collect();
            return Ok(offered[context.ui.choose(&finding.description, &options, HOW_TO_REPAIR)?]);
        }
        let named = |name: &String| offered.iter().copied().find(|resolution| resolution.name() == name);
        Ok(self.resolutions.iter().find_map(named).unwrap_or(Resolution::Ignore))
    }
}
