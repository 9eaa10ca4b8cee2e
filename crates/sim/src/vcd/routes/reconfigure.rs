//! Changes to one VM.

use uuid::Uuid;

use super::Call;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Disk, Properties, Step, VmChange};
use crate::vcd::parse::{self, Baseline};
use crate::vcd::refs::{Kind, Media};

impl Call<'_, '_> {
    pub(super) fn change_vm(&mut self, method: &str, id: Uuid, part: &str) -> Result<Order> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        let baseline = Baseline { site: &self.vcd.site, server: &self.vcd.server, vdc: &vapp.vdc, vm };
        let (mut change, mut operation) = (VmChange::default(), Operation::UpdateVm);
        match (method, part) {
            ("POST", "action/reconfigureVm") => {
                change = self.body(Kind::Vm.media(), "Vm", |body| parse::vm(body, baseline))?;
            }
            ("PUT", "networkConnectionSection") => {
                change.nics = Some(self.body(Media::NICS, "NetworkConnectionSection", parse::nics)?);
            }
            ("PUT", "vmCapabilities") => {
                change.hot_add = Some(self.body(Media::CAPABILITIES, "VmCapabilities", parse::capabilities)?);
            }
            ("PUT", "guestCustomizationSection") => {
                let settings = self.body(Media::CUSTOMIZATION, "GuestCustomizationSection", |section| {
                    parse::customization(section, vm)
                })?;
                change.customization = Some(settings);
            }
            ("PUT", "virtualHardwareSection") => {
                self.body(Media::HARDWARE, "ovf:VirtualHardwareSection", |section| {
                    parse::virtual_hardware(section, baseline, &mut change)
                })?;
            }
            ("PUT", "productSections") => change.properties = Some(self.product_sections()?),
            ("POST", "action/enableNestedHypervisor") => change.nested_virtualization = Some(true),
            ("POST", "action/disableNestedHypervisor") => change.nested_virtualization = Some(false),
            ("POST", "action/consolidate") => {
                vm.check_off("consolidate it")?;
                operation = Operation::Consolidate;
                change.disks =
                    Some(vm.hardware.disks.iter().map(|disk| Disk { linked: false, ..disk.clone() }).collect());
            }
            ("POST", "media/action/insertMedia") => {
                (operation, change.media) = (Operation::InsertMedia, Some(Some(self.medium(baseline)?)));
            }
            ("POST", "media/action/ejectMedia") => {
                if vm.hardware.media != Some(self.medium(baseline)?) {
                    return Err(ApiError::wrong_state(format_args!("since the media is not in VM \"{}\"", vm.name)));
                }
                (operation, change.media) = (Operation::EjectMedia, Some(None));
            }
            ("POST", "disk/action/attach") => return self.attach_disk(id),
            ("POST", "disk/action/detach") => return self.detach_disk(id),
            ("POST", _) => return self.power_vm(id, self.power_action(part)?),
            _ => return Err(self.unknown_route()),
        }
        self.reconfigure(operation, id, change)
    }

    pub(super) fn reconfigure(&mut self, operation: Operation, id: Uuid, change: VmChange) -> Result<Order> {
        let vcd = &mut *self.vcd;
        let (vapp, vm) = vcd.inventory.vm(id)?;
        let takes_turn = change.nics.is_some() || !change.extra_config.is_empty();
        let lock = if takes_turn { Lock::VmNics(id) } else { Lock::Vm(id) };
        vcd.jobs.check_free(vapp.id, lock)?;
        vapp.check_allows(vm, &change)?;
        let networks = vapp.networks_for_standalone(&change, &vcd.site, || vcd.ids.fresh());
        let steps = networks.map(Step::SetNetworks).into_iter().chain([Step::Reconfigure(id, Box::new(change))]);
        Ok(Order::new(operation, vapp.id, lock, steps.collect()))
    }

    pub(super) fn product_sections(&self) -> Result<Properties> {
        self.body(Media::PRODUCTS, "ProductSectionList", parse::product_sections)
    }

    fn medium(&self, baseline: Baseline) -> Result<Uuid> {
        self.body(Media::INSERT_MEDIA, "MediaInsertOrEjectParams", |params| parse::media(params, baseline))
    }
}
