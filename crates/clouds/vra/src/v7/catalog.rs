//! Catalog items, business groups and request templates, each looked up once.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use vmuster_runtime::{Memo, Wanted};

use super::{CONSUMER, Client, Reference, Wish};
use crate::text::escaped;
use crate::{Error, Result, Subject};

type List = Memo<(), Arc<[Entry]>, Error>;

#[derive(Default)]
pub(super) struct Catalog {
    items: List,
    groups: List,
    templates: Memo<String, Arc<Value>, Error>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Entry {
    #[serde(alias = "catalogItemId")]
    pub(super) id: String,
    pub(super) name: String,
}

impl Client {
    /// How many catalog items the user may request. It tests the address and the login.
    pub async fn count_items(&self) -> Result<usize> {
        self.api.reach().await?;
        Ok(self.list::<Entry>(&format!("{CONSUMER}/entitledCatalogItemViews")).await?.len())
    }

    /// In a rehearsal, has the simulator make up the item, its components and the group.
    pub(super) async fn improvise(&self, wish: &Wish) {
        let Catalog { items, groups, templates } = &self.catalog;
        let forget = || {
            items.forget_all();
            groups.forget_all();
            templates.forget_all();
        };
        let parts = [wish.components.likely_names(), Vec::new()];
        for ((kind, it), parts) in
            [("catalog item", &wish.item), ("business group", &wish.group)].into_iter().zip(parts)
        {
            Wanted { kind, name: it.name.as_deref(), id: it.id.clone(), parts, ..Wanted::default() }
                .improvise_then(forget)
                .await;
        }
    }

    pub(super) async fn item_id(&self, item: &Reference) -> Result<Option<String>> {
        let list = async { Ok(self.list(&format!("{CONSUMER}/entitledCatalogItemViews")).await?.into()) };
        resolve(item, Subject::Item, "catalog item", self.catalog.items.get(&(), list)).await
    }

    pub(super) async fn group_id(&self, group: &Reference) -> Result<Option<String>> {
        let list = async {
            let all = format!("/identity/api/tenants/{}/subtenants", escaped(self.identity().0));
            match self.list(&all).await {
                Ok(groups) if !groups.is_empty() => Ok(groups.into()),
                Err(error) if error.status() != Some(403) => Err(error),
                // Only administrators see every group.
                _ => Ok(self.list(&format!("{all}/membership")).await?.into()),
            }
        };
        Box::pin(resolve(group, Subject::Group, "business group", self.catalog.groups.get(&(), list))).await
    }

    pub(super) async fn template(&self, item: &str, group: Option<&str>) -> Result<Value> {
        let query = group.map(|group| format!("?businessGroupId={}", escaped(group))).unwrap_or_default();
        let path = format!("{}/template{query}", requests_of_item(item));
        let fetch = async { self.api.repeatable(reqwest::Method::GET, &path, None).await.map(Arc::new) };
        match self.catalog.templates.get(&path, fetch).await {
            Err(error) if error.is_not_found() => Err(Error::invalid(Subject::Item, error.to_string())),
            template => Ok(Value::clone(&*template?)),
        }
    }
}

pub(super) fn requests_of_item(item: &str) -> String {
    format!("{CONSUMER}/entitledCatalogItems/{}/requests", escaped(item))
}

async fn resolve(
    reference: &Reference,
    subject: Subject,
    kind: &str,
    list: impl Future<Output = Result<Arc<[Entry]>>>,
) -> Result<Option<String>> {
    let Some(name) = &reference.name else { return Ok(reference.id.clone()) };
    let entries = list.await?;
    let mut ids: Vec<_> = entries.iter().filter(|entry| entry.name == *name).map(|entry| entry.id.as_str()).collect();
    ids.dedup();
    let problem = match (&ids[..], &reference.id) {
        ([], _) => {
            let problem = format!("this user can see no {kind} named {name:?}");
            return Err(Error::unknown(subject, &problem, entries.iter().map(|entry| entry.name.as_str())));
        }
        (_, Some(id)) if ids.contains(&id.as_str()) => return Ok(Some(id.clone())),
        ([id], None) => return Ok(Some((*id).into())),
        (_, Some(id)) => format!("the {kind} named {name:?} does not have the id {id:?}"),
        (_, None) => format!("more than one {kind} is named {name:?}. Give one of the ids {}", ids.join(", ")),
    };
    Err(Error::invalid(subject, problem))
}
