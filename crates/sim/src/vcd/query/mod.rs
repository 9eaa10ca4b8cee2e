//! The query service: `GET /api/query?type=...`.

mod filter;
mod site_records;
mod value;
mod vapp_records;

use std::collections::HashSet;

use axum::http::StatusCode;
use indexmap::IndexMap;
use url::form_urlencoded;

use self::filter::Filter;
use self::value::Value;
use super::error::{ApiError, Result};
use super::refs::{Media, Ref};
use super::render::{View, link};
use super::version::Api;
use crate::xml::Xml;

const DEFAULT_PAGE_SIZE: usize = 25;
const MAX_PAGE_SIZE: usize = 128;

/// One type of record, made from rows of type `R`.
struct Table<'a, R> {
    /// How its elements are named: `VM` for `VMRecord`.
    noun: &'static str,
    /// The rows that may match: all of them, or fewer where an index helps.
    rows: Vec<R>,
    entity: fn(R) -> Ref,
    columns: &'a [Column<'a, R>],
}

type Column<'a, R> = (&'static str, &'a dyn Fn(R) -> Value);

type Answerer = fn(View, &Query) -> Result<Page>;

const TYPES: [(&str, Answerer); 10] = [
    ("vm", vapp_records::vms),
    ("vApp", vapp_records::vapps),
    ("vAppNetwork", vapp_records::networks),
    ("task", vapp_records::tasks),
    ("orgVdc", site_records::vdcs),
    ("orgVdcNetwork", site_records::networks),
    ("catalog", site_records::catalogs),
    ("catalogItem", site_records::catalog_items),
    ("vAppTemplate", site_records::templates),
    ("media", site_records::media),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Records,
    /// With URNs in place of hrefs.
    IdRecords,
    /// Only each entity's name and href.
    References,
}

impl Format {
    const ALL: [Self; 3] = [Self::Records, Self::IdRecords, Self::References];

    fn names(self) -> (&'static str, Media) {
        match self {
            Self::Records => ("records", Media::RECORDS),
            Self::IdRecords => ("idrecords", Media("vcloud.query.idrecords")),
            Self::References => ("references", Media("vcloud.query.references")),
        }
    }
}

pub(super) struct Query {
    parameters: IndexMap<String, String>,
    format: Format,
    filter: Filter,
    page: usize,
    page_size: usize,
}

pub(super) struct Page {
    noun: &'static str,
    total: usize,
    /// The attributes of each record.
    pub records: Vec<Vec<(&'static str, String)>>,
}

/// The list of query types, from which some clients take their URLs.
pub(super) fn list(view: View, xml: &mut Xml) {
    xml.tag("QueryList").attr("href", view.url("/api/query")).attr("type", Media::QUERY_LIST).children(|xml| {
        for (name, _) in TYPES {
            for (format, media) in Format::ALL.map(Format::names) {
                let href = view.url(&format!("/api/query?type={name}&format={format}"));
                link(xml, "down", href).attr("name", name).attr("type", media).empty();
            }
        }
    });
}

impl Query {
    pub(super) fn parse(text: &str, api: Api) -> Result<Self> {
        const KNOWN: [&str; 10] =
            ["type", "format", "filter", "filterEncoded", "page", "pageSize", "sortAsc", "sortDesc", "fields", "links"];
        let parameters: IndexMap<_, _> = form_urlencoded::parse(text.as_bytes()).into_owned().collect();
        if let Some(unknown) = parameters.keys().find(|name| !KNOWN.contains(&name.as_str())) {
            return Err(ApiError::not_simulated(format_args!("the query parameter \"{unknown}\"")));
        }
        let get = |name: &str| parameters.get(name).map(String::as_str).filter(|value| !value.is_empty());
        let positive = |name: &str, default: usize| {
            let number = get(name).map_or(Some(default), |text| text.parse().ok().filter(|&number| number > 0));
            number.ok_or_else(|| ApiError::bad_request(format!("The query parameter {name} must be a number from 1.")))
        };

        let wanted = get("format").unwrap_or("records");
        let format = Format::ALL.into_iter().find(|format| format.names().0 == wanted);
        let format = format.ok_or_else(|| ApiError::bad_request(format!("There is no query format \"{wanted}\".")))?;
        let values_encoded = get("filterEncoded") == Some("true") && api < Api::FILTER_DECODED_ONCE;
        let filter = get("filter").map_or(Ok(Filter::All(Vec::new())), |text| {
            Filter::parse(text, values_encoded).map_err(|problem| {
                ApiError::bad_request(format!(
                    "QueryParseException: Cannot parse the supplied filter \"{text}\": {problem}."
                ))
            })
        })?;
        let (page, page_size) = (positive("page", 1)?, positive("pageSize", DEFAULT_PAGE_SIZE)?.min(MAX_PAGE_SIZE));
        Ok(Self { parameters, format, filter, page, page_size })
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub(super) fn media(&self) -> Media {
        self.format.names().1
    }

    pub(super) fn run(&self, view: View) -> Result<Page> {
        match self.parameter("type").unwrap_or_default() {
            wanted if wanted.starts_with("admin") => Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "FORBIDDEN",
                format!("The query type {wanted} needs a System login."),
            )),
            wanted => match TYPES.iter().find(|(name, _)| *name == wanted) {
                Some((_, answer)) => answer(view, self),
                None => {
                    Err(ApiError::not_simulated(format_args!("the query type \"{wanted}\" (types are case-sensitive)")))
                }
            },
        }
    }

