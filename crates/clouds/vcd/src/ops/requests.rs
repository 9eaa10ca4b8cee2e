//! The requests that act on a whole vApp, or alike on a vApp and a VM.

use crate::Vapp;
use crate::api::Change;
use crate::xml::Element;

/// `deploy` and `powerOn` default to true, so both are always sent.
pub(super) fn composition(root: &'static str, name: &str, description: &str) -> Element {
    Element::new(root)
        .attribute("name", name)
        .attribute("deploy", false)
        .attribute("powerOn", false)
        .leaf("Description", description)
}

/// The sections that a new vApp starts with, if there are any.
pub(super) fn instantiation(sections: impl IntoIterator<Item = Element>) -> Option<Element> {
    Some(Element::new("InstantiationParams").children(sections)).filter(Element::has_children)
}

/// A recompose also sets the vApp's name and description, so they travel with every one.
pub(super) fn recompose(vapp: &Vapp, description: &str, items: impl IntoIterator<Item = Element>) -> Change {
    let body = composition("RecomposeVAppParams", &vapp.name, description).children(items);
    Change::post(format!("{}/action/recomposeVApp", vapp.id.path())).body("recomposeVAppParams", body)
}

pub(super) fn power_on(path: &str) -> Change {
    Change::post(format!("{path}/power/action/powerOn"))
}

/// Starts an undeployed VM, and runs guest customization even if it has run before.
pub(super) fn deploy_and_customize(path: &str) -> Change {
    let body = Element::new("DeployVAppParams").attribute("powerOn", true).attribute("forceCustomization", true);
    Change::post(format!("{path}/action/deploy")).body("deployVAppParams", body)
}

/// Powers off and releases the host's resources. It does not ask the guest, which may have no tools to answer with.
pub(super) fn undeploy(path: &str) -> Change {
    let body = Element::new("UndeployVAppParams").leaf("UndeployPowerAction", "powerOff");
    Change::post(format!("{path}/action/undeploy")).body("undeployVAppParams", body)
}

pub(super) fn discard_suspended_state(path: &str) -> Change {
    Change::post(format!("{path}/action/discardSuspendedState"))
}
