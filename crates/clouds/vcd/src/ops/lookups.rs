//! Turning names into ids, once for each name.

use std::sync::Arc;

use jiff::Timestamp;
use vmuster_runtime::Memo;

use crate::api::Query;
use crate::error::choices;
use crate::model::{Record, Template, TemplateVm, Vdc};
use crate::{Client, Error, NetworkId, Result, Subject, TemplateId, VappId, VappName, VdcId};

/// The VM of a template that a new VM is copied from.
#[derive(Clone, Debug)]
pub struct Source {
    pub template: TemplateName,
    /// The template's first VM when `None`.
    pub vm: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TemplateName {
    Id(TemplateId),
    InCatalog { catalog: String, name: String },
}

pub(crate) struct Lookups {
    vdcs: Memo<(), Arc<[Record]>, Error>,
    vdc_contents: Memo<VdcId, Arc<Vdc>, Error>,
    templates: Memo<TemplateName, Arc<Template>, Error>,
    pub(super) vapps: Memo<VappName, Option<VappId>, Error>,
    /// In a rehearsal, a VDC's name and the simulated VDC that serves for it.
    stand_in_vdc: Option<(String, String)>,
}

impl Lookups {
    pub(crate) fn new(stand_in_vdc: Option<(String, String)>) -> Self {
        Self {
            vdcs: Memo::default(),
            vdc_contents: Memo::default(),
            templates: Memo::default(),
            vapps: Memo::default(),
            stand_in_vdc,
        }
    }
}

impl Client {
    pub(super) async fn vdc_id(&self, name: &str) -> Result<VdcId> {
        let list = async { Ok(self.0.api.query(Query::new("orgVdc")).await?.records.into()) };
        let vdcs = self.0.lookups.vdcs.get(&(), list).await?;
        let named = |name: &str| vdcs.iter().find(|vdc| vdc.get("name") == name);
        let stand_in = self.0.lookups.stand_in_vdc.as_ref().filter(|(real, _)| real == name);
        let any_case = || vdcs.iter().find(|vdc| vdc.get("name").eq_ignore_ascii_case(name));
        let vdc = named(name).or_else(any_case).or_else(|| named(&stand_in?.1)).ok_or_else(|| {
            let known = choices(vdcs.iter().map(|vdc| vdc.get("name")));
            Error::invalid(
                Subject::Vdc,
                format!("there is no VDC {name:?} in organization {:?}; it has {known}", self.org()),
            )
        })?;
        vdc.id("href", VdcId::parse)
    }

    pub(super) async fn org_network_id(&self, vdc_name: &str, name: &str) -> Result<NetworkId> {
        let id = self.vdc_id(vdc_name).await?;
        let contents = &self.0.lookups.vdc_contents;
        let read = async || contents.get(&id, async { self.0.api.get(&id.path()).await.map(Arc::new) }).await;
        let find = |vdc: &Vdc| vdc.networks.iter().find(|(known, _)| known == name).map(|(_, id)| *id);
        if let Some(network) = find(&*read().await?) {
            return Ok(network);
        }
        // It may have been made since the VDC was read.
        contents.forget(&id);
        let vdc = read().await?;
        find(&vdc).ok_or_else(|| {
            let known = choices(vdc.networks.iter().map(|(name, _)| name.as_str()));
            Error::invalid(
                Subject::OrgNetwork,
                format!("there is no network {name:?} in VDC {vdc_name:?}; it has {known}"),
            )
        })
    }

    /// The id that the name had when it was last looked up.
    pub(super) async fn vapp_id(&self, vapp: &VappName) -> Result<Option<VappId>> {
        let id = self.0.lookups.vapps.get(vapp, Box::pin(async { Ok(self.search_vapp(vapp).await?.0) })).await?;
        if id.is_none() {
            self.0.lookups.vapps.forget(vapp);
        }
        Ok(id)
    }

    /// The id that the name has now, and the server's time.
    pub(super) async fn search_vapp(&self, vapp: &VappName) -> Result<(Option<VappId>, Timestamp)> {
        let vdc = self.0.api.url(&self.vdc_id(&vapp.vdc).await?.path());
        let rows =
            self.0.api.query(Query::new("vApp").exactly("name", &vapp.name).matching("vdc", &[vdc.as_str()])).await?;
        Ok((rows.records.first().map(|row| row.id("href", VappId::parse)).transpose()?, rows.as_of))
    }

    pub(super) async fn template_vm(&self, source: &Source) -> Result<TemplateVm> {
        let template = self.0.lookups.templates.get(&source.template, self.read_template(&source.template)).await?;
        let found = template.vms.iter().find(|vm| source.vm.as_ref().is_none_or(|name| *name == vm.name));
        found.cloned().ok_or_else(|| match &source.vm {
            None => Error::invalid(Subject::Template, format!("template {:?} holds no VM", template.name)),
            Some(name) => {
                let known = choices(template.vms.iter().map(|vm| vm.name.as_str()));
                Error::invalid(
                    Subject::TemplateVm,
                    format!("there is no VM {name:?} in template {:?}; it has {known}", template.name),
                )
            }
        })
    }

    async fn read_template(&self, name: &TemplateName) -> Result<Arc<Template>> {
        let id = match name {
            TemplateName::Id(id) => *id,
            TemplateName::InCatalog { catalog, name } => self.catalog_item(catalog, name).await?,
        };
        let missing = || Error::invalid(Subject::Template, format!("there is no template {id} that this user can see"));
        self.0.api.get_visible(&id.path()).await?.map(Arc::new).ok_or_else(missing)
    }

    async fn catalog_item(&self, catalog: &str, name: &str) -> Result<TemplateId> {
        let api = &self.0.api;
        let in_catalog = || Query::new("catalogItem").exactly("catalogName", catalog);
        let templates = async |query| -> Result<Vec<Record>> {
            let mut items = api.query(query).await?.records;
            items.retain(|item| item.get("entityType").eq_ignore_ascii_case("vapptemplate"));
            Ok(items)
        };
        let items = templates(in_catalog().exactly("name", name)).await?;
        if let [item] = items.as_slice() {
            return item.id("entity", TemplateId::parse);
        }
        let catalogs = api.query(Query::new("catalog")).await?.records;
        let namesakes = || catalogs.iter().filter(|found| found.get("name") == catalog);
        if namesakes().next().is_none() {
            let known = choices(catalogs.iter().map(|found| found.get("name")));
            return Err(Error::invalid(
                Subject::Catalog,
                format!("there is no catalog {catalog:?}; this user can see {known}"),
            ));
        }
        if items.is_empty() {
            let all = templates(in_catalog()).await?;
            let known = choices(all.iter().map(|item| item.get("name")));
            return Err(Error::invalid(
                Subject::Template,
                format!("there is no template {name:?} in catalog {catalog:?}; it has {known}"),
            ));
        }
        // Other organizations can share catalogs of the same name. Ours comes first.
        let last_part = |href: &str| href.rsplit('/').next().map(str::to_owned);
        let own = namesakes().find(|found| found.get("orgName").eq_ignore_ascii_case(self.org()));
        let item =
            own.and_then(|own| items.iter().find(|item| last_part(item.get("catalog")) == last_part(own.get("href"))));
        let ambiguous =
            || format!("several shared catalogs named {catalog:?} hold a template {name:?}; name it by its id");
        item.ok_or_else(|| Error::invalid(Subject::Catalog, ambiguous()))?.id("entity", TemplateId::parse)
    }
}
