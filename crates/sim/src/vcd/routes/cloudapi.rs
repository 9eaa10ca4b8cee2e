//! The JSON API: security tags, compute policies, networks and edge gateways.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Answer, Call};
use crate::clock::float;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::query::Query;
use crate::vcd::refs::{Kind, trailing_id};
use crate::vcd::render::View;
use crate::vcd::version::Api;

const POLICY_FIELDS: [&str; 6] = ["id", "name", "isSizingOnly", "isVgpuPolicy", "policyType", "pvdcId"];
const NETWORK_FIELDS: [&str; 6] = ["id", "name", "networkType", "ownerRef.id", "orgVdc.id", "connection.routerRef.id"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tags {
    /// The official client sends null for none.
    tags: Option<BTreeSet<String>>,
}

impl Call<'_, '_> {
    /// `path` is what follows `/cloudapi/`.
    pub(super) fn cloudapi(&mut self, method: &str, path: &str) -> Result<Answer> {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (view, site) = (self.view(), &self.vcd.site);
        let policies = || site.policies.iter().map(|&policy| view.policy_json(policy)).collect();
        let body = match (method, parts.as_slice()) {
            (_, ["1.0.0", "securityTags", rest @ ..]) => return self.security_tags(method, rest),
            ("GET", ["1.0.0", "sessions", "current"]) => return Ok(self.session_json()),
            ("GET", ["1.0.0" | "2.0.0", "vdcComputePolicies"]) => return self.list(&POLICY_FIELDS, policies()),
            ("GET", ["1.0.0" | "2.0.0", "vdcComputePolicies", urn]) => {
                view.policy_json(site.policy(id_in(urn, Kind::Policy)?)?)
            }
            ("GET", ["1.0.0" | "2.0.0", "vdcs", urn, "computePolicies"]) => {
                site.vdc(id_in(urn, Kind::Vdc)?)?;
                return self.list(&POLICY_FIELDS, policies());
            }
            ("GET", ["1.0.0", "vdcs", urn, "capabilities"]) => {
                site.vdc(id_in(urn, Kind::Vdc)?)?;
                let provider =
                    json!({ "name": "networkProvider", "value": "NSX_T", "type": "String", "category": "General" });
                return self.list(&["name"], vec![provider]);
            }
            ("GET", ["1.0.0", "vdcs", urn, "networkProfile"]) => {
                site.vdc(id_in(urn, Kind::Vdc)?).map(|_| json!({ "servicesEdgeCluster": null }))?
            }
            ("GET", ["1.0.0", "orgVdcNetworks"]) => {
                let networks = site.networks.iter().map(View::network_json).collect();
                return self.list(&NETWORK_FIELDS, networks);
            }
            ("GET", ["1.0.0", "orgVdcNetworks", urn]) => View::network_json(site.network(id_in(urn, Kind::Network)?)?),
            ("GET", ["1.0.0", "edgeGateways", urn]) => {
                view.edge_gateway_json(site.edge_gateway(id_in(urn, Kind::EdgeGateway)?)?)
            }
            _ => return Err(self.unknown_route()),
        };
        Ok(Answer::json(self.api, &body))
    }

    fn list_query(&self) -> Result<Query> {
        Query::parse_for_list(self.exchange.request.uri().query().unwrap_or_default(), self.api)
    }

    /// A page of `values`, which can be filtered and sorted by `fields`.
    fn list(&mut self, fields: &[&str], values: Vec<Value>) -> Result<Answer> {
        let query = self.list_query()?;
        let values = query.select(fields, values)?;
        Ok(self.page(&query, &values, |_, value| value.clone()))
    }

    fn page<R>(&mut self, query: &Query, rows: &[R], show: impl Fn(&Self, &R) -> Value) -> Answer {
        let values: Vec<_> = query.on_page(rows).map(|row| show(self, row)).collect();
        self.exchange.extra_time += self.vcd.timing.query_per_row * float(values.len());
        Answer::json(self.api, &query.json_page(rows.len(), &values))
    }

    fn security_tags(&mut self, method: &str, parts: &[&str]) -> Result<Answer> {
        self.require(Api::SECURITY_TAGS)?;
        let tags = || self.vcd.inventory.tags().map(|tag| json!({ "tag": tag, "value": tag })).collect();
        match (method, parts) {
            ("GET", ["values"]) => {
                let query = self.list_query()?;
                let tags = query.select(&["tag", "value"], tags())?;
                Ok(self.page(&query, &tags, |_, tag| json!({ "tag": tag["tag"] })))
            }
            ("GET", ["entities"]) => {
                let query = self.list_query()?;
                let tags = query.select(&["tag"], tags())?;
                let holders = tags
                    .iter()
                    .filter_map(|tag| tag["tag"].as_str())
                    .flat_map(|tag| self.vcd.inventory.vms_tagged(tag));
                let vms = Vec::from_iter(holders.collect::<BTreeSet<_>>());
                Ok(self.page(&query, &vms, |call, &vm| call.view().tagged_json(vm)))
            }
            ("GET" | "PUT", ["vm", urn]) => {
                let id = id_in(urn, Kind::Vm)?;
                if method == "PUT" {
                    let tags = self.tags_in_body()?;
                    self.vcd.inventory.update_vm(id, |vm| vm.tags = tags)?;
                }
                Ok(Answer::json(self.api, &json!({ "tags": self.vcd.inventory.vm(id)?.1.tags })))
            }
            _ => Err(self.unknown_route()),
        }
    }

    fn tags_in_body(&self) -> Result<BTreeSet<String>> {
        if !self.exchange.header("content-type").is_some_and(|sent| sent.starts_with("application/json")) {
            let message = "The Content-Type must be application/json.";
            return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UNSUPPORTED_MEDIA_TYPE", message));
        }
        let body: Tags = serde_json::from_slice(self.exchange.request.body())
            .map_err(|error| ApiError::bad_request(format!("The body is not a list of tags: {error}.")))?;
        Ok(body.tags.unwrap_or_default())
    }
}

fn id_in(urn: &str, kind: Kind) -> Result<Uuid> {
    let id = trailing_id(urn).filter(|&id| kind.of(id).urn() == urn);
    id.ok_or_else(|| ApiError::bad_request(format!("\"{urn}\" is not the URN of a {}.", kind.word())))
}
