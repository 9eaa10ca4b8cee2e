//! What the journal keeps about a create, to tell our own resource from one that only has its name.
//!
//! Azure has no hidden field for a nonce. Once it has answered, the proof is the unique id that it gave. Until then, and
//! for kinds that have none, the proof is that the name was free and that the resource holds what we sent.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Fields, normal_location};

/// These never reach the journal.
const SECRETS: [&str; 4] = [
    "/properties/osProfile/adminPassword",
    "/properties/osProfile/customData",
    "/properties/osProfile/windowsConfiguration/additionalUnattendContent",
    "/properties/userData",
];
const UNIQUE_IDS: [&str; 3] = ["/properties/vmId", "/properties/uniqueId", "/properties/resourceGuid"];
/// What Azure never fills in by itself for a group, a subnet, a rule or an availability set.
const OPTIONS: [&str; 4] =
    ["/managedBy", "/properties/description", "/properties/proximityPlacementGroup", "/properties/sharingScope"];
/// Allows for a wait for Azure's budgets, and for a clock that is wrong.
const LATEST_CREATION: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Evidence {
    sent: Value,
    /// Sixteen salted bits of the secrets: enough to notice that they changed, and too few to reveal them.
    secrets: (Uuid, [u8; 2]),
    pub(super) at: Timestamp,
    /// Those that were sent, and once Azure has answered, those that it showed: a policy may add some.
    tags: BTreeMap<String, String>,
    /// Set once Azure has answered. It is empty for a kind that has no unique id.
    unique_id: Option<String>,
    /// Set once the create has succeeded, after which other resources may have been built on it.
    #[serde(default)]
    pub(super) was_finished: bool,
}

impl Evidence {
    pub(super) fn of(body: &Value) -> Self {
        let salt = Uuid::new_v4();
        Self {
            sent: public(body),
            secrets: (salt, digest(salt, body)),
            at: Timestamp::now(),
            tags: body.pairs("/tags"),
            unique_id: None,
            was_finished: false,
        }
    }

    pub(super) fn acknowledge(&mut self, answer: &Value) {
        self.unique_id = Some(unique_id(answer).to_owned());
        if answer["tags"].is_object() {
            self.tags = answer.pairs("/tags");
        }
    }

    pub(super) fn is_acknowledged(&self) -> bool {
        self.unique_id.is_some()
    }

    /// For a later run. Anything may have happened since, so without a unique id all that we did not send is a doubt.
    pub(super) fn proves(&self, found: &Value) -> bool {
        let has_unique_id = self.unique_id.as_ref().is_some_and(|id| !id.is_empty());
        self.fits(found) && (has_unique_id || self.tags == found.pairs("/tags") && !has_more(found, &self.sent))
    }

    /// For the run that has just seen the name free.
    pub(super) fn fits(&self, found: &Value) -> bool {
        if let Some(id) = self.unique_id.as_deref().filter(|id| !id.is_empty()) {
            return id == unique_id(found);
        }
        // Compute does not echo all that it is sent, but it tells when it made a resource.
        let created = found.text("/properties/timeCreated").parse::<Timestamp>().ok();
        created.is_none_or(|created| created.duration_since(self.at) < LATEST_CREATION)
            && holds(found.at("/tags"), self.sent.at("/tags"), true)
            && holds(found, &self.sent, created.is_none())
    }

    pub(super) fn asked_for(&self, body: &Value) -> bool {
        self.sent == public(body)
    }

    pub(super) fn has_secrets_of(&self, body: &Value) -> bool {
        digest(self.secrets.0, body) == self.secrets.1
    }
}

fn public(body: &Value) -> Value {
    let mut body = body.clone();
    for secret in SECRETS {
        body.set(secret, Value::Null);
    }
    drop_signed_links(&mut body);
    body
}

/// The query of a link to a blob may be the key to it.
fn drop_signed_links(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_signed_links),
        Value::Object(fields) => fields.values_mut().for_each(drop_signed_links),
        Value::String(text) if text.contains("?sig=") || text.contains("&sig=") => *value = Value::Null,
        _ => {}
    }
}

fn digest(salt: Uuid, body: &Value) -> [u8; 2] {
    let add = |hash: Sha256, secret: &&str| hash.chain_update(body.at(secret).to_string());
    let hash = SECRETS.iter().fold(Sha256::new_with_prefix(salt), add).finalize();
    [hash[0], hash[1]]
}

fn unique_id(object: &Value) -> &str {
    UNIQUE_IDS.iter().map(|pointer| object.text(pointer)).find(|id| !id.is_empty()).unwrap_or_default()
}

