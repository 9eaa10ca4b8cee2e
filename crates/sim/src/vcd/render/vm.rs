//! A VM and its vCloud sections.

use serde_json::Value;

use super::metadata::product_section;
use super::{View, detail_links, edit_link, link, part_link, section};
use crate::vcd::model::{AddressMode, FIELDS, FieldKind, Listing, Nic, Power, Vapp, Vdc, Vm};
use crate::vcd::refs::{Kind, Media, Ref};
use crate::vcd::version::Api;
use crate::xml::Xml;

/// A VM, with what its sections need to know of its surroundings.
pub(crate) struct Placed<'a> {
    pub entity: Ref,
    pub(super) view: View<'a>,
    pub vm: &'a Vm,
    pub(super) vdc: &'a Vdc,
    pub(super) href: String,
}

/// Links to the operations that at least one of `vms` allows just now.
pub(super) fn power_links(xml: &mut Xml, href: &str, vms: &[Vm]) {
    const LINKS: [(Power, &str, &str, Option<Media>); 7] = [
        (Power::On, "power:powerOn", "power/action/powerOn", None),
        (Power::Off, "power:powerOff", "power/action/powerOff", None),
        (Power::Shutdown, "power:shutdown", "power/action/shutdown", None),
        (Power::Suspend, "power:suspend", "power/action/suspend", None),
        (Power::DiscardSuspendedState, "discardState", "action/discardSuspendedState", None),
        (Power::On, "deploy", "action/deploy", Some(Media::DEPLOY)),
        (Power::UndeployOff, "undeploy", "action/undeploy", Some(Media::UNDEPLOY)),
    ];
    for (power, rel, part, media) in LINKS {
        if vms.iter().any(|vm| power.applies_to(vm)) {
            part_link(xml, rel, href, part, media);
        }
    }
    if !vms.iter().any(|vm| vm.deployed) {
        link(xml, "remove", href).empty();
    }
}

impl<'a> Placed<'a> {
    pub(crate) fn new(view: View<'a>, kind: Kind, vm: &'a Vm, vdc: &'a Vdc) -> Self {
        let entity = kind.of(vm.id);
        Self { entity, view, vm, vdc, href: view.href(entity) }
    }

    /// `with_spec` includes the parts that a real vApp's children may lack.
    pub(crate) fn vm(&self, xml: &mut Xml, vapp: &Vapp, with_spec: bool) {
        let (view, vm) = (self.view, self.vm);
        view.entity(xml, "Vm", self.entity, &vm.name)
            .attr("needsCustomization", vm.needs_customization)
            .attr("nestedHypervisorEnabled", vm.hardware.nested_virtualization)
            .attr("deployed", vm.deployed)
            .attr("status", vm.status.0)
            .children(|xml| {
                power_links(xml, &self.href, std::slice::from_ref(vm));
                detail_links(xml, &self.href);
                self.action_links(xml);
                view.link_to(xml, "up", Kind::Vapp.of(vapp.id), None);
                xml.leaf("Description", &vm.description);
                view.tasks_of(xml, vm.id);
                self.hardware_section(xml, with_spec);
                self.operating_system_section(xml);
                if with_spec {
                    self.spec_section(xml);
                }
                self.nics_section(xml);
                self.customization_section(xml, view.vcd.server.embedded_passwords);
                xml.tag("RuntimeInfoSection").children(|xml| xml.leaf("ovf:Info", "Specifies Runtime info"));
                product_section(xml, &vm.properties);
                xml.leaf("DateCreated", view.time(vm.created));
                xml.leaf("VAppScopedLocalId", &vm.local_id);
                self.capabilities(xml);
                view.storage_profile_reference(xml, "StorageProfile", self.vdc, vm.hardware.storage_profile);
                if with_spec {
                    self.compute_policy(xml);
                    self.boot_options(xml);
                }
            });
    }

    fn action_links(&self, xml: &mut Xml) {
        for (rel, part, media) in [
            ("reconfigureVm", "action/reconfigureVm", Kind::Vm.media()),
            ("media:insertMedia", "media/action/insertMedia", Media::INSERT_MEDIA),
            ("media:ejectMedia", "media/action/ejectMedia", Media::INSERT_MEDIA),
            ("disk:attach", "disk/action/attach", Media::ATTACH_DISK),
            ("disk:detach", "disk/action/detach", Media::ATTACH_DISK),
        ] {
            part_link(xml, rel, &self.href, part, Some(media));
        }
    }

