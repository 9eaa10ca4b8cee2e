//! The provider's `features` block.

/// The switches that bear on our types.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Features {
    pub(crate) delete_os_disk_on_deletion: bool,
    pub(crate) skip_shutdown_and_force_delete: bool,
    pub(crate) expand_without_downtime: bool,
    pub(crate) prevent_deletion_if_contains_resources: bool,
}
