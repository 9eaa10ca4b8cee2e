//! Requests in Cloud Director's terms.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::sync::Arc;

use vmuster_vcd::directory::PolicyScope;
use vmuster_vcd::{
    Client, Customization, Error, MetadataEntry, MetadataWish, NetworkKind, NetworkWish, NewVm, NicWish,
    OrgNetworkWish, Source, Subject as Blamed, TemplateName, VappName, VmWish, is_xml_text,
};

use super::subnets::Subnets;
use crate::properties::{Of, Reader};
use crate::{DiskRequest, Subject, VmRequest};

const MOST_NICS: usize = 10;

/// All of a VM that can be wrong, and that many VMs share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    vdc: Option<String>,
    placement_policy: Option<String>,
    sizing_policy: Option<String>,
    storage_profile: Option<String>,
    cpus: Option<i64>,
    memory_mb: Option<i64>,
    template: TemplateName,
    /// The organization network of each card.
    networks: Vec<String>,
}

impl Shape {
    pub(super) fn read(reader: &mut Reader, vm: usize, request: &VmRequest) -> Self {
        let (catalog, name) = request.image.id.split_once('/').unwrap_or_default();
        if catalog.is_empty() || name.is_empty() {
            reader.refuse(Subject::Image(vm), format!("the image `{}` is not `CATALOG/TEMPLATE`", request.image.id));
        }
        let networks = networks(reader, vm, request);
        let mut fields = reader.fields(&request.cloud_properties, Of::Vm(vm));
        let [cpus, memory_mb] = ["cpu", "ram"]
            .map(|key| fields.take::<NonZeroU32>(key, "a whole number above 0").map(|it| i64::from(it.get())));
        let size = request.resources;
        let shape = Self {
            vdc: fields.name("vdc"),
            placement_policy: fields.name("placement_policy"),
            sizing_policy: fields.name("sizing_policy"),
            storage_profile: fields.name("storage_profile"),
            cpus: size.map(|size| size.cpu.into()).or(cpus),
            memory_mb: size.map(|size| size.ram_mib.cast_signed()).or(memory_mb),
            template: TemplateName::InCatalog { catalog: catalog.into(), name: name.into() },
            networks,
        };
        fields.finish();

        if size.is_some_and(|size| size.ephemeral_disk_mib > 0) {
            let message = "a VM on Cloud Director has its template's disk, and cannot get an `ephemeral_disk_size`";
            reader.refuse_unless_ignored("ephemeral_disk_size", Subject::Vm(vm), message.into());
        }
        if !request.marks.tags.iter().all(|(key, value)| is_xml_text(key) && is_xml_text(value)) {
            reader.refuse(Subject::Vm(vm), "a tag holds a control character".into());
        }
        reader.refuse_env(vm, request);
        shape
    }

    /// Its VDC, with no vApp yet.
    pub(super) fn place(&self, client: &Client) -> Result<VappName, Error> {
        client.vapp_name(None, self.vdc.as_deref(), "")
    }

