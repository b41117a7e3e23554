//! Parsers for the values of flags.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};

use crate::engine::{AskedTime, EndLedger, Shard, StartLedger};
use crate::error::fault;
use crate::source::FIRST_LEDGER;
pub(super) use crate::tables::Tables;
use crate::tables::{Group, TableId};

type Parsed<T> = Result<T, String>;

/// An integer as stellar-etl reads it: decimal, or with `0x`, `0o`, `0b` or a leading zero for octal.
pub fn number(text: &str) -> Parsed<u32> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)].into_iter();
    let mut forms = prefixed
        .filter_map(|(prefix, radix)| Some((text.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, radix)));
    let (digits, radix) = forms.next().unwrap_or((&text, 10));
    u32::from_str_radix(digits, radix).map_err(|_| format!("expected a whole number from 0 to {}", u32::MAX))
}

pub fn positive(text: &str) -> Parsed<u32> {
    number(text).and_then(|number| if number == 0 { Err("it must be above 0".to_owned()) } else { Ok(number) })
}

pub fn start_ledger(text: &str) -> Parsed<StartLedger> {
    match (text.trim().to_ascii_lowercase().as_str(), number(text)) {
        ("earliest", _) => Ok(StartLedger::Earliest),
        ("latest", _) => Ok(StartLedger::Latest),
        (_, Ok(number @ FIRST_LEDGER..)) => Ok(StartLedger::Number(number)),
        (_, Ok(_)) => Err(format!("a network's first ledger with meta is {FIRST_LEDGER}")),
        (_, Err(_)) => Err("expected a ledger's number, earliest or latest".to_owned()),
    }
}

pub fn end_ledger(text: &str) -> Parsed<EndLedger> {
    match text.trim().eq_ignore_ascii_case("latest") {
        true => Ok(EndLedger::Latest),
        false => number(text).map(EndLedger::Number).map_err(|expected| format!("{expected}, or latest")),
    }
}

/// A lease must outlast a few signs of life, each of which is a transaction.
pub fn lease(text: &str) -> Parsed<Duration> {
    duration(text).and_then(|lease| {
        if lease < Duration::from_secs(1) { Err("it must be 1s or more".to_owned()) } else { Ok(lease) }
    })
}

/// Seconds, or a number with a unit.
pub fn duration(text: &str) -> Parsed<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text.trim()).ok());
    duration
        .map(|duration| duration.min(YEAR))
        .ok_or_else(|| "expected seconds, or a time such as 500ms, 30s or 2m".to_owned())
}

/// A date, which is its midnight in UTC; a time with its zone; or an age.
pub fn time(text: &str) -> Parsed<AskedTime> {
    let text = text.trim();
    let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc().timestamp();
    let date = NaiveDate::parse_from_str(text, "%Y-%m-%d").ok().filter(|_| text.find('-') == Some(4)).map(midnight);
    let time = DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp());
    // As it is typed first, since M is a month and m a minute.
    let age = [text, &text.to_ascii_lowercase()].into_iter().find_map(|text| humantime::parse_duration(text).ok());
    match (time.or(date), age) {
        (Some(seconds), _) => Ok(AskedTime { seconds, is_age: false }),
        (None, Some(age)) => {
            Ok(AskedTime { seconds: Utc::now().timestamp().saturating_sub_unsigned(age.as_secs()), is_age: true })
        }
        (None, None) => {
            Err("expected a date, 2024-05-01; a time with its zone, 2024-05-01T12:00:00Z; or an age, 24h or 7d"
                .to_owned())
        }
    }
}

/// A name that can be part of a topic's.
pub fn topic_prefix(text: &str) -> Parsed<String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    match text.trim() {
        text if (1..=200).contains(&text.len()) && text.chars().all(is_legal) => Ok(text.to_owned()),
        _ => Err("Kafka allows 1 to 200 letters, digits, dots, dashes and underscores here".to_owned()),
    }
}

pub fn pipeline_name(text: &str) -> Parsed<String> {
    let name = topic_prefix(text).ok().filter(|name| !name.contains('.') && name.len() <= 48);
    name.ok_or_else(|| "expected 1 to 48 letters, digits, dashes and underscores".to_owned())
}

pub fn shard(text: &str) -> Parsed<Shard> {
    let parts =
        text.split_once('/').and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
    let shard = parts.map(|(index, count)| Shard { index, count }).filter(|shard| shard.index < shard.count);
    shard.ok_or_else(|| "expected I/N with I from 0 to N - 1, such as 0/4".to_owned())
}

/// Tables and groups by name, in any case.
pub fn tables(text: &str) -> Parsed<Tables> {
    let mut found = Tables::default();
    for name in text.split([',', ' ']).filter(|name| !name.trim().is_empty()) {
        match Group::named(&normal(name)) {
            Some(group) => found.groups.push(group),
            None => found.named.push(table(name)?),
        }
    }
    if found.named.is_empty() && found.groups.is_empty() { Err("no table is named".to_owned()) } else { Ok(found) }
}

pub fn table(text: &str) -> Parsed<TableId> {
    let name = normal(text);
    let names = TableId::BUILT_IN.iter().map(|table| table.name());
    TableId::named(&name).or_else(|| TableId::stand_in(&name)).ok_or_else(|| match suggestion(&name, names) {
        hint if hint.is_empty() => format!("there is no table {name}; there are {}", TableId::list(TableId::BUILT_IN)),
        hint => format!("there is no table {name}{hint}"),
    })
}

pub fn normal(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace('-', "_")
}

/// "; did you mean …?", if one of `known` is close.
pub fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let scored = known.map(|name| (strsim::jaro_winkler(typed, name), name)).filter(|(score, _)| *score > 0.8);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(String::new, |(_, name)| format!("; did you mean {name}?"))
}

/// The values of a repeated `key=value` flag. The error never quotes one, since it may be a password.
pub fn pairs<'a>(flag: &str, texts: impl IntoIterator<Item = &'a String>) -> Result<Vec<(String, String)>> {
    let pair = |text: &String| match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.to_owned())),
        _ => fault!(Usage, "{flag} takes key=value"),
    };
    texts.into_iter().map(pair).collect()
}
