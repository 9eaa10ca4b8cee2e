//! How a new VM goes into a creating request, with all of its wish that such a request can carry.

use std::collections::BTreeSet;

use super::target::Target;
use super::{NewVm, cores_for};
use crate::model::SourceVm;
use crate::xml::{Element, Vcloud};
use crate::{Client, Error, Hardware, Nics, Result, Subject, VappId, VappName};

#[derive(Debug)]
pub(in crate::ops) struct Recipe {
    pub(in crate::ops) name: String,
    pub(in crate::ops) target: Target,
    /// `None` for an empty VM.
    pub(in crate::ops) source: Option<SourceVm>,
    pub(in crate::ops) accept_eulas: bool,
    /// The vApp of a VM that is copied.
    pub(in crate::ops) live_vapp: Option<VappId>,
    pub(super) grown_disks: Vec<Element>,
    /// Those of the source, where the wish names CPUs but no cores.
    pub(super) source_cores: Option<i64>,
}

impl Client {
    pub(in crate::ops) async fn recipe(&self, place: &VappName, new: NewVm) -> Result<Recipe> {
        let origin = self.origin(place, &new.source).await?;
        let target = self.target(place, new.wish).await?;
        let wish = &target.wish;
        let mut grown_disks = Vec::new();
        match (&origin.vm, &origin.template) {
            (None, _) => {
                let needed = [
                    ("os_type", wish.os_type.is_none()),
                    ("hardware_version", wish.hardware_version.is_none()),
                    ("memory", wish.memory_mb.is_none()),
                ];
                if let Some((name, _)) = needed.into_iter().find(|(_, is_missing)| *is_missing) {
                    return Err(Error::invalid(
                        Subject::Argument(name),
                        format!("a VM with no template to copy is made empty, and then needs {name}"),
                    ));
                }
            }
            // A linked clone's disks can grow only after it is consolidated.
            (Some(vm), Some(template)) if !wish.disks.is_empty() && !wish.consolidate => {
                let descriptor = self.descriptor(template).await?;
                let disks = descriptor.disks.iter().filter(|disk| disk.vm == vm.name);
                grown_disks.extend(
                    disks.filter_map(|disk| {
                        disk.grown_to(wish.disks.iter().find(|wish| wish.slot == disk.slot)?.size_mb)
                    }),
                );
            }
            _ => {}
        }
        let source_cores = match (&origin.vm, &origin.template) {
            _ if wish.cpus.is_none() || wish.cores_per_socket.is_some() => None,
            (Some(vm), Some(template)) => self.descriptor(template).await?.cores_per_socket.get(&vm.name).copied(),
            _ => origin.live_cores,
        };
        Ok(Recipe {
            name: new.name,
            target,
            source: origin.vm,
            accept_eulas: new.accept_eulas,
            live_vapp: origin.live_vapp,
            grown_disks,
            source_cores,
        })
    }
}

/// The items of a compose or recompose, in the order that the server enforces.
pub(in crate::ops) fn items(recipes: &[(&Recipe, &str)]) -> Vec<Element> {
    let sourced =
        recipes.iter().filter_map(|(recipe, nonce)| Some(recipe.sourced_item(recipe.source.as_ref()?, nonce)));
    let empty = recipes.iter().filter(|(recipe, _)| recipe.source.is_none());
    let created = empty.map(|(recipe, nonce)| recipe.empty_vm("CreateItem", Some(nonce)).children(recipe.media()));
    let accepts = recipes.iter().all(|(recipe, _)| recipe.accept_eulas);
    sourced.chain(created).chain([Element::new("AllEULAsAccepted").text(accepts)]).collect()
}

pub(in crate::ops) fn live_vapps<'a>(recipes: impl IntoIterator<Item = &'a Recipe>) -> BTreeSet<VappId> {
    recipes.into_iter().filter_map(|recipe| recipe.live_vapp).collect()
}

impl Recipe {
    /// Empty for a VM that is no copy.
    pub(super) fn source_href(&self) -> String {
        self.source.as_ref().map(|source| source.href.clone()).unwrap_or_default()
    }

