//! The data source `vra_project`.
//!
//! The official schema lets most of its outputs be set, to no effect. Here that is refused.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{Attr, DataSource, Diagnostics, block};
use vmuster_vra::{Properties, text_of};

use super::records::{blocks, flag, integers, text_map, texts};
use super::{Vra, key, require_one_key};
use crate::errors::plain;

block! {
    /// A project. Only `id` or `name` can be set; the rest is filled in.
    pub(crate) struct Project {
        /// Its id. Set this or `name`.
        id: String = optional_computed(),
        /// Its name.
        name: String = optional_computed(),
        /// Its description.
        description: String = optional_computed().unsupported(),
        /// The pattern of its machines' names.
        machine_naming_template: String = optional().unsupported(),
        /// How it chooses among zones.
        placement_policy: String = optional().unsupported(),
        /// Seconds that a provisioning task may take.
        operation_timeout: i64 = optional().unsupported(),
        /// Whether its members share their deployments.
        shared_resources: bool = optional_computed().unsupported(),
        /// Properties that all its requests get.
        custom_properties: Properties = optional().unsupported(),
        /// The addresses of its administrators.
        administrators: BTreeSet<String> = optional_computed().unsupported().deprecated("Use `administrator_roles`."),
        /// The addresses of its members.
        members: BTreeSet<String> = optional_computed().unsupported().deprecated("Use `member_roles`."),
        /// The addresses of its viewers.
        viewers: BTreeSet<String> = optional_computed().unsupported().deprecated("Use `viewer_roles`."),
        /// Its administrators.
        administrator_roles: Vec<Role> = set_block().unsupported(),
        /// Its members.
        member_roles: Vec<Role> = set_block().unsupported(),
        /// Its supervisors.
        supervisor_roles: Vec<Role> = set_block().unsupported(),
        /// Its viewers.
        viewer_roles: Vec<Role> = set_block().unsupported(),
        /// Its constraints on placement.
        constraints: Vec<Constraints> = set_block().max_items(1).unsupported(),
        /// Its cloud zones.
        zone_assignments: Vec<Zone> = set_block().unsupported(),
    }

    pub(crate) struct Role {
        /// The address of the user or group.
        email: String = required(),
        /// `user` or `group`.
        r#type: String = optional(),
    }

    pub(crate) struct Constraints {
        /// On where extensions run.
        extensibility: Vec<Constraint> = set_block(),
        /// On networks.
        network: Vec<Constraint> = set_block(),
        /// On storage.
        storage: Vec<Constraint> = set_block(),
    }

    pub(crate) struct Constraint {
        /// Such as `env:prod`.
        expression: String = required(),
        /// Whether it must be met.
        mandatory: bool = required(),
    }

    pub(crate) struct Zone {
        /// The zone's id.
        zone_id: String = computed(),
        /// Lower comes first.
        priority: i64 = optional_computed(),
        /// The most machines, or 0 for no limit.
        max_instances: i64 = optional_computed(),
        /// The most CPUs, or 0.
        cpu_limit: i64 = optional_computed(),
        /// The most memory, or 0.
        memory_limit_mb: i64 = optional_computed(),
        /// The most storage, or 0.
        storage_limit_gb: i64 = optional_computed(),
    }
}

impl Project {
    pub(super) fn of(record: &Value) -> Self {
        let mut it = Self {
            shared_resources: flag(&record["sharedResources"]),
            custom_properties: text_map(&record["customProperties"]),
            constraints: blocks(&record["constraints"], constraints),
            zone_assignments: blocks(&record["zones"], zone),
            ..Self::default()
        };
        [it.id, it.name, it.description, it.machine_naming_template, it.placement_policy] =
            texts(record, ["id", "name", "description", "machineNamingTemplate", "placementPolicy"]);
        [it.operation_timeout] = integers(record, ["operationTimeout"]);
        [it.administrator_roles, it.member_roles, it.supervisor_roles, it.viewer_roles] =
            ["administrators", "members", "supervisors", "viewers"].map(|member| blocks(&record[member], role));
        [it.administrators, it.members, it.viewers] = ["administrators", "members", "viewers"].map(|member| {
            Attr::Known(record[member].as_array().into_iter().flatten().map(|user| text_of(&user["email"])).collect())
        });
        it
    }
}

fn role(record: &Value) -> Role {
    let [email, r#type] = texts(record, ["email", "type"]);
    Role { email, r#type }
}

fn constraints(record: &Value) -> Constraints {
    let one =
        |it: &Value| Constraint { expression: text_of(&it["expression"]).into(), mandatory: flag(&it["mandatory"]) };
    let [extensibility, network, storage] =
        ["extensibility", "network", "storage"].map(|kind| blocks(&record[kind], one));
    Constraints { extensibility, network, storage }
}

fn zone(record: &Value) -> Zone {
    let [priority, max_instances, cpu_limit, memory_limit_mb, storage_limit_gb] =
        integers(record, ["priority", "maxNumberInstances", "cpuLimit", "memoryLimitMB", "storageLimitGB"]);
    let zone_id = text_of(&record["zoneId"]).into();
    Zone { zone_id, priority, max_instances, cpu_limit, memory_limit_mb, storage_limit_gb }
}

impl DataSource for Project {
    type Provider = Vra;
    type Model = Self;

    const TYPE_NAME: &'static str = "vra_project";

    fn validate(config: &Self, diagnostics: &mut Diagnostics) {
        require_one_key(&config.id, &config.name, diagnostics);
    }

    async fn read(provider: &Vra, config: Self) -> Result<Self, Diagnostics> {
        let read = async { provider.client().await?.project(key(&config.id, &config.name)).await };
        Ok(Self::of(&*read.await.map_err(|error| plain("Cannot read the project", &error))?))
    }
}
