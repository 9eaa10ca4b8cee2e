//! `ComposeVAppParams` and `RecomposeVAppParams`.

use uuid::Uuid;

use super::element::{Children, Element};
use super::vapp::{lease, networks};
use super::vm::{self, Baseline, capabilities, entity_name, sections};
use crate::vcd::Ids;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Lease, NewVm, Power, Site, Template, Vapp, VappNetwork, Vm, VmChange};
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::world::Server;

#[derive(Default)]
pub(crate) struct Composition {
    pub name: Option<String>,
    pub description: Option<String>,
    pub networks: Option<Vec<VappNetwork>>,
    pub lease: Option<Lease>,
    pub added: Vec<NewVm>,
    pub deleted: Vec<Uuid>,
    pub reconfigured: Vec<(Uuid, VmChange)>,
    /// What to do with the VMs afterwards.
    pub power: Option<Power>,
}

/// Reads what `params` asks of `vapp`, which for a compose is a blank one.
pub(crate) fn composition(
    params: Element,
    vapp: &Vapp,
    site: &Site,
    server: &Server,
    ids: &mut Ids,
) -> Result<Composition> {
    let mut reader = Reader { vapp, site, server, ids, needs_consent: None, composition: Composition::default() };
    let consents =
        params.read(&["name", "deploy", "powerOn", "linkedClone"], |children| reader.params(params, children))?;
    match reader.needs_consent {
        Some(Template { name, .. }) if !consents => Err(ApiError::bad_request(format!(
            "The vApp template \"{name}\" has a EULA that was not accepted (AllEULAsAccepted)."
        ))),
        _ => Ok(reader.composition),
    }
}

struct Reader<'a> {
    vapp: &'a Vapp,
    site: &'a Site,
    server: &'a Server,
    ids: &'a mut Ids,
    /// A source that has a licence agreement.
    needs_consent: Option<&'a Template>,
    composition: Composition,
}

impl<'a> Reader<'a> {
    /// Tells whether the request accepts licence agreements.
    fn params(&mut self, params: Element, children: &mut Children) -> Result<bool> {
        let unless_denied = |name| params.flag_attribute(name).map(|flag| flag.unwrap_or(true));
        let deploy = unless_denied("deploy")?.then_some(Power::Deploy);
        self.composition.power = unless_denied("powerOn")?.then_some(Power::On).or(deploy);
        self.composition.name = params.attribute("name").map(entity_name).transpose()?;

        self.composition.description = children.text("Description")?;
        children.unmodelled("VAppParent")?;
        if let Some(sections) = children.optional("InstantiationParams") {
            sections.read(&[], |children| self.vapp_sections(children))?;
        }
        for item in children.many("SourcedItem") {
            let new = item.read(&["sourceDelete"], |children| self.sourced_item(item, children))?;
            self.composition.added.push(new);
        }
        children.unmodelled("CreateItem")?;
        let consents = children.flag("AllEULAsAccepted")? == Some(true);
        if params.is("RecomposeVAppParams") {
            self.existing_items(children)?;
        }
        Ok(consents)
    }

    fn vapp_sections(&mut self, children: &mut Children) -> Result<()> {
        const SECTIONS: [&str; 5] = [
            "NetworkConfigSection",
            "LeaseSettingsSection",
            "ovf:StartupSection",
            "CustomizationSection",
            "ovf:ProductSection",
        ];
        while let Some(section) = children.one_of(&SECTIONS) {
            match section.name() {
                "NetworkConfigSection" => {
                    self.composition.networks = Some(networks(section, self.vapp, self.site, self.ids)?);
                }
                "LeaseSettingsSection" => self.composition.lease = Some(lease(section)?),
                _ => return Err(ApiError::not_simulated(section.place())),
            }
        }
        Ok(())
    }

    fn sourced_item(&mut self, item: Element, children: &mut Children) -> Result<NewVm> {
        if item.flag_attribute("sourceDelete")? == Some(true) {
            return Err(ApiError::not_simulated("sourceDelete in SourcedItem"));
        }
        let source = children.required("Source")?;
        let original = self.source(source.reference()?)?;
        let baseline = self.baseline(original);
        let mut vm = original.copy(self.ids.fresh());

        let mut name = source.attribute("name").map(str::to_owned);
        if let Some(general) = children.optional("VmGeneralParams") {
            general.read(&[], |children| {
                name = children.text("Name")?.or(name.take());
                vm.description = children.text("Description")?.unwrap_or_default();
                vm.needs_customization = children.flag("NeedsCustomization")?.unwrap_or(true);
                children.flag("RegenerateBiosUuid")
            })?;
        }
        vm.name = entity_name(&name.unwrap_or(vm.name))?;
        vm.local_id = children.text("VAppScopedLocalId")?.unwrap_or(vm.local_id);

        let mut change = match children.optional("InstantiationParams") {
            Some(params) => {
                params.read(&[], |children| sections(children, baseline, self.server.inline_spec_section))?
            }
            None => VmChange::default(),
        };
        let assignments = children.many("NetworkAssignment").into_iter().map(assignment).collect::<Result<Vec<_>>>()?;
        for nic in change.nics.iter_mut().flat_map(|request| &mut request.nics) {
            if let Some((_, outer)) = assignments.iter().find(|(inner, _)| *inner == nic.network) {
                (*outer).clone_into(&mut nic.network);
            }
            // Real servers ignore a MAC address here, and the hot-add flags below.
            nic.mac = None;
        }
        baseline.storage_profile(children)?;
        baseline.compute_policy(children)?;
        children.unmodelled("LocalityParams")?;
        children.optional("VmCapabilities").map(capabilities).transpose()?;
        Ok(NewVm { vm, change })
    }

    fn source(&mut self, source: Ref) -> Result<&'a Vm> {
        if source.kind != Kind::TemplateVm {
            return Err(ApiError::not_simulated("a Source that is not a VM of a vApp template"));
        }
        let (template, vm) = self.site.template_vm(source.id)?;
        if template.eula.is_some() {
            self.needs_consent = Some(template);
        }
        Ok(vm)
    }

    fn existing_items(&mut self, children: &mut Children) -> Result<()> {
        for item in children.many("DeleteItem") {
            let id = self.member(Some(item.reference()?))?.id;
            if self.composition.deleted.contains(&id) {
                return Err(ApiError::bad_request(format!("The VM {id} is in two DeleteItems.")));
            }
            self.composition.deleted.push(id);
        }
        for item in children.many("ReconfigureItem") {
            let target = self.member(Ref::from_href(item.required_attribute("href")?))?;
            self.composition.reconfigured.push((target.id, vm::vm(item, self.baseline(target))?));
        }
        Ok(())
    }

    fn member(&self, item: Option<Ref>) -> Result<&'a Vm> {
        let item = item
            .filter(|item| item.kind == Kind::Vm)
            .ok_or_else(|| ApiError::bad_request("The href of an item is not that of a VM."))?;
        self.vapp.vms.iter().find(|vm| vm.id == item.id).ok_or_else(|| ApiError::missing(item))
    }

    fn baseline(&self, vm: &'a Vm) -> Baseline<'a> {
        Baseline { site: self.site, vdc: &self.vapp.vdc, vm }
    }
}

/// The network's name in the source, and in the vApp.
fn assignment(element: Element<'_>) -> Result<(&str, &str)> {
    element.read(&["innerNetwork", "containerNetwork"], |_| {
        Ok((element.required_attribute("innerNetwork")?, element.required_attribute("containerNetwork")?))
    })
}
