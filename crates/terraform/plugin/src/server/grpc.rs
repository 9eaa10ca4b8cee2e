//! The `Provider` service: decodes each call, runs it, and encodes the answer.
//!
//! Failures travel as diagnostics. A gRPC error would tell the user nothing, and lose the state.

use std::sync::Arc;

use tonic::{Request, Response, Status, async_trait};

use super::Server;
use super::isolation::isolated;
use super::lifecycle::Instance;
use super::wire::{decode, stored_state};
use crate::diagnostics::{Diagnostics, with_warnings};
use crate::proto::provider::{self as proto, provider_server};
use crate::provider::{Event, Provider};
use crate::value::Value;

type Answer<T> = Result<Response<T>, Status>;

#[async_trait]
impl<P: Provider> provider_server::Provider for Arc<Server<P>> {
    async fn get_schema(&self, _: Request<proto::Empty>) -> Answer<proto::SchemaResponse> {
        let resources =
            (self.registry.resources.iter()).map(|(name, resource)| ((*name).to_owned(), (&resource.schema).into()));
        let data_sources =
            (self.registry.data_sources.iter()).map(|(name, source)| ((*name).to_owned(), (&source.schema).into()));
        Ok(Response::new(proto::SchemaResponse {
            provider: Some((&self.schema).into()),
            resources: resources.collect(),
            data_sources: data_sources.collect(),
            capabilities: Some(proto::Capabilities {
                // Lets a rehearsal refuse to destroy real state while it is still only a plan.
                plan_destroy: true,
                get_provider_schema_optional: true,
            }),
        }))
    }

    async fn prepare_provider_config(&self, request: Request<proto::PrepareRequest>) -> Answer<proto::PrepareResponse> {
        let (server, request) = (self.clone(), request.into_inner());
        let config = request.config.clone();
        let checked =
            isolated(async move { Ok(server.prepare(&mut decode(&server.schema, request.config.as_ref())?)) });
        let (Ok(diagnostics) | Err(diagnostics)) = checked.await;
        Ok(Response::new(proto::PrepareResponse { config, diagnostics: diagnostics.into() }))
    }

    async fn configure(&self, request: Request<proto::ConfigureRequest>) -> Answer<proto::DiagnosticsResponse> {
        let (server, request) = (self.clone(), request.into_inner());
        let configured = isolated(async move {
            let config = decode(&server.schema, request.config.as_ref())?;
            let (outcome, warnings) = with_warnings(server.take_settings(config)).await;
            outcome.map(|()| warnings)
        });
        let (Ok(diagnostics) | Err(diagnostics)) = configured.await;
        let diagnostics = diagnostics.into();
        Ok(Response::new(proto::DiagnosticsResponse { diagnostics }))
    }

