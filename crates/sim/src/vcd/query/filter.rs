//! The filter grammar: `name==web*;(status==POWERED_ON,isBusy!=false)`.
//!
//! `;` is "and" and binds tighter than `,`, which is "or". In a value, a backslash goes before each
//! of `( ) , ; \`. A `*` is always a wildcard.

use std::cmp::Ordering;

use uuid::Uuid;

use crate::vcd::refs::trailing_id;

const RESERVED: [char; 5] = ['(', ')', ',', ';', '\\'];
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Term(Term),
}

#[derive(Debug, PartialEq)]
pub(super) struct Term {
    pub field: String,
    pub operator: Operator,
    /// In lower case, since comparisons ignore case.
    pub value: String,
    /// The id in the value, if it is an href, a URN or an id.
    pub id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

const OPERATORS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("=lt=", Operator::Less),
    ("=le=", Operator::AtMost),
    ("=gt=", Operator::Greater),
    ("=ge=", Operator::AtLeast),
];

impl Operator {
    /// `order` is how the record's value compares with the filter's, if it compares at all.
    pub(super) fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::NotEqual => !order.is_some_and(Ordering::is_eq),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }
}

impl Term {
    pub(super) fn new(field: &str, operator: Operator, value: &str) -> Self {
        Self { field: field.to_owned(), operator, value: value.to_lowercase(), id: trailing_id(value) }
    }

    /// How `text` compares with the value. A wildcard match counts as equal.
    pub(super) fn compare_text(&self, text: &str) -> Ordering {
        let text = text.to_lowercase();
        if matches_wildcards(&self.value, &text) { Ordering::Equal } else { text.cmp(&self.value) }
    }
}

fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}

impl Filter {
    /// With `values_encoded`, each value is percent-decoded once the expression is taken apart.
    pub(super) fn parse(text: &str, values_encoded: bool) -> Result<Self, String> {
        let mut parser = Parser { rest: text, values_encoded };
        let filter = parser.any(0).and_then(|filter| match parser.rest {
            "" => Ok(filter),
            _ => Err("an unescaped bracket"),
        });
        filter.map_err(|problem| {
            format!("{problem} at character {}", text[..text.len() - parser.rest.len()].chars().count() + 1)
        })
    }

