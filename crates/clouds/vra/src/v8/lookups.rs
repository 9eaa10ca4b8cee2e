//! Projects, catalog items, blueprints and deployments, by id or by name.

use std::sync::Arc;

use serde_json::Value;
use vmuster_runtime::Wanted;

use super::{Client, Deployment, Wish};
use crate::api::MAX_ROWS;
use crate::text::{any_of, escaped};
use crate::{Error, Result, Subject, text_of};

#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Id(&'a str),
    Name(&'a str),
}

impl Client {
    /// How many catalog items the user may request. It tests the address and the login.
    pub async fn count_items(&self) -> Result<usize> {
        self.api.reach().await?;
        Ok(self.api.get::<super::Page>("/catalog/api/items?$top=1").await?.total_elements)
    }

    pub async fn project(&self, key: Key<'_>) -> Result<Arc<Value>> {
        self.look_up("project", "/iaas/api/projects", key, |name| any_of("name", &[name]), "").await
    }

    pub async fn item(&self, key: Key<'_>, project: Option<&str>, with_projects: bool) -> Result<Arc<Value>> {
        let search = |name: &str| format!("search={}{}", escaped(name), within(project));
        let query = if with_projects { "?expandProjects=true" } else { "" };
        let item = self.look_up("catalog item", "/catalog/api/items", key, search, query).await?;
        let is_in = |project: &str| {
            item["global"] == true || item["projectIds"].as_array().is_none_or(|ids| ids.iter().any(|id| id == project))
        };
        check_project("catalog item", key, project, is_in).map(|()| item)
    }

    pub async fn item_versions(&self, id: &str) -> Result<Vec<Value>> {
        self.pages(MAX_ROWS, |page, _| format!("/catalog/api/items/{}/versions?page={page}&size=200", escaped(id)))
            .await
    }

    pub async fn blueprint(&self, key: Key<'_>, project: Option<&str>) -> Result<Arc<Value>> {
        let search = |name: &str| format!("name={}{}", escaped(name), within(project));
        let blueprint = self.look_up("blueprint", "/blueprint/api/blueprints", key, search, "").await?;
        let is_in = |project: &str| blueprint["requestScopeOrg"] == true || blueprint["projectId"] == project;
        check_project("blueprint", key, project, is_in).map(|()| blueprint)
    }

    pub async fn deployment(&self, key: Key<'_>) -> Result<Deployment> {
        let id = match key {
            Key::Id(id) => id.into(),
            Key::Name(name) => only("deployment", name, &self.named(name).await?)?,
        };
        self.look(&id).await?.ok_or_else(|| no_such_id("deployment", &id))
    }

    async fn look_up(
        &self,
        kind: &str,
        path: &str,
        key: Key<'_>,
        search: impl Fn(&str) -> String,
        query: &str,
    ) -> Result<Arc<Value>> {
        let wanted = match key {
            Key::Id(id) => Wanted::with_id(kind, &id),
            Key::Name(name) => Wanted::named(kind, name),
        };
        wanted.improvise().await;
        let id = match key {
            Key::Id(id) => id.into(),
            Key::Name(name) => {
                let path = format!("{path}?{}", search(name));
                only(kind, name, &self.lists.get(&path, async { Ok(self.list(&path).await?.into()) }).await?)?
            }
        };
        self.document(format!("{path}/{}{query}", escaped(&id))).await?.ok_or_else(|| no_such_id(kind, &id))
    }

    /// In a rehearsal, has the simulator make up the project, and the item or blueprint with its inputs.
    pub(super) async fn improvise(&self, wish: &Wish) {
        Wanted::with_id("project", &wish.project).improvise().await;
        let sources =
            [("catalog item", &wish.item, &wish.item_version), ("blueprint", &wish.blueprint, &wish.blueprint_version)];
        for (kind, id, version) in sources {
            let Some(id) = id else { continue };
            let wanted = Wanted { version: version.as_deref(), ..Wanted::with_id(kind, id) };
            wanted.holding(wish.inputs.keys().map(String::as_str)).improvise_then(|| self.documents.forget_all()).await;
        }
    }

    /// Something that does not change during a run.
    pub(super) async fn document(&self, path: String) -> Result<Option<Arc<Value>>> {
        self.documents.get(&path, async { Ok(self.api.find(&path).await?.map(Arc::new)) }).await
    }
}

fn within(project: Option<&str>) -> String {
    project.map(|project| format!("&projects={}", escaped(project))).unwrap_or_default()
}

/// A search by name is confined to the project. What is found by its id may lie outside.
fn check_project(kind: &str, key: Key<'_>, project: Option<&str>, is_in: impl Fn(&str) -> bool) -> Result<()> {
    match (key, project) {
        (Key::Id(id), Some(project)) if !is_in(project) => {
            Err(Error::invalid(Subject::Group, format!("the {kind} {id:?} is not available in project {project:?}")))
        }
        _ => Ok(()),
    }
}

/// The id of the one row with exactly this name.
fn only(kind: &str, name: &str, rows: &[Value]) -> Result<String> {
    let ids: Vec<_> = rows.iter().filter(|row| row["name"] == name).map(|row| text_of(&row["id"])).collect();
    let problem = match &ids[..] {
        [id] => return Ok(id.clone()),
        [] => format!("this user can see no {kind} named {name:?}"),
        _ => format!("more than one {kind} is named {name:?}. Give one of the ids {}", ids.join(", ")),
    };
    Err(Error::invalid(Subject::Name, problem))
}

fn no_such_id(kind: &str, id: &str) -> Error {
    Error::invalid(Subject::Whole, format!("this user can see no {kind} with the id {id:?}"))
}
