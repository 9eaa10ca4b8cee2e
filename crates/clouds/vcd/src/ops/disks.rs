//! Independent disks.
