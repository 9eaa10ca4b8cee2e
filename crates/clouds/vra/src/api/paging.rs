//! Reading a whole list, page by page.

use crate::{Error, Result};

/// The most rows that one list may have.
pub(crate) const MAX_ROWS: usize = 100_000;
/// Enough for that many rows at vRA's default page size.
const MAX_PAGES: usize = MAX_ROWS / 20;
const MAX_RESTARTS: usize = 3;

/// `page` takes the number of pages and of rows so far, and gives the next rows and the length of the whole list. A
/// list of more than `limit` rows costs one request.
pub(crate) async fn every_page<T, F: Future<Output = Result<(Vec<T>, usize)>>>(
    limit: usize,
    page: impl Fn(usize, usize) -> F,
) -> Result<Vec<T>> {
    let refusal = |problem: String| Err(Error::Unreadable(format!("a list {problem}")));
    'restart: for _ in 0..=MAX_RESTARTS {
        let (mut rows, mut known_length) = (Vec::new(), 0);
        for number in 0..MAX_PAGES {
            let (more, length) = page(number, rows.len()).await?;
            if length > limit {
                return refusal(format!("has more than {limit} rows"));
            }
            // A row that went has moved another back onto a page that we have read.
            if length < known_length {
                continue 'restart;
            }
            known_length = length;
            let is_empty = more.is_empty();
            rows.extend(more);
            if is_empty || rows.len() >= length {
                return Ok(rows);
            }
        }
        return refusal(format!("has more than {MAX_PAGES} pages"));
    }
    refusal("kept changing while it was read".into())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::future::ready;

    use super::*;

    /// Reads pages of `size` from the list that `now` gives for each request, and counts the requests.
    async fn read(size: usize, now: impl Fn(usize) -> std::ops::Range<usize>) -> (Result<Vec<usize>>, usize) {
        let requests = Cell::new(0);
        let page = |_, rows| {
            let list = now(requests.replace(requests.get() + 1));
            ready(Ok((list.clone().skip(rows).take(size).collect(), list.len())))
        };
        (every_page(MAX_ROWS, page).await, requests.get())
    }

    #[tokio::test]
    async fn no_row_is_missed_when_another_goes_between_two_pages() {
        assert_eq!(read(2, |request| request.min(1)..5).await.0.unwrap(), [1, 2, 3, 4]);
    }

    #[tokio::test]
    async fn a_list_that_would_never_end_is_refused() {
        let outcomes = [
            (read(200, |_| 0..MAX_ROWS + 1).await, "rows", 1),
            (read(1, |request| 0..request + 2).await, "pages", MAX_PAGES),
            (read(1, |request| request..99).await, "kept changing", 8),
        ];
        for ((outcome, requests), word, expected) in outcomes {
            assert_eq!((outcome.unwrap_err().to_string().contains(word), requests), (true, expected), "{word}");
        }
    }
}
