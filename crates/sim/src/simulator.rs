//! Puts a cloud behind one lock, and gives each request its latency and its transport faults.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::http::{Method, Request, Response};
use tokio::sync::Semaphore;

use crate::clock::{Clock, Seconds};
use crate::cloud::{Cloud, Counters, Exchange};
use crate::faults::{Fault, Faults};
use crate::hold::Hold;
use crate::improvised::MadeUp;

pub(crate) struct Simulator {
    pub clock: Clock,
    pub hold: Hold,
    request_slots: Semaphore,
    request_duration: Seconds,
    /// Requests that have arrived and have no answer yet.
    in_flight: AtomicUsize,
    peak_in_flight: AtomicUsize,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub cloud: Box<dyn Cloud>,
    pub faults: Faults,
    pub counters: Counters,
    pub now: Seconds,
    /// From the arrival of the first request to the last answer.
    pub traffic: Option<Range<Seconds>>,
    /// The ids that a provider has found to be of no real cloud.
    pub marks: HashSet<String>,
    /// `None` in a strict simulator.
    pub rehearsal: Option<Rehearsed>,
}

/// What is kept only for `vmuster rehearse`.
#[derive(Default)]
pub(crate) struct Rehearsed {
    pub made_up: MadeUp,
    /// The times of requests, and of all else that is no task.
    pub busy: Vec<Range<Seconds>>,
}

impl Simulator {
    pub(crate) fn new(cloud: Box<dyn Cloud>, faults: Faults, clock: Clock) -> Self {
        let timing = cloud.request_timing();
        Self {
            clock,
            hold: Hold::default(),
            request_slots: Semaphore::new(timing.slots.unwrap_or(Semaphore::MAX_PERMITS)),
            request_duration: timing.duration,
            in_flight: AtomicUsize::new(0),
            peak_in_flight: AtomicUsize::new(0),
            state: Mutex::new(State {
                cloud,
                faults,
                counters: Counters::default(),
                marks: HashSet::new(),
                now: 0.0,
                traffic: None,
                rehearsal: None,
            }),
        }
    }

    /// The state as it is now, with every task ended that is due.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let now = self.clock.now();
        state.now = now;
        state.cloud.advance(now);
        let State { cloud, rehearsal, .. } = &mut *state;
        if let Some(rehearsal) = rehearsal.as_mut().filter(|_| cloud.busy_until() > now) {
            rehearsal.busy.push(now..cloud.busy_until());
        }
        state
    }

    pub(crate) fn peak_requests(&self) -> usize {
        self.peak_in_flight.load(Ordering::Relaxed)
    }

    /// Serves one request. `None` means that the reply is lost.
    pub(crate) async fn serve(&self, request: Request<Bytes>) -> Option<Response<String>> {
        let tasks = || self.state().cloud.tasks().all().len();
        if request.method() != Method::GET && self.hold.swallows(tasks).await {
            return None;
        }
        let response = self.serve_in_turn(request).await;
        self.hold.delay(tasks).await;
        response
    }

    async fn serve_in_turn(&self, mut request: Request<Bytes>) -> Option<Response<String>> {
        let arrived = self.clock.now();
        self.peak_in_flight.fetch_max(self.in_flight.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        let _slot = self.request_slots.acquire().await.ok()?;
        self.clock.sleep(self.request_duration).await;
        let (response, extra_time) = self.answer(&mut request, arrived);
        self.clock.sleep(extra_time).await;
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        response
    }

    fn answer(&self, request: &mut Request<Bytes>, arrived: Seconds) -> (Option<Response<String>>, Seconds) {
        let State { cloud, faults, counters, now, traffic, rehearsal, .. } = &mut *self.state();
        if let Some(rehearsal) = rehearsal {
            cloud.improvise_for(request, &mut rehearsal.made_up);
        }
        counters.requests += 1;
        let tasks_before = cloud.tasks().all().len();

        let mut exchange = Exchange { request, counters, faults, extra_time: 0.0 };
        let response = cloud.serve(&mut exchange);
        let lost = exchange.suffers(Fault::LostReply);

        let mut extra_time = exchange.extra_time;
        if self.clock.tasks_end_at_once() && cloud.tasks().all().len() > tasks_before {
            // Holding the answer back for these microseconds keeps the first poll from outrunning the task.
            extra_time += cloud.tasks().newest_ends_by() - *now;
        }
        if let Some(rehearsal) = rehearsal {
            rehearsal.busy.push(*now - self.request_duration..*now + extra_time);
        }
        let traffic = traffic.get_or_insert(arrived..arrived);
        traffic.end = traffic.end.max(*now + extra_time);
        ((!lost).then_some(response), extra_time)
    }
}
