//! XML as a tree, and the elements that a request may hold.

use serde_json::{Map, Value};

use super::{Result, bad, demand, not_simulated};
use crate::azure::http::Call;
use crate::xml::Xml;

/// Nesting needs no limit, as no element may hold itself.
const MAX_BYTES: usize = 1 << 20;

type Namespaces = &'static [(&'static str, &'static str)];

pub(super) const SERVICES: Namespaces = &[("xmlns", "http://schemas.microsoft.com/windowsazure")];
pub(super) const NETWORKS: Namespaces =
    &[("xmlns", "http://schemas.microsoft.com/ServiceHosting/2011/07/NetworkConfiguration")];

/// The children of each element, in their only order. `!` marks one that is required, and `*` one that may repeat.
fn content_of(element: &str) -> &'static str {
    match element {
        "CreateHostedService" => "ServiceName! Label! Description Location! ExtendedProperties ReverseDnsFqdn",
        "UpdateHostedService" => "Label Description ReverseDnsFqdn",
        "ExtendedProperties" => "ExtendedProperty*",
        "ExtendedProperty" => "Name! Value!",
        "Deployment" => "Name! DeploymentSlot! Label! RoleList! VirtualNetworkName",
        "RoleList" => "Role!",
        "Role" | "PersistentVMRole" => {
            "RoleName OsVersion RoleType! ConfigurationSets VMImageName MediaLocation AvailabilitySetName \
             DataVirtualHardDisks OSVirtualHardDisk RoleSize ProvisionGuestAgent"
        }
        "ConfigurationSets" => "ConfigurationSet*",
        "LinuxProvisioningConfigurationSet" => {
            "ConfigurationSetType! HostName! UserName! UserPassword DisableSshPasswordAuthentication SSH CustomData"
        }
        "WindowsProvisioningConfigurationSet" => {
            "ConfigurationSetType! ComputerName AdminPassword! ResetPasswordOnFirstLogon EnableAutomaticUpdates \
             TimeZone DomainJoin AdminUsername! CustomData"
        }
        "NetworkConfigurationSet" => "ConfigurationSetType! InputEndpoints SubnetNames NetworkSecurityGroup",
        "SSH" => "PublicKeys KeyPairs",
        "PublicKeys" => "PublicKey*",
        "PublicKey" => "Fingerprint! Path!",
        "DomainJoin" => "Credentials! JoinDomain! MachineObjectOU",
        "Credentials" => "Domain Username! Password!",
        "InputEndpoints" => "InputEndpoint*",
        "InputEndpoint" => {
            "LoadBalancedEndpointSetName LocalPort! Name! Port! Protocol! Vip EnableDirectServerReturn \
             IdleTimeoutInMinutes"
        }
        "SubnetNames" => "SubnetName",
        "OSVirtualHardDisk" => "HostCaching DiskLabel DiskName MediaLink SourceImageName OS",
        "StartRoleOperation" => "OperationType!",
        "ShutdownRoleOperation" => "OperationType! PostShutdownAction",
        "NetworkSecurityGroup" => "Name",
        "NetworkConfiguration" => "VirtualNetworkConfiguration!",
        "VirtualNetworkConfiguration" => "Dns LocalNetworkSites VirtualNetworkSites",
        "Dns" => "DnsServers",
        "DnsServers" => "DnsServer*",
        "LocalNetworkSites" => "LocalNetworkSite*",
        "LocalNetworkSite" => "AddressSpace! VPNGatewayAddress",
        "VirtualNetworkSites" => "VirtualNetworkSite*",
        "VirtualNetworkSite" => "AddressSpace! Subnets DnsServersRef",
        "AddressSpace" => "AddressPrefix*!",
        "Subnets" => "Subnet*",
        "Subnet" => "AddressPrefix!",
        "DnsServersRef" => "DnsServerRef*",
        _ => "",
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Tree>,
}

impl Tree {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The body of a request, whose root has one of these names.
    pub(super) fn of(call: &Call, roots: &[&str], namespaces: Namespaces) -> Result<Self> {
        let media_type = call.exchange.header("content-type").and_then(|header| header.split(';').next());
        let allowed: &[_] =
            if namespaces == NETWORKS { &["text/plain"] } else { &["application/xml", "application/atom+xml"] };
        demand(media_type.is_some_and(|it| allowed.contains(&it)), format!("The body must be {}.", allowed[0]))?;
        let tree = Self::parse(call.exchange.request.body(), namespaces)?;
        demand(roots.contains(&&*tree.name), format!("The body must be a {}.", roots.join(" or a "))).map(|()| tree)
    }

    pub(super) fn parse(body: &[u8], namespaces: Namespaces) -> Result<Self> {
        demand(body.len() <= MAX_BYTES, format!("The body is over {} MB.", MAX_BYTES >> 20))?;
        let text = str::from_utf8(body).map_err(|_| bad("The body is not UTF-8."))?;
        let document =
            roxmltree::Document::parse(text).map_err(|cause| bad(format!("The XML is invalid: {cause}.")))?;
        Self::checked(document.root_element(), namespaces[0].1)
    }

