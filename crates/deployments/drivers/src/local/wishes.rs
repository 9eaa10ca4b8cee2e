//! Requests in the local cloud's terms, or everything about them that it refuses.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::Path;

use ipnet::IpNet;
use serde_json::Value;
use vmuster_qemu::network::{Link, NicSpec, RESERVED_RANGE};
use vmuster_qemu::{Hardware, Image, ImageKind, MAX_DISKS, VmSpec};

use super::guest::PRIVATE_RANGES;
use super::options::IGNORE;
use super::vm_id;
use crate::{Addressing, DiskRequest, NetworkRequest, Properties, Refusal, Subject, VmRequest};

const VM_PROPERTIES: [&str; 4] = ["cpu", "ram", "disk", "egress"];
const CPUS: RangeInclusive<u64> = 1..=64;
const RAM_MIB: RangeInclusive<u64> = 128..=1 << 20;
const LARGEST_DISK_MIB: u64 = 1 << 23;
const MAX_NICS: usize = 8;

pub(super) struct Reader<'a> {
    ignored: &'a BTreeSet<String>,
    pub(super) refusals: Vec<Refusal>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(ignored: &'a BTreeSet<String>) -> Self {
        Self { ignored, refusals: Vec::new() }
    }

    pub(super) fn refuse(&mut self, subject: Subject, message: String, hint: Option<&str>) {
        self.refusals.push(Refusal { subject, message, hint: hint.map(str::to_owned) });
    }

    /// What is returned may be made only if nothing was refused.
    pub(super) fn vm(&mut self, vm: usize, request: &VmRequest) -> Option<VmSpec> {
        let image = Image::inspect(Path::new(&request.image.id)).map_err(|error| {
            let hint = "give `--image` a cloud-init image for x86-64, or the folder that `cargo xtask guest` builds";
            self.refuse(Subject::Image(vm), error.to_string(), Some(hint));
        });
        let hardware = self.hardware(vm, request, image.as_ref().is_ok_and(|image| image.kind == ImageKind::Kernel));
        let nics = self.nics(vm, &request.networks, hardware.egress);
        if let Some(key) = request.env.keys().next().filter(|_| !self.ignored.contains("env")) {
            let message = format!("the local cloud cannot apply `env.{key}`: its guests have no BOSH agent");
            self.refuse(
                Subject::Vm(vm),
                message,
                Some(&format!("remove `env`, or pass `--cloud-option {IGNORE}=env`")),
            );
        }
        let marks = &request.marks;
        let mut labels: BTreeMap<_, _> = marks.tags.clone();
        labels.insert("deployment".to_owned(), marks.deployment.clone());
        labels.insert("instance".to_owned(), format!("{}/{}", marks.group, marks.id));
        let zone = request.zone.as_ref().map(|zone| zone.name.clone());
        Some(VmSpec { id: vm_id(&request.agent_id), zone, labels, image: image.ok()?, hardware, nics })
    }

    fn hardware(&mut self, vm: usize, request: &VmRequest, is_tiny: bool) -> Hardware {
        let subject = |key: &str| Subject::VmProperty { vm, key: key.to_owned() };
        self.refuse_unknown(&request.cloud_properties, "VM", &VM_PROPERTIES, subject);
        let ignored = self.ignored;
        let given = |key: &str| request.cloud_properties.get(key).filter(|_| !ignored.contains(key));

        let mut number = |key, resource: Option<u64>, range: RangeInclusive<u64>, default| {
            let Some(value) = resource.map(Value::from).or_else(|| given(key).cloned()) else { return default };
            value.as_u64().filter(|number| range.contains(number)).unwrap_or_else(|| {
                let message =
                    format!("`{key}` is a whole number from {} to {}, not {value}", range.start(), range.end());
                self.refuse(if resource.is_some() { Subject::Vm(vm) } else { subject(key) }, message, None);
                default
            })
        };
        let (ram_mib, scratch_mib) = if is_tiny { (192, 0) } else { (1024, 4096) };
        let resources = request.resources;
        Hardware {
            cpus: number("cpu", resources.map(|size| size.cpu.into()), CPUS, 1),
            ram_mib: number("ram", resources.map(|size| size.ram_mib), RAM_MIB, ram_mib),
            scratch_mib: number(
                "disk",
                resources.map(|size| size.ephemeral_disk_mib),
                0..=LARGEST_DISK_MIB,
                scratch_mib,
            ),
            egress: given("egress").is_some_and(|value| {
                value.as_bool().unwrap_or_else(|| {
                    self.refuse(subject("egress"), format!("`egress` is true or false, not {value}"), None);
                    false
                })
            }),
        }
    }

    /// The default network's card comes first.
    fn nics(&mut self, vm: usize, networks: &[NetworkRequest], has_egress: bool) -> Vec<NicSpec> {
        let mut networks: Vec<_> = networks.iter().collect();
        let is_vip = |network: &NetworkRequest| matches!(network.addressing, Addressing::Vip { .. });
        networks.sort_by_key(|network| (is_vip(network), !network.default_for.iter().any(|role| role == "gateway")));

        let mut nics = Vec::new();
        for network in networks {
            let name = &network.name;
            let subject = |key: &str| Subject::NetworkProperty { vm, network: name.clone(), key: key.to_owned() };
            self.refuse_unknown(&network.cloud_properties, "network", &[], subject);
            if let Err(message) = add_network(&mut nics, network, has_egress) {
                self.refuse(Subject::Network { vm, network: name.clone() }, message, None);
            }
        }
        nics
    }

    pub(super) fn disks(&mut self, requests: &[DiskRequest]) {
        let mut counts = BTreeMap::new();
        for (disk, request) in requests.iter().enumerate() {
            let subject = |key: &str| Subject::DiskProperty { disk, key: key.to_owned() };
            self.refuse_unknown(&request.cloud_properties, "disk", &[], subject);
            if let Err(message) = disk_size(request.size_mib) {
                self.refuse(Subject::Disk(disk), message, None);
            }
            let count = counts.entry(&request.marks.id).or_insert(0_usize);
            *count += 1;
            if *count == usize::from(MAX_DISKS) + 1 {
                self.refuse(
                    Subject::Disk(disk),
                    format!("a local VM takes at most {MAX_DISKS} persistent disks"),
                    None,
                );
            }
        }
    }

    fn refuse_unknown(
        &mut self,
        properties: &Properties,
        kind: &str,
        known: &[&str],
        subject: impl Fn(&str) -> Subject,
    ) {
        let ignored = self.ignored;
        for key in properties.keys().filter(|key| !known.contains(&key.as_str()) && !ignored.contains(*key)) {
            let has = if known.is_empty() { "none".to_owned() } else { format!("`{}`", known.join("`, `")) };
            let hint =
                format!("it has {has}; to skip what is for another cloud, pass `--cloud-option {IGNORE}={key},...`");
            self.refuse(subject(key), format!("the local cloud has no {kind} property `{key}`"), Some(&hint));
        }
    }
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
