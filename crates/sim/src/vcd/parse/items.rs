//! The VMs that a request adds: copies of one VM, of a whole vApp or template, and empty ones.

use std::collections::BTreeMap;

use super::compose::Reader;
use super::disks::storage_profile;
use super::element::{Children, Element};
use super::vm::{self, Route, capabilities, entity_name, sections};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Metadata, NewVm, Origin, Phase, Properties, Startup, Template, VappNetwork, Vm, VmChange};
use crate::vcd::refs::{Kind, Ref};

/// A vApp or vApp template to copy.
struct Whole<'a> {
    name: &'a str,
    networks: &'a [VappNetwork],
    vms: &'a [Vm],
    metadata: &'a Metadata,
    properties: Option<&'a Properties>,
}

/// The name in the vApp for each network name in the source.
type Assignments<'e> = BTreeMap<&'e str, &'e str>;

impl<'a> Reader<'a> {
    /// The `Source` of an instantiate or clone, and the items that adjust its VMs.
    pub(super) fn whole_copy(&mut self, kind: Kind, children: &mut Children) -> Result<()> {
        let entity = kind.of(children.required("Source")?.reference_to(kind)?);
        let source = self.whole(entity)?;
        self.composition.deletes_source = children.flag("IsSourceDelete")? == Some(true);
        if self.composition.deletes_source && kind == Kind::Template {
            return Err(ApiError::not_simulated("IsSourceDelete for a vApp template"));
        }
        children.unmodelled("SourcedVmInstantiationParams")?;

        let mut adjusted = BTreeMap::new();
        for item in children.many("SourcedItem") {
            read_item(item, |reference, children| {
                let id = reference.reference()?.id;
                let original = source.vms.iter().find(|vm| vm.id == id && !adjusted.contains_key(&id));
                let original = original.ok_or_else(|| {
                    ApiError::bad_request(format!(
                        "The SourcedItem {id} is repeated, or is not a VM of \"{}\".",
                        source.name
                    ))
                })?;
                adjusted.insert(id, self.adjusted_copy(original, reference.attribute("name"), children)?);
                Ok(())
            })?;
        }
        for original in source.vms {
            let new = adjusted.remove(&original.id).unwrap_or_else(|| self.plain_copy(original, &Assignments::new()));
            self.composition.added.push(new);
        }
        if self.composition.networks.is_none() || self.server.instantiate_keeps_networks {
            self.adopt_networks(&source, &Assignments::new());
        }
        let composition = &mut self.composition;
        composition.properties = composition.properties.take().or(source.properties.cloned());
        composition.origin = Some((Origin { entity, name: source.name.to_owned() }, source.metadata.clone()));
        Ok(())
    }

    /// An item of a compose or recompose.
    pub(super) fn sourced_item(&mut self, item: Element) -> Result<()> {
        read_item(item, |reference, children| {
            let entity = reference.reference()?;
            if matches!(entity.kind, Kind::Template | Kind::Vapp) {
                return self.whole_item(entity, children);
            }
            let original = self.single(entity)?;
            let mut new = self.adjusted_copy(original, reference.attribute("name"), children)?;
            new.vm.startup = Startup::default();
            self.composition.added.push(new);
            Ok(())
        })
    }

    fn whole_item(&mut self, entity: Ref, children: &mut Children) -> Result<()> {
        let source = self.whole(entity)?;
        for name in ["VmGeneralParams", "VAppScopedLocalId", "InstantiationParams"] {
            children.unmodelled(name)?;
        }
        let assignments = assignments(children)?;
        for original in source.vms {
            original.check_off("copy it")?;
            let new = self.plain_copy(original, &assignments);
            self.composition.added.push(new);
        }
        self.adopt_networks(&source, &assignments);
        Ok(())
    }

    pub(super) fn standalone_item(&mut self, item: Element) -> Result<()> {
        item.read(&[], |children| {
            let original = self.single(children.required("Source")?.reference()?)?;
            let mut vm = Vm { startup: Startup::default(), ..original.copy(self.ids.fresh(), &self.vapp.vdc) };
            general_params(children, &mut vm)?;
            let mut change = self.inline_sections(children.optional("VmTemplateInstantiationParams"), &vm)?;
            rewire(&mut change, &vm, &Assignments::new());
            change.storage_profile = storage_profile(children, &self.vapp.vdc)?;
            ignored_tail(children)?;
            self.composition.added.push(NewVm { vm, change });
            Ok(())
        })
    }

    /// A `CreateItem` or `CreateVm`.
    pub(super) fn empty_vm(&mut self, item: Element) -> Result<()> {
        let mut vm = Vm::empty(self.ids.fresh());
        let mut change = vm::vm(item, self.baseline(&vm))?;
        (vm.name, vm.description) =
            (change.name.take().unwrap_or_default(), change.description.take().unwrap_or_default());
        if change.os_type.is_none() || change.version.is_none() {
            let name = &vm.name;
            return Err(ApiError::bad_request(format!(
                "The empty VM \"{name}\" needs a Modified VmSpecSection with an OsType."
            )));
        }
        change.hot_add = None;
        rewire(&mut change, &vm, &Assignments::new());
        self.composition.added.push(NewVm { vm, change });
        Ok(())
    }

