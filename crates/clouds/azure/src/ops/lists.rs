//! The lists from which a refresh reads: one for each group and kind, fetched once and used as its pages come.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tokio::sync::watch;
use vmuster_runtime::lock;

use crate::{Client, Fields, Kind, Object, ResourceId};

/// A fleet is read kind after kind. Once one of these lists has this many readers, the others are fetched ahead.
const FLEET: (usize, [Kind; 3]) = (8, [Kind::Nic, Kind::Vm, Kind::Disk]);
/// With each page, this many more readers stop waiting and ask alone, which is what Azure's budget allows in that time.
/// So a small configuration in a large group does not wait for all of it.
const READERS_PER_PAGE: usize = 25;

#[derive(Default)]
pub(crate) struct Lists(Mutex<HashMap<(ResourceId, Kind), Listing>>);

struct Listing {
    /// It closes after the last page, or after an error: a role may cover a resource and not its group.
    progress: watch::Receiver<Pages>,
    readers: usize,
}

#[derive(Default)]
struct Pages {
    count: usize,
    items: HashMap<ResourceId, Object>,
}

impl Client {
    /// A resource that is no part of another, if a list shows it. No list is believed once this client has written.
    pub(super) async fn listed(&self, id: &ResourceId) -> Option<Object> {
        if id.kind() == Kind::Group || self.0.has_written.load(Ordering::Relaxed) {
            return None;
        }
        let (mut progress, place) = self.join_readers(&id.group(), id.kind());
        let has_answer = |pages: &Pages| pages.items.contains_key(id) || place <= pages.count * READERS_PER_PAGE;
        let _ = progress.wait_for(has_answer).await;
        progress.borrow().items.get(id).cloned()
    }

    fn join_readers(&self, group: &ResourceId, kind: Kind) -> (watch::Receiver<Pages>, usize) {
        let mut lists = lock(&self.0.lists.0);
        let listing = lists.entry((group.clone(), kind)).or_insert_with(|| self.start_listing(group, kind));
        listing.readers += 1;
        let (progress, place) = (listing.progress.clone(), listing.readers);
        if place == FLEET.0 && FLEET.1.contains(&kind) {
            for kind in FLEET.1 {
                lists.entry((group.clone(), kind)).or_insert_with(|| self.start_listing(group, kind));
            }
        }
        (progress, place)
    }

    fn start_listing(&self, group: &ResourceId, kind: Kind) -> Listing {
        let (client, request) = (self.clone(), self.api().list_of(group, kind));
        let (sender, progress) = watch::channel(Pages::default());
        let add = move |page: Vec<Value>| {
            let by_id = page.into_iter().filter_map(|it| Some((ResourceId::recognise(it.text("/id"))?, it.into())));
            sender.send_modify(|pages| {
                pages.count += 1;
                pages.items.extend(by_id);
            });
        };
        tokio::spawn(async move { client.api().each_page(request, add).await });
        Listing { progress, readers: 0 }
    }
}
