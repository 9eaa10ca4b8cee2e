# One job in two zones of Azure, each instance with a managed disk. On the simulator:
#
#   VMUSTER_STATE=rehearsal.db vmuster sim azure --speed 50 --world world.toml -- \
#     vmuster -n deploy manifest.yml --cloud azure --cloud-option resource_group=lab \
#       --image Canonical:ubuntu-24_04-lts:server:latest --vms-only
name: zones

availability_zones:
- name: z1
  cloud_properties: {availability_zone: '1'}
- name: z2
  cloud_properties: {availability_zone: '2'}

networks:
- name: my-net
  type: manual
  subnets:
  - availability_zone: z1
    range: 10.0.0.0/24
    gateway: 10.0.0.1
    cloud_properties: {virtual_network_name: lab, subnet_name: one}
  - availability_zone: z1
    range: 10.0.1.0/24
    gateway: 10.0.1.1
    cloud_properties: {virtual_network_name: lab, subnet_name: spare}
  - availability_zone: z2
    range: 10.1.0.0/20
    gateway: 10.1.0.1
    cloud_properties: {virtual_network_name: lab, subnet_name: two}

resource_pools:
- name: my-vms
  stemcell: {name: linux, version: latest}
  network: my-net
  cloud_properties: {instance_type: Standard_D2s_v5}

disk_pools:
- name: my-disks
  disk_size: 10_000
  cloud_properties: {storage_account_type: Premium_LRS}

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
