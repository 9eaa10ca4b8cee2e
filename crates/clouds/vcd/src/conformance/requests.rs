use std::io::Write;
use std::process::{Command, Stdio};

use super::{read, recorded};
use crate::ops::sample_requests;
use crate::xml::{Element, Vcloud};

/// Elements that are newer than the schemas.
const NEWER: &[&str] = &[
    "ComputePolicy",
    "IopsAllocation",
    "Firmware",
    "IpType",
    "SecondaryIpAddress",
    "SecondaryIpType",
    "SecondaryIpAddressAllocationMode",
];

pub(super) fn check(body: &Element) -> Result<(), String> {
    // The schemas still have a disk's size in bytes.
    let mut document = body.to_document().replace(" sizeMb=", " size=");
    for name in NEWER {
        while let Some((start, end)) = document.find(&format!("<{name}>")).zip(document.find(&format!("</{name}>"))) {
            document.replace_range(start..end + name.len() + 3, "");
        }
    }
    let mut xmllint = Command::new("xmllint")
        .args(["--nonet", "--noout", "--schema"])
        .args([recorded("xsd/all.xsd"), "-".into()])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("xmllint is installed, as `cargo xtask test` makes sure");
    xmllint.stdin.take().unwrap().write_all(document.as_bytes()).unwrap();
    let output = xmllint.wait_with_output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{}\n{document}", String::from_utf8_lossy(&output.stderr)))
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn every_kind_of_request_body_passes_the_schemas() {
    let requests = sample_requests(
        &read("api-9.0/vapp-two-vms-with-task.xml"),
        &read("api-5.1/vapp-template.xml"),
        &read("api-5.1/vapp-template-ovf.xml"),
    );
    let bodies: Vec<_> = requests.into_iter().filter_map(|request| request.body).collect();
    let kinds: Vec<_> = bodies.iter().map(|(kind, _)| *kind).collect();
    assert_eq!(
        kinds.join(" "),
        "composeVAppParams instantiateVAppTemplateParams recomposeVAppParams deployVAppParams undeployVAppParams \
         metadata instantiateVmTemplateParams CreateVmParams recomposeVAppParams recomposeVAppParams vm \
         vmCapabilitiesSection diskAttachOrDetachParams mediaInsertOrEjectParams productSections"
    );
    for (_, body) in bodies {
        check(&body).unwrap_or_else(|problem| panic!("{problem}"));
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_schema_check_notices_a_wrong_order() {
    let body = Element::new("RecomposeVAppParams").leaf("AllEULAsAccepted", true).leaf("Description", "");
    assert!(check(&body).unwrap_err().contains("Description"));
}
