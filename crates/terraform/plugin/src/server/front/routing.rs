//! Decides who answers a call about a resource or a data source.
//!
//! The decision rests on the call's own values, so every process of a run makes the same one. We take an instance only
//! if we would act on all that it sets. Whatever we would refuse goes to the child too, which then has the last word.

use bytes::Bytes;
use prost::Message;
use tonic::{Request, Response, Status};

use super::Front;
use super::fit::Fit;
use super::forwarding::{is_null, read_request};
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::message::{diagnostics_in, field, with_diagnostics, with_field};
use crate::official::Failure;
use crate::proto::provider::provider_server::Provider as _;
use crate::proto::provider::{DynamicValue, UpgradeRequest};
use crate::provider::StandIn;
use crate::schema::Schema;
use crate::server::lifecycle::ResourceType;
use crate::server::wire::decode;
use crate::value::{Mismatch, Value};

/// Fields that the requests about an instance share. `SUBJECT` is its configuration or its prior state.
const TYPE_NAME: u32 = 1;
pub(super) const SUBJECT: u32 = 2;
/// Of a plan and of an apply.
pub(super) const PLANNED: u32 = 3;
const CONFIG: u32 = 4;
/// The field of the answer that holds the state.
pub(super) const NEW_STATE: u32 = 1;

impl<P: StandIn> Front<P> {
    pub(super) async fn route(&self, method: &str, request: Bytes) -> Result<Bytes, Failure> {
        let name = field(&request, TYPE_NAME);
        let name = str::from_utf8(&name).unwrap_or_default();
        let (catalog, registry) = (&self.catalog, &self.catalog.server.registry);
        let obstacle = self.settings.get().and_then(|settings| settings.obstacle.as_ref());

        catalog.server.leftovers.hear_call(method == "ApplyResourceChange");

        let (is_served, fit) = match method {
            "ValidateDataSourceConfig" | "ReadDataSource" => {
                (registry.data_sources.contains_key(name), catalog.data_sources.get(name))
            }
            "ValidateResourceTypeConfig"
            | "UpgradeResourceState"
            | "ImportResourceState"
            | "ReadResource"
            | "PlanResourceChange"
            | "ApplyResourceChange" => (registry.resources.contains_key(name), catalog.resources.get(name)),
            _ => (false, None),
        };
        match (is_served, fit, obstacle) {
            (true, None, Some(obstacle)) => Err(obstacle.clone().into()),
            (true, None, None) => self.serve(method, request).await,
            (true, Some(fit), None) if self.can_serve(method, name, fit, &request)? => {
                let answer = self.serve(method, request.clone()).await?;
                let answer = keep_identity(method, &request, answer);
                match registry.resources.get(name) {
                    Some(resource) if !fit.is_whole() => self.complete(method, resource, fit, request, answer).await,
                    _ => Ok(answer),
                }
            }
            _ => self.forward(method, request).await,
        }
    }

    fn can_serve(&self, method: &str, name: &str, fit: &Fit, request: &Bytes) -> Result<bool, Diagnostics> {
        let registry = &self.catalog.server.registry;
        if matches!(method, "ValidateDataSourceConfig" | "ReadDataSource") {
            let source = registry.find_data_source(name)?;
            let config = value_at(&source.schema, request, SUBJECT)?;
            return Ok(fit.lacked_in_config(&config).is_none() && !source.validate(&config).has_errors());
        }
        let resource = registry.find(name)?;
        let value = |number| value_at(&resource.schema, request, number);
        let takes = |config: &Value, prior: &Value| {
            !fit.lacks_in_state(prior)
                && fit.lacked_in_config(config).is_none()
                && (config.is_null() || !resource.validate(config, prior).has_errors())
        };
        Ok(match method {
            "ValidateResourceTypeConfig" => takes(&value(SUBJECT)?, &Value::Null),
            "UpgradeResourceState" => UpgradeRequest::decode(request.clone()).is_ok_and(|stored| {
                stored.version == resource.schema.version && stored.state.is_some_and(|state| !state.json.is_empty())
            }),
            // An import with no id is by identity.
            "ImportResourceState" => fit.is_whole() && resource.import_id.is_some() && !field(request, 2).is_empty(),
            "ReadResource" => !fit.lacks_computed() && !fit.lacks_in_state(&value(SUBJECT)?),
            _ => takes(&value(CONFIG)?, &value(SUBJECT)?),
        })
    }

