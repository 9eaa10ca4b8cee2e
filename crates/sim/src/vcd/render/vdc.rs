//! A VDC and what it offers.

use super::{View, part_link};
use crate::vcd::model::{Firmware, HARDWARE_VERSIONS, MAX_NICS, OPERATING_SYSTEMS, Policy, StorageProfile, Vdc};
use crate::vcd::refs::{Kind, Media};
use crate::vcd::routes::CREATING_ACTIONS;
use crate::vcd::version::Api;
use crate::xml::Xml;

impl View<'_> {
    /// `kind` chooses between the user's form and the administrator's.
    pub(crate) fn vdc(self, xml: &mut Xml, kind: Kind, vdc: &Vdc) {
        let (site, href) = (&self.vcd.site, self.href(Kind::Vdc.of(vdc.id)));
        let (tag, org) = if kind == Kind::AdminVdc { ("AdminVdc", Kind::AdminOrg) } else { ("Vdc", Kind::Org) };
        self.entity(xml, tag, kind.of(vdc.id), &vdc.name).attr("status", 1).children(|xml| {
            self.link_to(xml, "up", org.of(site.org.id), None);
            for (part, media, ..) in CREATING_ACTIONS {
                part_link(xml, "add", &href, part, Some(media));
            }
            part_link(xml, "add", &href, "disk", Some(Media::CREATE_DISK));
            xml.leaf("Description", "");
            xml.leaf("AllocationModel", "AllocationVApp");
            xml.tag("ComputeCapacity").children(|xml| {
                unlimited(xml, "Cpu", "MHz");
                unlimited(xml, "Memory", "MB");
            });
            xml.tag("ResourceEntities").children(|xml| self.resource_entities(xml, vdc));
            xml.tag("AvailableNetworks").children(|xml| {
                for network in site.networks_in(vdc) {
                    self.reference(xml, "Network", Kind::Network.of(network.id), &network.name);
                }
            });
            xml.tag("Capabilities").children(|xml| {
                xml.tag("SupportedHardwareVersions").children(|xml| {
                    for name in HARDWARE_VERSIONS.map(|number| format!("vmx-{number}")) {
                        let version = xml.tag("SupportedHardwareVersion").attr("name", &name);
                        version.attr("href", format_args!("{href}/hwv/{name}")).text(&name);
                    }
                });
            });
            for quota in ["NicQuota", "NetworkQuota", "VmQuota"] {
                xml.leaf(quota, 0);
            }
            xml.leaf("IsEnabled", true);
            xml.tag("VdcStorageProfiles").children(|xml| {
                for profile in vdc.storage_profiles() {
                    self.storage_profile_reference(xml, "VdcStorageProfile", vdc, profile);
                }
            });
            if self.api >= Api::VDC_COMPUTE_POLICY {
                self.policy_reference(xml, "DefaultComputePolicy", Policy::DEFAULT);
            }
            xml.leaf("VCpuInMhz2", 1000);
            if kind == Kind::AdminVdc {
                self.admin_settings(xml, vdc);
            }
        });
    }

    fn resource_entities(self, xml: &mut Xml, vdc: &Vdc) {
        let (site, inventory) = (&self.vcd.site, &self.vcd.inventory);
        for listing in site.listings().filter(|_| site.template_vdc().id == vdc.id) {
            self.reference(xml, "ResourceEntity", listing.entity, &listing.name);
        }
        for vapp in inventory.vapps().filter(|vapp| vapp.vdc.id == vdc.id) {
            self.reference(xml, "ResourceEntity", Kind::Vapp.of(vapp.id), &vapp.name);
        }
        for disk in inventory.disks().filter(|disk| disk.vdc.id == vdc.id) {
            self.reference(xml, "ResourceEntity", Kind::Disk.of(disk.id), &disk.name);
        }
    }

    fn admin_settings(self, xml: &mut Xml, vdc: &Vdc) {
        xml.leaf("ResourceGuaranteedMemory", 0.0);
        xml.leaf("ResourceGuaranteedCpu", 0.0);
        xml.leaf("VCpuInMhz", 1000);
        xml.leaf("IsThinProvision", true);
        if self.is_system {
            self.reference(xml, "ProviderVdcReference", self.vcd.site.provider_vdc(), "lab-provider");
        }
        xml.leaf("UsesFastProvisioning", vdc.fast_provisioning);
    }

    pub(super) fn storage_profile_reference(self, xml: &mut Xml, tag: &str, vdc: &Vdc, profile: StorageProfile) {
        self.reference(xml, tag, vdc.storage_profile(profile), profile.0);
    }

    pub(super) fn policy_reference(self, xml: &mut Xml, tag: &str, policy: Policy) {
        let entity = self.vcd.site.policy_ref(policy);
        let reference = xml.tag(tag).attr("href", self.href(entity)).attr("id", entity.urn());
        reference.attr("name", policy.name).attr("type", "application/json").empty();
    }

    pub(crate) fn storage_profile(self, xml: &mut Xml, vdc: &Vdc, profile: StorageProfile) {
        self.entity(xml, "VdcStorageProfile", vdc.storage_profile(profile), profile.0).children(|xml| {
            self.link_to(xml, "up", Kind::Vdc.of(vdc.id), None);
            xml.leaf("Enabled", true);
            xml.leaf("Units", "MB");
            xml.leaf("Limit", 0);
            xml.leaf("Default", profile == StorageProfile::DEFAULT);
            xml.tag("IopsSettings").children(|xml| {
                xml.leaf("Enabled", false);
                for setting in ["DiskIopsMax", "DiskIopsDefault", "StorageProfileIopsLimit", "DiskIopsPerGbMax"] {
                    xml.leaf(setting, 0);
                }
            });
            xml.leaf("StorageUsedMB", 0);
            xml.leaf("IopsAllocated", 0);
        });
    }
}

/// Every version supports the same operating systems.
pub(crate) fn hardware_version(xml: &mut Xml, name: &str) {
    xml.tag("VirtualHardwareVersion").children(|xml| {
        xml.leaf("maxNICs", MAX_NICS);
        xml.leaf("name", name);
        xml.tag("supportedOperatingSystems").children(|xml| {
            xml.tag("OperatingSystemFamilyInfo").children(|xml| {
                xml.leaf("Name", "All");
                for (os_type, name) in OPERATING_SYSTEMS {
                    xml.tag("OperatingSystem").children(|xml| {
                        xml.leaf("Name", name);
                        xml.leaf("InternalName", os_type);
                        xml.leaf("Supported", true);
                        xml.leaf("x64", os_type.contains("64"));
                        xml.leaf("RecommendedFirmware", Firmware::Bios.word());
                        for firmware in Firmware::ALL {
                            xml.leaf("SupportedFirmware", firmware.word());
                        }
                    });
                }
            });
        });
        xml.leaf("supportsHotAdd", true);
        xml.leaf("supportsNestedHV", true);
    });
}

fn unlimited(xml: &mut Xml, resource: &str, units: &str) {
    xml.tag(resource).children(|xml| {
        xml.leaf("Units", units);
        xml.leaf("Allocated", 0);
        xml.leaf("Limit", 0);
    });
}
