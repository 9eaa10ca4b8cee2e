# One job in two zones: three real VMs on this machine, each with a persistent disk.
#
#   cargo xtask demo zones
#
# builds a guest and runs
#
#   vmuster deploy manifest.yml --release release --image GUEST
#
# This is the older dialect, in which one file holds everything. vmuster reads today's as well.
name: zones

releases:
- {name: zones, version: latest}

availability_zones:
- name: z1
- name: z2

# Each subnet lies in one zone. The second is used once the first is full.
networks:
- name: my-net
  type: manual
  subnets:
  - {availability_zone: z1, range: 10.0.0.0/24, gateway: 10.0.0.1}
  - {availability_zone: z1, range: 10.0.1.0/24, gateway: 10.0.1.1}
  - {availability_zone: z2, range: 10.1.0.0/20, gateway: 10.1.0.1}

# A pool gives a size and no place. `--image` says what the stemcell boots.
resource_pools:
- name: my-vms
  stemcell: {name: linux, version: latest}
  network: my-net
  cloud_properties: {cpu: 1}

# The files are sparse: a disk takes only the room that its data needs.
disk_pools:
- {name: my-disks, disk_size: 10_000}

compilation:
  network: my-net

jobs:
- name: web
  instances: 3 # in all: two in z1 and one in z2
  availability_zones: [z1, z2]
  templates:
  - {name: web, release: zones}
  resource_pool: my-vms
  persistent_disk_pool: my-disks
  networks:
  - name: my-net
