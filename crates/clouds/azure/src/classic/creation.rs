//! Creates that survive a lost reply or a kill, and never take over what only has the same name.
//!
//! The proof is a nonce: in an extended property of a service, and in the name of a role's blob. A network has no place
//! for one, nor has a role whose blob Azure names. Their proof is that the name was free and that they are what was sent.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;
use vmuster_runtime::journal::{Label, Leftover, Trace};
use vmuster_runtime::lock;

use super::Client;
use super::api::Request;
use crate::Error;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Thing {
    Service(String),
    Role { service: String, name: String },
    Network(String),
}

impl Thing {
    pub fn role(service: &str, name: &str) -> Self {
        Self::Role { service: service.into(), name: name.into() }
    }

    /// What a leftover is, if it is of this API.
    pub fn of(leftover: &Leftover) -> Option<Self> {
        Self::deserialize(&leftover.label.place).ok()
    }

    /// Its name in the journal and in errors.
    fn key(&self) -> String {
        match self {
            Self::Service(name) => format!("the hosted service {name}"),
            Self::Role { service, name } => format!("the instance {name} in the hosted service {service}"),
            Self::Network(name) => format!("the virtual network {name}"),
        }
        .to_lowercase()
    }
}

/// Something to make.
pub(super) struct Wish {
    pub thing: Thing,
    /// All that was asked for.
    pub arguments: String,
    /// Its proof, if it has no place for a nonce.
    pub fingerprint: Option<String>,
}

/// The creates that one caller began. They are its own, even if another caller asks for the same name.
#[derive(Default)]
pub struct Attempts {
    /// With its proof.
    latest: Mutex<Option<(Thing, String)>>,
    has_made: AtomicBool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    proof: String,
    /// Sixteen salted bits of what was asked for: enough to notice a change, and too few to reveal a password.
    wish: [u8; 2],
}

impl Evidence {
    fn new(proof: String, arguments: &str) -> Self {
        let hash = Sha256::new_with_prefix(&proof).chain_update(arguments).finalize();
        Self { proof, wish: [hash[0], hash[1]] }
    }
}

impl Client {
    /// `request` takes the proof, and runs only while the thing is absent. If it finds that the thing has just
    /// appeared, it says that it exists, and the proof is looked for again.
    pub(super) async fn create<F>(
        &self,
        Wish { thing, arguments, fingerprint }: Wish,
        attempts: &Attempts,
        request: impl Fn(String) -> F,
    ) -> Result<(), Error>
    where
        F: Future<Output = Result<Request, Error>>,
    {
        let _turn = self.turn(&thing).await;
        let (key, found) = (thing.key(), self.marks(&thing).await?);
        let label = Label { cloud: crate::CLOUD.into(), text: key.clone(), place: serde_json::json!(thing) };
        let mut claim = self.journal.labelled(label).claim(key.clone(), None::<Evidence>).await?;
        let evidence = match (found, claim.evidence.take()) {
            (Some(marks), Some(earlier)) if marks.contains(&earlier.proof) => earlier,
            (Some(_), _) => {
                claim.abandon().await;
                return Err(Error::Exists(key));
            }
            // The request of an interrupted run may yet take effect, so its nonce is kept.
            (None, earlier) => {
                let nonce = earlier.map(|earlier| earlier.proof).filter(|proof| Uuid::try_parse(proof).is_ok());
                let proof = fingerprint.or(nonce).unwrap_or_else(|| Uuid::new_v4().simple().to_string());
                Evidence::new(proof, &arguments)
            }
        };
        (claim.id, claim.evidence) = (Some(key.clone()), Some(evidence.clone()));
        claim.save().await?;
        *lock(&attempts.latest) = Some((thing.clone(), evidence.proof.clone()));
        if Evidence::new(evidence.proof.clone(), &arguments).wish != evidence.wish {
            return Err(Error::invalid("an interrupted run made it with other arguments"));
        }
        let next = || async {
            if let Thing::Role { service, .. } = &thing {
                self.at_rest(service).await?;
            }
            loop {
                return match self.marks(&thing).await? {
                    None => match request(evidence.proof.clone()).await {
                        Err(Error::Exists(_)) => continue,
                        request => request.map(Some),
                    },
                    Some(marks) if marks.contains(&evidence.proof) => Ok(None),
                    Some(_) => Err(Error::Exists(key.clone())),
                };
            }
        };
        let outcome = self.api.change(next).await;
        match &outcome {
            Ok(()) => {
                attempts.has_made.store(true, Ordering::Relaxed);
                self.journal.deliver(key);
            }
            // Nothing is under way, and an entry that stayed could pass for proof of what someone else makes later.
            Err(Error::Invalid { .. } | Error::Failed(_) | Error::Refused { status: 400, .. })
                if matches!(self.marks(&thing).await, Ok(None)) =>
            {
                claim.abandon().await;
            }
            Err(_) => {}
        }
        outcome
    }

    /// The text in which the proof would be, if the thing exists.
    async fn marks(&self, thing: &Thing) -> Result<Option<String>, Error> {
        Ok(match thing {
            Thing::Service(name) => self.service(name).await?.map(|service| service.nonce),
            Thing::Role { service, name } => self.role(service, name).await?.map(|role| role.marks()),
            Thing::Network(name) => self.site(name).await?.map(|network| network.fingerprint()),
        })
    }

    /// Whether these creates left anything, however they ended. If so, the caller now tracks it. Whatever cannot be
    /// found out stays in the journal for the next run.
    pub async fn remains(&self, attempts: &Attempts) -> bool {
        if attempts.has_made.load(Ordering::Relaxed) {
            return true;
        }
        let Some((thing, proof)) = lock(&attempts.latest).take() else { return false };
        let is_left = matches!(self.marks(&thing).await, Ok(Some(marks)) if marks.contains(&proof));
        if is_left {
            self.journal.deliver(thing.key());
        }
        is_left
    }

    /// A sentence for the user about what an ended run made, if it is there.
    pub async fn trace(&self, leftover: &Leftover) -> Result<Option<String>, Error> {
        let Some(thing) = self.journal.place_of::<Thing>(leftover) else { return Ok(None) };
        let found = self.marks(&thing).await?.zip(leftover.evidence::<Evidence>());
        let is_ours = found.is_some_and(|(marks, evidence)| marks.contains(&evidence.proof));
        let trace = if is_ours { Trace::Proven(thing.key()) } else { Trace::Nothing };
        self.journal.conclude(leftover, &trace).await;
        Ok(is_ours.then(|| leftover.sentence(&trace, "")))
    }

    /// Forgets its create. Call it when the stored state is seen to hold it.
    pub async fn settle(&self, thing: &Thing) {
        self.journal.settle(thing.key()).await;
    }
}
