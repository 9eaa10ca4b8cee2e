//! The argument that names instances.

use anyhow::{Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use vmuster_planner::{Instance, Target};

use crate::failure::Hinted;

pub(crate) const HELP: &str = "GROUP, GROUP/INDEX, GROUP/ID with as much of the id as is unique, or an IP address";

/// So many candidates are listed.
const LISTED: usize = 20;

/// An unset shell variable must not come to mean all instances.
pub(crate) fn parser() -> NonEmptyStringValueParser {
    NonEmptyStringValueParser::new()
}

/// No target means every instance.
pub(crate) fn all<'a>(target: Option<&str>, instances: &'a [Instance]) -> Result<Vec<&'a Instance>> {
    Ok(Target(target.unwrap_or_default()).resolve(instances)?)
}

pub(crate) fn one<'a>(target: Option<&str>, instances: &'a [Instance]) -> Result<&'a Instance> {
    match all(target, instances)?.as_slice() {
        [] => Err(anyhow!("the deployment has no instances")),
        [instance] => Ok(instance),
        several => {
            let lines = several.iter().take(LISTED).map(|instance| format!("{instance} (index {})", instance.index));
            let lines: Vec<_> = lines.chain((several.len() > LISTED).then(|| "and more".to_owned())).collect();
            let error = anyhow!("this takes one instance, and {} match:\n    {}", several.len(), lines.join("\n    "));
            Err(Hinted::new(error).hint("name one of them by the start of its id").into())
        }
    }
}
