//! Finding what new VMs are made from.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use vmuster_runtime::{Memo, Wanted};

use super::vms::Sizes;
use crate::api::Query;
use crate::error::choices;
use crate::model::{Descriptor, Record, SourceVm, Template};
use crate::{Client, Error, Result, Subject, TemplateId, VappId, VappName, VmId};

/// What a new VM is made from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A VM of a template: the first when `vm` is `None`.
    Template {
        template: TemplateName,
        vm: Option<String>,
    },
    /// Another VM, which must be off.
    Copy(VmId),
    Empty,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TemplateName {
    Id(TemplateId),
    InCatalog { catalog: String, name: String },
}

/// A [`Source`] as it was found. All is `None` for an empty VM.
#[derive(Default)]
pub(super) struct Origin {
    pub(super) vm: Option<SourceVm>,
    pub(super) template: Option<Arc<Template>>,
    /// The vApp of a VM that is copied.
    pub(super) live_vapp: Option<VappId>,
    pub(super) live_cores: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Template,
    Media,
}

#[derive(Default)]
pub(crate) struct Sources {
    templates: Memo<(String, TemplateName), Arc<Template>, Error>,
    descriptors: Memo<String, Arc<Descriptor>, Error>,
    pub(super) policies: Memo<String, Sizes, Error>,
    /// A vApp is busy while it or one of its VMs is being copied, so our own copies take turns.
    copying: Memo<VappId, Arc<Mutex<()>>, Infallible>,
}

impl Sources {
    pub(super) fn forget_all(&self) {
        self.templates.forget_all();
        self.policies.forget_all();
    }
}

impl Client {
    /// The names of a template's VMs.
    pub async fn template_vm_names(&self, place: &VappName, id: TemplateId) -> Result<Vec<String>> {
        Ok(self.template(place, &TemplateName::Id(id)).await?.vms.iter().map(|vm| vm.name.clone()).collect())
    }

    /// In a rehearsal, has the simulator make up a template with at least these VMs.
    pub async fn improvise_template(&self, name: &TemplateName, vms: Vec<&str>) {
        let wanted = match name {
            TemplateName::Id(id) => Wanted::with_id("template", id),
            TemplateName::InCatalog { catalog, name } => Wanted::named("template", name).within(catalog),
        };
        let forget = || {
            self.0.sources.templates.forget_all();
            self.0.sources.descriptors.forget_all();
        };
        wanted.holding(vms).improvise_then(forget).await;
    }

    pub(super) async fn template(&self, place: &VappName, name: &TemplateName) -> Result<Arc<Template>> {
        self.improvise_template(name, Vec::new()).await;
        self.0
            .sources
            .templates
            .get(&(place.org.clone(), name.clone()), Box::pin(self.read_template(place, name)))
            .await
    }

    pub(super) async fn descriptor(&self, template: &Template) -> Result<Arc<Descriptor>> {
        let id = TemplateId::parse(&template.href)
            .ok_or_else(|| Error::Unreadable("a template has no valid href".into()))?;
        let read = async { self.0.api.get(&format!("{}/ovf", id.path())).await.map(Arc::new) };
        self.0.sources.descriptors.get(&template.href, read).await
    }

    pub(super) async fn origin(&self, place: &VappName, source: &Source) -> Result<Origin> {
        match source {
            Source::Empty => Ok(Origin::default()),
            Source::Template { template, vm } => {
                self.improvise_template(template, vm.as_deref().into_iter().collect()).await;
                let template = self.template(place, template).await?;
                Ok(Origin {
                    vm: Some(template_vm(&template, vm.as_deref())?),
                    template: Some(template),
                    ..Origin::default()
                })
            }
            Source::Copy(id) => {
                let missing = || {
                    Error::invalid(
                        Subject::Argument("copy_from_vm_id"),
                        format!("there is no VM {id} that this user can see"),
                    )
                };
                let vm = self
                    .complete(Arc::new(self.0.api.get_visible(&id.path()).await?.ok_or_else(missing)?), None)
                    .await?;
                let source = SourceVm {
                    href: vm.href.clone(),
                    name: vm.name.clone(),
                    nics: vm.nics.clone(),
                    customization: vm.customization.clone(),
                };
                Ok(Origin {
                    vm: Some(source),
                    template: None,
                    live_vapp: vm.vapp,
                    live_cores: vm.hardware.cores_per_socket,
                })
            }
        }
    }

