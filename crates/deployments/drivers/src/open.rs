//! From the word after `--cloud` to a driver.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::azure::AzureDriver;
use crate::cpi::CpiDriver;
use crate::vcd::VcdDriver;
use crate::{Driver, DriverError, local};

pub const LOCAL: &str = "local";
const VCD: &str = "vcd";
const AZURE: &str = "azure";
const CPI: &str = "cpi:";

/// The hidden subcommand by which this executable is started as the local cloud's switch. It takes a folder.
pub const SWITCH_COMMAND: &str = "local-switch";

/// The store on whose behalf a driver works.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// Its UUID.
    pub id: &'a str,
    /// Its file, or a path that stands for a server. Addresses are unique within a store, so each has a local cloud of its own, in a folder beside it.
    pub state: &'a Path,
}

/// Asks the cloud nothing, and makes no file. `home` is what [`Driver::home`] said when there was nothing there yet.
pub fn open(
    cloud: &str,
    options: &BTreeMap<String, String>,
    home: Option<&str>,
    owner: Owner,
) -> Result<Arc<dyn Driver>, DriverError> {
    match cloud.strip_prefix(CPI) {
        Some(path) if !path.is_empty() => Ok(Arc::new(CpiDriver::open(Path::new(path), options, owner)?)),
        None if cloud == LOCAL => local::open(options, owner.state),
        None if cloud == VCD => Ok(Arc::new(VcdDriver::open(options, home, owner)?)),
        None if cloud == AZURE => Ok(Arc::new(AzureDriver::open(options, home, owner)?)),
        _ => Err(DriverError::Unsupported(format!(
            "`{cloud}` is not a cloud: give `{LOCAL}`, `{VCD}`, `{AZURE}` or `{CPI}PATH`"
        ))),
    }
}

/// The word after `--cloud`, in a form that means the same in any working directory.
pub fn absolute_cloud(cloud: &str) -> io::Result<String> {
    match cloud.strip_prefix(CPI) {
        Some(path) if !path.is_empty() => Ok(format!("{CPI}{}", absolute(path)?)),
        _ => Ok(cloud.to_owned()),
    }
}

/// The same for an image, which is a path on the local cloud alone.
pub fn absolute_image(cloud: &str, image: &str) -> io::Result<String> {
    if cloud == LOCAL { absolute(image) } else { Ok(image.to_owned()) }
}

fn absolute(path: &str) -> io::Result<String> {
    let whole = std::path::absolute(path)?.into_os_string().into_string();
    whole.map_err(|whole| io::Error::other(format!("the path {} is not UTF-8", whole.display())))
}
