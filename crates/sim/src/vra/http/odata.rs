//! `$filter` and `$orderby`, as far as VMware documents them.

use std::cmp::Ordering;
use std::iter::Peekable;

use serde_json::Value;

use super::{Refusal, Result};

const MAX_DEPTH: usize = 32;

/// A property of a row by which lists can be filtered and sorted.
pub(crate) type Field<T> = (&'static str, fn(&T) -> Value);

/// Computes a value from a row.
type Term<'a, T> = Box<dyn Fn(&T) -> Value + 'a>;

#[derive(Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(String),
    Mark(char),
}

/// Keeps the rows for which `expression` holds.
pub(crate) fn filter<T>(rows: &mut Vec<T>, expression: Option<&str>, fields: &[Field<T>]) -> Result<()> {
    let Some(expression) = expression else { return Ok(()) };
    let test = tokens(expression).and_then(|tokens| {
        let mut parser = Parser { tokens: tokens.into_iter().peekable(), fields, depth: 0 };
        let test = parser.any()?;
        parser.tokens.next().map_or(Ok(test), |token| Err(format!("{token:?} is unexpected")))
    });
    let test = test.map_err(|problem| Refusal::invalid(format!("The filter cannot be used: {problem}.")))?;
    rows.retain(|row| test(row) == true);
    Ok(())
}

/// Sorts by criteria such as `name desc`.
pub(crate) fn sort<T>(rows: &mut [T], criteria: &[&str], fields: &[Field<T>]) -> Result<()> {
    for criterion in criteria.iter().rev() {
        let (name, direction) = criterion.trim().split_once(' ').unwrap_or((criterion.trim(), "asc"));
        let read = field(fields, name).map_err(|problem| Refusal::invalid(format!("Cannot sort: {problem}.")))?;
        // A missing value comes first.
        let order = |a: &T, b: &T| {
            let (a, b) = (read(a), read(b));
            compare(&a, &b).unwrap_or_else(|| b.is_null().cmp(&a.is_null()))
        };
        match direction.to_lowercase().as_str() {
            "asc" => rows.sort_by(order),
            "desc" => rows.sort_by(|a, b| order(b, a)),
            _ => return Err(Refusal::invalid(format!("Cannot sort: `{direction}` is neither asc nor desc."))),
        }
    }
    Ok(())
}

fn field<T>(fields: &[Field<T>], name: &str) -> Result<fn(&T) -> Value, String> {
    let found = fields.iter().find(|(known, _)| *known == name);
    found.map(|(_, read)| *read).ok_or_else(|| format!("the property `{name}` is unknown or NOT_SIMULATED"))
}

/// Dates compare as text. A number may be given in quotes.
fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ if a == b => Some(Ordering::Equal),
        _ => number(a)?.partial_cmp(&number(b)?),
    }
}

fn tokens(mut rest: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        match first {
            ' ' => rest = &rest[1..],
            '(' | ')' | ',' => {
                tokens.push(Token::Mark(first));
                rest = &rest[1..];
            }
            '\'' => {
                // A doubled quote stands for one.
                let mut parts = Vec::new();
                while let Some(quoted) = rest.strip_prefix('\'') {
                    let (part, after) = quoted.split_once('\'').ok_or("a quote is not closed")?;
                    parts.push(part);
                    rest = after;
                }
                tokens.push(Token::Text(parts.join("'")));
            }
            _ => {
                let (word, after) = rest.split_at(rest.find([' ', '(', ')', ',', '\'']).unwrap_or(rest.len()));
                tokens.push(Token::Word(word));
                rest = after;
            }
        }
    }
    Ok(tokens)
}

struct Parser<'a, T> {
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    fields: &'a [Field<T>],
    depth: usize,
}

impl<'a, T> Parser<'a, T> {
    fn eat(&mut self, token: &Token<'a>) -> bool {
        self.tokens.next_if_eq(token).is_some()
    }

    fn expect(&mut self, mark: char) -> Result<(), String> {
        if self.eat(&Token::Mark(mark)) { Ok(()) } else { Err(format!("`{mark}` is missing")) }
    }

