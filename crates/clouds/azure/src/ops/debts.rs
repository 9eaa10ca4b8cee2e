//! What a change has yet to do. It is in the journal from before the first step until after the last, so the next run
//! can finish it.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Client, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Debt {
    /// A change to this resource or part was begun, and has not been seen to succeed.
    Change,
    /// A change to this VM or disk took VMs down. Its next update or deletion brings them back.
    Downtime,
    /// This part was taken out of its owner for such a change, and goes back with it.
    Absence,
    /// This VM's OS disk is to be deleted after it.
    OsDisk,
}

impl Debt {
    fn key(self, id: &str) -> String {
        let name = match self {
            Self::Change => "change",
            Self::Downtime => "downtime",
            Self::Absence => "absence",
            Self::OsDisk => "os-disk",
        };
        format!("{name} of {}", id.to_lowercase())
    }
}

impl Client {
    /// Whether a change to the resource or part with this id has left that undone.
    pub async fn owes(&self, id: &str, debt: Debt) -> Result<bool, Error> {
        Ok(self.owed::<IgnoredAny>(id, debt).await?.is_some())
    }

    /// Call it once that is done, or is no longer wanted.
    pub async fn discharge(&self, id: &str, debt: Debt) -> Result<(), Error> {
        Ok(self.0.journal.forget(debt.key(id)).await?)
    }

    /// Call it before the first step, with what the next run needs in order to finish.
    pub async fn owe<T: Serialize + Send + 'static>(&self, id: &str, debt: Debt, what: T) -> Result<(), Error> {
        Ok(self.0.journal.note(debt.key(id), what).await?)
    }

    pub(crate) async fn owed<T>(&self, id: &str, debt: Debt) -> Result<Option<T>, Error>
    where
        T: DeserializeOwned + Send + 'static,
    {
        Ok(self.0.journal.noted(debt.key(id)).await?)
    }
}
