//! The data source `vra7_deployment`.

use vmuster_plugin::{DataSource, Diagnostic, Diagnostics, block};
use vmuster_vra::Error;
use vmuster_vra::v7::{self, Found};

use super::Version7;
use super::component::{Component, Owner};
use crate::errors::plain;
use crate::machines::Machines;

const SUMMARY: &str = "Cannot read the deployment";

block! {
    /// A deployment that something else manages. It does not wait for addresses.
    pub(crate) struct Deployment(found: Machines) {
        /// The id of its catalog request.
        id: String = optional_computed().exactly_one_of(&["id", "deployment_id"]),
        /// Its own id.
        deployment_id: String = optional_computed(),
        /// Its name.
        name: String = computed(),
        /// Its description.
        description: String = computed(),
        /// The reasons given with its catalog request.
        reasons: String = computed(),
        /// The id of its catalog item.
        catalog_item_id: String = computed(),
        /// The name of its catalog item.
        catalog_item_name: String = computed(),
        /// The id of its business group.
        businessgroup_id: String = computed(),
        /// The name of its business group.
        businessgroup_name: String = computed(),
        /// The state of its catalog request.
        request_status: String = computed(),
        /// When it was made.
        created_date: String = computed(),
        /// The end of its lease, or `""`.
        expiry_date: String = computed(),
        /// The length of its lease.
        lease_days: i64 = computed(),
        /// Its owners.
        owners: Vec<Owner> = computed_set(),
        /// Its components that have machines.
        resource_configuration: Vec<Component> = computed_set(),
    }
}

pub(super) struct Lookup<const LEGACY: bool>;

impl<const LEGACY: bool> DataSource for Lookup<LEGACY> {
    type Provider = Version7<LEGACY>;
    type Model = Deployment;

    const TYPE_NAME: &'static str = "vra7_deployment";

    async fn read(provider: &Self::Provider, config: Deployment) -> Result<Deployment, Diagnostics> {
        let read = async {
            let client = provider.client().await?;
            let id = match config.deployment_id.non_empty() {
                Some(id) => client.request_of(id).await?,
                None => config.id.cloned(),
            };
            let Some(id) = id else { return Ok::<_, Error>(None) };
            let Found::Present(found) = client.read(&id, None, |_| true).await? else { return Ok(None) };
            Ok(Some(state(&found, client.reasons_of(&id).await?)))
        };
        let id = config.id.non_empty().or(config.deployment_id.non_empty()).unwrap_or_default();
        let missing = || Diagnostic::error(SUMMARY, format!("This user can see no deployment under the id {id:?}."));
        Ok(read.await.map_err(|error| plain(SUMMARY, &error))?.ok_or_else(missing)?)
    }
}

fn state(found: &v7::Deployment, reasons: String) -> Deployment {
    Deployment {
        id: found.request_id.clone().into(),
        deployment_id: found.id.clone().into(),
        name: found.name.clone().into(),
        description: found.description.clone().into(),
        reasons: reasons.into(),
        catalog_item_id: found.item.id.clone().into(),
        catalog_item_name: found.item.label.clone().into(),
        businessgroup_id: found.group.id.clone().into(),
        businessgroup_name: found.group.label.clone().into(),
        request_status: found.request_state.clone().into(),
        created_date: found.created.clone().into(),
        expiry_date: found.lease_end.clone().unwrap_or_default().into(),
        lease_days: found.lease_days().into(),
        owners: Owner::all_of(found).into(),
        resource_configuration: Component::all_of(found).into(),
        found: Machines::of(found),
    }
}
