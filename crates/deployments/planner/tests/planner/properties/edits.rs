//! What users do.

use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_planner::{Request, Verb};

use crate::world::{World, about};

pub(super) const ZONES: [&str; 3] = ["z1", "z2", "z3"];

/// Changes one thing, and leaves the manifest valid.
pub(super) fn edit(world: &mut World, rng: &mut Rng) {
    let position = rng.usize(..2);
    let name = world.manifest["instance_groups"][position]["name"].as_str().unwrap().to_owned();
    let disk_type = |rng: &mut Rng| rng.choice(["plain", "roomy", "fast"]);
    let keys = match rng.u8(..14) {
        0..3 => json!({"instances": rng.u8(..7)}),
        3..6 => json!({"azs": some_of(rng, &ZONES)}),
        6 => json!({"persistent_disks": null, "persistent_disk_type": disk_type(rng).filter(|_| rng.u8(..3) > 0)}),
        7 => {
            let disks =
                some_of(rng, &["data", "logs"]).into_iter().map(|name| json!({"name": name, "type": disk_type(rng)}));
            json!({"persistent_disk_type": null, "persistent_disks": disks.collect::<Vec<_>>()})
        }
        8 => json!({"vm_type": rng.choice(["small", "large"])}),
        9 => json!({"update": {"vm_strategy": rng.choice(["delete-create", "create-swap-delete"])}}),
        10 => {
            let renamed = format!("{}{}", &name[..1], rng.u32(..));
            json!({"name": renamed, "migrated_from": rng.bool().then(|| json!([{"name": name}]))})
        }
        11 => {
            let mut networks = vec![json!({"name": rng.choice(["net", "wide"]), "default": ["dns", "gateway"]})];
            networks.extend(
                rng.choice(["six", "dhcp", "pool", "floating"])
                    .filter(|_| rng.bool())
                    .map(|name| json!({"name": name})),
            );
            if rng.bool() {
                networks[0]["static_ips"] = json!([]);
            }
            json!({"networks": networks})
        }
        12 => {
            world.jobs_version += 1;
            return;
        }
        _ => {
            let ignored = rng.choice(0..2 * world.records.len());
            for (position, record) in world.records.iter_mut().enumerate() {
                record.ignore = Some(position) == ignored;
            }
            return;
        }
    };
    world.edit_group(position, keys);
    list_addresses(&mut world.manifest["instance_groups"][position], position, rng);
}

/// Gives each list of static addresses one for each instance, from a few, so that many are listed again.
fn list_addresses(group: &mut Value, position: usize, rng: &mut Rng) {
    let count = usize::try_from(group["instances"].as_u64().unwrap()).unwrap();
    let zones: Vec<_> =
        group["azs"].as_array().unwrap().iter().map(|zone| zone.as_str().unwrap()[1..].to_owned()).collect();
    for network in group["networks"].as_array_mut().unwrap() {
        let prefixes = match network["name"].as_str().unwrap() {
            "floating" => vec!["203.0.113".to_owned()],
            _ if network.get("static_ips").is_none() => continue,
            "net" => zones.iter().map(|zone| format!("10.0.{zone}")).collect(),
            _ => vec!["10.0.9".to_owned()],
        };
        let first = 200 + 10 * position;
        let mut ips: Vec<_> =
            prefixes.iter().flat_map(|prefix| (first..first + 7).map(move |host| format!("{prefix}.{host}"))).collect();
        rng.shuffle(&mut ips);
        let listed = network["static_ips"].as_array().cloned().unwrap_or_default();
        ips.sort_by_cached_key(|ip| !listed.contains(&json!(ip)) || rng.u8(..8) == 0);
        network["static_ips"] = json!(ips[..count]);
    }
}

pub(super) fn request(world: &World, rng: &mut Rng) -> Request {
    let verb = match rng.u8(..16) {
        0 => Verb::Start,
        1 => Verb::Stop { hard: rng.bool() },
        2 => Verb::Restart,
        3 => Verb::Recreate,
        4 => Verb::Deploy { recreate: rng.bool(), recreate_disks: rng.bool() },
        _ => return Request::default(),
    };
    about(verb, &world.records.iter().map(|record| record.id).filter(|_| rng.bool()).collect::<Vec<_>>())
}

/// At least one of them, in any order.
fn some_of(rng: &mut Rng, names: &[&'static str]) -> Vec<&'static str> {
    let mut names = names.to_vec();
    rng.shuffle(&mut names);
    names.truncate(rng.usize(1..=names.len()));
    names
}
