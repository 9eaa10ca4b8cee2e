//! How many of each thing there may be. docs/limits.md states these.

/// In a deployment.
pub(super) const MAX_INSTANCES: u32 = 100_000;
/// In a file.
pub(super) const MAX_ZONES: usize = 256;
/// In a network.
pub(super) const MAX_SUBNETS: usize = 1024;
/// For a subnet's `dns`, and a group's networks, disks and VM extensions.
pub(super) const MAX_PARTS: usize = 64;
/// For addons, and the jobs of a group or an addon.
pub(super) const MAX_JOBS: usize = 256;
/// For the keys and values of one `tags`.
pub(super) const MAX_TAG_BYTES: usize = 16 << 10;
/// For a disk or memory: about a million GiB.
pub(super) const MAX_MIB: u64 = 1 << 30;
