//! What not every system can do.

use std::{env, io};

use crate::os;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Its mirror of the file system is made of symbolic links under one root.
    Rehearsal,
    /// A CPI's receipt needs a lock that a child inherits, and that does not keep readers out.
    Cpi,
    /// It needs an `ssh` that shares connections, and `sh` for a gateway.
    Ssh,
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is not supported on {system}", system = env::consts::OS)]
pub struct Unsupported(pub &'static str);

impl Feature {
    /// Call this before changing anything.
    pub fn require(self) -> Result<(), Unsupported> {
        let name = match self {
            Self::Rehearsal => "`vmuster rehearse`",
            Self::Cpi => "`--cloud cpi:PATH`",
            Self::Ssh => "entering VMs by SSH",
        };
        if os::LACKS.contains(&self) { Err(Unsupported(name)) } else { Ok(()) }
    }
}

impl From<Unsupported> for io::Error {
    fn from(refusal: Unsupported) -> Self {
        Self::new(io::ErrorKind::Unsupported, refusal)
    }
}
