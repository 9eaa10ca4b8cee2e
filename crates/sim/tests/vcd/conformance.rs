//! Holds the answers to VMware's published schemas.

use std::path::Path;
use std::process::Command;

use crate::bodies::{compose, product_section, put_nics, reconfigure};
use crate::lab::Lab;

/// Elements that came after the schemas.
const NEWER: [&str; 11] = [
    "ComputePolicy",
    "DefaultComputePolicy",
    "IopsAllocation",
    "SubnetPrefixLength",
    "IpType",
    "SecondaryIpAddressAllocationMode",
    "Firmware",
    "BootRetryEnabled",
    "BootRetryDelay",
    "EfiSecureBootEnabled",
    "NetworkBootProtocol",
];

fn without_newer_elements(xml: &str) -> String {
    let document = roxmltree::Document::parse(xml).unwrap();
    let mut kept = xml.to_owned();
    for node in document.descendants().rev().filter(|node| NEWER.contains(&node.tag_name().name())) {
        kept.replace_range(node.range(), "");
    }
    kept
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR and xmllint"]
fn conformance_answers_pass_the_schemas() {
    let lab =
        Lab::in_world("catalog = [{ name = 'c', template = [{ name = 't' }, { name = 'u', eula = 'Be good.', metadata = { a = 'b' }, network = [{ name = 'n', subnet = '10.9.0.0/24', pool = ['10.9.0.2', '10.9.0.9'] }] }] }]")
            .at("38.1");
    let (vapp, [a, b]) = lab.vapp("R&D <é>", ["a", "b"]);
    lab.succeed(&lab.power(&a, "powerOn"));
    lab.succeed(&lab.send(&a, &reconfigure("a", &product_section("key", "value"))));
    let mut answers = vec![
        lab.finish(&lab.send(&b, &put_nics(&[("nowhere", "POOL")]))),
        lab.power(&b, "powerOn"),
        lab.delete(&b),
        lab.send(&lab.vdc, &compose("new", "")),
    ];
    let hrefs = ["vAppTemplate", "vAppNetwork", "vm", "orgVdcStorageProfile"]
        .map(|kind| lab.query(kind, "").records("href"))
        .concat();
    answers.extend(hrefs.iter().chain([&vapp, &lab.vdc, &lab.network]).map(|href| lab.get(href)));
    answers.push(lab.get(&format!("{}/ovf", hrefs[1])));
    for part in ["startupSection", "networkConfigSection", "leaseSettingsSection", "productSections", "metadata"] {
        answers.push(lab.get(&format!("{vapp}/{part}/")));
    }
    for part in [
        "networkConnectionSection",
        "guestCustomizationSection",
        "virtualHardwareSection",
        "vmCapabilities",
        "metadata",
    ] {
        answers.push(lab.get(&format!("{a}/{part}/")));
    }
    assert_eq!(answers.iter().filter(|answer| answer.status >= 400).count(), 1);

    let folder = std::env::var("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR");
    let scratch = tempfile::tempdir().unwrap();
    let mut xmllint = Command::new("xmllint");
    xmllint.args(["--nonet", "--noout", "--schema"]).arg(Path::new(&folder).join("recorded/vcd/xsd/all.xsd"));
    for (number, answer) in answers.iter().enumerate() {
        let file = scratch.path().join(format!("{number}.xml"));
        fs_err::write(&file, without_newer_elements(&answer.text)).unwrap();
        xmllint.arg(file);
    }
    let output = xmllint.output().expect("xmllint on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
