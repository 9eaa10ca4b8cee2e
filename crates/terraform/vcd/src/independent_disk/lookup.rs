//! Finding a disk that is not in the state: for an import, and for the data source.

use vmuster_plugin::{DataSource, Diagnostic, Diagnostics, Mirror, Path};
use vmuster_vcd::{DiskId, DiskListing, Error, Subject};

use super::{Model, TYPE_NAME};
use crate::common::{nothing_to_import, text};
use crate::errors::Context;
use crate::{Vcd, import_id};

/// `org.vdc.id` imports a disk. `list@org.vdc` and `list@org.vdc.name` fail with a list of ids.
pub(super) async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
    let separator = vcd.import_separator.as_str();
    let listing = id.strip_prefix("list@");
    let path = listing.unwrap_or(id);
    let parts = import_id::split(path, separator, 3).unwrap_or_else(|| path.splitn(3, separator).collect());
    let place = |org: &str, vdc: &str| Model { org: org.into(), vdc: vdc.into(), ..Model::default() };
    let (stub, name) = match (parts.as_slice(), listing) {
        ([org, vdc, disk], None) if DiskId::parse(disk).is_some() => {
            return Ok(Model { id: (*disk).into(), ..place(org, vdc) });
        }
        ([org, vdc], Some(_)) => (place(org, vdc), ""),
        ([org, vdc, name], Some(_)) => (place(org, vdc), *name),
        _ => {
            let place = format!("org{separator}vdc");
            let detail = format!(
                "The id must have the form {place}{separator}disk-id. To see the ids of disks, import list@{place} or \
                 list@{place}{separator}name."
            );
            return Err(nothing_to_import(id, &detail));
        }
    };
    let list = async {
        let (client, place) = vcd.locate(&stub.org, &stub.vdc, &name.into()).await?;
        client.list_disks(&place).await
    };
    let disks = list.await.map_err(|error| Context::new(format!("Cannot import {id:?}")).explain(&error))?;
    let found = if disks.is_empty() { "The VDC has no such disk.".into() } else { table(&disks) };
    Err(nothing_to_import(id, &format!("This form only lists disks, and imports nothing.\n\n{found}")))
}

/// Indented lines, which the engine does not wrap.
fn table(disks: &[DiskListing]) -> String {
    let row =
        |disk: &DiskListing| format!("  {}  {:?}  {} MB  {:?}", disk.id, disk.name, disk.size_mb, disk.description);
    disks.iter().map(row).collect::<Vec<_>>().join("\n")
}

pub(super) struct DiskData;

impl DataSource for DiskData {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = TYPE_NAME;
    const MIRROR: Option<Mirror> =
        Some(Mirror { required: &[], optional: &["org", "vdc", "id", "name"], optional_computed: &[], omitted: &[] });

    fn validate(config: &Model, diagnostics: &mut Diagnostics) {
        if [&config.id, &config.name].iter().all(|key| !key.is_unknown() && key.non_empty().is_none()) {
            diagnostics.push(Diagnostic::error("Missing argument", "Set `id` or `name`.").at(Path::attribute("name")));
        }
    }

    async fn read(vcd: &Vcd, config: Model) -> Result<Model, Diagnostics> {
        let read = async {
            let (client, place) = config.locate(vcd).await?;
            let key = if config.id.non_empty().is_some() { "id" } else { "name" };
            let invalid = |problem| Error::Invalid { subject: Subject::Argument(key), problem };
            let absent = || invalid(format!("VDC {:?} has no disk with that {key}", place.vdc));
            let id = if key == "id" {
                DiskId::parse(text(&config.id)).ok_or_else(absent)?
            } else {
                match client.list_disks(&place).await?.as_slice() {
                    [] => return Err(absent()),
                    [only] => only.id,
                    several => {
                        let disks = table(several);
                        return Err(invalid(format!(
                            "several disks have that name:\n\n{disks}\n\nChoose one with `id`"
                        )));
                    }
                }
            };
            let disk = client.find_disk(&place, id).await?.ok_or_else(absent)?;
            if config.name.non_empty().is_some_and(|name| name != disk.name) {
                let problem = format!("the disk with that id is named {:?}", disk.name);
                return Err(Error::Invalid { subject: Subject::Argument("name"), problem });
            }
            config.with_metadata(vcd, client, &disk).await
        };
        read.await.map_err(|error| config.context("read").explain(&error))
    }
}
