//! A job's spec, with its templates.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use vmuster_document::{Field, Fields, Map, Node, Origin, Problem, Problems, Reader};

use super::template::{Destinations, Template, relative_path};
use super::{JobFiles, MAX_JOB_BYTES, whole_file};

/// For the parts of a property's dotted name.
const MAX_PROPERTY_DEPTH: usize = 32;

pub(crate) struct JobSpec {
    pub(crate) name: String,
    pub(crate) templates: Vec<Template>,
    pub(crate) packages: Vec<String>,
    pub(crate) needs_monit: bool,
    /// Dotted names with their defaults, null where there is none.
    pub(crate) properties: Vec<(String, Json)>,
    pub(crate) provides: Vec<LinkSpec>,
    pub(crate) consumes: Vec<LinkSpec>,
}

#[derive(Clone)]
pub(crate) struct LinkSpec {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) is_optional: bool,
    /// The properties that a provider shares.
    pub(crate) properties: Vec<String>,
    pub(crate) origin: Origin,
}

impl JobSpec {
    pub(super) fn read(name: &str, files: &dyn JobFiles) -> Result<Self, Problems> {
        let file = files.name(files.spec_path());
        let bytes = files.read(files.spec_path())?;
        let bytes = bytes.ok_or_else(|| Problem::new(&whole_file(&file), format!("the job `{name}` has no spec")))?;
        let document = Node::decode(&file, &bytes)?;
        let reader = Reader::default();
        let spec = reader.root(&document, "a job's spec").map().ok_or_else(|| reader.problems())?;

        if let Some(field) = spec.require("name").filter(|field| field.text().is_some_and(|written| written != name)) {
            field.report("a job's spec must have the name of its folder", format!("write `name: {name}`"));
        }
        let mut problems = Problems::default();
        let templates = templates(name, &spec, files, &mut problems)?;
        let job = Self {
            name: name.to_owned(),
            needs_monit: templates.iter().any(Template::is_for_monit),
            templates,
            packages: names(&spec, "packages"),
            properties: entries(&spec, "properties").filter_map(property).collect(),
            provides: links(&spec, "provides"),
            consumes: links(&spec, "consumes"),
        };
        problems.extend(reader.problems());
        problems.or(job)
    }
}

fn templates(
    job: &str,
    spec: &Fields,
    files: &dyn JobFiles,
    problems: &mut Problems,
) -> Result<Vec<Template>, Problem> {
    let mut templates = Vec::new();
    let mut taken = Destinations::default();
    if let Some(monit) = files.read("monit")?.filter(|monit| !monit.trim_ascii().is_empty()) {
        taken.claim("monit");
        templates.push(Template::new(files.name("monit"), &format!("{job}/monit"), monit)?);
    }
    let mut read = |source: &str, destination: &str, origin: &Origin| {
        let path = format!("templates/{}", relative_path(source, origin)?);
        let target = relative_path(destination, origin)?;
        if !taken.claim(&target) {
            return Err(Problem::new(origin, format!("`{target}` collides with another file of this job")));
        }
        let contents = files.read(&path)?.ok_or_else(|| {
            Problem::new(origin, format!("the job `{job}` has no file `{path}`"))
                .hint("add it, or check its spelling and letter case")
        })?;
        Template::new(files.name(&path), &format!("{job}/{target}"), contents)
    };
    let mut total = 0;
    for (source, field) in entries(spec, "templates") {
        match field.text().map(|destination| read(&source, &destination, field.origin)).transpose() {
            Ok(template) => {
                total += template.as_ref().map_or(0, |template| template.contents.len() as u64);
                templates.extend(template);
            }
            Err(problem) => problems.push(problem),
        }
        if total > MAX_JOB_BYTES {
            let message = format!("this job's templates are past the limit of {} MiB", MAX_JOB_BYTES >> 20);
            return Err(Problem::new(field.origin, message));
        }
    }
    Ok(templates)
}

fn property((name, definition): (String, Field)) -> Option<(String, Json)> {
    if name.split('.').count() > MAX_PROPERTY_DEPTH {
        return definition
            .fail("this property is nested too deeply", format!("use at most {MAX_PROPERTY_DEPTH} parts"));
    }
    let default = if definition.node.is_null() { None } else { definition.map()?.get("default") };
    Some((name, default.map_or(Json::Null, |default| default.node.to_json())))
}

fn links(spec: &Fields, key: &str) -> Vec<LinkSpec> {
    let mut seen = BTreeSet::new();
    let link = |field: Field| {
        let link = field.map()?;
        let (name, kind) = (link.require("name")?.text()?, link.require("type")?.text()?);
        if !seen.insert(name.clone()) {
            field.report(format!("`{key}` has the link `{name}` twice"), "give each link a name of its own");
        }
        let is_optional = link.boolean("optional").unwrap_or_default();
        Some(LinkSpec { name, kind, is_optional, properties: names(&link, "properties"), origin: field.origin.clone() })
    };
    spec.list(key).into_iter().filter_map(link).collect()
}

fn names(parent: &Fields, key: &str) -> Vec<String> {
    filled(parent, key).and_then(|field| field.list()).iter().flatten().filter_map(Field::text).collect()
}

fn entries<'a>(parent: &Fields<'a>, key: &str) -> impl Iterator<Item = (String, Field<'a>)> + use<'a> {
    filled(parent, key).and_then(|field| field.map()).into_iter().flat_map(|map| map.entries())
}

/// Old specs write `properties: []` and `packages: {}`.
fn filled<'a>(parent: &Fields<'a>, key: &str) -> Option<Field<'a>> {
    let is_empty =
        |node: &Node| node.as_list().is_some_and(<[Node]>::is_empty) || node.as_map().is_some_and(Map::is_empty);
    parent.get(key).filter(|field| !is_empty(field.node))
}
