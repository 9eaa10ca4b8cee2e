//! The data source `vra_catalog_item`.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{Attr, DataSource, Diagnostics, block};
use vmuster_vra::{Error, text_of};

use super::records::{Reference, blocks, flag, text_set, texts, times};
use super::{Vra, key, require_one_key};
use crate::errors::plain;

block! {
    /// An item of the catalog.
    pub(crate) struct CatalogItem {
        /// Its id. Set this or `name`.
        id: String = optional_computed(),
        /// Its name.
        name: String = optional_computed(),
        /// The project in which to look for the name.
        project_id: String = optional(),
        /// Fills in `projects`.
        expand_projects: bool = optional(),
        /// Fills in `versions`.
        expand_versions: bool = optional(),
        /// Its description.
        description: String = computed(),
        /// Its inputs, as a JSON schema.
        schema: String = computed(),
        /// When it was made.
        created_at: String = computed(),
        /// Who made it.
        created_by: String = computed(),
        /// When it last changed.
        last_updated_at: String = computed(),
        /// Who last changed it.
        last_updated_by: String = computed(),
        /// The id of its custom form.
        form_id: String = computed(),
        /// The id of its icon.
        icon_id: String = computed(),
        /// The id of its content source.
        source_id: String = computed(),
        /// The name of that source.
        source_name: String = computed(),
        /// The project of that source.
        source_project_id: String = computed(),
        /// Whether every project can request it.
        global: bool = computed(),
        /// The ids of the projects that can request it.
        project_ids: BTreeSet<String> = computed(),
        /// Those projects.
        projects: Vec<Reference> = computed_set(),
        /// Its kind.
        r#type: Vec<Reference> = computed_set(),
        /// Its versions.
        versions: Vec<Version> = computed_set(),
    }

    pub(crate) struct Version {
        /// The version.
        id: String = computed(),
        /// Its description.
        description: String = computed(),
        /// When it was made.
        created_at: String = computed(),
    }
}

impl CatalogItem {
    pub(super) fn show(mut self, record: &Value) -> Self {
        [self.id, self.name, self.description, self.created_by, self.last_updated_by] =
            texts(record, ["id", "name", "description", "createdBy", "lastUpdatedBy"]);
        [self.form_id, self.icon_id, self.source_id, self.source_name, self.source_project_id] =
            texts(record, ["formId", "iconId", "sourceId", "sourceName", "sourceProjectId"]);
        [self.created_at, self.last_updated_at] = times(record, ["createdAt", "lastUpdatedAt"]);
        Self {
            schema: record["schema"].to_string().into(),
            global: flag(&record["global"]),
            project_ids: text_set(&record["projectIds"]),
            projects: blocks(&record["projects"], Reference::of),
            r#type: blocks(&record["type"], Reference::of),
            ..self
        }
    }
}

fn version(record: &Value) -> Version {
    let ([id, description], [created_at]) = (texts(record, ["id", "description"]), times(record, ["createdAt"]));
    Version { id, description, created_at }
}

impl DataSource for CatalogItem {
    type Provider = Vra;
    type Model = Self;

    const TYPE_NAME: &'static str = "vra_catalog_item";

    fn validate(config: &Self, diagnostics: &mut Diagnostics) {
        require_one_key(&config.id, &config.name, diagnostics);
    }

    async fn read(provider: &Vra, mut config: Self) -> Result<Self, Diagnostics> {
        let read = async {
            let (client, with_projects) = (provider.client().await?, config.expand_projects == true.into());
            let record =
                client.item(key(&config.id, &config.name), config.project_id.non_empty(), with_projects).await?;
            if config.expand_versions == true.into() {
                config.versions =
                    Attr::Known(client.item_versions(&text_of(&record["id"])).await?.iter().map(version).collect());
            }
            Ok::<_, Error>(record)
        };
        let record = read.await.map_err(|error| plain("Cannot read the catalog item", &error))?;
        Ok(config.show(&record))
    }
}
