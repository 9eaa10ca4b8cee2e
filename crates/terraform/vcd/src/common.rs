//! What several resources do alike.

use std::sync::Arc;

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path};
use vmuster_vcd::{Client, Error, Status, Vapp, VappId, VappName};

use crate::errors::Context;
use crate::{Vcd, import_id};

/// What an import stores for a source, which Cloud Director does not remember.
pub(crate) const IMPORTED: &str = "DEFAULT_IMPORTED_VALUE";

pub(crate) fn either_is_imported(prior: &str, configured: &str) -> bool {
    prior == IMPORTED || configured == IMPORTED
}

/// A check for an argument that holds the URN of a `kind` of entity.
pub(crate) fn urn(kind: &'static str) -> impl Fn(&str) -> Result<(), String> + Send + Sync {
    move |text| {
        let is_valid = matches!(text, "" | IMPORTED) || VappId::parse(text).is_some();
        is_valid.then_some(()).ok_or_else(|| format!("must look like urn:vcloud:{kind}:UUID"))
    }
}

/// The planned value, if the plan changes it.
pub(crate) fn changed<T: Clone + PartialEq>(prior: &Attr<T>, planned: &Attr<T>) -> Option<T> {
    planned.cloned().filter(|_| planned != prior)
}

pub(crate) fn list<T>(items: impl IntoIterator<Item = T>) -> Attr<Vec<T>> {
    Attr::Known(items.into_iter().collect())
}

pub(crate) fn sorted(names: impl IntoIterator<Item = String>) -> Attr<Vec<String>> {
    list(names.into_iter().collect::<std::collections::BTreeSet<_>>())
}

pub(crate) fn invalid(path: Path, problem: &str) -> Diagnostic {
    Diagnostic::error("Invalid value", format!("`{path}` {problem}.")).at(path)
}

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
    /// The client, and the name and id of a vApp that is in the state.
    pub(crate) async fn locate_stored(
        &self,
        [org, vdc, name]: [&Attr<String>; 3],
        id: &Attr<String>,
    ) -> Result<(&Client, VappName, VappId), Error> {
        let (client, name) = self.locate(org, vdc, name).await?;
        Ok((client, name, stored_id(id, VappId::parse)?))
    }

    /// Reads the vApp of an id of the form `org.vdc.vapp`, which is followed by a `part` if the resource is one.
    pub(crate) async fn find_import<'a>(
        &self,
        id: &'a str,
        part: Option<&str>,
    ) -> Result<(ImportId<'a>, Arc<Vapp>), Diagnostics> {
        let form: Vec<_> = ["org", "vdc", "vapp"].into_iter().chain(part).collect();
        let parts = self.split_import_id(id, &form)?;
        let found =
            ImportId { org: parts[0].into(), vdc: parts[1].into(), part: parts.get(3).copied().unwrap_or_default() };
        let read = async {
            let (client, name) = self.locate(&found.org, &found.vdc, &parts[2].into()).await?;
            client.find_vapp(&name).await
        };
        let vapp = read.await.map_err(|error| Context::new(format!("Cannot import {id:?}")).explain(&error))?;
        Ok((found, vapp.ok_or_else(|| nothing_to_import(id, "The VDC has no vApp of that name."))?))
    }

    /// Splits an import id into as many parts as `form` has.
    pub(crate) fn split_import_id<'a>(&self, id: &'a str, form: &[&str]) -> Result<Vec<&'a str>, Diagnostics> {
        import_id::split(id, &self.import_separator, form.len()).ok_or_else(|| {
            let form = form.join(&self.import_separator);
            let advice = "If a name holds the separator, quote it, or choose another with VCD_IMPORT_SEPARATOR";
            nothing_to_import(id, &format!("The id must have the form {form}. {advice}."))
        })
    }

    /// How to import the `type_name` at `names` in the VDC of `place`.
    pub(crate) fn import_advice(&self, type_name: &str, place: &VappName, names: &[&str]) -> String {
        let own_org = self.client.get().map(Client::org).filter(|org| org.to_lowercase() == place.org);
        let parts = [&[own_org.unwrap_or(&place.org), &place.vdc], names].concat();
        vmuster_plugin::import_advice(type_name, &import_id::join(&parts, &self.import_separator))
    }
}
