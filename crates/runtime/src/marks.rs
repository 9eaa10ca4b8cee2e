//! The simulator's list of the ids that are known to be of no real cloud.

use std::sync::LazyLock;

use reqwest::Method;
use url::Url;

use crate::http::{Client, Pool};
use crate::rehearsal::controls;

static CONTROL: LazyLock<Option<(Client, Url)>> = LazyLock::new(|| {
    let url = Url::parse(controls()?.to_str()?).ok()?.join("/marks").ok()?;
    Some((Pool::plain().ok()?.client(&url), url))
});

/// It does nothing outside a rehearsal, and never fails: the next request to the simulator will.
pub async fn leave(id: &str) {
    ask(Method::PUT, id).await;
}

pub async fn has(id: &str) -> bool {
    ask(Method::POST, id).await
}

async fn ask(method: Method, id: &str) -> bool {
    let Some((client, url)) = &*CONTROL else { return false };
    let reply = Box::pin(client.send(client.request(method, url.clone()).body(id.to_owned()))).await;
    reply.is_ok_and(|reply| reply.body == b"true")
}
