//! One deployment, in the words of each provider.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use vmuster_testkit::simulator::{Options, Power};
use vmuster_testkit::vra::{Version, component};
use vmuster_testkit::{Config, Provider, Simulator, Tool, Workspace};

use crate::support::{Scene, VMUSTER, engine, shared_mirror};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Blocks,
    Map,
    V8,
}

/// Makes a test for each version of vRA.
macro_rules! on_both_versions {
    ($test:ident) => {
        cases!($test: vra7(Kind::Blocks), vra8(Kind::V8));
    };
}

macro_rules! with_each_provider {
    ($test:ident) => {
        cases!($test: vra7(Kind::Blocks), vra7_legacy(Kind::Map), vra8(Kind::V8));
    };
}
pub(crate) use {on_both_versions, with_each_provider};

/// Addresses from DHCP show only when the test says so.
pub(crate) const MANUAL_COLLECTION: &str = "[server]\ncollection = \"manual\"\n";

impl Kind {
    pub(crate) fn provider(self) -> &'static Provider {
        static PROVIDERS: LazyLock<[Provider; 3]> = LazyLock::new(|| {
            let mirror = shared_mirror().expect("a folder for the mirror");
            let install = |name| Provider::vmuster(name, VMUSTER.as_ref(), &mirror)?.behind_launcher();
            let ours = |name| install(name).expect("the provider installs");
            [ours("vra7"), ours("vra7-legacy").named("vra7"), ours("vra")]
        });
        &PROVIDERS[self as usize]
    }

    fn version(self) -> Version {
        if self == Self::V8 { Version::Eight } else { Version::Seven }
    }

    pub(crate) fn address(self) -> &'static str {
        self.version().address()
    }

    pub(crate) fn options(self, world: &str) -> Options {
        Options::new(self.version().cloud()).world(world)
    }

    pub(crate) fn scene(self, world: &str) -> Result<Scene> {
        self.scene_on(Tool::OPENTOFU, &self.options(world))
    }

    pub(crate) fn scene_on(self, tool: Tool, options: &Options) -> Result<Scene> {
        let cloud = Simulator::start(VMUSTER.as_ref(), options)?;
        Ok(Scene { workspace: self.workspace(tool, &cloud)?, cloud })
    }

    pub(crate) fn workspace(self, tool: Tool, cloud: &Simulator) -> Result<Workspace> {
        let mut workspace = Workspace::new(&engine(tool)?, self.provider())?;
        workspace.connect(cloud);
        // No command lives long enough to need it.
        workspace.set_env("GOGC", "off");
        Ok(workspace)
    }

    pub(crate) fn config(self, item: &str, arguments: Value) -> Config {
        self.version().config(item, arguments)
    }

    /// The arguments that make so many deployments, alike but for the names that vRA 8 needs.
    pub(crate) fn counted(self, count: u32) -> Value {
        if self == Self::V8 { json!({"count": count, "name": "it-${count.index}"}) } else { json!({"count": count}) }
    }

    /// The arguments with which no limit ever ends a wait.
    pub(crate) fn patient(self) -> Value {
        self.version().patient()
    }

    /// `Three-tier` with so many web servers of so many CPUs.
    pub(crate) fn three_tier(self, servers: u32, cpus: u32) -> Config {
        let arguments = match self {
            Self::Blocks => component(false, "web", servers, json!({"cpu": cpus})),
            Self::Map => component(true, "web", servers, json!({"cpu": cpus, "ip_address": ""})),
            Self::V8 => json!({"inputs": {"web_count": servers, "cpu": cpus}}),
        };
        self.config("Three-tier", arguments)
    }
}

impl Scene {
    /// The attributes of the only deployment in the state.
    pub(crate) fn deployment(&self) -> Result<Value> {
        let state = self.workspace.state()?;
        let [address] = state.addresses()[..] else { anyhow::bail!("the state holds {:?}", state.addresses()) };
        Ok(state[address].clone())
    }

    pub(crate) fn machines_that_are(&self, power: Power) -> Result<usize> {
        Ok(self.cloud.vra_machines()?.iter().filter(|machine| machine.power == power).count())
    }

    /// The action of each request that vRA has got, oldest first.
    pub(crate) fn actions(&self) -> Result<Vec<String>> {
        Ok(self.cloud.vra_requests()?.into_iter().map(|request| request.action).collect())
    }

    /// Applies, checks that the state agrees with the cloud, and returns the actions that this requested.
    pub(crate) fn change(&mut self, config: &Config) -> Result<Vec<String>> {
        let earlier = self.actions()?.len();
        self.apply(config)?;
        self.check_machines_are_recorded()?;
        Ok(self.actions()?.split_off(earlier))
    }

    /// As `change`, and checks that a plan is then empty.
    pub(crate) fn settle(&mut self, config: &Config) -> Result<Vec<String>> {
        let actions = self.change(config)?;
        self.workspace.check_plan_is_empty().map(|()| actions)
    }

    pub(crate) fn check_in_step(&self) -> Result<()> {
        self.check_machines_are_recorded()?;
        self.workspace.check_plan_is_empty()
    }

    /// Fails unless the state has exactly the cloud's machines and addresses.
    fn check_machines_are_recorded(&self) -> Result<()> {
        let state = self.workspace.state()?;
        let machines =
            state.addresses().into_iter().filter_map(|address| state[address]["machines"].as_array()).flatten();
        let recorded: BTreeSet<_> = machines.map(|it| json!([it["name"], it["ip_address"]]).to_string()).collect();
        let actual = self.cloud.vra_machines()?.into_iter();
        let actual = actual.map(|it| json!([it.name, it.ips.first().map_or("", String::as_str)]).to_string()).collect();
        ensure!(recorded == actual, "the state has {recorded:?}, and the cloud {actual:?}");
        Ok(())
    }

    pub(crate) fn destroy_all(&self) -> Result<()> {
        self.workspace.destroy()?;
        ensure!(self.cloud.is_empty()?, "left behind: {:?}", self.cloud.vra_machines()?);
        Ok(())
    }
}
