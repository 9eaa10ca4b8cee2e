//! `NetworkConnectionSection`.

use std::collections::HashSet;

use super::element::Element;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{AddressMode, NicRequest, NicsRequest};
use crate::vcd::version::Api;

const MAX_NICS: u32 = 10;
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
        if children.knows(Api::IP_TYPES) {
            children.fixed("IpType", "IPV4")?;
            children.fixed("SecondaryIpAddress", "")?;
            children.skip(&["SecondaryIpType"]);
        }
        children.skip(&["ExternalIpAddress"]);
        let connected = children.required("IsConnected")?.flag()?;
        let mac = children.text("MACAddress")?.filter(|mac| !mac.is_empty()).map(|mac| check_mac(&mac)).transpose()?;
        let modes = [
            ("POOL", Some(AddressMode::Pool)),
            ("DHCP", Some(AddressMode::Dhcp)),
            ("NONE", Some(AddressMode::None)),
            ("MANUAL", None),
        ];
        let mode = match (children.required("IpAddressAllocationMode")?.choice(&modes)?, address) {
            (Some(automatic), _) => automatic,
            (None, Some(address)) => AddressMode::Manual(address.value()?),
            (None, None) => {
                return Err(ApiError::bad_request(format!("NIC {index} is in MANUAL mode but has no IpAddress.")));
            }
        };
        if children.knows(Api::IP_TYPES) {
            children.fixed("SecondaryIpAddressAllocationMode", "NONE")?;
        }
        let adapter = children.optional("NetworkAdapterType");
        let adapter = adapter.map(|adapter| adapter.choice(&ADAPTERS.map(|name| (name, name)))).transpose()?;
        Ok(NicRequest { index, network, mode, connected, mac, adapter })
    })
}

fn check_mac(mac: &str) -> Result<String> {
    let is_octet = |part: &str| part.len() == 2 && part.bytes().all(|digit| digit.is_ascii_hexdigit());
    if mac.split(':').count() == 6 && mac.split(':').all(is_octet) {
        return Ok(mac.to_lowercase());
    }
    Err(ApiError::bad_request(format!("\"{mac}\" is not a MAC address.")))
}