    fn series(
        &mut self,
        separator: &Token<'a>,
        part: fn(&mut Self) -> Result<Term<'a, T>, String>,
    ) -> Result<Vec<Term<'a, T>>, String> {
        let mut parts = vec![part(self)?];
        while self.eat(separator) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn any(&mut self) -> Result<Term<'a, T>, String> {
        let parts = self.series(&Token::Word("or"), Self::all)?;
        Ok(Box::new(move |row| parts.iter().any(|part| part(row) == true).into()))
    }

    fn all(&mut self) -> Result<Term<'a, T>, String> {
        let parts = self.series(&Token::Word("and"), Self::comparison)?;
        Ok(Box::new(move |row| parts.iter().all(|part| part(row) == true).into()))
    }

    fn comparison(&mut self) -> Result<Term<'a, T>, String> {
        let left = self.operand()?;
        let holds: fn(Option<Ordering>) -> bool = match self.tokens.peek() {
            Some(Token::Word("eq")) => |order| order.is_some_and(Ordering::is_eq),
            Some(Token::Word("ne")) => |order| order.is_none_or(Ordering::is_ne),
            Some(Token::Word("gt")) => |order| order.is_some_and(Ordering::is_gt),
            Some(Token::Word("ge")) => |order| order.is_some_and(Ordering::is_ge),
            Some(Token::Word("lt")) => |order| order.is_some_and(Ordering::is_lt),
            Some(Token::Word("le")) => |order| order.is_some_and(Ordering::is_le),
            _ => return Ok(left),
        };
        self.tokens.next();
        let right = self.operand()?;
        Ok(Box::new(move |row| holds(compare(&left(row), &right(row))).into()))
    }

    fn operand(&mut self) -> Result<Term<'a, T>, String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let constant = |value: Value| -> Term<'a, T> { Box::new(move |_| value.clone()) };
        let term = match self.tokens.next().ok_or("it ends too early")? {
            Token::Text(text) => constant(text.into()),
            Token::Mark('(') => self.any().and_then(|inner| self.expect(')').map(|()| inner))?,
            Token::Mark(mark) => return Err(format!("`{mark}` is unexpected")),
            Token::Word("not") => {
                let inner = self.operand()?;
                Box::new(move |row: &T| (inner(row) == false).into())
            }
            Token::Word(name) if self.eat(&Token::Mark('(')) => self.function(name)?,
            Token::Word(word) => match serde_json::from_str(word) {
                Ok(literal @ (Value::Null | Value::Bool(_) | Value::Number(_))) => constant(literal),
                _ => Box::new(field(self.fields, word)?),
            },
        };
        self.depth -= 1;
        Ok(term)
    }

    fn function(&mut self, name: &str) -> Result<Term<'a, T>, String> {
        let arguments = self.series(&Token::Mark(','), Self::operand)?;
        self.expect(')')?;
        let apply: fn(&[&str]) -> Value = match (name, arguments.len()) {
            ("startswith", 2) => |texts| texts[0].starts_with(texts[1]).into(),
            ("endswith", 2) => |texts| texts[0].ends_with(texts[1]).into(),
            ("substringof", 2) => |texts| texts[1].contains(texts[0]).into(),
            ("length", 1) => |texts| texts[0].chars().count().into(),
            ("tolower", 1) => |texts| texts[0].to_lowercase().into(),
            ("toupper", 1) => |texts| texts[0].to_uppercase().into(),
            (_, count) => return Err(format!("there is no function `{name}` of {count} arguments")),
        };
        Ok(Box::new(move |row| {
            let values: Vec<_> = arguments.iter().map(|argument| argument(row)).collect();
            let texts: Option<Vec<_>> = values.iter().map(Value::as_str).collect();
            texts.map_or(Value::Null, |texts| apply(&texts))
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Row = (String, u32);
    const FIELDS: [Field<Row>; 2] = [("name", |row| row.0.clone().into()), ("size", |row| row.1.into())];

    fn sizes(names: &[&str], expression: &str) -> Option<Vec<u32>> {
        let mut rows = names.iter().map(|name| (*name).to_owned()).zip(1..).collect();
        filter(&mut rows, Some(expression), &FIELDS).ok()?;
        Some(rows.into_iter().map(|row| row.1).collect())
    }

    #[test]
    fn operators_bind_as_documented() {
        let names = ["Ada", "Bob", "Abe"];
        for (expression, expected) in [
            ("name eq 'Bob' or name eq 'Ada' and size gt 1", &[2][..]),
            ("(name eq 'Bob' or name eq 'Ada') and size le '1'", &[1]),
            ("not startswith(tolower(name), 'a')", &[2]),
            ("substringof('b', name) and length(name) eq 3 and name ne null", &[2, 3]),
        ] {
            assert_eq!(sizes(&names, expression).unwrap(), expected, "{expression}");
        }
        for broken in ["", "name eq", "colour eq 1", "name eq 'a", "size add 1", "replace(name)", &"(".repeat(9999)] {
            assert_eq!(sizes(&names, broken), None, "{broken}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_quoted_name_finds_only_itself(name in "[' (),aeqoré]{0,12}") {
            let expression = format!("name eq '{}'", name.replace('\'', "''"));
            prop_assert_eq!(sizes(&["other", &name], &expression), Some(vec![2]));
            // Unquoted, it may be refused, but must not panic.
            sizes(&["other"], &name);
        }
    }
}
