//! Records of VDCs and what they offer.

use super::value::Value;
use super::{Page, Query, Table};
use crate::vcd::error::Result;
use crate::vcd::model::{EDGE_GATEWAY, NetworkKind, OrgNetwork, StorageProfile, Vdc};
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
                ("isFastProvisioned", &|vdc| vdc.fast_provisioning.into()),
                ("isThinProvisioned", &|_| true.into()),
                ("numberOfVApps", &vapps),
                ("numberOfStorageProfiles", &|vdc| Value::count(vdc.storage_profiles())),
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
                ("defaultGateway", &|network| network.scope.subnet.gateway.into()),
                ("netmask", &|network| network.scope.subnet.net.netmask().into()),
                ("dns1", &|network| network.scope.dns.first.into()),
                ("dns2", &|network| network.scope.dns.second.into()),
                ("dnsSuffix", &|network| network.scope.dns.suffix.as_ref().into()),
                ("linkType", &|network| uplink(network).0.into()),
                ("connectedTo", &|network| uplink(network).1.into()),
                ("isBusy", &|_| false.into()),
                ("isShared", &|_| false.into()),
                ("isIpScopeInherited", &|network| (network.kind == NetworkKind::Direct).into()),
            ],
        },
    )
}

/// The `linkType`, and the name of what it leads to.
fn uplink(network: &OrgNetwork) -> (u32, Option<&'static str>) {
    match network.kind {
        NetworkKind::Direct => (0, Some("lab-external")),
        NetworkKind::Routed => (1, Some(EDGE_GATEWAY)),
        NetworkKind::Isolated => (2, None),
    }
}

pub(super) fn storage_profiles(view: View, query: &Query) -> Result<Page> {
    query.page_of(
        view,
        Table::<(&Vdc, StorageProfile)> {
            noun: "OrgVdcStorageProfile",
            rows: view
                .vcd
                .site
                .vdcs
                .iter()
                .flat_map(|vdc| vdc.storage_profiles().into_iter().map(move |profile| (vdc, profile)))
                .collect(),
            entity: |(vdc, profile)| vdc.storage_profile(profile),
            columns: &[
                ("name", &|(_, profile)| profile.0.into()),
                ("vdc", &|(vdc, _)| Kind::Vdc.of(vdc.id).into()),
                ("vdcName", &|(vdc, _)| (&vdc.name).into()),
                ("isDefaultStorageProfile", &|(_, profile)| (profile == StorageProfile::DEFAULT).into()),
                ("isEnabled", &|_| true.into()),
                ("storageLimitMB", &|_| 0.into()),
                ("storageUsedMB", &|_| 0.into()),
            ],
        },
    )
}

pub(super) fn edge_gateways(view: View, query: &Query) -> Result<Page> {
    query.page_of(
        view,
        Table::<&Vdc> {
            noun: "EdgeGateway",
            rows: view.vcd.site.vdcs.iter().collect(),
            entity: Vdc::edge_gateway,
            columns: &[
                ("name", &|_| EDGE_GATEWAY.into()),
                ("vdc", &|vdc| Kind::Vdc.of(vdc.id).into()),
                ("orgVdcName", &|vdc| (&vdc.name).into()),
                ("gatewayStatus", &|_| "READY".into()),
                ("isBusy", &|_| false.into()),
            ],
        },
    )
}
