//! What `contract` writes: the file for `--decode`, and the interface for a person.

use stellar_xdr as xdr;

use crate::contracts::draft::{Draft, Drafts, MOST_SHAPES};
use crate::contracts::syntax::{Written, joined};
use crate::contracts::{Definition, Event, Spec};
use crate::observe::counted;
use crate::observe::text::printable;
use crate::ops::contract::Search;
use crate::schema::Text;
use crate::tables::PlainText;

/// An example in a comment is cut after this many characters.
const EXAMPLE_CHARS: usize = 200;

pub struct Found<'f> {
    pub name: &'f str,
    pub address: &'f xdr::ContractId,
    /// Of its Wasm. An asset's contract has none.
    pub hash: Option<xdr::Hash>,
    pub spec: &'f Spec,
    /// What the file's `spec` is to say.
    pub spec_name: Option<String>,
    pub search: &'f Search,
}

impl Found<'_> {
    pub fn file(&self, drafts: Drafts) -> String {
        let mut lines = vec![format!("[{}]", self.name), format!("addresses = [\"{}\"]", self.address)];
        let every = |hash| format!("# code = [\"{hash}\"]    # every contract that runs the same Wasm");
        lines.extend(self.hash.iter().map(every));
        lines.extend(self.spec_name.iter().map(|name| format!("spec = {}", quoted(name))));
        let functions = self.spec.functions.iter().map(|function| &function.name);
        let (called, others): (Vec<_>, Vec<_>) =
            functions.partition(|name| self.search.called.contains(name.as_bytes()));
        if !self.spec.functions.is_empty() {
            lines
                .push("# The functions that get a table. These are the ones that recent operations called.".to_owned());
            lines.push(format!("calls = {}", list(called)));
        }
        if !others.is_empty() {
            lines.push(format!("# It also has {}", joined(others.into_iter().map(|name| quoted(name)))));
        }
        if !self.spec.events.is_empty() {
            let events = joined(self.spec.events.iter().map(|event| printable(&event.name)));
            lines.push(format!("# The spec declares these events, and each gets a table: {events}"));
        }
        if drafts.left_out > 0 {
            tracing::warn!("{} events are not drafted, since {MOST_SHAPES} shapes came before theirs", drafts.left_out);
        }
        let drafts = drafts.finish();
        if let Some((first, last)) = self.search.ledgers.filter(|_| !drafts.is_empty()) {
            lines.push(format!("\n# The events of ledgers {first} to {last} that the spec does not declare."));
            lines.push(
                "# Give topic_1, value_0 and the like their names before the first run: they become columns.".into(),
            );
        }
        lines.extend(drafts.iter().map(|draft| self.section(draft)));
        lines.join("\n") + "\n"
    }

    fn section(&self, Draft { name, event, count, example }: &Draft) -> String {
        let shown = |value| printable(&PlainText(value).to_text()).chars().take(EXAMPLE_CHARS).collect::<String>();
        let mut lines = vec![
            format!("\n# Seen {}. The first had:", counted(*count, "time")),
            format!("#   topics {}", joined(example.topics.iter().map(shown))),
            format!("#   data   {}", shown(&example.data)),
            format!("[{}.events.{name}]", self.name),
        ];
        lines.extend((event.prefix != [name.as_str()]).then(|| format!("prefix = {}", list(&event.prefix))));
        lines.extend((!event.topics.is_empty()).then(|| format!("topics = {}", list(&event.topics))));
        lines.extend((!event.data.is_empty()).then(|| format!("data = {}", list(&event.data))));
        lines.join("\n")
    }

    pub fn interface(&self) -> String {
        let code =
            self.hash.as_ref().map_or("is an asset's contract".to_owned(), |hash| format!("runs the Wasm {hash}"));
        let mut errors: Vec<_> = self.spec.errors().collect();
        errors.sort();
        errors.dedup();
        let types =
            self.spec.types.iter().flat_map(|(name, all)| all.iter().filter_map(move |it| definition(name, it)));
        let parts: [(&str, Vec<String>); 4] = [
            ("Functions", self.spec.functions.iter().map(ToString::to_string).collect()),
            ("Types", types.collect()),
            ("Events", self.spec.events.iter().map(event).collect()),
            ("Errors", errors.into_iter().map(|(code, name)| format!("{code:>5}  {name}")).collect()),
        ];
        let part = |(title, lines): (&str, Vec<String>)| match lines.is_empty() {
            true => format!("\n{title}: the spec declares none\n"),
            false => lines.iter().fold(format!("\n{title}\n"), |text, line| text + "  " + &printable(line) + "\n"),
        };
        format!("{} {code}\n{}", self.address, parts.map(part).concat())
    }
}

fn event(event: &Event) -> String {
    let prefix = event.prefix.iter().map(|topic| format!("{topic:?}"));
    let topics = joined(prefix.chain(event.topics.iter().map(ToString::to_string)));
    format!(
        "{}: topics {topics}; data {}",
        event.name,
        if event.data.is_empty() { "none".into() } else { joined(&event.data) }
    )
}

fn definition(name: &[u8], definition: &Definition) -> Option<String> {
    let tuple =
        |types: &[_]| if types.is_empty() { String::new() } else { format!("({})", joined(types.iter().map(Written))) };
    let body = match definition {
        Definition::Struct(fields) => joined(fields),
        Definition::Tuple(types) => tuple(types),
        Definition::Union(cases) => joined(cases.iter().map(|(case, types)| format!("{case}{}", tuple(types)))),
        Definition::Enum(cases) => joined(cases.iter().map(|(number, case)| format!("{case} = {number}"))),
        Definition::Errors(_) => return None,
    };
    Some(format!("{} {{ {body} }}", name.escape_ascii()))
}

/// A TOML string on one line, which a terminal only shows. JSON's escapes are TOML's too.
fn quoted(text: &str) -> String {
    crate::observe::text::printable_json(&serde_json::Value::from(text).to_string()).into_owned()
}

fn list<'t>(texts: impl IntoIterator<Item = &'t String>) -> String {
    format!("[{}]", joined(texts.into_iter().map(|text| quoted(text))))
}
