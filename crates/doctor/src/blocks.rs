//! The provider blocks of a root module, as far as they are made of text, variables and locals.
//!
//! Either syntax is first put as the JSON one, in which every string is a template.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fs_err as fs;
use hcl_edit::Decorate;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::parser::{parse_body, parse_template};
use hcl_edit::structure::{BlockLabel, Body};
use hcl_edit::template::Element;
use serde_json::{Map, Value, json};

/// Locals may refer to each other in a circle.
const MAX_DEPTH: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) provider: String,
    pub(crate) alias: Option<String>,
    pub(crate) arguments: BTreeMap<String, String>,
    /// The arguments that only an engine can work out.
    pub(crate) unknown: Vec<String>,
}

/// No error quotes a file.
pub(crate) fn read(folder: &Path, var_files: &[PathBuf]) -> Result<Vec<Block>> {
    let entries = fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<_> = entries.filter(|name| !name.starts_with('.')).collect();
    names.sort_by_cached_key(|name| (name.contains("override."), name.clone()));
    let is = |name: &str, end: &str| name.trim_end_matches(".json").ends_with(end);
    // OpenTofu reads `x.tofu` in place of `x.tf`.
    let is_shadowed =
        |name: &str| name.rsplit_once(".tf").is_some_and(|(a, b)| names.contains(&format!("{a}.tofu{b}")));

    let (mut scope, mut blocks) = (json!({"var": {}, "local": {}}), BTreeMap::<_, Map<_, _>>::new());
    for name in names.iter().filter(|name| (is(name, ".tf") && !is_shadowed(name)) || is(name, ".tofu")) {
        let file = parse(&folder.join(name))?;
        for (name, declaration) in labelled(&file, "variable") {
            if let Some(default) = declaration.get("default") {
                scope["var"][name] = default.clone();
            }
        }
        for (name, value) in members(&file).filter(|(kind, _)| *kind == "locals").flat_map(|(_, it)| members(it)) {
            scope["local"][name] = value.clone();
        }
        for (provider, body) in labelled(&file, "provider") {
            let alias = body.get("alias").and_then(Value::as_str).map(str::to_owned);
            blocks.entry((provider.clone(), alias)).or_default().extend(body.clone());
        }
    }
    for (name, value) in env::vars_os() {
        if let Some((name, value)) = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_")).zip(value.to_str()) {
            scope["var"][name] = escaped(value).into();
        }
    }
    let automatic = ["terraform.tfvars", ".auto.tfvars"].into_iter().flat_map(|end| {
        names.iter().filter(move |name| is(name, end) && (end.starts_with('.') || name.starts_with(end)))
    });
    for path in automatic.map(|name| folder.join(name)).chain(var_files.iter().cloned()) {
        for (name, value) in members(&parse(&path)?) {
            // In a JSON file of variables, a string is only text.
            let text = value.as_str().filter(|_| is_json(&path));
            scope["var"][name] = text.map_or_else(|| value.clone(), |text| escaped(text).into());
        }
    }
    Ok(blocks.into_iter().map(|((provider, alias), body)| Block::of(provider, alias, &body, &scope)).collect())
}

impl Block {
    /// The arguments if all are known, and otherwise which are not.
    pub(crate) fn known(&self) -> Result<&BTreeMap<String, String>, String> {
        let lack = || format!("`{}` needs an engine, or `--var-file`", self.unknown.join("` and `"));
        self.unknown.is_empty().then_some(&self.arguments).ok_or_else(lack)
    }

    fn of(provider: String, alias: Option<String>, body: &Map<String, Value>, scope: &Value) -> Self {
        let mut block = Self { provider, alias, ..Self::default() };
        let is_argument =
            |name: &str| !["alias", "version", "features", "ignore_metadata_changes", "//"].contains(&name);
        for (name, value) in body.iter().filter(|(name, _)| is_argument(name)) {
            match evaluate(value, scope, 0).map(|value| (value.is_null(), text(&value))) {
                Some((true, _)) => {}
                Some((_, Some(text))) => _ = block.arguments.insert(name.clone(), text),
                _ => block.unknown.push(name.clone()),
            }
        }
        block
    }
}

fn evaluate(value: &Value, scope: &Value, depth: usize) -> Option<Value> {
    match value {
        _ if depth > MAX_DEPTH => None,
        Value::Array(items) => items.iter().map(|item| evaluate(item, scope, depth)).collect(),
        Value::String(template) => {
            let part = |element: &Element| match element {
                Element::Literal(text) => Some(text.as_str().into()),
                Element::Interpolation(it) => {
                    let found = it.expr.to_string().trim().split('.').try_fold(scope, |scope, step| scope.get(step));
                    evaluate(found?, scope, depth + 1)
                }
                Element::Directive(_) => None,
            };
            match &parse_template(template).ok()?.iter().map(part).collect::<Option<Vec<Value>>>()?[..] {
                [only] => Some(only.clone()),
                parts => parts.iter().map(text).collect::<Option<String>>().map(Into::into),
            }
        }
        other => Some(other.clone()),
    }
}

