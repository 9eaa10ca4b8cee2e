//! Reads a `--world` file, and points at the line of whatever is wrong in it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 1 << 20;

/// A mistake that only shows once the file is parsed.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub span: Range<usize>,
    pub message: String,
}

pub(crate) fn read<T: DeserializeOwned>(
    path: &Path,
    check: impl FnOnce(&T) -> Result<(), Mistake>,
) -> anyhow::Result<T> {
    let name = path.display();
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{name} is larger than the 1 MB that a world may be");
    let text = String::from_utf8(bytes).with_context(|| format!("{name} is not UTF-8 text"))?;

    // The line is named but not quoted, in case the wrong file was given and it holds a secret.
    let at = |span: Range<usize>, message: &str| {
        let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        anyhow!("{name}, line {line}: {message}")
    };
    let world = toml::from_str(&text).map_err(|error| at(error.span().unwrap_or_default(), error.message()))?;
    check(&world).map_err(|mistake| at(mistake.span, &mistake.message))?;
    Ok(world)
}
