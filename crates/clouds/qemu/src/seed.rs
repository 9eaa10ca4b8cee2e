//! The small read-only disk from which a guest learns who it is.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};

use fatfs::{FileSystem, FormatVolumeOptions, FsOptions};

/// File names and their contents.
pub type Seed = BTreeMap<&'static str, String>;

const SIZE: usize = 1 << 20;
/// The label that cloud-init looks for.
const LABEL: [u8; 11] = *b"CIDATA     ";

pub(crate) fn fat_image(seed: &Seed) -> io::Result<Vec<u8>> {
    let mut image = Cursor::new(vec![0; SIZE]);
    fatfs::format_volume(&mut image, FormatVolumeOptions::new().volume_label(LABEL))?;
    let volume = FileSystem::new(&mut image, FsOptions::new())?;
    for (name, content) in seed {
        volume.root_dir().create_file(name)?.write_all(content.as_bytes())?;
    }
    volume.unmount()?;
    Ok(image.into_inner())
}
