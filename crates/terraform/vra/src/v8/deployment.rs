//! The resource `vra_deployment`.

use std::time::Duration;

use vmuster_plugin::{Attr, Create, Diagnostics, Failed, Resource, Update, block};
use vmuster_vra::v8::{self, Wish};
use vmuster_vra::{Limits, Properties, Subject, same_time, spells, text_of};

use super::records::{NO_DATE, text_map, texts, times};
use super::status::Status;
use super::{Vra, duration, is_duration};
use crate::errors::Context;
use crate::machines::{fill_defaults, is_time, show_time, trimmed};

const REQUEST_LIMIT: Duration = Duration::from_mins(10);
const ALWAYS_ON: &str = "It is always on.";

const CONTEXT: Context = Context {
    type_name: Deployment::TYPE_NAME,
    timeout: "timeouts",
    argument: |subject| match subject {
        Subject::Name => Some("name"),
        Subject::Group => Some("project_id"),
        Subject::Inputs => Some("inputs"),
        Subject::Whole | Subject::Item | Subject::Components | Subject::Lease => None,
    },
};

block! {
    /// A deployment of a catalog item or a blueprint. An apply ends when its machines' addresses are known.
    pub(crate) struct Deployment(shown: Status) {
        id: String = id(),
        /// Unique in its project.
        name: String = required(),
        /// Its project. It cannot change.
        project_id: String = required(),
        /// The catalog item to request.
        catalog_item_id: String =
            optional_computed().replace().conflicts_with(&["blueprint_id", "blueprint_version", "blueprint_content"]),
        /// The version of that item. By default, the latest.
        catalog_item_version: String = optional_computed().replace().conflicts_with(&["blueprint_id", "blueprint_content"]),
        /// The blueprint to request.
        blueprint_id: String = optional_computed().conflicts_with(&["blueprint_content"]),
        /// The version of that blueprint. By default, its draft.
        blueprint_version: String = optional_computed().conflicts_with(&["blueprint_content"]),
        /// A blueprint of its own, as YAML.
        blueprint_content: String = optional(),
        /// Its description.
        description: String = optional(),
        /// The reason given with each request from now on.
        reason: String = optional(),
        /// Values for the inputs. Write a list or an object with `jsonencode`. One that is taken out goes back to its
        /// default.
        inputs: Properties = optional(),
        /// The owner.
        owner: String = optional_computed().ignore_case(),
        /// The end of the lease, such as `2030-01-31T17:00:00Z`. With no lease it reads as a date in the year 1.
        lease_expire_at: String = optional_computed().check(is_time).same_when(same_time),
        /// Fills in `project`.
        expand_project: bool = optional(),
        /// Fills in `resources`.
        expand_resources: bool = optional().deprecated(ALWAYS_ON),
        /// Fills in `last_request`.
        expand_last_request: bool = optional().deprecated(ALWAYS_ON),
        timeouts: Timeouts = single_block(),
        /// Every input, whether set here or not.
        inputs_including_defaults: Properties = computed(),
    }

    /// How long to wait for each request, approval included. The default is `10m`.
    pub(crate) struct Timeouts {
        /// For those that make it.
        create: String = optional().check(is_duration),
        /// For those that change it.
        update: String = optional().check(is_duration),
        /// For the one that destroys it.
        delete: String = optional().check(is_duration),
    }
}

impl Deployment {
    fn wish(&self) -> Wish {
        let set = |attribute: &Attr<String>| attribute.non_empty().map(Into::into);
        Wish {
            name: self.name.cloned().unwrap_or_default(),
            project: self.project_id.cloned().unwrap_or_default(),
            item: set(&self.catalog_item_id),
            item_version: set(&self.catalog_item_version),
            blueprint: set(&self.blueprint_id),
            blueprint_version: set(&self.blueprint_version),
            content: set(&self.blueprint_content),
            description: set(&self.description),
            reason: set(&self.reason),
            inputs: self.inputs.cloned().unwrap_or_default(),
            lease_end: self.lease_expire_at.get().filter(|time| *time != NO_DATE).and_then(|time| time.parse().ok()),
            owner: trimmed(&self.owner),
            power: self.shown.running.power(),
        }
    }

    /// What a planned update asks for. Only the plan honours `ignore_changes`, and only the configuration tells what is
    /// left to vRA.
    fn wish_within(&self, config: &Self) -> Wish {
        let (planned, config) = (self.wish(), config.wish());
        Wish {
            blueprint: config.blueprint.and(planned.blueprint),
            blueprint_version: config.blueprint_version.and(planned.blueprint_version),
            lease_end: config.lease_end.and(planned.lease_end),
            owner: config.owner.and(planned.owner),
            power: config.power.and(planned.power),
            item: config.item.and(planned.item),
            item_version: config.item_version.and(planned.item_version),
            ..planned
        }
    }

    fn limits(&self, timeout: fn(&Timeouts) -> &Attr<String>) -> Limits {
        let request = self.timeouts.get().and_then(|timeouts| duration(timeout(timeouts))).unwrap_or(REQUEST_LIMIT);
        Limits { request, address: self.shown.running.address_limit() }
    }