    /// Waits for our turn to copy from each of `vapps`.
    pub(super) async fn hold_sources(&self, vapps: &BTreeSet<VappId>) -> Vec<OwnedMutexGuard<()>> {
        let mut turns = Vec::new();
        for vapp in vapps {
            let Ok(turn) = self.0.sources.copying.get(vapp, async { Ok(Arc::default()) }).await;
            turns.push(turn.lock_owned().await);
        }
        turns
    }

    async fn read_template(&self, place: &VappName, name: &TemplateName) -> Result<Arc<Template>> {
        let id = match name {
            TemplateName::Id(id) => *id,
            TemplateName::InCatalog { catalog, name } => {
                self.catalog_item(place, catalog, name, Content::Template).await?.id("entity", TemplateId::parse)?
            }
        };
        let missing = || Error::invalid(Subject::Template, format!("there is no template {id} that this user can see"));
        self.0.api.get_visible(&id.path()).await?.map(Arc::new).ok_or_else(missing)
    }

    pub(super) async fn catalog_item(
        &self,
        place: &VappName,
        catalog: &str,
        name: &str,
        content: Content,
    ) -> Result<Record> {
        let (kind, entity_type, subject) = match content {
            Content::Template => ("template", "vapptemplate", Subject::Template),
            Content::Media => ("image", "media", Subject::Argument("boot_image")),
        };
        let api = &self.0.api;
        let in_catalog = || Query::new("catalogItem").exactly("catalogName", catalog);
        let of_kind = async |query| -> Result<Vec<Record>> {
            let mut items = api.query(query).await?.records;
            items.retain(|item| item.get("entityType").eq_ignore_ascii_case(entity_type));
            Ok(items)
        };
        let items = of_kind(in_catalog().exactly("name", name)).await?;
        // A System user sees the catalogs of every organization, shared or not.
        if let ([item], false) = (items.as_slice(), api.is_system()) {
            return Ok(item.clone());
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
            let all = of_kind(in_catalog()).await?;
            let known = choices(all.iter().map(|item| item.get("name")));
            return Err(Error::invalid(
                subject,
                format!("there is no {kind} {name:?} in catalog {catalog:?}; it has {known}"),
            ));
        }
        // Other organizations can share catalogs of the same name. Ours comes first.
        let last_part = |href: &str| href.rsplit('/').next().map(str::to_owned);
        let own = namesakes().find(|found| found.get("orgName").eq_ignore_ascii_case(self.org_on_server(&place.org)));
        let is_offered =
            |found: &&Record| !api.is_system() || found.get("isPublished") == "true" || found.get("isShared") == "true";
        let holders: Vec<_> = own.map_or_else(|| namesakes().filter(is_offered).collect(), |own| vec![own]);
        let mut offered = items
            .iter()
            .filter(|item| holders.iter().any(|held| last_part(item.get("catalog")) == last_part(held.get("href"))));
        let item = offered.next().filter(|_| offered.next().is_none());
        let ambiguous = || {
            format!(
                "no one catalog {catalog:?} of this organization, or shared with it, holds the {kind} {name:?}; name it by its id"
            )
        };
        item.cloned().ok_or_else(|| Error::invalid(Subject::Catalog, ambiguous()))
    }
}

fn template_vm(template: &Template, name: Option<&str>) -> Result<SourceVm> {
    let found = template.vms.iter().find(|vm| name.is_none_or(|name| name == vm.name));
    found.cloned().ok_or_else(|| match name {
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
