//! VMware Cloud Director with one tenant.
//!
//! A request is routed (`routes`), its body is checked and read (`parse`), and what it asks for
//! becomes a list of steps in a task (`jobs`). The steps change the `model` when the task ends.
//! Answers are written from the model by `render` and `query`.

mod condition;
mod controls;
mod error;
mod jobs;
mod model;
mod parse;
mod query;
mod refs;
mod render;
mod routes;
mod sessions;
pub(crate) mod timing;
mod version;
mod world;

use axum::http::Response;
use serde_json::Value;

use self::jobs::Jobs;
use self::model::{Inventory, Phase, Site, Vapp};
use self::sessions::Sessions;
use self::timing::Timing;
use self::world::{Server, World};
use crate::clock::{Clock, Seconds};
use crate::cloud::{Cloud, ControlResult, Controls, Exchange, RequestTiming, Within, parse_control};
use crate::environment::Environment;
use crate::ids::Ids;
use crate::improvised::{MadeUp, Wanted};
use crate::options::Options;
use crate::tasks::{TaskNumber, TaskQueue, TaskStatus};

pub(crate) struct Vcd {
    server: Server,
    timing: Timing,
    clock: Clock,
    now: Seconds,
    ids: Ids,
    site: Site,
    inventory: Inventory,
    sessions: Sessions,
    jobs: Jobs,
}

/// What reading a request needs to know of the cloud.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    site: &'a Site,
    server: &'a Server,
    inventory: &'a Inventory,
}

impl Vcd {
    pub(crate) fn new(options: &Options, url: String, seed: u64, clock: Clock) -> anyhow::Result<Self> {
        let timing = Timing::named(&options.profile)?;
        let world = World::load(options.world.as_deref())?;
        let slots = match world.server.running_operation_limit {
            0 => timing.task_slots,
            limit => limit.min(timing.task_slots),
        };
        let site = Site::new(&world, url);
        let mut ids = Ids::new(seed);
        let mut inventory = Inventory::new(timing.dhcp_address);
        for (vdc, source) in site.vdcs.iter().zip(&world.vdcs) {
            for number in 1..=source.other_vapps {
                let blank = Vapp::new(ids.fresh(), vdc.clone(), 0.0);
                inventory.insert(Vapp { name: format!("other-{number}"), phase: Phase::Ready, ..blank });
            }
        }
        Ok(Self {
            inventory,
            sessions: Sessions::new(*world.server.session_idle_seconds.as_ref(), clock.clone()),
            jobs: Jobs::new(slots),
            ids,
            server: world.server,
            now: 0.0,
            timing,
            clock,
            site,
        })
    }
}

impl Cloud for Vcd {
    fn title(&self) -> String {
        format!("Cloud Director {}", self.server.version)
    }

    fn request_timing(&self) -> RequestTiming {
        RequestTiming { slots: Some(self.timing.request_slots), duration: self.timing.request }
    }

    fn environment(&self) -> Environment {
        Environment {
            exported: vec![
                ("VCD_URL", format!("{}/api", self.site.url)),
                ("VCD_USER", model::USER.to_owned()),
                ("VCD_PASSWORD", self.sessions.password.clone()),
                ("VCD_ORG", self.site.org.name.clone()),
                ("VCD_VDC", self.site.vdcs[0].name.clone()),
                ("VCD_AUTH_TYPE", "integrated".to_owned()),
            ],
            removed: &[
                "VCD_TOKEN",
                "VCD_API_TOKEN",
                "VCD_API_TOKEN_FILE",
                "VCD_SA_TOKEN_FILE",
                "VCD_SYS_ORG",
                "VCD_SAML_ADFS_RPT_ID",
                "VCD_SAML_ADFS_COOKIE",
            ],
            unexported: vec![
                ("VMUSTER_SIM_API_TOKEN", self.sessions.api_token.clone()),
                ("VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN", self.sessions.service_account_token.clone()),
                ("VMUSTER_SIM_SYSTEM_USER", model::SYSTEM_USER.to_owned()),
                ("VMUSTER_SIM_SYSTEM_PASSWORD", self.sessions.system_password.clone()),
            ],
        }
    }

    fn advance(&mut self, now: Seconds) {
        while let Some((task, end)) = self.jobs.queue.next_due(now) {
            self.finish(task, end);
        }
        self.now = now;
    }

    fn serve(&mut self, exchange: &mut Exchange) -> Response<String> {
        routes::serve(self, exchange)
    }

    fn tasks(&self) -> &TaskQueue {
        &self.jobs.queue
    }

    fn interrupt(&mut self, task: TaskNumber, status: TaskStatus) {
        self.abandon(task, status);
    }

    fn busy_until(&self) -> Seconds {
        self.inventory.addresses_known_by()
    }

    fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp) {
        self.site.improvise(wanted, made);
    }
}

impl Controls for Vcd {
    fn vms(&self) -> Vec<Value> {
        controls::vms(self)
    }

    fn groups(&self) -> Vec<Value> {
        controls::groups(self)
    }

    fn condition(&self) -> Value {
        condition::condition(self)
    }

    fn patch_vm(&mut self, name: &str, within: &Within, patch: &[u8]) -> ControlResult {
        controls::patch_vm(self, name, within, &parse_control(patch)?)
    }

    fn delete_vm(&mut self, name: &str, within: &Within) -> ControlResult {
        controls::delete_vm(self, name, within)
    }

    fn delete_group(&mut self, name: &str, within: &Within) -> ControlResult {
        controls::delete_group(self, name, within)
    }

    fn delete_disk(&mut self, name: &str, within: &Within) -> ControlResult {
        controls::delete_disk(self, name, within)
    }
}