    pub(super) fn show(mut self, found: &v8::Deployment) -> Self {
        let record = &found.record;
        // vRA may give a description of its own to a deployment that was asked for none.
        if self.name.is_null() || self.description.non_empty().is_some() {
            self.description = found.text("description").into();
        }
        // What an unfinished update has changed is in doubt, and leaves the state, so that a plan asks for it again.
        let is_in_doubt = found.is_half_updated() && !self.name.is_null() && !self.blueprint_version.is_unknown();
        let loses_version = is_in_doubt && self.blueprint_version != found.text("blueprintVersion").into();
        [self.id, self.name, self.project_id] = texts(record, ["id", "name", "projectId"]);
        [self.catalog_item_id, self.catalog_item_version, self.blueprint_id, self.blueprint_version] =
            texts(record, ["catalogItemId", "catalogItemVersion", "blueprintId", "blueprintVersion"]);
        if loses_version {
            self.blueprint_version = "".into();
        }
        if !self.owner.non_empty().is_some_and(|owner| owner.eq_ignore_ascii_case(found.text("ownedBy"))) {
            self.owner = found.text("ownedBy").into();
        }
        let [lease_end] = times(record, ["leaseExpireAt"]);
        show_time(&mut self.lease_expire_at, lease_end.non_empty().unwrap_or_default());
        if let Some(inputs) = self.inputs.get_mut() {
            inputs.retain(|name, text| {
                let other = found.visible_input(name).filter(|value| !spells(text, value));
                other.map(|value| *text = text_of(value)).is_none() || !is_in_doubt
            });
        }
        self.inputs_including_defaults = text_map(&record["inputs"]);
        self.shown.show(found, self.expand_project == true.into());
        self
    }

    fn id(&self) -> &str {
        self.id.non_empty().unwrap_or_default()
    }
}

impl Resource for Deployment {
    type Provider = Vra;
    type Model = Self;

    const TYPE_NAME: &'static str = "vra_deployment";
    const IMPORT_ID: Option<&'static str> = Some("DEPLOYMENT_ID");

    fn plan(_: &Vra, prior: Option<&Self>, config: &Self, planned: &mut Self, _: &mut Diagnostics) {
        let Some(prior) = prior else { return };
        let has_new_source =
            planned.blueprint_id != prior.blueprint_id || planned.blueprint_content != prior.blueprint_content;
        let is_rebuilt =
            has_new_source || planned.blueprint_version != prior.blueprint_version || planned.inputs != prior.inputs;
        for (planned, configured) in [
            (&mut planned.blueprint_id, &config.blueprint_id),
            (&mut planned.blueprint_version, &config.blueprint_version),
        ] {
            if has_new_source && configured.is_null() {
                *planned = Attr::Unknown;
            }
        }
        if is_rebuilt {
            planned.inputs_including_defaults = Attr::Unknown;
        }
        if planned.expand_project != prior.expand_project {
            planned.shown.project = Attr::Unknown;
        }
        planned.shown.running.plan(&prior.shown.running, &config.shown.running, is_rebuilt);
        let texts = |it: &Self| [&it.name, &it.description, &it.owner, &it.lease_expire_at].map(Clone::clone);
        if texts(planned) != texts(prior) || planned.shown.running.found != prior.shown.running.found {
            planned.shown.plan_change();
        }
    }

    fn upgrade(_: i64, mut state: serde_json::Value) -> Result<serde_json::Value, Diagnostics> {
        fill_defaults(&mut state, &[]);
        Ok(state)
    }

    async fn create(provider: &Vra, Create { config, planned }: Create<Self>) -> Result<Self, Failed<Self>> {
        let create = async { provider.client().await?.create(&config.wish(), config.limits(|it| &it.create)).await };
        match create.await {
            Ok(found) => Ok(planned.show(&found)),
            Err(failure) => Err(CONTEXT.not_created(failure, |left| planned.show(left))),
        }
    }

    async fn read(provider: &Vra, state: Self) -> Result<Option<Self>, Diagnostics> {
        let read = async { provider.client().await?.refresh(state.id(), state.project_id.non_empty()).await };
        Ok(read.await.map_err(|error| CONTEXT.explain("read", &error))?.map(|found| state.show(&found)))
    }

    async fn update(provider: &Vra, Update { prior, config, planned }: Update<Self>) -> Result<Self, Failed<Self>> {
        let (before, mut wish) = (prior.wish(), planned.wish_within(&config));
        if before.description.is_some() {
            wish.description.get_or_insert_default();
        }
        let update =
            async { provider.client().await?.update(prior.id(), &before, &wish, config.limits(|it| &it.update)).await };
        match update.await {
            Ok(found) => Ok(planned.show(&found)),
            Err(failure) => Err(CONTEXT.not_updated(failure, [prior, planned], Self::show)),
        }
    }

    async fn delete(provider: &Vra, state: Self) -> Result<(), Diagnostics> {
        let destroy =
            async { provider.client().await?.destroy(state.id(), state.limits(|it| &it.delete).request).await };
        destroy.await.map_err(|error| CONTEXT.explain("destroy", &error))
    }

    async fn import(_: &Vra, id: &str) -> Result<Self, Diagnostics> {
        Ok(Self { id: id.into(), ..Self::default() })
    }
}
