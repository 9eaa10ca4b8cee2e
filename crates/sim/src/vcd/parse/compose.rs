//! The requests that make a vApp, or change what it is made of.

use uuid::Uuid;

use super::element::{Children, Element};
use super::metadata::product_section;
use super::networks::networks;
use super::vapp::{lease, startup};
use super::vm::{self, Baseline, entity_name};
use crate::ids::Ids;
use crate::vcd::Surroundings;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{
    Inventory, Lease, Metadata, NewVm, Origin, Power, Properties, Site, Startup, Template, Vapp, VappNetwork, Vm,
    VmChange,
};
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::world::Server;

#[derive(Default)]
pub(crate) struct Composition {
    pub name: Option<String>,
    pub description: Option<String>,
    /// The vApp or template that the whole vApp is a copy of, with its metadata.
    pub origin: Option<(Origin, Metadata)>,
    pub networks: Option<Vec<VappNetwork>>,
    pub lease: Option<Lease>,
    pub properties: Option<Properties>,
    pub startup: Vec<(String, Startup)>,
    pub added: Vec<NewVm>,
    pub deleted: Vec<Uuid>,
    pub reconfigured: Vec<(Uuid, VmChange)>,
    /// The vApps that it copies from, which are busy meanwhile.
    pub sources: Vec<Uuid>,
    pub deletes_source: bool,
    /// What to do with the VMs afterwards.
    pub power: Option<Power>,
}

/// Reads what `params` asks of `vapp`, which is a blank one except in a recompose.
pub(crate) fn composition(params: Element, vapp: &Vapp, around: Surroundings, ids: &mut Ids) -> Result<Composition> {
    let Surroundings { site, server, inventory } = around;
    let mut reader =
        Reader { vapp, site, server, inventory, ids, needs_consent: None, composition: Composition::default() };
    reader.composition.name = params.attribute("name").map(entity_name).transpose()?;
    let consents = if vapp.hidden {
        params.read(&["name", "powerOn"], |children| reader.standalone_vm(params, children))?
    } else {
        params.read(&["name", "deploy", "powerOn", "linkedClone"], |children| reader.params(params, children))?
    };
    match reader.needs_consent {
        Some(Template { listing, .. }) if !consents => Err(ApiError::bad_request(format!(
            "The vApp template \"{}\" has a EULA that was not accepted (AllEULAsAccepted).",
            listing.name
        ))),
        _ => Ok(reader.composition),
    }
}

pub(super) struct Reader<'a> {
    pub vapp: &'a Vapp,
    pub site: &'a Site,
    pub server: &'a Server,
    pub inventory: &'a Inventory,
    pub ids: &'a mut Ids,
    /// A source that has a licence agreement.
    pub needs_consent: Option<&'a Template>,
    pub composition: Composition,
}

impl<'a> Reader<'a> {
    /// Tells whether the request accepts licence agreements.
    fn params(&mut self, params: Element, children: &mut Children) -> Result<bool> {
        let unless_denied = |name| params.flag_attribute(name).map(|flag| flag.unwrap_or(true));
        let deploy = unless_denied("deploy")?.then_some(Power::Deploy);
        self.composition.power = unless_denied("powerOn")?.then_some(Power::On).or(deploy);

        self.composition.description = children.text("Description")?;
        children.unmodelled("VAppParent")?;
        if let Some(sections) = children.optional("InstantiationParams") {
            sections.read(&[], |children| self.vapp_sections(children))?;
        }
        match params.name() {
            "CloneVAppParams" => return self.whole_copy(Kind::Vapp, children).map(|()| false),
            "InstantiateVAppTemplateParams" => self.whole_copy(Kind::Template, children)?,
            _ => {
                children.many("SourcedItem").into_iter().try_for_each(|item| self.sourced_item(item))?;
                children.many("CreateItem").into_iter().try_for_each(|item| self.empty_vm(item))?;
            }
        }
        let consents = children.flag("AllEULAsAccepted")? == Some(true);
        if params.is("RecomposeVAppParams") {
            self.existing_items(children)?;
            // The official client adds an empty VM with neither attribute, and counts on it staying off.
            let Composition { added, deleted, reconfigured, .. } = &self.composition;
            let only_creates =
                deleted.is_empty() && reconfigured.is_empty() && added.iter().all(|new| new.vm.origin.is_none());
            if only_creates && params.attribute("powerOn").or(params.attribute("deploy")).is_none() {
                self.composition.power = None;
            }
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
        let composition = &mut self.composition;
        while let Some(section) = children.one_of(&SECTIONS) {
            match section.name() {
                "NetworkConfigSection" => {
                    composition.networks = Some(networks(section, self.vapp, self.site, self.ids)?);
                }
                "LeaseSettingsSection" => composition.lease = Some(lease(section)?),
                "StartupSection" => composition.startup = startup(section)?,
                "ProductSection" => {
                    composition.properties =
                        Some(product_section(section)?).filter(|_| self.server.inline_product_section);
                }
                _ => return Err(ApiError::not_simulated(section.place())),
            }
        }
        Ok(())
    }

    /// `CreateVmParams` or `InstantiateVmTemplateParams`. Tells whether it accepts licence agreements.
    fn standalone_vm(&mut self, params: Element, children: &mut Children) -> Result<bool> {
        self.composition.power = (params.flag_attribute("powerOn")? == Some(true)).then_some(Power::On);
        let description = children.text("Description")?;
        let is_empty = params.is("CreateVmParams");
        if is_empty {
            self.empty_vm(children.required("CreateVm")?)?;
        } else {
            self.standalone_item(children.required("SourcedVmTemplateItem")?)?;
        }
        let NewVm { mut vm, mut change } = self.composition.added.remove(0);
        let baseline = self.baseline(&vm);
        let mut consents = false;
        if is_empty {
            change.media =
                children.optional("Media").map(|media| baseline.medium(media)).transpose()?.map(Some).or(change.media);
        } else {
            consents = children.flag("AllEULAsAccepted")? == Some(true);
            baseline.compute_policy(children, &mut change)?;
        }
        vm.name = entity_name(params.required_attribute("name")?)?;
        vm.description = description.unwrap_or(vm.description);
        self.composition.name = Some(format!("{}-{}", vm.name, self.vapp.id));
        self.composition.added.push(NewVm { vm, change });
        Ok(consents)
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

    pub(super) fn baseline<'v>(&self, vm: &'v Vm) -> Baseline<'v>
    where
        'a: 'v,
    {
        Baseline { site: self.site, server: self.server, vdc: &self.vapp.vdc, vm }
    }
}
