//! Metadata, of any entity that has it.

use percent_encoding::percent_decode_str;

use super::{Answer, Call};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Domain, Metadata, MetadataChange, Step};
use crate::vcd::parse;
use crate::vcd::refs::{Kind, Media, Ref};

pub(super) fn is_metadata(part: &str) -> bool {
    part.split('/').next() == Some("metadata")
}

/// The one key that `metadata/KEY` or `metadata/DOMAIN/KEY` names.
fn key_in(part: &str) -> Option<(Domain, String)> {
    let path = part.strip_prefix("metadata/")?;
    let in_domain = |domain: Domain| Some((domain, path.strip_prefix(domain.word())?.strip_prefix('/')?));
    let (domain, key) = Domain::ALL.into_iter().find_map(in_domain).unwrap_or((Domain::General, path));
    Some((domain, percent_decode_str(key).decode_utf8_lossy().into_owned()))
}

impl Call<'_, '_> {
    pub(super) fn read_metadata(&self, entity: Ref, part: &str) -> Result<Answer> {
        let metadata = self.view().metadata_of(entity)?;
        let Some((domain, key)) = key_in(part) else {
            return Ok(self.xml(Media::METADATA, |view, xml| view.metadata(xml, entity, &metadata)));
        };
        let value = metadata.get(domain, &key)?;
        Ok(self.xml(Media::METADATA_VALUE, |view, xml| view.metadata_value(xml, entity, (domain, &key), value)))
    }

    pub(super) fn change_metadata(&self, method: &str, entity: Ref, part: &str) -> Result<Order> {
        let present = self.view().metadata_of(entity)?;
        let (operation, change) = match (method, key_in(part)) {
            ("POST", None) => (
                Operation::UpdateMetadata,
                MetadataChange::Merge(self.body(Media::METADATA, "Metadata", parse::metadata)?),
            ),
            ("PUT", Some(key)) => {
                let value =
                    self.body(Media::METADATA_VALUE, "MetadataValue", |body| parse::metadata_value(body, key.0))?;
                (Operation::UpdateMetadata, MetadataChange::Merge(Metadata([(key, value)].into())))
            }
            ("DELETE", Some((domain, key))) => {
                present.get(domain, &key)?;
                (Operation::DeleteMetadata, MetadataChange::Delete(domain, key))
            }
            _ => return Err(self.unknown_route()),
        };
        if change.touches_system_domain() && !self.is_system {
            return Err(ApiError::needs_system("Changing metadata in the SYSTEM domain"));
        }
        let (home, lock) = match entity.kind {
            Kind::Vm => (self.vcd.inventory.vm(entity.id)?.0.id, Lock::Vm(entity.id)),
            Kind::Disk => (entity.id, Lock::Disk),
            _ => (entity.id, Lock::VappMetadata),
        };
        self.vcd.jobs.check_free(home, lock)?;
        Ok(Order::new(operation, home, lock, vec![Step::Metadata(entity, change)]))
    }
}
