//! Values for what only a real server knows, shaped so that whatever refers to them is likely to take them.

use rmpv::Value;
use serde_json::Value as Json;
use uuid::Uuid;

/// The simulator's.
const SUBSCRIPTION: &str = "00000000-0000-4000-8000-000000000001";
/// Well formed, and of no private key.
const PUBLIC_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

/// The types whose ids the arguments of vmuster's own types check, without `azurerm_`.
const ARM_TYPES: [(&str, &str); 21] = [
    ("application_security_group", "Network/applicationSecurityGroups"),
    ("availability_set", "Compute/availabilitySets"),
    ("capacity_reservation_group", "Compute/capacityReservationGroups"),
    ("dedicated_host_group", "Compute/hostGroups"),
    ("disk_access", "Compute/diskAccesses"),
    ("disk_encryption_set", "Compute/diskEncryptionSets"),
    ("image", "Compute/images"),
    ("key_vault", "KeyVault/vaults"),
    ("lb_backend_address_pool", "Network/loadBalancers/rehearsal/backendAddressPools"),
    ("managed_disk", "Compute/disks"),
    ("network_security_group", "Network/networkSecurityGroups"),
    ("proximity_placement_group", "Compute/proximityPlacementGroups"),
    ("public_ip", "Network/publicIPAddresses"),
    ("public_ip_prefix", "Network/publicIPPrefixes"),
    ("route_table", "Network/routeTables"),
    ("shared_image", "Compute/galleries/rehearsal/images"),
    ("shared_image_version", "Compute/galleries/rehearsal/images/rehearsal/versions"),
    ("snapshot", "Compute/snapshots"),
    ("subnet", "Network/virtualNetworks/rehearsal/subnets"),
    ("user_assigned_identity", "ManagedIdentity/userAssignedIdentities"),
    ("virtual_network", "Network/virtualNetworks"),
];

/// A placeholder for an output of another configuration. An id takes its shape from `cloud` and from the name.
pub fn output_placeholder(cloud: &str, name: &str) -> String {
    let stem = name.strip_suffix("_id").or(name.strip_suffix("_ids")).unwrap_or_default();
    let arm_type =
        ARM_TYPES.iter().map(|(kind, _)| *kind).filter(|kind| stem.ends_with(kind)).max_by_key(|it| it.len());
    match (cloud, arm_type, stem.rsplit('_').next()) {
        ("azure", Some(kind), _) => Placeholders::new(&format!("azurerm_{kind}"), &Value::Nil).id,
        ("vcd", _, Some(kind @ ("catalog" | "vdc" | "network"))) => {
            Placeholders::new(&format!("vcd_{kind}"), &Value::Nil).id
        }
        _ => Placeholders::new("", &Value::Nil).text(name),
    }
}

/// The placeholders of one instance.
pub(crate) struct Placeholders {
    id: String,
}

impl Placeholders {
    pub(crate) fn new(type_name: &str, config: &Value) -> Self {
        let unique = Uuid::new_v4().to_string();
        let id = match type_name.split_once('_') {
            Some(("azurerm", kind)) => {
                let group = config["resource_group_name"].as_str().unwrap_or("rehearsal");
                let name = config["name"].as_str().unwrap_or(&unique);
                let path = ARM_TYPES.iter().find(|(known, _)| *known == kind);
                let path = path.map_or_else(|| format!("Rehearsal/{kind}"), |(_, path)| (*path).into());
                format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/Microsoft.{path}/{name}")
            }
            Some(("vcd", kind)) => {
                let kind = match kind {
                    "org_vdc" => "vdc",
                    "vdc_group" => "vdcGroup",
                    "catalog_vapp_template" => "vapptemplate",
                    "catalog_media" => "media",
                    "vm_sizing_policy" | "vm_placement_policy" | "vm_vgpu_policy" => "vdcComputePolicy",
                    other => other,
                };
                format!("urn:vcloud:{kind}:{unique}")
            }
            _ => unique,
        };
        Self { id }
    }

    /// A list or set has one element, so that `[0]` works. A map is empty.
    pub(crate) fn value(&self, name: &str, ty: &Json) -> Value {
        match ty.as_str().or(ty[0].as_str()).unwrap_or_default() {
            "string" => self.text(name).into(),
            "number" => 1.into(),
            "bool" => false.into(),
            "list" | "set" => Value::Array(vec![self.value(name, &ty[1])]),
            "tuple" => ty[1].as_array().into_iter().flatten().map(|ty| self.value(name, ty)).collect(),
            "map" => Value::Map(Vec::new()),
            "object" => {
                let attributes = ty[1].as_object().into_iter().flatten();
                Value::Map(attributes.map(|(name, ty)| (name.as_str().into(), self.value(name, ty))).collect())
            }
            _ => Value::Nil,
        }
    }

    fn text(&self, name: &str) -> String {
        let unique = Uuid::new_v4();
        let [a, b, ..] = *unique.as_bytes();
        let has = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
        match name {
            "id" => self.id.clone(),
            "location" => "westeurope".into(),
            "json" => "{}".into(),
            "public_key" | "public_key_openssh" => PUBLIC_KEY.into(),
            _ if name.ends_with("_id") || name.ends_with("_ids") => unique.to_string(),
            _ if has(&["cidr", "cidrs", "prefix", "prefixes"]) => format!("198.18.{a}.0/24"),
            _ if has(&["ip", "ips", "address", "addresses", "gateway"]) => format!("198.19.{a}.{}", b.clamp(1, 254)),
            _ if has(&["url", "uri", "endpoint"]) => "https://rehearsal.invalid/".into(),
            // What a rule for passwords asks for.
            _ if has(&["password", "secret", "value"]) => format!("Rehearsal-1-{a:02x}{b:02x}"),
            _ => format!("rehearsal-{}", &unique.to_string()[..8]),
        }
    }
}
