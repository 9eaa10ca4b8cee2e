//! Local VMs under QEMU.
