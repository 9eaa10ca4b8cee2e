//! Our copy of Azure's request budgets, so that we wait before it has to refuse.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use tokio::time::Instant;
use vmuster_runtime::http::Reply;
use vmuster_runtime::{Pace, lock};

use super::{Purpose, Request};
use crate::Kind;
use crate::id::NETWORK;

/// A documented limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Limit {
    name: &'static str,
    size: u32,
    refill: Refill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Refill {
    PerMinute(u32),
    /// As `PerMinute`, and replies say how much is left.
    Reported(u32),
    /// Each token comes back this long after it was spent.
    After(Duration),
}

const FIVE_MINUTES: Refill = Refill::After(Duration::from_mins(5));
const READS: Limit = Limit { name: "reads", size: 250, refill: Refill::Reported(1500) };
const WRITES: Limit = Limit { name: "writes", size: 200, refill: Refill::Reported(600) };
const DELETES: Limit = Limit { name: "deletes", size: 200, refill: Refill::Reported(600) };
const NETWORK_READS: Limit = Limit { name: "network reads", size: 10_000, refill: FIVE_MINUTES };
const NETWORK_WRITES: Limit = Limit { name: "network writes", size: 1000, refill: FIVE_MINUTES };
const VM_LISTS: Limit = Limit { name: "VM lists", size: 900, refill: Refill::PerMinute(300) };
/// Each of these has a limit for one VM and one for the subscription.
const VM_READS: [Limit; 2] = compute("VM reads", 36, 24_000);
const VM_POLLS: [Limit; 2] = compute("VM polls", 45, 15_000);
const VM_WRITES: [Limit; 2] = compute("VM writes", 12, 1500);
const VM_DELETES: [Limit; 2] = compute("VM deletes", 12, 1500);

/// What is left unspent of a reported budget, for the next process, which starts before it has seen a reply.
const RESERVE: f64 = 15.0;
const BLIND_START: f64 = 10.0;

const fn compute(name: &'static str, each: u32, all: u32) -> [Limit; 2] {
    [
        Limit { name, size: each, refill: Refill::PerMinute(each / 3) },
        Limit { name, size: all, refill: Refill::PerMinute(all / 3) },
    ]
}

/// The limits that a request counts against, narrowest first, each with its scope.
fn limits(request: &Request) -> Vec<(String, Limit)> {
    let is_read = request.method == Method::GET;
    let mut limits = Vec::new();
    let subscription = request.about.subscription().to_lowercase();
    let general = match request.method {
        Method::GET => READS,
        Method::DELETE => DELETES,
        _ => WRITES,
    };
    match (request.kind, request.purpose) {
        (Kind::Vm, Purpose::List) => limits.push((subscription.clone(), VM_LISTS)),
        (Kind::Vm, purpose) => {
            let [each, all] = match purpose {
                Purpose::Poll => VM_POLLS,
                _ if is_read => VM_READS,
                _ if general == DELETES || request.url.path().ends_with("/deallocate") => VM_DELETES,
                _ => VM_WRITES,
            };
            limits.extend([(request.about.key(), each), (subscription.clone(), all)]);
        }
        (kind, _) if kind.namespace() == NETWORK => {
            limits.push((subscription.clone(), if is_read { NETWORK_READS } else { NETWORK_WRITES }));
        }
        _ => {}
    }
    limits.push((subscription, general));
    limits
}

#[derive(Debug)]
pub(super) struct Throttle {
    pace: Pace,
    buckets: Mutex<HashMap<(String, Limit), Arc<Bucket>>>,
}

#[derive(Debug)]
struct Bucket {
    limit: Limit,
    /// Callers wait here in order.
    line: tokio::sync::Mutex<()>,
    level: Mutex<Level>,
}

#[derive(Debug)]
struct Level {
    tokens: f64,
    at: Instant,
    spent: VecDeque<Instant>,
    sent: u32,
    answered: u32,
    is_blind: bool,
}

/// The right to send one request.
pub(super) struct Ticket {
    bucket: Arc<Bucket>,
    /// How many requests had been answered when it was issued. Azure may have counted any other after this one.
    answered: u32,
}

impl Throttle {
    pub(super) fn new(pace: Pace) -> Self {
        Self { pace, buckets: Mutex::default() }
    }

    pub(super) async fn admit(&self, request: &Request) -> Ticket {
        let mut last = None;
        for (scope, limit) in limits(request) {
            let bucket = lock(&self.buckets).entry((scope, limit)).or_insert_with(|| Bucket::new(limit)).clone();
            bucket.take(self.pace).await;
            last = Some(bucket);
        }
        let bucket = last.expect("every request counts against the subscription");
        let answered = lock(&bucket.level).answered;
        Ticket { bucket, answered }
    }
}

impl Bucket {
    fn new(limit: Limit) -> Arc<Self> {
        let is_blind = matches!(limit.refill, Refill::Reported(_));
        let tokens = if is_blind { BLIND_START } else { Self::capacity(limit) };
        let level = Level { tokens, at: Instant::now(), spent: VecDeque::new(), sent: 0, answered: 0, is_blind };
        Arc::new(Self { limit, line: tokio::sync::Mutex::default(), level: Mutex::new(level) })
    }

    /// A little under the limit, as requests do not arrive as evenly as they leave.
    fn capacity(limit: Limit) -> f64 {
        let size = f64::from(limit.size);
        if matches!(limit.refill, Refill::Reported(_)) { size - RESERVE } else { size - (size / 100.0).ceil() }
    }

