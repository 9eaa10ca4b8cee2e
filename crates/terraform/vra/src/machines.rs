//! What every deployment type adds to the official schema: its machines, their addresses and their power.

use std::time::Duration;

use vmuster_plugin::{Attr, block};
use vmuster_vra::{Deployed, Power};

const ADDRESS_MINUTES: i64 = 30;

block! {
    pub(crate) struct Running(found: Machines) {
        /// Minutes to wait, once the request has ended, until every machine that is on and has a NIC shows a routable
        /// address. 0 does not wait.
        address_timeout: i64 = optional().default(ADDRESS_MINUTES).at_least(0),
        /// Keeps every machine in this state. Unset, it only reports the state, which may also be `mixed`.
        power_state: String = optional_computed().one_of(&["on", "off"]),
    }

    pub(crate) struct Machines {
        /// The first of `ip_addresses`, or `""`.
        ip_address: String = computed(),
        /// The best address of each machine that has one, in the order of `machines`.
        ip_addresses: Vec<String> = computed(),
        /// By component, and then by name.
        machines: Vec<Machine> = computed(),
    }

    pub(crate) struct Machine {
        /// Its id as a resource of vRA.
        id: String = computed(),
        /// Its component in the blueprint.
        component: String = computed(),
        /// Its name.
        name: String = computed(),
        /// `on`, `off` or `other`.
        power: String = computed(),
        /// The first of `addresses`, or `""`.
        ip_address: String = computed(),
        /// All of its addresses, the link-local ones last.
        addresses: Vec<String> = computed(),
        /// Whether it is on and has a NIC, and vRA shows no routable address yet.
        awaits_address: bool = computed(),
    }
}

impl Machines {
    pub(crate) fn of(deployment: &impl Deployed) -> Self {
        let mut best: Vec<_> = deployment.machines().map(vmuster_vra::Machine::address).collect();
        best.retain(|address| !address.is_empty());
        let machine = |machine: &vmuster_vra::Machine| Machine {
            id: machine.id.clone().into(),
            component: machine.component.clone().into(),
            name: machine.name.clone().into(),
            power: match machine.power {
                Power::On => "on",
                Power::Off => "off",
                Power::Starting | Power::Other => "other",
            }
            .into(),
            ip_address: machine.address().into(),
            addresses: machine.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().into(),
            awaits_address: machine.awaits_address().into(),
        };
        Self {
            ip_address: best.first().cloned().unwrap_or_default().into(),
            ip_addresses: best.into(),
            machines: deployment.machines().map(machine).collect::<Vec<_>>().into(),
        }
    }
}

impl Running {
    pub(crate) fn address_limit(&self) -> Duration {
        minutes(self.address_timeout, ADDRESS_MINUTES)
    }

    pub(crate) fn power(&self) -> Option<Power> {
        match self.power_state.non_empty()? {
            "on" => Some(Power::On),
            "off" => Some(Power::Off),
            // Under `ignore_changes` the plan has what the state has, which may be `mixed`.
            _ => None,
        }
    }

    pub(crate) fn show(&mut self, deployment: &impl Deployed) {
        let all = |power| deployment.machines().all(|machine| machine.is(power));
        self.power_state = match (all(Power::On), all(Power::Off)) {
            // With no machines, either state holds.
            (true, true) => self.power_state.non_empty().unwrap_or_default(),
            (true, false) => "on",
            (false, true) => "off",
            (false, false) => "mixed",
        }
        .into();
        self.found = Machines::of(deployment);
        or_default(&mut self.address_timeout, ADDRESS_MINUTES);
    }

    /// Plans an update, and says whether the addresses of the present machines may change.
    ///
    /// They stay known where they can, as an unknown one would replace whatever depends on it. A missing address is a
    /// change in itself, so that dependants wait for it after an `untaint` too.
    pub(crate) fn plan(&mut self, prior: &Self, config: &Self, may_rescale: bool) -> bool {
        let machines = prior.found.machines.items();
        let is_awaited =
            self.address_timeout != Attr::Known(0) && machines.iter().any(|it| it.awaits_address == true.into());
        let changes_power = self.power_state != prior.power_state;
        let keeps_addresses =
            self.power() == Some(Power::On) && machines.iter().all(|it| it.ip_address.non_empty().is_some());
        let addresses_move = is_awaited || changes_power && !keeps_addresses;
        if addresses_move || may_rescale {
            (self.found.ip_address, self.found.ip_addresses) = (Attr::Unknown, Attr::Unknown);
        }
        if addresses_move || may_rescale || changes_power {
            self.found.machines = Attr::Unknown;
        }
        if may_rescale && config.power_state.is_null() {
            self.power_state = Attr::Unknown;
        }
        addresses_move
    }
}

pub(crate) fn minutes(limit: Attr<i64>, default: i64) -> Duration {
    Duration::from_secs(limit.cloned().unwrap_or(default).unsigned_abs().min(u32::MAX.into()) * 60)
}

/// Gives a value to an attribute that has none.
pub(crate) fn or_default<T>(attribute: &mut Attr<T>, value: impl Into<Attr<T>>) {
    if attribute.get().is_none() {
        *attribute = value.into();
    }
}

/// The text, without the spaces around it, if there is any.
pub(crate) fn trimmed(attribute: &Attr<String>) -> Option<String> {
    attribute.get().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Shows a time, in the spelling that the attribute has if it is the same time.
pub(crate) fn show_time(attribute: &mut Attr<String>, time: &str) {
    if !attribute.get().is_some_and(|known| vmuster_vra::same_time(known, time)) {
        *attribute = time.into();
    }
}

pub(crate) fn is_time(text: &str) -> Result<(), String> {
    match text.parse::<jiff::Timestamp>() {
        Err(_) if !text.is_empty() => Err("must be a time such as 2030-01-31T17:00:00Z".into()),
        _ => Ok(()),
    }
}

/// Gives stored state the defaults of arguments that it is too old to have, so that they are no change.
pub(crate) fn fill_defaults(state: &mut serde_json::Value, defaults: &[(&str, serde_json::Value)]) {
    let Some(state) = state.as_object_mut() else { return };
    for (name, default) in defaults.iter().chain(&[("address_timeout", ADDRESS_MINUTES.into())]) {
        if state.get(*name).is_none_or(serde_json::Value::is_null) {
            state.insert((*name).into(), default.clone());
        }
    }
}
