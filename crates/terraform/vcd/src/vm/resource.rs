//! `vcd_vapp_vm` and `vcd_vm`, which differ only in who makes the vApp.

use std::marker::PhantomData;

use vmuster_plugin::{
    Attr, Block, Create, DataSource, Diagnostics, Failed, Mirror, Path, Registry, Resource, Update, block,
};
use vmuster_vcd::{Client, Error, Failure, Outcome, Subject, VappId, VappName, VmId, VmView};

use super::Settings;
use crate::Vcd;
use crate::common::{invalid, nothing_to_import, stored_id, text, usable_name};
use crate::errors::Context;

block! {
    pub struct Placed(vm: Settings) {
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
    }

    /// A VM in a vApp: a copy of a template's VM or of another VM, or else an empty one.
    pub struct InVapp(placed: Placed) {
        /// The vApp.
        vapp_name: String = required().replace().check(usable_name),
    }

    /// A VM on its own, in a vApp that Cloud Director makes and hides.
    pub struct Standalone(placed: Placed) {
        /// The hidden vApp. It cannot be set.
        vapp_name: String = optional_computed(),
    }
}

trait Kind: Block {
    const TYPE_NAME: &'static str;
    const STANDALONE: bool;

    fn new(vapp_name: Attr<String>, placed: Placed) -> Self;
    fn split(self) -> (Attr<String>, Placed);
    fn placed(&mut self) -> &mut Placed;
}

macro_rules! kinds {
    ($($model:ident is $type_name:literal, standalone: $standalone:literal;)*) => {$(
        impl Kind for $model {
            const TYPE_NAME: &'static str = $type_name;
            const STANDALONE: bool = $standalone;

            fn new(vapp_name: Attr<String>, placed: Placed) -> Self {
                Self { vapp_name, placed }
            }

            fn split(self) -> (Attr<String>, Placed) {
                (self.vapp_name, self.placed)
            }

            fn placed(&mut self) -> &mut Placed {
                &mut self.placed
            }
        }
    )*};
}

kinds! {
    InVapp is "vcd_vapp_vm", standalone: false;
    Standalone is "vcd_vm", standalone: true;
}

struct VmResource<K>(PhantomData<K>);

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<VmResource<InVapp>>().data_source::<VmResource<InVapp>>();
    registry.resource::<VmResource<Standalone>>().data_source::<VmResource<Standalone>>();
}

impl<K: Kind> Resource for VmResource<K> {
    type Provider = Vcd;
    type Model = K;
    const TYPE_NAME: &'static str = K::TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some(if K::STANDALONE { "org.vdc.vm" } else { "org.vdc.vapp.vm" });

