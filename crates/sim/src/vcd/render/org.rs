//! Versions, the session, the organisation and its VDCs.

use super::{View, link, part_link};
use crate::vcd::Vcd;
use crate::vcd::model::{HARDWARE_VERSION, Lease, STORAGE_PROFILE, USER, Vdc};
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

impl View<'_> {
    pub(crate) fn session(self, xml: &mut Xml) {
        let org = &self.vcd.site.org;
        xml.tag("Session")
            .attr("org", &org.name)
            .attr("roles", "Organization Administrator")
            .attr("user", USER)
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

    pub(crate) fn org_list(self, xml: &mut Xml) {
        let org = &self.vcd.site.org;
        xml.tag("OrgList").attr("href", self.url("/api/org/")).attr("type", Media::ORG_LIST).children(|xml| {
            let href = self.href(Kind::Org.of(org.id));
            xml.tag("Org").attr("href", href).attr("name", &org.name).attr("type", Kind::Org.media()).empty();
        });
    }

    pub(crate) fn org(self, xml: &mut Xml) {
        let site = &self.vcd.site;
        self.entity(xml, "Org", Kind::Org.of(site.org.id), &site.org.name).children(|xml| {
            if self.api >= Api::ORG_QUERY_LINKS {
                for kind in ["orgVdc", "catalog"] {
                    let href = self.url(&format!("/api/query?type={kind}&format=records"));
                    link(xml, "down", href).attr("type", Media::RECORDS).empty();
                }
            } else {
                for vdc in &site.vdcs {
                    self.link_to(xml, "down", Kind::Vdc.of(vdc.id), Some(&vdc.name));
                }
                for catalog in &site.catalogs {
                    self.link_to(xml, "down", Kind::Catalog.of(catalog.id), Some(&catalog.name));
                }
            }
            xml.leaf("Description", "");
            xml.leaf("FullName", &site.org.name);
        });
    }

    pub(crate) fn admin_org(self, xml: &mut Xml) {
        let site = &self.vcd.site;
        self.entity(xml, "AdminOrg", Kind::AdminOrg.of(site.org.id), &site.org.name).children(|xml| {
            self.link_to(xml, "alternate", Kind::Org.of(site.org.id), None);
            xml.leaf("Description", "");
            xml.leaf("FullName", &site.org.name);
            xml.leaf("IsEnabled", true);
            xml.tag("Settings").children(|xml| {
                xml.tag("VAppLeaseSettings").children(|xml| {
                    xml.leaf("DeleteOnStorageLeaseExpiration", false);
                    xml.leaf("DeploymentLeaseSeconds", Lease::ORG_DEFAULT.runtime);
                    xml.leaf("StorageLeaseSeconds", Lease::ORG_DEFAULT.storage);
                });
            });
            xml.tag("Catalogs").children(|xml| {
                for catalog in &site.catalogs {
                    self.reference(xml, "CatalogReference", Kind::AdminCatalog.of(catalog.id), &catalog.name);
                }
            });
            xml.tag("Vdcs").children(|xml| {
                for vdc in &site.vdcs {
                    self.reference(xml, "Vdc", Kind::Vdc.of(vdc.id), &vdc.name);
                }
            });
        });
    }

    pub(crate) fn vdc(self, xml: &mut Xml, vdc: &Vdc) {
        let (site, entity) = (&self.vcd.site, Kind::Vdc.of(vdc.id));
        self.entity(xml, "Vdc", entity, &vdc.name).attr("status", 1).children(|xml| {
            self.link_to(xml, "up", Kind::Org.of(site.org.id), None);
            part_link(xml, "add", &self.href(entity), "action/composeVApp", Some(Media::COMPOSE));
            xml.leaf("Description", "");
            xml.leaf("AllocationModel", "AllocationVApp");
            xml.tag("ComputeCapacity").children(|xml| {
                unlimited(xml, "Cpu", "MHz");
                unlimited(xml, "Memory", "MB");
            });
            xml.tag("ResourceEntities").children(|xml| {
                for template in site.templates.iter().filter(|_| site.template_vdc().id == vdc.id) {
                    self.reference(xml, "ResourceEntity", Kind::Template.of(template.id), &template.name);
                }
                for vapp in self.vcd.inventory.vapps().filter(|vapp| vapp.vdc.id == vdc.id) {
                    self.reference(xml, "ResourceEntity", Kind::Vapp.of(vapp.id), &vapp.name);
                }
            });
            xml.tag("AvailableNetworks").children(|xml| {
                for network in site.networks.iter().filter(|network| network.vdc.id == vdc.id) {
                    self.reference(xml, "Network", Kind::Network.of(network.id), &network.name);
                }
            });
            xml.tag("Capabilities").children(|xml| {
                xml.tag("SupportedHardwareVersions")
                    .children(|xml| xml.leaf("SupportedHardwareVersion", HARDWARE_VERSION));
            });
            for quota in ["NicQuota", "NetworkQuota", "VmQuota"] {
                xml.leaf(quota, 0);
            }
            xml.leaf("IsEnabled", true);
            xml.tag("VdcStorageProfiles").children(|xml| self.storage_profile(xml, "VdcStorageProfile", vdc));
            xml.leaf("VCpuInMhz2", 1000);
        });
    }

    pub(super) fn storage_profile(self, xml: &mut Xml, tag: &str, vdc: &Vdc) {
        self.reference(xml, tag, Kind::StorageProfile.of(vdc.storage_profile), STORAGE_PROFILE);
    }
}

fn unlimited(xml: &mut Xml, resource: &str, units: &str) {
    xml.tag(resource).children(|xml| {
        xml.leaf("Units", units);
        xml.leaf("Allocated", 0);
        xml.leaf("Limit", 0);
    });
}
