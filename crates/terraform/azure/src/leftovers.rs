//! What the user is told of something that an ended run made, and no resource asks for.

use vmuster_azure::Error;
use vmuster_azure::classic::Thing;
use vmuster_plugin::import_advice;
use vmuster_runtime::journal::Leftover;

use crate::Azure;

pub(crate) async fn trace(provider: &Azure, leftover: &Leftover) -> Result<Option<String>, Error> {
    let Some(thing) = Thing::of(leftover) else {
        // On Resource Manager it may be only one part of a resource, and so have no import id.
        return Ok(provider.manager().await?.trace(leftover).await?.map(|left| left.text));
    };
    let (type_name, path) = match thing {
        Thing::Service(name) => ("azure_hosted_service", name),
        Thing::Role { service, name } => ("azure_instance", format!("{service}/{name}")),
        Thing::Network(name) => ("azure_virtual_network", name),
    };
    let text = provider.classic().await?.trace(leftover).await?;
    Ok(text.map(|text| format!("{text} {}", import_advice(type_name, &format!("classic:{path}")))))
}
