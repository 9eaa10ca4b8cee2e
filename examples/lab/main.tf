# A classroom: one copy of a four-VM template for each student. Each vApp is one resource, made by
# one task and started by another, so the default parallelism is enough.
#
#   vmuster install && tofu init
#   vmuster sim vcd --speed 200 -- tofu apply

terraform {
  required_providers {
    vcd = { source = "localhost/vmuster/vcd" }
  }
}

variable "students" {
  description = "How many vApps to make."
  type        = number
  default     = 175
}

variable "desktop_memory" {
  description = "The memory of each student's vm1, in MB. Changing it leaves the other VMs running."
  type        = number
  default     = 2048
}

data "vcd_catalog" "shared" {
  name = "shared-catalog"
}

data "vcd_catalog_vapp_template" "lab" {
  catalog_id = data.vcd_catalog.shared.id
  name       = "Lab-Template"
}

resource "vcd_composed_vapp" "lab" {
  for_each = toset([for number in range(var.students) : "student${number + 1}"])

  name             = each.key
  description      = "The lab of ${each.key}"
  vapp_template_id = data.vcd_catalog_vapp_template.lab.id
  org_networks     = ["lab-net"]

  metadata_entry {
    key         = "student"
    value       = each.key
    type        = "MetadataStringValue"
    user_access = "READWRITE"
  }

  # A block with no source of its own adjusts the template's VM of that name.
  # The template's vm2, vm3 and vm4 come as they are.
  vm {
    name             = "vm1"
    computer_name    = each.key
    memory           = var.desktop_memory
    guest_properties = { student = each.key }

    network {
      type               = "org"
      name               = "lab-net"
      ip_allocation_mode = "POOL"
    }
  }
}

output "desktops" {
  description = "The address at which each student logs in."
  value       = { for student, lab in vcd_composed_vapp.lab : student => lab.vms["vm1"].ip }
}
