//! Reads a `--world` file, and points at the line of whatever is wrong in it.

use std::collections::HashSet;
use std::io::Read;
use std::net::IpAddr;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use ipnet::IpNet;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::addresses::{Subnet, is_host};

const MAX_BYTES: u64 = 1 << 20;

pub(crate) type Name = Spanned<String>;
/// The first and the last address of a range.
pub(crate) type Ends = Spanned<Vec<IpAddr>>;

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
    let world = toml::from_str(&text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let start = text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        match text[start..].trim_start_matches('\u{feff}').lines().next().unwrap_or_default() {
            line if line.starts_with("```") => at(span, "this is a Markdown code fence, not TOML: remove it"),
            line if line.contains('\u{a0}') => at(span, &format!("{}; the line has a no-break space", error.message())),
            _ => at(span, error.message()),
        }
    })?;
    check(&world).map_err(|mistake| at(mistake.span, &mistake.message))?;
    Ok(world)
}

pub(crate) fn check_names<'a>(kind: &str, names: impl Iterator<Item = &'a Name>) -> Result<(), Mistake> {
    let mut seen = HashSet::new();
    for name in names {
        let text = name.as_ref();
        let printable = !text.trim().is_empty() && !text.contains(char::is_control);
        require(printable, name, format!("the {kind} name is blank or holds a control character"))?;
        require(seen.insert(text), name, format!("there is already a {kind} named `{text}`"))?;
    }
    Ok(())
}

pub(crate) fn require<T>(holds: bool, place: &Spanned<T>, message: impl Into<String>) -> Result<(), Mistake> {
    if holds { Ok(()) } else { Err(Mistake { span: place.span(), message: message.into() }) }
}

pub(crate) fn range(ends: &Ends) -> RangeInclusive<IpAddr> {
    ends.as_ref()[0]..=ends.as_ref()[1]
}

/// With its first host as the gateway, and no DHCP.
pub(crate) fn plain_layout(net: IpNet, pool: &Ends) -> Subnet {
    let gateway = net.hosts().find(|&address| is_host(net, address)).expect("the pool is made of hosts");
    Subnet { net: net.trunc(), gateway, pools: vec![range(pool)], dhcp: None }
}

pub(crate) fn check_host<T>(net: IpNet, address: IpAddr, place: &Spanned<T>) -> Result<(), Mistake> {
    require(is_host(net, address), place, format!("{address} is not a host address in {net}"))
}

pub(crate) fn check_range(net: IpNet, range: &Ends) -> Result<(), Mistake> {
    let ends = range.as_ref();
    require(ends.len() == 2 && ends.is_sorted(), range, "expected two addresses: the first, then the last")?;
    ends.iter().try_for_each(|&end| check_host(net, end, range))
}

pub(crate) fn check_apart(pool: &Ends, dhcp: &Ends) -> Result<(), Mistake> {
    let (pool, range) = (pool.as_ref(), dhcp.as_ref());
    require(range[0] > pool[1] || range[1] < pool[0], dhcp, "`dhcp` overlaps `pool`")
}
