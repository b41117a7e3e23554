//! Reads a `--decode` file. Each error names a line, and says what would be right.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use stellar_xdr as xdr;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::cli::settings::read_text;
use crate::cli::toml_text;
use crate::cli::values::{normal, suggestion};
use crate::contracts::{Declarations, DeclaredEvent, Group, Spec, SpecSource, names, syntax};
use crate::observe::text::printable;
use crate::tables::{Decoder, InGroup};
use crate::watch::Subject;

/// Of the file itself, and of a Wasm, which may still have its debugging sections.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// What `spec` says for the built-in interface.
const ASSET: &str = "asset";

const GROUP_KEYS: &[&str] = &["addresses", "code", "spec", "calls", "events"];
const EVENT_KEYS: &[&str] = &["prefix", "topics", "data"];

pub fn read(path: &Path) -> Result<Arc<Decoder>> {
    ensure!(std::fs::metadata(path)?.len() <= MAX_FILE_BYTES, too_large());
    let text = read_text(path).map_err(|why| anyhow!(why))?;
    let top = DeTable::parse(&text).map_err(|error| anyhow!(toml_text::invalid(&text, &error)))?;
    let file = File { text: &text, folder: path.parent().unwrap_or(Path::new("")) };
    let mut declarations = Declarations::new();
    let mut places = BTreeMap::new();
    for item in items(top.get_ref()) {
        let name = file.at(item.at, group_name(&item))?;
        if places.insert(name.clone(), item.at).is_some() {
            return file.at(item.at, Err(anyhow!("two groups are called {name}")));
        }
        declarations.insert(name, file.group(&item)?);
    }
    ensure!(!declarations.is_empty(), "it declares no contract: `ledgertap contract C…` writes a file to start from");
    Decoder::of(declarations).or_else(|error| {
        let at = error.downcast_ref().and_then(|InGroup(name)| places.get(name)).copied();
        file.at(at.unwrap_or(0), Err(error))
    })
}

/// The bytes of a Wasm, or of its spec section.
pub fn read_spec_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes)
}

fn too_large() -> String {
    format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

/// A key with its value.
struct Item<'v> {
    key: &'v str,
    /// Where the key starts in the text.
    at: usize,
    value: &'v Spanned<DeValue<'v>>,
}

/// In the order of the file.
fn items<'v>(table: &'v DeTable<'v>) -> Vec<Item<'v>> {
    let mut items: Vec<_> =
        table.iter().map(|(key, value)| Item { key: key.get_ref(), at: key.span().start, value }).collect();
    items.sort_by_key(|item| item.at);
    items
}

fn group_name(item: &Item) -> Result<String> {
    let key = printable(item.key);
    ensure!(item.value.get_ref().is_table(), "{key} is not in a group: start one with its name, such as [blend]");
    names::group(item.key).with_context(|| {
        let most = names::MAX_GROUP_CHARS;
        format!(
            "[{key}] starts the names of tables: write up to {most} letters, digits and underscores, a letter first"
        )
    })
}

struct File<'f> {
    text: &'f str,
    /// What paths are relative to.
    folder: &'f Path,
}

