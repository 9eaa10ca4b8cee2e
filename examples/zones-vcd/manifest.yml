# One job in two zones of Cloud Director, each instance with an independent disk. On the simulator:
#
#   VMUSTER_STATE=rehearsal.db vmuster sim vcd --speed 50 -- \
#     vmuster -n deploy manifest.yml --cloud vcd --image shared-catalog/linux --vms-only
name: zones

availability_zones:
- name: z1
  cloud_properties: {vdc: lab-vdc}
- name: z2
  cloud_properties: {vdc: lab-vdc-2}

networks:
- name: my-net
  type: manual
  subnets:
  - availability_zone: z1
    range: 10.0.0.0/16
    gateway: 10.0.0.1
    cloud_properties: {name: lab-net}
  - availability_zone: z1
    range: 10.2.0.0/24
    gateway: 10.2.0.1
    cloud_properties: {name: lab-isolated}
  - availability_zone: z2
    range: 10.1.0.0/16
    gateway: 10.1.0.1
    cloud_properties: {name: lab-net-2}

resource_pools:
- name: my-vms
  stemcell: {name: linux, version: latest}
  network: my-net
  cloud_properties: {cpu: 1, ram: 2048}

disk_pools:
- name: my-disks
  disk_size: 10_000

compilation:
  network: my-net

jobs:
- name: web
  instances: 3
  templates:
  - name: web
  availability_zones: [z1, z2]
  resource_pool: my-vms
  persistent_disk_pool: my-disks
  networks:
  - name: my-net
