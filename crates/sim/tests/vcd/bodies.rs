//! Request bodies.

use std::fmt::Write;

use reqwest::Method;

const NAMESPACES: &str = concat!(
    r#"xmlns="http://www.vmware.com/vcloud/v1.5" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1" "#,
    r#"xmlns:rasd="http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData" "#,
    r#"xmlns:vmw="http://www.vmware.com/schema/ovf" xmlns:vcloud="http://www.vmware.com/vcloud/v1.5" "#,
    r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#,
);
pub(crate) const STOPPED: &str = r#"deploy="false" powerOn="false""#;

/// A body, with where it goes below its entity.
pub(crate) struct Body {
    pub method: Method,
    pub part: &'static str,
    pub media: &'static str,
    pub xml: String,
}

impl Body {
    pub(crate) fn post(part: &'static str, media: &'static str, root: &str, attributes: &str, content: &str) -> Self {
        Self { method: Method::POST, part, media, xml: format!("<{root} {NAMESPACES} {attributes}>{content}</{root}>") }
    }

    /// Sends a section to its own URL.
    pub(crate) fn put(part: &'static str, section: &str) -> Self {
        Self { method: Method::PUT, part, media: part, xml: section.replacen('>', &format!(" {NAMESPACES}>"), 1) }
    }

    #[track_caller]
    pub(crate) fn replacing(self, old: &str, new: &str) -> Self {
        assert!(self.xml.contains(old), "no {old} in {}", self.xml);
        Self { xml: self.xml.replace(old, new), ..self }
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub(crate) fn compose(name: &str, content: &str) -> Body {
    let attributes = format!(r#"name="{}" {STOPPED}"#, escaped(name));
    Body::post("action/composeVApp", "composeVAppParams", "ComposeVAppParams", &attributes, content)
}

pub(crate) fn recompose(content: &str) -> Body {
    Body::post("action/recomposeVApp", "recomposeVAppParams", "RecomposeVAppParams", STOPPED, content)
}

pub(crate) fn reconfigure(name: &str, content: &str) -> Body {
    Body::post("action/reconfigureVm", "vm", "Vm", &format!(r#"name="{name}""#), content)
}

pub(crate) fn deploy(attributes: &str) -> Body {
    Body::post("action/deploy", "deployVAppParams", "DeployVAppParams", attributes, "")
}

pub(crate) fn undeploy(action: &str) -> Body {
    let content = format!("<UndeployPowerAction>{action}</UndeployPowerAction>");
    Body::post("action/undeploy", "undeployVAppParams", "UndeployVAppParams", "", &content)
}

pub(crate) fn item(source: &str, name: &str, sections: &str) -> String {
    format!(
        r#"<SourcedItem><Source href="{source}"/><VmGeneralParams><Name>{}</Name></VmGeneralParams>
        <InstantiationParams>{sections}</InstantiationParams></SourcedItem>"#,
        escaped(name)
    )
}

pub(crate) fn delete_item(vm: &str) -> String {
    format!(r#"<DeleteItem href="{vm}"/>"#)
}

/// One vApp network, named `net`.
pub(crate) fn networks(parent: &str, fence_mode: &str) -> String {
    format!(
        r#"<NetworkConfigSection><ovf:Info/><NetworkConfig networkName="net"><Configuration>
        <ParentNetwork href="{parent}"/><FenceMode>{fence_mode}</FenceMode>
        </Configuration></NetworkConfig></NetworkConfigSection>"#
    )
}

/// Each NIC is a network with a mode, or with an address for the mode MANUAL.
pub(crate) fn nics(nics: &[(&str, &str)]) -> String {
    let mut xml = "<NetworkConnectionSection><ovf:Info/>".to_owned();
    for (index, &(network, mode)) in nics.iter().enumerate() {
        let (address, mode) = if mode.contains('.') {
            (format!("<IpAddress>{mode}</IpAddress>"), "MANUAL")
        } else {
            (String::new(), mode)
        };
        write!(
            xml,
            r#"<NetworkConnection network="{network}"><NetworkConnectionIndex>{index}</NetworkConnectionIndex>{address}
            <IsConnected>true</IsConnected><IpAddressAllocationMode>{mode}</IpAddressAllocationMode></NetworkConnection>"#
        )
        .unwrap();
    }
    xml + "</NetworkConnectionSection>"
}

pub(crate) fn put_nics(list: &[(&str, &str)]) -> Body {
    Body::put("networkConnectionSection", &nics(list))
}

pub(crate) fn hardware(cpus: u32, cores: u32, memory: u32) -> String {
    format!(
        "<ovf:VirtualHardwareSection><ovf:Info/>
        <ovf:Item><rasd:ElementName>cpu</rasd:ElementName><rasd:InstanceID>1</rasd:InstanceID>
        <rasd:ResourceType>3</rasd:ResourceType><rasd:VirtualQuantity>{cpus}</rasd:VirtualQuantity>
        <vmw:CoresPerSocket>{cores}</vmw:CoresPerSocket></ovf:Item>
        <ovf:Item><rasd:AllocationUnits>byte * 2^20</rasd:AllocationUnits><rasd:ElementName>memory</rasd:ElementName>
        <rasd:InstanceID>2</rasd:InstanceID><rasd:ResourceType>4</rasd:ResourceType>
        <rasd:VirtualQuantity>{memory}</rasd:VirtualQuantity></ovf:Item></ovf:VirtualHardwareSection>"
    )
}

pub(crate) fn spec(memory: u32) -> String {
    format!(
        r#"<VmSpecSection Modified="true"><ovf:Info/><MemoryResourceMb><Configured>{memory}</Configured></MemoryResourceMb>
        <HardwareVersion>vmx-19</HardwareVersion></VmSpecSection>"#
    )
}

pub(crate) fn customization(computer_name: &str) -> String {
    format!(
        "<GuestCustomizationSection><ovf:Info/><Enabled>true</Enabled><AdminPassword>hunter2</AdminPassword>
        <ComputerName>{computer_name}</ComputerName></GuestCustomizationSection>"
    )
}

pub(crate) fn product_section(key: &str, value: &str) -> String {
    format!(
        r#"<ovf:ProductSection><ovf:Info/><ovf:Property ovf:key="{key}" ovf:type="string">
        <ovf:Value ovf:value="{value}"/></ovf:Property></ovf:ProductSection>"#
    )
}

/// Merges one string. `domain` is a `Domain` element, or empty.
pub(crate) fn metadata(domain: &str, key: &str, value: &str) -> Body {
    let entry = format!(
        r#"<MetadataEntry>{domain}<Key>{key}</Key>
        <TypedValue xsi:type="MetadataStringValue"><Value>{value}</Value></TypedValue></MetadataEntry>"#
    );
    Body::post("metadata", "metadata", "Metadata", "", &entry)
}

/// Resizes the template's disk.
pub(crate) fn root_disk_item(size: u32) -> String {
    format!(
        r#"<ovf:VirtualHardwareSection><ovf:Info/><ovf:Item><rasd:ElementName>disk</rasd:ElementName>
        <rasd:HostResource vcloud:capacity="{size}"/><rasd:InstanceID>2000</rasd:InstanceID>
        <rasd:ResourceType>17</rasd:ResourceType></ovf:Item></ovf:VirtualHardwareSection>"#
    )
}
