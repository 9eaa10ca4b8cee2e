//! `azurerm_linux_virtual_machine` and `azurerm_windows_virtual_machine`, which differ only in their [`Guest`].

mod checks;
mod describe;
mod linux;
mod rules;
mod schema;
mod show;
mod time_zones;
mod windows;

use serde_json::{Value, json};
use vmuster_azure::compute::{Deletion, Vm, VmChange, parse};
use vmuster_azure::{Debt, Error, Kind, Object, Progress, ResourceId};
use vmuster_plugin::{Attr, Block, Create, Diagnostic, Diagnostics, Update, recall, remember, replacing_changes, warn};
use vmuster_setbacks::Unfinished;

pub(super) use self::linux::LinuxVm;
use self::schema::Machine;
pub(super) use self::windows::WindowsVm;
use super::rules::Breaches;
use crate::common::{Base, id_in, text};
use crate::lifecycle::{Context, Managed};

/// The note that names the revision of the VM whose `user_data` the state holds.
const REVISION: &str = "revision";

/// What an operating system adds to a [`Machine`].
trait Guest: Block {
    const TYPE_NAME: &'static str;
    /// As Azure names it.
    const OS: &'static str;

    fn machine(&self) -> &Machine;

    fn machine_mut(&mut self) -> &mut Machine;

    fn describe(&self) -> Vm;

    /// Takes the attributes that [`Machine`] lacks.
    fn take(&mut self, vm: &Vm, is_import: bool);

    fn rules(&self, rules: &mut Breaches);

    /// The rules on what only a new VM is given.
    fn first_boot_rules(&self, rules: &mut Breaches);
}

impl<G: Guest> Managed for G {
    const TYPE_NAME: &'static str = <G as Guest>::TYPE_NAME;
    const KIND: Kind = Kind::Vm;
    const MINUTES: u64 = 45;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.machine_mut().placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.machine().placed.resource_group_name, &self.machine().name]
    }

    fn wish(&self) -> Value {
        json!(self.describe())
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        let is_import = self.machine().name.is_null();
        self.machine_mut().placed.show(id, object);
        self.machine_mut().name = id.name().into();
        if let Ok(vm) = parse(object) {
            self.machine_mut().take(&vm);
            self.take(&vm, is_import);
        }
    }

    async fn complete(&mut self, context: Context<'_>, id: &ResourceId, object: &Value) -> Result<Progress, Error> {
        let mut vm: Vm = parse(object)?;
        check_fit::<G>(&vm)?;
        // A list omits `userData`, but the state's is right for as long as the VM stays the same.
        let is_current = vm.revision().is_some_and(|revision| recall(REVISION) == Some(revision));
        if !is_current && vm.properties.user_data.is_empty() {
            let alone = context.client.require(id).await?;
            self.show(id, &alone);
            vm = parse(&alone)?;
        }
        if !is_current {
            self.machine_mut().user_data = vm.properties.user_data.as_str().into();
            note_revision(&vm);
        }
        let (disk, addresses) = tokio::try_join!(context.client.os_disk(&vm), context.client.addresses(&vm))?;
        self.machine_mut().take_surroundings(disk.as_ref(), addresses);
        context.client.keep_os_disk(id).await?;
        Ok(Progress::of(object).max(Progress::of(&json!(disk))))
    }

    async fn lingers(&self, context: Context<'_>, id: &ResourceId) -> Result<bool, Error> {
        if context.client.owes(&id.key(), Debt::OsDisk).await? {
            Unfinished::Deletion.note();
            return Ok(true);
        }
        if let Some(disk) = self.machine().os_disk_id().filter(|_| context.features.delete_os_disk_on_deletion)
            && let Ok(Some(found)) = context.client.read(&disk).await
            && found["managedBy"].is_null()
        {
            let name = text(&self.machine().name);
            let detail = format!("{name:?} is gone, but its OS disk is still there and still billed: {disk}");
            warn(Diagnostic::warning("A virtual machine left its OS disk", detail));
        }
        Ok(false)
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, diagnostics: &mut Diagnostics) {
        if prior.is_some() && Unfinished::Deletion.is_noted() {
            self.machine_mut().provision_vm_agent = Attr::Unknown;
            diagnostics.push(Unfinished::Deletion.warning());
        }
        if prior.is_some_and(|prior| !replacing_changes(prior, config, self).is_empty()) {
            return;
        }
        Breaches::report(Self::rules, [config, self], prior, diagnostics);
        match prior {
            Some(prior) => self.machine_mut().plan_change(prior.machine(), diagnostics),
            None => Breaches::report(Self::first_boot_rules, [config, self], None, diagnostics),
        }
    }

    async fn create(context: Context<'_>, id: &ResourceId, change: &Create<Self>) -> Result<Object, Error> {
        let object = context.client.create_vm(id, change.planned.describe()).await?;
        change.planned.machine().note_written(&object)?;
        Ok(object)
    }

    async fn update(context: Context<'_>, id: &ResourceId, change: &Update<Self>) -> Result<Object, Error> {
        if let Some(disk) = change.prior.machine().os_disk_id().filter(|_| Unfinished::Change.is_noted()) {
            context.client.lock(&disk).await.finish_change().await?;
        }
        let edits = VmChange::between(&change.prior.describe(), &change.planned.describe());
        let object = context.client.update_vm(id, &edits).await?;
        change.planned.machine().note_written(&object)?;
        Ok(object)
    }

    async fn delete(&self, context: Context<'_>, id: &ResourceId) -> Result<(), Error> {
        let how = Deletion {
            with_os_disk: context.features.delete_os_disk_on_deletion,
            force: context.features.skip_shutdown_and_force_delete,
        };
        context.client.delete_vm(id, how).await
    }
}

impl Machine {
    /// An ephemeral one is no resource.
    fn os_disk_id(&self) -> Option<ResourceId> {
        let disk = self.os_disk.items().first().filter(|disk| disk.diff_disk_settings.items().is_empty())?;
        id_in(Kind::Disk, &disk.id).ok()
    }

    /// Spares a second read of a VM that a write has just returned whole.
    fn note_written(&self, object: &Value) -> Result<(), Error> {
        let vm: Vm = parse(object)?;
        if vm.properties.user_data == text(&self.user_data) {
            note_revision(&vm);
        } else {
            remember(REVISION, "");
        }
        Ok(())
    }
}

fn note_revision(vm: &Vm) {
    remember(REVISION, vm.revision().unwrap_or_default());
}

fn check_fit<G: Guest>(vm: &Vm) -> Result<(), Error> {
    let (name, disk, type_name) = (&vm.name, vm.os_disk(), <G as Guest>::TYPE_NAME);
    if disk.vhd.is_some() {
        return Err(Error::invalid(format!("{name:?} has an unmanaged OS disk, which {type_name} does not support")));
    }
    if !disk.os_type.is_empty() && disk.os_type != G::OS {
        return Err(Error::invalid(format!("{name:?} runs {}, and {type_name} is for {}", disk.os_type, G::OS)));
    }
    Ok(())
}
