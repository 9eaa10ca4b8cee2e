//! `azurerm_resource_group`.

use std::time::Duration;

use serde_json::{Value, json};
use vmuster_azure::{Error, Fields, Kind, Object, ResourceId, normal_location};
use vmuster_plugin::{Attr, Update, block};
use vmuster_runtime::Backoff;

use crate::common::{Base, Sought, Tags, Tracked, are_tags, is_group_name, is_not_blank, location_of, tags_of, text};
use crate::lifecycle::{Context, Lookup, Managed};

/// How long Azure may go on listing what has been deleted.
const LISTING_LAG: Duration = Duration::from_mins(10);
const NAMED_CONTENTS: usize = 20;

block! {
    /// A resource group.
    pub(crate) struct Group(tracked: Tracked) {
        /// Unique in the subscription.
        name: String = required().replace().check(is_group_name),
        /// The region that stores its description.
        location: String = required().replace().stored_as(normal_location).check(is_not_blank),
        /// The id of the resource or application that manages it.
        managed_by: String = optional().check(is_not_blank),
        /// Its tags.
        tags: Tags = optional().check(are_tags),
    }

    /// An existing resource group.
    pub(crate) struct GroupLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_group_name),
        /// Its region.
        location: String = computed(),
        /// The id of what manages it.
        managed_by: String = computed(),
        /// Its tags.
        tags: Tags = computed(),
    }
}

impl Managed for Group {
    const TYPE_NAME: &'static str = "azurerm_resource_group";
    const KIND: Kind = Kind::Group;
    const MINUTES: u64 = 90;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.name]
    }

    fn wish(&self) -> Value {
        let (location, tags) = (normal_location(text(&self.location)), self.tags.cloned().unwrap_or_default());
        json!({ "location": location, "managedBy": self.managed_by.non_empty(), "tags": tags })
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        self.name = id.name().into();
        self.location = location_of(object);
        self.managed_by = object.text("/managedBy").into();
        self.tags = tags_of(object);
    }

    async fn update(context: Context<'_>, id: &ResourceId, change: &Update<Self>) -> Result<Object, Error> {
        let Update { prior, planned, .. } = change;
        let mut patch = json!({});
        if planned.managed_by != prior.managed_by {
            patch.set("/managedBy", text(&planned.managed_by));
        }
        if planned.tags != prior.tags {
            patch["tags"] = planned.wish()["tags"].take();
        }
        context.client.patch(id, patch).await
    }

    async fn delete(&self, context: Context<'_>, id: &ResourceId) -> Result<(), Error> {
        if context.features.prevent_deletion_if_contains_resources {
            let mut patience = Backoff::new(context.client.pace(), LISTING_LAG);
            while let left @ [_, ..] = &context.client.contents(id).await?[..] {
                patience.pause_or(not_empty(left)).await?;
            }
        }
        context.client.delete(id).await
    }
}

fn not_empty(contents: &[String]) -> Error {
    let more = contents.len().saturating_sub(NAMED_CONTENTS);
    let rest = (more > 0).then(|| format!("and {more} more"));
    let lines: Vec<_> = contents.iter().take(NAMED_CONTENTS).cloned().chain(rest).collect();
    Error::invalid(format!(
        "it still holds:\n\n  {}\n\nDelete them first. To delete them with the group, set \
         `prevent_deletion_if_contains_resources = false` in the `resource_group` block of the provider's `features`",
        lines.join("\n  ")
    ))
}

impl Lookup for GroupLookup {
    const TYPE_NAME: &'static str = Group::TYPE_NAME;
    const KIND: Kind = Kind::Group;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.name]
    }

    fn show(&mut self, object: &Value) {
        self.location = location_of(object);
        self.managed_by = object.text("/managedBy").into();
        self.tags = tags_of(object);
    }
}
