//! A release's `sha1`.

use std::io::{self, BufRead};
use std::str::FromStr;

use aws_lc_rs::digest::{self, Algorithm, Context};

/// The weakest first.
static ALGORITHMS: [(&str, &Algorithm); 3] =
    [("sha1", &digest::SHA1_FOR_LEGACY_USE_ONLY), ("sha256", &digest::SHA256), ("sha512", &digest::SHA512)];

/// Written as a bare SHA-1, as `sha256:HEX`, or as several joined by `;`, of which the strongest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checksum {
    /// A position in [`ALGORITHMS`].
    algorithm: usize,
    digest: Vec<u8>,
}

impl Checksum {
    pub fn matches(&self, mut file: impl BufRead) -> io::Result<bool> {
        let mut context = Context::new(ALGORITHMS[self.algorithm].1);
        while let bytes @ [_, ..] = file.fill_buf()? {
            context.update(bytes);
            let length = bytes.len();
            file.consume(length);
        }
        Ok(context.finish().as_ref() == self.digest)
    }

    fn single(text: &str) -> Option<Self> {
        let (name, hex) = text.split_once(':').unwrap_or(("sha1", text));
        let algorithm = ALGORITHMS.iter().position(|(known, _)| *known == name)?;
        let is_whole =
            hex.len() == 2 * ALGORITHMS[algorithm].1.output_len && hex.bytes().all(|b| b.is_ascii_hexdigit());
        let bytes = (0..is_whole.then_some(hex.len())?).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
        Some(Self { algorithm, digest: bytes.collect::<Result<_, _>>().ok()? })
    }
}

impl FromStr for Checksum {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let all: Option<Vec<_>> = text.split_terminator(';').map(Self::single).collect();
        all.into_iter().flatten().max().ok_or(())
    }
}
