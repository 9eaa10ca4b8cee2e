//! The deployment commands as users meet them: the real binary, with a strict test CPI as its cloud.
//!
//! Tests judge by what the cloud holds and was asked, as well as by the output. None is timed.

mod cloud_check;
mod clouds;
mod command_line;
mod cpi;
mod deploy;
mod disks;
mod lifecycle;
mod limits;
mod old_store;
mod output;
mod public;
mod recovery;
mod site;
mod team;
mod terminal;
mod zones;
