//! The attributes of a VM.

use std::collections::BTreeSet;
use std::net::IpAddr;

use vmuster_plugin::block;

use crate::common::{either_is_imported, sendable, urn, usable_name};
use crate::internal_disk::BUS_TYPES;
use crate::metadata::{Labels, TextMap};

const PRIORITIES: &[&str] = &["LOW", "NORMAL", "HIGH", "CUSTOM"];
const MODES: &[&str] = &["POOL", "DHCP", "MANUAL", "NONE"];

block! {
    /// A VM: a copy of a template's VM or of another VM, or else an empty one.
    pub struct Settings(labels: Labels) {
        /// The VM's URN.
        id: String = id(),
        /// Unique in the vApp.
        name: String = required().replace().check(usable_name),
        /// The URN of the template to copy.
        vapp_template_id: String = optional().replace().check(urn("vapptemplate")).same_when(either_is_imported)
            .conflicts_with(&["template_name", "catalog_name"]),
        /// The catalog that holds `template_name` or `boot_image`. It is searched only when one of those is used or changed.
        catalog_name: String = optional().deprecated("Use vapp_template_id.").same_when(either_is_imported),
        /// The name of the template to copy.
        template_name: String = optional().replace().deprecated("Use vapp_template_id.").same_when(either_is_imported),
        /// Which of the template's VMs to copy, if not the first.
        vm_name_in_template: String = optional().replace(),
        /// The URN of a VM to copy, which must be off.
        copy_from_vm_id: String = optional().replace().check(urn("vm")).conflicts_with(&["template_name", "vapp_template_id", "catalog_name"]),
        /// Accepts the template's licence agreements, as the VM is made.
        accept_all_eulas: bool = optional().default(true),
        /// Free text.
        description: String = optional_computed().check(sendable),
        /// The guest's host name.
        computer_name: String = optional_computed().check(sendable),
        /// The number of virtual CPUs.
        cpus: i64 = optional_computed().at_least(1),
        /// The cores in each socket.
        cpu_cores: i64 = optional_computed().at_least(1),
        /// Memory in MB.
        memory: i64 = optional_computed().at_least(4).multiple_of(4),
        /// The MHz that the VM may use at most; -1 for no limit.
        cpu_limit: i64 = optional_computed().at_least(-1),
        /// The MHz that are reserved for it.
        cpu_reservation: i64 = optional_computed().at_least(0),
        /// Its priority when CPU is scarce.
        cpu_priority: String = optional_computed().one_of(PRIORITIES),
        /// Its weight, with the priority `CUSTOM`.
        cpu_shares: i64 = optional_computed().at_least(0),
        /// The MB that the VM may use at most; -1 for no limit.
        memory_limit: i64 = optional_computed().at_least(-1),
        /// The MB that are reserved for it.
        memory_reservation: i64 = optional_computed().at_least(0),
        /// Its priority when memory is scarce.
        memory_priority: String = optional_computed().one_of(PRIORITIES),
        /// Its weight, with the priority `CUSTOM`.
        memory_shares: i64 = optional_computed().at_least(0),
        /// The URN of a sizing policy. The sizes that it fixes cannot be set otherwise.
        sizing_policy_id: String = optional_computed(),
        /// The URN of a placement policy.
        placement_policy_id: String = optional_computed(),
        /// The guest's OS, such as `ubuntu64Guest`. An empty VM needs it.
        os_type: String = optional_computed().check(sendable),
        /// Such as `vmx-19`. An empty VM needs it.
        hardware_version: String = optional_computed().check(sendable),
        /// From Cloud Director 10.4.1 on.
        firmware: String = optional_computed().one_of(&["efi", "bios"]),
        /// How the VM boots.
        boot_options: Vec<BootOptions> = list_block().max_items(1).computed(),
        /// The URN of an image for the CD drive.
        boot_image_id: String = optional().check(urn("media")).conflicts_with(&["boot_image", "catalog_name"]),
        /// The name of such an image in `catalog_name`.
        boot_image: String = optional().deprecated("Use boot_image_id."),
        /// The storage profile, if not the VDC's default.
        storage_profile: String = optional_computed(),
        /// Changes to the disks that come with the copy.
        override_template_disk: Vec<DiskOverride> = set_block().replace(),
        /// Makes a linked clone a full one, which its disks need in order to grow in a fast-provisioned VDC.
        consolidate_disks_on_create: bool = optional().default(false).replace(),
        /// The independent disks to attach.
        disk: Vec<AttachedDisk> = set_block(),
        /// How long an apply waits for DHCP addresses after the VM has started.
        network_dhcp_wait_seconds: i64 = optional().at_least(0),
        /// OVF properties that the guest can read. They replace any that it had.
        guest_properties: TextMap = optional(),
        /// Advanced settings to set. Others stay, and an empty value removes one.
        set_extra_config: Vec<ExtraSetting> = set_block(),
        /// All of its security tags, from Cloud Director 10.3 on.
        security_tags: BTreeSet<String> = optional_computed(),
        /// Lets CPUs be added while the VM runs.
        cpu_hot_add_enabled: bool = optional().default(false),
        /// Lets memory be added while the VM runs.
        memory_hot_add_enabled: bool = optional().default(false),
        /// Lets the guest run a hypervisor.
        expose_hardware_virtualization: bool = optional().default(false),
        /// Whether the VM runs. One found otherwise is started or stopped by the next apply.
        power_on: bool = optional().default(true),
        /// Fails an update that would have to stop the running VM.
        prevent_update_power_off: bool = optional().default(false),
        /// The NICs, in slot order. The template's own are replaced, even by none.
        network: Vec<Nic> = list_block(),
        /// Guest customization. What is not set stays as the template has it.
        customization: Vec<Customization> = list_block().max_items(1).computed(),

        /// Cloud Director's status code.
        status: i64 = computed(),
        /// The name of that code.
        status_text: String = computed(),
        /// The vApp's URN.
        vapp_id: String = computed(),
        /// `vcd_vapp_vm`, or `vcd_vm` for a standalone VM.
        vm_type: String = computed(),
        /// Whether the VM came into the state by an import.
        imported: bool = computed(),
        /// The disks that belong to the VM.
        internal_disk: Vec<InternalDisk> = computed(),
        /// The VM's advanced settings.
        extra_config: Vec<ExtraConfig> = computed(),
        /// The metadata that Cloud Director wrote about the VM's origin.
        inherited_metadata: TextMap = computed(),
        /// The VM's address in the API. It cannot be set.
        href: String = optional_computed().endpoint(),
    }

    /// One NIC.
    pub struct Nic {
        /// The kind of network: `org`, `vapp`, or `none` for an unattached NIC.
        r#type: String = required().one_of(&["org", "vapp", "none"]),
        /// The network, which must be in the vApp.
        name: String = optional().check(sendable),
        /// Where the address comes from: `POOL`, `DHCP`, `MANUAL` or `NONE`.
        ip_allocation_mode: String = required().one_of(MODES),
        /// The address.
        ip: String = optional_computed().check(address).same_when(same_address),
        /// Whether this NIC has the default route. Unless one is marked, the first does.
        is_primary: bool = optional_computed(),
        /// The MAC address.
        mac: String = optional_computed().ignore_case().check(mac_address),
        /// Such as `VMXNET3` or `E1000E`.
        adapter_type: String = optional_computed().ignore_case().check(sendable),
        /// Whether the cable is plugged in.
        connected: bool = optional().default(true),
        /// Where the IPv6 address of a dual-stack NIC comes from.
        secondary_ip_allocation_mode: String = optional_computed().one_of(MODES),
        /// That address.
        secondary_ip: String = optional_computed().check(address).same_when(same_address),
    }

    /// What the guest is told at its first start.
    pub struct Customization {
        /// Restarts the VM and customizes it again, on every apply for as long as it is set. It needs `power_on`.
        force: bool = optional().default(false),
        /// Whether the guest is customized at all.
        enabled: bool = optional_computed(),
        /// Gives a Windows guest a new SID.
        change_sid: bool = optional_computed(),
        /// Whether the administrator's password is set.
        allow_local_admin_password: bool = optional_computed(),
        /// Whether that password must be changed at the first login.
        must_change_password_on_first_login: bool = optional_computed(),
        /// Lets Cloud Director choose that password.
        auto_generate_password: bool = optional_computed(),
        /// The administrator's password.
        admin_password: String = optional_computed().sensitive().check(sendable),
        /// How often the administrator is logged in automatically.
        number_of_auto_logons: i64 = optional_computed().at_least(0),
        /// Joins a Windows domain.
        join_domain: bool = optional_computed(),
        /// Joins the organization's domain.
        join_org_domain: bool = optional_computed(),
        /// The domain to join.
        join_domain_name: String = optional_computed().check(sendable),
        /// The user who joins it.
        join_domain_user: String = optional_computed().check(sendable),
        /// That user's password.
        join_domain_password: String = optional_computed().sensitive().check(sendable),
        /// The organizational unit of the machine's account.
        join_domain_account_ou: String = optional_computed().check(sendable),
        /// A script that the guest runs.
        initscript: String = optional_computed().check(sendable),
    }

    /// One of the VM's own disks.
    pub struct InternalDisk {
        disk_id: String = computed(),
        bus_type: String = computed(),
        bus_number: i64 = computed(),
        unit_number: i64 = computed(),
        size_in_mb: i64 = computed(),
        thin_provisioned: bool = computed(),
        iops: i64 = computed(),
        storage_profile: String = computed(),
    }

    /// One advanced setting.
    pub struct ExtraConfig {
        key: String = computed(),
        value: String = computed(),
        required: bool = computed(),
    }

    /// All but `boot_delay` and the setup flag need Cloud Director 10.4.1.
    pub struct BootOptions {
        /// Milliseconds between power-on and boot.
        boot_delay: i64 = optional_computed().between(0, 10_000),
        /// Whether a failed boot is tried again.
        boot_retry_enabled: bool = optional_computed(),
        /// Milliseconds before that.
        boot_retry_delay: i64 = optional_computed().at_least(0),
        /// Secure boot, which needs the firmware `efi`.
        efi_secure_boot: bool = optional_computed(),
        /// Enters the firmware's setup at the next boot only.
        enter_bios_setup_on_next_boot: bool = optional(),
    }

    /// An independent disk, and where it is plugged in.
    pub struct AttachedDisk {
        /// Its name, which must be unique in the VDC.
        name: String = required(),
        /// Which controller.
        bus_number: String = required().check(whole_number),
        /// The place on the controller.
        unit_number: String = required().check(whole_number),
        /// Its size.
        size_in_mb: i64 = computed(),
    }

    /// A disk of the source, found by where it is plugged in.
    pub struct DiskOverride {
        /// The kind of controller.
        bus_type: String = required().one_of(BUS_TYPES),
        /// Which controller of that kind.
        bus_number: i64 = required(),
        /// The place on the controller.
        unit_number: i64 = required(),
        /// The size, which can only grow.
        size_in_mb: i64 = required().at_least(1),
        /// The IOPS to reserve.
        iops: i64 = optional().at_least(0),
        /// The storage profile, if not the VM's.
        storage_profile: String = optional(),
    }

    /// One advanced setting.
    pub struct ExtraSetting {
        /// Its name, without spaces.
        key: String = required().check(setting_name),
        /// Its value.
        value: String = required().check(sendable),
    }
}

fn whole_number(text: &str) -> Result<(), String> {
    text.parse::<u8>()
        .is_ok_and(|number| number.to_string() == text)
        .then_some(())
        .ok_or_else(|| "must be a whole number".into())
}

fn setting_name(text: &str) -> Result<(), String> {
    if text.contains(char::is_whitespace) { Err("must not contain spaces".into()) } else { usable_name(text) }
}

fn address(text: &str) -> Result<(), String> {
    (text.is_empty() || text.parse::<IpAddr>().is_ok()).then_some(()).ok_or_else(|| "must be one IP address".into())
}

fn same_address(prior: &str, configured: &str) -> bool {
    prior.parse::<IpAddr>().is_ok_and(|prior| configured.parse() == Ok(prior))
}

fn mac_address(text: &str) -> Result<(), String> {
    let is_byte = |part: &str| part.len() == 2 && part.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_valid = text.is_empty() || (text.split(':').count() == 6 && text.split(':').all(is_byte));
    is_valid.then_some(()).ok_or_else(|| "must look like 00:50:56:01:02:03".into())
}
