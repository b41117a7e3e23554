//! The `--config` file.

use std::collections::BTreeMap;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Known, flag_of};
use crate::cli::toml_text;
use crate::cli::values::suggestion;

type Key<'t> = Spanned<DeString<'t>>;

/// The text of a file that a person saved, without a byte order mark, and with `\n` for every kind of line end.
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (.., true) => Err("it is not UTF-8 text: save it as UTF-8".to_owned()),
    }
}

/// The line and the values of each flag that the file sets.
pub fn read(
    path: &Path,
    known: &Known,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<String, (usize, Vec<String>)>, String> {
    let file = File { text: &read_text(path)?, known };
    let invalid = |error| toml_text::invalid(file.text, &error);
    let places = DeTable::parse(file.text).map_err(invalid)?;
    let mut table: toml::Table = file.text.parse().map_err(invalid)?;
    let mut settings = BTreeMap::new();
    for (key, place) in places.get_ref() {
        let line = file.line_at(key.span().start);
        let flag = flag_of(key.get_ref());
        if place.get_ref().is_table() && !file.takes_pairs(&flag) {
            return Err(format!(
                "line {line}: [{key}] is a section, and settings stand at the top of the file: remove that line"
            ));
        }
        if !known.contains_key(flag.as_str()) {
            return Err(format!("line {line}: {key} is not a setting{}", suggestion(&flag, known.keys().copied())));
        }
        for stray in file.settings_within(&flag, place.get_ref()) {
            let line = file.line_at(stray.span().start);
            let found = format!("line {line}: {stray} stands below [{key}], so it belongs to that table");
            // An extra field may have any name.
            if flag != "extra-fields" {
                return Err(format!("{found}: move it above the first table"));
            }
            let ways = format!("move it above the first table, or for a field write {key} = {{ {stray} = … }}");
            warnings.push(format!("{}: {found} and is no setting: {ways}", path.display()));
        }
        let mut values = Vec::new();
        table.remove(key.get_ref().as_ref()).into_iter().for_each(|value| flatten("", value, &mut values));
        if settings.insert(flag, (line, values)).is_some() {
            return Err(format!("line {line}: {key} is set twice"));
        }
    }
    settings.retain(|_, (_, values)| !values.is_empty());
    Ok(settings)
}

struct File<'f> {
    text: &'f str,
    known: &'f Known<'f>,
}

impl File<'_> {
    fn before(&self, offset: usize) -> &str {
        self.text.get(..offset).unwrap_or_default()
    }

    fn line_at(&self, offset: usize) -> usize {
        toml_text::line_at(self.text, offset)
    }

    fn takes_pairs(&self, flag: &str) -> bool {
        let names = self.known.get(flag).and_then(|arg| arg.get_value_names()).unwrap_or_default();
        names.iter().any(|name| name.contains('='))
    }

    /// The keys in the value of `flag` that read as settings of their own: TOML gives a table every line below its head.
    fn settings_within<'v>(&self, flag: &str, value: &'v DeValue<'v>) -> Vec<&'v Key<'v>> {
        let of_entry = |(key, item): (&'v Key<'v>, &'v Spanned<DeValue<'v>>)| {
            let name = flag_of(key.get_ref());
            let starts_line = self.before(key.span().start).trim_end_matches([' ', '\t']).ends_with('\n');
            // A topic's own settings have dots, or are nothing like ours, so there a misspelt one can be told too.
            let slips = if flag == "topic-config" && !name.contains('.') { 2 } else { 0 };
            let is_setting = match item.get_ref() {
                DeValue::Table(_) => self.takes_pairs(&name),
                _ => self.known.keys().any(|known| strsim::damerau_levenshtein(known, &name) <= slips),
            };
            if starts_line && is_setting { vec![key] } else { self.settings_within(flag, item.get_ref()) }
        };
        match value {
            DeValue::Table(table) => table.iter().flat_map(of_entry).collect(),
            DeValue::Array(items) => items.iter().flat_map(|item| self.settings_within(flag, item.get_ref())).collect(),
            _ => Vec::new(),
        }
    }
}

/// A list is a repeated flag, and a table is repeated `key=value` pairs.
fn flatten(path: &str, value: toml::Value, out: &mut Vec<String>) {
    let text = match value {
        toml::Value::Array(items) => return items.into_iter().for_each(|item| flatten(path, item, out)),
        toml::Value::Table(table) => {
            let join = |key: String| if path.is_empty() { key } else { format!("{path}.{key}") };
            return table.into_iter().for_each(|(key, item)| flatten(&join(key), item, out));
        }
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
        other => other.to_string(),
    };
    out.push(if path.is_empty() { text } else { format!("{path}={text}") });
}
