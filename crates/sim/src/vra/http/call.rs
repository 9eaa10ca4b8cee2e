//! One request to either API.

use std::str::FromStr;

use axum::http::StatusCode;
use serde::de::DeserializeOwned;

use super::{Refusal, Result};
use crate::cloud::Exchange;
use crate::faults::Fault;
use crate::vra::model::{Order, RequestNumber};
use crate::vra::{Generation, Vra};

pub(crate) struct Call<'a, 'e> {
    pub vra: &'a mut Vra,
    pub exchange: &'a mut Exchange<'e>,
    parameters: Vec<(String, String)>,
}

impl<'a, 'e> Call<'a, 'e> {
    pub(super) fn new(vra: &'a mut Vra, exchange: &'a mut Exchange<'e>) -> Self {
        let query = exchange.request.uri().query().unwrap_or_default();
        Self { parameters: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(), vra, exchange }
    }

    pub(super) fn authenticate(&mut self) -> Result<()> {
        let token = self.exchange.header("authorization").and_then(|header| header.strip_prefix("Bearer "));
        let token = token.unwrap_or_default().to_owned();
        if self.vra.tokens.accept(&token) {
            if !self.exchange.suffers(Fault::ExpiredLogin) {
                return Ok(());
            }
            self.vra.tokens.revoke(&token);
        }
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "Authentication required."))
    }

    pub(crate) fn log_in(&mut self) -> String {
        self.exchange.counters.logins += 1;
        self.vra.tokens.issue()
    }

    /// Refuses every query parameter but those in `names`, which are parted by spaces.
    pub(crate) fn taking(&mut self, names: &str) -> Result<&mut Self> {
        let always = (self.vra.generation == Generation::Eight).then_some("apiVersion");
        let is_known = |name: &str| names.split_whitespace().chain(always).any(|known| known == name);
        match self.parameters.iter().find(|(name, _)| !is_known(name)) {
            Some((name, _)) => {
                Err(Refusal::not_simulated(format_args!("the parameter `{name}` of {}", self.exchange.label())))
            }
            None => Ok(self),
        }
    }

    /// Refuses every query parameter.
    pub(crate) fn plain(&mut self) -> Result<&mut Self> {
        self.taking("")
    }

    pub(crate) fn parameters(&self) -> &[(String, String)] {
        &self.parameters
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| Refusal::invalid(format!("`{name}` cannot be `{text}`.")));
        self.text(name).map(parse).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.parsed(name)?.unwrap_or_default())
    }

    /// The values of a parameter that may be repeated, or hold several with commas between.
    pub(crate) fn list(&self, name: &str) -> Vec<&str> {
        let values = self.parameters.iter().filter(|(given, _)| given == name);
        values.flat_map(|(_, value)| value.split(',')).filter(|value| !value.is_empty()).collect()
    }

    /// The size of a page, which the server limits.
    pub(crate) fn page_size(&self, name: &str) -> Result<usize> {
        const USUAL: usize = 20;
        let size = self.parsed(name)?.map_or(USUAL, std::num::NonZeroUsize::get);
        Ok(size.min(self.vra.world.server.max_page_size.get()))
    }

    pub(crate) fn bytes(&self, media_type: &str) -> Result<&[u8]> {
        let given = self.exchange.header("content-type").and_then(|header| header.split(';').next());
        if given.map(str::trim) != Some(media_type) {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("The body must be {media_type}.")));
        }
        Ok(self.exchange.request.body())
    }

    pub(crate) fn body<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(self.bytes("application/json")?)
            .map_err(|error| Refusal::invalid(format!("The body cannot be read: {error}.")))
    }

    pub(crate) fn submit(&mut self, order: Order) -> RequestNumber {
        let fails = self.exchange.suffers(Fault::TaskFailure);
        self.vra.submit(order, fails)
    }

    /// Submits an order for a deployment that exists, unless another request is in its way.
    pub(crate) fn submit_day_two(&mut self, order: Order) -> Result<RequestNumber> {
        let deployment = &self.vra.deployments[&order.deployment];
        if self.vra.is_busy(deployment, order.machine.as_ref().map(|(id, _)| *id)) || self.exchange.suffers(Fault::Busy)
        {
            self.exchange.counters.refused_busy += 1;
            let message = format!("Another request is already in progress on the deployment {}.", deployment.name);
            return Err(Refusal::new(StatusCode::CONFLICT, message));
        }
        Ok(self.submit(order))
    }
}
