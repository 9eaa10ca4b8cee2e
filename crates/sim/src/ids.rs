//! Ids and secrets.

use uuid::Uuid;

/// The ids of entities and tasks, which repeat for a seed.
pub(crate) struct Ids(fastrand::Rng);

impl Ids {
    pub(crate) fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub(crate) fn fresh(&mut self) -> Uuid {
        uuid::Builder::from_random_bytes(self.0.u128(..).to_le_bytes()).into_uuid()
    }
}

/// An id that follows from a name, so that a configuration can hold it from run to run.
pub(crate) fn id_of(parent: Uuid, kind: &str, name: &str) -> Uuid {
    Uuid::new_v5(&parent, format!("{kind}/{name}").as_bytes())
}

/// A secret, which no seed repeats.
pub(crate) fn random_hex() -> String {
    Uuid::new_v4().simple().to_string()
}
