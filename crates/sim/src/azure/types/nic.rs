//! Network interfaces.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{check_names_differ, link, network, public_ip, show_parts, vm};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind};
use crate::azure::json::{Document, alike, merge};
use crate::azure::operations::Job;
use crate::azure::store::Resource;
use crate::azure::writes::Draft;

pub(crate) const CONFIGURATIONS: &str = "properties.ipConfigurations";
pub(crate) const ADDRESS: &str = "properties.privateIPAddress";
pub(crate) const METHOD: &str = "properties.privateIPAllocationMethod";
const VERSION: &str = "properties.privateIPAddressVersion";
const SUBNET: &str = "properties.subnet.id";
const PRIMARY: &str = "properties.primary";

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Option<Job>> {
    let location = draft.location().to_owned();
    let (id, doc) = (&draft.id, &mut draft.doc);
    link(azure, doc, "properties.networkSecurityGroup", id, &location)?;
    network::check_dns_servers(&doc.texts("properties.dnsSettings.dnsServers"))?;
    for flag in ["enableAcceleratedNetworking", "enableIPForwarding", "disableTcpStateTracking"] {
        doc["properties"].fill(flag, false);
    }
    doc.fill("properties.auxiliaryMode", "None");
    doc.fill("properties.auxiliarySku", "None");
    doc.fill("properties.nicType", "Standard");
    doc.fill("properties.dnsSettings.dnsServers", json!([]));
    complete_configurations(azure, id, doc, &location)?;
    if let Some(vm) = azure.store.vm_of(id) {
        require(network_of(&draft.doc) == network_of(draft.before()), || {
            Error::bad("VMNicCannotChangeVirtualNetwork", format!("{id} is attached, and cannot leave its network."))
        })?;
        vm::check_public_ip_zones(azure, &vm.doc, &draft.doc)?;
    }
    assign_addresses(azure, &mut draft)?;

    let (name, duration) = match &draft.old {
        None => ("createNic", azure.timing.create_nic),
        Some(_) if draft.is_idle_repeat() => return Ok(None),
        Some(_) => ("updateNic", azure.timing.write_network),
    };
    azure.commit(&draft.id, draft.doc);
    Ok((duration > 0.0).then(|| Job::provision(&draft.id, name, duration)))
}

fn complete_configurations(azure: &Azure, id: &Id, doc: &mut Value, location: &str) -> Result {
    let refuse = |code, what: &str| Error::bad(code, format!("Network interface {id} {what}."));
    check_names_differ(doc.items(CONFIGURATIONS), "ipConfigurations")?;
    let configurations = doc.items_mut(CONFIGURATIONS);
    if let [only] = configurations {
        only.set(PRIMARY, true);
    }
    let primaries: Vec<_> = configurations.iter().filter(|configuration| configuration.is(PRIMARY)).collect();
    let [primary] = primaries[..] else {
        return Err(refuse("NicMustHaveExactlyOnePrimaryIpConfiguration", "needs one primary IP configuration"));
    };
    require(primary.at(VERSION) != "IPv6", || refuse("PrimaryIpConfigurationMustBeIPv4", "must have IPv4 first"))?;
    let subnet = primary.at(SUBNET).clone();
    require(subnet.is_string(), || refuse("SubnetIsRequired", "names no subnet"))?;

    let mut public_ips = Vec::new();
    for configuration in configurations {
        configuration.fill(PRIMARY, false);
        configuration.fill(VERSION, "IPv4");
        configuration.fill(METHOD, "Dynamic");
        configuration.fill(SUBNET, subnet.clone());
        require(alike(configuration.at(SUBNET), &subnet), || {
            refuse("IpConfigurationsOnSameNicCannotUseDifferentSubnets", "names two subnets")
        })?;
        let subnet = link(azure, configuration, "properties.subnet", id, location)?.expect("it was filled in");
        require(subnet.doc.items("properties.delegations").is_empty(), || {
            refuse("SubnetWithExternalResourcesCannotBeUsedByOtherResources", "cannot join a delegated subnet")
        })?;
        if let Some(ip) = link(azure, configuration, "properties.publicIPAddress", id, location)? {
            let is_free = azure.store.holders(&ip.id, Kind::Nic).all(|(_, holder)| holder.id.key() == id.key());
            require(is_free && !public_ips.contains(&ip.serial), || {
                refuse("PublicIPAddressInUse", &format!("refers to {}, which is already allocated", ip.id))
            })?;
            require(ip.doc.at(public_ip::VERSION) == configuration.at(VERSION), || {
                refuse("PublicIPAddressVersionMismatch", "pairs addresses of different versions")
            })?;
            public_ips.push(ip.serial);
        }
    }
    Ok(())
}

/// Trades the NIC's old addresses for its new ones, or leaves all as it was.
fn assign_addresses(azure: &mut Azure, draft: &mut Draft) -> Result {
    let before = draft.before().clone();
    let prefixes = |azure: &Azure, doc| azure.store.get(subnet_of(doc)).map(|subnet| network::prefixes(&subnet.doc));
    let old_prefixes = prefixes(azure, &before).unwrap_or_default();
    let (subnet, new_prefixes) = (subnet_of(&draft.doc).to_owned(), prefixes(azure, &draft.doc).unwrap_or_default());

    release(azure, &before);
    let mut taken = Vec::new();
    let configurations = draft.doc.items_mut(CONFIGURATIONS);
    let outcome = take_addresses(azure, configurations, &before, (&subnet, &new_prefixes), &mut taken);
    if outcome.is_err() {
        for address in taken {
            azure.private_addresses.release(&subnet, address);
        }
        for address in addresses(&before) {
            azure.private_addresses.take(subnet_of(&before), &old_prefixes, address).expect("it was just released");
        }
    }
    outcome
}

