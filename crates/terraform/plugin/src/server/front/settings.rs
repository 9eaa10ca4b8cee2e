//! The provider block: ours if we can honour all of it, and the child's when the child is first needed.

use bytes::Bytes;
use prost::Message;
use vmuster_runtime::lock;

use super::Front;
use super::routing::value_at;
use crate::diagnostics::{Diagnostic, Diagnostics, with_warnings};
use crate::message::{diagnostics_in, with_diagnostics, with_field};
use crate::official::{Failure, Slot};
use crate::proto::provider::DynamicValue;
use crate::provider::StandIn;
use crate::value::Value;

/// The provider block's field in the request to prepare it, and in the one to configure.
const PREPARED_BLOCK: u32 = 1;
const CONFIGURED_BLOCK: u32 = 2;

pub(super) struct Settings {
    /// The engine's call, to repeat to the child.
    request: Bytes,
    /// Why we serve nothing, if we do not.
    pub(super) obstacle: Option<Diagnostics>,
}

impl<P: StandIn> Front<P> {
    pub(super) async fn prepare(&self, request: Bytes) -> Result<Bytes, Failure> {
        let checked = self.our_block(&request, PREPARED_BLOCK).map(|mut block| self.catalog.server.prepare(&mut block));
        match checked {
            // The answer starts with the block, in the field that it came in.
            Ok(warnings) if !warnings.has_errors() => Ok(with_diagnostics("PrepareProviderConfig", request, warnings)),
            _ => self.forward("PrepareProviderConfig", request).await,
        }
    }

    pub(super) async fn configure(&self, request: Bytes) -> Result<Bytes, Failure> {
        let start = async { self.catalog.server.take_settings(self.our_block(&request, CONFIGURED_BLOCK)?).await };
        let (outcome, mut warnings) = with_warnings(start).await;
        _ = self.settings.set(Settings { request, obstacle: outcome.clone().err() });
        if let Err(obstacle) = outcome {
            self.ready_slot().await?;
            let causes: Vec<_> = obstacle.iter().filter(|it| it.is_error()).map(|it| it.detail.as_str()).collect();
            let detail = format!("The official provider does all the work, at its own speed. {}", causes.join(" "));
            warnings = std::mem::take(&mut *lock(&self.child_warnings));
            warnings.push(Diagnostic::warning("vmuster cannot use this provider block", detail));
        }
        Ok(with_diagnostics("Configure", Bytes::new(), warnings))
    }

    /// The block as our own schema has it. Fails if that would drop a setting.
    fn our_block(&self, request: &Bytes, number: u32) -> Result<Value, Diagnostics> {
        let unknown = |what: String| Diagnostic::error("Unsupported provider settings", what);
        let (schema, fit) =
            self.catalog.provider.as_ref().ok_or_else(|| unknown("Its version is too unlike vmuster's.".into()))?;
        let block = value_at(schema, request, number)?;
        if let Some(name) = fit.lacked_in_config(&block) {
            return Err(unknown(format!("vmuster does not know `{name}`.")).into());
        }
        let ours = &self.catalog.server.schema;
        let mut block = ours.ty.overlay(None, &block);
        ours.block.fill_absent_blocks(&mut block);
        Ok(block)
    }

    /// A slot for a call to the child, which by then has heard what we have heard of the provider block.
    pub(super) async fn ready_slot(&self) -> Result<Slot, Failure> {
        let slot = self.official.slot().await;
        if self.catalog.child_needs_schema_call {
            let introduce = async || self.official.call(&slot, "GetSchema", Bytes::new()).await.map(drop);
            self.child_introduced.get_or_init(introduce).await.clone()?;
        }
        if let Some(settings) = self.settings.get() {
            let configure = async || {
                let answer = self.official.call(&slot, "Configure", self.request_for_child(settings).await?).await?;
                let diagnostics = diagnostics_in("Configure", &answer);
                diagnostics.clone().into_result()?;
                *lock(&self.child_warnings) = diagnostics;
                Ok(())
            };
            self.child_configured.get_or_init(configure).await.clone()?;
        }
        Ok(slot)
    }

    async fn request_for_child(&self, settings: &Settings) -> Result<Bytes, Diagnostics> {
        let login = match self.catalog.server.session() {
            Ok(session) => session.provider.shared_login().await?,
            Err(_) => Vec::new(),
        };
        if login.is_empty() && !self.is_rehearsal {
            return Ok(settings.request.clone());
        }
        let Some((schema, _)) = &self.catalog.provider else {
            let detail = "This version of the official provider cannot be pointed at the simulator.";
            return Err(Diagnostic::error("No rehearsal is possible", detail).into());
        };
        let mut block = value_at(schema, &settings.request, CONFIGURED_BLOCK)?;
        if let Value::Map(arguments) = &mut block {
            for (name, value) in arguments {
                if let Some((_, shared)) = login.iter().find(|(argument, _)| argument == name) {
                    *value = Value::String(shared.clone());
                } else if self.is_rehearsal && !P::KEPT_IN_REHEARSAL.contains(&name.as_str()) {
                    *value = Value::Null;
                }
            }
        }
        schema.block.fill_absent_blocks(&mut block);
        Ok(with_field(settings.request.clone(), CONFIGURED_BLOCK, DynamicValue::from(&block).encode_to_vec()))
    }
}
