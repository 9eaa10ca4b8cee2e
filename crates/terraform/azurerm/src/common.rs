//! The attributes that most types share, and the checks on them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use vmuster_azure::{Error, Fields, Kind, ResourceId, normal_location, same};
use vmuster_plugin::{Attr, Block, block};

pub(crate) type Tags = BTreeMap<String, String>;

block! {
    /// The base of a resource that lies in a resource group and a region.
    pub(crate) struct Placed(tracked: Tracked) {
        /// Its resource group.
        resource_group_name: String = required().replace().check(is_group_name),
        /// Its region, such as `westeurope` or `West Europe`.
        location: String = required().replace().stored_as(normal_location).check(is_not_blank),
        /// Its tags.
        tags: Tags = optional().check(are_tags),
    }

    /// The base of any other resource that can change in place.
    pub(crate) struct Tracked {
        id: String = id(),
        timeouts: Timeouts = single_block(),
    }

    /// How long each step may take, such as `1h30m`.
    pub(crate) struct Timeouts(lasting: FixedTimeouts) {
        /// For a change in place.
        update: String = optional().check(is_duration),
    }

    /// The base of a resource that cannot change in place.
    pub(crate) struct Fixed {
        id: String = id(),
        timeouts: FixedTimeouts = single_block(),
    }

    /// How long each step may take, such as `1h30m`.
    pub(crate) struct FixedTimeouts(reading: ReadTimeouts) {
        /// For making it.
        create: String = optional().check(is_duration),
        /// For deleting it.
        delete: String = optional().check(is_duration),
    }

    /// The base of a data source.
    pub(crate) struct Sought {
        id: String = id(),
        timeouts: ReadTimeouts = single_block(),
    }

    /// How long each step may take, such as `1h30m`.
    pub(crate) struct ReadTimeouts {
        /// For reading it.
        read: String = optional().check(is_duration),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Create,
    Read,
    Update,
    Delete,
}

/// What the life cycle needs of every model.
pub(crate) trait Base {
    fn id(&mut self) -> &mut Attr<String>;
    fn timeout(&self, step: Step) -> Option<Duration>;
    /// Sets `timeouts.read`, and returns what it was.
    fn swap_read_timeout(&mut self, new: Attr<String>) -> Attr<String>;
}

impl Base for Tracked {
    fn id(&mut self) -> &mut Attr<String> {
        &mut self.id
    }

    fn timeout(&self, step: Step) -> Option<Duration> {
        let timeouts = self.timeouts.get()?;
        if step == Step::Update { duration(timeouts.update.get()?) } else { timeouts.lasting.of(step) }
    }

    fn swap_read_timeout(&mut self, new: Attr<String>) -> Attr<String> {
        swap_in(&mut self.timeouts, |it| &mut it.lasting.reading.read, new)
    }
}

impl Base for Fixed {
    fn id(&mut self) -> &mut Attr<String> {
        &mut self.id
    }

    fn timeout(&self, step: Step) -> Option<Duration> {
        self.timeouts.get()?.of(step)
    }

    fn swap_read_timeout(&mut self, new: Attr<String>) -> Attr<String> {
        swap_in(&mut self.timeouts, |it| &mut it.reading.read, new)
    }
}

impl Base for Sought {
    fn id(&mut self) -> &mut Attr<String> {
        &mut self.id
    }

    fn timeout(&self, _: Step) -> Option<Duration> {
        duration(self.timeouts.get()?.read.get()?)
    }

    fn swap_read_timeout(&mut self, new: Attr<String>) -> Attr<String> {
        swap_in(&mut self.timeouts, |it| &mut it.read, new)
    }
}

/// A block that then sets nothing is left out.
fn swap_in<B: Block>(block: &mut Attr<B>, field: fn(&mut B) -> &mut Attr<String>, new: Attr<String>) -> Attr<String> {
    let mut changed = block.cloned().unwrap_or_default();
    let old = std::mem::replace(field(&mut changed), new);
    *block = Some(changed).filter(|it| *it != B::default()).into();
    old
}

impl FixedTimeouts {
    fn of(&self, step: Step) -> Option<Duration> {
        let setting = match step {
            Step::Create | Step::Update => &self.create,
            Step::Read => &self.reading.read,
            Step::Delete => &self.delete,
        };
        duration(setting.get()?)
    }
}

impl Placed {
    pub(crate) fn wish(&self) -> Value {
        json!({ "location": normal_location(text(&self.location)), "tags": self.tags.cloned().unwrap_or_default() })
    }

    pub(crate) fn show(&mut self, id: &ResourceId, object: &Value) {
        self.resource_group_name = id.group_name().into();
        self.location = location_of(object);
        self.tags = tags_of(object);
    }
}

/// The text of an attribute, which is empty if it is not set.
pub(crate) fn text(attribute: &Attr<String>) -> &str {
    attribute.non_empty().unwrap_or_default()
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "as for the other attributes")]
pub(crate) fn is_on(attribute: &Attr<bool>) -> bool {
    attribute.get() == Some(&true)
}

