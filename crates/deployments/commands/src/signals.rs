//! Requests to stop: Ctrl-C and `kill`. A hang-up is left alone, so that `nohup` keeps its meaning.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Once they are caught, these signals no longer end the process.
pub struct Signals([Signal; 2]);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}
