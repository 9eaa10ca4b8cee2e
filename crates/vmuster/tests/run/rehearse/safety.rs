//! A rehearsal reaches nothing and changes nothing.

use std::net::TcpListener;

use anyhow::Result;
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::Tool;

use super::{Project, assert_lists, module};
use crate::support::assert_mentions;

/// Stands for everything real. It never answers, and keeps any connection for the test to find.
struct Outside(TcpListener);

impl Outside {
    fn new() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    fn address(&self) -> Result<String> {
        Ok(self.0.local_addr()?.to_string())
    }

    fn was_reached(&self) -> bool {
        self.0.accept().is_ok()
    }
}

cases!(no_endpoint_backend_or_command_is_reached_and_no_file_changes:
    opentofu(Tool::OPENTOFU, false),
    initialised_by_terraform(Tool::TERRAFORM, true),
);
fn no_endpoint_backend_or_command_is_reached_and_no_file_changes(tool: Tool, is_initialised: bool) -> Result<()> {
    let (mut project, endpoint, backend) = (Project::new(tool)?, Outside::new()?, Outside::new()?);
    let (cloud, state, home) = (endpoint.address()?, backend.address()?, project.path("env").display().to_string());
    let command = format!("touch '{home}/ran'");
    let root = format!(
        r#"terraform {{
  backend "http" {{ address = "http://{state}/state" }}
}}
provider "vcd" {{
  url          = "https://{cloud}/api"
  org          = "real"
  user         = "real"
  password     = file("../password")
  logging      = true
  logging_file = "requests.log"
}}
data "vcd_catalog" "isos" {{ name = "isos" }}
data "vcd_catalog_media" "iso" {{
  catalog_id       = data.vcd_catalog.isos.id
  name             = "real.iso"
  download_to_file = "{home}/real.iso"
}}
module "lab" {{
  source = "../modules/lab"
  name   = {{ staging = "lab" }}[terraform.workspace]
}}
import {{
  to = module.lab.vcd_vapp.lab
  id = "real.real.lab"
}}
"#
    );
    let lab = format!(
        r#"variable "name" {{}}
module "inner" {{ source = "./inner" }}
resource "vcd_vapp" "lab" {{
  name = var.name
  provisioner "local-exec" {{ command = "{command}" }}
}}
"#
    );
    let inner = json!({"resource": {"terraform_data": {"a": {"provisioner": [{"local-exec": {"command": command}}]}}}});
    project.write("env/main.tf", &module("vcd", &root))?;
    project.write("modules/lab/main.tf", &module("vcd", &lab))?;
    project.write("modules/lab/inner/main.tf.json", &inner.to_string())?;
    let linked = format!(
        "resource \"terraform_data\" \"b\" {{\n  provisioner \"local-exec\" {{ command = \"{command}\" }}\n}}\n"
    );
    project.write("shared.tf", &linked)?;
    fs::os::unix::fs::symlink("../shared.tf", project.path("env/shared.tf"))?;
    project.write("password", "real")?;
    if is_initialised {
        project.workspace.run(&["-chdir=project/env", "init", "-backend=false"])?.success()?;
    }
    for name in ["requests.log", "real.iso", "terraform.tfstate", "terraform.tfstate.d/staging/terraform.tfstate"] {
        project.write(&format!("env/{name}"), "real")?;
    }
    project.workspace.set_env("TF_WORKSPACE", "staging");
    project.workspace.set_env("TF_DATA_DIR", format!("{home}/data"));
    project.workspace.set_env("TF_CLI_ARGS_apply", format!("-state-out={home}/written -parallelism=7"));
    project.workspace.set_env("VCD_URL", format!("https://{cloud}/api"));
    let before = project.snapshot()?;

    let outcome = project.rehearse(&[])?.success()?;

    assert!(!endpoint.was_reached() && !backend.was_reached());
    assert_eq!(project.snapshot()?, before);
    let provisioners = "provisioner at shared.tf:2, ../modules/lab/main.tf:10, ../modules/lab/inner/main.tf.json:1";
    assert_mentions(&outcome.stdout, &["module.lab.vcd_vapp.lab (1)", "module.lab.module.inner.terraform_data.a (1)"]);
    assert_mentions(&outcome.stdout, &["-parallelism=7", "-state-out at TF_CLI_ARGS_apply"]);
    assert_mentions(&outcome.stdout, &["backend at main.tf:7", "import at main.tf:27"]);
    assert_mentions(&outcome.stdout, &provisioners.split(", ").collect::<Vec<_>>());
    Ok(())
}

