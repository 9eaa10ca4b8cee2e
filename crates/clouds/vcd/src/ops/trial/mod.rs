//! Finding out how one server behaves where no document says, on a vApp that is made for the purpose and removed.
//!
//! The requests go out as they are, without the reading back and repairing that hides such differences elsewhere.

mod findings;
mod items;
mod probes;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use findings::{Answer, Findings, Guess};
use probes::{Probe, Specimen};
use uuid::Uuid;

use super::founding::Founding;
use super::requests;
use crate::model::{SourceVm, Template};
use crate::xml::{Element, Vcloud};
use crate::{Client, Error, Result, Source, TemplateName, VappId, VappName};

const DESCRIPTION: &str = "Made by `vmuster doctor --trial`. It is safe to delete.";
const MOST_VMS: usize = 3;

/// A trial that has changed nothing yet. After [`Self::run`], call [`Self::remove`] whatever happened.
pub struct Trial {
    client: Client,
    name: VappName,
    source: SourceVm,
    template: Arc<Template>,
    id: Option<VappId>,
}

/// What a trial tells as it goes.
pub enum Progress<'a> {
    Step(&'static str),
    /// The step failed. The trial goes on with the next.
    Failed(&'a Error),
}

impl Trial {
    /// How the name of every trial's vApp starts.
    pub const PREFIX: &str = "vmuster-trial-";

    /// Looks up the default VDC and the template, whose first VM is the one that is copied.
    pub async fn prepare(client: Client, template: TemplateName) -> Result<Self> {
        let name = client.vapp_name(None, None, &format!("{}{:08x}", Self::PREFIX, Uuid::new_v4().as_fields().0))?;
        client.vdc_id(&name).await?;
        let origin = client.origin(&name, &Source::Template { template, vm: None }).await?;
        let (source, template) = origin.vm.zip(origin.template).expect("a template gives a VM");
        Ok(Self { source, template, client, name, id: None })
    }

    pub fn vapp(&self) -> &VappName {
        &self.name
    }

    /// `should_stop` is asked between steps, since the vApp cannot be removed while a task works on it.
    pub async fn run(&mut self, tell: impl Fn(Progress), should_stop: impl Fn() -> bool) -> Findings {
        let mut findings = Findings::default();
        tell(Progress::Step("Making an empty vApp"));
        let body = requests::composition("ComposeVAppParams", &self.name.name, DESCRIPTION);
        let founding = Founding { action: "composeVApp", body, holds_vms: false, sources: BTreeSet::new() };
        let mut specimen = match Box::pin(self.client.found(&self.name, founding)).await {
            Ok(bench) => Specimen::new(bench, &self.source),
            Err(failure) => {
                tell(Progress::Failed(&failure.error));
                findings.failed(&Probe::ALL.map(Probe::guesses).concat(), &failure.error);
                return findings;
            }
        };
        self.id = Some(specimen.id());
        for probe in Probe::ALL.into_iter().take_while(|_| !should_stop()) {
            tell(Progress::Step(probe.description()));
            if let Err(error) = Box::pin(specimen.examine(probe, &mut findings)).await {
                tell(Progress::Failed(&error));
                findings.failed(probe.guesses(), &error);
            }
        }
        drop(specimen);
        let guess = Guess::InstantiateKeepsNetworks;
        if self.template.networks.is_empty() || self.template.vms.len() > MOST_VMS {
            findings.cannot_tell(guess, format!("it takes a template with a network, and up to {MOST_VMS} VMs"));
        } else if !should_stop() {
            tell(Progress::Step("Making the vApp again, from the whole template"));
            if let Err(error) = Box::pin(self.instantiate(&mut findings)).await {
                tell(Progress::Failed(&error));
                findings.failed(&[guess], &error);
            }
        }
        findings
    }

    /// Replaces the vApp, so that there are never two. None of its VMs is started.
    async fn instantiate(&mut self, findings: &mut Findings) -> Result<()> {
        self.remove().await?;
        self.id = None;
        let network = self.client.network_config(&self.name, &items::isolated_network()).await?;
        let body = requests::composition("InstantiateVAppTemplateParams", &self.name.name, DESCRIPTION)
            .children(requests::instantiation([Element::section("NetworkConfigSection").child(network)]))
            .child(Element::reference("Source", &self.template.href))
            .leaf("AllEULAsAccepted", true);
        let founding = Founding { action: "instantiateVAppTemplate", body, holds_vms: true, sources: BTreeSet::new() };
        let guess = Guess::InstantiateKeepsNetworks;
        match self.client.found(&self.name, founding).await.map_err(|failure| failure.error) {
            Ok(bench) => {
                self.id = Some(bench.vapp.id);
                let are_kept = self.template.networks.iter().all(|it| bench.vapp.network_named(&it.name).is_some());
                findings.saw(guess, if are_kept { "yes" } else { "no" });
            }
            // The template's VMs would be left on networks that are not there.
            Err(error) if probes::is_objection(&error) => findings.measured(guess, "no", findings::anonymous(&error)),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Deletes the vApp, if there is one. Its name is random, so whatever has that name is ours.
    pub async fn remove(&self) -> Result<()> {
        let id = if self.id.is_some() { self.id } else { self.client.search_vapp(&self.name).await?.0 };
        match id {
            Some(id) => Box::pin(self.client.delete_vapp(&self.name, id, None)).await,
            None => Ok(()),
        }
    }
}
