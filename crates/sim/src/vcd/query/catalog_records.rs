//! Records of catalogs and what they hold.

use super::value::Value;
use super::vapp_records::total;
use super::{Page, Query, Table};
use crate::vcd::error::Result;
use crate::vcd::model::{Catalog, Listing, StorageProfile, Template, USER};
use crate::vcd::refs::Kind;
use crate::vcd::render::View;

pub(super) fn catalogs(view: View, query: &Query) -> Result<Page> {
    let site = &view.vcd.site;
    let count = |catalog, kind| Value::count(site.listings_in(catalog).filter(|listing| listing.entity.kind == kind));
    query.page_of(
        view,
        Table::<&Catalog> {
            noun: "Catalog",
            rows: site.catalogs.iter().collect(),
            entity: |catalog| Kind::Catalog.of(catalog.id),
            columns: &[
                ("name", &|catalog| (&catalog.name).into()),
                ("description", &|_| "".into()),
                ("orgName", &|_| (&site.org.name).into()),
                ("owner", &|_| Kind::User.of(site.org.user).into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|catalog| Value::Time(catalog.created)),
                ("isPublished", &|_| false.into()),
                ("isShared", &|_| false.into()),
                ("isLocal", &|_| true.into()),
                ("publishSubscriptionType", &|_| "UNPUBLISHED".into()),
                ("version", &|_| 1.into()),
                ("numberOfVAppTemplates", &|catalog| count(catalog, Kind::Template)),
                ("numberOfMedia", &|catalog| count(catalog, Kind::Media)),
            ],
        },
    )
}

pub(super) fn catalog_items(view: View, query: &Query) -> Result<Page> {
    let vdc = view.vcd.site.template_vdc();
    query.page_of(
        view,
        Table::<&Listing> {
            noun: "CatalogItem",
            rows: view.vcd.site.listings().collect(),
            entity: |listing| Kind::CatalogItem.of(listing.item),
            columns: &[
                ("name", &|listing| (&listing.name).into()),
                ("entity", &|listing| listing.entity.into()),
                ("entityName", &|listing| (&listing.name).into()),
                ("entityType", &|listing| listing.entity.kind.word().into()),
                ("catalog", &|listing| Kind::Catalog.of(listing.catalog.id).into()),
                ("catalogName", &|listing| (&listing.catalog.name).into()),
                ("vdc", &|_| Kind::Vdc.of(vdc.id).into()),
                ("vdcName", &|_| (&vdc.name).into()),
                ("owner", &|_| Kind::User.of(view.vcd.site.org.user).into()),
                ("isVdcEnabled", &|_| true.into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|listing| Value::Time(listing.created)),
                ("status", &|_| "RESOLVED".into()),
                ("isPublished", &|_| false.into()),
                ("isExpired", &|_| false.into()),
            ],
        },
    )
}

pub(super) fn templates(view: View, query: &Query) -> Result<Page> {
    let site = &view.vcd.site;
    query.page_of(
        view,
        Table::<&Template> {
            noun: "VAppTemplate",
            rows: site.templates.iter().collect(),
            entity: |template| template.listing.entity,
            columns: &[
                ("name", &|template| (&template.listing.name).into()),
                ("description", &|_| "".into()),
                ("catalog", &|template| Kind::Catalog.of(template.listing.catalog.id).into()),
                ("catalogName", &|template| (&template.listing.catalog.name).into()),
                ("catalogItem", &|template| Kind::CatalogItem.of(template.listing.item).into()),
                ("org", &|_| Kind::Org.of(site.org.id).into()),
                ("vdc", &|_| Kind::Vdc.of(site.template_vdc().id).into()),
                ("vdcName", &|_| (&site.template_vdc().name).into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|template| Value::Time(template.listing.created)),
                ("status", &|_| "RESOLVED".into()),
                ("storageProfileName", &|_| StorageProfile::DEFAULT.0.into()),
                ("numberOfVMs", &|template| Value::count(&template.vms)),
                ("numberOfCpus", &|template| total(&template.vms, |hardware| hardware.cpus)),
                ("memoryAllocationMB", &|template| total(&template.vms, |hardware| hardware.memory_mb)),
                ("isInCatalog", &|_| true.into()),
                ("isEnabled", &|_| true.into()),
                ("isBusy", &|_| false.into()),
                ("isDeployed", &|_| false.into()),
                ("isExpired", &|_| false.into()),
                ("isGoldMaster", &|_| false.into()),
                ("isPublished", &|_| false.into()),
            ],
        },
    )
}

pub(super) fn media(view: View, query: &Query) -> Result<Page> {
    let site = &view.vcd.site;
    query.page_of(
        view,
        Table::<&Listing> {
            noun: "Media",
            rows: site.media.iter().collect(),
            entity: |medium| medium.entity,
            columns: &[
                ("name", &|medium| (&medium.name).into()),
                ("catalog", &|medium| Kind::Catalog.of(medium.catalog.id).into()),
                ("catalogName", &|medium| (&medium.catalog.name).into()),
                ("catalogItem", &|medium| Kind::CatalogItem.of(medium.item).into()),
                ("org", &|_| Kind::Org.of(site.org.id).into()),
                ("vdc", &|_| Kind::Vdc.of(site.template_vdc().id).into()),
                ("vdcName", &|_| (&site.template_vdc().name).into()),
                ("owner", &|_| Kind::User.of(site.org.user).into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|medium| Value::Time(medium.created)),
                ("status", &|_| "RESOLVED".into()),
                ("storageB", &|medium| Value::count(medium.content().bytes())),
                ("storageProfileName", &|_| StorageProfile::DEFAULT.0.into()),
                ("task", &|_| Value::Absent),
                ("taskStatus", &|_| Value::Absent),
                ("taskStatusName", &|_| Value::Absent),
                ("taskDetails", &|_| Value::Absent),
                ("isVdcEnabled", &|_| true.into()),
                ("isIso", &|_| true.into()),
                ("isInCatalog", &|_| true.into()),
                ("isBusy", &|_| false.into()),
                ("isPublished", &|_| false.into()),
            ],
        },
    )
}
