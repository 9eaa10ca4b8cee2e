//! `vcd_catalog`, and the data sources of what a catalog holds.

use std::collections::BTreeSet;

use vmuster_plugin::{Attr, block};
use vmuster_vcd::directory::{Pick, TemplateHome};
use vmuster_vcd::{Client, Metadata, Result};

use super::filter::{DatedFilter, NAME_OR_FILTER, one_age, pick};
use super::{Lookup, ShownLabels, count, names};
use crate::common::text;
use crate::metadata::{Ignored, TextMap, inherited};

block! {
    pub struct Entry(labels: ShownLabels) {
        id: String = id(),
        /// The organization that owns the catalog, by default the provider's.
        org: String = optional(),
        /// The name to look for.
        name: String = optional().exactly_one_of(NAME_OR_FILTER),
        filter: Vec<DatedFilter> = list_block().max_items(1).check(one_age),
    }

    /// Reads a catalog, which another organization may have shared.
    pub struct Catalog(entry: Entry) {
        /// Its description. The server's replaces one that is set here.
        description: String = optional_computed(),
        /// Its URL.
        href: String = computed(),
        /// When it was made.
        created: String = computed(),
        /// Who owns it.
        owner_name: String = computed(),
        /// A number that rises with each change.
        catalog_version: i64 = computed(),
        /// The storage profile that it is tied to, if any.
        storage_profile_id: String = computed(),
        /// How many templates it holds.
        number_of_vapp_templates: i64 = computed(),
        /// The names of its templates, sorted.
        vapp_template_list: Vec<String> = computed(),
        /// How many media files it holds.
        number_of_media: i64 = computed(),
        /// The names of its media files, sorted.
        media_item_list: Vec<String> = computed(),
        /// Whether it belongs to the user's own organization.
        is_local: bool = computed(),
        /// Whether it is shared with other users.
        is_shared: bool = computed(),
        /// Whether every organization can see it.
        is_published: bool = computed(),
        /// Whether other clouds can subscribe to it.
        publish_enabled: bool = computed(),
        /// Whether its entries are exported ahead of a subscriber's request.
        cache_enabled: bool = computed(),
        /// Whether exports keep BIOS UUIDs and MAC addresses.
        preserve_identity_information: bool = computed(),
        /// `PUBLISHED`, `SUBSCRIBED` or `UNPUBLISHED`.
        publish_subscription_type: String = computed(),
        /// The URL that subscribers use.
        publish_subscription_url: String = computed(),
    }

    /// Reads a vApp template.
    pub struct Template(entry: Entry) {
        /// The catalog to look in.
        catalog_id: String = optional().exactly_one_of(&["catalog_id", "vdc_id"]),
        /// The VDC to look in.
        vdc_id: String = optional(),
        /// Its description.
        description: String = computed(),
        /// When it was made.
        created: String = computed(),
        /// The catalog item that holds it.
        catalog_item_id: String = computed(),
        /// The names of its VMs.
        vm_names: BTreeSet<String> = computed(),
        /// How long it is kept.
        lease: Vec<TemplateLease> = computed(),
        /// What Cloud Director recorded about its origin.
        inherited_metadata: TextMap = computed(),
    }

    pub struct TemplateLease {
        /// Seconds until it expires, or 0 for never.
        storage_lease_in_sec: i64 = computed(),
    }

    /// Reads the catalog item of a vApp template. Its `metadata` is the template's, and `metadata_entry` its own.
    pub struct Item(entry: Entry) {
        /// The name of the catalog.
        catalog: String = required(),
        /// Its description.
        description: String = computed(),
        /// When the template was made.
        created: String = computed(),
        /// The item's own metadata as plain text.
        catalog_item_metadata: TextMap = computed(),
    }

    /// Reads a media file, such as an ISO image.
    pub struct Media(entry: Entry) {
        /// The name of the catalog.
        catalog: String = optional_computed().deprecated("Use catalog_id.").exactly_one_of(&["catalog", "catalog_id"]),
        /// The catalog to look in.
        catalog_id: String = optional(),
        /// Saves the contents to this file on each read.
        download_to_file: String = optional(),
        /// Its description.
        description: String = computed(),
        /// The catalog item that holds it.
        catalog_item_id: String = computed(),
        /// When it was made.
        creation_date: String = computed(),
        /// Who owns it.
        owner_name: String = computed(),
        /// Whether it is an ISO image.
        is_iso: bool = computed(),
        /// Whether every organization can see its catalog.
        is_published: bool = computed(),
        /// Its size in bytes.
        size: i64 = computed(),
        /// Such as `RESOLVED`.
        status: String = computed(),
        /// Where it is stored.
        storage_profile_name: String = computed(),
    }
}

