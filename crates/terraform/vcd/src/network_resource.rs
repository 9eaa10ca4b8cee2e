//! The life of a vApp's network, which is the same for both kinds.

use std::marker::PhantomData;

use vmuster_plugin::{Attr, Block, Create, DataSource, Diagnostics, Failed, Mirror, Resource, Update};
use vmuster_vcd::{Client, Error, NetworkId, NetworkKind, NetworkWish, Subject, VappName, VappNetwork};

use crate::Vcd;
use crate::common::{is_true, nothing_to_import, stored_id, text};
use crate::errors::Context;

/// Declares `Model`: the settings of one kind of network, with the attributes that both kinds have.
macro_rules! network_model {
    ($(#[doc = $doc:literal])* $settings:ty) => {
        vmuster_plugin::block! {
            $(#[doc = $doc])*
            pub struct Model(settings: $settings) {
                /// The URN of the vApp's network.
                id: String = id(),
                /// The vApp.
                vapp_name: String = required().replace().check($crate::common::usable_name),
                /// The organization, if not the provider's.
                org: String = optional().replace(),
                /// The VDC, if not the provider's.
                vdc: String = optional().replace(),
                /// Lets a running vApp be stopped to remove the network. The VMs that were running are started again.
                reboot_vapp_on_removal: bool = optional().default(false),
            }
        }

        impl $crate::network_resource::Member for Model {
            fn membership(&self) -> $crate::network_resource::Membership {
                let Self { id, vapp_name, org, vdc, reboot_vapp_on_removal, .. } = self.clone();
                $crate::network_resource::Membership { id, vapp_name, org, vdc, reboot_vapp_on_removal }
            }

            fn with(&self, membership: $crate::network_resource::Membership) -> Self {
                let $crate::network_resource::Membership { id, vapp_name, org, vdc, reboot_vapp_on_removal } = membership;
                Self { id, vapp_name, org, vdc, reboot_vapp_on_removal, settings: self.settings.clone() }
            }
        }
    };
}
pub(crate) use network_model;

/// The attributes that both kinds of network have.
#[derive(Default)]
pub(crate) struct Membership {
    pub(crate) id: Attr<String>,
    pub(crate) vapp_name: Attr<String>,
    pub(crate) org: Attr<String>,
    pub(crate) vdc: Attr<String>,
    pub(crate) reboot_vapp_on_removal: Attr<bool>,
}

pub(crate) trait Member: Block {
    fn membership(&self) -> Membership;
    fn with(&self, membership: Membership) -> Self;
}

/// What differs between the two kinds of network.
pub(crate) trait NetworkModel: Member {
    const TYPE_NAME: &'static str;
    const KIND: NetworkKind;
    /// The argument that holds the network's name.
    const NAME_ARGUMENT: &'static str;

    fn name(&self) -> &Attr<String>;
    fn wish(&self) -> NetworkWish;
    /// Takes the network's name and settings.
    fn show(&mut self, network: &VappNetwork);
    fn validate(&self, _diagnostics: &mut Diagnostics) {}
}

pub(crate) struct NetworkResource<M>(PhantomData<M>);

impl<M: NetworkModel> Resource for NetworkResource<M> {
    type Provider = Vcd;
    type Model = M;
    const TYPE_NAME: &'static str = M::TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.vapp.network");

    fn validate(config: &M, diagnostics: &mut Diagnostics) {
        config.validate(diagnostics);
    }

    fn plan(vcd: &Vcd, prior: Option<&M>, _: &M, planned: &mut M, _: &mut Diagnostics) {
        if let Some(prior) = prior.map(M::membership) {
            let mut next = planned.membership();
            vcd.keep_place([&prior.org, &prior.vdc], [&mut next.org, &mut next.vdc]);
            *planned = planned.with(next);
        }
    }

    async fn create(vcd: &Vcd, Create { planned, .. }: Create<M>) -> Result<M, Failed<M>> {
        let mut context = context(&planned, if M::KIND == NetworkKind::Org { "attach" } else { "create" });
        let (client, vapp) = locate(vcd, &planned).await.map_err(|error| context.explain(&error))?;
        context.import_advice = Some(vcd.import_advice(M::TYPE_NAME, &vapp, &[&vapp.name, text(planned.name())]));
        let outcome = client.attach_network(&vapp, planned.wish()).await;
        let network = outcome.map_err(|failure| context.failed(failure, |network| showing(&planned, network)))?;
        Ok(showing(&planned, &network))
    }

    async fn read(vcd: &Vcd, state: M) -> Result<Option<M>, Diagnostics> {
        let read = async {
            let (client, vapp) = locate(vcd, &state).await?;
            client.network(&vapp, stored_id(&state.membership().id, NetworkId::parse)?).await
        };
        let found = read.await.map_err(|error| context(&state, "read").explain(&error))?;
        let Some(view) = found.filter(|view| view.network.kind == M::KIND) else { return Ok(None) };
        let state = state.with(Membership { vapp_name: view.vapp.name.clone().into(), ..state.membership() });
        Ok(Some(showing(&state, &view.network)))
    }

    async fn update(vcd: &Vcd, Update { prior, planned, .. }: Update<M>) -> Result<M, Failed<M>> {
        let context = context(&planned, "update");
        let (client, vapp) = locate(vcd, &prior).await.map_err(|error| context.explain(&error))?;
        let outcome = client.update_network(&vapp, planned.wish()).await;
        let network = outcome.map_err(|failure| context.failed(failure, |network| showing(&planned, network)))?;
        Ok(showing(&planned, &network))
    }

    async fn delete(vcd: &Vcd, state: M) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, vapp) = locate(vcd, &state).await?;
            let Membership { id, reboot_vapp_on_removal, .. } = state.membership();
            let id = stored_id(&id, NetworkId::parse)?;
            client.detach_network(&vapp, id, is_true(reboot_vapp_on_removal)).await
        };
        let conflict_advice = Some(
            "Set `reboot_vapp_on_removal = true` and apply that first, to let the vApp be stopped for the removal.",
        );
        delete.await.map_err(|error| Context { conflict_advice, ..context(&state, "remove") }.explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<M, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, Some("network")).await?;
        let network = vapp.network_named(found.part).filter(|network| network.kind == M::KIND);
        let network = network.ok_or_else(|| nothing_to_import(id, &format!("{}.", absence(M::KIND))))?;
        let membership = Membership {
            org: found.org,
            vdc: found.vdc,
            vapp_name: vapp.name.clone().into(),
            reboot_vapp_on_removal: false.into(),
            ..Membership::default()
        };
        Ok(showing(&M::default().with(membership), network))
    }
}

