//! The checks and plan rules of a VM that involve more than one attribute.

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path};
use vmuster_vcd::{Status, cores_for};

use super::schema::{IMPORTED, Model, Nic};
use crate::common::{is_true, text};

fn invalid(path: Path, problem: &str) -> Diagnostic {
    Diagnostic::error("Invalid value", format!("`{path}` {problem}.")).at(path)
}

fn nic_path(position: usize, argument: &str) -> Path {
    Path::attribute("network").index(position).child(argument)
}

fn is_unset(attribute: &Attr<String>) -> bool {
    !attribute.is_unknown() && attribute.non_empty().is_none()
}

pub(super) fn validate(config: &Model, diagnostics: &mut Diagnostics) {
    for (position, nic) in config.network.items().iter().enumerate() {
        diagnostics.extend(nic_problem(nic).map(|(argument, problem)| invalid(nic_path(position, argument), problem)));
    }
    let mut primaries = config.network.items().iter().enumerate().filter(|(_, nic)| is_true(nic.is_primary));
    if let Some((position, _)) = primaries.nth(1) {
        diagnostics.push(invalid(nic_path(position, "is_primary"), "is true for more than one NIC"));
    }
    if config.customization.items().iter().any(|customization| is_true(customization.force)) {
        let detail = "Every plan will show this, and every apply will restart the VM, until `force` is unset.";
        let path = Path::attribute("customization").index(0).child("force");
        diagnostics.push(Diagnostic::warning("Customization is forced", detail).at(path));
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

pub(super) fn plan(prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
    plan_nics(
        prior.map_or(&[], |prior| prior.network.items()),
        config.network.items(),
        planned.network.items_mut(),
        diagnostics,
    );
    match prior {
        None => check_source(config, diagnostics),
        Some(prior) => plan_update(prior, config, planned, diagnostics),
    }
    if let Some((cpus, cores)) =
        planned.cpus.get().zip(planned.cpu_cores.get()).filter(|(cpus, cores)| **cores > 0 && *cpus % *cores != 0)
    {
        diagnostics.push(invalid(
            Path::attribute("cpu_cores"),
            &format!("must divide the number of CPUs, and {cores} does not divide {cpus}"),
        ));
    }
}

/// Checked only for a new VM, because an imported one need not name its template.
fn check_source(config: &Model, diagnostics: &mut Diagnostics) {
    let lacks = |attribute: &Attr<String>| is_unset(attribute) || text(attribute) == IMPORTED;
    let (argument, problem) = match (
        lacks(&config.vapp_template_id),
        lacks(&config.catalog_name),
        lacks(&config.template_name),
    ) {
        (false, ..) | (_, false, false) => return,
        (_, true, false) => ("catalog_name", "must be set together with `template_name`"),
        (_, false, true) => ("template_name", "must be set together with `catalog_name`"),
        (_, true, true) => (
            "vapp_template_id",
            "must be set, or else `catalog_name` and `template_name`: empty VMs are not supported by this provider yet",
        ),
    };
    diagnostics.push(invalid(Path::attribute(argument), problem));
}

fn plan_update(prior: &Model, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
    if is_true(prior.imported) {
        // An import cannot learn these, and they say nothing about a VM that exists.
        planned.accept_all_eulas = prior.accept_all_eulas;
        if prior.vm_name_in_template.non_empty().is_none() {
            planned.vm_name_in_template.clone_from(&prior.vm_name_in_template);
        }
    }
    if config.cpu_cores.is_null() && planned.cpus != prior.cpus {
        planned.cpu_cores = match (planned.cpus, prior.cpu_cores) {
            (Attr::Known(cpus), Attr::Known(cores)) => cores_for(cpus, cores).into(),
            _ => Attr::Unknown,
        };
    }

    let status = prior.status.cloned().map(Status);
    let asks_for_power = planned.power_on != prior.power_on && !planned.power_on.is_unknown();
    if let Some(status) = status.filter(|status| status.power().is_none() && asks_for_power) {
        planned.power_on = prior.power_on;
        let detail = format!(
            "VM {:?} is in {status}, which is neither on nor off. Plan again once it has settled.",
            text(&prior.name)
        );
        diagnostics.push(Diagnostic::warning("Power is left as it is", detail).at(Path::attribute("power_on")));
    }
    let is_steady = matches!(status, Some(Status::POWERED_ON | Status::POWERED_OFF));
    if planned.power_on != prior.power_on || (!is_steady && planned != prior) {
        (planned.status, planned.status_text) = (Attr::Unknown, Attr::Unknown);
    }
}

fn plan_nics(priors: &[Nic], configs: &[Nic], planned: &mut [Nic], diagnostics: &mut Diagnostics) {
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
            diagnostics.extend(problem.map(|problem| invalid(nic_path(position, argument), problem)));
            if is_unset(configured) && !stays {
                *address = Attr::Unknown;
            }
        }
    }
    plan_primary(priors, configs, planned);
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
