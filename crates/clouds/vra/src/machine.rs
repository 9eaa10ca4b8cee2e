//! A machine as both versions show it, and the choice of its address.

use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    On,
    Off,
    /// On its way to running.
    Starting,
    /// Stopping, suspended, missing or being destroyed.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    pub id: String,
    pub component: String,
    pub name: String,
    pub power: Power,
    pub has_nic: bool,
    /// The routable ones first.
    pub addresses: Vec<IpAddr>,
}

impl Machine {
    /// Whether the machine ought to have a routable address and vRA shows none.
    pub fn awaits_address(&self) -> bool {
        self.has_nic && self.is(Power::On) && self.addresses.iter().all(is_link_local)
    }

    /// Whether it is in this state, or about to be.
    pub fn is(&self, power: Power) -> bool {
        self.power == power || (self.power, power) == (Power::Starting, Power::On)
    }

    /// The best address, or else `""`.
    pub fn address(&self) -> String {
        self.addresses.first().map(ToString::to_string).unwrap_or_default()
    }

    /// By component and then by name, with `web9` before `web10`.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.component.clone(), self.name.len(), self.name.clone(), self.id.clone())
    }
}

/// A deployment of either version.
pub trait Deployed {
    /// In a stable order.
    fn machines(&self) -> impl Iterator<Item = &Machine>;
}

/// The distinct addresses in some fields: the routable ones in the order given, then the link-local ones.
pub(crate) fn addresses<'a>(fields: impl IntoIterator<Item = &'a serde_json::Value>) -> Vec<IpAddr> {
    let words = fields.into_iter().filter_map(|field| field.as_str()).flat_map(|text| text.split([',', ' ']));
    let mut addresses = Vec::new();
    for address in words.filter_map(|word| word.parse::<IpAddr>().ok()) {
        if !address.is_unspecified() && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses.sort_by_key(is_link_local);
    addresses
}

fn is_link_local(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_routable_address_comes_first_from_whichever_field_has_it() {
        let fields = json!(["", "169.254.3.4", null, "0.0.0.0", "fe80::1", "10.0.0.9, 2001:db8::1", "10.0.0.9", "n/a"]);
        let found: Vec<_> = addresses(fields.as_array().unwrap()).iter().map(ToString::to_string).collect();
        assert_eq!(found, ["10.0.0.9", "2001:db8::1", "169.254.3.4", "fe80::1"]);
    }
}
