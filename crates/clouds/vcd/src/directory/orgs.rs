//! Organizations.

use super::{Reference, Sought, answered_id, same_entity};
use crate::api::Tenant;
use crate::{Client, Metadata, Result, Subject};

answers! {
    pub struct Org in "AdminOrg" {
        id: String = "@id",
        name: String = "@name",
        full_name: String = "FullName",
        description: String = "Description",
        enabled: bool = "IsEnabled",
        deployed_vm_quota: i64 = "Settings/OrgGeneralSettings/DeployedVMQuota",
        stored_vm_quota: i64 = "Settings/OrgGeneralSettings/StoredVmQuota",
        can_publish: bool = "Settings/OrgGeneralSettings/CanPublishCatalogs",
        can_publish_externally: bool = "Settings/OrgGeneralSettings/CanPublishExternally",
        can_subscribe: bool = "Settings/OrgGeneralSettings/CanSubscribe",
        seconds_after_power_on: i64 = "Settings/OrgGeneralSettings/DelayAfterPowerOnSeconds",
        vapp_leases: Option<LeasePolicy> = "Settings/VAppLeaseSettings",
        template_leases: Option<LeasePolicy> = "Settings/VAppTemplateLeaseSettings",
        lockout: Option<LockoutPolicy> = "Settings/OrgPasswordPolicySettings",
        catalogs: Vec<Reference> = "Catalogs/CatalogReference",
        vdcs: Vec<Reference> = "Vdcs/Vdc",
    }

    pub struct LeasePolicy in "VAppLeaseSettings" {
        runtime_seconds: i64 = "DeploymentLeaseSeconds",
        storage_seconds: i64 = "StorageLeaseSeconds",
        powers_off: bool = "PowerOffOnRuntimeLeaseExpiration",
        deletes: bool = "DeleteOnStorageLeaseExpiration",
    }

    pub struct LockoutPolicy in "OrgPasswordPolicySettings" {
        enabled: bool = "AccountLockoutEnabled",
        invalid_logins: i64 = "InvalidLoginsBeforeLockout",
        minutes: i64 = "AccountLockoutIntervalMinutes",
    }
}

answers! {
    struct OrgList in "OrgList" {
        orgs: Vec<Reference> = "Org",
    }
}

impl Client {
    /// The organization of this name or id.
    pub async fn find_org(&self, name: &str) -> Result<(Org, Metadata)> {
        let path = format!("admin/org/{}", self.tenant(name, Subject::Name).await?.id);
        self.with_metadata(&path).await
    }

    pub(super) async fn tenant(&self, name: &str, subject: Subject) -> Result<Tenant> {
        let sought = Sought { kind: "organization", place: "what this user can see".into(), subject };
        let list = || async { Ok(self.0.api.get::<OrgList>("org").await?.orgs) };
        let find = |orgs: &[Reference]| {
            let by_id = orgs.iter().find(|org| same_entity(&org.href, name));
            let org = by_id.map_or_else(|| sought.named(self.org_on_server(name), orgs, |org| &org.name), Ok)?;
            Ok(Tenant { id: answered_id(&org.href)?, name: org.name.clone() })
        };
        self.0.directory.orgs.find(&(), list, find).await
    }

    /// The entity at `path` and its metadata, read at the same time.
    pub(super) async fn with_metadata<T: crate::xml::Read>(&self, path: &str) -> Result<(T, Metadata)> {
        let (entity, metadata) = tokio::join!(self.0.api.get(path), self.metadata(path));
        Ok((entity?, metadata?))
    }
}
