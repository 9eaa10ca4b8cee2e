//! The provider's `features` block. Most of its switches concern types that this provider does not have.

use vmuster_plugin::{Attr, block};

/// The switches that bear on our types.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Features {
    pub(crate) delete_os_disk_on_deletion: bool,
    pub(crate) skip_shutdown_and_force_delete: bool,
    pub(crate) expand_without_downtime: bool,
    pub(crate) prevent_deletion_if_contains_resources: bool,
}

impl Features {
    /// `None` while one of them is unknown.
    pub(crate) fn of(blocks: &Attr<Vec<Switches>>) -> Option<Self> {
        let all = blocks.items().first().cloned().unwrap_or_default();
        let features = Self {
            delete_os_disk_on_deletion: switch(&all.virtual_machine, |it| it.delete_os_disk_on_deletion, true)?,
            skip_shutdown_and_force_delete: switch(
                &all.virtual_machine,
                |it| it.skip_shutdown_and_force_delete,
                false,
            )?,
            expand_without_downtime: switch(&all.managed_disk, |it| it.expand_without_downtime, true)?,
            prevent_deletion_if_contains_resources: switch(
                &all.resource_group,
                |it| it.prevent_deletion_if_contains_resources,
                true,
            )?,
        };
        (!blocks.is_unknown()).then_some(features)
    }
}

fn switch<B>(blocks: &Attr<Vec<B>>, of: fn(&B) -> Attr<bool>, without_block: bool) -> Option<bool> {
    match blocks.items().first().map(of) {
        None if blocks.is_unknown() => None,
        None => Some(without_block),
        Some(switch) => switch.cloned(),
    }
}

block! {
    pub struct Switches(others: Others) {
        managed_disk: Vec<ManagedDisk> = list_block(),
        resource_group: Vec<ResourceGroup> = list_block(),
        virtual_machine: Vec<VirtualMachine> = list_block(),
    }

    pub struct ManagedDisk {
        /// Grows an attached disk while its VM runs, where Azure allows that.
        expand_without_downtime: bool = optional().default(true),
    }

    pub struct ResourceGroup {
        /// Refuses to delete a group that still holds anything.
        prevent_deletion_if_contains_resources: bool = optional().default(true),
    }

    pub struct VirtualMachine {
        /// Deletes a VM's OS disk with it. As in the official provider, it is on only while there is no
        /// `virtual_machine` block, or if the block turns it on.
        delete_os_disk_on_deletion: bool = optional().default(false),
        /// Deletes a VM without waiting for its guest.
        skip_shutdown_and_force_delete: bool = optional().default(false),
        /// Has no bearing on this provider's types.
        detach_implicit_data_disk_on_deletion: bool = optional(),
        graceful_shutdown: bool = optional().deprecated("It has no effect, here or in the official provider."),
    }
}

macro_rules! without_bearing {
    ($($name:ident: $block:ident { $($switch:ident $rule:ident),+ })+) => {
        block! {
            pub struct Others {
                $(
                    /// Has no bearing on this provider's types.
                    $name: Vec<$block> = list_block(),
                )+
            }

            $(pub struct $block { $($switch: bool = $rule()),+ })+
        }
    };
}

without_bearing! {
    api_management: ApiManagement { purge_soft_delete_on_destroy optional, recover_soft_deleted optional }
    app_configuration: AppConfiguration { purge_soft_delete_on_destroy optional, recover_soft_deleted optional }
    application_insights: ApplicationInsights { disable_generated_rule optional }
    cognitive_account: CognitiveAccount { purge_soft_delete_on_destroy optional }
    databricks_workspace: DatabricksWorkspace { force_delete optional }
    key_vault: KeyVault {
        purge_soft_delete_on_destroy optional,
        purge_soft_deleted_certificates_on_destroy optional,
        purge_soft_deleted_hardware_security_module_keys_on_destroy optional,
        purge_soft_deleted_hardware_security_modules_on_destroy optional,
        purge_soft_deleted_keys_on_destroy optional,
        purge_soft_deleted_secrets_on_destroy optional,
        recover_soft_deleted_certificates optional,
        recover_soft_deleted_hardware_security_module_keys optional,
        recover_soft_deleted_key_vaults optional,
        recover_soft_deleted_keys optional,
        recover_soft_deleted_secrets optional
    }
    log_analytics_workspace: LogAnalyticsWorkspace { permanently_delete_on_destroy optional }
    machine_learning: MachineLearning { purge_soft_deleted_workspace_on_destroy optional }
    netapp: Netapp { delete_backups_on_backup_vault_destroy optional, prevent_volume_destruction optional }
    postgresql_flexible_server: PostgresqlFlexibleServer { restart_server_on_configuration_value_change optional }
    recovery_service: RecoveryService {
        purge_protected_items_from_vault_on_destroy optional,
        vm_backup_stop_protection_and_retain_data_on_destroy optional,
        vm_backup_suspend_protection_and_retain_data_on_destroy optional
    }
    recovery_services_vaults: RecoveryServicesVaults { recover_soft_deleted_backup_protected_vm optional }
    storage: Storage { data_plane_available optional }
    subscription: Subscription { prevent_cancellation_on_destroy optional }
    template_deployment: TemplateDeployment { delete_nested_items_during_deletion required }
    virtual_machine_scale_set: VirtualMachineScaleSet {
        force_delete optional,
        reimage_on_manual_upgrade optional,
        roll_instances_when_required optional,
        scale_to_zero_before_deletion optional
    }
}
