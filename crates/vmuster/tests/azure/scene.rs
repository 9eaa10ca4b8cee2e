//! A simulated Azure, a workspace on it, and the pieces of a network.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Diagnostic, Provider, Simulator, Tool, Workspace, azure, merged, wait_for};

use crate::support::{VMUSTER, engine, example, shared_mirror};

pub(crate) const GROUP: &str = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/lab";

static PROVIDER: LazyLock<Provider> = LazyLock::new(|| {
    let install = shared_mirror().and_then(|mirror| Provider::vmuster("azurerm", VMUSTER.as_ref(), &mirror));
    install.expect("the provider installs")
});

/// Every operation ends at once.
pub(crate) fn instant() -> Options {
    Options::new("azure")
}

pub(crate) struct Scene {
    pub(crate) workspace: Workspace,
    pub(crate) cloud: Simulator,
}

impl Scene {
    pub(crate) fn on(options: &Options) -> Result<Self> {
        Self::under(Tool::OPENTOFU, options)
    }

    pub(crate) fn under(tool: Tool, options: &Options) -> Result<Self> {
        let cloud = Simulator::start(VMUSTER.as_ref(), options)?;
        Ok(Self { workspace: workspace(tool, &cloud)?, cloud })
    }

    pub(crate) fn applied(config: &Config) -> Result<Self> {
        let mut scene = Self::on(&instant())?;
        scene.apply(config)?;
        Ok(scene)
    }

    /// `examples/azure-fleet` with this many VMs, all of them at once.
    pub(crate) fn fleet(tool: Tool, options: &Options, machines: u32) -> Result<Self> {
        let mut scene = Self::under(tool, options)?;
        scene.workspace.set_env("TF_VAR_machines", machines.to_string());
        scene.workspace.set_parallelism(Some(100));
        scene.workspace.configure_from(&example("azure-fleet"))?;
        Ok(scene)
    }

    /// Applies a new configuration, and returns the requests that this took.
    pub(crate) fn apply(&mut self, config: &Config) -> Result<Requests> {
        self.workspace.configure(config)?;
        self.during(|| self.workspace.apply().map(drop))
    }

    /// Applies a new configuration that must fail with one error, and returns that.
    pub(crate) fn refusal(&mut self, config: &Config) -> Result<Diagnostic> {
        self.workspace.configure(config)?;
        self.workspace.try_apply()?.only_error()
    }

    pub(crate) fn set_speed(&mut self, speed: u32) -> Result<()> {
        self.cloud.set_speed(speed)?;
        self.workspace.connect(&self.cloud);
        Ok(())
    }

    /// Starts an apply, and gives the engine and the provider `kill -9` at that moment.
    pub(crate) fn kill_apply_when(&self, has_come: impl Fn() -> Result<bool>) -> Result<()> {
        let apply = self.workspace.start_apply()?;
        wait_for("the moment to kill", || Ok(has_come()?.then_some(())))?;
        apply.kill_all()?;
        apply.wait().map(drop)
    }

    /// Kills an apply of `config` once Azure has taken a write to a path with these words. That write fails.
    pub(crate) fn kill_failing_write(&mut self, config: &Config, path: &str) -> Result<()> {
        self.workspace.configure(config)?;
        self.cloud.fault_next("task-failure", path, 1)?;
        let earlier = self.cloud.tasks()?.len();
        self.cloud.hold(&json!({"tasks": earlier + 1, "requests": 0}))?;
        self.kill_apply_when(|| self.cloud.is_holding())?;
        self.cloud.hold(&Value::Null)
    }

    /// As a new runner would find it.
    pub(crate) fn lose_journal(&self) -> Result<()> {
        Ok(fs_err::remove_dir_all(self.workspace.path().join(".terraform/vmuster"))?)
    }

    /// The id of each resource whose last change has not succeeded.
    pub(crate) fn unsettled(&self) -> Result<Vec<Value>> {
        let is_unsettled = |it: &Value| it["properties"].get("provisioningState").is_some_and(|it| it != "Succeeded");
        Ok(self.cloud.azure_resources()?.into_iter().filter(is_unsettled).map(|mut it| it["id"].take()).collect())
    }

    pub(crate) fn during(&self, work: impl FnOnce() -> Result<()>) -> Result<Requests> {
        let earlier = self.requests()?.0.len();
        work()?;
        Ok(Requests(self.requests()?.0.split_off(earlier)))
    }

