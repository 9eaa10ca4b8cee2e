//! Writes the XML answers, in the schema's element order.

mod catalog;
mod disk;
mod hardware;
mod json;
mod metadata;
mod network;
mod org;
mod spec;
mod task;
mod vapp;
mod vdc;
mod vm;

use std::fmt::Display;

pub(super) use org::versions;
pub(super) use task::error;
pub(super) use vdc::hardware_version;
pub(super) use vm::Placed;

use super::Vcd;
use super::model::USER;
use super::refs::{Kind, Media, Ref, namespace};
use super::version::Api;
use crate::clock::Seconds;
use crate::xml::{Tag, Xml};

/// Like a real server's, the prefix for vCloud attributes on OVF elements is an arbitrary one.
/// The official client sends hardware items back with only `ns2` to `ns5` declared.
const NAMESPACES: [(&str, &str); 7] = [
    ("xmlns", namespace::VCLOUD),
    ("xmlns:ovf", namespace::OVF),
    ("xmlns:vssd", namespace::VSSD),
    ("xmlns:rasd", namespace::RASD),
    ("xmlns:vmw", namespace::VMW),
    ("xmlns:xsi", namespace::XSI),
    ("xmlns:ns4", namespace::VCLOUD),
];

pub(super) fn document(root: impl FnOnce(&mut Xml)) -> String {
    Xml::document(&NAMESPACES, root)
}

/// The cloud as a client of one API version sees it.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub vcd: &'a Vcd,
    pub api: Api,
    /// Whether the client is a user of the System organisation.
    pub is_system: bool,
    /// Whether such a user acts in the tenant context of the organisation.
    pub in_tenant: bool,
}

impl View<'_> {
    pub(super) fn href(self, entity: Ref) -> String {
        entity.href(&self.vcd.site.url)
    }

    pub(super) fn url(self, path: &str) -> String {
        [&self.vcd.site.url, path].concat()
    }

    pub(super) fn time(self, moment: Seconds) -> String {
        format!("{:.3}", self.vcd.clock.wall_time(moment))
    }

    /// Opens the element of an entity.
    fn entity<'x>(self, xml: &'x mut Xml, tag: &'x str, entity: Ref, name: &str) -> Tag<'x> {
        xml.tag(tag)
            .attr("name", name)
            .attr("id", entity.urn())
            .attr("href", self.href(entity))
            .attr("type", entity.kind.media())
    }

    fn reference(self, xml: &mut Xml, tag: &str, entity: Ref, name: &str) {
        self.entity(xml, tag, entity, name).empty();
    }

    fn link_to(self, xml: &mut Xml, rel: &str, entity: Ref, name: Option<&str>) {
        link(xml, rel, self.href(entity)).attr_if("name", name).attr("type", entity.kind.media()).empty();
    }

    fn user(self, xml: &mut Xml) {
        self.reference(xml, "User", Kind::User.of(self.vcd.site.org.user), USER);
    }

    fn owner(self, xml: &mut Xml) {
        xml.tag("Owner").attr("type", Media("vcloud.owner")).children(|xml| self.user(xml));
    }
}

pub(super) fn link<'x>(xml: &'x mut Xml, rel: &str, href: impl Display) -> Tag<'x> {
    xml.tag("Link").attr("rel", rel).attr("href", href)
}

/// A link to a part of the entity at `href`, or to an action on it.
fn part_link(xml: &mut Xml, rel: &str, href: &str, part: &str, media: Option<Media>) {
    link(xml, rel, format_args!("{href}/{part}")).attr_if("type", media).empty();
}

/// The links that vApps, VMs and templates share.
fn detail_links(xml: &mut Xml, href: &str) {
    part_link(xml, "down", href, "metadata", Some(Media::METADATA));
    part_link(xml, "down", href, "productSections/", Some(Media::PRODUCTS));
}

/// A vCloud section, which has its own URL and starts with `ovf:Info`.
fn section(xml: &mut Xml, tag: &str, href: &str, media: Media, info: &str, write: impl FnOnce(&mut Xml)) {
    xml.tag(tag).attr("href", href).attr("type", media).attr("ovf:required", false).children(|xml| {
        xml.leaf("ovf:Info", info);
        write(xml);
    });
}

fn edit_link(xml: &mut Xml, href: &str, media: Media) {
    link(xml, "edit", href).attr("type", media).empty();
}
