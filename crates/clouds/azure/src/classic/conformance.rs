//! Every recorded answer of a type that we read is understood as Azure meant it.

use serde_json::Value;
use vmuster_xml::Element;

use super::api::{has_succeeded, refusal};
use super::networks::sites;
use super::xml;
use super::{Endpoint, Network, Role, Service, Settable};
use crate::Fields;

/// The status and the text of each recorded answer with this root, by the names of their files.
fn answers(root: &str) -> Vec<(u16, String, Element)> {
    let folder = std::path::Path::new(&std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("recorded/azure/asm");
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let read = |file| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file).unwrap()).unwrap();
    let answer = |exchange: Value| {
        let body = exchange.at("/response/body").as_str().filter(|body| !body.is_empty())?;
        let status = exchange.number("/response/status").try_into().unwrap();
        Some((status, body.to_owned(), xml::parse(body).unwrap())).filter(|answer| answer.2.name() == root)
    };
    let found: Vec<_> = files.iter().flat_map(read).filter_map(answer).collect();
    assert!(!found.is_empty(), "no {root} is recorded");
    found
}

/// A second reading, with no XML parser.
fn between<'a>(text: &'a str, before: &str, after: &str) -> Vec<&'a str> {
    text.split(before).skip(1).map(|rest| rest.split(after).next().unwrap()).collect()
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn recorded_services_have_their_values() {
    let read = |(_, text, element): (_, String, _)| {
        let it = Service::read(&element);
        assert_eq!(between(&text, "<Url>", "<"), [&it.url]);
        [it.name, it.label, it.location, it.status, it.description, it.nonce].join("|")
    };
    let expected = [
        "ClitestVm8667|ClitestVm8667|West US|Created|Implicitly created hosted service|",
        "cli-cs1013|cli-cs1013|West US|Created||",
        "clitestVm6374|clitestVm6374|West US|Created|Implicitly created hosted service|",
    ];
    assert_eq!(answers("HostedService").into_iter().map(read).collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn recorded_deployments_have_their_roles() {
    for (_, text, deployment) in answers("Deployment") {
        let instances = between(&text, "<RoleInstance>", "</RoleInstance>");
        let described = between(&text, "<Role i:type", "</Role>");
        assert!(!described.is_empty() && described.len() == instances.len());
        assert_eq!(between(&text, "<Locked>", "<"), [deployment.text_at("Locked")]);
        for (described, instance) in described.into_iter().zip(instances) {
            let one = |text, name| between(text, &format!("<{name}>"), "<").first().copied().unwrap_or_default();
            let role = Role::read(&deployment, one(described, "RoleName")).unwrap();
            let endpoint = |it| Endpoint {
                name: one(it, "Name").into(),
                protocol: one(it, "Protocol").into(),
                public_port: one(it, "Port").parse().unwrap(),
                private_port: one(it, "LocalPort").parse().unwrap(),
            };
            let endpoints =
                between(described, "<InputEndpoint>", "</InputEndpoint>").into_iter().map(endpoint).collect();
            let size = one(described, "RoleSize").into();
            assert_eq!(role.settable, Settable { size, endpoints, security_group: String::new() });
            assert_eq!([&role.address, &role.vip], [one(instance, "IpAddress"), one(&text, "Address")]);
            assert_eq!([&role.network, &role.subnet], [one(&text, "VirtualNetworkName"), one(described, "SubnetName")]);
            assert!(role.blob.contains(".vhd"));
        }
        assert!(Role::read(&deployment, "other").is_none());

        // Writing its own values over a role changes nothing in it.
        let role = deployment.all("RoleList/Role")[0];
        let (mut written, read) = (role.clone(), Role::read(&deployment, role.text_at("RoleName")).unwrap());
        read.settable.write(&Settable::default(), &mut written);
        assert!(xml::parse(&xml::document(&written, "urn:x").unwrap()).unwrap() == *role);
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_recorded_network_document_is_read_and_survives_a_rewrite() {
    for (_, text, document) in answers("NetworkConfiguration") {
        let mut written = document.clone();
        let described = between(&text, "<VirtualNetworkSite ", "</VirtualNetworkSite>");
        assert!(text.starts_with('\u{feff}') && described.len() == sites(&mut written).len());
        assert_eq!(Network::read(&sites(&mut written)[0]).name, "\"my vnet name\"");
        for (site, described) in sites(&mut written).iter_mut().zip(described) {
            let network = Network::read(site);
            assert_eq!(network.location, between(described, "Location=\"", "\"").concat());
            assert_eq!(network.dns_servers, between(described, "<DnsServerRef name=\"", "\""));
            let prefixes = between(described, "<AddressPrefix>", "<");
            let (space, ranges) = prefixes.split_at(network.address_space.len());
            let mut subnets: Vec<_> =
                between(described, "<Subnet name=\"", "\"").into_iter().zip(ranges.to_vec()).collect();
            subnets.sort_unstable();
            assert_eq!(network.address_space, space);
            assert_eq!(network.subnets.iter().map(|it| (&*it.name, &*it.prefix)).collect::<Vec<_>>(), subnets);
            if network.subnets.len() == 1 {
                network.write(site);
            }
        }
        assert!(xml::parse(&xml::document(&written, "urn:x").unwrap()).unwrap() == document);
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn recorded_operations_and_errors_mean_what_they_say() {
    for (_, text, operation) in answers("Operation") {
        assert_eq!(has_succeeded(&operation).unwrap(), text.contains(">Succeeded<"));
    }
    for (status, text, _) in answers("Error") {
        let error = refusal(status, text.as_bytes());
        assert!(error.to_string().contains(between(&text, "<Message>", "<")[0]), "{error}");
        assert_eq!(error.is_absence(), status == 404, "{error}");
    }
}
