//! Making a disk once, although the server would take any number of one name.

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::model::Entity;
use super::{DiskWish, IndependentDisk, missing, requests};
use crate::ops::{Part, record};
use crate::{Client, DiskId, Error, Failure, Outcome, Result, Status, VappName};

const PART: Part<'_> = Part::InVdc("an independent disk");

/// A request that was sent just after the server showed the name to be free, and may have made a disk.
#[derive(Clone, Serialize, Deserialize)]
struct Attempt {
    nonce: String,
    size_mb: i64,
    description: String,
}

impl Attempt {
    /// Where the server does not show the nonce, the proof is an unused disk of our user with exactly what we asked for.
    fn explains(&self, disk: &IndependentDisk, user: &str) -> bool {
        if !disk.operation_key.is_empty() {
            return disk.operation_key == self.nonce;
        }
        (disk.size_mb, &disk.description) == (self.size_mb, &self.description)
            && disk.vms.is_empty()
            && disk.owner.eq_ignore_ascii_case(user)
    }
}

impl Client {
    /// Creates a disk, or finishes the one that an earlier run began. A name that the VDC already has is refused.
    pub async fn create_disk(&self, place: &VappName, wish: &DiskWish) -> Outcome<IndependentDisk> {
        self.vdc_id(place).await?;
        let mut claim = self.claim(place, PART, None::<Attempt>).await?;
        let mut second_chance = true;
        loop {
            let (id, made) = match self.make_disk(place, wish, &mut claim).await {
                Ok(made) => made,
                Err(error) => {
                    if claim.id.is_none() && claim.evidence.is_none() {
                        claim.abandon().await;
                    }
                    return Err(error.into());
                }
            };
            let disk = self.settled_disk(place, id).await?;
            let error = match (made, &disk) {
                (Err(error), _) if !error.is_transient() => error,
                (_, Some(disk)) if disk.status != Status::FAILED_CREATION => {
                    return match wish.fixed_difference(disk) {
                        Some(what) => Err(Failure::leaving(Error::NotApplied(what.into()), Some(disk.clone()))),
                        None => self.fulfil_disk(place, disk.clone(), wish).await,
                    };
                }
                _ => Error::Stuck(format!("Cloud Director could not create disk {:?}", place.name)),
            };
            if disk.is_some() && self.delete_disk(place, id).await.is_err() {
                return Err(Failure::leaving(error, disk));
            }
            if !(error.may_pass() && std::mem::take(&mut second_chance)) {
                claim.abandon().await;
                return Err(error.into());
            }
            (claim.id, claim.evidence) = (None, None);
        }
    }

    /// Finds or makes the disk of `claim`. The inner result is that of its task, where we sent it and could follow it.
    async fn make_disk(
        &self,
        place: &VappName,
        wish: &DiskWish,
        claim: &mut Claim<Option<Attempt>>,
    ) -> Result<(DiskId, Result<()>)> {
        let api = &self.0.api;
        let (vdc, profile) = (self.vdc_id(place).await?, self.disk_profile(place, wish).await?);
        let mut backoff = api.backoff();
        let _room = api.room_for_task().await;
        loop {
            if let Some(id) = self.disk_made_by(place, claim).await? {
                record(claim, id).await;
                return Ok((id, Ok(())));
            }
            // A repeat carries the same nonce, which tells the server that it is one.
            let was_answered = claim.id.take().is_some();
            let earlier = claim.evidence.take().filter(|_| !was_answered);
            let nonce = earlier.as_ref().map_or_else(|| Uuid::new_v4().to_string(), |attempt| attempt.nonce.clone());
            let request = requests::create(vdc, &place.name, wish, profile.as_deref(), &nonce);
            claim.evidence = Some(Attempt { nonce, size_mb: wish.size_mb, description: wish.description.clone() });
            claim.save().await?;
            match api.start::<Entity>(&request).await {
                Ok(Entity { disk, .. }) => {
                    record(claim, disk.id).await;
                    let Some(task) = disk.active_tasks.into_iter().next() else { return Ok((disk.id, Ok(()))) };
                    return Ok((disk.id, api.finish(task).await));
                }
                Err(error) if error.is_transient() => backoff.pause_or(error).await?,
                Err(error) => {
                    claim.evidence = earlier;
                    claim.save().await?;
                    return Err(error);
                }
            }
        }
    }

    /// `None` if the name is free.
    async fn disk_made_by(&self, place: &VappName, claim: &Claim<Option<Attempt>>) -> Result<Option<DiskId>> {
        let namesakes = self.list_disks(place).await?;
        for id in namesakes.iter().map(|listing| listing.id) {
            let is_ours = match (&claim.id, &claim.evidence) {
                (Some(made), _) => *made == id.to_string(),
                (None, Some(attempt)) => {
                    let disk = self.find_disk(place, id).await?.ok_or_else(|| missing(place))?;
                    attempt.explains(&disk, &self.0.api.user_name().await?)
                }
                (None, None) => false,
            };
            if is_ours {
                return Ok(Some(id));
            }
        }
        if namesakes.is_empty() { Ok(None) } else { Err(PART.name_taken(place)) }
    }
}