    fn validate(config: &K, diagnostics: &mut Diagnostics) {
        let (_, Placed { vm, .. }) = config.clone().split();
        vm.validate(&Path::default(), diagnostics);
        if let Some(position) = vm.network.items().iter().position(|nic| K::STANDALONE && text(&nic.r#type) == "vapp") {
            diagnostics.push(invalid(
                Path::attribute("network").index(position).child("type"),
                "must be \"org\" or \"none\" for a standalone VM",
            ));
        }
    }

    fn plan(vcd: &Vcd, prior: Option<&K>, config: &K, planned: &mut K, diagnostics: &mut Diagnostics) {
        let (prior_vapp, prior) = prior.cloned().map(K::split).unzip();
        let ((vapp_name, config), planned, at) = (config.clone().split(), planned.placed(), Path::default());
        if K::STANDALONE && vapp_name.non_empty().is_some() && prior_vapp != Some(vapp_name) {
            diagnostics
                .push(invalid(Path::attribute("vapp_name"), "cannot be set for a standalone VM. Use `vcd_vapp_vm`"));
        }
        match &prior {
            Some(prior) => vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]),
            None => config.vm.check_source(&at, diagnostics),
        }
        planned.vm.plan(vcd, prior.as_ref().map(|prior| &prior.vm), &config.vm, &at, diagnostics);
    }

    async fn create(vcd: &Vcd, Create { config, planned }: Create<K>) -> Result<K, Failed<K>> {
        let ((vapp_name, mut planned), (_, config)) = (planned.split(), config.split());
        let mut context = planned.vm.context("create");
        let (client, vapp) =
            vcd.locate(&planned.org, &planned.vdc, &vapp_name).await.map_err(|error| context.explain(&error))?;
        let new = planned.vm.new_vm(vcd, &config.vm);
        drop(config);
        let outcome = if K::STANDALONE {
            let outcome = Box::pin(client.create_standalone_vm(&vapp, new)).await;
            if let Err(Failure { error: Error::Unconfirmed(id), .. }) = &outcome {
                context.import_advice = Some(vcd.import_advice(K::TYPE_NAME, &vapp, &[&id.to_string()]));
            }
            outcome
        } else {
            context.import_advice = Some(vcd.import_advice(K::TYPE_NAME, &vapp, &[&vapp.name, &new.name]));
            vcd.starvation.create_begins();
            let outcome = client.create_vm(&vapp, new).await;
            vcd.starvation.create_ends(outcome.as_ref().ok().map(|view| &view.vapp), &vcd.arrivals).await;
            outcome
        };
        planned.vm.imported = false.into();
        Box::pin(planned.conclude(vcd, &context, outcome)).await
    }

    async fn read(vcd: &Vcd, state: K) -> Result<Option<K>, Diagnostics> {
        let (vapp_name, state) = state.split();
        let read = async {
            let (client, vapp, id) = state.locate(vcd, &vapp_name).await?;
            let Some(view) = client.vm(&vapp, VappId::parse(text(&state.vm.vapp_id)), id).await? else {
                return Ok(None);
            };
            Ok(Some(state.holding(state.vm.reading(vcd, &view).await?, &view)))
        };
        Box::pin(read).await.map_err(|error| state.vm.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<K>) -> Result<K, Failed<K>> {
        let ((vapp_name, prior), (_, config), (_, planned)) = (prior.split(), config.split(), planned.split());
        let context = planned.vm.context("update");
        let (client, vapp, id) =
            prior.locate_to_change(vcd, &vapp_name).await.map_err(|error| context.explain(&error))?;
        let outcome = client.update_vm(&vapp, id, planned.vm.wish(vcd, Some(&prior.vm), &config.vm)).await;
        let base = if outcome.is_ok() { planned } else { prior };
        Box::pin(base.conclude(vcd, &context, outcome)).await
    }

    async fn delete(vcd: &Vcd, state: K) -> Result<(), Diagnostics> {
        let (vapp_name, state) = state.split();
        let delete = async {
            let (client, vapp, id) = state.locate_to_change(vcd, &vapp_name).await?;
            client.delete_vm(&vapp, id).await
        };
        delete.await.map_err(|error| state.vm.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<K, Diagnostics> {
        let form: &[_] = if K::STANDALONE { &["org", "vdc", "vm"] } else { &["org", "vdc", "vapp", "vm"] };
        let parts = vcd.split_import_id(id, form)?;
        let vm = Settings { name: parts[form.len() - 1].into(), ..Settings::default() };
        let stub = Placed { org: parts[0].into(), vdc: parts[1].into(), vm };
        let vapp_name = if K::STANDALONE { Attr::Null } else { parts[2].into() };
        let view =
            Box::pin(stub.find(vcd, &vapp_name)).await.map_err(|error| nothing_to_import(id, &format!("{error}.")))?;
        Ok(stub.holding(Settings::imported(&view), &view))
    }
}

impl<K: Kind> DataSource for VmResource<K> {
    type Provider = Vcd;
    type Model = K;
    const TYPE_NAME: &'static str = K::TYPE_NAME;
    const MIRROR: Option<Mirror> = Some(Mirror {
        required: if K::STANDALONE { &["name"] } else { &["name", "vapp_name"] },
        optional: &["org", "vdc", "network_dhcp_wait_seconds"],
        optional_computed: if K::STANDALONE {
            &["sizing_policy_id", "placement_policy_id", "vapp_name"]
        } else {
            &["sizing_policy_id", "placement_policy_id"]
        },
        omitted: &[
            "accept_all_eulas",
            "boot_image",
            "boot_image_id",
            "catalog_name",
            "consolidate_disks_on_create",
            "copy_from_vm_id",
            "imported",
            "override_template_disk",
            "power_on",
            "prevent_update_power_off",
            "set_extra_config",
            "template_name",
            "vapp_template_id",
            "vm_name_in_template",
        ],
    });

    async fn read(vcd: &Vcd, config: K) -> Result<K, Diagnostics> {
        let (vapp_name, config) = config.split();
        let read = async {
            let mut view = config.find(vcd, &vapp_name).await?;
            let policies = [
                ("sizing_policy_id", &config.vm.sizing_policy_id, &view.vm.sizing_policy),
                ("placement_policy_id", &config.vm.placement_policy_id, &view.vm.placement_policy),
            ];
            if let Some((argument, _, found)) =
                policies.into_iter().find(|(_, asked, found)| asked.non_empty().is_some_and(|asked| asked != *found))
            {
                return Err(Error::Invalid {
                    subject: Subject::Argument(argument),
                    problem: format!("the VM's policy is {found:?}"),
                });
            }
            config.vm.wait_for_addresses(vcd, &mut view).await;
            let vm = Settings {
                guest_properties: view.vm.properties.clone().into(),
                ..config.vm.reading(vcd, &view).await?
            };
            Ok(config.holding(vm, &view))
        };
        Box::pin(read).await.map_err(|error| config.vm.context("read").explain(&error))
    }
}

impl Placed {
    fn holding<K: Kind>(&self, vm: Settings, view: &VmView) -> K {
        K::new(view.vapp.name.clone().into(), Self { org: self.org.clone(), vdc: self.vdc.clone(), vm })
    }

    async fn locate<'a>(&self, vcd: &'a Vcd, vapp_name: &Attr<String>) -> Result<(&'a Client, VappName, VmId), Error> {
        let (client, vapp) = vcd.locate(&self.org, &self.vdc, vapp_name).await?;
        Ok((client, vapp, stored_id(&self.vm.id, VmId::parse)?))
    }

    async fn locate_to_change<'a>(
        &self,
        vcd: &'a Vcd,
        vapp_name: &Attr<String>,
    ) -> Result<(&'a Client, VappName, VmId), Error> {
        let (client, vapp, id) = self.locate(vcd, vapp_name).await?;
        VappId::parse(text(&self.vm.vapp_id)).inspect(|vapp_id| client.remember_vapp(&vapp, *vapp_id));
        Ok((client, vapp, id))
    }

    /// Finds the VM whose name or id is `name`: in the vApp if one is named, and else among the standalone ones.
    async fn find(&self, vcd: &Vcd, vapp_name: &Attr<String>) -> Result<VmView, Error> {
        let name = text(&self.vm.name);
        let (found, place) = if let Some(vapp_name_text) = vapp_name.non_empty() {
            let (client, vapp) = vcd.locate(&self.org, &self.vdc, vapp_name).await?;
            let view = |vapp: std::sync::Arc<vmuster_vcd::Vapp>| {
                Some(VmView { vm: vapp.vm_named(name).or_else(|| vapp.vm(VmId::parse(name)?))?.clone(), vapp })
            };
            (client.find_vapp(&vapp).await?.and_then(view), format!("a vApp {vapp_name_text:?} of VDC {:?}", vapp.vdc))
        } else {
            let (client, vm) = vcd.locate(&self.org, &self.vdc, &self.vm.name).await?;
            (client.find_standalone_vm(&vm).await?, format!("VDC {:?}, outside its vApps", vm.vdc))
        };
        found.ok_or_else(|| Error::Invalid {
            subject: Subject::Name,
            problem: format!("There is no VM {name:?} in {place}"),
        })
    }

    async fn conclude<K: Kind>(&self, vcd: &Vcd, context: &Context, outcome: Outcome<VmView>) -> Result<K, Failed<K>> {
        let state = async |view: &VmView| self.holding(self.vm.after_change(vcd, view).await, view);
        match outcome {
            Ok(mut view) => {
                self.vm.wait_for_addresses(vcd, &mut view).await;
                Ok(state(&view).await)
            }
            Err(failure) => {
                let diagnostics = context.explain(&failure.error);
                Err(Failed::with_state(state(&*failure.left.ok_or_else(|| diagnostics.clone())?).await, diagnostics))
            }
        }
    }
}
