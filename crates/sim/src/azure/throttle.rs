//! The documented limits on requests: Resource Manager's, Microsoft.Network's and Microsoft.Compute's.

use std::collections::{HashMap, VecDeque};

use axum::http::StatusCode;

use super::http::{Call, Error, Result};
use crate::clock::{Seconds, float};

const NETWORK_WINDOW: Seconds = 300.0;

/// All principals together may send this many times what one may.
const PRINCIPALS: f64 = 15.0;

/// The kinds of request on VMs that Microsoft.Compute limits apart.
#[derive(Clone, Copy, Debug)]
pub(super) enum Policy {
    PutVM,
    UpdateVM,
    DeleteVM,
    LowCostGet,
    HighCostGet,
    GetOperation,
}

impl Policy {
    /// The size of a VM's bucket, and of the subscription's. A minute refills a third of each.
    fn sizes(self) -> (f64, f64) {
        match self {
            Self::PutVM | Self::UpdateVM | Self::DeleteVM => (12.0, 1500.0),
            Self::LowCostGet => (36.0, 24000.0),
            Self::HighCostGet => (f64::INFINITY, 900.0),
            Self::GetOperation => (45.0, 15000.0),
        }
    }
}

/// Held as what has been drawn, so that a new bucket is full.
#[derive(Default)]
struct Bucket {
    drawn: f64,
    as_of: Seconds,
}

pub(super) struct Throttle {
    /// What the size of every bucket is multiplied by.
    scale: f64,
    buckets: HashMap<String, Bucket>,
    /// When Microsoft.Network served its latest reads, and its latest writes.
    network: [VecDeque<Seconds>; 2],
}

impl Throttle {
    pub(super) fn new(scale: f64) -> Self {
        Self { scale, buckets: HashMap::new(), network: Default::default() }
    }

    /// Takes a token, and returns how many are left, or else how long to wait.
    fn draw(&mut self, name: String, size: f64, per_second: f64, now: Seconds) -> Result<f64, Seconds> {
        let size = (size * self.scale).max(1.0);
        let bucket = self.buckets.entry(name).or_default();
        *bucket = Bucket { drawn: (bucket.drawn - (now - bucket.as_of) * per_second).max(0.0), as_of: now };
        let lacking = bucket.drawn + 1.0 - size;
        if lacking > 1e-9 {
            return Err(lacking / per_second);
        }
        bucket.drawn += 1.0;
        Ok((size - bucket.drawn).max(0.0).floor())
    }

    pub(super) fn resource_manager(&mut self, call: &mut Call, now: Seconds) -> Result {
        let (kind, size, per_second) = match call.method {
            "GET" | "HEAD" => ("reads", 250.0, 25.0),
            "DELETE" => ("deletes", 200.0, 10.0),
            _ => ("writes", 200.0, 10.0),
        };
        for (scope, times) in [("", 1.0), ("global-", PRINCIPALS)] {
            let name = format!("x-ms-ratelimit-remaining-subscription-{scope}{kind}");
            let left = self.draw(name.clone(), size * times, per_second * times, now);
            call.remaining.push((name, left.unwrap_or_default().to_string()));
            left.map_err(|wait| {
                refusal("SubscriptionRequestsThrottled", &format!("Number of {kind} for the subscription"), wait)
            })?;
        }
        Ok(())
    }

    pub(super) fn network(&mut self, call: &Call, now: Seconds) -> Result {
        let is_write = call.method != "GET";
        let (served, limit) = (&mut self.network[usize::from(is_write)], if is_write { 1000.0 } else { 10000.0 });
        while served.pop_front_if(|at| *at + NETWORK_WINDOW <= now).is_some() {}
        if let Some(oldest) = served.front().filter(|_| float(served.len()) >= limit * self.scale) {
            let what = "Number of requests to Microsoft.Network in 5 minutes";
            return Err(refusal("TooManyRequests", what, oldest + NETWORK_WINDOW - now));
        }
        served.push_back(now);
        Ok(())
    }

    pub(super) fn compute(&mut self, call: &mut Call, policy: Policy, vm: &str, region: &str, now: Seconds) -> Result {
        let (own, shared) = policy.sizes();
        let mut counts = Vec::new();
        for (scope, owner, size) in [("Resource", vm, own), ("Subscription", region, shared)] {
            if size.is_finite() {
                let name = format!("Microsoft.Compute/{policy:?}{scope}");
                let left = self.draw(format!("{name} {owner}"), size, size / 180.0, now).map_err(|wait| {
                    refusal("OperationNotAllowed", "Number of requests to Microsoft.Compute", wait)
                        .detail("TooManyRequests", format_args!("The bucket {name} is empty."))
                })?;
                counts.push(format!("{name};{left}"));
            }
        }
        call.remaining.push(("x-ms-ratelimit-remaining-resource".into(), counts.join(",")));
        Ok(())
    }
}

fn refusal(code: &str, what: &str, wait: Seconds) -> Error {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a wait of some minutes at most")]
    let seconds = wait.ceil().max(1.0) as u64;
    let message = format!("{what} exceeded the limit. Please try again after {seconds} seconds.");
    Error { retry_after: Some(seconds), ..Error::new(StatusCode::TOO_MANY_REQUESTS, code, message) }
}
