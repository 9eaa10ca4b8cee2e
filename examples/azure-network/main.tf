# A network whose subnets and rules are written inside their parents. To try it:
#
#   vmuster install && tofu init
#   vmuster sim azure --speed 20 -- tofu apply

terraform {
  required_providers {
    azurerm = { source = "localhost/vmuster/azurerm" }
  }
}

provider "azurerm" {
  features {}
}

variable "open_ports" {
  type    = map(number)
  default = { https = 443, http = 80 }
}

variable "web_range" {
  default = "10.1.1.0/24"
}

resource "azurerm_resource_group" "shop" {
  name     = "shop"
  location = "West Europe"
}

resource "azurerm_network_security_group" "web" {
  name                = "web"
  resource_group_name = azurerm_resource_group.shop.name
  location            = azurerm_resource_group.shop.location

  dynamic "security_rule" {
    for_each = var.open_ports
    content {
      name                       = security_rule.key
      priority                   = 1000 + security_rule.value
      direction                  = "Inbound"
      access                     = "Allow"
      protocol                   = "Tcp"
      source_address_prefix      = "Internet"
      source_port_range          = "*"
      destination_address_prefix = "*"
      destination_port_range     = security_rule.value
    }
  }
}

resource "azurerm_virtual_network" "shop" {
  name                = "shop"
  resource_group_name = azurerm_resource_group.shop.name
  location            = azurerm_resource_group.shop.location
  address_space       = ["10.1.0.0/16"]

  subnet {
    name             = "web"
    address_prefixes = [var.web_range]
    security_group   = azurerm_network_security_group.web.id
  }

  subnet {
    name              = "jobs"
    address_prefixes  = ["10.1.2.0/24"]
    service_endpoints = ["Microsoft.Storage"]

    delegation {
      name = "containers"
      service_delegation {
        name = "Microsoft.ContainerInstance/containerGroups"
      }
    }
  }
}

output "subnets" {
  value = { for subnet in azurerm_virtual_network.shop.subnet : subnet.name => subnet.id }
}