impl File<'_> {
    /// Gives an error the line of this place in the text.
    fn at<T>(&self, offset: usize, outcome: Result<T>) -> Result<T> {
        outcome.with_context(|| format!("line {}", toml_text::line_at(self.text, offset)))
    }

    fn within<'v>(&self, item: &Item<'v>, example: &str) -> Result<Vec<Item<'v>>> {
        let table = item.value.get_ref().as_table();
        self.at(
            item.at,
            table.map(items).with_context(|| format!("{} needs a section: {example}", printable(item.key))),
        )
    }

    /// The items of a section, by their keys, which must be among `known`.
    fn section<'v>(&self, item: &Item<'v>, known: &[&'static str]) -> Result<BTreeMap<&'static str, Item<'v>>> {
        let mut found = BTreeMap::new();
        for inner in self.within(item, "[NAME.events.EVENT], with prefix, topics and data below it")? {
            let typed = normal(inner.key);
            let key = known.iter().find(|key| **key == typed).with_context(|| {
                let hint = suggestion(&typed, known.iter().copied());
                format!("there is no key {} here, only {}{hint}", printable(inner.key), known.join(", "))
            });
            let (at, key) = (inner.at, self.at(inner.at, key)?);
            if found.insert(*key, inner).is_some() {
                return self.at(at, Err(anyhow!("{key} is set twice")));
            }
        }
        Ok(found)
    }

    /// What `parse` makes of each text in a list. A single text is a list of one.
    fn list<T, C: FromIterator<T>>(&self, item: Option<&Item>, parse: impl Fn(&str) -> Result<T>) -> Result<C> {
        let values = item.map_or(&[][..], |item| match item.value.get_ref() {
            DeValue::Array(values) => values,
            _ => std::slice::from_ref(item.value),
        });
        let each = |value: &Spanned<DeValue>| {
            let text = value.get_ref().as_str().context("expected text in quotes, or a list of such: [\"…\", \"…\"]");
            self.at(value.span().start, text.and_then(&parse))
        };
        values.iter().map(each).collect()
    }

    fn group(&self, item: &Item) -> Result<Group> {
        let keys = self.section(item, GROUP_KEYS)?;
        let (addresses, code) = (self.list(keys.get("addresses"), address)?, self.list(keys.get("code"), code)?);
        let mut group = Group { addresses, code, ..Group::default() };
        if group.addresses.is_empty() && group.code.is_empty() {
            let ways = "add addresses = [\"C…\"], or code = [\"WASM HASH\"]";
            return self.at(item.at, Err(anyhow!("[{}] names no contract: {ways}", item.key)));
        }
        let mut spec = Spec::default();
        if let Some(named) = keys.get("spec") {
            let source = self.at(named.at, self.spec(named))?;
            spec = self.at(named.at, source.read())?;
            group.spec = Some(source);
        }
        group.calls = self.list(keys.get("calls"), |name| function(name, &spec, group.spec.is_some()))?;
        if let Some(SpecSource::Section(section)) = &mut group.spec {
            *section = Spec::stripped(section, &group.calls)?;
        }
        let events = keys.get("events").map(|events| self.within(events, "[NAME.events.EVENT]")).transpose()?;
        let mut tables = BTreeSet::new();
        for event in events.unwrap_or_default() {
            let part = names::table_part(event.key);
            if !tables.insert(part.clone()) {
                let clash =
                    anyhow!("two events would have a table that ends in {part}: rename one, and give it a prefix");
                return self.at(event.at, Err(clash));
            }
            group.events.insert(event.key.to_owned(), self.event(&event, &spec)?);
        }
        if group.spec.is_none() && group.events.is_empty() {
            let ways = format!("add spec = \"FILE\", or declare an event under [{}.events.EVENT]", item.key);
            return self.at(item.at, Err(anyhow!("[{}] has nothing to decode by: {ways}", item.key)));
        }
        Ok(group)
    }

    fn spec(&self, item: &Item) -> Result<SpecSource> {
        let name = item.value.get_ref().as_str().map(str::trim).filter(|name| !name.is_empty());
        let name = name.context("spec is one file's name in quotes, or \"asset\"")?;
        if name.eq_ignore_ascii_case(ASSET) {
            return Ok(SpecSource::Asset);
        }
        let path = self.folder.join(name);
        let section = read_spec_file(&path).and_then(Spec::section_of);
        let checked = section.and_then(|section| Spec::read(&section).map(|_| SpecSource::Section(section)));
        checked.with_context(|| format!("cannot read the spec in {}", path.display()))
    }

    fn event(&self, item: &Item, spec: &Spec) -> Result<DeclaredEvent> {
        let keys = self.section(item, EVENT_KEYS)?;
        let parameter = |text: &str| {
            let parsed = syntax::parameter(text, spec).with_context(|| format!("{text:?}"))?;
            Ok(format!("{}: {}", parsed.name, syntax::Written(&parsed.ty)))
        };
        let prefix: Vec<_> = match keys.get("prefix") {
            None => default_prefix(item.key, spec),
            given => self.list(given, |topic| Ok(topic.to_owned()))?,
        };
        let is_known = spec.events.iter().any(|event| event.prefix.starts_with(&prefix));
        if let Some(meant) = spec.events.iter().find(|event| !is_known && names::is_slip_for(&prefix, &event.prefix)) {
            tracing::warn!(
                "--decode, line {}: no event of the spec starts with {prefix:?}; did you mean {:?}?",
                toml_text::line_at(self.text, item.at),
                meant.prefix
            );
        }
        Ok(DeclaredEvent {
            prefix,
            topics: self.list(keys.get("topics"), parameter)?,
            data: self.list(keys.get("data"), parameter)?,
        })
    }
}

/// The event's name, unless it replaces one of the spec that is emitted under another, as `Transfer` is as `transfer`.
fn default_prefix(name: &str, spec: &Spec) -> Vec<String> {
    let part = names::table_part(name);
    let parts = names::table_parts(spec.events.iter().map(|event| event.name.as_str()));
    let replaced = parts.iter().zip(&spec.events).find(|(other, _)| **other == part).map(|(_, event)| &event.prefix);
    let other = replaced.filter(|prefix| prefix.first().is_some_and(|first| first != name));
    other.cloned().unwrap_or_else(|| vec![name.to_owned()])
}

fn address(text: &str) -> Result<xdr::ContractId> {
    match text.trim().parse()? {
        Subject::Contract(id) => Ok(xdr::ContractId(id.into())),
        asset @ Subject::Asset(_) => bail!("write the asset's contract (C…): `ledgertap contract {asset}` gives it"),
        Subject::Code(_) => bail!("this is a Wasm's hash, and belongs under code"),
        other => bail!("{other} is not a contract, whose address starts with C"),
    }
}

fn code(text: &str) -> Result<xdr::Hash> {
    let hash = const_hex::decode_to_array(text.trim()).ok().map(xdr::Hash);
    hash.context("expected a Wasm's hash, which has 64 hexadecimal digits; a contract (C…) belongs under addresses")
}

/// The spec's spelling of a function's name.
fn function(typed: &str, spec: &Spec, has_spec: bool) -> Result<String> {
    ensure!(has_spec, "calls are typed by the contract's spec: add spec = \"FILE\"");
    let typed = typed.trim();
    let known = || spec.functions.iter().map(|function| function.name.as_str());
    let found = known().find(|name| *name == typed).or_else(|| known().find(|name| name.eq_ignore_ascii_case(typed)));
    found.map(str::to_owned).with_context(|| {
        let hint = match suggestion(typed, known()) {
            hint if hint.is_empty() => format!("; it has {}", syntax::joined(known().take(100))),
            hint => hint,
        };
        printable(&format!("the spec has no function {typed}{hint}")).into_owned()
    })
}
