//! `vmuster vms` and `vmuster instances`.

use anyhow::{Result, bail};
use vmuster_document::Node;
use vmuster_executor::{ProcessState, Status};
use vmuster_planner::{Instance, Vm};

use crate::context::{Context, Deployed};
use crate::ui::{Column, Table, count, list};

#[derive(clap::Args)]
pub struct Vms {
    /// Show the properties that each VM was made with
    #[arg(long)]
    cloud_properties: bool,
}

#[derive(clap::Args)]
pub struct Instances {
    /// Show the state, VM, disks, index and flags too
    #[arg(short = 'i', long)]
    details: bool,
    /// Show only the instances that are not running
    #[arg(short, long)]
    failing: bool,
}

struct Row<'a> {
    deployment: &'a str,
    instance: &'a Instance,
    /// `None` if the cloud could not be asked.
    status: Option<Status>,
}

impl Vms {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        for_each_deployment(context, |rows| {
            let mut columns = first_columns();
            columns.extend([vm_cid(), vm_type(), ("Active", |row| row.of_vm(|vm| (!vm.doomed).to_string()))]);
            columns.push(("Stemcell", |row| row.of_vm(stemcell)));
            if self.cloud_properties {
                columns.push(("Cloud Properties", |row| row.of_vm(cloud_properties)));
            }
            let has_vm = |row: &&Row| row.instance.vm.as_ref().is_some_and(|vm| vm.cid.is_some());
            Table::new("vms", &columns, rows.iter().filter(has_vm))
        })
        .await
    }
}

impl Instances {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        for_each_deployment(context, |rows| {
            let mut columns = first_columns();
            columns.push(("Deployment", |row| row.deployment.to_owned()));
            if self.details {
                columns.extend(details());
            }
            let state = |row: &Row| row.status.as_ref().map(|status| status.state);
            let runs = |row: &Row| matches!(state(row), Some(ProcessState::Running | ProcessState::Exists));
            Table::new("instances", &columns, rows.iter().filter(|row| !self.failing || !runs(row)))
        })
        .await
    }
}

/// A cloud that cannot be asked fails the command, after the records have been shown.
async fn for_each_deployment(context: &Context<'_>, table: impl Fn(&[Row]) -> Table) -> Result<()> {
    let chosen = context.chosen().await?;
    if chosen.is_empty() {
        context.ui.note("There are no deployments.");
    }
    let mut unasked = 0;
    for Deployed { settings, snapshot } in &chosen {
        let statuses = context.executor.statuses(snapshot).await.unwrap_or_else(|error| {
            context.ui.warn(&format!("cannot ask the cloud about `{}`: {error}", settings.name));
            unasked += 1;
            Vec::new()
        });
        let mut statuses = statuses.into_iter();
        let row = |instance| Row { deployment: &settings.name, instance, status: statuses.next() };
        let mut rows: Vec<_> = snapshot.instances.iter().map(row).collect();
        rows.sort_by_cached_key(|row| row.instance.to_string());
        context.ui.table(table(&rows).titled(format!("Deployment '{}'", settings.name)))?;
    }
    if unasked > 0 {
        bail!("the process states of {} are unknown", count(unasked, "deployment"));
    }
    Ok(())
}

fn first_columns<'a>() -> Vec<Column<Row<'a>>> {
    vec![
        ("Instance", |row| row.instance.to_string()),
        ("Process State", |row| row.status.as_ref().map_or("unknown".to_owned(), |status| status.state.to_string())),
        ("AZ", |row| row.instance.zone.clone().unwrap_or_default()),
        ("IPs", |row| row.status.as_ref().map_or_else(|| list(row.instance.ips()), |status| list(&status.ips))),
    ]
}

fn details<'a>() -> [Column<Row<'a>>; 8] {
    [
        ("State", |row| row.instance.state.to_string()),
        vm_cid(),
        vm_type(),
        ("Disk CIDs", |row| list(row.instance.disks.iter().filter_map(|disk| disk.cid.as_ref()))),
        ("Agent ID", |row| row.of_vm(|vm| vm.agent_id.to_string())),
        ("Index", |row| row.instance.index.to_string()),
        ("Bootstrap", |row| row.instance.bootstrap.to_string()),
        ("Ignore", |row| row.instance.ignore.to_string()),
    ]
}

fn vm_cid<'a>() -> Column<Row<'a>> {
    ("VM CID", |row| row.of_vm(|vm| vm.cid.clone().unwrap_or_default()))
}

fn vm_type<'a>() -> Column<Row<'a>> {
    ("VM Type", |row| row.instance.vm_type.clone().unwrap_or_default())
}

impl Row<'_> {
    fn of_vm(&self, cell: fn(&Vm) -> String) -> String {
        self.instance.vm.as_ref().map(cell).unwrap_or_default()
    }
}

pub(crate) fn stemcell(vm: &Vm) -> String {
    format!("{}/{}", vm.spec.stemcell.name, vm.spec.stemcell.version)
}

fn cloud_properties(vm: &Vm) -> String {
    let json = serde_json::Value::Object((*vm.spec.cloud_properties).clone()).to_string();
    Node::parse("", &json).map_or(json, |node| node.to_yaml().trim_end().to_owned())
}
