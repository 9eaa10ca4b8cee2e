//! QEMU's arguments. It runs in the VM's folder, so every path is short and free of characters to escape.

use serde_json::{Value, json};

use crate::image::{INITRD, KERNEL, ROOT_DISK, SCRATCH_DISK};
use crate::machine::{CONSOLE, MONITOR, PID, READY, SEED, card_socket, port_socket};
use crate::network::{MANAGEMENT_ADDRESS, MANAGEMENT_DNS, MANAGEMENT_GATEWAY, MANAGEMENT_MAC};
use crate::{Accelerator, ImageKind, Vm, disks, serial_of};

/// How many persistent disks a VM takes.
pub const MAX_DISKS: u8 = 8;

/// A guest writes [`READY_WORD`] to this serial port at each boot, once it takes SSH connections.
pub const READY_PORT: &str = "/dev/ttyS1";
pub const READY_WORD: &str = "vmuster-ready";

const DISK_BUS: &str = "disks";
const KERNEL_ARGUMENTS: &str = "console=ttyS0 quiet panic=-1 no_timer_check";

pub(crate) fn arguments(id: &str, vm: &Vm, accelerator: Accelerator) -> Vec<String> {
    let mut line = CommandLine(accelerator.arguments().map(str::to_owned).to_vec());
    line.flags(&["-M", "q35", "-nodefaults", "-no-user-config", "-display", "none", "-name", id, "-pidfile", PID]);
    line.option("-smp", &vm.hardware.cpus);
    line.option("-m", &vm.hardware.ram_mib);
    line.option("-qmp", &format!("unix:{MONITOR},server=on,wait=off"));
    for log in [CONSOLE, READY] {
        line.option("-serial", &format!("file:{log}"));
    }
    line.option("-device", &"virtio-rng-pci");
    line.boot(vm, accelerator);
    line.cards(vm);
    line.persistent_disks(vm);
    line.0
}

struct CommandLine(Vec<String>);

impl CommandLine {
    fn flags(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(|&word| word.to_owned()));
    }

    fn option(&mut self, name: &str, value: &impl ToString) {
        self.flags(&[name, &value.to_string()]);
    }

    fn drive(&mut self, name: &str, file: &str, device: &str) {
        self.option("-drive", &format!("if=none,id={name},{file}"));
        self.option("-device", &format!("virtio-blk-pci,drive={name},serial={name}{device}"));
    }

    fn boot(&mut self, vm: &Vm, accelerator: Accelerator) {
        match vm.image {
            ImageKind::Kernel => {
                // A guest that cannot start then ends QEMU, instead of trying for ever.
                self.flags(&["-no-reboot", "-kernel", KERNEL, "-initrd", INITRD]);
                self.option("-append", &format!("{KERNEL_ARGUMENTS} {}", accelerator.kernel_arguments()));
                if vm.hardware.scratch_mib > 0 {
                    self.drive("scratch", &format!("format=raw,file={SCRATCH_DISK}"), "");
                }
            }
            ImageKind::Qcow2 | ImageKind::Raw => {
                self.drive("root", &format!("format=qcow2,discard=unmap,file={ROOT_DISK}"), ",bootindex=0");
                // Keeps cloud-init from looking for other clouds' metadata services.
                self.flags(&["-smbios", "type=1,serial=ds=nocloud"]);
            }
        }
        self.drive("seed", &format!("format=raw,readonly=on,file={SEED}"), "");
    }

    fn cards(&mut self, vm: &Vm) {
        let restrict = if vm.hardware.egress { "off" } else { "on" };
        let (subnet, guest) = (MANAGEMENT_ADDRESS.trunc(), MANAGEMENT_ADDRESS.addr());
        let addresses = format!("ipv6=off,net={subnet},host={MANAGEMENT_GATEWAY},dns={MANAGEMENT_DNS}");
        // With port 0 the kernel chooses, so no two VMs race for one.
        let forward = format!("hostfwd=tcp:127.0.0.1:0-{guest}:22");
        self.option("-netdev", &format!("user,id=management,restrict={restrict},{addresses},{forward}"));
        self.option("-device", &format!("virtio-net-pci,netdev=management,mac={MANAGEMENT_MAC},romfile="));
        for (index, nic) in vm.nics.iter().enumerate() {
            let local = format!("local.type=unix,local.path={}", card_socket(index));
            let remote = format!("remote.type=unix,remote.path={}", port_socket(index));
            self.option("-netdev", &format!("dgram,id=card{index},{local},{remote}"));
            self.option("-device", &format!("virtio-net-pci,netdev=card{index},mac={},romfile=", nic.mac()));
        }
    }

    fn persistent_disks(&mut self, vm: &Vm) {
        // ACPI hot-plugs into any slot of one bridge. A root port for each disk would add a tenth to an emulated boot.
        let bridge = format!("pci-bridge,id={DISK_BUS},chassis_nr=1,shpc=off,mem-reserve=2M,pref64-reserve=2M");
        self.option("-device", &bridge);
        for (disk, &slot) in &vm.disks {
            self.option("-blockdev", &disk_node(disk, slot));
            self.option("-device", &disk_device(disk, slot));
        }
    }
}

/// The name of both the block node and the device in a slot.
pub(crate) fn disk_name(slot: u8) -> String {
    format!("disk{slot}")
}

pub(crate) fn disk_node(disk: &str, slot: u8) -> Value {
    let file = json!({"driver": "file", "filename": format!("../../{}/{disk}/{}", disks::FOLDER, disks::DATA)});
    json!({"driver": "raw", "node-name": disk_name(slot), "discard": "unmap", "file": file})
}

pub(crate) fn disk_device(disk: &str, slot: u8) -> Value {
    let name = disk_name(slot);
    json!({
        "driver": "virtio-blk-pci-non-transitional",
        "id": name,
        "drive": name,
        "bus": DISK_BUS,
        "addr": format!("{:x}", slot + 1),
        "serial": serial_of(disk),
    })
}