    /// Filters, sorts and pages a table. A value is worked out only where it is needed.
    fn page_of<R: Copy>(&self, view: View, table: Table<R>) -> Result<Page> {
        let Table { noun, mut rows, entity, columns } = table;
        let itself = |row| Value::Entity(entity(row));
        let own_columns: [Column<R>; 2] = [("id", &itself), ("href", &itself)];
        let column = |name: &str| {
            if name.starts_with("metadata") {
                return Err(ApiError::not_simulated(format_args!("\"{name}\" in a query")));
            }
            let found = own_columns.iter().chain(columns).find(|column| column.0 == name);
            found.ok_or_else(|| ApiError::bad_request(format!("Invalid field name \"{name}\" for a {noun} query.")))
        };

        for term in self.filter.terms() {
            column(&term.field)?;
        }
        rows.retain(|&row| {
            self.filter.holds(&|term| column(&term.field).is_ok_and(|(_, value)| value(row).satisfies(term, view)))
        });
        if let Some(name) = self.parameter("sortAsc").or(self.parameter("sortDesc")) {
            let (_, value) = column(name)?;
            rows.sort_by_cached_key(|&row| value(row).sort_key());
            if self.parameter("sortAsc").is_none() {
                rows.reverse();
            }
        }

        let only_name = (self.format == Format::References).then_some("name");
        let mut shown = match only_name.or(self.parameter("fields")) {
            Some(names) => names.split(',').map(column).collect::<Result<_>>()?,
            None => Vec::from_iter(columns),
        };
        let mut seen = HashSet::from(["id", "href"]);
        shown.retain(|(name, _)| seen.insert(name));
        let as_urn = self.format == Format::IdRecords;
        let record = |&row: &R| {
            let own = [("href", view.href(entity(row)))].into_iter().chain(as_urn.then(|| ("id", entity(row).urn())));
            shown.iter().filter_map(|(name, value)| Some((*name, value(row).show(view, as_urn)?))).chain(own).collect()
        };
        let skipped = (self.page - 1).saturating_mul(self.page_size);
        Ok(Page {
            noun,
            total: rows.len(),
            records: rows.iter().skip(skipped).take(self.page_size).map(record).collect(),
        })
    }

    /// The rows that an index finds for the filter's terms on `field`, if it pins that field.
    fn indexed<R, I: IntoIterator<Item = R>>(&self, field: &str, find: impl Fn(&filter::Term) -> I) -> Option<Vec<R>> {
        let mut terms = self.filter.pinned(field)?;
        // An href and a URN can name one entity twice.
        let mut seen = HashSet::new();
        let is_name = field.to_lowercase().ends_with("name");
        terms.retain(|term| seen.insert(term.id.filter(|_| !is_name).ok_or(&term.value)));
        Some(terms.into_iter().flat_map(find).collect())
    }

    pub(super) fn write(&self, view: View, xml: &mut Xml, page: &Page) {
        let href = |number: usize| {
            let mut parameters = self.parameters.clone();
            parameters.extend(
                [("page", number), ("pageSize", self.page_size)].map(|(name, n)| (name.to_owned(), n.to_string())),
            );
            view.url(&format!(
                "/api/query?{}",
                form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
            ))
        };
        let last = page.total.div_ceil(self.page_size);
        let (root, element) = match self.format {
            Format::References => (format!("{}References", page.noun), format!("{}Reference", page.noun)),
            Format::Records | Format::IdRecords => ("QueryResultRecords".to_owned(), format!("{}Record", page.noun)),
        };
        xml.tag(&root)
            .attr_if("name", self.parameter("type"))
            .attr("page", self.page)
            .attr("pageSize", self.page_size)
            .attr("total", page.total)
            .attr("href", href(self.page))
            .attr("type", self.media())
            .children(|xml| {
                let before = (self.page > 1).then(|| [("firstPage", 1), ("previousPage", self.page - 1)]);
                let after = (self.page < last).then(|| [("nextPage", self.page + 1), ("lastPage", last)]);
                for (rel, number) in before.into_iter().chain(after).flatten() {
                    link(xml, rel, href(number)).attr("type", self.media()).empty();
                }
                for record in &page.records {
                    record.iter().fold(xml.tag(&element), |tag, (name, value)| tag.attr(name, value)).empty();
                }
            });
    }
}
