//! Reads of what a cloud's administrators set up: organizations, VDCs, catalogs, policies and networks.

#[macro_use]
mod answers;
mod catalogs;
mod dates;
mod filter;
mod networks;
mod orgs;
mod policies;
mod vdcs;

use std::hash::Hash;
use std::sync::Arc;

pub use catalogs::*;
pub use dates::DateCondition;
pub use filter::{Age, Filter, MetadataCondition, Pick};
pub use networks::*;
pub use orgs::*;
pub use policies::*;
use uuid::Uuid;
pub use vdcs::*;
use vmuster_runtime::Memo;

use crate::{Error, Result, Subject};

/// The look-ups that many reads share.
#[derive(Default)]
pub(crate) struct Directory {
    orgs: Listing<(), Reference>,
    /// By organization.
    catalogs: Listing<String, Reference>,
    catalog_names: Memo<Uuid, Reference, Error>,
    /// By the path that lists them.
    policies: Listing<String, Policy>,
}

impl Directory {
    pub(crate) fn forget_all(&self) {
        self.orgs.forget_all();
        self.catalogs.forget_all();
        self.catalog_names.forget_all();
        self.policies.forget_all();
    }
}

/// Lists that are read once, and again when they lack what is asked for, which may have been made since.
pub(crate) struct Listing<K, T>(Memo<K, Arc<[T]>, Error>);

impl<K, T> Default for Listing<K, T> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<K: Eq + Hash + Clone, T> Listing<K, T> {
    pub(crate) fn forget_all(&self) {
        self.0.forget_all();
    }

    pub(crate) async fn find<U, F: Future<Output = Result<Vec<T>>>>(
        &self,
        key: &K,
        list: impl Fn() -> F,
        find: impl Fn(&[T]) -> Result<U>,
    ) -> Result<U> {
        let read = || self.0.get(key, Box::pin(async { Ok(list().await?.into()) }));
        if let Ok(found) = find(&read().await?) {
            return Ok(found);
        }
        self.0.forget(key);
        find(&read().await?)
    }
}

answers! {
    /// A mention of an entity.
    #[derive(serde::Deserialize)]
    #[serde(default)]
    pub struct Reference in "Catalog" {
        #[serde(deserialize_with = "answers::or_zero")]
        name: String = "@name",
        id: String = "@id",
        href: String = "@href",
    }
}

/// The UUID at the end of a URN or an href.
fn trailing_uuid(text: &str) -> Option<Uuid> {
    Uuid::try_parse(text.get(text.len().checked_sub(36)?..)?).ok()
}

fn same_entity(one: &str, other: &str) -> bool {
    trailing_uuid(one).is_some_and(|id| trailing_uuid(other) == Some(id))
}

/// The UUID in an id or href that the server sent.
fn answered_id(text: &str) -> Result<Uuid> {
    trailing_uuid(text).ok_or_else(|| Error::Unreadable(format!("{text:?} holds no id")))
}

/// The UUID in an id that the caller gave as `argument`.
fn given_id(text: &str, argument: &'static str) -> Result<Uuid> {
    trailing_uuid(text).ok_or_else(|| Error::invalid(Subject::Argument(argument), format!("{text:?} is not an id")))
}

/// Blames `argument` when the entity that it names is deleted or hidden.
fn blame_absence(argument: &'static str, kind: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error {
        _ if error.is_invisible() => Error::invalid(
            Subject::Argument(argument),
            format!("there is no {kind} with this id that this user can see"),
        ),
        _ => error,
    }
}

/// A kind of thing and where it is looked for, to choose one by name and to say why none was found.
pub(crate) struct Sought {
    pub(crate) kind: &'static str,
    /// Such as `catalog "images"`.
    pub(crate) place: String,
    /// The input that holds the name.
    pub(crate) subject: Subject,
}

impl Sought {
    fn new(kind: &'static str, place: String) -> Self {
        Self { kind, place, subject: Subject::Name }
    }

    /// The item of exactly this name, or else of this name in another case.
    pub(crate) fn named<'a, T: 'a>(
        &self,
        name: &str,
        items: impl IntoIterator<Item = &'a T>,
        name_of: impl Fn(&T) -> &str,
    ) -> Result<&'a T> {
        let items: Vec<_> = items.into_iter().collect();
        let is_exact = items.iter().any(|item| name_of(item) == name);
        let fits = |item: &&&T| if is_exact { name_of(item) == name } else { name_of(item).eq_ignore_ascii_case(name) };
        let Self { kind, place, subject } = self;
        let problem = match items.iter().filter(fits).collect::<Vec<_>>().as_slice() {
            [only] => return Ok(only),
            [] => {
                let known = crate::error::choices(items.iter().map(|item| name_of(item)));
                format!("there is no {kind} {name:?} in {place}; it has {known}")
            }
            several => format!("the {kind} name {name:?} is used {} times in {place}", several.len()),
        };
        Err(Error::invalid(*subject, problem))
    }
}
