//! A vApp's own sections, and the parameters of deploy and undeploy.

use super::element::Element;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Lease, Power, Startup};

/// The entry for each VM name.
pub(crate) fn startup(section: Element) -> Result<Vec<(String, Startup)>> {
    let entry = |item: Element| {
        item.read(&[], |_| item.required_attribute("ovf:order"))?;
        let starts = item.attribute_choice("ovf:startAction", &[("powerOn", true), ("none", false)])?;
        let shuts_down = item.attribute_choice("ovf:stopAction", &[("guestShutdown", true), ("powerOff", false)])?;
        let entry = Startup {
            order: item.value_attribute("ovf:order")?.unwrap_or_default(),
            starts: starts.unwrap_or(true),
            start_delay: item.value_attribute("ovf:startDelay")?.unwrap_or_default(),
            shuts_down: shuts_down.unwrap_or(false),
            stop_delay: item.value_attribute("ovf:stopDelay")?.unwrap_or_default(),
        };
        Ok((item.required_attribute("ovf:id")?.to_owned(), entry))
    };
    section.read_section(|children| {
        let entries = children.many("ovf:Item").into_iter().map(entry).collect();
        children.skip_links();
        entries
    })
}

pub(crate) fn lease(section: Element) -> Result<Lease> {
    section.read_section(|children| {
        children.skip_links();
        let runtime = children.value("DeploymentLeaseInSeconds")?.unwrap_or(Lease::ORG_DEFAULT.runtime);
        let storage = children.value("StorageLeaseInSeconds")?.unwrap_or(Lease::ORG_DEFAULT.storage);
        children.skip(&["DeploymentLeaseExpiration", "StorageLeaseExpiration"]);
        Ok(Lease { runtime, storage })
    })
}

pub(crate) fn deploy(params: Element) -> Result<Power> {
    params.read(&["powerOn", "forceCustomization", "deploymentLeaseSeconds"], |_| Ok(()))?;
    if params.attribute("deploymentLeaseSeconds").is_some() {
        return Err(ApiError::not_simulated("deploymentLeaseSeconds in DeployVAppParams"));
    }
    let force = params.flag_attribute("forceCustomization")?.unwrap_or(false);
    match (params.flag_attribute("powerOn")?.unwrap_or(true), force) {
        (true, true) => Ok(Power::OnAndCustomize),
        (true, false) => Ok(Power::On),
        (false, false) => Ok(Power::Deploy),
        (false, true) => Err(ApiError::not_simulated("forceCustomization without powerOn")),
    }
}

pub(crate) fn undeploy(params: Element) -> Result<Power> {
    const ACTIONS: [(&str, Power); 6] = [
        ("", Power::UndeployOff),
        ("powerOff", Power::UndeployOff),
        ("force", Power::UndeployOff),
        ("default", Power::UndeployOff),
        ("shutdown", Power::UndeployShutdown),
        ("suspend", Power::UndeploySuspend),
    ];
    params.read(&[], |children| {
        children.optional("UndeployPowerAction").map_or(Ok(Power::UndeployOff), |action| action.choice(&ACTIONS))
    })
}
