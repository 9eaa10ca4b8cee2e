//! What a campaign asks of a provider or a driver.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use fastrand::Rng;
use vmuster_testkit::{Outcome, Simulator};

use crate::{Kit, Tally};

/// A provider or a driver, with one kind of work for it.
#[derive(Clone, Copy)]
pub struct Subject {
    pub name: &'static str,
    /// Its weight among the campaigns: 4 is usual, and a costly subject takes less.
    pub share: usize,
    pub start: fn(&Kit, &mut Rng) -> Result<Box<dyn Scene>>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Goal {
    Apply,
    Destroy,
}

/// One cloud, and one user with a wish for it.
pub trait Scene {
    /// Makes the first wish, or changes it. Returns it in words.
    fn edit(&mut self, dice: &mut Rng) -> Result<String>;

    /// Changes the cloud behind the user's back, and says how. None if there was nothing to change.
    fn drift(&mut self, dice: &mut Rng) -> Result<Option<String>>;

    /// It must set its whole environment.
    fn command(&self, goal: Goal) -> Command;

    /// Does what the error of a failed command tells the user to do, and names that step.
    fn remedy(&mut self, _failed: &Outcome) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// Fails unless the cloud holds exactly what was wished for, which after a destroy is nothing.
    fn judge(&mut self, goal: Goal) -> Result<()>;

    /// Fails unless a plan finds nothing to change.
    fn check_settled(&mut self) -> Result<()>;

    /// The user's folder, which is kept after a failure.
    fn folder(&self) -> PathBuf;

    /// The folder of the store or the journal, whose disk can fill.
    fn records(&self) -> PathBuf;

    fn simulator(&self) -> Option<&Simulator>;

    /// How many steps the cloud has ever begun. Only a scene with no simulator needs to say.
    fn progress(&self) -> Result<u32> {
        self.simulator().map_or(Ok(0), |cloud| Ok(cloud.stats()?.tasks))
    }

    /// About how many steps the coming command takes. Blows fall within them, and mostly early.
    fn span(&self, goal: Goal) -> u32;

    /// Whether the command is an engine, whose providers can be killed.
    fn is_engine(&self) -> bool {
        false
    }

    /// Counts the troubles that only this cloud knows of, at the end of a campaign.
    fn count(&self, _tally: &mut Tally) -> Result<()> {
        Ok(())
    }
}
