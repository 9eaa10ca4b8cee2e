//! Catalogs, and the templates and media in them.

use std::path::Path;

use url::Url;
use vmuster_runtime::{Wanted, is_improvising};

use super::answers::{Link, linked};
use super::{Pick, Reference, Sought, answered_id, blame_absence, given_id, same_entity, trailing_uuid};
use crate::api::{Change, Query};
use crate::model::Record;
use crate::{Client, Error, MediaId, Metadata, Result, Subject, TemplateId, VdcId};

answers! {
    pub struct CatalogBody in "AdminCatalog" {
        id: String = "@id",
        name: String = "@name",
        href: String = "@href",
        description: String = "Description",
        created: String = "DateCreated",
        storage_profile: Option<Reference> = "CatalogStorageProfiles/VdcStorageProfile",
        publishing: Option<Publishing> = "PublishExternalCatalogParams",
    }

    pub struct Publishing in "PublishExternalCatalogParams" {
        enabled: bool = "IsPublishedExternally",
        cached: bool = "IsCacheEnabled",
        preserves_identity: bool = "PreserveIdentityInfoFlag",
        url: String = "catalogPublishedUrl",
    }

    pub struct TemplateBody in "VAppTemplate" {
        id: String = "@id",
        name: String = "@name",
        description: String = "Description",
        created: String = "DateCreated",
        vms: Vec<Reference> = "Children/Vm",
        storage_lease_seconds: Option<i64> = "LeaseSettingsSection/StorageLeaseInSeconds",
        links: Vec<Link> = "Link",
    }

    pub struct ItemBody in "CatalogItem" {
        id: String = "@id",
        name: String = "@name",
        description: String = "Description",
    }
}

answers! {
    struct Lease in "LeaseSettingsSection" {
        storage_seconds: i64 = "StorageLeaseInSeconds",
    }

    struct MediaBody in "Media" {
        description: String = "Description",
        download_links: Vec<Link> = "Files/File/Link",
    }
}

#[derive(Debug)]
pub struct Catalog {
    pub body: CatalogBody,
    pub metadata: Metadata,
    pub version: i64,
    pub owner: String,
    pub shared: bool,
    pub local: bool,
    pub published: bool,
    pub subscription_type: String,
    /// Sorted, as are `media`.
    pub templates: Vec<String>,
    pub media: Vec<String>,
}

#[derive(Debug)]
pub struct CatalogTemplate {
    pub body: TemplateBody,
    pub metadata: Metadata,
    pub catalog_id: Option<String>,
    pub item_id: String,
    pub vdc: Option<VdcId>,
}

#[derive(Debug)]
pub struct CatalogItem {
    pub body: ItemBody,
    pub metadata: Metadata,
    pub template: TemplateBody,
    pub template_metadata: Metadata,
}

#[derive(Debug)]
pub struct Media {
    pub id: MediaId,
    pub name: String,
    pub description: String,
    pub metadata: Metadata,
    pub item_id: String,
    pub owner: String,
    pub created: String,
    pub status: String,
    pub storage_profile: String,
    pub bytes: i64,
    pub iso: bool,
    pub published: bool,
}

