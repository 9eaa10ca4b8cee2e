//! Versions, the session, and the organisation.

use super::{View, link};
use crate::vcd::Vcd;
use crate::vcd::model::{Catalog, Lease, Org, Vdc};
use crate::vcd::refs::{Kind, Media};
use crate::vcd::version::Api;
use crate::xml::Xml;

pub(crate) fn versions(vcd: &Vcd) -> String {
    let release = vcd.server.version;
    // A real list is not in numeric order either: it ends with its oldest version.
    let versions = release.versions().filter(|&api| api != Api::OLDEST).chain([Api::OLDEST]);
    Xml::document(&[("xmlns", "http://www.vmware.com/vcloud/versions")], |xml| {
        xml.tag("SupportedVersions").children(|xml| {
            for api in versions {
                xml.tag("VersionInfo").attr("deprecated", release.deprecates(api)).children(|xml| {
                    xml.leaf("Version", api);
                    xml.leaf("LoginUrl", format_args!("{}/api/sessions", vcd.site.url));
                });
            }
        });
    })
}

impl<'a> View<'a> {
    pub(crate) fn session(self, xml: &mut Xml) {
        let org = self.vcd.site.org_of(self.is_system);
        xml.tag("Session")
            .attr("org", &org.name)
            .attr("roles", org.role)
            .attr("user", org.user_name)
            .attr("userId", Kind::User.of(org.user).urn())
            .attr("href", self.url("/api/session"))
            .attr("type", Media::SESSION)
            .children(|xml| {
                link(xml, "down", self.url("/api/org/")).attr("type", Media::ORG_LIST).empty();
                link(xml, "remove", self.url("/api/session")).empty();
                self.link_to(xml, "down", Kind::Org.of(org.id), Some(&org.name));
                link(xml, "down", self.url("/api/query")).attr("type", Media::QUERY_LIST).empty();
                link(xml, "openapi", self.url("/cloudapi")).attr("type", "application/json").empty();
            });
    }

    /// The organisations that the client can see.
    pub(crate) fn orgs(self) -> impl Iterator<Item = &'a Org> {
        std::iter::once(&self.vcd.site.org).chain(self.is_system.then_some(&self.vcd.site.system))
    }

    pub(crate) fn org_list(self, xml: &mut Xml) {
        xml.tag("OrgList").attr("href", self.url("/api/org/")).attr("type", Media::ORG_LIST).children(|xml| {
            for org in self.orgs() {
                let href = self.href(Kind::Org.of(org.id));
                xml.tag("Org").attr("href", href).attr("name", &org.name).attr("type", Kind::Org.media()).empty();
            }
        });
    }

    fn holdings(self, org: &Org) -> (&'a [Vdc], &'a [Catalog]) {
        let site = &self.vcd.site;
        if org.id == site.org.id { (&site.vdcs, &site.catalogs) } else { (&[], &[]) }
    }

    pub(crate) fn org(self, xml: &mut Xml, org: &Org) {
        let (vdcs, catalogs) = self.holdings(org);
        self.entity(xml, "Org", Kind::Org.of(org.id), &org.name).children(|xml| {
            if self.api >= Api::ORG_QUERY_LINKS {
                for kind in ["orgVdc", "catalog"] {
                    let href = self.url(&format!("/api/query?type={kind}&format=records"));
                    link(xml, "down", href).attr("type", Media::RECORDS).empty();
                }
            } else {
                for vdc in vdcs {
                    self.link_to(xml, "down", Kind::Vdc.of(vdc.id), Some(&vdc.name));
                }
                for catalog in catalogs {
                    self.link_to(xml, "down", Kind::Catalog.of(catalog.id), Some(&catalog.name));
                }
            }
            xml.leaf("Description", "");
            xml.leaf("FullName", &org.name);
        });
    }

    pub(crate) fn admin_org(self, xml: &mut Xml, org: &Org) {
        let (vdcs, catalogs) = self.holdings(org);
        self.entity(xml, "AdminOrg", Kind::AdminOrg.of(org.id), &org.name).children(|xml| {
            self.link_to(xml, "alternate", Kind::Org.of(org.id), None);
            xml.leaf("Description", "");
            xml.leaf("FullName", &org.name);
            xml.leaf("IsEnabled", true);
            xml.tag("Settings").children(|xml| {
                xml.tag("OrgGeneralSettings").children(|xml| {
                    xml.leaf("CanPublishCatalogs", false);
                    xml.leaf("DeployedVMQuota", 0);
                    xml.leaf("StoredVmQuota", 0);
                    xml.leaf("DelayAfterPowerOnSeconds", 0);
                });
                xml.tag("VAppLeaseSettings").children(|xml| {
                    xml.leaf("DeleteOnStorageLeaseExpiration", false);
                    xml.leaf("DeploymentLeaseSeconds", Lease::ORG_DEFAULT.runtime);
                    xml.leaf("StorageLeaseSeconds", Lease::ORG_DEFAULT.storage);
                    xml.leaf("PowerOffOnRuntimeLeaseExpiration", false);
                });
                xml.tag("VAppTemplateLeaseSettings").children(|xml| {
                    xml.leaf("DeleteOnStorageLeaseExpiration", false);
                    xml.leaf("StorageLeaseSeconds", 0);
                });
                xml.tag("OrgPasswordPolicySettings").children(|xml| {
                    xml.leaf("AccountLockoutEnabled", false);
                    xml.leaf("InvalidLoginsBeforeLockout", 5);
                    xml.leaf("AccountLockoutIntervalMinutes", 10);
                });
            });
            xml.tag("Catalogs").children(|xml| {
                for catalog in catalogs {
                    self.reference(xml, "CatalogReference", Kind::AdminCatalog.of(catalog.id), &catalog.name);
                }
            });
            xml.tag("Vdcs").children(|xml| {
                for vdc in vdcs {
                    self.reference(xml, "Vdc", Kind::Vdc.of(vdc.id), &vdc.name);
                }
            });
        });
    }
}
