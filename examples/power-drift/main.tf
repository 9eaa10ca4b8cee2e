# A web server that is meant to stay on. If someone stops it, the next plan shows
# `power_on = false -> true`, and an apply starts it again.
#
# With `vmuster sim vcd` running, and the variables that it prints set in this shell:
#
#   vmuster install && tofu init && tofu apply
#   curl -X PATCH "$VMUSTER_SIM/vms/blog" --json '{"power": "off"}'
#   tofu apply

terraform {
  required_providers {
    vcd = { source = "localhost/vmuster/vcd" }
  }
}

resource "vcd_vapp" "site" {
  name = "site"
}

resource "vcd_vapp_org_network" "site" {
  vapp_name        = vcd_vapp.site.name
  org_network_name = "lab-net"
}

resource "vcd_vapp_vm" "blog" {
  name      = "blog"
  vapp_name = vcd_vapp.site.name
  power_on  = true

  catalog_name     = "shared-catalog"
  template_name    = "bitnami-wordpress-5.3.2-2-r01-linux-centos-7-x86_64"
  accept_all_eulas = "true"

  cpus   = 1
  memory = 512

  network {
    is_primary         = true
    type               = "org"
    name               = vcd_vapp_org_network.site.org_network_name
    ip_allocation_mode = "POOL"
  }
}

output "address" {
  description = "Where the site answers."
  value       = vcd_vapp_vm.blog.network[0].ip
}
