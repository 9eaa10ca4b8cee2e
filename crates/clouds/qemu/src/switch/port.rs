//! The switch's end of one cable. Each has its own socket and queue, so a VM that stops reading holds up no other.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fs_err as fs;
use tokio::net::UnixDatagram;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::files::unless_missing;
use crate::machine::{card_socket, port_socket};

/// In frames. The kernel's own queue may hold as few as ten, which is less than a burst of TCP.
pub(super) const QUEUE_LENGTH: usize = 1024;
const LARGEST_FRAME: usize = 1 << 16;
const SEND_LIMIT: Duration = Duration::from_millis(200);

/// A card of the VM in a folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cable {
    pub(super) folder: Arc<Path>,
    pub(super) index: usize,
}

/// An Ethernet frame, and where it came from.
pub(super) type Arrival = (Cable, Vec<u8>);

pub(super) struct Port {
    outbox: mpsc::Sender<Vec<u8>>,
    _task: AbortOnDropHandle<()>,
}

impl Port {
    pub(super) fn open(cable: Cable, inbox: mpsc::Sender<Arrival>) -> io::Result<Self> {
        let [ours, theirs] = [port_socket, card_socket].map(|name| cable.folder.join(name(cable.index)));
        unless_missing(fs::remove_file(&ours))?;
        let socket = UnixDatagram::bind(ours)?;
        let (outbox, mut departures) = mpsc::channel::<Vec<u8>>(QUEUE_LENGTH);
        let task = tokio::spawn(async move {
            let receive = async {
                let mut buffer = vec![0; LARGEST_FRAME];
                while let Ok(length) = socket.recv(&mut buffer).await
                    && inbox.send((cable.clone(), buffer[..length].to_vec())).await.is_ok()
                {}
            };
            let send = async {
                while let Some(frame) = departures.recv().await {
                    // Ethernet may lose frames.
                    let _ = tokio::time::timeout(SEND_LIMIT, socket.send_to(&frame, &theirs)).await;
                }
            };
            tokio::join!(receive, send);
        });
        Ok(Self { outbox, _task: AbortOnDropHandle::new(task) })
    }

    /// Drops the frame if the queue is full.
    pub(super) fn send(&self, frame: Vec<u8>) {
        let _ = self.outbox.try_send(frame);
    }
}
