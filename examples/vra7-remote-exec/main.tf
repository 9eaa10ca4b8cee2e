# Machines that are set up over SSH in the apply that makes them, with no sleep, in the map form of
# the official provider 0.x. Each `""` below is filled in before the provisioner runs.

terraform {
  required_providers {
    vra7 = { source = "localhost/vmuster/vra7-legacy" }
  }
}

variable "catalog_item" {
  type    = string
  default = "CentOS-dhcp"
}

variable "ssh_user" {
  type = string
}

variable "ssh_key_file" {
  type = string
}

variable "ssh_port" {
  type    = number
  default = 22
}

resource "vra7_deployment" "machine" {
  count             = 2
  catalog_item_name = var.catalog_item

  resource_configuration = {
    "CentosOS.cpu"                          = "1"
    "CentosOS.memory"                       = "2048"
    "CentosOS.description"                  = "Machine ${count.index + 1}"
    "CentosOS.VirtualMachine.Network0.Name" = "Network"
    "CentosOS.ip_address"                   = ""
    "CentosOS.primary_ip_address"           = ""
    "CentosOS.name"                         = ""
  }

  connection {
    host        = self.resource_configuration["CentosOS.ip_address"]
    port        = var.ssh_port
    user        = var.ssh_user
    private_key = file(var.ssh_key_file)
  }

  provisioner "remote-exec" {
    inline = ["echo ${self.resource_configuration["CentosOS.name"]} answers at $(echo $SSH_CONNECTION | cut -d' ' -f3)"]
  }
}

# Stands for anything that needs the addresses, such as DNS records.
resource "terraform_data" "hosts" {
  input = {
    for machine in vra7_deployment.machine :
    machine.resource_configuration["CentosOS.name"] => machine.resource_configuration["CentosOS.ip_address"]
  }
}

output "names" {
  value = vra7_deployment.machine[*].resource_configuration["CentosOS.name"]
}

output "addresses" {
  value = vra7_deployment.machine[*].resource_configuration["CentosOS.ip_address"]
}
