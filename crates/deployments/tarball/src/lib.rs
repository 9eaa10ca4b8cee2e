//! Reads gzipped tar archives, such as releases and stemcells, within limits. Nothing is unpacked by its own path.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use flate2::bufread::MultiGzDecoder;

const MAX_ENTRIES: usize = 100_000;
/// For the headers of one entry, long names included.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// A regular file in an archive.
pub struct File<'a> {
    /// Without a leading `./`.
    pub path: &'a str,
    size: u64,
    contents: &'a mut dyn Read,
}

impl File<'_> {
    /// Its contents, unless they are more than `limit` bytes.
    pub fn read(self, limit: u64) -> io::Result<Vec<u8>> {
        if self.size > limit {
            return Err(invalid(format!("`{}` is past the limit of {} MiB", self.path, limit >> 20)));
        }
        let mut contents = Vec::new();
        self.copy_to(&mut contents)?;
        Ok(contents)
    }

    pub fn copy_to(self, destination: &mut impl io::Write) -> io::Result<()> {
        if io::copy(self.contents, destination)? < self.size {
            return Err(invalid(format!("it ends in the middle of `{}`", self.path)));
        }
        Ok(())
    }
}

/// Shows `visit` each regular file until it has seen enough. The entries may add up to `limit` bytes.
///
/// The archive's checksum is at its end, so it is checked only if the visit gets there.
pub fn visit(
    mut archive: impl BufRead,
    limit: u64,
    mut visit: impl FnMut(File<'_>) -> io::Result<ControlFlow<()>>,
) -> io::Result<()> {
    if !archive.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        return Err(invalid("it is not a gzipped tar archive"));
    }
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Metered { inner: MultiGzDecoder::new(archive), allowance: &allowance });
    let mut total: u64 = 0;
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let size = entry.size();
        total = total.saturating_add(size);
        if total > limit {
            return Err(invalid(format!("it unpacks to more than the limit of {} MiB", limit >> 20)));
        }
        if count == MAX_ENTRIES {
            return Err(invalid(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        allowance.set(size + MAX_HEADER_BYTES);
        // A name that is not text is none that a manifest could ask for.
        if let (true, Ok(path)) = (entry.header().entry_type().is_file(), String::from_utf8(entry.path_bytes().into()))
        {
            let path = path.trim_start_matches("./");
            if visit(File { path, size, contents: &mut entry })?.is_break() {
                return Ok(());
            }
        }
        io::copy(&mut entry, &mut io::sink())?;
        allowance.set(MAX_HEADER_BYTES);
    }
    allowance.set(limit);
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

/// Keeps the tar reader from holding a header of any length in memory.
struct Metered<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| invalid("the header of an entry is too long"))?);
        Ok(count)
    }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

/// Makes an archive of these files, for tests of what reads one.
pub fn pack(files: &[(&str, &[u8])]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, path, *contents)?;
    }
    archive.into_inner()?.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(archive: &[u8], total: u64, each: u64) -> Result<Vec<(String, usize)>, String> {
        let mut seen = Vec::new();
        let outcome = visit(archive, total, |file| {
            seen.push((file.path.to_owned(), file.read(each)?.len()));
            Ok(ControlFlow::Continue(()))
        });
        outcome.map(|()| seen).map_err(|error| error.to_string())
    }

    #[test]
    fn sizes_are_held_to_their_limits() {
        let archive = pack(&[("./a", b"one"), ("b/c", &vec![0; 2 << 20])]).unwrap();
        assert_eq!(read_all(&archive, 3 << 20, 2 << 20).unwrap(), [("a".into(), 3), ("b/c".into(), 2 << 20)]);
        assert_eq!(read_all(&archive, 3 << 20, 1 << 20).unwrap_err(), "`b/c` is past the limit of 1 MiB");
        assert_eq!(read_all(&archive, 2 << 20, 2 << 20).unwrap_err(), "it unpacks to more than the limit of 2 MiB");
    }

    #[test]
    fn an_endless_name_is_refused() {
        let archive = pack(&[(&"n".repeat(1 << 20), b"")]).unwrap();
        assert_eq!(read_all(&archive, 8 << 20, 1).unwrap_err(), "the header of an entry is too long");
    }

    #[test]
    fn damage_anywhere_is_noticed() {
        let archive = pack(&[("a", b"some text")]).unwrap();
        for end in 0..archive.len() {
            assert!(read_all(&archive[..end], 1 << 20, 100).is_err(), "cut at {end}");
        }
        assert_eq!(read_all(b"plain text", 1, 1).unwrap_err(), "it is not a gzipped tar archive");
    }
}
