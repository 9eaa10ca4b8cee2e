# Linux VMs across three zones, each with its own interface. To try it:
#
#   vmuster install && tofu init
#   vmuster sim azure --speed 20 -- tofu apply -parallelism=100

terraform {
  required_providers {
    azurerm = { source = "localhost/vmuster/azurerm" }
  }
}

provider "azurerm" {
  features {}
}

variable "machines" {
  default = 6
}

variable "public_key" {
  description = "Your SSH key. Nobody holds the private half of the default."
  default     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFXMf2TWhb06UujgZU49bVaCHDRtSBBj2Ijn66s1BxJZ"
}

resource "azurerm_resource_group" "fleet" {
  name     = "fleet"
  location = "West Europe"
}

resource "azurerm_virtual_network" "fleet" {
  name                = "fleet"
  resource_group_name = azurerm_resource_group.fleet.name
  location            = azurerm_resource_group.fleet.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "machines" {
  name                 = "machines"
  resource_group_name  = azurerm_resource_group.fleet.name
  virtual_network_name = azurerm_virtual_network.fleet.name
  address_prefixes     = ["10.0.0.0/20"]
}

resource "azurerm_network_interface" "machine" {
  count               = var.machines
  name                = "machine-${count.index}"
  resource_group_name = azurerm_resource_group.fleet.name
  location            = azurerm_resource_group.fleet.location

  ip_configuration {
    name                          = "main"
    subnet_id                     = azurerm_subnet.machines.id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_linux_virtual_machine" "machine" {
  count                 = var.machines
  name                  = "machine-${count.index}"
  resource_group_name   = azurerm_resource_group.fleet.name
  location              = azurerm_resource_group.fleet.location
  zone                  = count.index % 3 + 1
  size                  = "Standard_D2s_v3"
  network_interface_ids = [azurerm_network_interface.machine[count.index].id]
  admin_username        = "ops"

  admin_ssh_key {
    username   = "ops"
    public_key = var.public_key
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Premium_LRS"
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "0001-com-ubuntu-server-jammy"
    sku       = "22_04-lts"
    version   = "latest"
  }
}

output "addresses" {
  value = { for vm in azurerm_linux_virtual_machine.machine : vm.name => vm.private_ip_address }
}
