//! VDCs and their storage profiles.

use futures_util::future::join_all;
use serde_json::Value;

use super::policies::assigned_to;
use super::{Org, Policy, Reference, answered_id};
use crate::xml::{Node, Read};
use crate::{Client, Error, Metadata, Result, Subject, VappName, VdcId};

answers! {
    pub struct VdcBody in "AdminVdc" {
        id: String = "@id",
        name: String = "@name",
        description: String = "Description",
        allocation_model: String = "AllocationModel",
        capacities: Vec<Capacity> = "ComputeCapacity",
        nic_quota: i64 = "NicQuota",
        network_quota: i64 = "NetworkQuota",
        vm_quota: i64 = "VmQuota",
        enabled: bool = "IsEnabled",
        storage_profiles: Vec<Reference> = "VdcStorageProfiles/VdcStorageProfile",
        default_policy_id: String = "DefaultComputePolicy@id",
        memory_guaranteed: Option<f64> = "ResourceGuaranteedMemory",
        cpu_guaranteed: Option<f64> = "ResourceGuaranteedCpu",
        cpu_mhz: Option<i64> = "VCpuInMhz",
        thin_provisioning: Option<bool> = "IsThinProvision",
        fast_provisioning: Option<bool> = "UsesFastProvisioning",
        over_commit: Option<bool> = "OverCommitAllowed",
        vm_discovery: bool = "VmDiscoveryEnabled",
        elastic: Option<bool> = "IsElastic",
        includes_memory_overhead: Option<bool> = "IncludeMemoryOverhead",
        network_pool: Option<Reference> = "NetworkPoolReference",
        provider_vdc: Option<Reference> = "ProviderVdcReference",
    }

    pub struct Capacity in "ComputeCapacity" {
        cpu: Vec<Usage> = "Cpu",
        memory: Vec<Usage> = "Memory",
    }

    pub struct Usage in "Cpu" {
        allocated: i64 = "Allocated",
        limit: i64 = "Limit",
        reserved: i64 = "Reserved",
        used: i64 = "Used",
    }

    pub struct StorageProfile in "VdcStorageProfile" {
        id: String = "@id",
        name: String = "@name",
        enabled: bool = "Enabled",
        default: bool = "Default",
        units: String = "Units",
        limit: i64 = "Limit",
        used_mb: i64 = "StorageUsedMB",
        iops_allocated: i64 = "IopsAllocated",
        iops: Option<IopsSettings> = "IopsSettings",
    }

    pub struct IopsSettings in "IopsSettings" {
        enabled: bool = "Enabled",
        disk_maximum: i64 = "DiskIopsMax",
        disk_default: i64 = "DiskIopsDefault",
        disk_maximum_per_gb: i64 = "DiskIopsPerGbMax",
        limit: i64 = "StorageProfileIopsLimit",
    }
}

/// What any user sees of a VDC: the same elements, less the administrator's.
struct UserView(VdcBody);

impl Read for UserView {
    const ROOT: &str = "Vdc";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        VdcBody::read(node).map(Self)
    }
}

#[derive(Debug)]
pub struct OrgVdc {
    pub body: VdcBody,
    pub metadata: Metadata,
    pub storage_profiles: Vec<StorageProfile>,
    pub policies: Vec<Policy>,
    /// Empty when there is none, or when the user may not see it.
    pub edge_cluster_id: String,
    pub has_nsxv_firewall: bool,
}

impl Client {
    /// The VDC that `place` names.
    pub async fn find_vdc(&self, place: &VappName) -> Result<OrgVdc> {
        let id = self.vdc_id(place).await.map_err(|error| blame_name(error, Subject::Vdc))?;
        let policies = assigned_to(answered_id(&id.path())?);
        let (read, policies, edge_cluster_id, has_nsxv_firewall) = tokio::join!(
            self.fullest_view(place, id),
            self.0.api.list_json(&policies, None),
            self.edge_cluster_id(id),
            self.has_nsxv_firewall(id),
        );
        let (body, metadata) = read?;
        let read_profile = async |profile: &Reference| self.0.api.get(&profile_path(&profile.href)?).await;
        let profiles: Vec<_> = body.storage_profiles.iter().map(read_profile).collect();
        Ok(OrgVdc {
            storage_profiles: join_all(profiles).await.into_iter().collect::<Result<_>>()?,
            body,
            metadata,
            policies: policies?,
            edge_cluster_id: edge_cluster_id?,
            has_nsxv_firewall: has_nsxv_firewall?,
        })
    }

    pub async fn find_storage_profile(&self, place: &VappName, name: &str) -> Result<(StorageProfile, Metadata)> {
        let href = self.storage_profile(place, name).await;
        let href = href.map_err(|error| blame_name(error, Subject::Argument("storage_profile")))?;
        self.with_metadata(&profile_path(&href)?).await
    }

    /// The organization's list of VDCs links to the administrator's view for those who may read it.
    async fn fullest_view(&self, place: &VappName, vdc: VdcId) -> Result<(VdcBody, Metadata)> {
        let is_admin_link =
            |listed: &Reference| VdcId::parse(&listed.href) == Some(vdc) && listed.href.contains("/admin/");
        let may_administer = self.0.api.is_system() || {
            let path = format!("admin/org/{}", self.tenant(&place.org, Subject::Org).await?.id);
            self.0.api.get_visible::<Org>(&path).await?.is_some_and(|org| org.vdcs.iter().any(is_admin_link))
        };
        if may_administer {
            return self.with_metadata(&format!("admin/{}", vdc.path())).await;
        }
        self.with_metadata(&vdc.path()).await.map(|(UserView(body), metadata)| (body, metadata))
    }

    async fn edge_cluster_id(&self, vdc: VdcId) -> Result<String> {
        let profile = self.0.api.get_json::<Value>(&format!("/cloudapi/1.0.0/vdcs/{vdc}/networkProfile")).await;
        let profile = unless_refused(profile)?.unwrap_or_default();
        Ok(profile["servicesEdgeCluster"]["backingId"].as_str().unwrap_or_default().into())
    }

    /// The firewall's rules can be read only while it is on.
    async fn has_nsxv_firewall(&self, vdc: VdcId) -> Result<bool> {
        let api = &self.0.api;
        let capabilities = api.list_json::<Value>(&format!("/cloudapi/1.0.0/vdcs/{vdc}/capabilities"), None).await;
        let is_nsxv = |capability: &Value| capability["name"] == "networkProvider" && capability["value"] == "NSX_V";
        if !unless_refused(capabilities)?.unwrap_or_default().iter().any(is_nsxv) {
            return Ok(false);
        }
        let rules = format!("/network/firewall/globalroot-0/config/layer3sections/{}", answered_id(&vdc.path())?);
        Ok(unless_refused(api.fetch(&rules).await)?.is_some())
    }
}

fn profile_path(href: &str) -> Result<String> {
    Ok(format!("vdcStorageProfile/{}", answered_id(href)?))
}

/// For a detail that depends on the user's rights and on the kind of VDC.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error @ Error::Refused(_)) if !error.is_transient() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// What is an argument of its own elsewhere is here the name of the thing itself.
fn blame_name(error: Error, instead_of: Subject) -> Error {
    match error {
        Error::Invalid { subject, problem } if subject == instead_of => Error::invalid(Subject::Name, problem),
        other => other,
    }
}