impl Entry {
    fn pick(&self) -> Pick {
        pick(&self.name, &self.filter)
    }

    fn found<L: Lookup>(self, id: String, name: String, metadata: &Metadata, ignored: &Ignored) -> Self {
        Self { labels: ShownLabels::of::<L>(&name, metadata, ignored), id: id.into(), name: name.into(), ..self }
    }
}

impl Lookup for Catalog {
    const TYPE_NAME: &str = "vcd_catalog";
    const KIND: &str = "catalog";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let found = client.find_catalog(self.entry.org.non_empty(), &self.entry.pick()).await?;
        let body = found.body;
        let publishing = body.publishing.as_ref();
        Ok(Self {
            entry: self.entry.found::<Self>(body.id, body.name, &found.metadata, ignored),
            description: body.description.into(),
            href: body.href.into(),
            created: body.created.into(),
            owner_name: found.owner.into(),
            catalog_version: found.version.into(),
            storage_profile_id: body.storage_profile.map(|profile| profile.id).into(),
            number_of_vapp_templates: count(&found.templates),
            vapp_template_list: found.templates.into(),
            number_of_media: count(&found.media),
            media_item_list: found.media.into(),
            is_local: found.local.into(),
            is_shared: found.shared.into(),
            is_published: found.published.into(),
            publish_enabled: publishing.map(|it| it.enabled).into(),
            cache_enabled: publishing.map(|it| it.cached).into(),
            preserve_identity_information: publishing.map(|it| it.preserves_identity).into(),
            publish_subscription_type: found.subscription_type.into(),
            publish_subscription_url: publishing.map(|it| it.url.clone()).into(),
        })
    }
}

impl Lookup for Template {
    const TYPE_NAME: &str = "vcd_catalog_vapp_template";
    const KIND: &str = "template";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let home = match self.vdc_id.non_empty() {
            Some(id) => TemplateHome::VdcId(id),
            None => TemplateHome::Catalog(&client.catalog_with_id(text(&self.catalog_id)).await?),
        };
        let found = client.find_template(home, &self.entry.pick()).await?;
        let body = found.body;
        Ok(Self {
            entry: self.entry.found::<Self>(body.id, body.name, &found.metadata, ignored),
            catalog_id: self.catalog_id.cloned().or(found.catalog_id).into(),
            vdc_id: self.vdc_id.cloned().or(found.vdc.map(|id| id.to_string())).into(),
            description: body.description.into(),
            created: body.created.into(),
            catalog_item_id: found.item_id.into(),
            vm_names: names(body.vms),
            lease: vec![TemplateLease { storage_lease_in_sec: body.storage_lease_seconds.into() }].into(),
            inherited_metadata: inherited(&found.metadata),
        })
    }
}

impl Lookup for Item {
    const TYPE_NAME: &str = "vcd_catalog_item";
    const KIND: &str = "catalog item";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let catalog = client.catalog_named(self.entry.org.non_empty(), text(&self.catalog)).await?;
        let found = client.find_catalog_item(&catalog, &self.entry.pick()).await?;
        let mut entry = self.entry.found::<Self>(found.body.id, found.body.name, &found.metadata, ignored);
        entry.labels.metadata = plain(found.template_metadata);
        Ok(Self {
            entry,
            catalog: self.catalog,
            description: found.body.description.into(),
            created: found.template.created.into(),
            catalog_item_metadata: plain(found.metadata),
        })
    }
}

fn plain(metadata: Metadata) -> Attr<TextMap> {
    Attr::Known(metadata.0.into_iter().map(|entry| (entry.key, entry.value)).collect())
}

impl Lookup for Media {
    const TYPE_NAME: &str = "vcd_catalog_media";
    const KIND: &str = "media file";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let catalog = match self.catalog_id.non_empty() {
            Some(id) => client.catalog_with_id(id).await?,
            None => client.catalog_named(self.entry.org.non_empty(), text(&self.catalog)).await?,
        };
        let found = client.find_media(&catalog, &self.entry.pick()).await?;
        if let Some(target) = self.download_to_file.non_empty() {
            client.download_media(found.id, target.as_ref()).await?;
        }
        Ok(Self {
            entry: self.entry.found::<Self>(found.id.to_string(), found.name, &found.metadata, ignored),
            catalog: catalog.name.into(),
            catalog_id: catalog.id.into(),
            download_to_file: self.download_to_file,
            description: found.description.into(),
            catalog_item_id: found.item_id.into(),
            creation_date: found.created.into(),
            owner_name: found.owner.into(),
            is_iso: found.iso.into(),
            is_published: found.published.into(),
            size: found.bytes.into(),
            status: found.status.into(),
            storage_profile_name: found.storage_profile.into(),
        })
    }
}
