//! A whole vApp, with its networks and VMs, as one thing.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use uuid::Uuid;

use super::founding::Founding;
use super::requests;
use super::vms::recipe::{Recipe, items, live_vapps};
use super::vms::{Request, existing};
use super::workbench::Workbench;
use crate::error::choices;
use crate::model::{Startup, Template};
use crate::xml::{Element, Vcloud};
use crate::{
    Client, Error, Lease, NetworkKind, NetworkWish, NewVm, NicWish, OrgNetworkWish, Outcome, Result, StartStep,
    Subject, TemplateId, TemplateName, Vapp, VappId, VappName, VappWish, VmId, VmView, VmWish,
};

/// What to make, or what to change.
#[derive(Clone, Debug, Default)]
pub struct Composition {
    pub vapp: VappWish,
    /// The template whose networks and start order a new vApp takes. Its VMs are listed in `add` like any other.
    pub template: Option<TemplateId>,
    /// From a template's network to the organization network that takes its place.
    pub network_mapping: BTreeMap<String, String>,
    pub networks: Vec<NetworkWish>,
    pub removed_networks: Vec<String>,
    /// Lets running VMs be stopped for the removal of a network.
    pub may_restart: bool,
    /// A VM whose wish names no NICs keeps those of its source.
    pub add: Vec<NewVm>,
    pub change: Vec<(String, VmId, VmWish)>,
    /// A name that is also in `add` is rebuilt.
    pub remove: Vec<(String, VmId)>,
    pub start_order: Vec<(String, StartStep)>,
}

/// How far a composition got.
#[derive(Debug, Default)]
pub struct Composed {
    /// As last seen. `None` if it does not exist or could not be read.
    pub vapp: Option<Arc<Vapp>>,
    /// What became of each VM that was added or changed, or that could not be removed.
    pub vms: BTreeMap<String, Outcome<VmView>>,
    /// A failure that belongs to no one VM.
    pub error: Option<Error>,
}

