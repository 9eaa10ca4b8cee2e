//! The data source `vra_deployment`.

use vmuster_plugin::{Attr, DataSource, Diagnostics, Mirror, block};
use vmuster_vra::Properties;

use super::records::{text_map, texts, times};
use super::status::Status;
use super::{Vra, key, require_one_key};
use crate::errors::plain;

block! {
    /// A deployment that something else manages. It does not wait for addresses.
    pub(crate) struct Lookup(shown: Status) {
        /// Its id. Set this or `name`.
        id: String = optional_computed(),
        /// Its name.
        name: String = optional_computed(),
        /// Fills in `project`.
        expand_project: bool = optional(),
        /// Fills in `resources`.
        expand_resources: bool = optional(),
        /// Fills in `last_request`.
        expand_last_request: bool = optional(),
        /// Its description.
        description: String = computed(),
        /// Its project.
        project_id: String = computed(),
        /// Its catalog item.
        catalog_item_id: String = computed(),
        /// The version of that item.
        catalog_item_version: String = computed(),
        /// Its blueprint.
        blueprint_id: String = computed(),
        /// The version of that blueprint.
        blueprint_version: String = computed(),
        /// Its owner.
        owner: String = computed(),
        /// The end of its lease, or a date in the year 1 if it has none.
        lease_expire_at: String = computed(),
        /// Every input.
        inputs: Properties = computed(),
    }
}

impl DataSource for Lookup {
    type Provider = Vra;
    type Model = Self;

    const TYPE_NAME: &'static str = "vra_deployment";
    const MIRROR: Option<Mirror> = Some(Mirror {
        required: &[],
        optional: &["expand_project", "expand_resources", "expand_last_request"],
        optional_computed: &["id", "name"],
        omitted: &["address_timeout", "power_state"],
    });

    fn validate(config: &Self, diagnostics: &mut Diagnostics) {
        require_one_key(&config.id, &config.name, diagnostics);
    }

    async fn read(provider: &Vra, mut it: Self) -> Result<Self, Diagnostics> {
        let read = async { provider.client().await?.deployment(key(&it.id, &it.name)).await };
        let found = read.await.map_err(|error| plain("Cannot read the deployment", &error))?;
        let record = &found.record;
        [it.id, it.name, it.description, it.project_id, it.owner] =
            texts(record, ["id", "name", "description", "projectId", "ownedBy"]);
        [it.catalog_item_id, it.catalog_item_version, it.blueprint_id, it.blueprint_version] =
            texts(record, ["catalogItemId", "catalogItemVersion", "blueprintId", "blueprintVersion"]);
        [it.lease_expire_at] = times(record, ["leaseExpireAt"]);
        it.inputs = text_map(&record["inputs"]);
        it.shown.show(&found, it.expand_project == true.into());
        if it.expand_resources != true.into() {
            it.shown.resources = Attr::Null;
        }
        if it.expand_last_request != true.into() {
            it.shown.last_request = Vec::new().into();
        }
        Ok(it)
    }
}
