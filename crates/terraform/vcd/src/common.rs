//! What several resources do alike.

use std::sync::Arc;

use vmuster_plugin::{Attr, Diagnostic, Diagnostics};
use vmuster_vcd::{Client, Error, Status, Vapp, VappName};

use crate::Vcd;
use crate::errors::Context;

pub(crate) fn sendable(text: &str) -> Result<(), String> {
    if vmuster_vcd::is_xml_text(text) { Ok(()) } else { Err("must not contain control characters".into()) }
}

pub(crate) fn usable_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() { Err("must not be empty".into()) } else { sendable(name) }
}

/// `status` and `status_text`, spelt as the official provider spells them.
pub(crate) fn status_attributes(status: Status) -> (Attr<i64>, Attr<String>) {
    (status.0.into(), status.name().unwrap_or("-unknown-status-").into())
}

pub(crate) fn text(attribute: &Attr<String>) -> &str {
    attribute.non_empty().unwrap_or_default()
}

pub(crate) fn is_true(attribute: Attr<bool>) -> bool {
    attribute == Attr::Known(true)
}

/// The id in a resource's state.
pub(crate) fn stored_id<T>(id: &Attr<String>, parse: fn(&str) -> Option<T>) -> Result<T, Error> {
    parse(text(id))
        .ok_or_else(|| Error::Settings(format!("the id {:?} in the state is not one of Cloud Director's", text(id))))
}

pub(crate) fn nothing_to_import(id: &str, detail: &str) -> Diagnostics {
    Diagnostic::error(format!("Cannot import {id:?}"), detail).into()
}

/// An import id taken apart.
pub(crate) struct ImportId<'a> {
    pub(crate) org: Attr<String>,
    pub(crate) vdc: Attr<String>,
    /// Empty for the vApp itself.
    pub(crate) part: &'a str,
}

impl Vcd {
    /// Reads the vApp of an id of the form `org.vdc.vapp`, which is followed by a `part` if the resource is one.
    pub(crate) async fn find_import<'a>(
        &self,
        id: &'a str,
        part: Option<&str>,
    ) -> Result<(ImportId<'a>, Arc<Vapp>), Diagnostics> {
        let form: Vec<_> = ["org", "vdc", "vapp"].into_iter().chain(part).collect();
        let parts: Vec<_> = id.split(&self.import_separator).collect();
        if parts.len() != form.len() || parts.contains(&"") {
            let form = form.join(&self.import_separator);
            let advice = "If a name holds the separator, choose another with VCD_IMPORT_SEPARATOR";
            return Err(nothing_to_import(id, &format!("The id must have the form {form}. {advice}.")));
        }
        let found =
            ImportId { org: parts[0].into(), vdc: parts[1].into(), part: parts.get(3).copied().unwrap_or_default() };
        let read = async {
            let (client, name) = self.locate(&found.org, &found.vdc, &parts[2].into()).await?;
            client.find_vapp(&name).await
        };
        let vapp = read.await.map_err(|error| Context::new(format!("Cannot import {id:?}")).explain(&error))?;
        Ok((found, vapp.ok_or_else(|| nothing_to_import(id, "The VDC has no vApp of that name."))?))
    }

    /// The id that imports a vApp, or a part of it.
    pub(crate) fn import_id(&self, client: &Client, vapp: &VappName, part: Option<&str>) -> String {
        [client.org(), &vapp.vdc, &vapp.name].into_iter().chain(part).collect::<Vec<_>>().join(&self.import_separator)
    }
}
