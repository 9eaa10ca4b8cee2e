# A classic instance beside one on Resource Manager. To try it:
#
#   vmuster install && tofu init
#   vmuster sim azure --speed 20 -- tofu apply -var password=Simulated-only-1

terraform {
  required_providers {
    azure = { source = "localhost/vmuster/azure" }
  }
}

variable "password" {
  sensitive = true
}

# Service Management. It logs in with AZURE_PUBLISH_SETTINGS.

resource "azure_virtual_network" "old" {
  use_asm_api   = true
  name          = "old"
  location      = "West Europe"
  address_space = ["10.1.0.0/16"]

  subnet {
    name           = "apps"
    address_prefix = "10.1.1.0/24"
  }
}

resource "azure_instance" "old" {
  use_asm_api          = true
  name                 = "old-web"
  location             = "West Europe"
  image                = "Ubuntu Server 14.04 LTS"
  size                 = "Small"
  storage_service_name = "labstorage"
  virtual_network      = azure_virtual_network.old.name
  subnet               = "apps"
  username             = "ops"
  password             = var.password

  endpoint {
    name         = "ssh"
    public_port  = 2222
    private_port = 22
  }
}

# Resource Manager. It logs in with the ARM_ variables or the Azure CLI.

resource "azure_hosted_service" "new" {
  name               = "new"
  location           = "West Europe"
  ephemeral_contents = false
}

resource "azure_virtual_network" "new" {
  name          = "new"
  location      = "West Europe"
  address_space = ["10.2.0.0/16"]

  subnet {
    name           = "apps"
    address_prefix = "10.2.1.0/24"
  }
}

resource "azure_instance" "new" {
  name                = "new-web"
  hosted_service_name = azure_hosted_service.new.name
  location            = "West Europe"
  zone                = "1"
  image               = "Canonical:ubuntu-24_04-lts:server:latest"
  size                = "Standard_B1s"
  virtual_network     = azure_virtual_network.new.name
  subnet              = "apps"
  username            = "ops"
  password            = var.password
  tags                = { replaces = azure_instance.old.name }

  endpoint {
    name         = "ssh"
    public_port  = 22
    private_port = 22
  }
}

output "addresses" {
  value = {
    for it in [azure_instance.old, azure_instance.new] : it.name => [it.ip_address, it.vip_address]
  }
}
