//! A machine, and which of its addresses the server knows.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::{Action, NicKind, Power};
use crate::clock::Seconds;

pub(crate) struct Machine {
    pub id: Uuid,
    pub name: String,
    pub component: String,
    /// Its place in its component.
    pub index: u32,
    pub cloud: bool,
    pub settings: Settings,
    pub power: Power,
    /// Whether it has vanished from the hypervisor.
    pub missing: bool,
    pub nics: Vec<Nic>,
    pub created: Timestamp,
    /// When any field first held a routable address.
    pub address_shown_at: Option<Seconds>,
    /// When the machine's own address field first held one.
    pub primary_shown_at: Option<Seconds>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Settings {
    pub cpus: u32,
    /// In MB.
    pub memory: u32,
    /// In GB.
    pub storage: u32,
    pub description: Option<String>,
    pub properties: BTreeMap<String, Value>,
}

pub(crate) struct Nic {
    pub kind: NicKind,
    /// The last three bytes of its MAC address.
    pub serial: [u8; 3],
    /// What it holds of the network's addresses.
    pub address: Option<IpAddr>,
    /// What the guest reported at the last data collection.
    pub reported: Option<IpAddr>,
}

/// Which fields show which addresses.
#[derive(Clone, Copy)]
pub(crate) struct Showing {
    /// The machine's own field has a static address only after a data collection.
    pub static_late: bool,
    /// A NIC's entry also shows what the guest reported.
    pub reports_on_nics: bool,
    pub while_off: bool,
}

impl Nic {
    pub(crate) fn mac(&self) -> String {
        let [a, b, c] = self.serial;
        format!("00:50:56:{a:02x}:{b:02x}:{c:02x}")
    }

    /// What the guest would report now.
    fn report(&self) -> Option<IpAddr> {
        let link_local = Ipv4Addr::new(169, 254, self.serial[1] % 254 + 1, self.serial[2]).into();
        match self.kind {
            NicKind::LinkLocal => self.address.or(Some(link_local)),
            NicKind::LinkLocalFirst if self.reported.is_none() => Some(link_local),
            _ => self.address,
        }
    }

    fn assigned(&self) -> Option<IpAddr> {
        self.address.filter(|_| self.kind == NicKind::Static)
    }
}

impl Machine {
    pub(crate) fn is_running(&self) -> bool {
        self.power == Power::On && !self.missing
    }

    /// Whether a data collection would learn anything.
    pub(crate) fn has_news(&self) -> bool {
        self.is_running() && self.nics.iter().any(|nic| nic.reported != nic.report())
    }

    pub(crate) fn collect(&mut self) {
        if self.is_running() {
            self.nics.iter_mut().for_each(|nic| nic.reported = nic.report());
        }
    }

    fn reported(&self, nic: &Nic, showing: Showing) -> Option<IpAddr> {
        nic.reported.filter(|_| showing.while_off || self.power == Power::On)
    }

    /// The machine's own address field: that of the first NIC that has one.
    pub(crate) fn primary_address(&self, showing: Showing) -> Option<IpAddr> {
        self.nics.iter().find_map(|nic| nic.assigned().filter(|_| !showing.static_late).or(self.reported(nic, showing)))
    }

    /// The address in a NIC's entry.
    pub(crate) fn nic_address(&self, nic: &Nic, showing: Showing) -> Option<IpAddr> {
        nic.assigned().or(self.reported(nic, showing).filter(|_| showing.reports_on_nics))
    }

    pub(crate) fn note_what_is_shown(&mut self, showing: Showing, now: Seconds) {
        let is_routable = |address| !matches!(address, IpAddr::V4(address) if Ipv4Addr::is_link_local(&address));
        let primary = self.primary_address(showing).is_some_and(is_routable);
        if primary || self.nics.iter().filter_map(|nic| self.nic_address(nic, showing)).any(is_routable) {
            self.address_shown_at.get_or_insert(now);
        }
        if primary {
            self.primary_shown_at.get_or_insert(now);
        }
    }

    /// Whether its state allows the action.
    pub(crate) fn can(&self, action: Action) -> bool {
        match action {
            _ if self.missing => false,
            Action::PowerOn => self.power == Power::Off,
            Action::PowerOff | Action::Shutdown | Action::Reboot | Action::PowerCycle => self.power == Power::On,
            _ => true,
        }
    }
}
