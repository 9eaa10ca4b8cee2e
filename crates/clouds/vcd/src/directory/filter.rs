//! Choosing one row of a query, by its name or by a filter.

use jiff::Timestamp;
use regex_lite::Regex;
use vmuster_runtime::Wanted;

use super::{DateCondition, Sought, same_entity, trailing_uuid};
use crate::api::Query;
use crate::error::choices;
use crate::model::Record;
use crate::{Client, Error, Result, Subject};

#[derive(Clone, Debug)]
pub enum Pick {
    /// A name, or an id in its place.
    Name(String),
    Filter(Box<Filter>),
}

/// Conditions that must all hold, and for one entity only unless `age` chooses among several.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub name: Option<Regex>,
    /// For a network's gateway address.
    pub gateway: Option<Regex>,
    pub created: Option<DateCondition>,
    pub metadata: Vec<MetadataCondition>,
    pub age: Option<Age>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    Earliest,
    Latest,
}

#[derive(Clone, Debug)]
pub enum MetadataCondition {
    /// An entry that is absent counts as empty.
    Matches { key: String, system: bool, value: Regex },
    /// Judged by the server. `kind` is `STRING`, `NUMBER`, `BOOLEAN` or `DATETIME`.
    Equals { key: String, system: bool, kind: String, value: String },
}

impl Pick {
    /// In a rehearsal, has the simulator make up what is picked by name. A filter names nothing to make.
    pub(super) async fn improvise(&self, kind: &str, within: Option<&str>) {
        if let Self::Name(name) = self {
            Wanted { within, ..Wanted::named(kind, name) }.improvise().await;
        }
    }
}

impl Client {
    /// The one row that `pick` means, among those of `query` that `belongs` keeps.
    pub(super) async fn pick(
        &self,
        sought: &Sought,
        query: Query<'_>,
        belongs: impl Fn(&Record) -> bool,
        pick: &Pick,
    ) -> Result<Record> {
        let rows = async |query| -> Result<Vec<Record>> {
            Ok(self.0.api.query(query).await?.records.into_iter().filter(&belongs).collect())
        };
        match pick {
            Pick::Name(name) => {
                let namesakes = rows(query.clone().matching("name", &[name])).await?;
                if let Ok(row) = sought.named(name, &namesakes, |row| row.get("name")) {
                    return Ok(row.clone());
                }
                let all = rows(query).await?;
                let by_id = trailing_uuid(name).and(all.iter().find(|row| same_entity(row.get("href"), name)));
                by_id.map_or_else(|| sought.named(name, &all, |row| row.get("name")), Ok).cloned()
            }
            Pick::Filter(filter) => {
                let query = filter.metadata.iter().fold(query, |query, condition| match condition {
                    MetadataCondition::Equals { key, system, kind, value } => {
                        query.with_metadata(key, *system, kind, value)
                    }
                    MetadataCondition::Matches { .. } => query,
                });
                let mut candidates = rows(query.clone()).await?;
                candidates.retain(|row| filter.admits(row));
                for condition in &filter.metadata {
                    if let MetadataCondition::Matches { key, system, value } = condition {
                        let values = self.0.api.metadata_values(query.clone(), key, *system).await?;
                        candidates.retain(|row| value.is_match(values.get(row.get("href")).map_or("", String::as_str)));
                    }
                }
                filter.choose(sought, &candidates).cloned()
            }
        }
    }
}

impl Filter {
    fn admits(&self, row: &Record) -> bool {
        let finds = |pattern: &Option<Regex>, field| pattern.as_ref().is_none_or(|it| it.is_match(row.get(field)));
        finds(&self.name, "name")
            && finds(&self.gateway, "defaultGateway")
            && self.created.as_ref().is_none_or(|condition| created(row).is_some_and(|date| condition.holds_for(date)))
    }

    fn choose<'a>(&self, Sought { kind, place, .. }: &Sought, candidates: &'a [Record]) -> Result<&'a Record> {
        let dated = || candidates.iter().filter_map(|row| Some((created(row)?, row)));
        // Of equally old rows, the first wins.
        let chosen = match (candidates, self.age) {
            ([only], _) => Some(only),
            (_, Some(Age::Earliest)) => dated().min_by_key(|(date, _)| *date).map(|(_, row)| row),
            (_, Some(Age::Latest)) => dated().rev().max_by_key(|(date, _)| *date).map(|(_, row)| row),
            (_, None) => None,
        };
        chosen.ok_or_else(|| {
            let problem = if candidates.is_empty() {
                format!("no {kind} in {place} matches the filter")
            } else {
                let names = choices(candidates.iter().map(|row| row.get("name")));
                format!("more than one {kind} in {place} matches the filter: {names}")
            };
            Error::invalid(Subject::Argument("filter"), problem)
        })
    }
}

fn created(row: &Record) -> Option<Timestamp> {
    row.get("creationDate").parse().ok()
}