fn take_addresses(
    azure: &mut Azure,
    configurations: &mut [Value],
    before: &Value,
    (subnet, prefixes): (&str, &[IpNet]),
    taken: &mut Vec<IpAddr>,
) -> Result {
    let of_version = |configuration: &Value| -> Vec<_> {
        let is_v4 = configuration.at(VERSION) == "IPv4";
        prefixes.iter().copied().filter(|net| net.addr().is_ipv4() == is_v4).collect()
    };
    for configuration in configurations.iter_mut().filter(|configuration| configuration.at(METHOD) == "Static") {
        let text = configuration.text(ADDRESS).unwrap_or_default();
        let address = text.parse().map_err(|_| {
            Error::bad("InvalidPrivateIPAddressFormat", format!("Private static IP address value {text} is invalid."))
        })?;
        azure.private_addresses.take(subnet, &of_version(configuration), address)?;
        configuration.set(ADDRESS, address.to_string());
        taken.push(address);
    }
    // A dynamic address stays with its configuration, whatever the body says.
    for configuration in configurations.iter_mut().filter(|configuration| configuration.at(METHOD) == "Dynamic") {
        let old = before.items(CONFIGURATIONS).iter().find(|old| alike(&old["name"], &configuration["name"]));
        let kept = old.filter(|old| old.at(SUBNET) == subnet).and_then(|old| old.text(ADDRESS)?.parse().ok());
        let kept = kept.filter(|&kept| azure.private_addresses.take(subnet, &of_version(configuration), kept).is_ok());
        configuration.set(ADDRESS, kept.map(|kept| kept.to_string()));
        taken.extend(kept);
    }
    for configuration in configurations.iter_mut().filter(|configuration| !configuration.has(ADDRESS)) {
        let address = azure.private_addresses.take_any(subnet, &of_version(configuration))?;
        configuration.set(ADDRESS, address.to_string());
        taken.push(address);
    }
    Ok(())
}

fn release(azure: &mut Azure, nic: &Value) {
    addresses(nic).for_each(|address| azure.private_addresses.release(subnet_of(nic), address));
}

pub(crate) fn removed(azure: &mut Azure, nic: &Resource) {
    release(azure, &nic.doc);
    azure.reserved_nics.remove(&nic.id.key());
}

/// Refuses while a VM that could not be created, other than `vm`, still has a claim on the NIC.
pub(super) fn check_unreserved(azure: &Azure, nic: &Id, vm: Option<&Id>) -> Result {
    let claim = azure.reserved_nics.get(&nic.key());
    require(claim.is_none_or(|(by, until)| *until <= azure.now || vm.is_some_and(|vm| vm.key() == *by)), || {
        let message = format!("Nic {nic} is reserved for another Virtual Machine for 180 seconds.");
        Error::bad("NicReservedForAnotherVm", message)
    })
}

pub(crate) fn addresses(nic: &Value) -> impl Iterator<Item = IpAddr> {
    nic.items(CONFIGURATIONS).iter().filter_map(|configuration| configuration.text(ADDRESS)?.parse().ok())
}

pub(crate) fn public_ips<'a>(azure: &'a Azure, nic: &'a Value) -> impl Iterator<Item = &'a Resource> {
    let ids = nic.items(CONFIGURATIONS).iter().filter_map(|part| part.text("properties.publicIPAddress.id"));
    ids.filter_map(|id| azure.store.get(id))
}

fn subnet_of(nic: &Value) -> &str {
    nic.items(CONFIGURATIONS).first().and_then(|configuration| configuration.text(SUBNET)).unwrap_or_default()
}

pub(super) fn network_of(nic: &Value) -> &str {
    subnet_of(nic).rsplit_once("/subnets/").unwrap_or_default().0
}

pub(super) fn configuration_id(nic: &Id, configuration: &Value) -> String {
    format!("{nic}/ipConfigurations/{}", configuration.text("name").unwrap_or_default())
}

pub(super) fn show(azure: &Azure, nic: &Resource, shown: &mut Value) {
    show_parts(shown, "ipConfigurations");
    let network = azure.store.get(network_of(&nic.doc));
    let suffix = network.map(|network| format!("{}.ax.internal.cloudapp.net", network.guid.simple()));
    let label = nic.doc.text("properties.dnsSettings.internalDnsNameLabel");
    let vm = azure.store.vm_of(&nic.id);
    let own_servers = nic.doc.items("properties.dnsSettings.dnsServers");
    let servers = network
        .filter(|_| own_servers.is_empty())
        .map_or(own_servers, |network| network.doc.items("properties.dhcpOptions.dnsServers"));
    let [.., a, b, c] = nic.serial.to_be_bytes();
    let properties = json!({
        "dnsSettings": {
            "appliedDnsServers": if vm.is_some() { servers } else { &[] },
            "internalFqdn": label.zip(suffix.as_ref()).map(|(label, suffix)| format!("{label}.{suffix}")),
            "internalDomainNameSuffix": suffix,
        },
        "virtualMachine": vm.map(|vm| json!({"id": vm.id.to_string()})),
        "primary": vm.map(|vm| vm::nic_ids(&vm.doc).next() == Some(&nic.id.to_string())),
        "macAddress": vm.map(|_| format!("00-0D-3A-{a:02X}-{b:02X}-{c:02X}")),
        "hostedWorkloads": [], "tapConfigurations": [], "vnetEncryptionSupported": false,
        "allowPort25Out": true, "defaultOutboundConnectivityEnabled": false,
    });
    merge(shown, json!({"kind": "Regular", "properties": properties}));
}