/// Whether a resource of a kind with no unique id has an option, or more items in a list, than were sent.
fn has_more(found: &Value, sent: &Value) -> bool {
    let size = |value: &Value| value.as_array().map_or(usize::from(!value.is_null() && value != ""), Vec::len);
    let is_longer = |(key, sent): (&String, &Value)| sent.is_array() && size(&found["properties"][key]) > size(sent);
    let is_part = sent.as_object().is_some_and(serde_json::Map::is_empty);
    unique_id(found).is_empty()
        && !is_part
        && (OPTIONS.iter().any(|option| size(found.at(option)) > size(sent.at(option)))
            || sent["properties"].as_object().into_iter().flatten().any(is_longer))
}

/// Whether `found` agrees with all of `sent`, in any order and spelling. `echoes` says that it must also show it all.
fn holds(found: &Value, sent: &Value, echoes: bool) -> bool {
    match (found, sent) {
        (_, Value::Null) => true,
        (_, Value::Object(fields)) => fields.iter().all(|(key, sent)| holds(&found[key], sent, echoes)),
        (Value::Null, _) if !echoes => true,
        (_, Value::Array(items)) => {
            items.iter().all(|sent| found.items("").iter().any(|found| holds(found, sent, echoes)))
        }
        (Value::String(found), Value::String(sent)) => normal_location(found) == normal_location(sent),
        (Value::Number(found), Value::Number(sent)) => found.as_f64() == sent.as_f64(),
        (Value::Null, _) => sent == "" || sent == false || sent == "None",
        _ => found == sent,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn vm(password: &str) -> Value {
        json!({ "location": "West Europe", "tags": { "a": "1" }, "properties": {
            "priority": "Regular", "osProfile": { "adminPassword": password, "adminUsername": "ops" } } })
    }

    fn made(at: Timestamp) -> Value {
        json!({ "location": "westeurope", "tags": { "a": "1", "policy": "x" }, "properties": {
            "vmId": "one", "timeCreated": at.to_string(), "osProfile": { "adminUsername": "ops" } } })
    }

    #[test]
    fn before_an_answer_the_content_and_the_time_decide() {
        let evidence = Evidence::of(&vm("hunter2"));
        assert!(evidence.fits(&made(evidence.at)) && !evidence.proves(&made(evidence.at)));
        assert!(!evidence.fits(&made(evidence.at + SignedDuration::from_hours(2))));
        for (pointer, other) in [("/tags", json!({})), ("/properties/osProfile/adminUsername", json!("them"))] {
            let mut found = made(evidence.at);
            found.set(pointer, other);
            assert!(!evidence.fits(&found), "{pointer}");
        }
    }

    #[test]
    fn after_an_answer_only_the_unique_id_does() {
        let mut evidence = Evidence::of(&vm("hunter2"));
        let mut found = made(evidence.at);
        evidence.acknowledge(&found);
        assert!(evidence.proves(&json!({ "properties": { "vmId": "one" } })));
        found.set("/properties/vmId", "two");
        assert!(!evidence.proves(&found));
    }

    #[test]
    fn a_kind_with_neither_must_show_all_that_was_sent() {
        let evidence = Evidence::of(&json!({ "properties": { "addressPrefix": "10.0.1.0/24", "delegations": [] } }));
        assert!(evidence.proves(&json!({ "properties": { "addressPrefix": "10.0.1.0/24" } })));
        assert!(!evidence.proves(&json!({ "properties": { "addressPrefixes": ["10.0.2.0/24"] } })));
    }

    #[test]
    fn a_kind_with_neither_must_show_no_more_than_was_sent() {
        let sent = json!({ "properties": { "destinationPortRanges": ["22"], "delegations": [] } });
        let evidence = Evidence::of(&sent);
        for (pointer, value, is_ours) in [
            ("/properties/provisioningState", json!("Succeeded"), true),
            ("/properties/description", json!(""), true),
            ("/properties/description", json!("theirs"), false),
            ("/properties/destinationPortRanges", json!(["22", "80"]), false),
            ("/properties/delegations", json!([{ "name": "theirs" }]), false),
            ("/managedBy", json!("a cluster"), false),
        ] {
            let mut found = sent.clone();
            found.set(pointer, value);
            assert_eq!(evidence.proves(&found), is_ours, "{found}");
            assert!(Evidence::of(&json!({})).proves(&found), "the owner of a part may hold anything");
        }
    }

    #[test]
    fn the_owner_of_a_part_fits_whatever_it_holds() {
        let evidence = Evidence::of(&json!({}));
        assert!(evidence.fits(&made(evidence.at)));
    }

    #[test]
    fn a_changed_secret_is_noticed_and_none_is_kept() {
        let mut evidence = Evidence::of(&vm("hunter2"));
        evidence.secrets = (Uuid::nil(), digest(Uuid::nil(), &vm("hunter2")));
        assert!(evidence.has_secrets_of(&vm("hunter2")) && !evidence.has_secrets_of(&vm("hunter3")));
        let linked = Evidence::of(&json!({ "applications": [{ "link": "https://blob.test/a?sv=1&sig=hunter2" }] }));
        assert!(!serde_json::to_string(&[evidence, linked]).unwrap().contains("hunter2"));
    }
}
