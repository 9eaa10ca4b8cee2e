//! A vApp's own sections, and the parameters of deploy and undeploy.

use super::element::{Children, Element};
use super::vm::entity_name;
use crate::vcd::Ids;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Lease, NO_NETWORK, OrgNetwork, Power, Site, Vapp, VappNetwork};

/// All the networks that the vApp is to have. One that keeps its name keeps its id.
pub(crate) fn networks(section: Element, vapp: &Vapp, site: &Site, ids: &mut Ids) -> Result<Vec<VappNetwork>> {
    let configs = section.read_section(|children| {
        children.skip_links();
        Ok(children.many("NetworkConfig"))
    })?;
    let mut networks = Vec::<VappNetwork>::new();
    for config in configs {
        let name = entity_name(config.required_attribute("networkName")?)?;
        if name == NO_NETWORK || networks.iter().any(|network| network.name == name) {
            return Err(ApiError::duplicate_name(format!("There is already a network named \"{name}\" in the vApp.")));
        }
        networks.push(config.read(&["networkName", "href", "type"], |children| {
            children.skip_links();
            let description = children.text("Description")?.unwrap_or_default();
            let (parent, fenced, retain_addresses) = configuration(children.required("Configuration")?, vapp, site)?;
            children.flag("IsDeployed")?;
            let id = vapp.network(&name).map_or_else(|| ids.fresh(), |network| network.id);
            Ok(VappNetwork { id, name, description, parent, fenced, retain_addresses })
        })?);
    }
    Ok(networks)
}

/// The parent network, whether it is fenced, and whether it retains addresses.
fn configuration(element: Element, vapp: &Vapp, site: &Site) -> Result<(OrgNetwork, bool, bool)> {
    element.read(&[], |children| {
        children.fixed("BackwardCompatibilityMode", false)?;
        children.optional("IpScopes").map(inherited_scopes).transpose()?;
        let parent = children.optional("ParentNetwork").map(Element::reference).transpose()?;
        let modes = [("bridged", Some(false)), ("natRouted", Some(true)), ("isolated", None)];
        let fenced = children
            .required("FenceMode")?
            .choice(&modes)?
            .ok_or_else(|| ApiError::not_simulated("the FenceMode isolated"))?;
        let retain = children.flag("RetainNetInfoAcrossDeployments")?.unwrap_or(false);
        for name in ["Features", "SyslogServerSettings", "RouterInfo"] {
            children.unmodelled(name)?;
        }
        for name in ["AdvancedNetworkingEnabled", "SubInterface", "DistributedInterface", "GuestVlanAllowed"] {
            children.fixed(name, false)?;
        }

        let parent =
            parent.ok_or_else(|| ApiError::bad_request("A bridged or routed network needs a ParentNetwork."))?;
        let parent = site.network(parent.id)?;
        if parent.vdc.id != vapp.vdc.id {
            let (network, vdc) = (&parent.name, &vapp.vdc.name);
            return Err(ApiError::bad_request(format!("The ParentNetwork \"{network}\" is not in VDC \"{vdc}\".")));
        }
        Ok((parent.clone(), fenced, retain))
    })
}

/// An inherited scope is the parent's, whatever else it says.
fn inherited_scopes(scopes: Element) -> Result<()> {
    let scope = |children: &mut Children| {
        if !children.required("IsInherited")?.flag()? {
            return Err(ApiError::not_simulated("a vApp network with an IpScope of its own"));
        }
        children.skip(&["Gateway", "Netmask", "SubnetPrefixLength", "Dns1", "Dns2", "DnsSuffix", "IsEnabled"]);
        children.skip(&["IpRanges", "AllocatedIpAddresses", "SubAllocations"]);
        Ok(())
    };
    scopes.read(&[], |children| children.many("IpScope").into_iter().try_for_each(|element| element.read(&[], scope)))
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
