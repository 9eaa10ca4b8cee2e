//! Azure Resource Manager, with one subscription.
//!
//! A resource is a JSON document in the `store`. A write is checked for its `shape`, then by the rules of its type in
//! `types`, and takes effect at once; what takes time is one of the `operations`, at whose end the resource is ready.
//! `http` picks the service by the first part of the path: `routes` for Resource Manager, `classic` for
//! Service Management, and otherwise `login`.

mod classic;
mod condition;
mod controls;
mod environment;
mod http;
mod id;
mod json;
mod login;
mod operations;
mod routes;
mod shape;
mod sizes;
mod store;
mod throttle;
mod timing;
mod types;
mod world;
mod writes;

use std::collections::{HashMap, HashSet, VecDeque};

use axum::body::Bytes;
use axum::http::{Request, Response};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use self::classic::Classic;
use self::id::Key;
use self::login::Credentials;
use self::operations::Operation;
use self::store::Store;
use self::throttle::Throttle;
use self::timing::Timing;
use self::types::PrivateAddresses;
use self::world::{Outside, World};
use crate::clock::{Clock, Seconds};
use crate::cloud::{Cloud, ControlResult, Controls, Exchange, RequestTiming, Within, parse_control};
use crate::environment::Environment;
use crate::faults::Fault;
use crate::ids::{Ids, random_hex};
use crate::improvised::{MadeUp, Wanted};
use crate::options::Options;
use crate::tasks::{TaskNumber, TaskQueue, TaskStatus};
use crate::world_file::{self, Mistake};

pub(crate) struct Azure {
    world: World,
    outside: Outside,
    timing: Timing,
    url: String,
    clock: Clock,
    now: Seconds,
    ids: Ids,
    credentials: Credentials,
    /// A token that exists from the start, for clients that are handed one.
    access_token: String,
    throttle: Throttle,
    store: Store,
    classic: Classic,
    resources_made: u64,
    private_addresses: PrivateAddresses,
    /// The NICs of VMs that could not be created, each with that VM and the end of its claim.
    reserved_nics: HashMap<Key, (Key, Seconds)>,
    /// The resources that were made up for a rehearsal.
    improvised: HashSet<Key>,
    queue: TaskQueue,
    /// Resource Manager's operations, by their tasks.
    operations: HashMap<TaskNumber, Operation>,
    /// The long parameter of every operation's URL.
    signature: String,
    log: VecDeque<Value>,
}

impl Azure {
    pub(crate) fn new(options: &Options, url: &str, seed: u64, clock: &Clock) -> anyhow::Result<Self> {
        let timing = Timing::named(&options.profile)?;
        let build = |world: &World| Self::in_world(world.clone(), timing.clone(), url.into(), seed, clock.clone());
        let Some(path) = &options.world else {
            return Ok(build(&World::default()).expect("the default world is sound"));
        };
        let mut checked = None;
        world_file::read(path, |world| build(world).map(|azure| checked = Some(azure)))?;
        Ok(checked.expect("the check built it"))
    }

    fn in_world(world: World, timing: Timing, url: String, seed: u64, clock: Clock) -> Result<Self, Mistake> {
        let world = world.completed()?;
        let mut credentials = Credentials::new();
        let mut azure = Self {
            access_token: credentials.issue(&url, true, clock.wall_time(0.0) + SignedDuration::from_hours(24)),
            throttle: Throttle::new(world.server.bucket_scale()),
            now: 0.0,
            ids: Ids::new(seed),
            store: Store::default(),
            outside: Outside::of(&world)?,
            classic: Classic::new(world.classic.clone()),
            resources_made: 0,
            private_addresses: PrivateAddresses::default(),
            reserved_nics: HashMap::new(),
            improvised: HashSet::new(),
            queue: TaskQueue::unlimited(),
            operations: HashMap::new(),
            signature: random_hex().repeat(90),
            log: VecDeque::new(),
            credentials,
            world,
            timing,
            url,
            clock,
        };
        world::populate(&mut azure)?;
        Ok(azure)
    }

    fn host(&self) -> &str {
        self.url.trim_start_matches("https://")
    }

    fn wall_time(&self) -> Timestamp {
        self.clock.wall_time(self.now)
    }

    /// Such as `2020-10-13T09:32:16.1932142+00:00`.
    fn date(&self, moment: Seconds) -> String {
        format!("{:.7}", self.clock.wall_time(moment)).replace('Z', "+00:00")
    }
}

impl Cloud for Azure {
    fn title(&self) -> String {
        "Azure".into()
    }

    fn request_timing(&self) -> RequestTiming {
        RequestTiming { slots: None, duration: self.timing.request }
    }

    fn environment(&self) -> Environment {
        environment::environment(self)
    }

    fn asks_for_certificate(&self) -> bool {
        true
    }

    fn check_fault(&self, fault: Fault) -> Result<(), String> {
        if fault == Fault::IgnoreInline { Err("Azure has no fault ignore-inline".into()) } else { Ok(()) }
    }

    fn advance(&mut self, now: Seconds) {
        while let Some((task, end)) = self.queue.next_due(now) {
            self.now = end;
            if !classic::end(self, task, TaskStatus::Success) {
                self.complete(task);
            }
        }
        self.now = now;
    }

    fn serve(&mut self, exchange: &mut Exchange) -> Response<String> {
        http::serve(self, exchange)
    }

    fn tasks(&self) -> &TaskQueue {
        &self.queue
    }

    fn interrupt(&mut self, task: TaskNumber, status: TaskStatus) {
        if !classic::end(self, task, status) {
            self.abort(task, status);
        }
    }

    fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp) {
        if let Some(id) = wanted.id.as_deref().and_then(id::Id::parse) {
            self.improvise_resource(&id, made);
        }
        self.classic.improvise(wanted, made);
    }

    fn improvise_for(&mut self, request: &mut Request<Bytes>, made: &mut MadeUp) {
        if classic::is_for(request.uri().path()) {
            self.classic.improvise_for(request.body(), made);
        } else {
            self.improvise_for_request(request, made);
        }
    }
}

impl Controls for Azure {
    fn vms(&self) -> Vec<Value> {
        controls::vms(self).into_iter().chain(self.classic.vms()).collect()
    }

    fn groups(&self) -> Vec<Value> {
        controls::groups(self).into_iter().chain(self.classic.groups()).collect()
    }

    fn condition(&self) -> Value {
        let mut condition = condition::condition(self);
        if let Some(classic) = self.classic.condition() {
            condition["classic"] = classic;
        }
        condition
    }

    fn patch_vm(&mut self, name: &str, within: &Within, patch: &[u8]) -> ControlResult {
        let classic = self.classic.patch_vm(name, within, patch);
        classic.unwrap_or_else(|| controls::patch_vm(self, name, within, &parse_control(patch)?))
    }

    fn delete_vm(&mut self, name: &str, within: &Within) -> ControlResult {
        self.classic.delete_vm(name, within).unwrap_or_else(|| controls::delete(self, id::Kind::Vm, name, within))
    }

    fn delete_group(&mut self, name: &str, within: &Within) -> ControlResult {
        self.classic.delete_group(name).unwrap_or_else(|| controls::delete(self, id::Kind::Group, name, within))
    }

    fn delete_disk(&mut self, name: &str, within: &Within) -> ControlResult {
        controls::delete(self, id::Kind::Disk, name, within)
    }

    fn control(&mut self, method: &str, path: &[&str], body: &[u8]) -> Option<ControlResult<Value>> {
        controls::own(self, method, path, body)
    }
}
