use serde_json::{Value, json};

use crate::lab::{Lab, NETWORK, NIC, SUBNET, VM, id, located, nic, public_ip, rule, subnet, with};

fn fixed(address: &str) -> Value {
    nic(&json!({"privateIPAllocationMethod": "Static", "privateIPAddress": address}))
}

fn address_of(lab: &Lab, nic: &str, configuration: usize) -> Value {
    lab.properties(nic)["ipConfigurations"][configuration]["properties"]["privateIPAddress"].take()
}

#[test]
fn a_subnet_keeps_five_addresses() {
    let lab = Lab::new();
    let small = "virtualNetworks/net/subnets/small";
    lab.make(small, &subnet("10.0.16.0/29"));
    let body = nic(&json!({"subnet": {"id": id(small)}}));
    for host in 4..=6 {
        let name = format!("networkInterfaces/n{host}");
        lab.put(&name, &body).ok();
        assert_eq!(address_of(&lab, &name, 0), format!("10.0.16.{host}"));
    }
    lab.put(NIC, &body).refused(400, "SubnetIsFull");
    lab.finish(lab.delete("networkInterfaces/n5"));
    lab.put(NIC, &body).ok();
    assert_eq!(address_of(&lab, NIC, 0), "10.0.16.5");
}

#[test]
fn a_refused_address_leaves_the_old_one_held() {
    let lab = Lab::new();
    lab.make(NIC, &fixed("10.0.0.4"));
    lab.make("networkInterfaces/other", &nic(&json!({})));
    for (address, code) in [
        ("10.0.0.5", "PrivateIPAddressIsAllocated"),
        ("10.0.0.3", "PrivateIPAddressInReservedRange"),
        ("10.0.15.255", "PrivateIPAddressInReservedRange"),
        ("10.0.16.9", "PrivateIPAddressNotInSubnet"),
        ("10.11.12.13.14", "InvalidPrivateIPAddressFormat"),
    ] {
        lab.put(NIC, &fixed(address)).refused(400, code);
    }
    lab.put("networkInterfaces/third", &fixed("10.0.0.4")).refused(400, "PrivateIPAddressIsAllocated");

    let six = json!({"name": "six", "properties": {"privateIPAddressVersion": "IPv6"}});
    let mut dual = nic(&json!({"primary": true}));
    dual["properties"]["ipConfigurations"].as_array_mut().unwrap().push(six);
    lab.make(NIC, &dual);
    assert_eq!([address_of(&lab, NIC, 0), address_of(&lab, NIC, 1)], ["10.0.0.4", "fd00::4"]);
}

#[test]
fn references_block_deletes() {
    let lab = Lab::with_vm();
    let (ip, guard) = ("publicIPAddresses/ip", "networkSecurityGroups/guard");
    lab.make(ip, &public_ip());
    lab.make(guard, &located(&json!({})));
    let holder = nic(&json!({"publicIPAddress": {"id": id(ip).to_uppercase()}}));
    lab.make(NIC, &with(holder.clone(), "/properties/networkSecurityGroup/id", json!(id(guard))));
    lab.put("networkInterfaces/rival", &holder).refused(400, "PublicIPAddressInUse");
    let chain = [
        (NIC, "NicInUse"),
        (ip, "PublicIPAddressCannotBeDeleted"),
        (guard, "InUseNetworkSecurityGroupCannotBeDeleted"),
        (SUBNET, "InUseSubnetCannotBeDeleted"),
        (NETWORK, "InUseSubnetCannotBeDeleted"),
    ];
    for (target, code) in chain {
        lab.delete(target).refused(400, code);
    }
    lab.finish(lab.delete(VM));
    for (target, _) in chain {
        lab.finish(lab.delete(target));
    }
}

#[test]
fn a_put_replaces_the_children() {
    let lab = Lab::new();
    let bare = located(&json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}));
    lab.make(NIC, &nic(&json!({})));
    lab.put(NETWORK, &bare).refused(400, "InUseSubnetCannotBeDeleted");
    lab.put(SUBNET, &subnet("10.0.32.0/24")).refused(400, "InUseSubnetCannotBeUpdated");
    lab.finish(lab.delete(NIC));
    lab.make(NETWORK, &bare);
    lab.get(SUBNET).refused(404, "NotFound");
}

#[test]
fn bad_bodies_are_refused_by_name_and_change_nothing() {
    let lab = Lab::new();
    lab.make(
        "networkSecurityGroups/guard",
        &located(&json!({"securityRules": [with(rule(100), "/name", json!("a"))]})),
    );
    let before = lab.look("/condition");
    let (new_subnet, new_rule) = ("virtualNetworks/net/subnets/b", "networkSecurityGroups/guard/securityRules/b");
    let ruled = |field: &str, value| with(rule(200), &format!("/properties/{field}"), value);
    for (target, body, complaint) in [
        (new_subnet, subnet("10.9.0.0/24"), "NetcfgSubnetRangeOutsideVnet"),
        (new_subnet, subnet("10.0.16.0/30"), "NetcfgInvalidSubnet"),
        (new_subnet, subnet("10.0.1.0/24"), "NetcfgSubnetRangesOverlap"),
        (new_subnet, subnet("10.0.16.1/24"), "InvalidCIDRNotation"),
        (new_subnet, subnet("10.10.10.10"), "InvalidAddressPrefixFormat"),
        (new_rule, rule(100), "SecurityRuleConflict"),
        (new_rule, rule(4097), "SecurityRuleInvalidPriority"),
        (new_rule, ruled("sourcePortRange", json!("66600")), "SecurityRuleInvalidPortRange"),
        (new_rule, ruled("sourceAddressPrefix", json!("10.0.0.0/42")), "SecurityRuleInvalidAddressPrefix"),
        (new_rule, ruled("description", json!("x".repeat(141))), "SecurityRuleDescriptionTooLong"),
        (new_rule, ruled("protocol", json!("Smtp")), "properties.protocol"),
        (NIC, nic(&json!({"privateAddress": "10.0.0.9"})), "properties.ipConfigurations[0].properties.privateAddress"),
        (NIC, nic(&json!({"virtualNetworkTaps": [{}]})), "does not serve the property"),
        (NIC, nic(&json!({"subnet": {"id": id(NETWORK)}})), "LinkedInvalidPropertyId"),
        (NIC, with(nic(&json!({})), "/location", json!("eastus")), "InvalidResourceReference"),
        (NIC, with(nic(&json!({})), "/location", json!("narnia")), "LocationNotAvailableForResourceType"),
        (NIC, with(nic(&json!({})), "/tags", json!({"a/b": "c"})), "InvalidTagNameCharacters"),
        ("networkInterfaces/-nic", nic(&json!({})), "InvalidResourceName"),
        (
            "publicIPAddresses/ip",
            with(public_ip(), "/properties", json!({})),
            "StandardSkuPublicIPAddressesMustBeStatic",
        ),
        ("publicIPAddresses/ip", with(public_ip(), "/zones", json!(["4"])), "AvailabilityZoneNotSupported"),
        ("loadBalancers/front", located(&json!({})), "Microsoft.Network/loadBalancers/front"),
        ("networkInterfaces/nic?force=true", nic(&json!({})), "the parameter 'force'"),
    ] {
        let reply = lab.put(target, &body);
        assert!(reply.status == 400 && reply.text.contains(complaint), "{complaint}: {}", reply.text);
    }
    assert_eq!(lab.look("/condition"), before);
}
