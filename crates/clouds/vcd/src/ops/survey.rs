//! What a login can see, by reads alone.

use crate::api::Query;
use crate::model::Versions;
use crate::{Client, Result};

#[derive(Clone, Debug)]
pub struct Survey {
    /// The API version that this client speaks to the server.
    pub spoken_version: String,
    pub newest_version: String,
    pub vdcs: usize,
}

impl Client {
    /// It fails if there is a default VDC that this user cannot see.
    pub async fn survey(&self) -> Result<Survey> {
        let api = &self.0.api;
        let spoken_version = api.login().await?.version_text();
        let (major, minor) = api.get::<Versions>("versions").await?.0.into_iter().max().unwrap_or_default();
        if self.default_vdc().is_some() {
            self.vdc_id(&self.vapp_name(None, None, "")?).await?;
        }
        let vdcs = self.vdcs_of(&self.org_on_server(self.org()).to_lowercase()).await?.len();
        Ok(Survey { spoken_version, newest_version: format!("{major}.{minor}"), vdcs })
    }

    /// Every template that this user can see, as `CATALOG/TEMPLATE`.
    pub async fn template_names(&self) -> Result<Vec<String>> {
        let items = self.0.api.query(Query::new("catalogItem")).await?.records;
        let templates = items.iter().filter(|item| item.get("entityType").eq_ignore_ascii_case("vapptemplate"));
        Ok(templates.map(|item| format!("{}/{}", item.get("catalogName"), item.get("name"))).collect())
    }
}
