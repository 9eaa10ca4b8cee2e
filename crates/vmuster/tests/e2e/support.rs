//! What every test starts from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::simulator::{Options, Power, Task, Vm};
use vmuster_testkit::{Config, Diagnostic, Engine, Provider, Simulator, Tool, Workspace, vcd};

/// Makes a module of tests, one for each named argument list, from a function of the same name.
macro_rules! cases {
    ($test:ident: $($case:ident($($argument:expr),*)),+ $(,)?) => {
        mod $test {
            #[allow(unused_imports)]
            use super::*;
            $(
                #[test]
                fn $case() -> anyhow::Result<()> {
                    super::$test($($argument),*)
                }
            )+
        }
    };
}

macro_rules! under_both_engines {
    ($test:ident) => {
        cases!($test: opentofu(Tool::OPENTOFU), terraform(Tool::TERRAFORM));
    };
}

pub(crate) const VMUSTER: &str = env!("CARGO_BIN_EXE_vmuster");

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub(crate) static PROVIDER: LazyLock<Provider> = LazyLock::new(|| {
    shared_mirror()
        .and_then(|mirror| Provider::vmuster("vcd", VMUSTER.as_ref(), &mirror))
        .expect("the provider installs")
});

static LAUNCHER: LazyLock<Provider> =
    LazyLock::new(|| PROVIDER.clone().behind_launcher().expect("the launcher is written"));

/// One mirror for each build, as an installed version never changes and two runs may overlap.
pub(crate) fn shared_mirror() -> Result<PathBuf> {
    const ABANDONED: Duration = Duration::from_hours(1);
    let mirrors = Path::new(SCRATCH).join("mirrors");
    let built = fs::metadata(VMUSTER)?.modified()?;
    let ours = mirrors.join(built.duration_since(UNIX_EPOCH)?.as_nanos().to_string());
    fs::create_dir_all(&ours)?;
    for other in fs::read_dir(&mirrors)? {
        let other = other?;
        let age = other.metadata()?.modified()?.elapsed().unwrap_or_default();
        if other.path() != ours && age > ABANDONED {
            fs::remove_dir_all(other.path())?;
        }
    }
    Ok(ours)
}

pub(crate) fn engine(tool: Tool) -> Result<Engine> {
    Engine::find(tool, &Path::new(SCRATCH).join(".."))
}

pub(crate) fn example(name: &str) -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    repository.join("examples").join(name)
}

/// The default world, where every task ends at once.
pub(crate) fn instant() -> Options {
    Options::new("vcd")
}

/// A simulated cloud, and a workspace that manages it through our provider.
pub(crate) struct Scene {
    pub(crate) workspace: Workspace,
    pub(crate) cloud: Simulator,
}

impl Scene {
    pub(crate) fn new() -> Result<Self> {
        Self::on(&instant())
    }

    pub(crate) fn on(options: &Options) -> Result<Self> {
        Self::under(Tool::OPENTOFU, options)
    }

    pub(crate) fn under(tool: Tool, options: &Options) -> Result<Self> {
        let cloud = Simulator::start(VMUSTER.as_ref(), options)?;
        let mut workspace = Workspace::new(&engine(tool)?, &LAUNCHER)?;
        workspace.connect(&cloud);
        Ok(Self { workspace, cloud })
    }

    pub(crate) fn applied(config: &Config) -> Result<Self> {
        let mut scene = Self::new()?;
        scene.apply(config)?;
        Ok(scene)
    }

    /// Someone else's workspace on the same cloud.
    pub(crate) fn stranger(&self, config: &Config) -> Result<Workspace> {
        let mut workspace = Workspace::new(&engine(Tool::OPENTOFU)?, &LAUNCHER)?;
        workspace.connect(&self.cloud);
        workspace.configure(config)?;
        Ok(workspace)
    }

    /// Has someone else put a VM in the vApp `lab`.
    pub(crate) fn add_strangers_vm(&self, name: &str, power_on: bool) -> Result<()> {
        let own = json!({"vapp_name": "lab", "network": null, "power_on": power_on});
        let config = Config::default().with("vcd_vapp_vm.theirs", vcd::vm(name)).with("vcd_vapp_vm.theirs", own);
        self.stranger(&config)?.apply().map(drop)
    }

    /// Applies a new configuration, and returns the tasks that this took.
    pub(crate) fn apply(&mut self, config: &Config) -> Result<Tasks> {
        self.workspace.configure(config)?;
        self.apply_again()
    }