    async fn validate_resource_type_config(
        &self,
        request: Request<proto::ValidateRequest>,
    ) -> Answer<proto::DiagnosticsResponse> {
        let (server, request) = self.receive(request);
        let checked = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let config = decode(&resource.schema, request.config.as_ref())?;
            let mut diagnostics = resource.validate(&config, &Value::Null);
            if server.session.get().is_none() {
                diagnostics.extend(server.leftovers.on_validation());
            }
            Ok(diagnostics)
        });
        let (Ok(diagnostics) | Err(diagnostics)) = checked.await;
        Ok(Response::new(proto::DiagnosticsResponse { diagnostics: diagnostics.into() }))
    }

    async fn upgrade_resource_state(&self, request: Request<proto::UpgradeRequest>) -> Answer<proto::UpgradeResponse> {
        let (server, request) = self.receive(request);
        let upgraded = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let state = resource.upgrade(request.version, stored_state(&request.state.unwrap_or_default())?)?;
            Ok(proto::UpgradeResponse { state: Some((&state).into()), diagnostics: Vec::new() })
        });
        Ok(respond(upgraded.await, |diagnostics| proto::UpgradeResponse { state: None, diagnostics }))
    }

    async fn read_resource(&self, request: Request<proto::ReadRequest>) -> Answer<proto::ReadResponse> {
        let (server, request) = self.receive(request);
        let (state, private) = (request.state.clone(), request.private.clone());
        let read = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let prior = Instance { state: decode(&resource.schema, request.state.as_ref())?, private: request.private };
            let (current, warnings) = with_warnings(resource.read(server.session()?, &prior)).await;
            let current = current.inspect_err(|_| server.leftovers.hear_failure_to_plan())?;
            Ok(proto::ReadResponse {
                state: Some((&current.state).into()),
                private: current.private,
                diagnostics: warnings.into(),
            })
        });
        Ok(respond(read.await, |diagnostics| proto::ReadResponse { state, diagnostics, private }))
    }

    async fn plan_resource_change(&self, request: Request<proto::PlanRequest>) -> Answer<proto::PlanResponse> {
        let (server, request) = self.receive(request);
        let planned = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let prior = Instance { state: decode(&resource.schema, request.prior.as_ref())?, private: request.private };
            let config = decode(&resource.schema, request.config.as_ref())?;
            let plan = resource.plan(server.session()?, &prior, &config).await;
            let plan = plan.inspect_err(|_| server.leftovers.hear_failure_to_plan())?;
            let is_change = !config.is_null() && plan.planned.state != prior.state && plan.requires_replace.is_empty();
            server.leftovers.hear_plan(&prior.state, is_change);
            if is_change {
                server.observe(Event::ChangePlanned);
            }
            Ok(proto::PlanResponse {
                planned: Some((&plan.planned.state).into()),
                requires_replace: plan.requires_replace.into_iter().map(Into::into).collect(),
                private: plan.planned.private,
                diagnostics: plan.warnings.into(),
                legacy_type_system: true,
            })
        });
        Ok(respond(planned.await, |diagnostics| proto::PlanResponse { diagnostics, ..Default::default() }))
    }

    async fn apply_resource_change(&self, request: Request<proto::ApplyRequest>) -> Answer<proto::ApplyResponse> {
        let (server, request) = self.receive(request);
        let (state, private) = (request.prior.clone(), request.private.clone());
        let applied = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let prior = Instance { state: decode(&resource.schema, request.prior.as_ref())?, private: request.private };
            let config = decode(&resource.schema, request.config.as_ref())?;
            let planned = decode(&resource.schema, request.planned.as_ref())?;
            if !planned.is_null() {
                server.observe(Event::PlannedChangeArrived);
            }
            server.leftovers.hear_call(true);
            let session = server.session()?;
            let (new, mut diagnostics) = resource.apply(session, &prior, &config, &planned).await?;
            let has_failed = diagnostics.has_errors();
            diagnostics.extend(server.leftovers.on_apply(&session.provider, &new.state, has_failed).await);
            Ok(proto::ApplyResponse {
                state: Some((&new.state).into()),
                private: new.private,
                diagnostics: diagnostics.into(),
                legacy_type_system: true,
            })
        });
        Ok(respond(applied.await, |diagnostics| proto::ApplyResponse {
            state,
            private,
            diagnostics,
            legacy_type_system: true,
        }))
    }

    async fn import_resource_state(&self, request: Request<proto::ImportRequest>) -> Answer<proto::ImportResponse> {
        let (server, request) = self.receive(request);
        let imported = isolated(async move {
            let resource = server.registry.find(&request.type_name)?;
            let instance = resource.import(server.session()?, &request.id).await?;
            let resources = vec![proto::ImportedResource {
                type_name: request.type_name,
                state: Some((&instance.state).into()),
                private: instance.private,
            }];
            Ok(proto::ImportResponse { resources, diagnostics: Vec::new() })
        });
        Ok(respond(imported.await, |diagnostics| proto::ImportResponse { resources: Vec::new(), diagnostics }))
    }

    async fn validate_data_source_config(
        &self,
        request: Request<proto::ValidateRequest>,
    ) -> Answer<proto::DiagnosticsResponse> {
        let (server, request) = self.receive(request);
        let checked = isolated(async move {
            let source = server.registry.find_data_source(&request.type_name)?;
            Ok(source.validate(&decode(&source.schema, request.config.as_ref())?))
        });
        let (Ok(diagnostics) | Err(diagnostics)) = checked.await;
        Ok(Response::new(proto::DiagnosticsResponse { diagnostics: diagnostics.into() }))
    }

    async fn read_data_source(&self, request: Request<proto::ReadDataRequest>) -> Answer<proto::ReadDataResponse> {
        let (server, request) = self.receive(request);
        let read = isolated(async move {
            let source = server.registry.find_data_source(&request.type_name)?;
            let config = decode(&source.schema, request.config.as_ref())?;
            let (state, diagnostics) = source.read(&server.session()?.provider, &config).await;
            Ok(proto::ReadDataResponse { state: Some((&state).into()), diagnostics: diagnostics.into() })
        });
        Ok(respond(read.await, |diagnostics| proto::ReadDataResponse { state: None, diagnostics }))
    }

    /// Cancels nothing: the engine waits for the changes in flight, and records them.
    async fn stop(&self, _: Request<proto::Empty>) -> Answer<proto::Empty> {
        self.observe(Event::Stop);
        Ok(Response::new(proto::Empty {}))
    }
}

impl<P: Provider> Server<P> {
    /// Announces a call about a resource, and unpacks it for a task of its own.
    fn receive<T>(self: &Arc<Self>, request: Request<T>) -> (Arc<Self>, T) {
        self.observe(Event::Call);
        self.leftovers.hear_call(false);
        (Arc::clone(self), request.into_inner())
    }
}

fn respond<T>(outcome: Result<T, Diagnostics>, failure: impl FnOnce(Vec<proto::Diagnostic>) -> T) -> Response<T> {
    Response::new(outcome.unwrap_or_else(|diagnostics| failure(diagnostics.into())))
}
