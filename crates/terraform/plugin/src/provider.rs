//! What the author of a provider implements.

use vmuster_runtime::journal::Leftover;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::model::{Block, Mirror};
use crate::server::Registry;

/// A configured provider: what its resources share, such as a client.
pub trait Provider: Send + Sync + Sized + 'static {
    /// The provider block.
    type Config: Block;

    /// The cloud in the labels of its journal, if it can [`trace`](Self::trace) leftovers.
    const CLOUD: Option<&'static str> = None;

    /// Lists the types, each with [`Registry::resource`] or [`Registry::data_source`].
    fn resources(registry: &mut Registry<Self>);

    /// Takes the provider block, with variables and defaults filled in. Values may be unknown.
    /// It makes no network call: the engine configures several processes that never need one.
    fn configure(config: Self::Config) -> Result<Self, Diagnostics>;

    /// Hears what the engine is doing, which tells when a batch of calls is complete. It must not
    /// block.
    fn observe(&self, _event: Event) {}

    /// Hears that the state holds a resource with this id, as it is planned. Under `-refresh=false` nothing else says so.
    fn acknowledge(&self, _id: &str) -> impl Future<Output = ()> + Send {
        std::future::ready(())
    }

    /// Looks for what an ended run was making. If it is there, this says so to the user, with a way to import it.
    fn trace(&self, _leftover: &Leftover) -> impl Future<Output = Result<Option<String>, String>> + Send {
        std::future::ready(Ok(None))
    }

    /// Hears that the engine has finished with the provider in good order, and so holds every state that it was given.
    fn close(&self) {}
}

/// A provider that can stand in front of the official one, which then runs as its child.
pub trait StandIn: Provider {
    /// How the variables that the official provider obeys begin. In a rehearsal the child has the simulator's instead.
    const VARIABLE_PREFIXES: &[&str];
    /// The variable that gives the cloud's address.
    const ENDPOINT_VARIABLE: &str;
    /// The arguments of the provider block that the child keeps in a rehearsal. None may name a host or a login.
    const KEPT_IN_REHEARSAL: &[&str];

    /// Keeps our own changes away from all that a change by the child names, until the result is dropped, and then
    /// forgets what was read of it. `states` are the prior and the planned one, with null for what is unknown.
    fn hold(&self, _type_name: &str, _states: &[serde_json::Value]) -> impl Future<Output = impl Send> + Send {
        std::future::ready(())
    }

    /// Arguments that replace the child's own, where a login cannot be made twice.
    fn shared_login(&self) -> impl Future<Output = Result<Vec<(&'static str, String)>, Diagnostics>> + Send {
        std::future::ready(Ok(Vec::new()))
    }
}

/// What the engine is doing.
///
/// It plans each instance again just before applying it, so the changes that have been planned
/// and have not arrived are calls on their way. In a process that only plans, they never arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A validate, upgrade, plan, read, import or apply call arrived.
    Call,
    /// A plan was answered with a create or an update in place, without errors.
    ChangePlanned,
    /// An apply for a create or an update arrived.
    PlannedChangeArrived,
    /// The user interrupted the run. No new change will come; those in flight run to their end.
    Stop,
}

