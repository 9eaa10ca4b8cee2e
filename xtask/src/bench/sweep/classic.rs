//! The inputs of the `azure` provider, on both of its APIs. No peer runs on today's engines.

use serde_json::{Value, json};
use vmuster_testkit::merged;

use super::subject::{Cloud, Peer, Subject, entries, text};

pub(super) const SUBJECTS: &[Subject] = &[
    instances::<true>("classic instances"),
    instances::<false>("instances on ARM"),
    networks::<true>("classic networks"),
    networks::<false>("networks on ARM"),
    services::<true>("classic services"),
    services::<false>("services on ARM"),
];

const fn subject<const IS_CLASSIC: bool>(kind: &'static str, unit: &'static str) -> Subject {
    Subject {
        sizes: &[],
        growth_from: 7,
        peer: Peer::LacksType,
        import_id: |it| format!("{}{}", if IS_CLASSIC { "classic:" } else { "" }, text(it, "name")),
        ..Subject::new(Cloud::Classic, kind, unit)
    }
}

const fn instances<const IS_CLASSIC: bool>(unit: &'static str) -> Subject {
    Subject {
        arguments: |size, edition| {
            let (sizes, image, storage) = if IS_CLASSIC {
                (["Small", "Medium"], "Ubuntu Server 14.04 LTS", Some("disks"))
            } else {
                (["Standard_B1s", "Standard_B2s"], "Canonical:ubuntu-24_04-lts:server:latest", None)
            };
            let own = json!({
                "image": image, "storage_service_name": storage, "size": sizes[edition as usize],
                "username": "ops", "password": "Simulated-only-1",
                "endpoint": [{"name": "ssh", "public_port": 22, "private_port": 22}],
            });
            counted(IS_CLASSIC, size, own)
        },
        ..subject::<IS_CLASSIC>("azure_instance", unit)
    }
}

const fn networks<const IS_CLASSIC: bool>(unit: &'static str) -> Subject {
    Subject {
        arguments: |size, edition| {
            let subnet = |n| json!({"name": format!("s{n}"), "address_prefix": format!("10.1.{n}.0/24")});
            let subnets: Value = (0..3 + edition).map(subnet).collect();
            counted(IS_CLASSIC, size, json!({"address_space": ["10.1.0.0/16"], "subnet": subnets}))
        },
        ..subject::<IS_CLASSIC>("azure_virtual_network", unit)
    }
}

const fn services<const IS_CLASSIC: bool>(unit: &'static str) -> Subject {
    Subject {
        arguments: |size, edition| {
            let note = if IS_CLASSIC {
                json!({"label": format!("edition {edition}")})
            } else {
                json!({"tags": entries(7, edition)})
            };
            counted(IS_CLASSIC, size, merged(note, json!({"ephemeral_contents": false})))
        },
        ..subject::<IS_CLASSIC>("azure_hosted_service", unit)
    }
}

fn counted(is_classic: bool, size: u32, own: Value) -> Value {
    merged(
        json!({"count": size, "name": "n-${count.index}", "location": "West Europe", "use_asm_api": is_classic}),
        own,
    )
}
