//! `cloud_properties` under the names of the BOSH Azure CPI.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;
use serde_json::{Value, json};
use vmuster_azure::compute::ImageReference;

use crate::properties::{Of, Reader};
use crate::{Addressing, DiskRequest, NetworkRequest, Subject, VmRequest};

const CACHING: &[&str] = &["None", "ReadOnly", "ReadWrite"];
const DISK_TYPES: &[&str] = &["Standard_LRS", "StandardSSD_LRS", "Premium_LRS", "StandardSSD_ZRS", "Premium_ZRS"];
const TUNABLE_DISK_TYPES: &[&str] = &["PremiumV2_LRS"];
/// The OS disk of the usual Linux image.
const IMAGE_MIB: u64 = 30 * 1024;
const LARGEST_DISK_GIB: u64 = 32_767;
const MOST_OWN_TAGS: usize = 44;

pub(super) struct VmWish<'a> {
    /// `None` where `vm_resources` decide.
    pub(super) size: Option<String>,
    pub(super) zone: Option<String>,
    pub(super) image: Value,
    pub(super) os_disk_gib: Option<u64>,
    pub(super) os_disk_type: Option<String>,
    pub(super) caching: Option<String>,
    pub(super) identity: Option<Identity>,
    pub(super) tags: BTreeMap<String, String>,
    pub(super) nics: Vec<NicWish<'a>>,
    pub(super) vip: Option<Vip<'a>>,
}

pub(super) struct NicWish<'a> {
    pub(super) card: &'a NetworkRequest,
    pub(super) group: Option<String>,
    pub(super) network: String,
    pub(super) subnet: String,
    pub(super) guards: Guards,
}

pub(super) struct Vip<'a> {
    pub(super) network: &'a str,
    pub(super) ip: IpAddr,
    pub(super) group: Option<String>,
}

/// What a VM type may say of all its cards, over what their networks say.
#[derive(Clone)]
pub(super) struct Guards {
    pub(super) security_group: Option<SecurityGroup>,
    pub(super) application_groups: Option<Vec<String>>,
    pub(super) forwarding: Option<bool>,
    pub(super) accelerated: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub(super) enum SecurityGroup {
    Named(String),
    Placed { name: String, resource_group_name: Option<String> },
}

#[derive(Deserialize)]
#[serde(tag = "type", deny_unknown_fields)]
pub(super) enum Identity {
    SystemAssigned {},
    UserAssigned { user_assigned_identity_name: String },
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RootDisk {
    size: Option<u32>,
    r#type: Option<String>,
}

/// Its room is always a part of the root disk.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct EphemeralDisk {
    size: Option<u32>,
    use_root_disk: Option<bool>,
}

pub(super) struct DiskWish {
    pub(super) gib: u64,
    pub(super) sku: String,
    pub(super) caching: String,
}

impl Guards {
    fn read(fields: &mut crate::properties::Fields) -> Self {
        Self {
            security_group: fields.take("security_group", "a name, or a map of `name` and `resource_group_name`"),
            application_groups: fields.take("application_security_groups", "a list of names"),
            forwarding: fields.flag("ip_forwarding"),
            accelerated: fields.flag("accelerated_networking"),
        }
    }

