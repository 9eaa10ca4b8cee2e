//! Conditions on a date, such as `>= 2024-03-10`.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::str::FromStr;

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::Offset;
use regex_lite::Regex;

const OPERATORS: [(&str, &[Ordering]); 6] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
];
const DAYS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y-%b-%d", "%d-%b-%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"];
const TIMES: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", "T%H:%M", "T%H:%M:%S%.f"];

#[derive(Clone, Debug)]
pub struct DateCondition {
    accepted: &'static [Ordering],
    moment: Timestamp,
}

impl DateCondition {
    pub(super) fn holds_for(&self, moment: Timestamp) -> bool {
        self.accepted.contains(&moment.cmp(&self.moment))
    }
}

impl FromStr for DateCondition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (accepted, date) = (OPERATORS.iter())
            .find_map(|(operator, accepted)| Some((accepted, text.trim().strip_prefix(operator)?)))
            .ok_or("must start with one of >, >=, <, <= and ==")?;
        let moment = moment(date.trim())
            .ok_or("must end in a date such as 2024-03-10, 2024-03-10 14:30, 2024-03-10T14:30:00Z or March 10, 2024")?;
        Ok(Self { accepted, moment })
    }
}

/// A date without an offset is in UTC, and one without a time is at midnight.
fn moment(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| {
        let plain = Regex::new(r"(\d)(?:st|nd|rd|th)\b").ok()?.replace(text, "$1").replace(',', "");
        let formats = DAYS.iter().flat_map(|day| TIMES.map(|time| format!("{day}{time}")));
        let mut parsed = formats.filter_map(|format| strtime::parse(format, &plain).ok()?.to_datetime().ok());
        // `10-Mar-24` also reads as a day of the year 10.
        Offset::UTC.to_timestamp(parsed.find(|date| date.year() >= 1000)?).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(condition: &str) -> bool {
        condition.parse::<DateCondition>().unwrap().holds_for("2024-03-10T00:00:00Z".parse().unwrap())
    }

    #[test]
    fn a_day_has_many_spellings() {
        for day in [
            "2024-03-10",
            "2024/03/10 00:00",
            "2024-03-10T01:00:00+01:00",
            "March 10th, 2024",
            "10 Mar 2024",
            "10-Mar-2024",
        ] {
            assert!(holds(&format!("== {day}")), "{day}");
        }
    }

    #[test]
    fn each_operator_compares() {
        let conditions = [">=2024-03-10", "<= 2024-03-10", "> 2024-03-10", "< 2024-03-10", "< 2024-03-10 00:00:01"];
        assert_eq!(conditions.map(holds), [true, true, false, false, true]);
    }

    #[test]
    fn what_is_ambiguous_is_refused() {
        for condition in ["2024-03-10", "> 03/10/2024", "> 10-Mar-24", "> soon"] {
            assert!(condition.parse::<DateCondition>().is_err(), "{condition}");
        }
    }
}
