# A catalog item on vRA 8 or Aria Automation. To try it:
#
#   vmuster install && tofu init
#   vmuster sim vra8 --speed 100 -- tofu apply

terraform {
  required_providers {
    vra = { source = "localhost/vmuster/vra" }
  }
}

data "vra_project" "lab" {
  name = "lab"
}

data "vra_catalog_item" "shop" {
  name = "Three-tier"
}

resource "vra_deployment" "shop" {
  name            = "shop"
  project_id      = data.vra_project.lab.id
  catalog_item_id = data.vra_catalog_item.shop.id
  inputs          = { web_count = 2, memory = 2048 }
  power_state     = "on"

  timeouts {
    create = "30m"
  }
}

output "addresses" {
  description = "The machines' addresses, by component."
  value       = { for machine in vra_deployment.shop.machines : machine.component => machine.ip_address... }
}
