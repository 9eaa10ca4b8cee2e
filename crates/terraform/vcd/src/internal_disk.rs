//! `vcd_vm_internal_disk`.

use vmuster_plugin::{Attr, Create, Diagnostics, Failed, Path, Registry, Resource, Update, block};
use vmuster_vcd::{Disk, DiskSlot, Error, Failure, InternalDiskWish, Outcome, Presence};

use crate::Vcd;
use crate::common::{changed, invalid, is_true, nothing_to_import, text, usable_name};
use crate::errors::Context;

pub(crate) const BUS_TYPES: &[&str] = &["ide", "parallel", "sas", "paravirtual", "sata", "nvme"];

block! {
    /// A disk that belongs to one VM and is deleted with it.
    pub struct Model {
        /// The disk's number in its VM, such as `2001`.
        id: String = id(),
        /// The VM's vApp.
        vapp_name: String = required().replace().check(usable_name),
        /// The VM.
        vm_name: String = required().replace().check(usable_name),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// The kind of controller.
        bus_type: String = required().replace().one_of(BUS_TYPES),
        /// Which controller of that kind.
        bus_number: i64 = required().replace().at_least(0),
        /// The place on the controller.
        unit_number: i64 = required().replace().at_least(0),
        /// The size, which can only grow.
        size_in_mb: i64 = required().at_least(1),
        /// The IOPS to reserve.
        iops: i64 = optional_computed().at_least(0),
        /// The storage profile, if not the VM's.
        storage_profile: String = optional_computed(),
        /// Lets a running VM be restarted, which only an IDE disk needs.
        allow_vm_reboot: bool = optional().default(false),
        /// Whether storage is taken only as it is written.
        thin_provisioned: bool = computed(),
    }
}

struct InternalDisk;

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<InternalDisk>();
}

impl Resource for InternalDisk {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vm_internal_disk";
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.vapp.vm.disk-id");

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
        let Some(prior) = prior else { return };
        vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        if config.iops.is_null() && planned.storage_profile != prior.storage_profile {
            planned.iops = Attr::Unknown;
        }
        let shrinks = planned.size_in_mb.get().zip(prior.size_in_mb.get()).filter(|(new, now)| new < now);
        if let Some((_, now)) = shrinks.filter(|_| vmuster_plugin::replacing_changes(prior, config, planned).is_empty())
        {
            diagnostics.push(invalid(
                Path::attribute("size_in_mb"),
                &format!("is below the disk's {now} MB, and a disk cannot shrink"),
            ));
        }
    }

    async fn create(vcd: &Vcd, Create { planned, .. }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("create");
        let outcome = planned.change(vcd, &Model::default(), Presence::Added).await;
        if let Err(Failure { error: Error::SlotTaken { vm, id, .. }, .. }) = &outcome
            && let Ok((_, vapp)) = vcd.locate(&planned.org, &planned.vdc, &planned.vapp_name).await
        {
            context.import_advice = Some(vcd.import_advice(Self::TYPE_NAME, &vapp, &[&vapp.name, vm, id]));
        }
        planned.conclude(&context, outcome)
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let disks = state.disks(vcd).await.map_err(|error| state.context("read").explain(&error))?;
        Ok(disks.iter().find(|disk| disk.id == text(&state.id)).map(|disk| state.showing(disk)))
    }

    async fn update(vcd: &Vcd, Update { prior, planned, .. }: Update<Model>) -> Result<Model, Failed<Model>> {
        planned.conclude(&planned.context("update"), planned.change(vcd, &prior, Presence::Existing).await)
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let outcome = state.change(vcd, &state, Presence::Removed).await;
        outcome.map(drop).map_err(|failure| state.context("delete").explain(&failure.error))
    }

    /// `list@org.vdc.vapp.vm` imports nothing, and shows the ids to choose from.
    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let form = ["org", "vdc", "vapp", "vm", "disk-id"];
        let parts = match id.strip_prefix("list@") {
            Some(vm) => vcd.split_import_id(vm, &form[..4])?,
            None => vcd.split_import_id(id, &form)?,
        };
        let stub = Model {
            org: parts[0].into(),
            vdc: parts[1].into(),
            vapp_name: parts[2].into(),
            vm_name: parts[3].into(),
            allow_vm_reboot: false.into(),
            ..Model::default()
        };
        let disks = stub.disks(vcd).await.map_err(|error| stub.context("import").explain(&error))?;
        disks.iter().find(|disk| parts.get(4) == Some(&disk.id.as_str())).map(|disk| stub.showing(disk)).ok_or_else(
            || {
                let lines: Vec<_> =
                    disks.iter().map(|disk| format!("  {}: {}, {} MB", disk.id, disk.slot, disk.size_mb)).collect();
                let detail = if lines.is_empty() {
                    "There is no such VM, or it has no disks.".into()
                } else {
                    format!("The VM has these disks:\n{}", lines.join("\n"))
                };
                nothing_to_import(id, &detail)
            },
        )
    }
}

impl Model {
    fn slot(&self) -> DiskSlot {
        DiskSlot {
            bus_type: text(&self.bus_type).into(),
            bus: self.bus_number.cloned().unwrap_or(0),
            unit: self.unit_number.cloned().unwrap_or(0),
        }
    }

    fn context(&self, verb: &str) -> Context {
        let context = Context::new(format!("Cannot {verb} a disk of VM {:?}", text(&self.vm_name)));
        Context {
            name_argument: "unit_number",
            disk_argument: "unit_number",
            power_advice: ("allow_vm_reboot", "Set"),
            ..context
        }
    }

    async fn disks(&self, vcd: &Vcd) -> Result<Vec<Disk>, Error> {
        let (client, vapp) = vcd.locate(&self.org, &self.vdc, &self.vapp_name).await?;
        Ok(client.disks(&vapp, text(&self.vm_name), text(&self.id)).await?.unwrap_or_default())
    }

    async fn change(&self, vcd: &Vcd, prior: &Self, presence: Presence) -> Outcome<Option<Disk>> {
        let (client, vapp) = vcd.locate(&self.org, &self.vdc, &self.vapp_name).await?;
        let wish = InternalDiskWish {
            slot: self.slot(),
            presence,
            size_mb: self.size_in_mb.cloned().unwrap_or(0),
            iops: changed(&prior.iops, &self.iops),
            storage_profile: changed(&prior.storage_profile, &self.storage_profile),
        };
        client.change_internal_disk(&vapp, text(&self.vm_name), wish, is_true(self.allow_vm_reboot)).await
    }

    #[expect(clippy::result_large_err, reason = "it is the result of a create or update")]
    fn conclude(&self, context: &Context, outcome: Outcome<Option<Disk>>) -> Result<Self, Failed<Self>> {
        let (disk, error) = match outcome {
            Ok(Some(disk)) => return Ok(self.showing(&disk)),
            Ok(None) => (None, Error::NotApplied("the disk".into())),
            Err(failure) => (failure.left.and_then(|disk| *disk), failure.error),
        };
        Err(Failed { state: disk.map(|disk| self.showing(&disk)), diagnostics: context.explain(&error) })
    }

    fn showing(&self, disk: &Disk) -> Self {
        Self {
            id: disk.id.clone().into(),
            bus_type: disk.slot.bus_type.clone().into(),
            bus_number: disk.slot.bus.into(),
            unit_number: disk.slot.unit.into(),
            size_in_mb: disk.size_mb.into(),
            iops: disk.iops.into(),
            storage_profile: disk.storage_profile.clone().into(),
            thin_provisioned: disk.thin.into(),
            ..self.clone()
        }
    }
}
