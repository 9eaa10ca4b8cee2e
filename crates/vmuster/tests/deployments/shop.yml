name: shop
availability_zones:
- {name: z1, cloud_properties: {rack: a, size: by-zone}}
- {name: z2, cloud_properties: {rack: b}}
networks:
- name: private
  type: manual
  subnets:
  - {availability_zone: z1, range: 10.0.0.0/29, gateway: 10.0.0.1, cloud_properties: {vlan: 10}}
  - {availability_zone: z1, range: 10.0.1.0/24, gateway: 10.0.1.1, cloud_properties: {vlan: 11}}
  - {availability_zone: z2, range: 10.1.0.0/20, gateway: 10.1.0.1, cloud_properties: {vlan: 20}}
resource_pools:
- name: small
  stemcell: {name: tiny, version: latest}
  network: private
  cloud_properties: {size: s}
disk_pools:
- {name: data, disk_size: 1_024, cloud_properties: {tier: fast}}
jobs:
- name: web
  instances: 3
  availability_zones: [z1, z2]
  resource_pool: small
  persistent_disk_pool: data
  networks: [{name: private}]
  templates: [{name: web}]
