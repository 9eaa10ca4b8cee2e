name: shop
azs:
- name: z1
  cloud_properties: {zone: a}
- name: z2
- name: z3
networks:
- name: front
  subnets:
  - range: 10.0.1.0/24
    gateway: 10.0.1.1
    az: z1
    reserved: [10.0.1.2 - 10.0.1.9]
    static: [10.0.1.10-10.0.1.19]
  - range: 10.0.2.0/24
    gateway: 10.0.2.1
    azs: [z2, z3]
    static: 10.0.2.17/30
- name: back
  type: dynamic
  subnets: [{azs: [z3, z1]}]
- name: flat
  type: dynamic
- name: public
  type: vip
vm_types:
- {name: small, cloud_properties: {ram: 256}}
vm_extensions:
- name: balanced
disk_types:
- {name: fast, disk_size: 1_024}
compilation: {network: back, az: z3, workers: 1}
releases:
- {name: shop, version: 1}
stemcells:
- {alias: default, os: tiny, version: latest}
update:
  canaries: 2
  max_in_flight: 25%
  canary_watch_time: 100-200
instance_groups:
- name: web
  instances: 2
  azs: [z1, z2]
  networks:
  - name: front # of web
    static_ips: [10.0.1.10, 10.0.2.16]
  vm_type: small
  vm_extensions: [balanced]
  stemcell: default
  jobs:
  - {name: server, release: shop}
- name: db
  instances: 1
  networks:
  - {name: front, default: [dns, gateway]}
  - {name: back}
  vm_resources: {cpu: 1, ram: 512, ephemeral_disk_size: 0}
  stemcell: "default"
  persistent_disk_type: fast
  update: {canaries: 0}
  migrated_from: [{name: mysql, az: z1}]