impl<M: NetworkModel> DataSource for NetworkResource<M> {
    type Provider = Vcd;
    type Model = M;
    const TYPE_NAME: &'static str = M::TYPE_NAME;
    const MIRROR: Option<Mirror> = Some(Mirror {
        required: &["vapp_name", M::NAME_ARGUMENT],
        optional: &["org", "vdc"],
        optional_computed: &[],
        omitted: &["reboot_vapp_on_removal"],
    });

    async fn read(vcd: &Vcd, config: M) -> Result<M, Diagnostics> {
        let read = async {
            let (client, name) = locate(vcd, &config).await?;
            let no_vapp = format!("there is no vApp {:?} in VDC {:?}", name.name, name.vdc);
            let vapp =
                client.find_vapp(&name).await?.ok_or(Error::Invalid { subject: Subject::Vapp, problem: no_vapp })?;
            let network = vapp.network_named(text(config.name())).filter(|network| network.kind == M::KIND);
            let absent = || Error::Invalid { subject: Subject::Name, problem: absence(M::KIND).into() };
            Ok(showing(&config, network.ok_or_else(absent)?))
        };
        read.await.map_err(|error| context(&config, "read").explain(&error))
    }
}

fn absence(kind: NetworkKind) -> &'static str {
    match kind {
        NetworkKind::Org => "The vApp has no organization network of that name",
        NetworkKind::Vapp => "The vApp has no network of its own of that name",
    }
}

async fn locate<'a>(vcd: &'a Vcd, model: &impl NetworkModel) -> Result<(&'a Client, VappName), Error> {
    let Membership { org, vdc, vapp_name, .. } = model.membership();
    vcd.locate(&org, &vdc, &vapp_name).await
}

fn context<M: NetworkModel>(model: &M, verb: &str) -> Context {
    let summary =
        format!("Cannot {verb} network {:?} of vApp {:?}", text(model.name()), text(&model.membership().vapp_name));
    Context { name_argument: M::NAME_ARGUMENT, ..Context::new(summary) }
}

fn showing<M: NetworkModel>(model: &M, network: &VappNetwork) -> M {
    let mut shown = model.with(Membership { id: network.id.to_string().into(), ..model.membership() });
    shown.show(network);
    shown
}
