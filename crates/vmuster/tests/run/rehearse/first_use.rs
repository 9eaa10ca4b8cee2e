//! What a configuration names comes into being.

use anyhow::Result;
use vmuster_testkit::Tool;

use super::{Project, assert_lists, module};

const VCD: &str = r#"
provider "vcd" { vdc = "prod" }
data "vcd_catalog" "c" {
  org  = "publisher"
  name = "images"
}
data "vcd_catalog_vapp_template" "t" {
  catalog_id = data.vcd_catalog.c.id
  name       = "ubuntu"
}
data "vcd_vm_sizing_policy" "p" { name = "gp2" }
data "vcd_network_isolated_v2" "n" { name = "back" }
resource "vcd_vapp" "a" { name = "a" }
resource "vcd_vapp_org_network" "a" {
  vapp_name        = vcd_vapp.a.name
  org_network_name = "front"
}
resource "vcd_vapp_vm" "a" {
  for_each            = { web = "192.168.5.10", db = "172.16.0.9" }
  vapp_name           = vcd_vapp.a.name
  name                = each.key
  vapp_template_id    = data.vcd_catalog_vapp_template.t.id
  vm_name_in_template = each.key
  sizing_policy_id    = data.vcd_vm_sizing_policy.p.id
  storage_profile     = "gold"
  network {
    type               = "org"
    name               = vcd_vapp_org_network.a.org_network_name
    ip_allocation_mode = "MANUAL"
    ip                 = each.value
  }
}
resource "vcd_composed_vapp" "b" {
  name             = "b"
  vapp_template_id = "urn:vcloud:vapptemplate:11111111-2222-4333-8444-555555555555"
  vm { name = "router" }
}
"#;

const VRA7: &str = r#"
resource "vra7_deployment" "a" {
  catalog_item_name  = "Shop"
  businessgroup_name = "Sales"
  resource_configuration {
    component_name = "front"
    cluster        = 2
  }
  resource_configuration { component_name = "back" }
}
"#;

const VRA8: &str = r#"
data "vra_project" "p" { name = "Sales" }
data "vra_catalog_item" "i" { name = "Shop" }
resource "vra_deployment" "a" {
  name                 = "a"
  project_id           = data.vra_project.p.id
  catalog_item_id      = data.vra_catalog_item.i.id
  catalog_item_version = "7.1"
  inputs               = { flavor = "large" }
}
"#;

const AZURE: &str = r#"
provider "azurerm" {
  features {}
}
resource "azurerm_subnet" "a" {
  name                 = "a"
  resource_group_name  = "network"
  virtual_network_name = "hub"
  address_prefixes     = ["172.20.1.0/24"]
}
resource "azurerm_network_interface" "a" {
  name                = "a"
  resource_group_name = "apps"
  location            = "westus2"
  ip_configuration {
    name                          = "main"
    subnet_id                     = "/subscriptions/11111111-2222-4333-8444-555555555555/resourceGroups/apps/providers/Microsoft.Network/virtualNetworks/spoke/subnets/b"
    private_ip_address_allocation = "Dynamic"
  }
}
"#;

cases!(what_is_named_is_made_up_and_listed:
    vcd("vcd", VCD, &[
        r#"VDC "prod""#, r#"catalog "images""#, r#"template "ubuntu""#, r#"template VM "web""#, r#"template VM "db""#,
        r#"sizing policy "gp2""#, r#"storage profile "gold""#, r#"network "front""#, r#"network "back""#,
        r#"template "11111111-2222-4333-8444-555555555555""#, r#"template VM "router""#,
    ]),
    vra7("vra7", VRA7, &[r#"catalog item "Shop""#, r#"business group "Sales""#, r#"component "front""#, r#"component "back""#]),
    vra8("vra", VRA8, &[r#"catalog item "Shop""#, r#"project "Sales""#, r#"input "flavor""#]),
    azure("azurerm", AZURE, &[
        r#"resourceGroups "network""#, r#"resourceGroups "apps""#, r#"virtualNetworks "hub""#, r#"virtualNetworks "spoke""#, r#"subnets "b""#,
    ]),
);
fn what_is_named_is_made_up_and_listed(provider: &str, text: &str, made_up: &[&str]) -> Result<()> {
    let project = Project::new(Tool::OPENTOFU)?;
    project.write("env/main.tf", &module(provider, text))?;

    assert_lists(&project.rehearse(&[])?.success()?, "Made up", made_up);
    Ok(())
}