    fn over(self, under: Self) -> Self {
        Self {
            security_group: self.security_group.or(under.security_group),
            application_groups: self.application_groups.or(under.application_groups),
            forwarding: self.forwarding.or(under.forwarding),
            accelerated: self.accelerated.or(under.accelerated),
        }
    }
}

impl<'a> VmWish<'a> {
    pub(super) fn read(reader: &mut Reader, vm: usize, request: &'a VmRequest) -> Self {
        let mut fields = reader.fields(&request.cloud_properties, Of::Vm(vm));
        let size = match request.resources {
            Some(_) => fields.name("instance_type").and(None),
            None => Some(fields.required_name("instance_type")),
        };
        let word = |zone: &Value| zone.as_str().map_or_else(|| zone.to_string(), Into::into);
        let is_zone = |zone: &Value| matches!(word(zone).as_str(), "1" | "2" | "3");
        let zone = fields.take_if("availability_zone", "1, 2 or 3", is_zone).as_ref().map(word);
        let is_typed = |disk: &RootDisk| disk.r#type.as_deref().is_none_or(|name| DISK_TYPES.contains(&name));
        let wanted = format!("a map of `size` in MiB and `type`, which is one of {}", DISK_TYPES.join(", "));
        let root = fields.take_if("root_disk", &wanted, is_typed).unwrap_or_default();
        let is_in_root = |disk: &EphemeralDisk| disk.use_root_disk != Some(false);
        let wanted = "a map of `size` in MiB and `use_root_disk: true`, since its room is added to the root disk";
        let ephemeral = fields.take_if("ephemeral_disk", wanted, is_in_root).unwrap_or_default();
        let (os_disk_type, caching) =
            (fields.one_of("storage_account_type", DISK_TYPES), fields.one_of("caching", CACHING));
        let wanted = "`{type: SystemAssigned}`, or `{type: UserAssigned, user_assigned_identity_name: NAME}`";
        let identity = fields.take("managed_identity", wanted);
        let mut tags = request.marks.tags.clone();
        tags.extend(fields.take::<BTreeMap<String, String>>("tags", "a map of texts").unwrap_or_default());
        let guards = Guards::read(&mut fields);
        fields.finish();

        check_tags(reader, vm, &tags);
        reader.refuse_env(vm, request);
        let extra = request.resources.map(|size| size.ephemeral_disk_mib).or(ephemeral.size.map(u64::from));
        let (root_mib, extra) = (root.size.map(u64::from), extra.unwrap_or_default());
        let os_disk_mib =
            (root_mib.is_some() || extra > 0).then(|| root_mib.unwrap_or(IMAGE_MIB).saturating_add(extra));
        Self {
            size,
            zone,
            image: image(reader, vm, &request.image.id),
            os_disk_gib: os_disk_mib.map(|mib| mib.div_ceil(1024)),
            os_disk_type: root.r#type.or(os_disk_type),
            caching,
            identity,
            tags,
            nics: request.cards().into_iter().map(|card| NicWish::read(reader, vm, card, &guards)).collect(),
            vip: vip(reader, vm, request),
        }
    }
}

impl<'a> NicWish<'a> {
    fn read(reader: &mut Reader, vm: usize, card: &'a NetworkRequest, guards: &Guards) -> Self {
        let of = Of::Network(vm, &card.name);
        if card.manual_ip().is_some_and(|ip| ip.is_ipv6()) {
            reader.refuse(of.whole(), "on Azure, each network must be IPv4".into());
        }
        let mut fields = reader.fields(&card.cloud_properties, of);
        let nic = Self {
            card,
            network: fields.required_name("virtual_network_name"),
            subnet: fields.required_name("subnet_name"),
            group: fields.name("resource_group_name"),
            guards: guards.clone().over(Guards::read(&mut fields)),
        };
        fields.finish();
        nic
    }
}

fn vip<'a>(reader: &mut Reader, vm: usize, request: &'a VmRequest) -> Option<Vip<'a>> {
    let mut vip = None;
    for network in &request.networks {
        let Addressing::Vip { ip } = network.addressing else { continue };
        let of = Of::Network(vm, &network.name);
        let mut fields = reader.fields(&network.cloud_properties, of);
        let group = fields.name("resource_group_name");
        fields.finish();
        if vip.replace(Vip { network: &network.name, ip, group }).is_some() {
            reader.refuse(of.whole(), "a VM on Azure joins at most one `vip` network".into());
        }
    }
    vip
}

fn image(reader: &mut Reader, vm: usize, text: &str) -> Value {
    match text.split(':').collect::<Vec<_>>()[..] {
        _ if text.starts_with('/') => json!(ImageReference::by_id(text)),
        [publisher, offer, sku, version] if ![publisher, offer, sku, version].contains(&"") => {
            json!({"publisher": publisher, "offer": offer, "sku": sku, "version": version})
        }
        _ => {
            let message = format!("the image `{text}` is neither `PUBLISHER:OFFER:SKU:VERSION` nor an image's id");
            reader.refuse(Subject::Image(vm), message);
            Value::Null
        }
    }
}

fn check_tags(reader: &mut Reader, vm: usize, tags: &BTreeMap<String, String>) {
    if tags.len() > MOST_OWN_TAGS {
        reader.refuse(Subject::Vm(vm), format!("Azure has room for at most {MOST_OWN_TAGS} tags besides vmuster's"));
    }
    for (key, value) in tags {
        if key.is_empty() || key.chars().count() > 512 || key.contains(['<', '>', '%', '&', '\\', '?', '/']) {
            reader.refuse(Subject::Vm(vm), format!("Azure takes no tag named `{key}`"));
        } else if value.chars().count() > 256 {
            reader
                .refuse(Subject::Vm(vm), format!("the tag `{key}` is longer than the 256 characters that Azure takes"));
        }
    }
}

impl DiskWish {
    pub(super) fn read(reader: &mut Reader, disk: usize, request: &DiskRequest) -> Self {
        let mut fields = reader.fields(&request.cloud_properties, Of::Disk(disk));
        let sku = fields.one_of("storage_account_type", &[DISK_TYPES, TUNABLE_DISK_TYPES].concat());
        let caching = fields.one_of("caching", CACHING);
        fields.finish();
        let gib = request.size_mib.div_ceil(1024);
        if gib > LARGEST_DISK_GIB {
            reader.refuse(Subject::Disk(disk), format!("a disk on Azure has at most {LARGEST_DISK_GIB} GiB"));
        }
        Self {
            gib,
            sku: sku.unwrap_or_else(|| "StandardSSD_LRS".into()),
            caching: caching.unwrap_or_else(|| "None".into()),
        }
    }
}
