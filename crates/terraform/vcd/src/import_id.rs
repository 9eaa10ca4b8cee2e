//! Import ids: names joined by a separator. A name that holds the separator stands in double quotes.

pub(crate) fn join(names: &[&str], separator: &str) -> String {
    if !names.iter().any(|name| name.contains(separator)) {
        return names.join(separator);
    }
    let quote = |name: &&str| {
        if name.contains(separator) || name.starts_with('"') { format!("\"{name}\"") } else { (*name).to_owned() }
    };
    names.iter().map(quote).collect::<Vec<_>>().join(separator)
}

/// None unless it has `count` names. Quotes are part of the names wherever that gives the right number.
pub(crate) fn split<'a>(id: &'a str, separator: &str, count: usize) -> Option<Vec<&'a str>> {
    let fits = |names: &Vec<&str>| names.len() == count && !names.contains(&"");
    Some(id.split(separator).collect()).filter(fits).or_else(|| unquoted(id, separator, count).filter(fits))
}

fn unquoted<'a>(mut rest: &'a str, separator: &str, count: usize) -> Option<Vec<&'a str>> {
    let mut names = Vec::new();
    for _ in 1..count {
        let (name, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once(&format!("\"{separator}"))?,
            None => rest.split_once(separator)?,
        };
        names.push(name);
        rest = after;
    }
    names.push(match rest.strip_prefix('"') {
        Some(quoted) => quoted.strip_suffix('"')?,
        None => Some(rest).filter(|name| !name.contains(separator))?,
    });
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_back_as_they_went_in() {
        let names = ["lab", "web.example.com", "\"quoted\"", "v1.", ".hidden"];
        for pair in names.iter().flat_map(|first| names.map(|second| [*first, second])) {
            assert_eq!(split(&join(&pair, "."), ".", 2), Some(pair.into()));
        }
        assert_eq!(join(&["org", "web.example"], "."), "org.\"web.example\"");
        for wrong in ["a", "a.", "a.b.c", "a.\"b.c", "\"a.b.c\""] {
            assert_eq!(split(wrong, ".", 2), None, "{wrong}");
        }
    }
}
