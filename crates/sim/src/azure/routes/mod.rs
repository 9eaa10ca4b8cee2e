//! Resource Manager's API, below `/subscriptions`.

mod lists;
mod offers;
mod operations;
mod resources;

use axum::http::StatusCode;
use serde_json::json;

use super::Azure;
use super::http::{Answer, Call, Error, Result, require};
use super::id::{Id, Kind, SUBSCRIPTION};

pub(super) fn serve(azure: &mut Azure, call: &mut Call, path: &[&str]) -> Result<Answer> {
    let now = azure.wall_time();
    azure.credentials.authenticate(call, now)?;
    azure.throttle.resource_manager(call, azure.now)?;
    let [subscription, path @ ..] = path else {
        call.taking(Kind::Group.api_versions(), &[])?;
        require(call.method == "GET", || call.unknown_route())?;
        return Ok(json!({"value": [offers::subscription()]}).into());
    };
    require(*subscription == SUBSCRIPTION, || {
        let message =
            format!("The subscription '{subscription}' could not be found. The simulator's is {SUBSCRIPTION}.");
        Error::new(StatusCode::NOT_FOUND, "SubscriptionNotFound", message)
    })?;

    let (scope, rest) = Id::split(path).map_or((None, path), |(id, rest)| (Some(id), rest));
    let rest: Vec<_> = rest.iter().map(|word| word.to_lowercase()).collect();
    let rest: Vec<_> = rest.iter().map(String::as_str).collect();
    let to_network = path.iter().any(|word| word.eq_ignore_ascii_case("Microsoft.Network"));
    if to_network {
        azure.throttle.network(call, azure.now)?;
    }
    match (call.method, scope, &rest[..]) {
        (_, Some(id), []) => resources::serve(azure, call, &id),
        (_, Some(id), [action]) if id.kind == Kind::Vm => resources::serve_below_vm(azure, call, &id, action),
        ("GET", Some(id), [children])
            if id.kind.child().is_some_and(|kind| kind.collection().eq_ignore_ascii_case(children)) =>
        {
            lists::of_type(azure, call, Some(&id), id.child("").kind)
        }
        ("GET", scope, ["providers", namespace, collection])
            if scope.as_ref().is_none_or(|id| id.kind == Kind::Group)
                && let Some(kind) = Kind::find(namespace, collection) =>
        {
            lists::of_type(azure, call, scope.as_ref(), kind)
        }
        ("GET", scope, ["resources"]) if scope.as_ref().is_none_or(|id| id.kind == Kind::Group) => {
            lists::of_any_type(azure, call, scope.as_ref())
        }
        ("GET", Some(_), ["providers", "microsoft.compute", "diskencryptionsets", _]) => {
            offers::encryption_set(azure, call)
        }
        ("GET", None, ["resourcegroups"]) => lists::of_type(azure, call, None, Kind::Group),
        ("GET", None, ["operationresults", id]) => operations::poll(azure, call, id, true),
        (
            "GET",
            None,
            ["providers", _, "locations", _, kind @ ("operations" | "operationresults" | "diskoperations"), id],
        ) => {
            let wants_result = *kind == "operationresults" || call.flag("monitor")?;
            operations::poll(azure, call, id, wants_result)
        }
        (_, None, rest) => offers::serve(azure, call, rest),
        _ => Err(call.unknown_route()),
    }
}