    pub(super) fn network_wishes(&self) -> impl Iterator<Item = NetworkWish> + '_ {
        let wish = |name: &String| OrgNetworkWish { name: name.clone(), fenced: false, retain_addresses: false };
        self.networks.iter().map(wish).map(NetworkWish::Org)
    }

    /// Without its guest properties and its power.
    pub(super) async fn new_vm(&self, client: &Client, request: &VmRequest) -> Result<NewVm, Error> {
        let mut wish = VmWish {
            description: Some(format!("{}/{} of {}", request.marks.group, request.marks.id, request.marks.deployment)),
            cpus: self.cpus,
            memory_mb: self.memory_mb,
            storage_profile: self.storage_profile.clone(),
            nics: Some(self.nics(request)),
            // cloud-init sets the guest up, and the two would undo each other's work.
            customization: Customization { enabled: Some(false), ..Customization::default() },
            metadata: (!request.marks.tags.is_empty()).then(|| metadata(request, BTreeSet::new())),
            ..VmWish::default()
        };
        if let Some(name) = &self.placement_policy {
            let vdc = client.vdc_id(&self.place(client)?).await?.to_string();
            wish.placement_policy = Some(client.find_placement_policy(PolicyScope::VdcId(&vdc), name).await?.id);
        }
        if let Some(name) = &self.sizing_policy {
            wish.sizing_policy = Some(client.find_sizing_policy(name).await?.id);
        }
        let source = Source::Template { template: self.template.clone(), vm: None };
        Ok(NewVm {
            name: format!("{}-{}", request.guest().hostname(), request.agent_id),
            source,
            accept_eulas: true,
            wish,
        })
    }

    fn nics(&self, request: &VmRequest) -> Vec<NicWish> {
        let cards = request.cards().into_iter().zip(&self.networks).enumerate();
        let nics = cards.map(|(slot, (card, network))| NicWish {
            network: Some(network.clone()),
            kind: Some(NetworkKind::Org),
            connected: true,
            primary: slot == 0,
            mode: if card.manual_ip().is_some() { "MANUAL" } else { "DHCP" }.into(),
            ip: card.manual_ip().map(|ip| ip.to_string()),
            ..NicWish::default()
        });
        nics.collect()
    }

    /// Asks the cloud for all that it names, and refuses what is missing. Returns the subnets of each card's network.
    pub(super) async fn look_up(
        &self,
        client: &Client,
        reader: &mut Reader<'_>,
        vm: usize,
        request: &VmRequest,
    ) -> Result<Vec<Subnets>, Error> {
        let whole = async { client.check_vm(&self.place(client)?, self.new_vm(client, request).await?).await };
        match whole.await {
            Err(Error::Invalid { subject: Blamed::Vdc, problem }) => {
                reader.refuse(Of::Vm(vm).key("vdc"), problem);
                return Ok(Vec::new());
            }
            Err(Error::Invalid { subject, problem }) => reader.refuse(blame(subject, vm), problem),
            outcome => outcome?,
        }
        let mut subnets = Vec::new();
        for (card, network) in request.cards().into_iter().zip(&self.networks) {
            let scopes = match client.network_scopes(&self.place(client)?, network).await {
                Err(Error::Invalid { problem, .. }) => {
                    reader.refuse(Of::Network(vm, &card.name).key("name"), problem);
                    Vec::new()
                }
                outcome => outcome?,
            };
            subnets.push(Subnets::of(network, &scopes));
        }
        Ok(subnets)
    }
}

fn blame(subject: Blamed, vm: usize) -> Subject {
    match subject {
        Blamed::Catalog | Blamed::Template | Blamed::TemplateVm => Subject::Image(vm),
        Blamed::Argument("storage_profile") => Of::Vm(vm).key("storage_profile"),
        _ => Subject::Vm(vm),
    }
}

fn networks(reader: &mut Reader, vm: usize, request: &VmRequest) -> Vec<String> {
    for vip in request.networks.iter().filter(|network| network.is_vip()) {
        let message = "Cloud Director has no `vip` networks: outside addresses belong to an edge gateway's NAT rules";
        reader.refuse(Of::Network(vm, &vip.name).whole(), message.into());
    }
    let mut names = Vec::new();
    for card in request.cards() {
        let mut fields = reader.fields(&card.cloud_properties, Of::Network(vm, &card.name));
        names.push(fields.required_name("name"));
        fields.finish();
    }
    if names.len() > MOST_NICS {
        reader.refuse(Subject::Vm(vm), format!("a VM on Cloud Director joins at most {MOST_NICS} networks"));
    }
    names
}

/// Metadata costs a task for each VM, so only the manifest's tags go there.
pub(super) fn metadata(request: &VmRequest, former: BTreeSet<String>) -> MetadataWish {
    let entry = |(key, value): (&String, &String)| MetadataEntry {
        key: key.clone(),
        value: value.clone(),
        kind: "MetadataStringValue".into(),
        visibility: "READWRITE".into(),
        system: false,
    };
    let removes = Arc::new(move |entry: &MetadataEntry| !entry.system && former.contains(&entry.key));
    MetadataWish { entries: request.marks.tags.iter().map(entry).collect(), removes }
}

/// The storage profile of a disk: its own, or else its zone's.
pub(super) fn disk_profile(reader: &mut Reader, disk: usize, request: &DiskRequest) -> Option<String> {
    let mut fields = reader.fields(&request.cloud_properties, Of::Disk(disk));
    let own = fields.name("storage_profile");
    fields.finish();
    own.or_else(|| Some(request.zone.as_ref()?.cloud_properties.get("storage_profile")?.as_str()?.into()))
}
