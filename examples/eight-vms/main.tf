# One vApp with eight VMs. Nothing here asks for merging: the provider sees the eight creates
# arrive together, and sends them as one task. Endpoint and login come from the VCD_* variables.
#
#   vmuster install && tofu init
#   vmuster sim vcd --speed 20 -- tofu apply

terraform {
  required_providers {
    vcd = { source = "localhost/vmuster/vcd" }
  }
}

resource "vcd_vapp" "ops" {
  name = "ops"
}

resource "vcd_vapp_org_network" "ops" {
  vapp_name        = vcd_vapp.ops.name
  org_network_name = "lab-net"
}

resource "vcd_vapp_vm" "machine" {
  count = 8

  name          = "machine-${count.index + 1}"
  vapp_name     = vcd_vapp.ops.name
  catalog_name  = "shared-catalog"
  template_name = "linux"
  cpus          = 4
  memory        = 2048
  power_on      = true

  network {
    type               = "org"
    name               = vcd_vapp_org_network.ops.org_network_name
    ip_allocation_mode = "POOL"
  }
}

output "machines" {
  description = "The status, size and address of each VM."
  value = {
    for vm in vcd_vapp_vm.machine : vm.name => {
      status  = vm.status_text
      cpus    = vm.cpus
      memory  = vm.memory
      address = vm.network[0].ip
    }
  }
}