    async fn take(&self, pace: Pace) {
        // A reply may raise the level at any time.
        const LOOK_AGAIN: Duration = Duration::from_millis(250);
        let _first = self.line.lock().await;
        while let Err(wait) = self.try_take(pace) {
            pace.sleep(wait.min(LOOK_AGAIN)).await;
        }
    }

    /// Takes a token, or says in how much cloud time there will be one.
    fn try_take(&self, pace: Pace) -> Result<(), Duration> {
        let mut level = lock(&self.level);
        let now = Instant::now();
        let elapsed = pace.cloud_time(now - std::mem::replace(&mut level.at, now));
        match self.limit.refill {
            Refill::PerMinute(rate) | Refill::Reported(rate) => {
                let rate = f64::from(rate) / 60.0;
                let ceiling = Self::capacity(self.limit).max(level.tokens);
                level.tokens = (level.tokens + rate * elapsed.as_secs_f64()).min(ceiling);
                if level.tokens < 1.0 {
                    return Err(Duration::from_secs_f64((1.0 - level.tokens) / rate));
                }
            }
            Refill::After(window) => {
                while level.spent.pop_front_if(|spent| pace.cloud_time(now - *spent) > window).is_some() {
                    level.tokens += 1.0;
                }
                if level.tokens < 1.0 {
                    return Err(window);
                }
                level.spent.push_back(now);
            }
        }
        level.tokens -= 1.0;
        level.sent += 1;
        Ok(())
    }
}

impl Ticket {
    /// Corrects the level by Azure's own count, which includes what other processes have spent.
    pub(super) fn observe(&self, reply: &Reply) {
        let name = self.bucket.limit.name;
        let left = |scope| {
            let count = reply.header(&format!("x-ms-ratelimit-remaining-subscription-{scope}{name}"))?;
            count.parse::<u32>().ok().map(f64::from)
        };
        let mut level = lock(&self.bucket.level);
        let uncounted = f64::from(level.sent - self.answered - 1);
        let before = level.tokens;
        if let Some(left) = left("") {
            // Azure has counted anything from none to all of the requests that overlapped this one.
            level.tokens = before.clamp(left - RESERVE - uncounted, left - RESERVE);
            level.is_blind = false;
        } else if reply.status.is_success() && std::mem::take(&mut level.is_blind) {
            level.tokens = Bucket::capacity(self.bucket.limit) - f64::from(level.sent);
        }
        level.tokens = left("global-").map_or(level.tokens, |left| level.tokens.min(left - RESERVE));
        if level.tokens.total_cmp(&before).is_ne() {
            level.at = Instant::now();
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock(&self.bucket.level).answered += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ResourceId;

    fn request(method: Method, kind: Kind, purpose: Purpose) -> Request {
        let about = ResourceId::new(kind, "s", &["g", "n"]).unwrap();
        let url = "https://arm.test/".parse().unwrap();
        Request { method, url, body: None, etag: None, is_repeatable: true, about, kind, purpose }
    }

    /// Sends `count` requests at once to a server that has `left` tokens, and returns the seconds that they took.
    async fn flood(
        request: &Request,
        count: u32,
        [left, size, per_second]: [f64; 3],
        header: Option<&'static str>,
    ) -> f64 {
        let (throttle, start) = (Arc::new(Throttle::new(Pace::REAL)), Instant::now());
        let server = Arc::new(Mutex::new((left, start)));
        let mut senders = tokio::task::JoinSet::new();
        for number in 0..count {
            let (throttle, server, request) = (throttle.clone(), server.clone(), request.clone());
            senders.spawn(async move {
                let ticket = throttle.admit(&request).await;
                tokio::time::sleep(Duration::from_millis((number * 37 % 90).into())).await;
                let left = {
                    let (left, at) = &mut *lock(&server);
                    *left = (*left + std::mem::replace(at, Instant::now()).elapsed().as_secs_f64() * per_second)
                        .min(size)
                        - 1.0;
                    assert!(*left >= 0.0, "request {number} was throttled");
                    left.floor()
                };
                tokio::time::sleep(Duration::from_millis((number * 53 % 90).into())).await;
                let mut reply = Reply { status: reqwest::StatusCode::OK, headers: <_>::default(), body: Vec::new() };
                reply.headers.extend(
                    header.map(|name| {
                        (reqwest::header::HeaderName::from_static(name), left.to_string().parse().unwrap())
                    }),
                );
                ticket.observe(&reply);
            });
        }
        senders.join_all().await;
        start.elapsed().as_secs_f64()
    }

    #[tokio::test(start_paused = true)]
    async fn a_flood_is_never_refused_and_wastes_little_time() {
        let read = request(Method::GET, Kind::Disk, Purpose::Resource);
        let header = Some("x-ms-ratelimit-remaining-subscription-reads");
        for (left, header) in [(250.0, header), (250.0, None), (15.0, header)] {
            let seconds = flood(&read, 1000, [left, 250.0, 25.0], header).await;
            assert!(seconds < (1000.0 - left) / 25.0 + 2.0, "{seconds} s from {left}");
        }
        assert!(flood(&read, 1000, [3750.0, 3750.0, 375.0], header).await < 2.0, "a larger budget is used");
    }

    #[tokio::test(start_paused = true)]
    async fn the_narrower_limits_hold_too() {
        flood(&request(Method::GET, Kind::Vm, Purpose::Poll), 100, [45.0, 45.0, 0.25], None).await;
        let writes = request(Method::PUT, Kind::Nic, Purpose::Resource);
        assert!((300.0..310.0).contains(&flood(&writes, 1001, [200.0, 200.0, 10.0], None).await));
    }
}
