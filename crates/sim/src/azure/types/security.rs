//! Network security groups and their rules.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{commit_family, holder_list, show_children, show_parts, take_children};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::Kind;
use crate::azure::json::Document;
use crate::azure::operations::Job;
use crate::azure::store::Resource;
use crate::azure::writes::Draft;

const MAX_RULES: usize = 1000;

/// Name, priority, access, source and destination.
const DEFAULT_RULES: [(&str, u32, &str, &str, &str); 6] = [
    ("AllowVnetInBound", 65000, "Allow", "VirtualNetwork", "VirtualNetwork"),
    ("AllowAzureLoadBalancerInBound", 65001, "Allow", "AzureLoadBalancer", "*"),
    ("DenyAllInBound", 65500, "Deny", "*", "*"),
    ("AllowVnetOutBound", 65000, "Allow", "VirtualNetwork", "VirtualNetwork"),
    ("AllowInternetOutBound", 65001, "Allow", "*", "Internet"),
    ("DenyAllOutBound", 65500, "Deny", "*", "*"),
];

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    let mut rules = take_children(azure, &mut draft)?;
    for place in 0..rules.len() {
        let (earlier, rest) = rules.split_at_mut(place);
        complete_rule(&mut rest[0], &earlier.iter().map(|rule| (&*rule.id.name, &rule.doc)).collect::<Vec<_>>())?;
    }
    let job = Job::provision(&draft.id, "writeSecurityGroup", azure.timing.write_security_group);
    commit_family(azure, draft, rules).map(|()| job)
}

pub(super) fn write_rule(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    let siblings = azure.store.children(&draft.id.root()).into_iter().filter(|other| other.id.name != draft.id.name);
    let siblings: Vec<_> = siblings.map(|rule| (&*rule.id.name, &rule.doc)).collect();
    complete_rule(&mut draft, &siblings)?;
    azure.commit(&draft.id, draft.doc);
    Ok(Job::provision(&draft.id, "writeRule", azure.timing.write_security_group))
}

fn complete_rule(Draft { id, doc, .. }: &mut Draft, siblings: &[(&str, &Value)]) -> Result {
    doc.pluck("name");
    let rule = &mut doc["properties"];
    let refuse =
        |code: &str, what: String| Error::bad(&format!("SecurityRule{code}"), format!("Security rule {id} {what}."));
    require(siblings.len() < MAX_RULES, || refuse("LimitReached", format!("is one more than {MAX_RULES}")))?;
    for field in ["protocol", "access", "direction", "priority"] {
        require(rule.has(field), || refuse("ParametersMissing", format!("has no {field}")))?;
    }
    require(rule.number("priority").is_some_and(|priority| (100..=4096).contains(&priority)), || {
        refuse("InvalidPriority", format!("has the priority {}. Allowed range 100-4096", rule["priority"]))
    })?;
    require(rule.text("description").is_none_or(|text| text.chars().count() <= 140), || {
        refuse("DescriptionTooLong", "has a description of over 140 chars".into())
    })?;
    let is_rival =
        |other: &Value| ["priority", "direction"].iter().all(|field| other["properties"][field] == rule[field]);
    if let Some((name, _)) = siblings.iter().find(|(_, other)| is_rival(other)) {
        return Err(refuse("Conflict", format!("has the same priority and direction as {name}")));
    }

    for side in ["source", "destination"] {
        let [port, ports, prefix, prefixes, groups] =
            ["PortRange", "PortRanges", "AddressPrefix", "AddressPrefixes", "ApplicationSecurityGroups"]
                .map(|field| format!("{side}{field}"));
        for fields in [&[&port, &ports][..], &[&prefix, &prefixes, &groups]] {
            let given = fields.iter().filter(|field| rule.text(field).is_some() || !rule.items(field).is_empty());
            require(given.count() == 1, || refuse("ParametersMissing", format!("needs exactly one of {fields:?}")))?;
        }
        let single = |field| rule.texts(field).into_iter().filter(|text| *text != "*");
        if let Some(bad) = single(&port).chain(rule.texts(&ports)).find(|text| !is_port_range(text)) {
            return Err(refuse("InvalidPortRange", format!("has an invalid port range. Value provided: {bad}")));
        }
        // Only the single form takes a service tag, such as `Internet` or `Storage.WestEurope`.
        let is_tag = |text: &str| text.starts_with(char::is_alphabetic) && !text.contains([' ', '/', ':', ',']);
        if let Some(bad) =
            single(&prefix).filter(|text| !is_tag(text)).chain(rule.texts(&prefixes)).find(|text| !is_prefix(text))
        {
            return Err(refuse(
                "InvalidAddressPrefix",
                format!("has an invalid address prefix. Value provided: {bad}"),
            ));
        }
        rule.fill(&ports, json!([]));
        rule.fill(&prefixes, json!([]));
    }
    Ok(())
}

fn is_port_range(text: &str) -> bool {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    first.parse::<u16>().ok().zip(last.parse().ok()).is_some_and(|(first, last)| first <= last)
}

fn is_prefix(text: &str) -> bool {
    text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok()
}

pub(super) fn show(azure: &Azure, group: &Resource, shown: &mut Value) {
    let default_rule = |(name, priority, access, source, destination): (&str, u32, &str, &str, &str)| {
        json!({"name": name, "properties": {
            "description": format!("{access} traffic from {source} to {destination}"),
            "priority": priority, "access": access, "protocol": "*",
            "direction": if name.ends_with("InBound") { "Inbound" } else { "Outbound" },
            "sourceAddressPrefix": source, "sourceAddressPrefixes": [],
            "destinationAddressPrefix": destination, "destinationAddressPrefixes": [],
            "sourcePortRange": "*", "sourcePortRanges": [], "destinationPortRange": "*", "destinationPortRanges": [],
        }})
    };
    shown.set("properties.defaultSecurityRules", DEFAULT_RULES.map(default_rule).to_vec());
    show_parts(shown, "defaultSecurityRules");
    shown.set("properties.securityRules", show_children(azure, group));
    shown.set("properties.subnets", holder_list(azure, &group.id, Kind::Subnet));
    shown.set("properties.networkInterfaces", holder_list(azure, &group.id, Kind::Nic));
}
