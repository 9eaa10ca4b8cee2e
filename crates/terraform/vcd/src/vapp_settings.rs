//! The attributes that `vcd_vapp` and `vcd_composed_vapp` share.

use vmuster_plugin::{Attr, Diagnostics, Path, block};
use vmuster_vcd::{Client, Error, Vapp, VappId, VappName, VappWish};

use crate::Vcd;
use crate::common::{changed, list, sendable, status_attributes, text, usable_name};
use crate::errors::Context;
use crate::metadata::{self, Ignored, Labels, TextMap};

block! {
    pub struct VappSettings(labels: Labels) {
        /// The vApp's URN.
        id: String = id(),
        /// Unique in the VDC.
        name: String = required().replace().check(usable_name),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// Free text.
        description: String = optional().check(sendable),
        /// How long the vApp may run and be kept. Unset, the organization's defaults apply.
        lease: Vec<Lease> = list_block().max_items(1).computed(),
        /// OVF properties that all of its guests can read. They replace any that it had.
        guest_properties: TextMap = optional(),
        /// The vApp's address in the API.
        href: String = computed().endpoint(),
        /// Cloud Director's status code.
        status: i64 = computed(),
        /// The name of that code.
        status_text: String = computed(),
        /// The metadata that Cloud Director wrote about the vApp's origin.
        inherited_metadata: TextMap = computed(),
    }

    /// Each is 0 for no limit, or at least 3600.
    pub struct Lease {
        /// Seconds from its start until it is stopped.
        runtime_lease_in_sec: i64 = required().check(lease_length),
        /// Seconds from its stop until it expires.
        storage_lease_in_sec: i64 = required().check(lease_length),
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "the shape of a check")]
fn lease_length(seconds: &i64) -> Result<(), String> {
    (*seconds == 0 || *seconds >= 3600).then_some(()).ok_or_else(|| "must be 0, or at least 3600".into())
}

/// The guest properties to show. Those that a template brought are left alone until the configuration sets some.
pub(crate) fn shown_properties(before: &Attr<TextMap>, found: &TextMap) -> Attr<TextMap> {
    if before.get().is_some_and(|properties| !properties.is_empty()) { found.clone().into() } else { before.clone() }
}

/// The guest properties to write, if the plan changes them.
pub(crate) fn wished_properties(prior: &Attr<TextMap>, planned: &Attr<TextMap>) -> Option<TextMap> {
    Some(planned.cloned().unwrap_or_default()).filter(|planned| *planned != prior.cloned().unwrap_or_default())
}

impl VappSettings {
    pub(crate) fn context(&self, verb: &str) -> Context {
        Context::of_vapp(verb, text(&self.name))
    }

    fn ignored(&self, vcd: &Vcd) -> Ignored {
        vcd.ignored_metadata.on("vcd_vapp", text(&self.name))
    }

    /// The client, and the name and id of the vApp in this state.
    pub(crate) async fn locate<'a>(&self, vcd: &'a Vcd) -> Result<(&'a Client, VappName, VappId), Error> {
        vcd.locate_stored([&self.org, &self.vdc, &self.name], &self.id).await
    }

    pub(crate) fn plan(&mut self, vcd: &Vcd, prior: Option<&Self>, config: &Self, diagnostics: &mut Diagnostics) {
        let ignored = self.ignored(vcd);
        self.labels.plan(prior.map(|prior| &prior.labels), &config.labels, &ignored, &Path::default(), diagnostics);
        if let Some(prior) = prior {
            vcd.keep_place([&prior.org, &prior.vdc], [&mut self.org, &mut self.vdc]);
        }
    }

    pub(crate) fn forget_status(&mut self) {
        (self.status, self.status_text) = (Attr::Unknown, Attr::Unknown);
    }

    /// What this plan changes.
    pub(crate) fn wish(&self, vcd: &Vcd, prior: Option<&Self>, config: &Self) -> VappWish {
        let nothing = Self::default();
        let before = prior.unwrap_or(&nothing);
        let lease = changed(&before.lease, &self.lease).and_then(|leases| {
            let lease = leases.first()?;
            Some(vmuster_vcd::Lease {
                runtime: lease.runtime_lease_in_sec.cloned()?,
                storage: lease.storage_lease_in_sec.cloned()?,
            })
        });
        VappWish {
            description: (prior.is_none() || before.description != self.description)
                .then(|| text(&self.description).into()),
            lease,
            properties: wished_properties(&before.guest_properties, &self.guest_properties),
            metadata: self.labels.wish(prior.map(|prior| &prior.labels), &config.labels, &self.ignored(vcd)),
            power: None,
        }
    }

    pub(crate) fn showing(&self, vapp: &Vapp) -> Self {
        let (status, status_text) = status_attributes(vapp.status);
        let lease = vapp.lease.map(|lease| Lease {
            runtime_lease_in_sec: lease.runtime.into(),
            storage_lease_in_sec: lease.storage.into(),
        });
        Self {
            id: vapp.id.to_string().into(),
            name: vapp.name.clone().into(),
            description: vapp.description.clone().into(),
            href: vapp.href.clone().into(),
            status,
            status_text,
            lease: list(lease),
            guest_properties: shown_properties(&self.guest_properties, &vapp.properties),
            ..self.clone()
        }
    }

    /// Reads the metadata, which no answer about the vApp itself holds.
    pub(crate) async fn read_labels(&mut self, vcd: &Vcd, vapp: &Vapp) -> Result<(), Error> {
        let found = vcd.client().await?.metadata(&vapp.id.path()).await?;
        self.labels = self.labels.showing(&found, &self.ignored(vcd));
        self.inherited_metadata = metadata::inherited(&found);
        Ok(())
    }
}
