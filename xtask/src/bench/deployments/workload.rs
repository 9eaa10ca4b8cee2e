//! Inputs of any size for `interpolate` and `render`.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::deployments::Operator;

use super::shape::Shape;

/// What a run leaves behind, and the next must not find.
pub(super) const LEFTOVERS: &str = "out";

pub(super) struct Workload {
    pub(super) command: &'static str,
    pub(super) things: &'static str,
    pub(super) count: u32,
    /// Writes the files for so many things, and gives words that the output must have.
    pub(super) write: fn(&Operator, u32) -> Result<String>,
}

const RENDER: &str = "render file.yml --release release --dir out";

pub(super) const ALL: [Workload; 9] = [
    Workload { command: "interpolate file.yml", things: "groups", count: 10_000, write: groups },
    Workload { command: "interpolate file.yml", things: "merged aliases", count: 10_000, write: aliases },
    Workload { command: "interpolate file.yml -l more.yml", things: "variables", count: 10_000, write: variables },
    Workload {
        command: "interpolate file.yml --vars-store out/s.yml",
        things: "passwords",
        count: 1000,
        write: passwords,
    },
    Workload { command: "interpolate file.yml -o more.yml", things: "edits by name", count: 10_000, write: edits },
    Workload { command: "interpolate file.yml -o more.yml", things: "removals", count: 10_000, write: removals },
    Workload { command: RENDER, things: "instances of three templates", count: 2000, write: instances },
    Workload { command: RENDER, things: "templates and properties", count: 2000, write: templates },
    Workload { command: RENDER, things: "groups with links", count: 2000, write: links },
];

fn put(operator: &Operator, name: &str, contents: &Value) -> Result<()> {
    operator.write(name, format!("{contents:#}"))
}

fn numbered(count: u32, value: impl Fn(u32) -> Value) -> Value {
    (0..count).map(|number| (format!("k{number}"), value(number))).collect()
}

fn groups(operator: &Operator, count: u32) -> Result<String> {
    put(operator, "file.yml", &Shape::GroupsOfOne.manifest(count))?;
    Ok(format!("name: group-{}", count - 1))
}

fn aliases(operator: &Operator, count: u32) -> Result<String> {
    let uses: Vec<_> = (0..count).map(|number| format!("k{number}: {{<<: *a, own: {number}}}\n")).collect();
    operator.write("file.yml", format!("a: &a {{list: [1, 2, 3], text: shared}}\n{}", uses.concat()))?;
    Ok("own: 7\n  text: shared".to_owned())
}

fn variables(operator: &Operator, count: u32) -> Result<String> {
    put(operator, "file.yml", &numbered(count, |number| json!(format!("is-((k{number}))"))))?;
    put(operator, "more.yml", &numbered(count, |number| json!(number)))?;
    Ok("k7: is-7".to_owned())
}

fn passwords(operator: &Operator, count: u32) -> Result<String> {
    let definition = |number| json!({"name": format!("k{number}"), "type": "password"});
    put(operator, "file.yml", &json!({"variables": (0..count).map(definition).collect::<Value>()}))?;
    Ok("variables: []".to_owned())
}

fn edits(operator: &Operator, count: u32) -> Result<String> {
    put(operator, "file.yml", &Shape::StaticGroups.manifest(count))?;
    let edit = |n| json!({"type": "replace", "path": format!("/instance_groups/name=group-{n}/instances"), "value": 7});
    put(operator, "more.yml", &(0..count).map(edit).collect())?;
    Ok("instances: 7".to_owned())
}

fn removals(operator: &Operator, count: u32) -> Result<String> {
    put(operator, "file.yml", &json!({"left": numbered(count, |number| json!(number))}))?;
    put(operator, "more.yml", &(0..count).map(|n| json!({"type": "remove", "path": format!("/left/k{n}")})).collect())?;
    Ok("left: {}".to_owned())
}

/// Gives each group the job `app`, with what `job` says for the group's number.
fn release(
    operator: &Operator,
    mut manifest: Value,
    mut spec: Value,
    template: &str,
    job: impl Fn(u32) -> Value,
) -> Result<()> {
    for (group, number) in manifest["instance_groups"].as_array_mut().into_iter().flatten().zip(0..) {
        group["jobs"] = json!([job(number)]);
        group["jobs"][0]["name"] = json!("app");
    }
    for name in spec["templates"].as_object().into_iter().flat_map(|templates| templates.keys()) {
        operator.write(&format!("release/jobs/app/templates/{name}"), template)?;
    }
    spec["name"] = json!("app");
    put(operator, "release/jobs/app/spec", &spec)?;
    operator.write("release/config/final.yml", "name: bench")?;
    put(operator, "file.yml", &manifest)
}

fn plain_job(operator: &Operator, instances: u32, templates: u32, properties: u32) -> Result<String> {
    let spec = json!({
        "templates": numbered(templates, |number| json!(format!("config/{number}"))),
        "properties": numbered(properties, |_| json!({"default": "value"})),
    });
    let template = "<%= spec.id %> <%= spec.az %> <%= p('k1') %>";
    release(operator, Shape::OneGroup.manifest(instances), spec, template, |_| json!({}))?;
    Ok(format!("files of {instances} instance"))
}

fn instances(operator: &Operator, count: u32) -> Result<String> {
    plain_job(operator, count, 3, 100)
}

fn templates(operator: &Operator, count: u32) -> Result<String> {
    plain_job(operator, 1, count, count)
}

fn links(operator: &Operator, count: u32) -> Result<String> {
    let link = json!([{"name": "next", "type": "ring"}]);
    let spec = json!({"templates": {"next": "next"}, "provides": link, "consumes": link});
    let job = |number: u32| {
        let (own, next) = (format!("l{number}"), format!("l{}", (number + 1) % count));
        json!({"provides": {"next": {"as": own}}, "consumes": {"next": {"from": next}}})
    };
    release(operator, Shape::StaticGroups.manifest(count), spec, "<%= link('next').address %>", job)?;
    Ok(format!("files of {count} instances"))
}
