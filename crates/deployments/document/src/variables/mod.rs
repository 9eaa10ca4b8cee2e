//! `((variables))`: where their values come from.

mod certificate;
mod generate;
mod interpolate;
mod keys;
mod placeholder;
mod store;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

pub(crate) use self::placeholder::{is_placeholder, unresolved};
use self::store::Store;
use crate::limits::{MAX_DEPTH, too_deep};
use crate::source::{Secrecy, Source, read_text};
use crate::{Map, Node, Origin, Problem, Problems, Reader, Value, yaml};

/// Values by name. Of two for one name the later wins, and any wins over the vars store.
#[derive(Default)]
pub struct Variables {
    given: Map,
    store: Option<Store>,
    used: HashSet<String>,
    /// The entries of `variables`, including those that interpolation has dropped from their document.
    definitions: Vec<Node>,
    /// An input was lost, so a value that is missing may be no mistake, and none is worth generating.
    pub(crate) is_incomplete: bool,
}

impl Variables {
    /// `-v NAME=VALUE`. The value is YAML, but text is taken as it is, less any quotes around it.
    pub fn set_inline(&mut self, argument: &str) -> Result<(), Problems> {
        let (name, text) = split_argument(argument, "-v", "NAME=VALUE")?;
        let source = Source::new(&format!("-v {name}"), text, Secrecy::Total);
        let origin = Origin::at(&source, 0, 0);
        let is_tag_like = text.starts_with('!') && !text.starts_with("!!");
        let parsed = if is_tag_like { None } else { Some(yaml::parse_strictly(&source).map_err(suggest_quotes)?) };
        let value = parsed.filter(|node| node.as_str().is_none()).unwrap_or_else(|| {
            let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
            Node::string(unquoted.unwrap_or(text), &origin)
        });
        self.set(name, &origin, value)
    }

    /// `--var-file NAME=PATH`. The value is the file's text.
    pub fn set_from_file(&mut self, argument: &str) -> Result<(), Problems> {
        let (name, path) = split_argument(argument, "--var-file", "NAME=PATH")?;
        let origin = Origin::of_file(Path::new(path));
        self.set(name, &origin, Node::string(read_text(Path::new(path))?, &origin))
    }

    /// `-l PATH`, a YAML map of names to values.
    pub fn load_file(&mut self, path: &Path) -> Result<(), Problems> {
        read_map(path)?.into_iter().try_for_each(|(name, value)| self.set(&name.key_text(), &name.origin, value))
    }

    /// `--vars-env PREFIX`: each `PREFIX_name` of `environment`, as YAML.
    pub fn load_environment(
        &mut self,
        prefix: &str,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<(), Problems> {
        for (key, text) in environment {
            let key = key.to_string_lossy();
            let Some(name) = key.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('_')) else { continue };
            let source = Source::new(&format!("${key}"), text.to_str().unwrap_or_default(), Secrecy::Total);
            let origin = Origin::at(&source, 0, 0);
            if text.to_str().is_none() {
                return Err(Problem::new(&origin, "the value is not UTF-8 text").hint("set it as UTF-8").into());
            }
            self.set(name, &origin, yaml::parse_strictly(&source).map_err(suggest_quotes)?)?;
        }
        Ok(())
    }

    /// `--vars-store PATH`, which need not exist yet. Nothing is generated without one.
    pub fn open_store(&mut self, path: &Path) -> Result<(), Problems> {
        self.store = Some(Store::open(path)?);
        Ok(())
    }

    pub(crate) fn save(&mut self) -> Result<(), Problems> {
        self.store.as_mut().map_or(Ok(()), Store::save)
    }

    /// The mistakes in the entries of `variables`. No stored value ever changes, so one that asks for that is refused,
    /// unless nothing will read it.
    pub fn check_definitions(&self, are_inert: bool) -> Problems {
        let reader = Reader::default();
        for definition in self.definitions.iter().filter(|definition| definition.as_map().is_some()) {
            reader.inert_if(are_inert, || generate::refuse_renewal(reader.root(definition, "a variable")));
        }
        reader.problems()
    }

    /// A problem for each variable that has a value which no document asked for.
    pub fn unused(&self) -> Problems {
        let names = self.given.keys().chain(self.store.iter().flat_map(|store| store.values().keys()));
        let unused = names.filter(|name| !self.used.contains(&name.key_text()));
        unused
            .map(|name| {
                Problem::new(&name.origin, format!("variable `{}` is never used", name.key_text()))
                    .hint("check its spelling, or remove it")
            })
            .collect()
    }

    fn get(&self, name: &str) -> Option<&Node> {
        self.given.get(name).or_else(|| self.store.as_ref()?.values().get(name))
    }

    /// A name such as `db.port` sets one key of the variable `db`.
    fn set(&mut self, name: &str, origin: &Origin, value: Node) -> Result<(), Problems> {
        let mut keys: Vec<&str> = name.split('.').collect();
        if keys.len() > MAX_DEPTH {
            return Err(too_deep(origin).into());
        }
        let last = keys.pop().unwrap_or_default();
        let mut map = &mut self.given;
        for key in keys {
            let inner = map.entry(Node::string(key, origin)).or_insert_with(|| Node::map([], origin));
            let Value::Map(inner) = &mut inner.value else {
                let message = format!("variable `{name}` cannot be set, because `{key}` is set and is not a map");
                return Err(Problem::new(origin, message).hint("set only one of them").into());
            };
            map = inner;
        }
        map.insert(Node::string(last, origin), value);
        Ok(())
    }
}

/// The message never repeats the argument, which may be a secret that lost its name.
fn split_argument<'a>(argument: &'a str, flag: &str, form: &str) -> Result<(&'a str, &'a str), Problem> {
    let halves = argument.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    halves.ok_or_else(|| {
        Problem::new(&Origin::default(), format!("`{flag}` takes {form}")).hint("neither side of the `=` may be empty")
    })
}

fn suggest_quotes(problems: Problems) -> Problems {
    let hint = "the value is read as YAML: for text, put quotes inside the shell's, as in NAME='\"text\"'";
    problems.into_iter().map(|problem| problem.hint(hint)).collect()
}

fn read_map(path: &Path) -> Result<Map, Problems> {
    let node = yaml::parse_strictly(&Source::read(path, Secrecy::Total)?)?;
    match node.value {
        Value::Null => Ok(Map::new()),
        Value::Map(map) => Ok(*map),
        _ => {
            let message = format!("a file of variables must be a map, but is {}", node.kind());
            Err(Problem::new(&node.origin, message).hint("write `name: value` lines").into())
        }
    }
}
