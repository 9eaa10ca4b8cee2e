//! What a VM boots from.
//!
//! An image's files are copied into the cloud once and hard-linked into each VM's folder. So the original may change
//! or go while VMs use it, and a copy that has no other link is known to be unused.

use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::process::Command;

use crate::host::{self, IMAGE_TOOL};
use crate::{Error, Result, files};

pub(crate) const KERNEL: &str = "vmlinuz";
pub(crate) const INITRD: &str = "initrd";
pub(crate) const ROOT_DISK: &str = "root.qcow2";
pub(crate) const SCRATCH_DISK: &str = "scratch.raw";
const BASE: &str = "base";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageKind {
    /// A folder with `vmlinuz` and `initrd`, and no root disk.
    Kernel,
    Qcow2,
    Raw,
}

#[derive(Clone, Debug)]
pub struct Image {
    path: PathBuf,
    pub kind: ImageKind,
    /// The size of the disk that the guest would see.
    disk_bytes: u64,
}

impl Image {
    /// Tells what kind of image lies at a path, or why it is none.
    pub fn inspect(path: &Path) -> Result<Self> {
        let found = if path.is_dir() { inspect_folder(path) } else { inspect_disk(path) };
        let (kind, disk_bytes) = found.map_err(|cause| Error::Image { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), kind, disk_bytes })
    }

    /// Puts the image's files in a VM's folder. The caller holds the cloud's lock.
    pub(crate) async fn link(&self, cache: &Path, folder: &Path) -> Result<()> {
        let sources = match self.kind {
            ImageKind::Kernel => [KERNEL, INITRD].map(|name| (self.path.join(name), name)).to_vec(),
            ImageKind::Qcow2 | ImageKind::Raw => vec![(self.path.clone(), BASE)],
        };
        files::make_private(cache)?;
        for (source, name) in sources {
            let cache = cache.to_owned();
            let copy =
                tokio::task::spawn_blocking(move || import(&source, &cache)).await.map_err(io::Error::from)??;
            fs::hard_link(copy, folder.join(name))?;
        }
        Ok(())
    }

    /// Makes the disk that the VM writes to, in a folder that has the image's files.
    pub(crate) async fn make_scratch(&self, folder: &Path, mib: u64) -> Result<()> {
        let format = match self.kind {
            ImageKind::Kernel if mib == 0 => return Ok(()),
            ImageKind::Kernel => return Ok(fs::File::create(folder.join(SCRATCH_DISK))?.set_len(mib << 20)?),
            ImageKind::Qcow2 => "qcow2",
            ImageKind::Raw => "raw",
        };
        let size = self.disk_bytes.saturating_add(mib << 20).to_string();
        let arguments = ["create", "-f", "qcow2", "-b", BASE, "-F", format, ROOT_DISK, &size];
        host::run(Command::new(IMAGE_TOOL).args(arguments).current_dir(folder)).await.map(drop)
    }
}

fn inspect_folder(path: &Path) -> Result<(ImageKind, u64), String> {
    match [KERNEL, INITRD].into_iter().find(|name| !path.join(name).is_file()) {
        Some(name) => Err(format!("it is a folder without the file `{name}`")),
        None => Ok((ImageKind::Kernel, 0)),
    }
}

fn inspect_disk(path: &Path) -> Result<(ImageKind, u64), String> {
    const EXTERNAL_DATA_FILE: u64 = 1 << 2;
    let bytes = path.metadata().map_err(|error| error.to_string())?.len();
    let mut sector = [0; 512];
    if bytes >= 512 {
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut sector)).map_err(|e| e.to_string())?;
    }
    let number = |at: usize| u64::from_be_bytes(std::array::from_fn(|byte| sector[at + byte]));
    match sector {
        [b'Q', b'F', b'I', 0xfb, _, _, _, version, ..] => {
            let (backing_file, size, features) = (number(8), number(24), number(72));
            if backing_file != 0 || (version >= 3 && features & EXTERNAL_DATA_FILE != 0) {
                return Err(format!("it depends on another file; `{IMAGE_TOOL} convert -O qcow2` makes it whole"));
            }
            Ok((ImageKind::Qcow2, size))
        }
        [.., 0x55, 0xaa] => Ok((ImageKind::Raw, bytes)),
        [0x1f, 0x8b, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Err("it is a compressed archive, as stemcells are, and not a disk image".to_owned())
        }
        _ => Err("it is neither a qcow2 image nor a raw disk with a boot sector".to_owned()),
    }
}

fn import(source: &Path, cache: &Path) -> io::Result<PathBuf> {
    let facts = fs::metadata(source)?;
    let identity = format!("{} {} {}.{}", source.display(), facts.len(), facts.mtime(), facts.mtime_nsec());
    let copy = cache.join(format!("{:x}", Sha256::digest(identity)));
    if !copy.exists() {
        let draft = tempfile::NamedTempFile::new_in(cache)?;
        fs::copy(source, draft.path())?;
        draft.persist(&copy)?;
    }
    Ok(copy)
}

/// Removes the copies that no VM uses. The caller holds the cloud's lock.
pub(crate) fn prune(cache: &Path) -> io::Result<()> {
    for copy in files::list(cache)? {
        if fs::metadata(&copy)?.nlink() == 1 {
            fs::remove_file(copy)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inspect(patches: &[(usize, &[u8])]) -> Result<Image> {
        let mut bytes = vec![0; 1024];
        for (at, patch) in patches {
            bytes[*at..][..patch.len()].copy_from_slice(patch);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), bytes).unwrap();
        Image::inspect(file.path())
    }

    #[test]
    fn disk_images_are_told_by_their_content() {
        const QCOW2: (usize, &[u8]) = (0, b"QFI\xfb\0\0\0\x03");
        let qcow2 = inspect(&[QCOW2, (28, &[0x40])]).unwrap();
        assert_eq!((qcow2.kind, qcow2.disk_bytes), (ImageKind::Qcow2, 1 << 30));
        let raw = inspect(&[(510, &[0x55, 0xaa])]).unwrap();
        assert_eq!((raw.kind, raw.disk_bytes), (ImageKind::Raw, 1024));

        let cause = |patches| inspect(patches).unwrap_err().to_string();
        assert!(cause(&[QCOW2, (15, &[0x80])]).contains("depends on another file"));
        assert!(cause(&[QCOW2, (79, &[4])]).contains("depends on another file"));
        assert!(cause(&[(0, &[0x1f, 0x8b])]).contains("compressed archive"));
        assert!(cause(&[]).contains("neither"));
    }

    #[tokio::test]
    async fn a_vm_keeps_its_image_when_the_original_changes() {
        let root = tempfile::tempdir().unwrap();
        let [original, cache, old, new] = ["original", "cache", "old", "new"].map(|name| root.path().join(name));
        for (folder, version) in [(&old, "1"), (&new, "1.1")] {
            for made in [&original, folder] {
                files::make_private(made).unwrap();
            }
            for name in [KERNEL, INITRD] {
                fs::write(original.join(name), version).unwrap();
            }
            Image::inspect(&original).unwrap().link(&cache, folder).await.unwrap();
        }
        assert_eq!(fs::read_to_string(old.join(KERNEL)).unwrap(), "1");
        assert_eq!(fs::read_to_string(new.join(KERNEL)).unwrap(), "1.1");

        fs::remove_dir_all(old).unwrap();
        prune(&cache).unwrap();
        assert_eq!(files::list(&cache).unwrap().len(), 2);
    }
}
