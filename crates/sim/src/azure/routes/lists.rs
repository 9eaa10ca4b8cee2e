//! Lists, a page at a time.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::azure::Azure;
use crate::azure::http::{Answer, Call, Error, Result};
use crate::azure::id::{Id, Kind, SUBSCRIPTION};
use crate::azure::json::{Document, without_nulls};
use crate::azure::store::Resource;
use crate::azure::throttle::Policy;
use crate::azure::types::{self, vm};
use crate::clock::float;

const SKIP_TOKEN: &str = "$skiptoken";

pub(super) fn of_type(azure: &mut Azure, call: &mut Call, scope: Option<&Id>, kind: Kind) -> Result<Answer> {
    let has_statuses = kind == Kind::Vm && scope.is_none();
    call.taking(kind.api_versions(), if has_statuses { &[SKIP_TOKEN, "statusOnly"] } else { &[SKIP_TOKEN] })?;
    if kind == Kind::Vm {
        azure.throttle.compute(call, Policy::HighCostGet, "", "", azure.now)?;
    }
    let azure = &*azure;
    let status = |vm: &Resource| {
        let properties = json!({"vmId": vm.guid, "provisioningState": vm.state.word(), "instanceView": vm::instance_view(azure, vm)});
        let mut shown = outline(vm);
        shown.set("properties", properties);
        shown
    };
    let whole = |resource: &Resource| types::show(azure, resource);
    let show: &dyn Fn(&Resource) -> Value = if call.flag("statusOnly")? { &status } else { &whole };
    page(azure, call, scope, |listed| listed == kind, show)
}

pub(super) fn of_any_type(azure: &Azure, call: &mut Call, scope: Option<&Id>) -> Result<Answer> {
    call.taking(Kind::Group.api_versions(), &[SKIP_TOKEN, "$expand", "$top"])?;
    let wants_state = call.parameter("$expand").is_some_and(|expand| expand.contains("provisioningState"));
    let show = |resource: &Resource| {
        let mut shown = outline(resource);
        shown.set("provisioningState", wants_state.then(|| types::state(azure, resource).word()));
        shown
    };
    page(azure, call, scope, |kind| Kind::IN_GROUPS.contains(&kind), &show)
}

fn outline(Resource { id, doc, .. }: &Resource) -> Value {
    without_nulls(json!({
        "id": id.to_string(), "name": id.name, "type": id.kind.type_name(),
        "location": doc["location"], "tags": doc["tags"], "zones": doc["zones"],
    }))
}

fn page(
    azure: &Azure,
    call: &mut Call,
    scope: Option<&Id>,
    is_listed: impl Fn(Kind) -> bool,
    show: &dyn Fn(&Resource) -> Value,
) -> Result<Answer> {
    let server = &azure.world.server;
    let above = match scope {
        Some(id) => azure.find(id)?.id.key(),
        None => format!("/subscriptions/{SUBSCRIPTION}"),
    };
    let after = match call.parameter(SKIP_TOKEN) {
        None if server.empty_pages => return Ok(json!({"value": [], "nextLink": link(azure, call, &above)}).into()),
        None => String::new(),
        Some(token) => (BASE64_URL_SAFE_NO_PAD.decode(token).ok().and_then(|key| String::from_utf8(key).ok()))
            .ok_or_else(|| Error::parameter(SKIP_TOKEN, "it is not one that a list gave."))?,
    };
    let top =
        call.parameter("$top").map(|top| top.parse().map_err(|_| Error::parameter("$top", "not a positive number.")));
    let usual = server.page_size.map_or(azure.timing.page_size, Into::into);
    let size = top.transpose()?.map_or(usual, |top: std::num::NonZeroUsize| usual.min(top.get()));

    let is_shown =
        |resource: &&Resource| is_listed(resource.id.kind) && resource.created_at + server.list_lag() <= azure.now;
    let mut rest = azure.store.under(&above, &after).filter(is_shown);
    let items: Vec<_> = rest.by_ref().take(size).collect();
    call.exchange.extra_time += float(items.len()) * azure.timing.list_per_item;
    let mut body = json!({});
    body.set("nextLink", rest.next().and(items.last()).map(|last| link(azure, call, &last.id.key())));
    body["value"] = items.into_iter().map(show).collect();
    Ok(body.into())
}

fn link(azure: &Azure, call: &Call, after: &str) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(call.parameters.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(SKIP_TOKEN)));
    query.append_pair(SKIP_TOKEN, &BASE64_URL_SAFE_NO_PAD.encode(after));
    format!("{}{}?{}", azure.url, call.exchange.request.uri().path(), query.finish())
}