pub(crate) fn location_of(object: &Value) -> Attr<String> {
    normal_location(object.text("/location")).into()
}

pub(crate) fn tags_of(object: &Value) -> Attr<Tags> {
    Attr::Known(object.pairs("/tags"))
}

pub(crate) fn edge_zone_of(object: &Value) -> Attr<String> {
    normal_location(object.text("/extendedLocation/name")).into()
}

pub(crate) fn write_edge_zone(zone: &Attr<String>, object: &mut Value) {
    if let Some(zone) = zone.non_empty() {
        object.set("/extendedLocation", json!({ "type": "EdgeZone", "name": normal_location(zone) }));
    }
}

/// Takes a name or an id from Azure, unless the attribute holds the same one in another case.
pub(crate) fn respell(attribute: &mut Attr<String>, found: &str) {
    if !attribute.get().is_some_and(|held| same(held, found)) {
        *attribute = found.into();
    }
}

/// The id that an argument holds.
pub(crate) fn id_in(kind: Kind, attribute: &Attr<String>) -> Result<ResourceId, Error> {
    ResourceId::parse(kind, text(attribute))
}

fn duration(text: &str) -> Option<Duration> {
    text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}

/// A check that passes if `holds`, and otherwise says what the value must be.
pub(crate) fn must(holds: bool, demand: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("must {demand}")) }
}

fn is_duration(text: &str) -> Result<(), String> {
    must(duration(text).is_some(), "be a duration such as 1h30m")
}

pub(crate) fn is_not_blank(text: &str) -> Result<(), String> {
    must(!text.trim().is_empty(), "not be empty")
}

pub(crate) fn is_group_name(name: &str) -> Result<(), String> {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.()".contains(c);
    let holds = (1..=90).contains(&name.chars().count()) && name.chars().all(is_allowed) && !name.ends_with('.');
    must(holds, "have 1 to 90 letters, digits, hyphens, underscores, parentheses or periods, and not end in a period")
}

/// A check that the value is the id of a resource of this kind.
pub(crate) fn is_id_of(kind: Kind) -> impl Fn(&str) -> Result<(), String> + Send + Sync + 'static {
    move |id| must(ResourceId::parse(kind, id).is_ok(), &format!("be the id of a {}: {}", kind.noun(), kind.id_form()))
}

/// A check that the value is the id of something in this collection of a service that we do not manage.
pub(crate) fn is_id_in(collection: &'static str) -> impl Fn(&str) -> Result<(), String> + Send + Sync + 'static {
    move |id| {
        let segments: Vec<_> = id.split('/').collect();
        let holds = matches!(segments[..], ["", scope, _, _, _, _, _, .., kind, _]
            if scope.eq_ignore_ascii_case("subscriptions") && kind.eq_ignore_ascii_case(collection));
        must(
            holds && !segments[1..].contains(&""),
            &format!("be an id of the form /subscriptions/.../{collection}/NAME"),
        )
    }
}

pub(crate) fn are_tags(tags: &Tags) -> Result<(), String> {
    must(tags.len() <= 50, "have at most 50 entries")?;
    tags.iter().try_for_each(|(key, value)| {
        must(key.chars().count() <= 512, "have no name of over 512 characters")?;
        must(value.chars().count() <= 256, &format!("have no value of over 256 characters, as {key:?} has"))
    })
}
