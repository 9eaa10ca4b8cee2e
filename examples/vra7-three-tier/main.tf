# One deployment with three components on vRA 7. To try it:
#
#   vmuster install && tofu init
#   vmuster sim vra7 --speed 100 -- tofu apply

terraform {
  required_providers {
    vra7 = { source = "localhost/vmuster/vra7" }
  }
}

resource "vra7_deployment" "shop" {
  catalog_item_name  = "Three-tier"
  businessgroup_name = "lab"
  lease_days         = 7
  power_state        = "on"

  resource_configuration {
    component_name = "web"
    cluster        = 2
  }

  resource_configuration {
    component_name = "db"
    configuration  = { cpu = 2, memory = 4096 }
  }
}

output "addresses" {
  description = "The machines' addresses, by component."
  value       = { for machine in vra7_deployment.shop.machines : machine.component => machine.ip_address... }
}