    /// What is in its CD drive.
    pub(super) fn medium(&self) -> Option<&'a Listing> {
        self.view.vcd.site.medium(self.vm.hardware.media?).ok()
    }

    pub(crate) fn nics_section(&self, xml: &mut Xml) {
        let href = format!("{}/networkConnectionSection/", self.href);
        section(
            xml,
            "NetworkConnectionSection",
            &href,
            Media::NICS,
            "Specifies the available VM network connections",
            |xml| {
                if !self.vm.nics.is_empty() {
                    xml.leaf("PrimaryNetworkConnectionIndex", self.vm.primary_nic);
                }
                // Real answers are not always sorted by index, so clients must not count on it.
                for nic in self.vm.nics.iter().rev() {
                    self.nic(xml, nic);
                }
                edit_link(xml, &href, Media::NICS);
            },
        );
    }

    fn nic(&self, xml: &mut Xml, nic: &Nic) {
        let has_ip_types = self.view.api >= Api::IP_TYPES;
        xml.tag("NetworkConnection")
            .attr("needsCustomization", self.vm.needs_customization)
            .attr("network", &nic.network)
            .children(|xml| {
                xml.leaf("NetworkConnectionIndex", nic.index);
                let ip = nic.ip(self.view.vcd.now);
                xml.leaf_if("IpAddress", ip);
                if has_ip_types {
                    xml.leaf("IpType", if ip.is_some_and(|ip| ip.is_ipv6()) { "IPV6" } else { "IPV4" });
                    xml.leaf_if("SecondaryIpAddress", nic.secondary.ip(self.view.vcd.now));
                    xml.leaf_if("SecondaryIpType", (nic.secondary.mode != AddressMode::None).then_some("IPV6"));
                }
                xml.leaf("IsConnected", nic.connected);
                xml.leaf("MACAddress", &nic.mac);
                xml.leaf("IpAddressAllocationMode", nic.primary.mode.word());
                if has_ip_types {
                    xml.leaf("SecondaryIpAddressAllocationMode", nic.secondary.mode.word());
                }
                xml.leaf("NetworkAdapterType", nic.adapter);
            });
    }

    pub(crate) fn customization_section(&self, xml: &mut Xml, with_passwords: bool) {
        let href = format!("{}/guestCustomizationSection/", self.href);
        section(
            xml,
            "GuestCustomizationSection",
            &href,
            Media::CUSTOMIZATION,
            "Specifies Guest OS Customization Settings",
            |xml| {
                for (name, key, kind) in FIELDS {
                    match (kind, self.vm.customization.get(key)) {
                        (FieldKind::VmId, _) => xml.leaf(name, self.vm.id),
                        (FieldKind::Password, _) if !with_passwords => {}
                        (_, Some(Value::String(text))) => xml.leaf(name, text),
                        (_, Some(value)) => xml.leaf(name, value),
                        (_, None) => {}
                    }
                }
                edit_link(xml, &href, Media::CUSTOMIZATION);
            },
        );
    }

    pub(crate) fn capabilities(&self, xml: &mut Xml) {
        let (href, hot_add) = (format!("{}/vmCapabilities/", self.href), self.vm.hardware.hot_add);
        xml.tag("VmCapabilities").attr("href", &href).attr("type", Media::CAPABILITIES).children(|xml| {
            edit_link(xml, &href, Media::CAPABILITIES);
            xml.leaf("MemoryHotAddEnabled", hot_add.memory);
            xml.leaf("CpuHotAddEnabled", hot_add.cpu);
        });
    }

    fn compute_policy(&self, xml: &mut Xml) {
        if self.view.api < Api::COMPUTE_POLICY {
            return;
        }
        let policies = self.vm.hardware.policies;
        xml.tag("ComputePolicy").children(|xml| {
            for (tag, policy) in [("VmPlacementPolicy", policies.placement), ("VmSizingPolicy", policies.sizing)] {
                if let Some(policy) = policy {
                    self.view.policy_reference(xml, tag, policy);
                    xml.leaf(&format!("{tag}Final"), false);
                }
            }
        });
    }

    fn boot_options(&self, xml: &mut Xml) {
        let boot = self.vm.hardware.boot;
        xml.tag("BootOptions").children(|xml| {
            xml.leaf("BootDelay", boot.delay);
            xml.leaf("EnterBIOSSetup", boot.enter_setup);
            if self.view.api >= Api::FIRMWARE {
                xml.leaf("BootRetryEnabled", boot.retry);
                xml.leaf("BootRetryDelay", boot.retry_delay);
                xml.leaf("EfiSecureBootEnabled", boot.secure);
                xml.leaf("NetworkBootProtocol", "IPv4");
            }
        });
    }
}
