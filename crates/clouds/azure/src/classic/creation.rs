//! Creates that survive a lost reply or a kill, and never take over what only has the same name.
//!
//! The proof is a nonce: in an extended property of a service, and in the name of a role's blob. A network has no place
//! for one, so its proof is that the name was free and that it is just what was sent.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;
use vmuster_runtime::lock;

use super::Client;
use super::api::Request;
use crate::Error;

#[derive(Clone, Copy, Debug)]
pub enum Thing<'a> {
    Service(&'a str),
    Role { service: &'a str, name: &'a str },
    Network(&'a str),
}

impl Thing<'_> {
    /// Its name in the journal and in errors.
    fn key(self) -> String {
        match self {
            Self::Service(name) => format!("the hosted service {name}"),
            Self::Role { service, name } => format!("the instance {name} in the hosted service {service}"),
            Self::Network(name) => format!("the virtual network {name}"),
        }
        .to_lowercase()
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    proof: String,
    /// Sixteen salted bits of what was asked for: enough to notice a change, and too few to reveal a password.
    wish: [u8; 2],
}

impl Evidence {
    fn new(proof: String, wish: &str) -> Self {
        let hash = Sha256::new_with_prefix(&proof).chain_update(wish).finalize();
        Self { proof, wish: [hash[0], hash[1]] }
    }
}

impl Client {
    /// `wish` is all that was asked for. `request` takes the proof, and runs only while the thing is absent. If it
    /// finds that the thing has just appeared, it says that it exists, and the proof is looked for again.
    pub(super) async fn create<F>(
        &self,
        thing: Thing<'_>,
        wish: &str,
        request: impl Fn(String) -> F,
    ) -> Result<(), Error>
    where
        F: Future<Output = Result<Request, Error>>,
    {
        let _turn = self.turn(thing).await;
        let (key, found) = (thing.key(), self.marks(thing).await?);
        let mut claim = self.journal.claim(key.clone(), None::<Evidence>).await?;
        let evidence = match (found, claim.evidence.take(), thing) {
            (Some(marks), Some(earlier), _) if marks.contains(&earlier.proof) => earlier,
            (Some(_), ..) => {
                claim.abandon().await;
                return Err(Error::Exists(key));
            }
            (None, _, Thing::Network(_)) => Evidence::new(wish.into(), wish),
            // The request of an interrupted run may yet take effect.
            (None, Some(earlier), _) => Evidence::new(earlier.proof, wish),
            (None, None, _) => Evidence::new(Uuid::new_v4().simple().to_string(), wish),
        };
        (claim.id, claim.evidence) = (Some(key.clone()), Some(evidence.clone()));
        claim.save().await?;
        lock(&self.attempts).insert(key.clone(), evidence.proof.clone());
        if Evidence::new(evidence.proof.clone(), wish).wish != evidence.wish {
            return Err(Error::invalid("an interrupted run made it with other arguments"));
        }
        let next = || async {
            if let Thing::Role { service, .. } = thing {
                self.at_rest(service).await?;
            }
            loop {
                return match self.marks(thing).await? {
                    None => match request(evidence.proof.clone()).await {
                        Err(Error::Exists(_)) => continue,
                        request => request.map(Some),
                    },
                    Some(marks) if marks.contains(&evidence.proof) => Ok(None),
                    Some(_) => Err(Error::Exists(key.clone())),
                };
            }
        };
        self.api.change(next).await?;
        self.journal.deliver(key);
        Ok(())
    }

    /// The text in which the proof would be, if the thing exists.
    async fn marks(&self, thing: Thing<'_>) -> Result<Option<String>, Error> {
        Ok(match thing {
            Thing::Service(name) => self.service(name).await?.map(|service| service.nonce),
            Thing::Role { service, name } => self.role(service, name).await?.map(|role| role.marks),
            Thing::Network(name) => self.site(name).await?.map(|network| network.fingerprint()),
        })
    }

    /// Whether a create by this process left the thing, however it ended. If so, the caller now tracks it. Whatever
    /// cannot be found out stays in the journal for the next run.
    pub async fn remains(&self, thing: Thing<'_>) -> bool {
        let Some(proof) = lock(&self.attempts).remove(&thing.key()) else { return false };
        let Ok(marks) = self.marks(thing).await else { return false };
        let is_left = marks.is_some_and(|marks| marks.contains(&proof));
        if is_left {
            self.journal.deliver(thing.key());
        }
        is_left
    }

    /// Forgets its create. Call it when the stored state is seen to hold it.
    pub async fn settle(&self, thing: Thing<'_>) {
        self.journal.settle(thing.key()).await;
    }
}
