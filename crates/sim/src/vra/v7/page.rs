//! Lists, whose pages count from 1.

use std::num::NonZeroUsize;

use serde_json::{Value, json};
use url::form_urlencoded::Serializer;

use super::link;
use crate::vra::http::{Answer, Call, Field, Result, filter, sort};

pub(super) fn page<T>(
    call: &Call,
    mut rows: Vec<T>,
    fields: &[Field<T>],
    write: impl Fn(&T) -> Value,
) -> Result<Answer> {
    filter(&mut rows, call.text("$filter"), fields)?;
    sort(&mut rows, &call.list("$orderby"), fields)?;
    let size = call.page_size("limit")?;
    let number = call.parsed("page")?.map_or(1, NonZeroUsize::get);
    let (pages, offset) = (rows.len().div_ceil(size), (number - 1).saturating_mul(size));

    let next = (number < pages).then(|| {
        let mut query = Serializer::new(String::new());
        query.extend_pairs(call.parameters().iter().filter(|(name, _)| name != "page"));
        query.append_pair("page", &(number + 1).to_string());
        link("next", &format!("{}{}?{}", call.vra.url, call.exchange.request.uri().path(), query.finish()))
    });
    Ok(json!({
        "links": Vec::from_iter(next),
        "content": rows.iter().skip(offset).take(size).map(write).collect::<Vec<_>>(),
        "metadata": {"size": size, "totalElements": rows.len(), "totalPages": pages, "number": number, "offset": offset},
    })
    .into())
}
