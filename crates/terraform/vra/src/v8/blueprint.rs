//! The data source `vra_blueprint`.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{DataSource, Diagnostics, block};
use vmuster_vra::Properties;

use super::records::{NO_DATE, blocks, flag, integers, text_map, text_set, texts, times};
use super::{Vra, key, require_one_key};
use crate::errors::plain;

block! {
    /// A blueprint, also called a cloud template.
    pub(crate) struct Blueprint {
        /// Its id. Set this or `name`.
        id: String = optional_computed(),
        /// Its name.
        name: String = optional_computed(),
        /// The project in which to look for the name.
        project_id: String = optional_computed(),
        /// Its YAML.
        content: String = computed(),
        /// Its description.
        description: String = computed(),
        /// `DRAFT`, `VERSIONED` or `RELEASED`.
        status: String = computed(),
        /// The id of its organization.
        org_id: String = computed(),
        /// The name of its project.
        project_name: String = computed(),
        /// Its path in the API.
        self_link: String = computed(),
        /// When it was made.
        created_at: String = computed(),
        /// Who made it.
        created_by: String = computed(),
        /// When it last changed.
        updated_at: String = computed(),
        /// Who last changed it.
        updated_by: String = computed(),
        /// The id of the repository that it comes from.
        content_source_id: String = computed(),
        /// Its path in that repository.
        content_source_path: String = computed(),
        /// The kind of that repository.
        content_source_type: String = computed(),
        /// When it was last fetched.
        content_source_sync_at: String = computed(),
        /// How that ended.
        content_source_sync_status: String = computed(),
        /// What vRA said of it.
        content_source_sync_messages: BTreeSet<String> = computed(),
        /// Whether any project of the organization can request it.
        request_scope_org: bool = computed(),
        /// The number of its versions.
        total_versions: i64 = computed(),
        /// The number of those that are released.
        total_released_versions: i64 = computed(),
        /// Whether its content is valid.
        valid: bool = computed(),
        /// What is wrong with its content.
        validation_messages: Vec<Message> = computed_set(),
    }

    pub(crate) struct Message {
        /// The text.
        message: String = computed(),
        /// The place in the content.
        path: String = computed(),
        /// The resource that it is about.
        resource_name: String = computed(),
        /// `INFO`, `WARNING` or `ERROR`.
        r#type: String = computed(),
        /// Further details.
        metadata: Properties = computed(),
    }
}

impl Blueprint {
    pub(super) fn of(record: &Value) -> Self {
        let mut it = Self {
            content_source_sync_messages: text_set(&record["contentSourceSyncMessages"]),
            request_scope_org: flag(&record["requestScopeOrg"]),
            valid: flag(&record["valid"]),
            validation_messages: blocks(&record["validationMessages"], message),
            ..Self::default()
        };
        [it.id, it.name, it.project_id, it.project_name, it.org_id, it.self_link] =
            texts(record, ["id", "name", "projectId", "projectName", "orgId", "selfLink"]);
        [it.content, it.description, it.status, it.created_by, it.updated_by] =
            texts(record, ["content", "description", "status", "createdBy", "updatedBy"]);
        [it.content_source_id, it.content_source_path, it.content_source_type, it.content_source_sync_status] =
            texts(record, ["contentSourceId", "contentSourcePath", "contentSourceType", "contentSourceSyncStatus"]);
        [it.created_at, it.updated_at, it.content_source_sync_at] =
            times(record, ["createdAt", "updatedAt", "contentSourceSyncAt"]);
        // The official provider leaves this one empty.
        if it.content_source_sync_at == NO_DATE.into() {
            it.content_source_sync_at = "".into();
        }
        [it.total_versions, it.total_released_versions] = integers(record, ["totalVersions", "totalReleasedVersions"]);
        it
    }
}

fn message(record: &Value) -> Message {
    let [message, path, resource_name, r#type] = texts(record, ["message", "path", "resourceName", "type"]);
    Message { message, path, resource_name, r#type, metadata: text_map(&record["metadata"]) }
}

impl DataSource for Blueprint {
    type Provider = Vra;
    type Model = Self;

    const TYPE_NAME: &'static str = "vra_blueprint";

    fn validate(config: &Self, diagnostics: &mut Diagnostics) {
        require_one_key(&config.id, &config.name, diagnostics);
    }

    async fn read(provider: &Vra, config: Self) -> Result<Self, Diagnostics> {
        let (key, project) = (key(&config.id, &config.name), config.project_id.non_empty());
        let read = async { provider.client().await?.blueprint(key, project).await };
        Ok(Self::of(&*read.await.map_err(|error| plain("Cannot read the blueprint", &error))?))
    }
}
