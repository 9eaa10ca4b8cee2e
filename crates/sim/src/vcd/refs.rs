//! How entities are named on the wire: hrefs, URNs and media types.

use std::fmt::{self, Display};

use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Org,
    AdminOrg,
    User,
    Vdc,
    StorageProfile,
    Network,
    Catalog,
    AdminCatalog,
    CatalogItem,
    Template,
    TemplateVm,
    Vapp,
    Vm,
    Task,
    Disk,
    Media,
    AdminVdc,
    EdgeGateway,
    Policy,
    ProviderVdc,
}

impl Kind {
    /// Those of the XML API.
    const ALL: [Self; 18] = [
        Self::Vm,
        Self::Vapp,
        Self::Task,
        Self::Org,
        Self::AdminOrg,
        Self::User,
        Self::Vdc,
        Self::StorageProfile,
        Self::Network,
        Self::Catalog,
        Self::AdminCatalog,
        Self::CatalogItem,
        Self::Template,
        Self::TemplateVm,
        Self::Disk,
        Self::Media,
        Self::AdminVdc,
        Self::EdgeGateway,
    ];

    /// The path up to the id, the word in the URN, and the middle of the media type.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Org => ("/api/org/", "org", "vcloud.org"),
            Self::AdminOrg => ("/api/admin/org/", "org", "admin.organization"),
            Self::User => ("/api/admin/user/", "user", "admin.user"),
            Self::Vdc => ("/api/vdc/", "vdc", "vcloud.vdc"),
            Self::StorageProfile => ("/api/vdcStorageProfile/", "vdcstorageProfile", "vcloud.vdcStorageProfile"),
            Self::Network => ("/api/network/", "network", "vcloud.network"),
            Self::Catalog => ("/api/catalog/", "catalog", "vcloud.catalog"),
            Self::AdminCatalog => ("/api/admin/catalog/", "catalog", "admin.catalog"),
            Self::CatalogItem => ("/api/catalogItem/", "catalogitem", "vcloud.catalogItem"),
            Self::Template => ("/api/vAppTemplate/vappTemplate-", "vapptemplate", "vcloud.vAppTemplate"),
            Self::TemplateVm => ("/api/vAppTemplate/vm-", "vm", "vcloud.vm"),
            Self::Vapp => ("/api/vApp/vapp-", "vapp", "vcloud.vApp"),
            Self::Vm => ("/api/vApp/vm-", "vm", "vcloud.vm"),
            Self::Task => ("/api/task/", "task", "vcloud.task"),
            Self::Disk => ("/api/disk/", "disk", "vcloud.disk"),
            Self::Media => ("/api/media/", "media", "vcloud.media"),
            Self::AdminVdc => ("/api/admin/vdc/", "vdc", "admin.vdc"),
            Self::EdgeGateway => ("/api/admin/edgeGateway/", "gateway", "admin.edgeGateway"),
            Self::ProviderVdc => ("/api/admin/providervdc/", "providervdc", "admin.providervdc"),
            Self::Policy => ("/cloudapi/2.0.0/vdcComputePolicies/urn:vcloud:vdcComputePolicy:", "vdcComputePolicy", ""),
        }
    }

    pub(crate) fn media(self) -> Media {
        Media(self.names().2)
    }

    /// As in `urn:vcloud:vapp:`.
    pub(crate) fn word(self) -> &'static str {
        self.names().1
    }

    pub(crate) fn of(self, id: Uuid) -> Ref {
        Ref { kind: self, id }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ref {
    pub kind: Kind,
    pub id: Uuid,
}

impl Ref {
    /// Splits a path into the entity that it starts with and the rest, without outer slashes.
    pub(crate) fn split_path(path: &str) -> Option<(Self, &str)> {
        let prefixes = Kind::ALL.into_iter().map(|kind| (kind.names().0, kind));
        prefixes.chain([("/api/admin/network/", Kind::Network)]).find_map(|(prefix, kind)| {
            let rest = path.strip_prefix(prefix)?;
            let (id, rest) = rest.split_once('/').unwrap_or((rest, ""));
            Some((kind.of(Uuid::try_parse(id).ok()?), rest.trim_end_matches('/')))
        })
    }

    pub(crate) fn from_href(href: &str) -> Option<Self> {
        let (entity, rest) = Self::split_path(&href[href.find("/api/")?..])?;
        rest.is_empty().then_some(entity)
    }

    pub(crate) fn href(self, url: &str) -> String {
        [url, self.kind.names().0, self.id.hyphenated().encode_lower(&mut Uuid::encode_buffer())].concat()
    }

    pub(crate) fn urn(self) -> String {
        format!("urn:vcloud:{}:{}", self.kind.word(), self.id)
    }

    /// The form that error messages use.
    pub(crate) fn internal(self) -> String {
        format!("com.vmware.vcloud.entity.{}:{}", self.kind.word(), self.id)
    }
}

/// The id that ends an href or a URN, or stands alone.
pub(crate) fn trailing_id(text: &str) -> Option<Uuid> {
    let start = text.len().checked_sub(uuid::fmt::Hyphenated::LENGTH)?;
    Uuid::try_parse(text.get(start..)?).ok()
}

/// A media type, by the part after `application/vnd.vmware.`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Media(pub &'static str);

impl Media {
    pub(crate) const COMPOSE: Self = Self("vcloud.composeVAppParams");
    pub(crate) const RECOMPOSE: Self = Self("vcloud.recomposeVAppParams");
    pub(crate) const INSTANTIATE: Self = Self("vcloud.instantiateVAppTemplateParams");
    pub(crate) const CLONE: Self = Self("vcloud.cloneVAppParams");
    pub(crate) const CREATE_VM: Self = Self("vcloud.CreateVmParams");
    pub(crate) const INSTANTIATE_VM: Self = Self("vcloud.instantiateVmTemplateParams");
    pub(crate) const CREATE_DISK: Self = Self("vcloud.diskCreateParams");
    pub(crate) const ATTACH_DISK: Self = Self("vcloud.diskAttachOrDetachParams");
    pub(crate) const INSERT_MEDIA: Self = Self("vcloud.mediaInsertOrEjectParams");
    pub(crate) const HARDWARE_VERSION: Self = Self("vcloud.virtualHardwareVersion");
    pub(crate) const METADATA_VALUE: Self = Self("vcloud.metadata.value");
    pub(crate) const STARTUP: Self = Self("vcloud.startupSection");
    pub(crate) const VMS: Self = Self("vcloud.vms");
    pub(crate) const DEPLOY: Self = Self("vcloud.deployVAppParams");
    pub(crate) const UNDEPLOY: Self = Self("vcloud.undeployVAppParams");
    pub(crate) const CAPABILITIES: Self = Self("vcloud.vmCapabilitiesSection");
    pub(crate) const CUSTOMIZATION: Self = Self("vcloud.guestCustomizationSection");
    pub(crate) const HARDWARE: Self = Self("vcloud.virtualHardwareSection");
    pub(crate) const LEASE: Self = Self("vcloud.leaseSettingsSection");
    pub(crate) const METADATA: Self = Self("vcloud.metadata");
    pub(crate) const NETWORKS: Self = Self("vcloud.networkConfigSection");
    pub(crate) const NICS: Self = Self("vcloud.networkConnectionSection");
    pub(crate) const ORG_LIST: Self = Self("vcloud.orgList");
    pub(crate) const ORG_NETWORK: Self = Self("vcloud.orgVdcNetwork");
    pub(crate) const PRODUCTS: Self = Self("vcloud.productSections");
    pub(crate) const QUERY_LIST: Self = Self("vcloud.query.queryList");
    pub(crate) const RECORDS: Self = Self("vcloud.query.records");
    pub(crate) const SESSION: Self = Self("vcloud.session");
    pub(crate) const VAPP_NETWORK: Self = Self("vcloud.vAppNetwork");
}

impl Display for Media {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "application/vnd.vmware.{}+xml", self.0)
    }
}

pub(crate) mod namespace {
    pub(crate) const VCLOUD: &str = "http://www.vmware.com/vcloud/v1.5";
    pub(crate) const OVF: &str = "http://schemas.dmtf.org/ovf/envelope/1";
    pub(crate) const RASD: &str = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData";
    pub(crate) const VSSD: &str = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_VirtualSystemSettingData";
    pub(crate) const VMW: &str = "http://www.vmware.com/schema/ovf";
    pub(crate) const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
}
