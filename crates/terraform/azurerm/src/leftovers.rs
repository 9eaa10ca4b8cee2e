//! What the user is told of something that an ended run made, and no resource asks for.

use vmuster_azure::{Error, Kind, Left};
use vmuster_plugin::import_advice;
use vmuster_runtime::journal::Leftover;

use crate::provider::AzureRm;

pub(crate) async fn trace(provider: &AzureRm, leftover: &Leftover) -> Result<Option<String>, Error> {
    let Some(Left { id, object, text }) = provider.context().await?.client.trace(leftover).await? else {
        return Ok(None);
    };
    let is_windows = object["properties"]["storageProfile"]["osDisk"]["osType"] == "Windows";
    let type_name = match id.kind() {
        Kind::Vm if is_windows => "azurerm_windows_virtual_machine",
        Kind::Vm => "azurerm_linux_virtual_machine",
        Kind::Disk => "azurerm_managed_disk",
        Kind::AvailabilitySet => "azurerm_availability_set",
        Kind::Nic => "azurerm_network_interface",
        Kind::PublicIp => "azurerm_public_ip",
        Kind::VirtualNetwork => "azurerm_virtual_network",
        Kind::Subnet => "azurerm_subnet",
        Kind::SecurityGroup => "azurerm_network_security_group",
        Kind::SecurityRule => "azurerm_network_security_rule",
        Kind::Group => "azurerm_resource_group",
    };
    Ok(Some(format!("{text} {}", import_advice(type_name, &id.to_string()))))
}