impl Composed {
    fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl Client {
    /// Creates the vApp in one task, or finishes the one that an earlier run began.
    pub async fn create_composed(&self, name: &VappName, mut composition: Composition) -> Composed {
        let Some(_turn) = self.0.lanes.turn(name).await else { return Composed::failed(Error::Interrupted) };
        let mut composed = Composed::default();
        let work = async {
            let template = match composition.template {
                Some(id) => Some(self.template(name, &TemplateName::Id(id)).await?),
                None => None,
            };
            let networks = self.first_networks(name, &composition, template.as_deref()).await?;
            let kinds: Vec<_> = networks.iter().map(|(name, kind, _)| (name.as_str(), *kind)).collect();
            let Some(recipes) = self.recipes(name, &mut composition, &kinds, &mut composed).await else {
                return Ok(());
            };
            let configs = networks.into_iter().map(|(.., config)| config).collect();
            let founding = self.founding(name, &composition, template.as_deref(), configs, &recipes).await?;
            let mut bench = self.found(name, founding).await.map_err(|failure| {
                composed.vapp = failure.left.map(|vapp| *vapp);
                failure.error
            })?;
            let requests =
                recipes.into_iter().map(|recipe| (recipe.name.clone(), Request::Finish(Box::new(recipe)))).collect();
            let outcome = async {
                bench.ensure_networks(&composition.networks).await?;
                // An instantiate may keep the networks that were mapped away, and may leave NICs on them.
                let is_wanted = |name: &String| composition.networks.iter().any(|wish| wish.name() == name);
                let replaced = composition.network_mapping.keys().filter(|name| !is_wanted(name)).cloned();
                let (used, idle): (Vec<_>, Vec<_>) = replaced.partition(|name| bench.vapp.has_nic_on(name));
                bench.remove_networks(&idle, true).await?;
                (composition.removed_networks, composition.may_restart) = (used, true);
                bench.bring_about(&composition, requests, &mut composed).await
            };
            let outcome = outcome.await;
            composed.vapp = Some(bench.vapp.clone());
            outcome
        };
        let error = Box::pin(work).await.err();
        Composed { error, ..composed }
    }

    /// Changes only what `composition` names; other VMs keep running.
    pub async fn update_composed(&self, name: &VappName, id: VappId, mut composition: Composition) -> Composed {
        let Some(_turn) = self.0.lanes.turn(name).await else { return Composed::failed(Error::Interrupted) };
        let mut bench = match Workbench::open(self, name, id).await {
            Ok(Some(bench)) => bench,
            Ok(None) => return Composed::failed(name.missing()),
            Err(error) => return Composed::failed(error),
        };
        let mut composed = Composed::default();
        let work = async {
            bench.settle(|_| false).await?;
            bench.ensure_networks(&composition.networks).await?;
            let vapp = bench.vapp.clone();
            let kinds: Vec<_> = vapp.networks.iter().map(|network| (network.name.as_str(), network.kind)).collect();
            // No VM is deleted before it is known that its successor can be asked for.
            let Some(recipes) = self.recipes(name, &mut composition, &kinds, &mut composed).await else {
                return Ok(());
            };
            let removals =
                bench.converge(composition.remove.iter().map(|(_, id)| Request::Delete(*id)).collect(), &[]).await;
            for ((vm, id), removal) in composition.remove.iter().zip(removals) {
                match removal {
                    Ok(_) => self.settle(*id).await,
                    failure => drop(composed.vms.insert(vm.clone(), existing(failure))),
                }
            }
            let adds = recipes.into_iter().filter(|recipe| !composed.vms.contains_key(&recipe.name));
            let adds = adds.map(|recipe| (recipe.name.clone(), Request::Prepared(Box::new(recipe))));
            let changes = std::mem::take(&mut composition.change)
                .into_iter()
                .map(|(vm, id, wish)| (vm, Request::Update(id, Box::new(wish))));
            bench.bring_about(&composition, adds.chain(changes).collect(), &mut composed).await
        };
        let error = Box::pin(work).await.err();
        Composed { vapp: Some(bench.vapp.clone()), error, ..composed }
    }

    /// Looks up all that the new VMs name. `None`, with each mistake in `composed`, if any of them has one.
    async fn recipes(
        &self,
        name: &VappName,
        composition: &mut Composition,
        networks: &[(&str, NetworkKind)],
        composed: &mut Composed,
    ) -> Option<Vec<Recipe>> {
        let mapping = &composition.network_mapping;
        let prepare = async |new: NewVm| {
            let mut recipe = self.recipe(name, new).await?;
            if let (None, Some(source)) = (&recipe.target.wish.nics, &recipe.source) {
                recipe.target.wish.nics =
                    Some(source.nics.all.iter().map(|nic| inherited(nic, source.nics.primary, mapping)).collect());
            }
            recipe.target.wish.check_networks(&name.name, networks).map(|()| recipe)
        };
        let add = std::mem::take(&mut composition.add);
        let names: Vec<_> = add.iter().map(|new| new.name.clone()).collect();
        let mut recipes = Vec::new();
        for (vm, recipe) in names.into_iter().zip(join_all(add.into_iter().map(prepare)).await) {
            match recipe {
                Ok(recipe) => recipes.push(recipe),
                Err(error) => drop(composed.vms.insert(vm, Err(error.into()))),
            }
        }
        composed.vms.is_empty().then_some(recipes)
    }

    /// The networks that were asked for, and those of the template that none of them replaces.
    async fn first_networks(
        &self,
        name: &VappName,
        composition: &Composition,
        template: Option<&Template>,
    ) -> Result<Vec<(String, NetworkKind, Element)>> {
        let inherited = template.map_or(&[][..], |template| &template.networks);
        if let Some(unknown) =
            composition.network_mapping.keys().find(|key| inherited.iter().all(|network| network.name != **key))
        {
            let known = choices(inherited.iter().map(|network| network.name.as_str()));
            return Err(Error::invalid(
                Subject::Argument("network_mapping"),
                format!("the template has no network {unknown:?}; it has {known}"),
            ));
        }
        let mut wishes = composition.networks.clone();
        let mut networks = Vec::new();
        for network in inherited.iter().filter(|network| !composition.network_mapping.contains_key(&network.name)) {
            match (wishes.iter().any(|wish| wish.name() == network.name), network.bridged) {
                (true, _) => {}
                (_, true) => wishes.push(NetworkWish::Org(OrgNetworkWish {
                    name: network.name.clone(),
                    fenced: false,
                    retain_addresses: false,
                })),
                (_, false) => networks.push((network.name.clone(), NetworkKind::Vapp, network.element.clone())),
            }
        }
        for wish in &wishes {
            networks.push((wish.name().to_owned(), wish.kind(), self.network_config(name, wish).await?));
        }
        Ok(networks)
    }

    /// An instantiate keeps all that a template holds, but cannot add to it. A compose takes VMs from anywhere.
    async fn founding(
        &self,
        name: &VappName,
        composition: &Composition,
        template: Option<&Template>,
        networks: Vec<Element>,
        recipes: &[Recipe],
    ) -> Result<Founding> {
        let is_of = |template: &Template, recipe: &Recipe| {
            template
                .vms
                .iter()
                .any(|vm| vm.name == recipe.name && recipe.source.as_ref().is_some_and(|source| source.href == vm.href))
        };
        let whole = template.filter(|template| recipes.iter().all(|recipe| is_of(template, recipe)));
        let orders = &composition.start_order;
        let startup = match template {
            Some(template) if whole.is_none() || !orders.is_empty() => {
                Some(self.descriptor(template).await?.startup.clone())
            }
            _ => (!orders.is_empty()).then(Startup::default),
        };
        let vms: Vec<_> = recipes.iter().map(|recipe| recipe.name.as_str()).collect();
        let sections = [
            Some(Element::section("NetworkConfigSection").children(networks.iter().cloned()))
                .filter(|_| !networks.is_empty()),
            composition.vapp.lease.map(Lease::to_element),
            startup.map(|startup| startup.to_element(&vms, orders)),
        ];
        let (action, root) = if whole.is_some() {
            ("instantiateVAppTemplate", "InstantiateVAppTemplateParams")
        } else {
            ("composeVApp", "ComposeVAppParams")
        };
        let local_ids: Vec<_> = recipes.iter().map(|_| Uuid::new_v4().to_string()).collect();
        let body = requests::composition(root, &name.name, composition.vapp.description.as_deref().unwrap_or_default())
            .children(requests::instantiation(sections.into_iter().flatten()))
            .children(whole.map(|template| Element::reference("Source", &template.href)))
            .children(items(&recipes.iter().zip(local_ids.iter().map(String::as_str)).collect::<Vec<_>>()));
        Ok(Founding { action, body, holds_vms: true, sources: live_vapps(recipes) })
    }
}

impl Workbench<'_> {
    /// The vApp's own settings come first, since its guests read its properties when they start.
    async fn bring_about(
        &mut self,
        composition: &Composition,
        requests: Vec<(String, Request)>,
        composed: &mut Composed,
    ) -> Result<()> {
        self.fulfil(&composition.vapp).await?;
        let (names, requests): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
        let outcomes = self.converge(requests, &composition.start_order).await;
        composed.vms.extend(names.into_iter().zip(outcomes.into_iter().map(existing)));
        self.set_start_order(&composition.start_order).await?;
        // A VM that failed may still be on a network that is to go.
        if composed.vms.values().any(Result::is_err) {
            return Ok(());
        }
        self.remove_networks(&composition.removed_networks, composition.may_restart).await
    }
}

/// A source's NIC on the network that stands for its own. Only an address that was set by hand is kept.
fn inherited(nic: &crate::Nic, primary: i64, mapping: &BTreeMap<String, String>) -> NicWish {
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    NicWish {
        network: nic.network.as_ref().map(|name| mapping.get(name).unwrap_or(name).clone()),
        connected: nic.connected,
        primary: nic.slot == primary,
        mode: nic.mode.clone(),
        ip: given(&nic.ip).filter(|_| nic.mode == "MANUAL"),
        adapter: given(&nic.adapter),
        ..NicWish::default()
    }
}
