//! vRealize Automation 7 and 8, each with one tenant.
//!
//! Both generations share a `model` and a `workflow`, in which a request passes intake and approval
//! and then runs as a task whose `effects` come at its end. `v7` and `v8` are the two APIs to it.

mod collection;
mod controls;
mod day_two;
mod effects;
mod http;
mod model;
mod resource;
mod timing;
mod tokens;
mod v7;
mod v8;
mod workflow;
mod world;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::http::Response;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

use self::model::{Deployment, End, Request, RequestNumber, Source, Stage};
use self::timing::Timing;
use self::tokens::Tokens;
use self::world::{Item, Rule, Version7, Version8, World};
use crate::addresses::AddressSpace;
use crate::clock::{Clock, Seconds};
use crate::cloud::{Cloud, Exchange, RequestTiming};
use crate::environment::Environment;
use crate::faults::Fault;
use crate::ids::Ids;
use crate::improvised::{MadeUp, Wanted};
use crate::options::Options;
use crate::tasks::{TaskNumber, TaskQueue, TaskStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    Seven,
    Eight,
}

pub(crate) struct Vra {
    generation: Generation,
    world: World,
    timing: Timing,
    url: String,
    /// What ids follow from that differ between servers.
    installation: Uuid,
    clock: Clock,
    now: Seconds,
    ids: Ids,
    tokens: Tokens,
    /// A token that exists from the start, for clients that are handed one.
    access_token: String,
    addresses: AddressSpace,
    machines_made: u32,
    nics_made: u32,
    /// Oldest first.
    deployments: IndexMap<Uuid, Deployment>,
    requests: IndexMap<Uuid, Request>,
    queue: TaskQueue,
    /// When requests leave intake or get their approver's answer, soonest first.
    alarms: VecDeque<(Seconds, RequestNumber)>,
    collection_at: Option<Seconds>,
}

impl Vra {
    pub(crate) fn new(
        generation: Generation,
        options: &Options,
        url: String,
        seed: u64,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        let timing = Timing::named(&options.profile, generation)?;
        let world = World::load(options.world.as_deref(), generation)?;
        let idle_limit = match generation {
            Generation::Seven => Duration::MAX,
            Generation::Eight => Duration::from_secs(world.eight.token_idle_seconds.get().into()),
        };
        let lifetime = Duration::from_secs_f64(*world.server.token_seconds.as_ref());
        let mut tokens = Tokens::new(lifetime, idle_limit, clock.clone());
        let mut ids = Ids::new(seed);
        let mut vra = Self {
            installation: ids.fresh(),
            access_token: tokens.issue(),
            addresses: AddressSpace::new(&world.subnet),
            now: 0.0,
            machines_made: 0,
            nics_made: 0,
            deployments: IndexMap::new(),
            requests: IndexMap::new(),
            queue: TaskQueue::unlimited(),
            alarms: VecDeque::new(),
            collection_at: None,
            generation,
            world,
            timing,
            url,
            clock,
            ids,
            tokens,
        };
        vra.add_other_deployments();
        Ok(vra)
    }

    fn add_other_deployments(&mut self) {
        let shape = Source::catalog(&Arc::new(Item::named("other".into())), None).into_default_shape();
        for number in 1..=self.world.other_deployments {
            let draft = self.draft(format!("other-{number}"), self.world.groups[0].clone(), shape.clone());
            let owner = self.world.users.last().expect("a world has a user").clone();
            let order = self.admit(Deployment { owner, listed: true, ..draft });
            let request = self.record(order, Rule::default());
            self.carry_out(request, false).expect("a machine without a NIC needs no address");
            self.enter(request, Stage::Ended(End::Successful));
        }
    }

    fn wall_time(&self) -> Timestamp {
        self.clock.wall_time(self.now)
    }

    fn in_days(&self, days: u32) -> Timestamp {
        self.wall_time() + SignedDuration::from_hours(i64::from(days) * 24)
    }

    /// The deployments that clients can see, oldest first.
    fn listed(&self) -> impl Iterator<Item = &Deployment> {
        self.deployments.values().filter(|deployment| deployment.listed)
    }
}

impl Cloud for Vra {
    fn title(&self) -> String {
        match (self.generation, self.world.seven.version, self.world.eight.version) {
            (Generation::Seven, Version7::Four, _) => "vRealize Automation 7.4",
            (Generation::Seven, Version7::Six, _) => "vRealize Automation 7.6",
            (Generation::Eight, _, Version8::Eight) => "vRealize Automation 8",
            (Generation::Eight, _, Version8::Nine) => "VCF Automation 9",
        }
        .into()
    }

    fn request_timing(&self) -> RequestTiming {
        RequestTiming { slots: None, duration: self.timing.request }
    }

    fn environment(&self) -> Environment {
        match self.generation {
            Generation::Seven => v7::environment(self),
            Generation::Eight => v8::environment(self),
        }
    }

    fn check_fault(&self, fault: Fault) -> Result<(), String> {
        match fault {
            Fault::IgnoreInline => Err("the fault ignore-inline is only for vcd".into()),
            _ => Ok(()),
        }
    }

    fn advance(&mut self, now: Seconds) {
        self.run_until(now);
    }

    fn serve(&mut self, exchange: &mut Exchange) -> Response<String> {
        let response = http::serve(self, exchange);
        // A request that was just submitted starts now, unless something holds it up.
        self.run_until(self.now);
        response
    }

    fn tasks(&self) -> &TaskQueue {
        &self.queue
    }

    fn interrupt(&mut self, task: TaskNumber, status: TaskStatus) {
        self.abort(self.request_of(task), status);
    }

    fn busy_until(&self) -> Seconds {
        self.alarms.back().map_or(0.0, |&(at, _)| at).max(self.collection_at.unwrap_or_default())
    }

    fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp) {
        self.world.improvise(self.generation, wanted, made);
    }
}
