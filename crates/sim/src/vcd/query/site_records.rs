//! Records of what the world file defines.

use super::value::Value;
use super::vapp_records::total;
use super::{Page, Query, Table};
use crate::vcd::error::Result;
use crate::vcd::model::{Catalog, OrgNetwork, STORAGE_PROFILE, Template, USER, Vdc};
use crate::vcd::refs::Kind;
use crate::vcd::render::View;

pub(super) fn vdcs(view: View, query: &Query) -> Result<Page> {
    let site = &view.vcd.site;
    let vapps = |vdc: &Vdc| Value::count(view.vcd.inventory.vapps().filter(|vapp| vapp.vdc.id == vdc.id));
    query.page_of(
        view,
        Table::<&Vdc> {
            noun: "OrgVdc",
            rows: site.vdcs.iter().collect(),
            entity: |vdc| Kind::Vdc.of(vdc.id),
            columns: &[
                ("name", &|vdc| (&vdc.name).into()),
                ("orgName", &|_| (&site.org.name).into()),
                ("org", &|_| Kind::Org.of(site.org.id).into()),
                ("status", &|_| "READY".into()),
                ("isEnabled", &|_| true.into()),
                ("isBusy", &|_| false.into()),
                ("isFastProvisioned", &|_| false.into()),
                ("isThinProvisioned", &|_| true.into()),
                ("numberOfVApps", &vapps),
                ("numberOfStorageProfiles", &|_| 1.into()),
            ],
        },
    )
}

pub(super) fn networks(view: View, query: &Query) -> Result<Page> {
    query.page_of(
        view,
        Table::<&OrgNetwork> {
            noun: "OrgVdcNetwork",
            rows: view.vcd.site.networks.iter().collect(),
            entity: |network| Kind::Network.of(network.id),
            columns: &[
                ("name", &|network| (&network.name).into()),
                ("vdc", &|network| Kind::Vdc.of(network.vdc.id).into()),
                ("vdcName", &|network| (&network.vdc.name).into()),
                ("defaultGateway", &|network| network.subnet.gateway.into()),
                ("netmask", &|network| network.subnet.net.netmask().into()),
                ("dns1", &|network| network.subnet.gateway.into()),
                ("linkType", &|_| 1.into()),
                ("isBusy", &|_| false.into()),
                ("isShared", &|_| false.into()),
                ("isIpScopeInherited", &|_| false.into()),
            ],
        },
    )
}

pub(super) fn catalogs(view: View, query: &Query) -> Result<Page> {
    let site = &view.vcd.site;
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
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|_| Value::Time(0.0)),
                ("isPublished", &|_| false.into()),
                ("isShared", &|_| false.into()),
                ("isLocal", &|_| true.into()),
                ("publishSubscriptionType", &|_| "UNPUBLISHED".into()),
                ("version", &|_| 1.into()),
                ("numberOfVAppTemplates", &|catalog| Value::count(site.templates_in(catalog))),
                ("numberOfMedia", &|_| 0.into()),
            ],
        },
    )
}

pub(super) fn catalog_items(view: View, query: &Query) -> Result<Page> {
    let vdc = view.vcd.site.template_vdc();
    query.page_of(
        view,
        Table::<&Template> {
            noun: "CatalogItem",
            rows: view.vcd.site.templates.iter().collect(),
            entity: |template| Kind::CatalogItem.of(template.item),
            columns: &[
                ("name", &|template| (&template.name).into()),
                ("entity", &|template| Kind::Template.of(template.id).into()),
                ("entityName", &|template| (&template.name).into()),
                ("entityType", &|_| "vapptemplate".into()),
                ("catalog", &|template| Kind::Catalog.of(template.catalog.id).into()),
                ("catalogName", &|template| (&template.catalog.name).into()),
                ("vdc", &|_| Kind::Vdc.of(vdc.id).into()),
                ("vdcName", &|_| (&vdc.name).into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|_| Value::Time(0.0)),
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
            entity: |template| Kind::Template.of(template.id),
            columns: &[
                ("name", &|template| (&template.name).into()),
                ("description", &|_| "".into()),
                ("catalog", &|template| Kind::Catalog.of(template.catalog.id).into()),
                ("catalogName", &|template| (&template.catalog.name).into()),
                ("catalogItem", &|template| Kind::CatalogItem.of(template.item).into()),
                ("org", &|_| Kind::Org.of(site.org.id).into()),
                ("vdc", &|_| Kind::Vdc.of(site.template_vdc().id).into()),
                ("vdcName", &|_| (&site.template_vdc().name).into()),
                ("ownerName", &|_| USER.into()),
                ("creationDate", &|_| Value::Time(0.0)),
                ("status", &|_| "RESOLVED".into()),
                ("storageProfileName", &|_| STORAGE_PROFILE.into()),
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

/// A world holds no media, but reading a catalog asks for them.
#[expect(clippy::unnecessary_wraps, reason = "every query type has this signature")]
pub(super) fn media(_: View, _: &Query) -> Result<Page> {
    Ok(Page { noun: "Media", total: 0, records: Vec::new() })
}
