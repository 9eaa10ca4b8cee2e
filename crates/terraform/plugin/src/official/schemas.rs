//! The child's schemas, cached by the hash of its executable so that most processes never start it.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{Context, Digest, SHA256, digest};
use bytes::Bytes;
use prost::Message;
use tonic::Code;
use vmuster_platform::{cache_folder, file_stamp};

use super::{Failure, Official};
use crate::diagnostics::Diagnostic;
use crate::message::{diagnostics_in, fields};

/// The child's answers, as it sent them.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Schemas {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) types: Bytes,
    /// Empty for a provider that is older than resource identities.
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) identities: Bytes,
}

impl Official {
    /// `variant` tells apart the environments in which one executable gives different schemas.
    pub(crate) async fn schemas(&self, variant: &str) -> Result<Schemas, Failure> {
        let hash = cached_hash(&self.path).map_err(|cause| {
            Diagnostic::error("The official provider cannot be read", format!("{}: {cause}.", self.path.display()))
        })?;
        let entry = format!("{hash}-{}.schemas", &hex(&digest(&SHA256, variant.as_bytes()))[..16]);
        let cached = recall(&entry).and_then(|bytes| Schemas::decode(Bytes::from(bytes)).ok());
        if let Some(schemas) = cached.filter(|schemas| fields(&schemas.types, 1).next().is_some()) {
            return Ok(schemas);
        }

        let slot = self.slot().await;
        let types = self.call(&slot, "GetSchema", Bytes::new()).await?;
        diagnostics_in("GetSchema", &types).into_result()?;
        let identities = match self.call(&slot, "GetResourceIdentitySchemas", Bytes::new()).await {
            Err(Failure::Status(status)) if status.code() == Code::Unimplemented => Bytes::new(),
            answer => answer?,
        };
        let schemas = Schemas { types, identities };
        keep(&entry, &schemas.encode_to_vec());
        Ok(schemas)
    }
}

/// Hashing hundreds of megabytes takes longer than a small plan, so the hash of an untouched file is cached too.
fn cached_hash(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let entry = file_stamp(&file.metadata()?).map(|stamp| format!("{}.hash", hex(&digest(&SHA256, stamp.as_bytes()))));
    let is_hash = |text: &String| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(hash) =
        entry.as_deref().and_then(recall).and_then(|bytes| String::from_utf8(bytes).ok()).filter(is_hash)
    {
        return Ok(hash);
    }
    let (mut context, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 20]);
    while let length @ 1.. = file.read(&mut buffer)? {
        context.update(&buffer[..length]);
    }
    let hash = hex(&context.finish());
    if let Some(entry) = entry {
        keep(&entry, hash.as_bytes());
    }
    Ok(hash)
}

fn hex(digest: &Digest) -> String {
    digest.as_ref().iter().fold(String::new(), |mut text, byte| {
        _ = write!(text, "{byte:02x}");
        text
    })
}

fn folder() -> Option<PathBuf> {
    Some(cache_folder()?.join("vmuster/providers"))
}

fn recall(entry: &str) -> Option<Vec<u8>> {
    std::fs::read(folder()?.join(entry)).ok()
}

/// A cache that cannot be written only costs time.
fn keep(entry: &str, content: &[u8]) {
    let write = |folder: PathBuf| -> io::Result<()> {
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(content)?;
        file.persist(folder.join(entry))?;
        Ok(())
    };
    _ = folder().map(write);
}