    fn adjusted_copy(&mut self, original: &Vm, name: Option<&str>, children: &mut Children) -> Result<NewVm> {
        let mut vm = original.copy(self.ids.fresh(), &self.vapp.vdc);
        vm.name = name.map_or(vm.name, str::to_owned);
        general_params(children, &mut vm)?;
        entity_name(&vm.name)?;
        vm.local_id = children.text("VAppScopedLocalId")?.unwrap_or(vm.local_id);
        let mut change = self.inline_sections(children.optional("InstantiationParams"), &vm)?;
        rewire(&mut change, &vm, &assignments(children)?);
        change.storage_profile = storage_profile(children, &self.vapp.vdc)?;
        self.baseline(&vm).compute_policy(children, &mut change)?;
        ignored_tail(children)?;
        vm.check_state_allows(&change)?;
        Ok(NewVm { vm, change })
    }

    fn plain_copy(&mut self, original: &Vm, assignments: &Assignments) -> NewVm {
        let (vm, mut change) = (original.copy(self.ids.fresh(), &self.vapp.vdc), VmChange::default());
        rewire(&mut change, &vm, assignments);
        NewVm { vm, change }
    }

    fn inline_sections(&self, params: Option<Element>, vm: &Vm) -> Result<VmChange> {
        let read = |children: &mut Children| sections(children, self.baseline(vm), Route::Inline);
        Ok(params.map(|params| params.read(&[], read)).transpose()?.unwrap_or_default())
    }

    /// Gives the vApp those networks of the source that are neither assigned nor there already.
    fn adopt_networks(&mut self, source: &Whole, assignments: &Assignments) {
        for network in source.networks.iter().filter(|network| !assignments.contains_key(network.name.as_str())) {
            let present = self.composition.networks.as_ref().unwrap_or(&self.vapp.networks);
            if present.iter().all(|other| other.name != network.name) {
                let copy = VappNetwork { id: self.ids.fresh(), ..network.clone() };
                self.composition.networks.get_or_insert_with(|| self.vapp.networks.clone()).push(copy);
            }
        }
    }

    fn single(&mut self, source: Ref) -> Result<&'a Vm> {
        match source.kind {
            Kind::TemplateVm => {
                let (template, vm) = self.site.template_vm(source.id)?;
                self.note_licence(template);
                Ok(vm)
            }
            Kind::Vm => {
                let (vapp, vm) = self.inventory.vm(source.id)?;
                vm.check_off("copy it")?;
                vm.check_copyable()?;
                self.composition.sources.push(vapp.id);
                Ok(vm)
            }
            _ => Err(ApiError::bad_request(format!("The Source {} is not a VM.", source.urn()))),
        }
    }

    fn whole(&mut self, source: Ref) -> Result<Whole<'a>> {
        if source.kind == Kind::Template {
            let template @ Template { listing, networks, vms, .. } = self.site.template(source.id)?;
            self.note_licence(template);
            return Ok(Whole { name: &listing.name, networks, vms, metadata: &listing.metadata, properties: None });
        }
        let vapp = self.inventory.vapp(source.id)?;
        if vapp.phase == Phase::Failed || vapp.hidden {
            return Err(ApiError::wrong_state(format_args!("since vApp \"{}\" cannot be copied", vapp.name)));
        }
        vapp.vms.iter().try_for_each(Vm::check_copyable)?;
        self.composition.sources.push(vapp.id);
        let properties = Some(&vapp.properties);
        Ok(Whole { name: &vapp.name, networks: &vapp.networks, vms: &vapp.vms, metadata: &vapp.metadata, properties })
    }

    fn note_licence(&mut self, template: &'a Template) {
        if template.eula.is_some() {
            self.needs_consent = Some(template);
        }
    }
}

/// Passes the `Source` of a `SourcedItem`, and the children after it, to `read`.
fn read_item(item: Element, read: impl FnOnce(Element, &mut Children) -> Result<()>) -> Result<()> {
    if item.flag_attribute("sourceDelete")? == Some(true) {
        return Err(ApiError::not_simulated("sourceDelete in SourcedItem"));
    }
    item.read(&["sourceDelete"], |children| read(children.required("Source")?, children))
}

fn general_params(children: &mut Children, vm: &mut Vm) -> Result<()> {
    let Some(general) = children.optional("VmGeneralParams") else { return Ok(()) };
    general.read(&[], |children| {
        if let Some(name) = children.text("Name")? {
            vm.name = name;
        }
        vm.description = children.text("Description")?.unwrap_or_default();
        vm.needs_customization = children.flag("NeedsCustomization")?.unwrap_or(true);
        children.flag("RegenerateBiosUuid").map(drop)
    })
}

fn assignments<'e>(children: &mut Children<'e>) -> Result<Assignments<'e>> {
    let assignment = |element: Element<'e>| {
        element.read(&["innerNetwork", "containerNetwork"], |_| {
            Ok((element.required_attribute("innerNetwork")?, element.required_attribute("containerNetwork")?))
        })
    };
    children.many("NetworkAssignment").into_iter().map(assignment).collect()
}

/// Settles the NICs of a new VM: those asked for or else its source's, on their assigned networks.
fn rewire(change: &mut VmChange, vm: &Vm, assignments: &Assignments) {
    for nic in &mut change.nics.get_or_insert_with(|| vm.nics_request()).nics {
        if let Some(outer) = assignments.get(nic.network.as_str()) {
            (*outer).clone_into(&mut nic.network);
        }
        // Real servers ignore a MAC address here.
        nic.mac = None;
    }
}

/// The end of an item. Real servers ignore the hot-add flags here.
fn ignored_tail(children: &mut Children) -> Result<()> {
    children.unmodelled("LocalityParams")?;
    children.optional("VmCapabilities").map(capabilities).transpose().map(drop)
}
