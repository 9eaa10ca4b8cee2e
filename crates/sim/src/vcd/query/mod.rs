//! The query service: `GET /api/query?type=...`.

mod catalog_records;
mod disk_records;
mod filter;
mod lists;
mod metadata;
mod site_records;
mod value;
mod vapp_records;

use std::collections::HashSet;

use indexmap::IndexMap;
use url::form_urlencoded;

use self::filter::Filter;
use self::metadata::MetadataField;
use self::value::Value;
use super::error::{ApiError, Result};
use super::model::Metadata;
use super::refs::{Kind, Media, Ref};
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

/// Each type with its name for the System organisation, which is the same where there is no other.
const TYPES: [(&str, &str, Answerer); 13] = [
    ("vm", "adminVM", vapp_records::vms),
    ("vApp", "adminVApp", vapp_records::vapps),
    ("vAppNetwork", "adminVAppNetwork", vapp_records::networks),
    ("task", "adminTask", vapp_records::tasks),
    ("disk", "adminDisk", disk_records::disks),
    ("orgVdc", "adminOrgVdc", site_records::vdcs),
    ("orgVdcNetwork", "orgVdcNetwork", site_records::networks),
    ("orgVdcStorageProfile", "adminOrgVdcStorageProfile", site_records::storage_profiles),
    ("edgeGateway", "edgeGateway", site_records::edge_gateways),
    ("catalog", "adminCatalog", catalog_records::catalogs),
    ("catalogItem", "adminCatalogItem", catalog_records::catalog_items),
    ("vAppTemplate", "adminVAppTemplate", catalog_records::templates),
    ("media", "adminMedia", catalog_records::media),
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
    noun: String,
    total: usize,
    pub records: Vec<Record>,
}

pub(super) struct Record {
    entity: Ref,
    attributes: Vec<(&'static str, String)>,
    /// The entries that `fields` asks for.
    metadata: Metadata,
}

/// The list of query types, from which some clients take their URLs.
pub(super) fn list(view: View, xml: &mut Xml) {
    xml.tag("QueryList").attr("href", view.url("/api/query")).attr("type", Media::QUERY_LIST).children(|xml| {
        for name in TYPES.map(|(name, admin_name, _)| if view.is_system { admin_name } else { name }) {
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
        Self::parse_among(&KNOWN, text, api)
    }

    fn parse_among(known: &[&str], text: &str, api: Api) -> Result<Self> {
        let parameters: IndexMap<_, _> = form_urlencoded::parse(text.as_bytes()).into_owned().collect();
        if let Some(unknown) = parameters.keys().find(|name| !known.contains(&name.as_str())) {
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
        let wanted = self.parameter("type").unwrap_or_default();
        let is_admin = wanted.starts_with("admin");
        if is_admin && !view.is_system {
            return Err(ApiError::needs_system(format_args!("The query type {wanted}")));
        }
        let found = TYPES.iter().find(|(name, admin_name, _)| [*name, *admin_name].contains(&wanted));
        let (_, admin_name, answer) = found.ok_or_else(|| {
            ApiError::not_simulated(format_args!("the query type \"{wanted}\" (types are case-sensitive)"))
        })?;
        let page = answer(view, self)?;
        Ok(match page.noun.as_str() {
            "OrgVdc" if is_admin => Page { noun: "AdminVdc".to_owned(), ..page },
            noun if is_admin => Page { noun: format!("Admin{noun}"), ..page },
            // These types list what the user's own organisation holds.
            _ if view.is_system && !view.in_tenant && wanted != *admin_name => {
                Page { total: 0, records: Vec::new(), ..page }
            }
            _ => page,
        })
    }

    fn sort_field(&self) -> Option<&str> {
        self.parameter("sortAsc").or(self.parameter("sortDesc"))
    }

    fn sort<R, K: Ord>(&self, rows: &mut [R], key: impl FnMut(&R) -> K) {
        rows.sort_by_cached_key(key);
        if self.parameter("sortAsc").is_none() {
            rows.reverse();
        }
    }

    pub(super) fn on_page<'r, R>(&self, rows: &'r [R]) -> impl Iterator<Item = &'r R> + use<'r, R> {
        rows.iter().skip((self.page - 1).saturating_mul(self.page_size)).take(self.page_size)
    }

    /// Filters, sorts and pages a table. A value is worked out only where it is needed.
    fn page_of<R: Copy>(&self, view: View, table: Table<R>) -> Result<Page> {
        let Table { noun, mut rows, entity, columns } = table;
        let itself = |row| Value::Entity(entity(row));
        let org = |_| Value::Entity(Kind::Org.of(view.vcd.site.org.id));
        let own_columns: [Column<R>; 2] = [("id", &itself), ("href", &itself)];
        let admin_columns: Option<Column<R>> = view.is_system.then_some(("org", &org));
        let columns: Vec<Column<R>> = columns.iter().copied().chain(admin_columns).collect();
        let column = |name: &str| {
            let found = own_columns.iter().chain(&columns).find(|column| column.0 == name);
            found.ok_or_else(|| ApiError::bad_request(format!("Invalid field name \"{name}\" for a {noun} query.")))
        };
        let metadata_of = |row| view.metadata_of(entity(row)).unwrap_or_default();

        for term in self.filter.terms() {
            match MetadataField::named(&term.field) {
                Some(_) => metadata::check_term(term)?,
                None => drop(column(&term.field)?),
            }
        }
        rows.retain(|&row| {
            self.filter.holds(&|term| match MetadataField::named(&term.field) {
                Some(field) => field.satisfies(&metadata_of(row), term),
                None => column(&term.field).is_ok_and(|(_, value)| value(row).satisfies(term)),
            })
        });
        if let Some(name) = self.sort_field() {
            let (_, value) = column(name)?;
            self.sort(&mut rows, |&row| value(row).sort_key());
        }

        let only_name = (self.format == Format::References).then_some("name");
        // The official client ends the list with a comma.
        let fields = only_name.or(self.parameter("fields")).map(|names| names.trim_end_matches(','));
        let keys = MetadataField::all_in(fields.unwrap_or_default())?;
        let mut shown = match fields {
            Some(names) => names
                .split(',')
                .filter(|name| MetadataField::named(name).is_none())
                .map(column)
                .collect::<Result<_>>()?,
            None => Vec::from_iter(&columns),
        };
        let mut seen = HashSet::from(["id", "href"]);
        shown.retain(|(name, _)| seen.insert(name));
        let as_urn = self.format == Format::IdRecords;
        let record = |&row: &R| {
            let own = [("href", view.href(entity(row)))].into_iter().chain(as_urn.then(|| ("id", entity(row).urn())));
            let values = shown.iter().filter_map(|(name, value)| Some((*name, value(row).show(view, as_urn)?)));
            let metadata =
                if keys.is_empty() { Metadata::default() } else { MetadataField::pick(&keys, metadata_of(row)) };
            Record { entity: entity(row), attributes: values.chain(own).collect(), metadata }
        };
        Ok(Page { noun: noun.to_owned(), total: rows.len(), records: self.on_page(&rows).map(record).collect() })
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
                    let tag =
                        record.attributes.iter().fold(xml.tag(&element), |tag, (name, value)| tag.attr(name, value));
                    if record.metadata.0.is_empty() {
                        tag.empty();
                    } else {
                        tag.children(|xml| view.metadata(xml, record.entity, &record.metadata));
                    }
                }
            });
    }
}
