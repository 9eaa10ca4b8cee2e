//! Requests in the local cloud's terms, or everything about them that it refuses.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::Path;

use ipnet::IpNet;
use vmuster_qemu::network::{Link, NicSpec, RESERVED_RANGE};
use vmuster_qemu::{Hardware, Image, ImageKind, MAX_DISKS, VmSpec};

use super::guest::PRIVATE_RANGES;
use super::vm_id;
use crate::properties::{Of, Reader};
use crate::{Addressing, DiskRequest, Marks, NetworkRequest, Subject, VmRequest, VmResources};

const SIZES: [(&str, RangeInclusive<u64>); 3] =
    [("cpu", 1..=64), ("ram", 128..=1 << 20), ("disk", 0..=LARGEST_DISK_MIB)];
const LARGEST_DISK_MIB: u64 = 1 << 23;
const MAX_NICS: usize = 8;

/// What is returned may be made only if nothing was refused.
pub(super) fn vm(reader: &mut Reader, vm: usize, request: &VmRequest) -> Option<VmSpec> {
    let image = Image::inspect(Path::new(&request.image.id)).map_err(|error| {
        let hint = "give `--image` a cloud-init image for x86-64, or the folder that `cargo xtask guest` builds";
        reader.refuse_with_hint(Subject::Image(vm), error.to_string(), hint.into());
    });
    let hardware = hardware(reader, vm, request, image.as_ref().is_ok_and(|image| image.kind == ImageKind::Kernel));
    let nics = nics(reader, vm, request, hardware.egress);
    reader.refuse_env(vm, request);
    let (zone, labels) = (request.zone.as_ref().map(|zone| zone.name.clone()), labels(&request.marks));
    Some(VmSpec { id: vm_id(&request.agent_id), zone, labels, image: image.ok()?, hardware, nics })
}

pub(super) fn labels(marks: &Marks) -> BTreeMap<String, String> {
    let mut labels = marks.tags.clone();
    labels.insert("deployment".to_owned(), marks.deployment.clone());
    labels.insert("instance".to_owned(), format!("{}/{}", marks.group, marks.id));
    labels
}

fn hardware(reader: &mut Reader, vm: usize, request: &VmRequest, is_tiny: bool) -> Hardware {
    let wanted = |range: &RangeInclusive<u64>| format!("a whole number from {} to {}", range.start(), range.end());
    let mut fields = reader.fields(&request.cloud_properties, Of::Vm(vm));
    let mut sizes = SIZES.map(|(key, range)| fields.take_if(key, &wanted(&range), |size| range.contains(size)));
    let egress = fields.flag("egress").unwrap_or_default();
    fields.finish();
    if let Some(VmResources { cpu, ram_mib, ephemeral_disk_mib }) = request.resources {
        let given = [cpu.into(), ram_mib, ephemeral_disk_mib];
        for ((key, range), _) in SIZES.iter().zip(given).filter(|((_, range), size)| !range.contains(size)) {
            reader.refuse(Subject::Vm(vm), format!("`vm_resources` give a `{key}` that is not {}", wanted(range)));
        }
        sizes = given.map(Some);
    }
    let ([cpus, ram, scratch], (usual_ram, usual_scratch)) = (sizes, if is_tiny { (192, 0) } else { (1024, 4096) });
    Hardware {
        cpus: cpus.unwrap_or(1),
        ram_mib: ram.unwrap_or(usual_ram),
        scratch_mib: scratch.unwrap_or(usual_scratch),
        egress,
    }
}

fn nics(reader: &mut Reader, vm: usize, request: &VmRequest, has_egress: bool) -> Vec<NicSpec> {
    let mut nics = Vec::new();
    for network in request.cards().into_iter().chain(request.networks.iter().filter(|network| network.is_vip())) {
        let of = Of::Network(vm, &network.name);
        reader.fields(&network.cloud_properties, of).finish();
        if let Err(message) = add_network(&mut nics, network, has_egress) {
            reader.refuse(of.whole(), message);
        }
    }
    nics
}

pub(super) fn check_disks(reader: &mut Reader, requests: &[DiskRequest]) {
    for (disk, request) in requests.iter().enumerate() {
        reader.fields(&request.cloud_properties, Of::Disk(disk)).finish();
        if let Err(message) = disk_size(request.size_mib) {
            reader.refuse(Subject::Disk(disk), message);
        }
    }
    reader.refuse_excess_disks(requests, |_| Some(MAX_DISKS.into()));
}

pub(super) fn disk_size(mib: u64) -> Result<u64, String> {
    let fits = (1..=LARGEST_DISK_MIB).contains(&mib);
    fits.then_some(mib).ok_or_else(|| format!("a local disk has from 1 to {LARGEST_DISK_MIB} MiB, not {mib}"))
}

fn add_network(nics: &mut Vec<NicSpec>, network: &NetworkRequest, has_egress: bool) -> Result<(), String> {
    let link = match network.addressing {
        Addressing::Dynamic => None,
        Addressing::Manual { ip, prefix_len, gateway } => {
            let address = IpNet::new(ip, prefix_len).map_err(|error| format!("{ip}/{prefix_len}: {error}"))?;
            check_range(address.trunc(), has_egress)?;
            Some(Link { address, gateway })
        }
        Addressing::Vip { ip } => return add_floating(nics, ip, has_egress),
    };
    if nics.len() == MAX_NICS {
        return Err(format!("a local VM joins at most {MAX_NICS} manual and dynamic networks"));
    }
    nics.push(NicSpec { network: network.name.clone(), link, floating: Vec::new() });
    Ok(())
}

fn add_floating(nics: &mut [NicSpec], ip: IpAddr, has_egress: bool) -> Result<(), String> {
    check_range(ip.into(), has_egress)?;
    let can_carry = |nic: &&mut NicSpec| nic.link.is_none_or(|link| link.address.addr().is_ipv4()) == ip.is_ipv4();
    let family = if ip.is_ipv4() { "IPv4" } else { "IPv6" };
    let nic =
        nics.iter_mut().find(can_carry).ok_or_else(|| format!("a vip of {family} needs another {family} network"))?;
    nic.floating.push(ip);
    Ok(())
}

fn check_range(range: IpNet, has_egress: bool) -> Result<(), String> {
    let IpNet::V4(range) = range else { return Ok(()) };
    if range.contains(&RESERVED_RANGE) || RESERVED_RANGE.contains(&range) {
        return Err(format!("{range} overlaps {RESERVED_RANGE}, which the local cloud keeps for itself"));
    }
    if has_egress && !PRIVATE_RANGES.iter().any(|private| private.contains(&range)) {
        return Err(format!("{range} is public, and a VM with `egress` sends public traffic out through the host"));
    }
    Ok(())
}
