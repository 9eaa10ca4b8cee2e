//! Reads gzipped tar archives, such as releases and stemcells, within limits. Nothing is unpacked by its own path.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use flate2::bufread::MultiGzDecoder;

const MAX_ENTRIES: usize = 100_000;
/// For the headers of one entry, long names included.
const MAX_HEADER_BYTES: u64 = 64 << 10;
const MAX_PATH_BYTES: usize = 1024;
/// For what follows the last entry.
const MAX_PADDING_BYTES: u64 = 16 << 20;

/// A regular file in an archive, or a link, which cannot be read.
pub struct File<'a> {
    /// Without a leading `./`.
    pub path: &'a str,
    size: u64,
    is_link: bool,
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
        if self.is_link {
            return Err(invalid(format!("`{}` is a link, not a file", self.path)));
        }
        if io::copy(self.contents, destination)? < self.size {
            return Err(invalid(format!("it ends in the middle of `{}`", self.path)));
        }
        Ok(())
    }
}

/// Shows `visit` each file until it has seen enough. The entries may add up to `limit` bytes, headers included.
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
        total = total.saturating_add(size).saturating_add(MAX_HEADER_BYTES - allowance.get());
        if total > limit {
            return Err(invalid(format!("it unpacks to more than the limit of {} MiB", limit >> 20)));
        }
        if count == MAX_ENTRIES {
            return Err(invalid(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        allowance.set(size.saturating_add(MAX_HEADER_BYTES));
        let path = checked_path(&entry.path_bytes())?;
        let kind = entry.header().entry_type();
        let is_link = kind.is_symlink() || kind.is_hard_link();
        if (kind.is_file() || is_link) && visit(File { path: &path, size, is_link, contents: &mut entry })?.is_break() {
            return Ok(());
        }
        io::copy(&mut entry, &mut io::sink())?;
        allowance.set(MAX_HEADER_BYTES);
    }
    allowance.set(u64::MAX);
    if io::copy(&mut archive.into_inner().take(MAX_PADDING_BYTES), &mut io::sink())? == MAX_PADDING_BYTES {
        return Err(invalid(format!("it goes on for {} MiB after its last entry", MAX_PADDING_BYTES >> 20)));
    }
    Ok(())
}

/// No honest archive has a path that leaves it, though nothing here would follow one.
fn checked_path(bytes: &[u8]) -> io::Result<String> {
    if bytes.len() > MAX_PATH_BYTES {
        return Err(invalid(format!("a path in it is past the limit of {MAX_PATH_BYTES} bytes")));
    }
    let path = String::from_utf8_lossy(bytes);
    if path.starts_with('/') || path.split('/').any(|part| part == "..") {
        return Err(invalid(format!("the path `{}` leads out of it", path.escape_debug())));
    }
    Ok(path.trim_start_matches("./").to_owned())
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
    pack_sized(files.iter().map(|&(path, contents)| (path, contents.len() as u64, contents)))
}

/// For tests: an archive that announces a file of any size, and lacks its contents.
pub fn header_alone(path: &str, size: u64) -> io::Result<Vec<u8>> {
    pack_sized([(path, size, &[][..])])
}

fn pack_sized<'a>(files: impl IntoIterator<Item = (&'a str, u64, &'a [u8])>) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, size, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(size);
        archive.append_data(&mut header, path, contents)?;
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

    /// With headers that `pack` would refuse to write.
    fn raw(entries: &[(tar::EntryType, &str, u64, &[u8])], padding: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &(kind, path, size, contents) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_entry_type(kind);
            header.set_size(size);
            header.set_cksum();
            bytes.extend([&header.as_bytes()[..], contents].concat());
            bytes.resize(bytes.len().next_multiple_of(512), 0);
        }
        bytes.resize(bytes.len() + padding, 0);
        let mut archive = Vec::new();
        flate2::bufread::GzEncoder::new(&bytes[..], flate2::Compression::none()).read_to_end(&mut archive).unwrap();
        archive
    }

    #[test]
    fn paths_that_lead_out_links_and_bombs_are_refused() {
        use tar::EntryType::{GNULongName, Link, Regular, Symlink};
        let long = [b'n'; 1025];
        for (entries, expected) in [
            (&[(Regular, "a/../../b", 0, &[][..])][..], "the path `a/../../b` leads out of it"),
            (&[(Regular, "/etc/b", 0, &[])], "the path `/etc/b` leads out of it"),
            (&[(Symlink, "a", 0, &[])], "`a` is a link, not a file"),
            (&[(Link, "a", 0, &[])], "`a` is a link, not a file"),
            (&[(GNULongName, "", 1025, &long), (Regular, "a", 0, &[])], "a path in it is past the limit of 1024 bytes"),
            (&[(Regular, "a", 1 << 50, &[])], "it unpacks to more than the limit of 1 MiB"),
            (&vec![(Regular, "a", 0, &[][..]); 2100], "it unpacks to more than the limit of 1 MiB"),
        ] {
            assert_eq!(read_all(&raw(entries, 1024), 1 << 20, 1).unwrap_err(), expected);
        }
        assert_eq!(
            read_all(&raw(&[], 17 << 20), 1 << 30, 1).unwrap_err(),
            "it goes on for 16 MiB after its last entry"
        );
    }

    #[test]
    fn endless_entries_are_refused() {
        let archive = raw(&vec![(tar::EntryType::Directory, "a", 0, &[][..]); 1000], 0).repeat(101);
        assert_eq!(read_all(&archive, 1 << 30, 1).unwrap_err(), "it has more than the limit of 100000 entries");
    }

    /// `VMUSTER_TEST_SEEDS=0..1000000` tries more.
    #[test]
    fn any_entries_are_read_within_the_limit_or_refused() {
        let seeds = std::env::var("VMUSTER_TEST_SEEDS").unwrap_or("0..1000".into());
        let (first, end) = seeds.split_once("..").expect("a range");
        let contents: [&[u8]; 5] =
            [b"", b"../a\0", b"14 path=a/../\n", b"29 size=18446744073709551615\n", &[0xff; 600]];
        for seed in first.parse().unwrap()..end.parse().unwrap() {
            let mut rng = fastrand::Rng::with_seed(seed);
            let entry = |_| {
                let (kind, contents) = (rng.choice(*b"00012345LKSxg").unwrap(), rng.choice(contents).unwrap());
                let size = if rng.u8(..4) > 0 { contents.len() as u64 } else { rng.u64(..) >> rng.u8(..64) };
                (tar::EntryType::new(kind), rng.choice(["a", "./b/c", "", "."]).unwrap(), size, contents)
            };
            let archive = raw(&(0..4).map(entry).collect::<Vec<_>>(), 1024);
            let files = read_all(&archive, 3000, 1000).unwrap_or_default();
            assert!(files.iter().map(|(_, size)| size).sum::<usize>() <= 3000, "seed {seed}");
            assert!(files.iter().all(|(path, _)| !path.contains("../")), "seed {seed}");
        }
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
