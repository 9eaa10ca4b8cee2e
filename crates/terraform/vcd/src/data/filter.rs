//! The `filter` blocks, which find an entity by something other than its exact name.

use regex_lite::Regex;
use vmuster_plugin::{Attr, Block, block};
use vmuster_vcd::directory::{Age, DateCondition, Filter, MetadataCondition, Pick};

use crate::common::{is_true, text};
use crate::metadata::regular_expression;

pub(super) const NAME_OR_FILTER: &[&str] = &["name", "filter"];

block! {
    /// Finds an entry of a catalog, or a catalog. Every condition must hold.
    pub struct DatedFilter {
        /// A regular expression that is found in the name.
        name_regex: String = optional().check(regular_expression),
        /// A condition on the date of creation, such as `>= 2024-03-10`. Without an offset it is in UTC.
        date: String = optional().check(date_condition),
        /// Of several matches, takes the oldest.
        earliest: bool = optional(),
        /// Of several matches, takes the newest.
        latest: bool = optional(),
        metadata: Vec<MetadataFilter> = list_block().check(usable_conditions),
    }

    /// Finds a network. Every condition must hold.
    pub struct AddressFilter {
        /// A regular expression that is found in the name.
        name_regex: String = optional().check(regular_expression),
        /// A regular expression that is found in the gateway's address.
        ip: String = optional().check(regular_expression),
    }

    /// Finds a network. Every condition must hold.
    pub struct NetworkFilter(address: AddressFilter) {
        metadata: Vec<MetadataFilter> = list_block().check(usable_conditions),
    }

    /// A condition on one metadata entry.
    pub struct MetadataFilter {
        /// The entry's name.
        key: String = required().check(not_empty),
        /// A regular expression that is found in its value. With `use_api_search`, the value itself.
        value: String = required().check(not_empty),
        /// Whether the entry is in the SYSTEM domain.
        is_system: bool = optional(),
        /// Has the server compare the value.
        use_api_search: bool = optional(),
        /// The type of the value, for `use_api_search`.
        r#type: String =
            optional().default("STRING").one_of(&["NONE", "STRING", "NUMBER", "BOOLEAN", "DATETIME"]).ignore_case(),
    }
}

/// A `filter` block that has passed validation.
pub(super) trait FilterBlock: Block {
    fn filter(&self) -> Filter;
}

pub(super) fn pick(name: &Attr<String>, blocks: &Attr<Vec<impl FilterBlock>>) -> Pick {
    blocks.items().first().map_or_else(|| Pick::Name(text(name).into()), |block| Pick::Filter(block.filter().into()))
}

impl FilterBlock for DatedFilter {
    fn filter(&self) -> Filter {
        Filter {
            name: pattern(&self.name_regex),
            created: text(&self.date).parse().ok(),
            age: is_true(self.earliest).then_some(Age::Earliest).or(is_true(self.latest).then_some(Age::Latest)),
            metadata: conditions(&self.metadata),
            gateway: None,
        }
    }
}

impl FilterBlock for AddressFilter {
    fn filter(&self) -> Filter {
        Filter { name: pattern(&self.name_regex), gateway: pattern(&self.ip), ..Filter::default() }
    }
}

impl FilterBlock for NetworkFilter {
    fn filter(&self) -> Filter {
        Filter { metadata: conditions(&self.metadata), ..self.address.filter() }
    }
}

fn conditions(blocks: &Attr<Vec<MetadataFilter>>) -> Vec<MetadataCondition> {
    let condition = |block: &MetadataFilter| {
        let (key, system) = (text(&block.key).into(), is_true(block.is_system));
        Some(if is_true(block.use_api_search) {
            MetadataCondition::Equals {
                key,
                system,
                kind: text(&block.r#type).to_uppercase(),
                value: text(&block.value).into(),
            }
        } else {
            MetadataCondition::Matches { key, system, value: pattern(&block.value)? }
        })
    };
    blocks.items().iter().filter_map(condition).collect()
}

fn pattern(attribute: &Attr<String>) -> Option<Regex> {
    Regex::new(attribute.non_empty()?).ok()
}

pub(super) fn one_age(blocks: &[DatedFilter]) -> Result<(), String> {
    let wants_both = blocks.iter().any(|block| is_true(block.earliest) && is_true(block.latest));
    if wants_both { Err("cannot ask for both `earliest` and `latest`".into()) } else { Ok(()) }
}

fn usable_conditions(blocks: &[MetadataFilter]) -> Result<(), String> {
    blocks.iter().try_for_each(|block| match block.use_api_search {
        Attr::Known(true) if text(&block.r#type).eq_ignore_ascii_case("none") => {
            Err("needs a `type` other than NONE for `use_api_search`".into())
        }
        Attr::Known(true) | Attr::Unknown => Ok(()),
        _ => regular_expression(text(&block.value)).map_err(|problem| format!("has a `value` that {problem}")),
    })
}

fn date_condition(condition: &str) -> Result<(), String> {
    if condition.is_empty() { Ok(()) } else { Ok(condition.parse::<DateCondition>().map(drop)?) }
}

fn not_empty(value: &str) -> Result<(), String> {
    if value.is_empty() { Err("must not be empty".into()) } else { Ok(()) }
}
