//! Times written as text.

use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};

/// An ISO 8601 date, or date and time. One without an offset is in UTC.
pub(in crate::ops) fn parse_time(text: &str) -> Option<DateTime<Utc>> {
    let local = |format| NaiveDateTime::parse_from_str(text, format).ok();
    let with_time = || ["%FT%T%.f", "%F %T%.f", "%FT%R", "%F %R"].into_iter().find_map(local);
    let day = || text.parse::<NaiveDate>().ok().map(NaiveDateTime::from);
    text.parse().ok().or_else(|| Some(with_time().or_else(day)?.and_utc()))
}