    fn checked(node: roxmltree::Node, namespace: &str) -> Result<Self> {
        let name = node.tag_name().name();
        demand(node.tag_name().namespace() == Some(namespace), format!("{name} must be in {namespace}."))?;
        let elements: Vec<_> = node.children().filter(roxmltree::Node::is_element).collect();
        let kind = elements.first().and_then(roxmltree::Node::text).filter(|_| name == "ConfigurationSet");
        let content = kind.map_or_else(|| content_of(name), |kind| content_of(&format!("{kind}Set")));
        let mut rest = elements.iter().map(|element| element.tag_name().name()).peekable();
        for rule in content.split_whitespace() {
            let child = rule.trim_end_matches(['*', '!']);
            let most = if rule.contains('*') { usize::MAX } else { 1 };
            let count = std::iter::from_fn(|| rest.next_if_eq(&child)).take(most).count();
            demand(count > 0 || !rule.contains('!'), format!("{name} lacks {child}, or has it out of order."))?;
        }
        if let Some(stray) = rest.next() {
            let is_known = content.split_whitespace().any(|rule| rule.trim_end_matches(['*', '!']) == stray);
            return Err(if is_known {
                bad(format!("{stray} is out of order in {name}."))
            } else {
                not_simulated(format_args!("{stray} in {name}"))
            });
        }
        Ok(Self {
            name: name.into(),
            attributes: (node.attributes().filter(|it| it.namespace().is_none()))
                .map(|it| (it.name().into(), it.value().into()))
                .collect(),
            text: node.text().filter(|_| elements.is_empty()).unwrap_or_default().into(),
            children: elements.iter().map(|&child| Self::checked(child, namespace)).collect::<Result<_>>()?,
        })
    }

    pub(super) fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(super) fn having(mut self, attribute: &str, value: &str) -> Self {
        self.attributes.push((attribute.into(), value.into()));
        self
    }

    /// The child of this name, which is added last if there is none.
    pub(super) fn ensure(&mut self, name: &str) -> &mut Self {
        match self.children.iter().position(|child| child.name == name) {
            Some(place) => &mut self.children[place],
            None => self.children.push_mut(Self::new(name)),
        }
    }

    #[expect(clippy::needless_pass_by_value, reason = "most texts are made for the call")]
    pub(super) fn leaf(self, name: &str, text: impl ToString) -> Self {
        self.with([Self { text: text.to_string(), ..Self::new(name) }])
    }

    /// Adds the children that `other` has of these names, in this order.
    pub(super) fn taking(self, other: &Self, names: &[&str]) -> Self {
        self.with(names.iter().flat_map(|name| other.all(name)).cloned())
    }

    /// Every element at a path such as `RoleList/Role`.
    pub(super) fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            parents.into_iter().flat_map(|parent| &parent.children).filter(|child| child.name == name).collect()
        })
    }

    /// Empty if there is no such element.
    pub(super) fn text(&self, path: &str) -> &str {
        self.all(path).first().copied().map_or("", |found| &found.text)
    }

    pub(super) fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }

    pub(super) fn document(&self, namespaces: Namespaces) -> String {
        Xml::document(namespaces, |xml| self.write(xml))
    }

    fn write(&self, xml: &mut Xml) {
        let tag = self.attributes.iter().fold(xml.tag(&self.name), |tag, (name, value)| tag.attr(name, value));
        match (self.children.is_empty(), self.text.is_empty()) {
            (true, true) => tag.empty(),
            (true, false) => tag.text(&self.text),
            (false, _) => tag.children(|xml| self.children.iter().for_each(|child| child.write(xml))),
        }
    }

    /// For the controls, with no password and nothing that a client may make unique.
    pub(super) fn to_json(&self) -> Value {
        if self.name.ends_with("Password")
            || matches!(&*self.name, "ExtendedProperties" | "MediaLink" | "MediaLocation")
        {
            return "(set)".into();
        }
        match (&self.children[..], &self.attributes[..]) {
            ([], []) => self.text.clone().into(),
            ([first, ..], []) if content_of(&self.name).starts_with(&format!("{}*", first.name)) => {
                self.children.iter().map(Self::to_json).collect()
            }
            (children, attributes) => {
                let attributes = attributes.iter().map(|(name, value)| (name.clone(), value.clone().into()));
                attributes
                    .chain(children.iter().map(|it| (it.name.clone(), it.to_json())))
                    .collect::<Map<_, _>>()
                    .into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_elements_in_their_order_and_namespace_pass() {
        let complaint = |namespace: &str, inside: &str| {
            let body = format!("<UpdateHostedService xmlns='{namespace}'>{inside}</UpdateHostedService>");
            Tree::parse(body.as_bytes(), SERVICES).err().map(|refusal| refusal.2).unwrap_or_default()
        };
        assert_eq!(complaint(SERVICES[0].1, "<Label/><ReverseDnsFqdn/>"), "");
        for inside in ["<ReverseDnsFqdn/><Label/>", "<Label/><Label/>"] {
            assert!(complaint(SERVICES[0].1, inside).starts_with("Label is out of order"), "{inside}");
        }
        assert!(complaint(SERVICES[0].1, "<Label><Label/></Label>").contains("does not serve Label in Label"));
        assert!(complaint("urn:other", "").contains("must be in"));
    }
}