    /// The body that makes a standalone VM, with the action and media type that take it.
    pub(super) fn standalone(&self) -> (&'static str, &'static str, Element) {
        let params = |root| {
            Element::new(root)
                .attribute("name", &self.name)
                .attribute("powerOn", false)
                .optional_leaf("Description", self.target.wish.description.as_ref())
        };
        let Some(source) = &self.source else {
            return (
                "createVm",
                "CreateVmParams",
                params("CreateVmParams").child(self.empty_vm("CreateVm", None)).children(self.media()),
            );
        };
        let item = Element::new("SourcedVmTemplateItem")
            .child(Element::reference("Source", &source.href))
            .child(self.general())
            .children(self.sections("VmTemplateInstantiationParams", source))
            .children(self.storage_profile());
        let body = params("InstantiateVmTemplateParams")
            .child(item)
            .leaf("AllEULAsAccepted", self.accept_eulas)
            .children(self.policy());
        ("instantiateVmTemplate", "instantiateVmTemplateParams", body)
    }

    fn sourced_item(&self, source: &SourceVm, nonce: &str) -> Element {
        Element::new("SourcedItem")
            .child(Element::reference("Source", &source.href).attribute("name", &self.name))
            .child(self.general())
            .leaf("VAppScopedLocalId", nonce)
            .children(
                [self.sections("InstantiationParams", source), self.storage_profile(), self.policy()]
                    .into_iter()
                    .flatten(),
            )
    }

    fn general(&self) -> Element {
        Element::new("VmGeneralParams")
            .leaf("Name", &self.name)
            .optional_leaf("Description", self.target.wish.description.as_ref())
    }

    fn sections(&self, name: &'static str, source: &SourceVm) -> Option<Element> {
        let wish = &self.target.wish;
        // CPUs that do not fill the source's sockets would fail the task.
        let fewer_cores = wish.cpus.zip(self.source_cores).map(|(cpus, cores)| cores_for(cpus, cores));
        let cores = wish.cores_per_socket.or(fewer_cores).filter(|cores| Some(*cores) != self.source_cores);
        let hardware = Hardware::inline_section(wish.cpus, cores, wish.memory_mb, self.grown_disks.clone());
        let customizes = !source.customization.short_of(&wish.customization).is_empty();
        let customization = customizes.then(|| source.customization.with(&wish.customization).to_element());
        Some(Element::new(name).children([hardware, self.nics(), customization].into_iter().flatten()))
            .filter(Element::has_children)
    }

    fn empty_vm(&self, element: &'static str, nonce: Option<&str>) -> Element {
        let wish = &self.target.wish;
        let spec = Element::section("VmSpecSection")
            .attribute("Modified", true)
            .optional_leaf("OsType", wish.os_type.as_ref())
            .optional_leaf("Firmware", wish.firmware.as_ref())
            .leaf("NumCpus", wish.cpus.or(wish.cores_per_socket).unwrap_or(1))
            .leaf("NumCoresPerSocket", wish.cores_per_socket.unwrap_or(1))
            .child(Element::new("MemoryResourceMb").optional_leaf("Configured", wish.memory_mb))
            .child(Element::new("DiskSection"))
            .optional_leaf("HardwareVersion", wish.hardware_version.as_ref())
            .leaf(
                "VirtualCpuType",
                if wish.os_type.as_ref().is_some_and(|os| os.contains("64")) { "VM64" } else { "VM32" },
            );
        Element::new(element)
            .attribute("name", &self.name)
            .optional_leaf("Description", wish.description.as_ref())
            .children([Some(wish.customization.to_element()), self.nics(), Some(spec)].into_iter().flatten())
            .optional_leaf("VAppScopedLocalId", nonce)
            .children([self.storage_profile(), self.policy()].into_iter().flatten())
    }

    fn nics(&self) -> Option<Element> {
        self.target.wish.nics_over(&Nics::default()).map(|nics| nics.to_element())
    }

    fn storage_profile(&self) -> Option<Element> {
        self.target.wish.storage_profile.as_ref().map(|name| self.target.storage_profile(name))
    }

    fn policy(&self) -> Option<Element> {
        let wish = &self.target.wish;
        self.target.compute_policy(
            wish.sizing_policy.as_deref().unwrap_or_default(),
            wish.placement_policy.as_deref().unwrap_or_default(),
        )
    }

    fn media(&self) -> Option<Element> {
        self.target.media.map(|id| self.target.reference("Media", &id.path()))
    }
}
