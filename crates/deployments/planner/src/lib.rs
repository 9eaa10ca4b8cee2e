//! Decides zones, addresses, ids, disks and the order of a deploy.