    async fn serve(&self, method: &str, request: Bytes) -> Result<Bytes, Failure> {
        let server = &self.catalog.server;
        let answer = match method {
            "ValidateDataSourceConfig" => typed(request, |it| server.validate_data_source_config(it)).await,
            "ReadDataSource" => typed(request, |it| server.read_data_source(it)).await,
            "ValidateResourceTypeConfig" => typed(request, |it| server.validate_resource_type_config(it)).await,
            "UpgradeResourceState" => typed(request, |it| server.upgrade_resource_state(it)).await,
            "ImportResourceState" => typed(request, |it| server.import_resource_state(it)).await,
            "ReadResource" => typed(request, |it| server.read_resource(it)).await,
            "PlanResourceChange" => typed(request, |it| server.plan_resource_change(it)).await,
            _ => typed(request, |it| server.apply_resource_change(it)).await,
        };
        answer.map_err(Failure::Status)
    }

    /// Takes the attributes that only a newer official provider has from that provider: their defaults and unknowns
    /// for a create, and their values after a change. Without them the next plan without vmuster would not be empty.
    async fn complete(
        &self,
        method: &str,
        resource: &ResourceType<P>,
        fit: &Fit,
        request: Bytes,
        ours: Bytes,
    ) -> Result<Bytes, Failure> {
        let schema = &resource.schema;
        if is_null(&field(&ours, NEW_STATE)) || diagnostics_in(method, &ours).has_errors() {
            return Ok(ours);
        }
        let is_create = is_null(&field(&request, SUBJECT));
        let theirs = match method {
            "PlanResourceChange" if is_create && fit.lacks_rules_for(&value_at(schema, &request, CONFIG)?) => {
                let theirs = self.forward(method, request).await?;
                diagnostics_in(method, &theirs).into_result()?;
                theirs
            }
            "ApplyResourceChange" if fit.lacks_computed() => {
                let read = read_request(&request, field(&ours, NEW_STATE));
                match self.forward("ReadResource", read).await {
                    Ok(theirs) if !is_null(&field(&theirs, NEW_STATE)) => theirs,
                    // The change was made, and must be recorded whatever happened here.
                    _ => {
                        let detail = "The official provider could not read the attributes that only it knows. \
                                      They are empty until the next refresh.";
                        let warning = Diagnostic::warning("Some attributes were not read", detail);
                        return Ok(with_diagnostics(method, ours, warning.into()));
                    }
                }
            }
            _ => return Ok(ours),
        };
        let (Ok(base), Ok(state)) = (value_at(schema, &theirs, NEW_STATE), value_at(schema, &ours, NEW_STATE)) else {
            return Ok(ours);
        };
        let mut state = schema.ty.overlay(Some(&base), &resource.declaration.ty().overlay(None, &state));
        schema.block.fill_absent_blocks(&mut state);
        Ok(with_field(ours, NEW_STATE, DynamicValue::from(&state).encode_to_vec()))
    }
}

/// We know no resource identities, and hand back the one that the official provider stored.
fn keep_identity(method: &str, request: &Bytes, answer: Bytes) -> Bytes {
    let (from, to) = match method {
        "ReadResource" => (6, 5),
        "PlanResourceChange" => (8, 7),
        "ApplyResourceChange" => (7, 5),
        _ => return answer,
    };
    let lives_on = !is_null(&field(request, SUBJECT)) && !is_null(&field(&answer, NEW_STATE));
    if lives_on { with_field(answer, to, field(request, from)) } else { answer }
}

pub(super) fn value_at(schema: &Schema, message: &Bytes, number: u32) -> Result<Value, Diagnostics> {
    let value = DynamicValue::decode(field(message, number)).map_err(|_| Mismatch::expected("a well-formed value"))?;
    decode(schema, Some(&value))
}

async fn typed<Q: Message + Default, A: Message, F: Future<Output = Result<Response<A>, Status>>>(
    request: Bytes,
    call: impl FnOnce(Request<Q>) -> F,
) -> Result<Bytes, Status> {
    let request = Q::decode(request).map_err(|cause| Status::invalid_argument(cause.to_string()))?;
    Ok(call(Request::new(request)).await?.into_inner().encode_to_vec().into())
}
