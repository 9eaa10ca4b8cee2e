//! The checks and plan rules of a VM's NICs.

use vmuster_plugin::{Attr, Diagnostics, Path};

use super::plan::is_unset;
use super::schema::Nic;
use crate::common::{invalid, is_true, text};

fn nic_path(at: &Path, position: usize, argument: &str) -> Path {
    at.child("network").index(position).child(argument)
}

pub(super) fn validate(configs: &[Nic], at: &Path, diagnostics: &mut Diagnostics) {
    for (position, nic) in configs.iter().enumerate() {
        diagnostics
            .extend(nic_problem(nic).map(|(argument, problem)| invalid(nic_path(at, position, argument), problem)));
    }
    let mut primaries = configs.iter().enumerate().filter(|(_, nic)| is_true(nic.is_primary));
    if let Some((position, _)) = primaries.nth(1) {
        diagnostics.push(invalid(nic_path(at, position, "is_primary"), "is true for more than one NIC"));
    }
}

fn nic_problem(nic: &Nic) -> Option<(&'static str, &'static str)> {
    let (kind, mode) = (nic.r#type.get()?.as_str(), nic.ip_allocation_mode.get()?.as_str());
    match (kind, mode) {
        ("none", _) if nic.name.non_empty().is_some_and(|name| name != "none") => {
            Some(("name", "cannot be set when `type` is \"none\""))
        }
        ("none", "POOL" | "DHCP" | "MANUAL") => {
            Some(("ip_allocation_mode", "must be \"NONE\" when `type` is \"none\""))
        }
        ("org" | "vapp", "NONE") => Some(("type", "must be \"none\" when `ip_allocation_mode` is \"NONE\"")),
        ("org" | "vapp", _) if is_unset(&nic.name) => Some(("name", "must be set unless `type` is \"none\"")),
        _ => None,
    }
}

pub(super) fn plan(priors: &[Nic], configs: &[Nic], planned: &mut [Nic], at: &Path, diagnostics: &mut Diagnostics) {
    for (position, (config, nic)) in configs.iter().zip(&mut *planned).enumerate() {
        let prior = priors.get(position);
        if let Some(prior) = prior.filter(|prior| text(&prior.r#type) == "none" && prior.r#type == nic.r#type) {
            // There is no network for these to describe.
            (nic.name, nic.connected) = (prior.name.clone(), prior.connected);
        }
        let same_network = prior.is_some_and(|prior| prior.name == nic.name);
        let families = [
            (
                "ip",
                &config.ip,
                &mut nic.ip,
                &nic.ip_allocation_mode,
                prior.map(|prior| (&prior.ip, &prior.ip_allocation_mode)),
            ),
            (
                "secondary_ip",
                &config.secondary_ip,
                &mut nic.secondary_ip,
                &nic.secondary_ip_allocation_mode,
                prior.map(|prior| (&prior.secondary_ip, &prior.secondary_ip_allocation_mode)),
            ),
        ];
        for (argument, configured, address, mode, before) in families {
            let had = before.and_then(|(address, _)| address.non_empty());
            let stays = same_network
                && before
                    .is_some_and(|(_, mode_before)| mode == mode_before || (text(mode) == "MANUAL" && had.is_some()));
            let problem = match text(mode) {
                "MANUAL" if is_unset(configured) && !stays && !nic.name.is_unknown() => {
                    Some("must be set when its mode is \"MANUAL\"")
                }
                "DHCP" | "NONE"
                    if address.non_empty().is_some_and(|address| !is_unset(configured) && Some(address) != had) =>
                {
                    Some("can be chosen only when its mode is \"MANUAL\" or \"POOL\"")
                }
                _ => None,
            };
            diagnostics.extend(problem.map(|problem| invalid(nic_path(at, position, argument), problem)));
            if is_unset(configured) && !stays {
                *address = Attr::Unknown;
            }
        }
    }
    if !configs.is_empty() {
        plan_primary(priors, configs, planned);
    }
}

/// Exactly one NIC is primary: the marked one, else the one that was, else the first that is not marked otherwise.
fn plan_primary(priors: &[Nic], configs: &[Nic], planned: &mut [Nic]) {
    if configs.iter().any(|nic| nic.is_primary.is_unknown()) {
        let undecided = configs.iter().zip(planned).filter(|(config, _)| !is_true(config.is_primary));
        return undecided.for_each(|(_, nic)| nic.is_primary = Attr::Unknown);
    }
    let marked = configs.iter().position(|nic| is_true(nic.is_primary));
    let was = priors.iter().take(configs.len()).position(|nic| is_true(nic.is_primary));
    let may_be = |position: &usize| configs[*position].is_primary.is_null();
    let primary = marked.or(was.filter(may_be)).or((0..configs.len()).find(may_be)).or(was).unwrap_or(0);
    for (position, nic) in planned.iter_mut().enumerate() {
        nic.is_primary = (position == primary).into();
    }
}