under_both_engines!(an_official_provider_is_never_configured_and_its_own_types_are_untimed);
fn an_official_provider_is_never_configured_and_its_own_types_are_untimed(tool: Tool) -> Result<()> {
    let (project, endpoint) = (Project::with_official_azurerm(tool)?, Outside::new()?);
    let text = format!(
        r#"terraform {{
  required_providers {{
    azurerm = {{ source = "localhost/hashicorp/azurerm", version = "4.74.0" }}
    vcd     = {{ source = "localhost/vmuster/vcd" }}
  }}
}}
provider "azurerm" {{
  metadata_host = "{host}"
  features {{}}
}}
provider "vcd" {{ url = "https://{host}/api" }}
resource "vcd_vapp" "elsewhere" {{ name = "a" }}
data "azurerm_subnet" "real" {{
  name                 = "apps"
  virtual_network_name = "hub"
  resource_group_name  = "network"
}}
data "azurerm_image" "real" {{
  name                = "golden"
  resource_group_name = "images"
}}
data "azurerm_key_vault_secret" "password" {{
  name         = "password"
  key_vault_id = "/subscriptions/a/resourceGroups/b/providers/Microsoft.KeyVault/vaults/c"
}}
resource "azurerm_proximity_placement_group" "near" {{
  name                = "near"
  resource_group_name = "apps"
  location            = "Atlantis North"
}}
resource "azurerm_network_interface" "vm" {{
  name                = "vm"
  resource_group_name = provider::azurerm::parse_resource_id(data.azurerm_key_vault_secret.password.key_vault_id).resource_group_name
  location            = "Atlantis North"
  ip_configuration {{
    name                          = "main"
    subnet_id                     = data.azurerm_subnet.real.id
    private_ip_address_allocation = "Dynamic"
  }}
}}
resource "azurerm_linux_virtual_machine" "vm" {{
  name                            = "vm"
  resource_group_name             = "apps"
  location                        = "Atlantis North"
  size                            = "Standard_Q7s_v9"
  network_interface_ids           = [azurerm_network_interface.vm.id]
  proximity_placement_group_id    = azurerm_proximity_placement_group.near.id
  source_image_id                 = data.azurerm_image.real.id
  admin_username                  = "ops"
  admin_password                  = data.azurerm_key_vault_secret.password.value
  disable_password_authentication = false
  os_disk {{
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }}
}}
"#,
        host = endpoint.address()?
    );
    project.write("env/main.tf", &text)?;

    let outcome = project.rehearse(&["--cloud=azure"])?.success()?;

    assert!(!endpoint.was_reached());
    let untimed = [
        "azurerm_proximity_placement_group (1)",
        "data.azurerm_image (1)",
        "data.azurerm_key_vault_secret (1)",
        "vcd_vapp (1)",
    ];
    assert_lists(&outcome, "Untimed", &untimed);
    assert_mentions(
        &outcome.stdout,
        &[
            "-parallelism=2000",
            "subnets \"apps\"",
            "location \"atlantisnorth\"",
            "size \"Standard_Q7s_v9\"",
            "resourceGroups \"b\"",
        ],
    );
    Ok(())
}

under_both_engines!(remote_state_is_what_the_user_gives_or_else_placeholders);
fn remote_state_is_what_the_user_gives_or_else_placeholders(tool: Tool) -> Result<()> {
    let (project, backend) = (Project::new(tool)?, Outside::new()?);
    let source = |name| {
        Ok::<_, anyhow::Error>(format!(
            "data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"http\"\n  workspace = \"a\"\n  config = {{\n    address = \"http://{}\"\n  }}\n}}\n",
            backend.address()?
        ))
    };
    let vapp = r#"resource "vcd_vapp" "a" {
  name = data.terraform_remote_state.unseen.outputs.names[1]
  vdc  = data.terraform_remote_state.given.outputs.place.vdc
}
"#;
    project.write("env/main.tf", &module("vcd", "module \"a\" { source = \"./a\" }\n"))?;
    project.write("env/a/main.tf", &module("vcd", &[&source("given")?, &source("unseen")?, vapp].concat()))?;
    let outputs =
        json!({"place": {"value": {"vdc": "north"}, "type": ["object", {"vdc": "string"}], "sensitive": false}});
    project.write("outputs.json", &outputs.to_string())?;

    let outcome = project.rehearse(&["--remote-state=given=project/outputs.json"])?.success()?;

    assert!(!backend.was_reached());
    assert_lists(&outcome, "Made up", &["VDC \"north\""]);
    assert_lists(&outcome, "Remote state", &["unseen.outputs.names"]);
    Ok(())
}
