//! What the subscription is, and what it can use.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::azure::Azure;
use crate::azure::http::{Answer, Call, Error, Result, require, segments};
use crate::azure::id::{Kind, SUBSCRIPTION, Service};
use crate::azure::login::TENANT;
use crate::azure::sizes::Size;
use crate::azure::world::location_name;

const SERVICES: [Service; 3] = [Service::Compute, Service::Network, Service::Resources];

/// `path` is in lower case.
pub(super) fn serve(azure: &Azure, call: &Call, path: &[&str]) -> Result<Answer> {
    let plain = || call.taking(Kind::Group.api_versions(), &[]);
    let service = |name: &str| SERVICES.into_iter().find(|service| service.namespace().eq_ignore_ascii_case(name));
    let body = match (call.method, path) {
        ("GET", []) => plain().map(|()| subscription())?,
        ("GET", ["providers"]) => plain().map(|()| json!({"value": SERVICES.map(provider)}))?,
        ("GET", ["providers", name]) | ("POST", ["providers", name, "register"]) => {
            plain()?;
            provider(service(name).ok_or_else(|| call.unknown_route())?)
        }
        ("GET", ["locations"]) => {
            plain()?;
            json!({"value": azure.world.locations.iter().map(location).collect::<Value>()})
        }
        ("GET", ["providers", "microsoft.compute", "skus"]) => skus(azure, call)?,
        ("GET", ["providers", "microsoft.compute", "locations", location, "vmsizes"]) => {
            call.taking(Kind::Vm.api_versions(), &[])?;
            require(azure.world.locations.contains_key(&location_name(location)), || {
                Error::bad(
                    "NoRegisteredProviderFound",
                    format!("No resource provider serves the location '{location}'."),
                )
            })?;
            sizes(azure.world.sizes.iter())
        }
        _ => return Err(call.unknown_route()),
    };
    Ok(body.into())
}

pub(super) fn subscription() -> Value {
    json!({
        "id": format!("/subscriptions/{SUBSCRIPTION}"), "subscriptionId": SUBSCRIPTION, "tenantId": TENANT,
        "displayName": "Simulated", "state": "Enabled",
    })
}

/// The one resource outside the simulated types that clients read. They want its type.
pub(super) fn encryption_set(azure: &Azure, call: &Call) -> Result<Answer> {
    call.taking(&[&["2022-03-02"], Kind::Disk.api_versions()].concat(), &[])?;
    let id = format!("/{}", segments(call.exchange.request.uri().path().split('/'))?.join("/"));
    require(azure.outside.has(&id), || {
        Error::new(StatusCode::NOT_FOUND, "ResourceNotFound", format!("The Resource '{id}' was not found."))
    })?;
    let properties = json!({"encryptionType": "EncryptionAtRestWithCustomerKey", "provisioningState": "Succeeded"});
    Ok(json!({"id": id, "properties": properties}).into())
}

fn provider(service: Service) -> Value {
    let namespace = service.namespace();
    let id = format!("/subscriptions/{SUBSCRIPTION}/providers/{namespace}");
    json!({"id": id, "namespace": namespace, "registrationState": "Registered"})
}

fn location((name, zones): (&String, &Vec<String>)) -> Value {
    let zone = |zone| json!({"logicalZone": zone, "physicalZone": format!("{name}-az{zone}")});
    json!({
        "id": format!("/subscriptions/{SUBSCRIPTION}/locations/{name}"), "name": name, "displayName": name,
        "type": "Region", "availabilityZoneMappings": zones.iter().map(zone).collect::<Value>(),
    })
}

pub(super) fn sizes<'a>(sizes: impl Iterator<Item = &'a Size>) -> Value {
    let size = |size: &Size| json!({"name": size.name, "numberOfCores": size.cpus, "memoryInMB": size.memory, "maxDataDiskCount": size.data_disks});
    json!({"value": sizes.map(size).collect::<Value>()})
}

fn skus(azure: &Azure, call: &Call) -> Result<Value> {
    call.taking(&["2021-07-01"], &["$filter"])?;
    let parse = |filter: &str| filter.strip_prefix("location eq '")?.strip_suffix('\'').map(str::to_lowercase);
    let unknown = || Error::not_simulated("a $filter other than location eq 'NAME'");
    let only = call.parameter("$filter").map(|filter| parse(filter).ok_or_else(unknown)).transpose()?;
    let sku = |location: &str, zones: &[String], size: &Size| {
        let capabilities = [
            ("vCPUs", size.cpus.to_string()),
            ("MemoryGB", (f64::from(size.memory) / 1024.0).to_string()),
            ("MaxDataDiskCount", size.data_disks.to_string()),
            ("MaxNetworkInterfaces", size.nics().to_string()),
            ("PremiumIO", if size.has_premium_storage() { "True" } else { "False" }.into()),
        ];
        json!({
            "resourceType": "virtualMachines", "name": size.name, "restrictions": [],
            "locations": [location], "locationInfo": [{"location": location, "zones": zones}],
            "capabilities": capabilities.map(|(name, value)| json!({"name": name, "value": value})),
        })
    };
    let locations = azure.world.locations.iter().filter(|(name, _)| only.as_ref().is_none_or(|only| only == *name));
    let skus = locations.flat_map(|(name, zones)| azure.world.sizes.iter().map(move |size| sku(name, zones, size)));
    Ok(json!({"value": skus.collect::<Value>()}))
}
