//! Carries out a prepared plan under the deployment's lock.

use std::sync::Mutex;

use vmuster_drivers::{DriverError, is_simulated};
use vmuster_planner::{Plan, Verb};
use vmuster_store::{self as store, Write};

use crate::claim::claim;
use crate::guest::generate_key;
use crate::prepare::{Goal, Prepared, is_in_cloud};
use crate::rendering::Rendering;
use crate::run::{Ledger, Manner, Run, leak_warning};
use crate::{Control, Error, Event};

impl Prepared<'_> {
    /// Fails at once if another command holds the deployment, or has changed it since the plan was made. Others are
    /// told that `command` holds it. A plan with nothing to do still saves settings that have changed.
    pub async fn apply(self, command: &str, control: Control<'_>) -> Result<(), Error> {
        let Self { executor, snapshot, mut settings, mut plan, goal } = self;
        let ledger = Ledger::open(executor, &settings.name, snapshot, command).await?;
        let driver = executor.driver(&settings.cloud, Some(ledger.store()))?;
        for leak in &settings.leaks {
            (control.report)(Event::Warning(leak_warning(leak)));
        }
        match goal {
            Goal::Deleted { force } => {
                // Under the wrong credentials every step would fail, and `force` would forget VMs that still run.
                if is_in_cloud(snapshot) && !(force && settings.cloud.home.as_deref().is_some_and(is_simulated)) {
                    driver.home().await?;
                }
                let manner = Manner { deleting: true, force, ..Manner::plain(&settings) };
                Run::new(executor, &ledger, driver.clone(), &settings, &manner, None, control).carry_out(&plan).await?;
                // Without its record, nothing would come back for what is left.
                match driver.tidy(&settings.name).await {
                    Err(cause) if force => warn_of_mess(control, &cause),
                    outcome => outcome?,
                }
                ledger.write(vec![Write::RemoveDeployment]).await
            }
            Goal::Deployed { mut planning, mut rendering } => {
                if settings.client_key.is_none() && driver.reaches_guests() {
                    settings.client_key = Some(generate_key());
                }
                if !plan.stages.is_empty() {
                    settings.render_inputs = None;
                }
                if !plan.is_empty() || snapshot.deployment.as_ref() != Some(&settings) {
                    (plan, rendering) =
                        claim(&ledger, &*driver, &settings, &mut planning, (plan, rendering), control).await?;
                }
                let manner = Manner::deploying(&planning);
                let carry_out = async |plan: &Plan, rendering: &mut Option<Rendering>| {
                    let shared = rendering.take().map(Mutex::new);
                    let run = Run::new(executor, &ledger, driver.clone(), &settings, &manner, shared.as_ref(), control);
                    run.carry_out(plan).await?;
                    *rendering = shared.and_then(|shared| shared.into_inner().ok());
                    Ok::<_, Error>(())
                };
                carry_out(&plan, &mut rendering).await?;
                if rendering.as_ref().is_some_and(|rendering| rendering.readdressed) {
                    // Files that were installed before the cloud picked an address may name the one before.
                    planning.request.verb = Verb::default();
                    let plan;
                    (plan, rendering) = planning.plan(&*driver, &ledger.instances(), None).await?;
                    ledger.save_with(plan.records.clone(), Vec::new()).await?;
                    carry_out(&plan, &mut rendering).await?;
                }
                if !planning.request.only_targets {
                    let run = Run::new(executor, &ledger, driver.clone(), &settings, &manner, None, control);
                    run.retag(&snapshot.instances).await?;
                }
                // Also after a plan with nothing to do, since the last run may have been cut off here.
                if let Err(cause) = driver.tidy(&settings.name).await {
                    warn_of_mess(control, &cause);
                }
                remember_inputs(&ledger, &settings, rendering).await
            }
        }
    }
}

fn warn_of_mess(control: Control<'_>, cause: &DriverError) {
    (control.report)(Event::Warning(format!("what held its VMs may be left in the cloud, empty: {cause}")));
}

/// Notes what the files were rendered from, if every VM has them, so that the next deploy need not render.
async fn remember_inputs(
    ledger: &Ledger,
    settings: &store::Deployment,
    rendering: Option<Rendering>,
) -> Result<(), Error> {
    let Some(mut rendering) = rendering else { return Ok(()) };
    let inputs = Some(rendering.inputs_digest());
    if inputs == settings.render_inputs {
        return Ok(());
    }
    let installed = |(id, digest): (_, String)| ledger.get(id).vm.is_none_or(|vm| vm.jobs.digest == Some(digest));
    if rendering.digests()?.into_iter().all(installed) {
        ledger.amend(|settings| settings.render_inputs = inputs).await?;
    }
    Ok(())
}