    pub(crate) fn requests(&self) -> Result<Requests> {
        let line = |it: &azure::Request| format!("{} {} {}", it.method, it.path, it.status);
        Ok(Requests(self.cloud.azure_requests()?.iter().map(line).collect()))
    }

    /// A network resource of the group `lab`, such as `virtualNetworks/net`.
    pub(crate) fn held(&self, path: &str) -> Result<Value> {
        self.cloud.arm_get(&network_id(path))
    }

    /// Changes one behind the provider's back.
    pub(crate) fn tamper(&self, path: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut object = self.held(path)?;
        change(&mut object);
        self.cloud.arm_put(&network_id(path), &object)
    }

    pub(crate) fn destroy(&self) -> Result<()> {
        self.workspace.destroy()?;
        let left = self.cloud.azure_resources()?;
        ensure!(left.is_empty(), "left behind: {left:?}");
        Ok(())
    }
}

pub(crate) fn workspace(tool: Tool, cloud: &Simulator) -> Result<Workspace> {
    let mut workspace = Workspace::new(&engine(tool)?, &PROVIDER)?;
    workspace.connect(cloud);
    Ok(workspace)
}

/// Each as its method, path and status.
#[derive(Debug)]
pub(crate) struct Requests(pub(crate) Vec<String>);

impl Requests {
    /// How many have all of these words.
    pub(crate) fn count(&self, words: &[&str]) -> usize {
        self.0.iter().filter(|line| words.iter().all(|word| line.contains(word))).count()
    }
}

pub(crate) fn network_id(path: &str) -> String {
    azure::id(&format!("Microsoft.Network/{path}"))
}

pub(crate) fn group() -> Config {
    azure::group().with(azure::GROUP, json!({"location": "West Europe"}))
}

/// The group `lab` with the network `net`, its subnet `front`, and the security group `guard`.
pub(crate) fn network() -> Config {
    group()
        .with("azurerm_virtual_network.net", placed("net", json!({"address_space": ["10.0.0.0/16"]})))
        .with("azurerm_subnet.front", subnet("front", 0))
        .with("azurerm_network_security_group.guard", placed("guard", json!({})))
}

pub(crate) fn placed(name: &str, arguments: Value) -> Value {
    azure::in_group(merged(json!({"name": name}), arguments))
}

pub(crate) fn subnet(name: &str, number: usize) -> Value {
    json!({
        "name": name,
        "resource_group_name": "lab",
        "virtual_network_name": "${azurerm_virtual_network.net.name}",
        "address_prefixes": [format!("10.0.{number}.0/24")],
    })
}

pub(crate) fn rule(name: &str, priority: usize) -> Value {
    json!({
        "name": name,
        "resource_group_name": "lab",
        "network_security_group_name": "${azurerm_network_security_group.guard.name}",
        "priority": priority, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
        "source_address_prefix": "*", "source_port_range": "*",
        "destination_address_prefix": "*", "destination_port_range": "22",
    })
}

pub(crate) fn ip_configuration(name: &str, arguments: Value) -> Value {
    let subnet = "${azurerm_subnet.front.id}";
    merged(json!({"name": name, "subnet_id": subnet, "private_ip_address_allocation": "Dynamic"}), arguments)
}

pub(crate) fn nic(name: &str) -> Value {
    placed(name, json!({"ip_configuration": [ip_configuration("main", json!({}))]}))
}

pub(crate) fn guarded(argument: &str, address: &str) -> Value {
    let group = "${azurerm_network_security_group.guard.id}";
    json!({argument: format!("${{{address}.id}}"), "network_security_group_id": group})
}

pub(crate) const SUBNET_GUARD: &str = "azurerm_subnet_network_security_group_association.front";
pub(crate) const NIC_GUARD: &str = "azurerm_network_interface_security_group_association.web";

/// One of each network type.
pub(crate) fn every_type() -> Config {
    let public = ip_configuration("main", json!({"public_ip_address_id": "${azurerm_public_ip.web.id}"}));
    network()
        .with("azurerm_network_security_rule.ssh", rule("ssh", 100))
        .with("azurerm_public_ip.web", placed("web", json!({"allocation_method": "Static", "zones": ["1"]})))
        .with("azurerm_network_interface.web", placed("web", json!({"ip_configuration": [public]})))
        .with(SUBNET_GUARD, guarded("subnet_id", "azurerm_subnet.front"))
        .with(NIC_GUARD, guarded("network_interface_id", "azurerm_network_interface.web"))
}