    /// Applies a new configuration that must fail with one error, and returns that.
    pub(crate) fn refusal(&mut self, config: &Config) -> Result<Diagnostic> {
        self.workspace.configure(config)?;
        self.workspace.try_apply()?.only_error()
    }

    pub(crate) fn apply_again(&self) -> Result<Tasks> {
        let earlier = self.cloud.tasks()?.len();
        self.workspace.apply()?;
        Ok(Tasks(self.cloud.tasks()?.split_off(earlier)))
    }

    /// Destroys, checks that nothing is left anywhere, and returns the tasks that this took.
    pub(crate) fn destroy(&self) -> Result<Tasks> {
        let earlier = self.cloud.tasks()?.len();
        self.workspace.destroy()?;
        ensure!(self.cloud.is_empty()?, "left behind: {:?}", self.cloud.groups()?);
        self.check_all_recorded()?;
        Ok(Tasks(self.cloud.tasks()?.split_off(earlier)))
    }

    pub(crate) fn all_tasks(&self) -> Result<Tasks> {
        self.cloud.tasks().map(Tasks)
    }

    /// The names of the VMs in this power state, sorted.
    pub(crate) fn vms_that_are(&self, power: Power) -> Result<Vec<String>> {
        let vms = self.cloud.vms()?.into_iter();
        Ok(vms.filter(|vm| vm.power == power).map(|vm| vm.name).collect())
    }

    /// Every VM but `name`.
    pub(crate) fn vms_but(&self, name: &str) -> Result<Vec<Vm>> {
        Ok(self.cloud.vms()?.into_iter().filter(|vm| vm.name != name).collect())
    }

    /// Fails unless the state holds exactly the vApps and VMs that the cloud does.
    pub(crate) fn check_all_recorded(&self) -> Result<()> {
        let state = self.workspace.state()?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let identity = |resource: &Value| (text(&resource["name"]), text(&resource["id"]));
        let kinds = ["vcd_vapp", "vcd_cloned_vapp", "vcd_composed_vapp", "vcd_vapp_vm", "vcd_vm"];
        let mut recorded: BTreeSet<_> = kinds.iter().flat_map(|kind| state.of_type(kind)).map(identity).collect();
        let members = state.of_type("vcd_composed_vapp").filter_map(|vapp| vapp["vms"].as_object()).flatten();
        recorded.extend(members.map(|(name, vm)| (name.clone(), text(&vm["id"]))));

        // A clone stands for its VMs, and a standalone VM for its vApp.
        let (mut vapps, mut vms) = (self.cloud.groups()?, self.cloud.vms()?);
        vms.retain(|vm| !state.of_type("vcd_cloned_vapp").any(|clone| clone["name"] == vm.group));
        vapps.retain(|vapp| !state.of_type("vcd_vm").any(|vm| vm["vapp_id"] == vapp.id));
        let vapps = vapps.into_iter().map(|vapp| (vapp.name, vapp.id));
        let actual: BTreeSet<_> = vapps.chain(vms.into_iter().map(|vm| (vm.name, vm.id))).collect();
        ensure!(
            recorded == actual,
            "only in the cloud: {:?}\nonly in the state: {:?}",
            actual.difference(&recorded).collect::<Vec<_>>(),
            recorded.difference(&actual).collect::<Vec<_>>()
        );
        Ok(())
    }

    /// Fails unless configuration, state and cloud all agree.
    pub(crate) fn check_settled(&self) -> Result<()> {
        self.check_all_recorded()?;
        self.workspace.check_plan_is_empty()
    }
}

/// Tasks, oldest first.
#[derive(Debug)]
pub(crate) struct Tasks(pub(crate) Vec<Task>);

impl Tasks {
    pub(crate) fn operations(&self) -> Vec<&str> {
        self.0.iter().map(|task| task.operation.as_str()).collect()
    }

    /// For each task of this kind, how many VMs it acted on.
    pub(crate) fn sizes(&self, operation: &str) -> Vec<u32> {
        let tasks = self.0.iter().filter(|task| task.operation == operation);
        tasks.map(|task| task.vms).collect()
    }

    pub(crate) fn count(&self, operation: &str) -> usize {
        self.sizes(operation).len()
    }

    #[track_caller]
    pub(crate) fn assert_none(&self) {
        assert!(self.0.is_empty(), "expected no task: {:?}", self.operations());
    }
}

/// Asserts that a message, such as a diagnostic, holds each of `words` in any case.
#[track_caller]
pub(crate) fn assert_mentions(message: &impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.to_lowercase().contains(&word.to_lowercase()), "expected `{word}` in:\n{message}");
    }
}
