//! Random requests with odd values: each is answered, and one that is refused changes nothing.

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::common::send;
use crate::lab::{
    Lab, NETWORK, NIC, SUBNET, VM, WORLD, attach, disk, id, located, nic, public_ip, rule, subnet, vm, with,
};

/// Replaces or drops one value, anywhere in the body.
fn spoil(rng: &mut Rng, body: &mut Value) {
    let inner = match body {
        Value::Object(members) => rng.choice(members.values_mut()),
        Value::Array(items) => rng.choice(items.iter_mut()),
        _ => None,
    };
    match inner {
        Some(inner) if rng.u8(..8) > 0 => spoil(rng, inner),
        _ => {
            let odd = json!([
                null,
                "",
                "é/..",
                -1,
                i64::MAX,
                i64::MIN,
                1.5,
                true,
                [],
                [null],
                [{}],
                {},
                "0.0.0.0/0",
                id(NIC)
            ]);
            *body = rng.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}

#[test]
fn no_sequence_of_requests_breaks_the_cloud() {
    let lab = Lab::in_world(&format!("server.bucket_scale = 1000{WORLD}"));
    let seeds = [
        ("/resourceGroups/lab", json!({"location": "westeurope"})),
        (NETWORK, lab.get(NETWORK).json()),
        (SUBNET, subnet("10.0.0.0/20")),
        (NIC, nic(&json!({}))),
        (NIC, nic(&json!({"publicIPAddress": {"id": id("publicIPAddresses/ip")}}))),
        ("publicIPAddresses/ip", public_ip()),
        ("networkSecurityGroups/guard", located(&json!({"securityRules": [with(rule(100), "/name", json!("a"))]}))),
        ("networkSecurityGroups/guard/securityRules/a", rule(200)),
        ("availabilitySets/set", located(&json!({"platformFaultDomainCount": 2}))),
        ("disks/data", disk()),
        (VM, vm(NIC)),
        (VM, attach(&["disks/data"])),
    ];
    lab.control(Method::PUT, "/faults", &json!({"task-failure": 0.1})).ok();
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..800 {
        let (target, seed) = rng.choice(&seeds).unwrap();
        let shown = lab.get(target);
        let mut body = if shown.status == 200 && rng.bool() { shown.json() } else { seed.clone() };
        if rng.bool() {
            spoil(&mut rng, &mut body);
        }
        let (method, action) = match rng.u8(..16) {
            0 if !target.starts_with('/') || rng.u8(..4) == 0 => (Method::DELETE, ""),
            1 | 2 if *target == VM => (Method::POST, rng.choice(["/start", "/powerOff", "/deallocate"]).unwrap()),
            1..=4 => (Method::PATCH, ""),
            _ => (Method::PUT, ""),
        };
        let before = lab.look("/resources");
        let reply = send(lab.request(method.clone(), &format!("{target}{action}")).json(&body));
        assert!(reply.status < 300 || lab.look("/resources") == before, "{method} {target} {body}: {}", reply.text);
        accepted += u32::from(reply.status < 300);
        lab.advance(rng.choice([0, 1, 30, 200]).unwrap());
    }
    assert!(accepted > 200, "only {accepted} were accepted");
    lab.look("/condition");
    lab.look("/vms");
}

#[test]
fn odd_paths_and_outsize_bodies_get_an_error_of_azures_form() {
    let (lab, mut rng) = (Lab::in_world(&format!("server.bucket_scale = 1000{WORLD}vms = 1")), Rng::with_seed(1));
    let odd = ["", "%ff", "%2F", "%00", "é", "providers", "subnets", "operationResults", "?$top=0", "?$skiptoken=%ff"];
    let targets =
        [SUBNET, "virtualMachines/a-1/instanceView", "disks", "/providers/Microsoft.Compute/locations/a/operations/1"];
    for _ in 0..300 {
        let whole = id(rng.choice(targets).unwrap());
        let mut parts: Vec<_> = whole.split('/').collect();
        let place = rng.usize(1..parts.len());
        parts.splice(place..place + rng.usize(..2), rng.choice(odd));
        let path = parts.join("/");
        let url = format!("{}{path}{}api-version=2024-03-01", lab.origin, if path.contains('?') { '&' } else { '?' });
        let reply =
            send(lab.request(rng.choice([Method::GET, Method::PUT, Method::POST]).unwrap(), &url).json(&json!({})));
        assert!(
            reply.status < 300 || reply.status < 500 && reply.json()["error"]["code"].is_string(),
            "{url}: {}",
            reply.text
        );
    }
    let put = |body: String| send(lab.request(Method::PUT, NIC).header("content-type", "application/json").body(body));
    put("[".repeat(100_000)).refused(400, "InvalidRequestContent");
    put(format!("{}{}", nic(&json!({})), " ".repeat(4 << 20))).refused(413, "RequestContentTooLarge");
}