/// A resource type.
///
/// In a state that a method returns, unknowns become null, and a zero value keeps the spelling
/// (null or empty) that the plan or the prior state gave it.
pub trait Resource: 'static {
    type Provider: Provider;
    type Model: Block;

    /// The name in configurations, such as `vcd_vapp`.
    const TYPE_NAME: &'static str;
    /// The version of the schema, which is stored with the state.
    const VERSION: i64 = 0;
    /// The form of an import id, such as `org.vdc.vapp`, for the reference pages.
    const IMPORT_ID: Option<&'static str> = None;

    /// Checks what the declared rules cannot. Values may be unknown; it runs again with each plan.
    fn validate(_config: &Self::Model, _diagnostics: &mut Diagnostics) {}

    /// Adjusts the plan that the declared rules made, by marking values unknown or keeping prior
    /// ones. Whether the resource is replaced is decided afterwards.
    fn plan(
        _provider: &Self::Provider,
        _prior: Option<&Self::Model>,
        _config: &Self::Model,
        _planned: &mut Self::Model,
        _diagnostics: &mut Diagnostics,
    ) {
    }

    /// Whether this state is as an import left it. The cloud does not tell every argument, so those that are null in it
    /// then take their first value without a replacement.
    fn is_just_imported(_state: &Self::Model) -> bool {
        false
    }

    /// Rewrites stored state for the current schema. It sees the current `version` too, as some official providers
    /// changed shape without a new one. Afterwards, missing attributes become null and obsolete ones are dropped, so
    /// only other changes need code. In the state of Terraform 0.11, every primitive is a string.
    fn upgrade(_version: i64, state: serde_json::Value) -> Result<serde_json::Value, Diagnostics> {
        Ok(state)
    }

    fn create(
        provider: &Self::Provider,
        change: Create<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model, Failed<Self::Model>>> + Send;

    /// `None` removes the resource from the state, so it must mean a confirmed absence. An error
    /// leaves the state as it was.
    fn read(
        provider: &Self::Provider,
        state: Self::Model,
    ) -> impl Future<Output = Result<Option<Self::Model>, Diagnostics>> + Send;

    fn update(
        provider: &Self::Provider,
        change: Update<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model, Failed<Self::Model>>> + Send;

    fn delete(provider: &Self::Provider, state: Self::Model) -> impl Future<Output = Result<(), Diagnostics>> + Send;

    /// Turns an import id into enough of a state for [`read`](Self::read), which fills in the rest.
    fn import(_provider: &Self::Provider, _id: &str) -> impl Future<Output = Result<Self::Model, Diagnostics>> + Send {
        let detail = format!("Resources of type {} cannot be imported.", Self::TYPE_NAME);
        std::future::ready(Err(Diagnostic::error("Import is not supported", detail).into()))
    }
}

/// A data source.
///
/// One that reads what a resource manages reuses the resource's model, and says in [`MIRROR`](Self::MIRROR) which of
/// its attributes are arguments:
///
/// ```
/// # use vmuster_plugin::Mirror;
/// const MIRROR: Option<Mirror> =
///     Some(Mirror { required: &["name"], optional: &["org", "vdc"], optional_computed: &[], omitted: &["power_on"] });
/// ```
pub trait DataSource: 'static {
    type Provider: Provider;
    type Model: Block;

    /// The name in configurations, such as `vcd_catalog`.
    const TYPE_NAME: &'static str;
    /// Set when the model is a resource's. All that it does not name becomes computed.
    const MIRROR: Option<Mirror> = None;

    /// Checks what the declared rules cannot. Values may be unknown; it runs again before the read.
    fn validate(_config: &Self::Model, _diagnostics: &mut Diagnostics) {}

    /// Takes the configuration, all known and with its defaults, and returns it with the rest filled in. Null and zero
    /// values are stored as they are returned. It may call [`warn`](crate::warn).
    fn read(
        provider: &Self::Provider,
        config: Self::Model,
    ) -> impl Future<Output = Result<Self::Model, Diagnostics>> + Send;
}

/// A resource to create.
#[derive(Clone, Debug)]
pub struct Create<M> {
    /// What the user wrote, with no defaults.
    pub config: M,
    /// With defaults, and unknown where the provider decides.
    pub planned: M,
}

/// A resource to change in place.
#[derive(Clone, Debug)]
pub struct Update<M> {
    pub prior: M,
    /// What the user wrote, with no defaults.
    pub config: M,
    /// With defaults, and with prior values for computed attributes that are not set.
    pub planned: M,
}

/// A create or update that did not finish.
#[derive(Clone, Debug)]
pub struct Failed<M> {
    /// What is true now. After a create it is recorded as tainted. With `None`, a create records
    /// nothing and an update keeps the prior state.
    pub state: Option<M>,
    pub diagnostics: Diagnostics,
}

impl<M> Failed<M> {
    /// A failure that left `state` behind.
    pub fn with_state(state: M, diagnostics: impl Into<Diagnostics>) -> Self {
        Self { state: Some(state), diagnostics: diagnostics.into() }
    }
}

impl<M> From<Diagnostics> for Failed<M> {
    fn from(diagnostics: Diagnostics) -> Self {
        Self { state: None, diagnostics }
    }
}

impl<M> From<Diagnostic> for Failed<M> {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}
