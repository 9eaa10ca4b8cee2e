//! `NetworkConnectionSection`.

use std::collections::HashSet;

use super::element::Element;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{AddressMode, MAX_NICS, NicRequest, NicsRequest};
use crate::vcd::version::Api;

const IP_TYPES: [(&str, ()); 2] = [("IPV4", ()), ("IPV6", ())];
const ADAPTERS: [&str; 9] =
    ["VMXNET3", "VMXNET3VRDMA", "VMXNET2", "VMXNET", "E1000", "E1000E", "PCNet32", "FLEXIBLE", "SRIOVETHERNETCARD"];

pub(crate) fn nics(section: Element) -> Result<NicsRequest> {
    let (primary, nics) = section.read_section(|children| {
        let primary = children.value("PrimaryNetworkConnectionIndex")?;
        let nics = children.many("NetworkConnection").into_iter().map(nic).collect::<Result<Vec<_>>>()?;
        children.skip_links();
        Ok((primary, nics))
    })?;

    let mut indexes = HashSet::new();
    if let Some(nic) = nics.iter().find(|nic| nic.index >= MAX_NICS || !indexes.insert(nic.index)) {
        return Err(ApiError::bad_request(format!(
            "The NetworkConnectionIndex {} is repeated or not below {MAX_NICS}.",
            nic.index
        )));
    }
    let primary = primary.or(indexes.iter().min().copied()).unwrap_or(0);
    if !nics.is_empty() && !indexes.contains(&primary) {
        return Err(ApiError::bad_request(format!(
            "The PrimaryNetworkConnectionIndex {primary} is not that of a NIC."
        )));
    }
    Ok(NicsRequest { primary, nics })
}

fn nic(connection: Element) -> Result<NicRequest> {
    connection.read(&["network", "needsCustomization"], |children| {
        let network = connection.required_attribute("network")?.to_owned();
        let index = children.required("NetworkConnectionIndex")?.value()?;
        let address = children.optional("IpAddress");
        let mut secondary_address = None;
        if children.knows(Api::IP_TYPES) {
            // Each follows from the network.
            children.optional("IpType").map(|kind| kind.choice(&IP_TYPES)).transpose()?;
            secondary_address = children.optional("SecondaryIpAddress");
            children.optional("SecondaryIpType").map(|kind| kind.choice(&IP_TYPES)).transpose()?;
        }
        children.skip(&["ExternalIpAddress"]);
        let connected = children.required("IsConnected")?.flag()?;
        let mac = children.text("MACAddress")?.filter(|mac| !mac.is_empty()).map(|mac| check_mac(&mac)).transpose()?;
        let mode = address_mode(children.required("IpAddressAllocationMode")?, address, index)?;
        let secondary = children.knows(Api::IP_TYPES).then(|| children.optional("SecondaryIpAddressAllocationMode"));
        let secondary_mode =
            secondary.flatten().map_or(Ok(AddressMode::None), |mode| address_mode(mode, secondary_address, index))?;
        let adapter = children.optional("NetworkAdapterType");
        let adapter = adapter.map(|adapter| adapter.choice(&ADAPTERS.map(|name| (name, name)))).transpose()?;
        Ok(NicRequest { index, network, mode, secondary_mode, connected, mac, adapter })
    })
}

fn address_mode(mode: Element, address: Option<Element>, index: u32) -> Result<AddressMode> {
    const MODES: [(&str, Option<AddressMode>); 4] = [
        ("POOL", Some(AddressMode::Pool)),
        ("DHCP", Some(AddressMode::Dhcp)),
        ("NONE", Some(AddressMode::None)),
        ("MANUAL", None),
    ];
    match (mode.choice(&MODES)?, address) {
        (Some(automatic), _) => Ok(automatic),
        (None, Some(address)) => Ok(AddressMode::Manual(address.value()?)),
        (None, None) => Err(ApiError::bad_request(format!("NIC {index} is in MANUAL mode but has no IpAddress."))),
    }
}

fn check_mac(mac: &str) -> Result<String> {
    let is_octet = |part: &str| part.len() == 2 && part.bytes().all(|digit| digit.is_ascii_hexdigit());
    if mac.split(':').count() == 6 && mac.split(':').all(is_octet) {
        return Ok(mac.to_lowercase());
    }
    Err(ApiError::bad_request(format!("\"{mac}\" is not a MAC address.")))
}
