//! The `--cloud-option`s of a CPI.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;
use std::time::Duration;

use vmuster_cpi::Settings;

use crate::DriverError;

pub(super) fn apply(options: &BTreeMap<String, String>, settings: &mut Settings) -> Result<(), DriverError> {
    for (key, value) in options {
        // The value is not quoted: it may be a secret that was given by mistake.
        let wrong = |wanted: &str| DriverError::Failed(format!("the cloud option `{key}` must be {wanted}"));
        match key.as_str() {
            "max_parallel" => {
                settings.max_parallel =
                    value.parse::<NonZeroU16>().map_err(|_| wrong("a number from 1 to 65535"))?.get();
            }
            "timeout" => {
                let seconds: NonZeroU32 = value.parse().map_err(|_| wrong("a number of seconds above 0"))?;
                settings.timeout = Duration::from_secs(seconds.get().into());
            }
            "api_version" => {
                settings.api_version =
                    value.parse().ok().filter(|v| (1..=2).contains(v)).ok_or_else(|| wrong("1 or 2"))?;
            }
            "env" if value.contains('=') => return Err(wrong("names of environment variables, without their values")),
            "env" => {
                settings.variables =
                    value.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
            }
            "log" if value.is_empty() => settings.log = None,
            "log" if Path::new(value).is_absolute() => settings.log = Some(value.into()),
            "log" => return Err(wrong("an absolute path, as the deployment remembers it")),
            _ => {
                let known = "`max_parallel`, `timeout`, `api_version`, `env` and `log`";
                return Err(DriverError::Failed(format!("a CPI has no cloud option `{key}`, only {known}")));
            }
        }
    }
    Ok(())
}
