//! Reference pages in Markdown, written from the declarations.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Registry;
use crate::model::{Block, Declaration, Field, Presence};
use crate::provider::Provider;
use crate::value::{Number, Type, Value};

/// The provider's reference pages, by their paths: an index, the provider block, and a page for each type.
pub fn reference_pages<P: Provider>() -> BTreeMap<String, String> {
    let registry = Registry::<P>::of_provider();
    let mut pages = BTreeMap::from([("provider.md".to_owned(), page("The provider block", P::Config::declaration()))]);
    let mut index = String::from(
        "# Reference\n\nThese pages are generated from the declarations in the code. To bring them up to date, run \
         the tests with `VMUSTER_UPDATE_DOCS=1`.\n\nStart with [the provider block](provider.md).\n",
    );
    let resources: Vec<_> = registry.resources.iter().map(|(name, it)| (*name, it.declaration, it.import_id)).collect();
    let sources = registry.data_sources.iter().map(|(name, it)| (*name, &it.declaration, None)).collect();
    for (kind, folder, types) in [("Resource", "resources", resources), ("Data source", "data-sources", sources)] {
        let _ = write!(index, "\n| {kind} | Description |\n|---|---|\n");
        for (name, declaration, import_id) in types {
            let path = format!("{folder}/{name}.md");
            let summary = declaration.description.split_inclusive(". ").next().unwrap_or_default();
            let _ = writeln!(index, "| [{name}]({path}) | {} |", cell(summary.lines().next().unwrap_or_default()));
            let import = import_id.map(|form| format!("\n## Import\n\nThe id has the form `{form}`.\n"));
            pages.insert(path, page(&format!("{kind} `{name}`"), declaration) + &import.unwrap_or_default());
        }
    }
    pages.insert("README.md".to_owned(), index);
    pages
}

fn page(title: &str, declaration: &Declaration) -> String {
    let mut page = format!("# {title}\n{}\n## Arguments\n", paragraph(&declaration.description));
    arguments(&mut page, declaration, "");
    let mut rows = String::new();
    outputs(&mut rows, declaration, "", false);
    if !rows.is_empty() {
        let _ = write!(page, "\n## Outputs\n\n| Output | Type | Description |\n|---|---|---|\n{rows}");
    }
    page
}

/// The table of one block, followed by a section for each block in it.
fn arguments(page: &mut String, declaration: &Declaration, prefix: &str) {
    let mut fields: Vec<_> = declaration.fields.iter().filter(|field| !is_output(field)).collect();
    fields.sort_by_key(|field| (field.nested.is_some(), field.presence != Presence::Required));
    page.push_str("\n| Argument | Type | Default | Description |\n|---|---|---|---|\n");
    for field in &fields {
        let _ = writeln!(page, "| `{}` | {} | {} | {} |", field.name, kind(field), default(field), notes(field));
    }
    for (field, nested) in fields.iter().filter_map(|field| Some((field, field.nested.as_ref()?))) {
        let path = format!("{prefix}{}", field.name);
        let unused = if field.description.is_empty() { "" } else { &nested.declaration.description };
        let _ = write!(page, "\n### `{path}`\n{}", paragraph(unused));
        arguments(page, nested.declaration, &format!("{path}."));
    }
}

fn outputs(rows: &mut String, declaration: &Declaration, prefix: &str, within_output: bool) {
    for field in &declaration.fields {
        let (path, is_output) = (format!("{prefix}{}", field.name), within_output || is_output(field));
        if is_output {
            let notes = [Some(description(field).to_owned()), deprecation(field), sensitivity(field)];
            let _ = writeln!(rows, "| `{path}` | {} | {} |", type_name(&field.ty), sentences(notes));
        }
        if let Some(shape) = field.shape {
            outputs(rows, shape, &format!("{path}."), is_output);
        }
    }
}

fn is_output(field: &Field) -> bool {
    matches!(field.presence, Presence::Computed | Presence::Id)
}

fn kind(field: &Field) -> String {
    let Some(nested) = &field.nested else { return type_name(&field.ty) };
    match (nested.max_items, nested.key) {
        _ if matches!(field.ty, Type::Object(_)) => "block".into(),
        (Some(1), _) => "block".into(),
        (Some(most), _) => format!("up to {most} blocks"),
        (None, Some(key)) => format!("blocks, by `{key}`"),
        (None, None) if field.is_set() => "blocks".into(),
        (None, None) => "ordered blocks".into(),
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Number => "number".into(),
        Type::String => "string".into(),
        Type::Object(_) => "object".into(),
        Type::List(element) => format!("list({})", type_name(element)),
        Type::Set(element) => format!("set({})", type_name(element)),
        Type::Map(element) => format!("map({})", type_name(element)),
    }
}

fn default(field: &Field) -> String {
    let needs_blocks = field.nested.as_ref().is_some_and(|nested| nested.min_items > 0);
    match &field.default {
        Some(Value::String(text)) => format!("`{text:?}`"),
        Some(Value::Bool(flag)) => format!("`{flag}`"),
        Some(Value::Number(Number::Integer(number))) => format!("`{number}`"),
        _ if field.presence == Presence::Required || needs_blocks => "**required**".into(),
        _ if field.is_computed() => "computed".into(),
        _ => String::new(),
    }
}

fn notes(field: &Field) -> String {
    let list = |lead: &str, names: &[&str]| (!names.is_empty()).then(|| format!("{lead} `{}`.", names.join("`, `")));
    let rules = [
        list(if field.ignore_case { "In any case, one of" } else { "One of" }, field.one_of),
        list("Set exactly one of", field.exactly_one_of),
        list("Conflicts with", field.conflicts_with),
        list("Variable:", field.env.as_slice()),
        sensitivity(field),
        field.replace.then(|| "**A change replaces it.**".into()),
        field.replace_once_set.then(|| "**Once it is set, changing this replaces it.**".into()),
        field.replace_on_removal.then(|| "**Removing this replaces it.**".into()),
        field.unsupported.then(|| "**Not supported.**".into()),
        deprecation(field),
    ];
    let limits = field.limits.iter().map(|limit| Some(format!("It {limit}.")));
    sentences([Some(description(field).to_owned())].into_iter().chain(limits).chain(rules))
}

fn description(field: &Field) -> &str {
    match (field.description.as_str(), field.shape) {
        ("", Some(shape)) => &shape.description,
        ("", None) if field.presence == Presence::Id => "Its id.",
        (description, _) => description,
    }
}

fn deprecation(field: &Field) -> Option<String> {
    field.deprecated.map(|advice| format!("**Deprecated.** {advice}"))
}

fn sensitivity(field: &Field) -> Option<String> {
    field.sensitive.then(|| "Sensitive.".into())
}

fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    cell(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn cell(text: &str) -> String {
    text.trim().replace("\n\n", " ").replace('|', "\\|")
}

fn paragraph(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("\n{text}\n") }
}
