//! The `azure` provider, on both of its APIs.

mod attributes;
mod imports;
mod leftovers;
mod logins;
mod old_state;
mod recovery;
mod refusals;

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Provider, Simulator, Tool, Workspace, merged};

use crate::scene::{Scene, instant};
use crate::support::{VMUSTER, assert_mentions, engine, example, shared_mirror};

const PASSWORD: &str = "Hunter<2>&secret";
const SERVICE: &str = "azure_hosted_service.lab";
const NETWORK: &str = "azure_virtual_network.net";
const WEB: &str = "azure_instance.web";
const DB: &str = "azure_instance.db";

static PROVIDER: LazyLock<Provider> = LazyLock::new(|| {
    let install =
        shared_mirror().and_then(|mirror| Provider::vmuster("azure", VMUSTER.as_ref(), &mirror)?.behind_launcher());
    install.expect("the provider installs")
});

#[derive(Clone, Copy, PartialEq)]
enum Api {
    Classic,
    Manager,
}

impl Api {
    fn resource(self, name: &str, arguments: Value) -> Value {
        let flag = (self == Self::Classic).then_some(true);
        merged(merged(json!({}), json!({"name": name, "location": "West Europe", "use_asm_api": flag})), arguments)
    }

    fn instance(self, name: &str, arguments: Value) -> Value {
        let own = match self {
            Self::Classic => {
                json!({"image": "Ubuntu Server 14.04 LTS", "size": "Small", "storage_service_name": "disks"})
            }
            Self::Manager => json!({"image": "Canonical:ubuntu-24_04-lts:server:latest", "size": "Standard_B1s"}),
        };
        merged(self.resource(name, merged(own, json!({"username": "ops", "password": PASSWORD}))), arguments)
    }

    /// An instance that has a service of its own.
    fn lone(self) -> Config {
        Config::default().with(WEB, self.instance("web", json!({})))
    }

    fn base(self) -> Config {
        let subnets = json!([{"name": "apps", "address_prefix": "10.1.1.0/24"}]);
        Config::default()
            .with(SERVICE, self.resource("lab", json!({"ephemeral_contents": false})))
            .with(NETWORK, self.resource("net", json!({"address_space": ["10.1.0.0/16"], "subnet": subnets})))
    }

    /// Two instances that share a service and a network.
    fn pair(self) -> Config {
        let placed =
            || json!({"hosted_service_name": name_of(SERVICE), "virtual_network": name_of(NETWORK), "subnet": "apps"});
        self.base().with(WEB, self.instance("web", placed())).with(DB, self.instance("db", placed()))
    }
}

fn name_of(address: &str) -> String {
    format!("${{{address}.name}}")
}

fn endpoint(name: &str, public: u16, private: u16) -> Value {
    json!({"name": name, "public_port": public, "private_port": private})
}

fn workspace(tool: Tool, cloud: &Simulator) -> Result<Workspace> {
    let mut workspace = Workspace::new(&engine(tool)?, &PROVIDER)?;
    workspace.connect(cloud);
    Ok(workspace)
}

fn scene_under(tool: Tool, options: &Options) -> Result<Scene> {
    let cloud = Simulator::start(VMUSTER.as_ref(), options)?;
    Ok(Scene { workspace: workspace(tool, &cloud)?, cloud })
}

fn scene() -> Result<Scene> {
    scene_under(Tool::OPENTOFU, &instant())
}

fn classic(scene: &Scene) -> Result<Value> {
    Ok(scene.cloud.condition()?["classic"].take())
}

fn destroy(scene: &Scene) -> Result<()> {
    scene.destroy()?;
    let left = classic(scene)?;
    ensure!(left.is_null(), "left behind: {left}");
    Ok(())
}

under_both_engines!(the_example_holds_an_instance_on_each_api);
fn the_example_holds_an_instance_on_each_api(engine: Tool) -> Result<()> {
    let mut scene = scene_under(engine, &instant())?;
    scene.workspace.set_env("TF_VAR_password", PASSWORD);
    scene.workspace.configure_from(&example("azure-classic"))?;
    scene.workspace.apply()?;
    let (addresses, vms) = (&scene.workspace.state()?.outputs["addresses"], scene.cloud.azure_vms()?);
    let seen: Vec<_> = vms.iter().map(|vm| (&*vm.group, &*vm.ips[0], vm.zone.as_deref())).collect();
    assert_eq!(seen, [("new", "10.2.1.4", Some("1")), ("old-web", "10.1.1.4", None)]);
    assert!(vms.iter().all(|vm| addresses[&vm.name] == json!([vm.ips[0], vm.public_ips[0]])), "{addresses}");
    assert_eq!(classic(&scene)?["roles"]["old-web/old-web"]["size"], "Small");
    scene.workspace.check_plan_is_empty()?;
    destroy(&scene)
}

#[test]
fn only_a_rehearsal_makes_up_what_the_world_lacks() -> Result<()> {
    let classic = json!({
        "location": "Japan East", "image": "OpenLogic 6.5", "size": "A9", "storage_service_name": "store",
        "hosted_service_name": "prod", "virtual_network": "corp", "subnet": "front", "security_group": "edge",
        "password": null, "ssh_key_thumbprint": "AB12",
    });
    let config = Api::Manager.lone().with(WEB, json!({"image": "Acme:box:1:latest"}));
    assert_mentions(&scene()?.refusal(&config)?, &["PlatformImageNotFound"]);

    let engine = engine(Tool::OPENTOFU)?;
    let mut workspace = Workspace::new(&engine, &PROVIDER)?;
    workspace.configure(&config.with(DB, Api::Classic.instance("db", classic)))?;
    let mut command = workspace.command(VMUSTER);
    command.args(["rehearse", "--speed=1000", "--engine"]).arg(engine.path());
    let report = workspace.finish(command)?.success()?.stdout;
    for name in ["Acme:box:1", "OpenLogic 6.5", "A9", "store", "prod", "corp", "edge", "AB12"] {
        assert!(report.contains(&format!("{name:?}")), "{name} in {report}");
    }
    Ok(())
}
