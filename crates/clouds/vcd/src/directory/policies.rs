//! Sizing and placement policies.

use serde::Deserialize;
use vmuster_runtime::Wanted;

use super::answers::or_zero;
use super::{Reference, Sought, answered_id, blame_absence, given_id, same_entity};
use crate::api::Query;
use crate::{Client, Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub cpu_speed: Option<i64>,
    pub cpu_count: Option<i64>,
    pub cores_per_socket: Option<i64>,
    pub cpu_reservation_guarantee: Option<f64>,
    pub cpu_limit: Option<i64>,
    pub cpu_shares: Option<i64>,
    pub memory: Option<i64>,
    pub memory_reservation_guarantee: Option<f64>,
    pub memory_limit: Option<i64>,
    pub memory_shares: Option<i64>,
    #[serde(deserialize_with = "or_zero")]
    is_sizing_only: bool,
    #[serde(rename = "isVgpuPolicy", deserialize_with = "or_zero")]
    is_vgpu: bool,
    #[serde(rename = "policyType")]
    family: Option<String>,
    #[serde(deserialize_with = "or_zero")]
    pvdc_id: String,
    #[serde(deserialize_with = "or_zero")]
    named_vm_groups: Vec<Vec<Reference>>,
    #[serde(deserialize_with = "or_zero")]
    logical_vm_group_references: Vec<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyKind {
    Sizing,
    Placement,
    Vgpu,
}

impl Policy {
    pub fn kind(&self) -> PolicyKind {
        match (self.is_sizing_only, self.is_vgpu) {
            (true, _) => PolicyKind::Sizing,
            (_, true) => PolicyKind::Vgpu,
            _ => PolicyKind::Placement,
        }
    }

    fn places_vms(&self) -> bool {
        self.kind() == PolicyKind::Placement && self.family.as_ref().is_none_or(|family| family == "VdcVmPolicy")
    }
}

/// Where a placement policy is looked for.
#[derive(Clone, Copy, Debug)]
pub enum PolicyScope<'a> {
    VdcId(&'a str),
    ProviderVdcId(&'a str),
}

/// The ids of the groups of hosts that a placement policy names.
#[derive(Debug, Default)]
pub struct VmGroups {
    pub named: Vec<String>,
    pub logical: Vec<String>,
}

impl Client {
    pub async fn find_sizing_policy(&self, name: &str) -> Result<Policy> {
        let sought = Sought::new("sizing policy", "what this user can see".into());
        let is_sizing = |policy: &Policy| policy.kind() == PolicyKind::Sizing;
        self.find_policy("/cloudapi/1.0.0/vdcComputePolicies/".into(), &sought, name, is_sizing).await
    }

    pub async fn find_placement_policy(&self, scope: PolicyScope<'_>, name: &str) -> Result<Policy> {
        match scope {
            PolicyScope::VdcId(id) => {
                let sought = Sought::new("placement policy", format!("VDC {id}"));
                let found = self.find_policy(assigned_to(given_id(id, "vdc_id")?), &sought, name, Policy::places_vms);
                found.await.map_err(blame_absence("vdc_id", "VDC"))
            }
            PolicyScope::ProviderVdcId(id) => {
                given_id(id, "provider_vdc_id")?;
                let sought = Sought::new("placement policy", format!("provider VDC {id}"));
                let belongs = |policy: &Policy| policy.places_vms() && same_entity(&policy.pvdc_id, id);
                self.find_policy("/cloudapi/2.0.0/vdcComputePolicies/".into(), &sought, name, belongs).await
            }
        }
    }

    pub(crate) async fn policies_of(&self, vdc: &crate::VdcId) -> Result<Vec<Policy>> {
        self.0.api.list_json(&assigned_to(answered_id(&vdc.path())?), None).await
    }

    /// Empty unless the user is a System user, since no other may see them.
    pub async fn vm_groups(&self, policy: &Policy) -> Result<VmGroups> {
        if !self.0.api.is_system() {
            return Ok(VmGroups::default());
        }
        let mut named = Vec::new();
        for group in policy.named_vm_groups.iter().flatten() {
            let id = answered_id(&group.id)?.to_string();
            let mut rows = self.0.api.query(Query::new("vmGroups").matching("namedVmGroupId", &[&id])).await?.records;
            // Clusters of other provider VDCs can have a group of the same name.
            if rows.len() > 1 {
                let pools = Query::new("resourcePool").matching("providerVdc", &[&policy.pvdc_id]);
                let pools = self.0.api.query(pools).await?.records;
                rows.retain(|row| {
                    (pools.iter()).any(|pool| {
                        pool.get("clusterMoref") == row.get("clusterMoref")
                            && same_entity(pool.get("vc"), row.get("vcId"))
                    })
                });
            }
            let missing = || Error::Unreadable(format!("the policy's VM group {:?} is not listed", group.name));
            named.push(rows.first().ok_or_else(missing)?.get("vmGroupId").into());
        }
        let logical = policy.logical_vm_group_references.iter().map(|group| group.id.clone()).collect();
        Ok(VmGroups { named, logical })
    }

    async fn find_policy(
        &self,
        path: String,
        sought: &Sought,
        name: &str,
        belongs: impl Fn(&Policy) -> bool,
    ) -> Result<Policy> {
        Wanted::named(sought.kind, name).improvise().await;
        let find = |all: &[Policy]| sought.named(name, all.iter().filter(|it| belongs(it)), |it| &it.name).cloned();
        self.0.directory.policies.find(&path, || self.0.api.list_json(&path, None), find).await
    }
}

/// The path that lists a VDC's policies.
pub(super) fn assigned_to(vdc: uuid::Uuid) -> String {
    format!("/cloudapi/2.0.0/vdcs/urn:vcloud:vdc:{vdc}/computePolicies")
}