/// As the argument's variable would hold it.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Array(items) => Some(items.iter().map(text).collect::<Option<Vec<_>>>()?.join(";")),
        Value::Null | Value::Object(_) => None,
    }
}

/// An object, or each of a list of them.
fn objects(value: &Value) -> impl Iterator<Item = &Map<String, Value>> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_object)
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    objects(value).flatten()
}

/// The blocks of a kind that has one label.
fn labelled<'a>(file: &'a Value, kind: &'a str) -> impl Iterator<Item = (&'a String, &'a Map<String, Value>)> {
    let all = members(file).filter(move |(known, _)| *known == kind).flat_map(|(_, blocks)| members(blocks));
    all.flat_map(|(label, bodies)| objects(bodies).map(move |body| (label, body)))
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

fn parse(path: &Path) -> Result<Value> {
    let text = fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let parsed = if is_json(path) {
        serde_json::from_str(text).map_err(Into::into)
    } else {
        parse_body(text)
            .map(|body| of_file(&body))
            .map_err(|it| anyhow!("{} at line {}", it.message(), it.location().line()))
    };
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

fn of_file(file: &Body) -> Value {
    let blocks = file.blocks().map(|block| {
        let labels = [block.ident.as_str()].into_iter().chain(block.labels.iter().map(BlockLabel::as_str));
        labels.rfold(arguments(&block.body), |body, label| json!({label: body}))
    });
    blocks.chain([arguments(file)]).collect()
}

fn arguments(body: &Body) -> Value {
    body.attributes().map(|it| (it.key.as_str(), of_expression(&it.value))).collect()
}

fn of_expression(expression: &Expression) -> Value {
    match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => (**flag).into(),
        Expression::Number(number) => number.value().to_string().into(),
        Expression::String(text) => escaped(text).into(),
        Expression::Array(items) => items.iter().map(of_expression).collect(),
        Expression::Object(members) => {
            let name = |key: &ObjectKey| match key {
                ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
                ObjectKey::Expression(name) => name.as_str().map(str::to_owned),
            };
            members.iter().filter_map(|(key, value)| Some((name(key)?, of_expression(value.expr())))).collect()
        }
        Expression::StringTemplate(template) => {
            let part = |element: &Element| match element {
                Element::Literal(text) => escaped(text),
                Element::Interpolation(it) => format!("${{{}}}", it.expr),
                Element::Directive(_) => "${directive}".into(),
            };
            template.iter().map(part).collect::<String>().into()
        }
        other => {
            let mut bare = other.clone();
            bare.decor_mut().clear();
            format!("${{{bare}}}").into()
        }
    }
}

fn escaped(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = r#"
variable "host" { default = "unused" }
variable "login" { default = { user = "ann", "password" = "a$${b}\\\"" } }
variable "unset" {}
locals {
  url    = "https://${var.host}/api"
  circle = local.circle
}
provider "vcd" {
  url      = local.url # the API
  user     = var.login.user
  password = var.login.password
  vdc      = null
  retries  = 5
}
provider "vcd" {
  alias = "b"
  org   = upper("a")
  url   = local.circle
  user  = var.unset
}
"#;

    #[test]
    fn what_needs_no_engine_is_worked_out_in_either_syntax_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("main.tf", MAIN),
            ("more.tf.json", r#"{"provider": {"azurerm": {}}}"#),
            ("more.tofu.json", r#"{"provider": {"vra": [{"url": "${local.url}", "insecure": true}]}}"#),
            ("terraform.tfvars", "host = \"early\"\n"),
            ("a.auto.tfvars.json", r#"{"host": "late"}"#),
        ] {
            fs::write(folder.path().join(name), format!("\u{feff}{text}").replace('\n', "\r\n")).unwrap();
        }
        let [main, other, vra] = &read(folder.path(), &[]).unwrap()[..] else { panic!("expected three blocks") };
        let url = "https://late/api";
        assert_eq!(json!(main.arguments), json!({"url": url, "user": "ann", "password": "a${b}\\\"", "retries": "5"}));
        assert_eq!((other.alias.as_deref(), other.unknown.len(), main.unknown.len()), (Some("b"), 3, 0));
        assert_eq!(json!(vra.arguments), json!({"url": url, "insecure": "true"}));
    }
}