    pub(super) fn holds(&self, test: &impl Fn(&Term) -> bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(test)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(test)),
            Self::Term(term) => test(term),
        }
    }

    pub(super) fn terms(&self) -> Vec<&Term> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::terms).collect(),
            Self::Term(term) => vec![term],
        }
    }

    /// Terms `field==value`, without wildcards, of which every match satisfies at least one. With
    /// them an index can stand in for a scan.
    pub(super) fn pinned(&self, field: &str) -> Option<Vec<&Term>> {
        match self {
            Self::All(parts) => parts.iter().find_map(|part| part.pinned(field)),
            Self::Any(parts) => Some(parts.iter().map(|part| part.pinned(field)).collect::<Option<Vec<_>>>()?.concat()),
            Self::Term(term) => (term.field == field && term.operator == Operator::Equal && !term.value.contains('*'))
                .then(|| vec![term]),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    values_encoded: bool,
}

type Parsed<T> = Result<T, &'static str>;

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Parsed<Filter> {
        self.list(",", Filter::Any, |parser| parser.list(";", Filter::All, |parser| parser.operand(depth)))
    }

    fn list(
        &mut self,
        separator: &str,
        join: fn(Vec<Filter>) -> Filter,
        part: impl Fn(&mut Self) -> Parsed<Filter>,
    ) -> Parsed<Filter> {
        let mut parts = vec![part(self)?];
        while self.eat(separator) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn operand(&mut self, depth: usize) -> Parsed<Filter> {
        if !self.eat("(") {
            return self.term().map(Filter::Term);
        }
        if depth == MAX_DEPTH {
            return Err("too many nested brackets");
        }
        let inner = self.any(depth + 1)?;
        if self.eat(")") { Ok(inner) } else { Err("a missing bracket") }
    }

    fn term(&mut self) -> Parsed<Term> {
        let end = self.rest.find(|c| matches!(c, '=' | '!') || RESERVED.contains(&c)).unwrap_or(self.rest.len());
        let field;
        (field, self.rest) = self.rest.split_at(end);
        if field.is_empty() {
            return Err("a missing field name");
        }
        let (_, operator) = OPERATORS.into_iter().find(|(token, _)| self.eat(token)).ok_or("a missing operator")?;
        let mut value = self.value()?;
        if self.values_encoded {
            value = percent_encoding::percent_decode_str(&value).decode_utf8_lossy().into_owned();
        }
        Ok(Term::new(field, operator, &value))
    }

    fn value(&mut self) -> Parsed<String> {
        let mut value = String::new();
        loop {
            let (plain, rest) = self.rest.split_at(self.rest.find(RESERVED).unwrap_or(self.rest.len()));
            value.push_str(plain);
            self.rest = rest;
            if !self.eat("\\") {
                return if value.is_empty() { Err("a missing value") } else { Ok(value) };
            }
            let after = self.rest.strip_prefix(RESERVED).ok_or("a backslash before an ordinary character")?;
            value.push_str(&self.rest[..1]);
            self.rest = after;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn escaped(value: &str) -> String {
        value.chars().flat_map(|c| RESERVED.contains(&c).then_some('\\').into_iter().chain([c])).collect()
    }

    /// Filters, each with one way to write it.
    fn filters() -> impl Strategy<Value = (String, Filter)> {
        let term = ("[a-c]", 0..OPERATORS.len(), r"[aB é=!*(),;\\]{1,6}").prop_map(|(field, operator, value)| {
            let (token, operator) = OPERATORS[operator];
            (format!("{field}{token}{}", escaped(&value)), Filter::Term(Term::new(&field, operator, &value)))
        });
        term.prop_recursive(3, 12, 3, |inner| {
            (prop::collection::vec(inner, 2..4), any::<bool>()).prop_map(|(parts, all)| {
                let (texts, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
                let (separator, filter) = if all { (";", Filter::All(parts)) } else { (",", Filter::Any(parts)) };
                (format!("({})", texts.join(separator)), filter)
            })
        })
    }

    fn matches_naively(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|skip| matches_naively(rest, &text[skip..])),
            [first, rest @ ..] => text.first() == Some(first) && matches_naively(rest, &text[1..]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_parses_back((text, filter) in filters()) {
            prop_assert_eq!(Filter::parse(&text, false), Ok(filter));
        }

        #[test]
        fn a_match_satisfies_a_pinned_term((_, filter) in filters(), salt in any::<u64>()) {
            let test = |term: &Term| salt >> term.value.len() & 1 == 1;
            if let (Some(pinned), true) = (filter.pinned("a"), filter.holds(&test)) {
                prop_assert!(pinned.into_iter().any(test));
            }
        }

        #[test]
        fn any_text_gives_terms_or_a_place(text in r"[aé=!*(),;\\]{0,12}") {
            match Filter::parse(&text, false) {
                Ok(filter) => prop_assert!(!filter.terms().is_empty()),
                Err(problem) => prop_assert!(problem.contains(" at character ")),
            }
        }

        #[test]
        fn wildcards_agree_with_backtracking(pattern in "[ab*]{0,6}", text in "[ab]{0,6}") {
            prop_assert_eq!(matches_wildcards(&pattern, &text), matches_naively(pattern.as_bytes(), text.as_bytes()));
        }
    }

    #[test]
    fn and_binds_tighter_than_or() {
        assert_eq!(Filter::parse("a==1,b==2;c==3", false), Filter::parse("a==1,(b==2;c==3)", false));
    }

    #[test]
    fn mistakes_are_placed() {
        assert_eq!(Filter::parse("name==a(1)", false).unwrap_err(), "an unescaped bracket at character 8");
        assert_eq!(Filter::parse("name==a,b", false).unwrap_err(), "a missing operator at character 10");
        assert!(Filter::parse(&"(".repeat(9999), false).unwrap_err().starts_with("too many"));
    }
}
