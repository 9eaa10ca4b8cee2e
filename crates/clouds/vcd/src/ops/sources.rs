//! Finding what new VMs are made from.

use std::sync::Arc;

use vmuster_runtime::Memo;

use crate::api::Query;
use crate::error::choices;
use crate::model::{Record, Template, TemplateVm};
use crate::{Client, Error, Result, Subject, TemplateId};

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

#[derive(Default)]
pub(crate) struct Sources {
    templates: Memo<TemplateName, Arc<Template>, Error>,
}

impl Client {
    pub(super) async fn template_vm(&self, source: &Source) -> Result<TemplateVm> {
        let template = self.0.sources.templates.get(&source.template, self.read_template(&source.template)).await?;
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
