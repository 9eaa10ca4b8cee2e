//! Lists, whose pages count from 0.

use serde_json::{Value, json};

use crate::vra::http::{Answer, Call, Field, Result, sort};

/// The page that `$top` and `$skip` ask for, in the order of `$orderby`.
pub(super) fn page<T>(
    call: &Call,
    mut rows: Vec<T>,
    fields: &[Field<T>],
    write: impl Fn(&T) -> Value,
) -> Result<Answer> {
    sort(&mut rows, &call.list("$orderby"), fields)?;
    Ok(slice(&rows, call.parsed("$skip")?.unwrap_or(0), call.page_size("$top")?, write).into())
}

pub(super) fn slice<T>(rows: &[T], offset: usize, size: usize, write: impl Fn(&T) -> Value) -> Value {
    let content: Vec<_> = rows.iter().skip(offset).take(size).map(write).collect();
    let (number, sort) = (offset / size, json!({"sorted": false, "unsorted": true, "empty": true}));
    json!({
        "totalElements": rows.len(), "totalPages": rows.len().div_ceil(size), "size": size, "number": number,
        "numberOfElements": content.len(), "empty": content.is_empty(),
        "first": offset == 0, "last": offset.saturating_add(size) >= rows.len(), "sort": sort,
        "pageable": {"offset": offset, "pageNumber": number, "pageSize": size, "paged": true, "unpaged": false, "sort": sort},
        "content": content,
    })
}
