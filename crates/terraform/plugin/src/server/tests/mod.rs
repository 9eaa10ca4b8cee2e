//! Drives the `Provider` service as an engine would, against a cloud in memory.

mod advertised;
mod calls;
mod data_sources;
mod fake;
mod rehearsal;

use std::sync::Arc;

use fake::Cloud;
use serde_json::{Value as Json, json};
use tonic::Request;

use super::Server;
use super::lifecycle::Instance;
use crate::proto::provider::provider_server::Provider as _;
use crate::proto::provider::{self as proto, DynamicValue};
use crate::schema::Schema;
use crate::testing::value;
use crate::value::Value;

const TYPE_NAME: &str = "test_vm";

/// An instance that a call returned, and the summaries of its diagnostics.
type Answer = (Instance, Vec<String>);

struct Engine(Arc<Server<Cloud>>);

impl Engine {
    fn new(variables: &[(&str, &str)]) -> Self {
        Self::of(Server::new(variables.iter().copied().collect()))
    }

    fn of(server: Server<Cloud>) -> Self {
        server.start_session(value(&server.schema.ty, &json!({"url": "u"}))).unwrap();
        Self(Arc::new(server))
    }

    fn cloud(&self) -> &Cloud {
        &self.0.session().unwrap().provider
    }

    fn schema(&self) -> &Schema {
        &self.0.registry.resources[TYPE_NAME].schema
    }

    fn object(&self, attributes: &Json) -> Value {
        let mut object = value(&self.schema().ty, attributes);
        self.schema().block.fill_absent_blocks(&mut object);
        object
    }

    fn stored(&self, attributes: &Json, private: &str) -> Instance {
        Instance { state: self.object(attributes), private: private.into() }
    }

    fn answer(&self, state: Option<&DynamicValue>, private: Vec<u8>, diagnostics: Vec<proto::Diagnostic>) -> Answer {
        let state = super::wire::decode(self.schema(), state).unwrap();
        (Instance { state, private }, diagnostics.into_iter().map(|it| it.summary).collect())
    }

    async fn upgrade(&self, version: i64, stored: &Json) -> Answer {
        let request = proto::UpgradeRequest {
            type_name: TYPE_NAME.into(),
            version,
            state: Some(proto::RawState { json: stored.to_string().into(), ..Default::default() }),
        };
        let it = self.0.upgrade_resource_state(Request::new(request)).await.unwrap().into_inner();
        self.answer(it.state.as_ref(), Vec::new(), it.diagnostics)
    }

    async fn read(&self, prior: &Instance) -> Answer {
        let request = proto::ReadRequest {
            type_name: TYPE_NAME.into(),
            state: Some((&prior.state).into()),
            private: prior.private.clone(),
        };
        let it = self.0.read_resource(Request::new(request)).await.unwrap().into_inner();
        self.answer(it.state.as_ref(), it.private, it.diagnostics)
    }

    async fn plan(&self, prior: &Instance, config: &Json) -> Answer {
        let request = proto::PlanRequest {
            type_name: TYPE_NAME.into(),
            prior: Some((&prior.state).into()),
            config: Some((&self.object(config)).into()),
            private: prior.private.clone(),
        };
        let it = self.0.plan_resource_change(Request::new(request)).await.unwrap().into_inner();
        self.answer(it.planned.as_ref(), it.private, it.diagnostics)
    }

    async fn apply(&self, prior: &Instance, config: &Json, planned: &Instance) -> Answer {
        let request = proto::ApplyRequest {
            type_name: TYPE_NAME.into(),
            prior: Some((&prior.state).into()),
            config: Some((&self.object(config)).into()),
            planned: Some((&planned.state).into()),
            private: planned.private.clone(),
        };
        let it = self.0.apply_resource_change(Request::new(request)).await.unwrap().into_inner();
        self.answer(it.state.as_ref(), it.private, it.diagnostics)
    }

    async fn import(&self, type_name: &str, id: &str) -> Answer {
        let request = proto::ImportRequest { type_name: type_name.into(), id: id.into() };
        let mut it = self.0.import_resource_state(Request::new(request)).await.unwrap().into_inner();
        let imported = it.resources.pop().unwrap_or_default();
        self.answer(imported.state.as_ref(), imported.private, it.diagnostics)
    }

    /// Plans, which must succeed, and applies.
    async fn change(&self, prior: &Instance, config: &Json) -> Answer {
        let planned = ok(self.plan(prior, config).await);
        self.apply(prior, config, &planned).await
    }

    async fn create(&self, config: &Json) -> Instance {
        ok(self.change(&NOTHING, config).await)
    }
}

static NOTHING: Instance = Instance { state: Value::Null, private: Vec::new() };

#[track_caller]
fn ok((instance, diagnostics): Answer) -> Instance {
    assert_eq!(diagnostics, [""; 0]);
    instance
}
