//! What the resource and the data source `vra_deployment` both report.

use std::collections::BTreeSet;

use serde_json::Value;
use vmuster_plugin::{Attr, block};
use vmuster_vra::Properties;
use vmuster_vra::v8::Deployment;

use super::records::{Reference, blocks, flag, integers, text_map, text_set, texts, times};

block! {
    pub(crate) struct Resource {
        /// Its id.
        id: String = computed(),
        /// Its name in the blueprint.
        name: String = computed(),
        /// Such as `Cloud.vSphere.Machine`.
        r#type: String = computed(),
        /// `OK`, `PARTIAL` or `TAINTED`.
        state: String = computed(),
        /// `SUCCESS`, `MISSING` or `STALE`.
        sync_status: String = computed(),
        /// Its description.
        description: String = computed(),
        /// When it was made.
        created_at: String = computed(),
        /// All of its properties.
        properties_json: String = computed(),
        /// The names of the resources that it needs.
        depends_on: BTreeSet<String> = computed(),
        expense: Vec<Expense> = computed_set(),
    }

    /// What it has cost.
    pub(crate) struct Expense {
        /// The sum of the parts.
        total_expense: f64 = computed(),
        /// For processors and memory.
        compute_expense: f64 = computed(),
        /// For networks.
        network_expense: f64 = computed(),
        /// For storage.
        storage_expense: f64 = computed(),
        /// For anything else.
        additional_expense: f64 = computed(),
        /// The currency.
        unit: String = computed(),
        /// The code of an error in the calculation.
        code: String = computed(),
        /// The text of that error.
        message: String = computed(),
        /// When it was calculated.
        last_update_time: String = computed(),
    }

    pub(crate) struct Request {
        /// Its id.
        id: String = computed(),
        /// Such as `Create`.
        name: String = computed(),
        /// Such as `SUCCESSFUL`.
        status: String = computed(),
        /// The explanation of a failure.
        details: String = computed(),
        /// The action that it ran.
        action_id: String = computed(),
        /// The blueprint that it asked for.
        blueprint_id: String = computed(),
        /// The catalog item that it asked for.
        catalog_item_id: String = computed(),
        /// Who sent it.
        requested_by: String = computed(),
        /// When it was sent.
        created_at: String = computed(),
        /// When it was taken up.
        initialized_at: String = computed(),
        /// When it was approved.
        approved_at: String = computed(),
        /// When it last changed.
        updated_at: String = computed(),
        /// When it ended.
        completed_at: String = computed(),
        /// Whether it can be cancelled.
        cancelable: bool = computed(),
        /// Whether it was dismissed.
        dismissed: bool = computed(),
        /// The number of its tasks.
        total_tasks: i64 = computed(),
        /// The number of those that have ended.
        completed_tasks: i64 = computed(),
        /// Its inputs.
        inputs: Properties = computed(),
        /// Its outputs.
        outputs: Properties = computed(),
        /// The resources that it acted on.
        resource_ids: BTreeSet<String> = computed(),
    }

    pub(crate) struct Status(running: crate::machines::Running) {
        /// Such as `CREATE_SUCCESSFUL`.
        status: String = computed(),
        /// The id of its organization.
        org_id: String = computed(),
        /// When it was made.
        created_at: String = computed(),
        /// Who made it.
        created_by: String = computed(),
        /// When it last changed.
        last_updated_at: String = computed(),
        /// Who last changed it.
        last_updated_by: String = computed(),
        /// Its project, with `expand_project`.
        project: Vec<Reference> = computed_set(),
        /// Its machines, networks and other parts.
        resources: Vec<Resource> = computed_set(),
        /// Its last request.
        last_request: Vec<Request> = computed(),
        expense: Vec<Expense> = computed_set(),
    }
}

impl Status {
    pub(super) fn show(&mut self, deployment: &Deployment, with_project: bool) {
        let record = &deployment.record;
        [self.status, self.org_id, self.created_by, self.last_updated_by] =
            texts(record, ["status", "orgId", "createdBy", "lastUpdatedBy"]);
        [self.created_at, self.last_updated_at] = times(record, ["createdAt", "lastUpdatedAt"]);
        self.project = blocks(if with_project { &record["project"] } else { &Value::Null }, Reference::of);
        self.resources = Attr::Known(deployment.resources.iter().map(Resource::of).collect());
        self.last_request = blocks(&record["lastRequest"], Request::of);
        self.expense = blocks(&record["expense"], Expense::of);
        self.running.show(deployment);
    }

    /// Plans for a request, which leaves its mark on all of these.
    pub(super) fn plan_change(&mut self) {
        [self.status, self.last_updated_at, self.last_updated_by] = [const { Attr::Unknown }; 3];
        (self.resources, self.last_request, self.expense) = (Attr::Unknown, Attr::Unknown, Attr::Unknown);
    }
}

impl Resource {
    fn of(record: &Value) -> Self {
        let [id, name, r#type, state, sync_status, description] =
            texts(record, ["id", "name", "type", "state", "syncStatus", "description"]);
        let [created_at] = times(record, ["createdAt"]);
        let mut properties = record["properties"].clone();
        properties.sort_all_objects();
        let (depends_on, expense) = (text_set(&record["dependsOn"]), blocks(&record["expense"], Expense::of));
        let properties_json = properties.to_string().into();
        Self { id, name, r#type, state, sync_status, description, created_at, properties_json, depends_on, expense }
    }
}

impl Expense {
    fn of(record: &Value) -> Self {
        let mut it = Self::default();
        [it.total_expense, it.compute_expense, it.network_expense, it.storage_expense, it.additional_expense] =
            ["totalExpense", "computeExpense", "networkExpense", "storageExpense", "additionalExpense"]
                .map(|member| record[member].as_f64().unwrap_or_default().into());
        [it.unit, it.code, it.message] = texts(record, ["unit", "code", "message"]);
        [it.last_update_time] = times(record, ["lastUpdatedTime"]);
        it
    }
}

impl Request {
    pub(super) fn of(record: &Value) -> Self {
        let mut it = Self {
            cancelable: flag(&record["cancelable"]),
            dismissed: flag(&record["dismissed"]),
            inputs: text_map(&record["inputs"]),
            outputs: text_map(&record["outputs"]),
            resource_ids: text_set(&record["resourceIds"]),
            ..Self::default()
        };
        [it.id, it.name, it.status, it.details] = texts(record, ["id", "name", "status", "details"]);
        [it.action_id, it.blueprint_id, it.catalog_item_id, it.requested_by] =
            texts(record, ["actionId", "blueprintId", "catalogItemId", "requestedBy"]);
        [it.created_at, it.initialized_at, it.approved_at, it.updated_at, it.completed_at] =
            times(record, ["createdAt", "initializedAt", "approvedAt", "updatedAt", "completedAt"]);
        [it.total_tasks, it.completed_tasks] = integers(record, ["totalTasks", "completedTasks"]);
        it
    }
}
