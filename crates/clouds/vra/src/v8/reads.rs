//! Reading deployments. Two lists serve all those of a project; one that they lack is asked for alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use vmuster_runtime::lock;

use super::{API_VERSION, Client, DEPLOYMENTS, Deployment, PAGE_SIZE, WORTH_A_LIST, deployment_path};
use crate::text::escaped;
use crate::{Result, text_of};

/// A project with more deployments than this is likely to be mostly other people's.
const MAX_SURVEYED: usize = 2000;

impl Client {
    /// Notes that the caller has a deployment on record.
    pub async fn acknowledge(&self, id: &str) {
        self.api.journal.settle(id.into()).await;
    }

    /// Reads a deployment that the caller has on record. `None` means that it is certainly gone.
    pub async fn refresh(&self, id: &str, project: Option<&str>) -> Result<Option<Deployment>> {
        self.acknowledge(id).await;
        if let Some(project) = project.filter(|project| self.count_refresh(project) >= WORTH_A_LIST) {
            let survey =
                async { Ok(Arc::new(Mutex::new(self.survey(project, MAX_SURVEYED).await.unwrap_or_default()))) };
            let survey = self.surveys.get(&project.into(), survey).await?;
            if let Some(listed) = lock(&survey).remove(id) {
                return Ok(Some(listed));
            }
        }
        // Unlike a wait, a refresh does not need its two parts in order.
        let (record, resources) = tokio::join!(self.record(id), self.resources(id));
        let Some(record) = record? else { return Ok(None) };
        self.assemble(id, record, resources).await
    }

    fn count_refresh(&self, project: &str) -> usize {
        *lock(&self.refreshes).entry(project.into()).and_modify(|count| *count += 1).or_insert(1)
    }

    pub(super) async fn record(&self, id: &str) -> Result<Option<Value>> {
        let path = format!("{}?{API_VERSION}&expand=lastRequest&expand=project", deployment_path(id));
        self.api.find(&path).await
    }

    async fn resources(&self, id: &str) -> Result<Vec<Value>> {
        self.list(&format!("{}/resources?{API_VERSION}", deployment_path(id))).await
    }

    /// The resources are read last, so they show whatever the record says has ended.
    pub(super) async fn look(&self, id: &str) -> Result<Option<Deployment>> {
        let Some(record) = self.record(id).await? else { return Ok(None) };
        self.assemble(id, record, self.resources(id).await).await
    }

    async fn assemble(&self, id: &str, record: Value, resources: Result<Vec<Value>>) -> Result<Option<Deployment>> {
        match resources {
            Err(error) if error.is_not_found() && self.record(id).await?.is_none() => Ok(None),
            resources => Ok(Some(Deployment::new(record, resources?))),
        }
    }

    /// As `look`, at the next of the shared polls.
    pub(super) async fn next_look(&self, project: &str, id: &str) -> Result<Option<Deployment>> {
        match self.polls.get((project.into(), id.into()), |keys| self.look_together(keys)).await {
            None => self.look(id).await,
            listed => Ok(listed),
        }
    }

    async fn look_together(&self, keys: Vec<(String, String)>) -> HashMap<(String, String), Deployment> {
        let mut wanted = HashMap::<_, usize>::new();
        for (project, _) in keys {
            *wanted.entry(project).or_default() += 1;
        }
        let mut found = HashMap::new();
        for (project, count) in wanted.into_iter().filter(|(_, count)| *count >= WORTH_A_LIST) {
            // It is repeated at each poll, so it must not take more pages than there are deployments to ask for.
            let survey = self.survey(&project, MAX_SURVEYED.min(count * PAGE_SIZE)).await.unwrap_or_default();
            found.extend(survey.into_iter().map(|(id, deployment)| ((project.clone(), id), deployment)));
        }
        found
    }

    /// The list of deployments has each resource's state but few of its properties. The list of resources has the rest.
    async fn survey(&self, project: &str, limit: usize) -> Result<HashMap<String, Deployment>> {
        let query = format!("{API_VERSION}&projects={}", escaped(project));
        let path = format!("{DEPLOYMENTS}?{query}&expand=lastRequest&expand=project&expand=resources");
        let records = self.pages(limit, |_, rows| format!("{path}&$top={PAGE_SIZE}&$skip={rows}")).await?;
        let mut in_full = HashMap::<_, HashMap<_, _>>::new();
        for resource in self.list(&format!("/deployment/api/resources?{query}")).await? {
            in_full.entry(text_of(&resource["deploymentId"])).or_default().insert(text_of(&resource["id"]), resource);
        }
        let complete = |mut record: Value| {
            let id = record["id"].as_str()?.to_owned();
            let mut in_full = in_full.remove(&id).unwrap_or_default();
            let mut resources = std::mem::take(record.get_mut("resources")?.as_array_mut()?);
            for resource in &mut resources {
                let mut full = in_full.remove(resource["id"].as_str()?)?;
                resource.as_object_mut()?.append(full.as_object_mut()?);
            }
            in_full.is_empty().then(|| (id, Deployment::new(record, resources)))
        };
        Ok(records.into_iter().filter_map(complete).collect())
    }

    /// The records of the deployments with exactly this name.
    pub(super) async fn named(&self, name: &str) -> Result<Vec<Value>> {
        let mut records = self.list(&format!("{DEPLOYMENTS}?{API_VERSION}&name={}", escaped(name))).await?;
        records.retain(|record| record["name"] == name);
        Ok(records)
    }
}