/// Where a template is looked for.
#[derive(Clone, Copy, Debug)]
pub enum TemplateHome<'a> {
    Catalog(&'a Reference),
    VdcId(&'a str),
}

impl Client {
    /// A catalog that `org` owns, which may be another organization that shares it.
    pub async fn find_catalog(&self, org: Option<&str>, pick: &Pick) -> Result<Catalog> {
        let org = self.org_on_server(org.unwrap_or(self.org()));
        pick.improvise("catalog", None).await;
        let mut query = Query::new("catalog");
        if self.0.api.is_system() {
            query = query.seen_by(self.tenant(org, Subject::Org).await?);
        }
        let sought = Sought::new("catalog", format!("organization {org:?}"));
        let row = self.pick(&sought, query, |row| row.get("orgName").eq_ignore_ascii_case(org), pick).await?;
        let catalog = reference(&row)?;
        let names = async |kind| -> Result<Vec<String>> {
            let rows = self.0.api.query(contents(kind, &catalog)).await?.records;
            let mut names: Vec<_> =
                rows.iter().filter(|row| is_in(&catalog, row)).map(|row| row.get("name").into()).collect();
            names.sort();
            Ok(names)
        };
        let path = format!("admin/catalog/{}", answered_id(&catalog.id)?);
        let (read, templates, media) = tokio::join!(self.with_metadata(&path), names("vAppTemplate"), names("media"));
        let (mut body, metadata): (CatalogBody, _) = read?;
        if let Some(publishing) = body.publishing.as_mut().filter(|it| it.url.starts_with('/')) {
            publishing.url.insert_str(0, &self.0.api.url("/").origin().ascii_serialization());
        }
        self.0.directory.catalog_names.set(answered_id(&catalog.id)?, catalog.clone());
        Ok(Catalog {
            body,
            metadata,
            version: row.get("version").parse().unwrap_or_default(),
            owner: row.get("ownerName").into(),
            shared: row.get("isShared") == "true",
            local: row.get("isLocal") == "true",
            published: row.get("isPublished") == "true",
            subscription_type: row.get("publishSubscriptionType").into(),
            templates: templates?,
            media: media?,
        })
    }

    pub async fn catalog_named(&self, org: Option<&str>, name: &str) -> Result<Reference> {
        let org = self.org_on_server(org.unwrap_or(self.org()));
        Wanted::named("catalog", name).improvise().await;
        let list = || async {
            let rows = self.0.api.query(Query::new("catalog").matching("orgName", &[org])).await?.records;
            rows.iter().filter(|row| row.get("orgName").eq_ignore_ascii_case(org)).map(reference).collect()
        };
        let sought =
            Sought { kind: "catalog", place: format!("organization {org:?}"), subject: Subject::Argument("catalog") };
        let find = |all: &[Reference]| sought.named(name, all, |catalog| &catalog.name).cloned();
        self.0.directory.catalogs.find(&org.to_lowercase(), list, find).await
    }

    pub async fn catalog_with_id(&self, id: &str) -> Result<Reference> {
        let id = given_id(id, "catalog_id")?;
        Wanted::with_id("catalog", &id).improvise().await;
        let read = async { self.0.api.get(&format!("catalog/{id}")).await };
        self.0.directory.catalog_names.get(&id, read).await.map_err(blame_absence("catalog_id", "catalog"))
    }

    pub async fn find_template(&self, home: TemplateHome<'_>, pick: &Pick) -> Result<CatalogTemplate> {
        let row = self.template_row(home, pick).await?;
        if row.get("status") == "LOCAL_COPY_UNAVAILABLE" {
            let problem = format!("template {:?} has not been synchronized from its publisher yet", row.get("name"));
            return Err(Error::invalid(Subject::Name, problem));
        }
        let path = row.id("href", TemplateId::parse)?.path();
        let (mut body, metadata): (TemplateBody, _) = self.with_metadata(&path).await?;
        if body.storage_lease_seconds.is_none() {
            let lease: Lease = self.0.api.get(&format!("{path}/leaseSettingsSection/")).await?;
            body.storage_lease_seconds = Some(lease.storage_seconds);
        }
        Ok(CatalogTemplate {
            item_id: item_id(linked(&body.links, "catalogItem")?)?,
            catalog_id: catalog_id(row.get("catalog")).ok(),
            vdc: VdcId::parse(row.get("vdc")),
            body,
            metadata,
        })
    }

    /// The item that holds a template. A name is the item's, and a filter looks at the template.
    pub async fn find_catalog_item(&self, catalog: &Reference, pick: &Pick) -> Result<CatalogItem> {
        pick.improvise("template", Some(&catalog.name)).await;
        let template = if let Pick::Name(_) = pick {
            let sought = Sought::new("template", format!("catalog {:?}", catalog.name));
            let belongs =
                |row: &Record| is_in(catalog, row) && row.get("entityType").eq_ignore_ascii_case("vapptemplate");
            self.pick(&sought, contents("catalogItem", catalog), belongs, pick)
                .await?
                .id("entity", TemplateId::parse)?
        } else {
            self.template_row(TemplateHome::Catalog(catalog), pick).await?.id("href", TemplateId::parse)?
        };
        let (template, template_metadata): (TemplateBody, _) = self.with_metadata(&template.path()).await?;
        let item = answered_id(linked(&template.links, "catalogItem")?)?;
        let (body, metadata) = self.with_metadata(&format!("catalogItem/{item}")).await?;
        Ok(CatalogItem { body, metadata, template, template_metadata })
    }

    pub async fn find_media(&self, catalog: &Reference, pick: &Pick) -> Result<Media> {
        pick.improvise("media file", Some(&catalog.name)).await;
        let sought = Sought::new("media file", format!("catalog {:?}", catalog.name));
        let row = self.pick(&sought, contents("media", catalog), |row| is_in(catalog, row), pick).await?;
        let id = row.id("href", MediaId::parse)?;
        let (body, metadata): (MediaBody, _) = self.with_metadata(&id.path()).await?;
        Ok(Media {
            id,
            name: row.get("name").into(),
            description: body.description,
            metadata,
            item_id: item_id(row.get("catalogItem"))?,
            owner: row.get("ownerName").into(),
            created: row.get("creationDate").into(),
            status: row.get("status").into(),
            storage_profile: row.get("storageProfileName").into(),
            bytes: row.get("storageB").parse().unwrap_or_default(),
            iso: row.get("isIso") == "true",
            published: row.get("isPublished") == "true",
        })
    }

    pub async fn download_media(&self, id: MediaId, target: &Path) -> Result<()> {
        // A made-up image must not replace a real one.
        if is_improvising() {
            return Ok(());
        }
        let api = &self.0.api;
        let enable = Change::post(format!("{}/action/enableDownload", id.path()));
        api.persist(|| Box::pin(api.run(&enable))).await?;
        let media: MediaBody = api.get(&id.path()).await?;
        let link = Url::parse(linked(&media.download_links, "download:default")?);
        api.download(&link.map_err(|cause| Error::Unreadable(format!("the download link: {cause}")))?, target).await
    }

    async fn template_row(&self, home: TemplateHome<'_>, pick: &Pick) -> Result<Record> {
        match home {
            TemplateHome::Catalog(catalog) => {
                pick.improvise("template", Some(&catalog.name)).await;
                let sought = Sought::new("template", format!("catalog {:?}", catalog.name));
                self.pick(&sought, contents("vAppTemplate", catalog), |row| is_in(catalog, row), pick).await
            }
            TemplateHome::VdcId(id) => {
                let vdc = self.0.api.url(&format!("vdc/{}", given_id(id, "vdc_id")?));
                let query = Query::new("vAppTemplate").matching("vdc", &[vdc.as_str()]);
                self.pick(&Sought::new("template", format!("VDC {id}")), query, |_| true, pick).await
            }
        }
    }
}

fn contents<'a>(kind: &'static str, catalog: &'a Reference) -> Query<'a> {
    Query::new(kind).exactly("catalogName", &catalog.name)
}

/// Tells apart catalogs of one name, where the row says which it is in.
fn is_in(catalog: &Reference, row: &Record) -> bool {
    trailing_uuid(row.get("catalog")).is_none() || same_entity(row.get("catalog"), &catalog.id)
}

fn reference(catalog: &Record) -> Result<Reference> {
    let href = catalog.get("href");
    Ok(Reference { name: catalog.get("name").into(), id: catalog_id(href)?, href: href.into() })
}

fn catalog_id(href: &str) -> Result<String> {
    Ok(format!("urn:vcloud:catalog:{}", answered_id(href)?))
}

fn item_id(href: &str) -> Result<String> {
    Ok(format!("urn:vcloud:catalogitem:{}", answered_id(href)?))
}
