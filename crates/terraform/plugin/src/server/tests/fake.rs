//! A provider whose cloud is a map. A VM's description makes a call misbehave.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::Notify;

use super::data_sources::{PriceSource, VmSource};
use crate::testing::Vm;
use crate::{Attr, Create, Diagnostic, Diagnostics, Event, Failed, Provider, Registry, Resource, Update, block};

block! {
    pub(super) struct Settings {
        url: String = required().env("TEST_URL"),
        retries: i64 = optional().default(3).at_least(0).env("TEST_RETRIES"),
        insecure: bool = optional().default(false).env("TEST_INSECURE"),
    }
}

#[derive(Default)]
pub(super) struct Cloud {
    pub(super) settings: Settings,
    pub(super) vms: Mutex<BTreeMap<String, Vm>>,
    pub(super) events: Mutex<Vec<Event>>,
    /// A slow write signals `started`, waits for `resume`, and signals `finished`.
    pub(super) started: Notify,
    pub(super) resume: Notify,
    pub(super) finished: Notify,
}

impl Provider for Cloud {
    type Config = Settings;

    fn resources(registry: &mut Registry<Self>) {
        registry.resource::<VmResource>().data_source::<VmSource>().data_source::<PriceSource>();
    }

    fn configure(settings: Settings) -> Result<Self, Diagnostics> {
        Ok(Self { settings, ..Self::default() })
    }

    fn observe(&self, event: Event) {
        self.events.lock().unwrap().push(event);
    }
}

impl Cloud {
    async fn write(&self, mut vm: Vm) -> Result<Vm, Failed<Vm>> {
        vm.id = vm.name.clone();
        vm.href = "https://127.0.0.1:8443/vm".into();
        if vm.image.non_empty() == Some("old") {
            crate::warn(Diagnostic::warning("Old image", ""));
        }
        match vm.description.non_empty() {
            Some("fail") => return Err(failure().into()),
            Some("fail late") => return Err(Failed::with_state(vm, failure())),
            Some("panic") => panic!("with {}", vm.password.cloned().unwrap_or_default()),
            Some("slow") => {
                self.started.notify_one();
                self.resume.notified().await;
            }
            _ => {}
        }
        // Like a real cloud, it answers with zero values and never with null.
        vm.org = vm.org.cloned().unwrap_or_default().into();
        vm.memory = vm.memory.cloned().unwrap_or_default().into();
        self.vms.lock().unwrap().insert(key(&vm), vm.clone());
        self.finished.notify_one();
        Ok(vm)
    }
}

fn key(vm: &Vm) -> String {
    vm.id.cloned().unwrap()
}

fn failure() -> Diagnostic {
    Diagnostic::error("Cloud failed", "")
}

struct VmResource;

impl Resource for VmResource {
    type Provider = Cloud;
    type Model = Vm;
    const TYPE_NAME: &'static str = super::TYPE_NAME;
    const VERSION: i64 = 1;

    fn plan(_: &Self::Provider, prior: Option<&Vm>, _: &Vm, planned: &mut Vm, _: &mut Diagnostics) {
        match prior {
            Some(prior) if prior.memory != planned.memory => planned.host_name = Attr::Unknown,
            Some(prior) if planned.org == "any".into() => planned.org = prior.org.clone(),
            _ => {}
        }
    }

    fn upgrade(version: i64, mut state: serde_json::Value) -> Result<serde_json::Value, Diagnostics> {
        if version == 0 {
            state["memory"] = state["ram"].take();
        }
        Ok(state)
    }

    async fn create(cloud: &Cloud, change: Create<Vm>) -> Result<Vm, Failed<Vm>> {
        cloud.write(change.planned).await
    }

    async fn read(cloud: &Cloud, state: Vm) -> Result<Option<Vm>, Diagnostics> {
        if state.description.non_empty() == Some("fail") {
            return Err(failure().into());
        }
        Ok(cloud.vms.lock().unwrap().get(&key(&state)).cloned())
    }

    async fn update(cloud: &Cloud, change: Update<Vm>) -> Result<Vm, Failed<Vm>> {
        cloud.write(change.planned).await
    }

    async fn delete(cloud: &Cloud, state: Vm) -> Result<(), Diagnostics> {
        Self::read(cloud, state.clone()).await?;
        cloud.vms.lock().unwrap().remove(&key(&state));
        Ok(())
    }

    async fn import(_: &Cloud, id: &str) -> Result<Vm, Diagnostics> {
        Ok(Vm { id: id.into(), ..Vm::default() })
    }
}
