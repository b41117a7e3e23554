//! Settings from flags, `LEDGERTAP_*` variables and a TOML file, in that order.
//!
//! A *setting* is a long flag with a help heading. What the command line leaves out is looked up in the other two
//! places and added to it as flags, so that every value goes through the same parser, and none can show in `--help`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Parser};

const PREFIX: &str = "LEDGERTAP_";
/// Settings that answer the same question. The first place that has one of them decides for them all.
const RIVALS: [&[&str]; 3] =
    [&["start-ledger", "start-time"], &["end-ledger", "end-time"], &["testnet", "futurenet", "network-passphrase"]];

/// Settings by their long flags.
type Known<'c> = BTreeMap<&'c str, &'c Arg>;

pub enum Refusal {
    /// Help or the version was asked for.
    Help(clap::Error),
    Usage(String),
}

impl From<clap::Error> for Refusal {
    fn from(error: clap::Error) -> Self {
        if error.use_stderr() { Self::Usage(error.render().to_string()) } else { Self::Help(error) }
    }
}

/// The command line's grammar. As in stellar-etl, a switch also takes a value: `--strict-export=false`.
pub fn grammar<P: Parser>() -> Command {
    fn with_valued_switches(command: Command) -> Command {
        let valued = |arg: Arg| match arg.get_action() {
            ArgAction::SetTrue => {
                let default = arg.get_default_values().first().cloned().unwrap_or("false".into());
                let optional = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
                let hidden = optional.hide_possible_values(true).hide_default_value(default == "false");
                hidden
                    .default_value(default)
                    .default_missing_value("true")
                    .value_parser(clap::builder::BoolishValueParser::new())
            }
            _ => arg,
        };
        command.mut_args(valued).mut_subcommands(with_valued_switches)
    }
    with_valued_switches(P::command())
}

pub fn is_setting(arg: &Arg) -> bool {
    arg.get_long().is_some() && arg.get_help_heading().is_some()
}

pub fn variable_of(flag: &str) -> String {
    format!("{PREFIX}{}", flag.to_ascii_uppercase().replace('-', "_"))
}

/// Returns the command, and warnings to log once there is a log.
pub fn parse<P: Parser>(mut argv: Vec<OsString>) -> Result<(P, Vec<String>), Refusal> {
    let mut root = grammar::<P>();
    root.build();
    let typed = root.try_get_matches_from_mut(&argv)?;
    let (command, typed) = innermost(&root, &typed);
    let known = settings_under(&root);
    let mut warnings = misspelt_variables(&known);

    let file = typed.get_one::<PathBuf>("config").cloned().or_else(|| variable("config").map(PathBuf::from));
    let mut from_file = BTreeMap::new();
    match file {
        Some(path) if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") => {
            warnings.push(format!("{} is ignored, as it is by stellar-etl; ledgertap reads TOML", path.display()));
        }
        Some(path) => {
            from_file =
                read_file(&path, &known).map_err(|why| Refusal::Usage(format!("error: {}: {why}", path.display())))?
        }
        None => {}
    }

    let is_typed = |arg: &Arg| typed.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    let mut added = Vec::new();
    for arg in command.get_arguments().filter(|arg| is_setting(arg)) {
        let flag = arg.get_long().unwrap_or_default();
        let rivals = RIVALS.into_iter().find(|rivals| rivals.contains(&flag)).unwrap_or_default();
        let is_rival = |other: &&Arg| other.get_long().is_some_and(|other| rivals.contains(&other));
        let (origin, values) = match (variable(flag), from_file.remove(flag)) {
            _ if is_typed(arg) || command.get_arguments().filter(is_rival).any(is_typed) => continue,
            (Some(text), _) => (variable_of(flag), text.lines().map(str::to_owned).collect()),
            _ if rivals.iter().any(|rival| variable(rival).is_some()) => continue,
            (None, Some(values)) => (format!("{flag} in the --config file"), values),
            (None, None) => continue,
        };
        let values: Vec<String> =
            if matches!(arg.get_action(), ArgAction::Append) { values } else { vec![values.join(",")] };
        added
            .push((origin, values.iter().map(|value| OsString::from(format!("--{flag}={value}"))).collect::<Vec<_>>()));
    }

    let end = argv.iter().position(|word| word == "--").unwrap_or(argv.len());
    for (origin, flags) in added {
        argv.splice(end..end, flags);
        if let Err(error) = root.try_get_matches_from_mut(&argv) {
            let text = error.render().to_string();
            return Err(Refusal::Usage(format!("{}, from {origin}", text.lines().next().unwrap_or_default())));
        }
    }
    Ok((P::from_arg_matches(&root.try_get_matches_from_mut(&argv)?)?, warnings))
}

fn innermost<'c, 'm>(command: &'c Command, matches: &'m ArgMatches) -> (&'c Command, &'m ArgMatches) {
    let inner = matches.subcommand().and_then(|(name, matches)| Some((command.find_subcommand(name)?, matches)));
    inner.map_or((command, matches), |(command, matches)| innermost(command, matches))
}

/// One file may serve several commands, so a key is known if any command has it.
fn settings_under(command: &Command) -> Known<'_> {
    let own = command.get_arguments().filter(|arg| is_setting(arg)).filter_map(|arg| Some((arg.get_long()?, arg)));
    own.chain(command.get_subcommands().flat_map(settings_under)).collect()
}

/// An empty variable is one that is not set, as Compose passes it on.
fn variable(flag: &str) -> Option<String> {
    let value = std::env::var_os(variable_of(flag))?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

/// Only near misses are reported: Kubernetes sets such variables for any service that is named ledgertap.
fn misspelt_variables(known: &Known) -> Vec<String> {
    let flags = std::env::vars_os().filter_map(|(name, _)| Some(flag_of(name.to_str()?.strip_prefix(PREFIX)?)));
    let near_miss = |flag: String| {
        let meant = known.keys().find(|known| strsim::damerau_levenshtein(known, &flag) <= 2)?;
        Some(format!("{} is not a setting; did you mean {}?", variable_of(&flag), variable_of(meant)))
    };
    flags.filter(|flag| !known.contains_key(flag.as_str())).filter_map(near_miss).collect()
}

fn flag_of(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}

/// The text of a file that a person saved, without a byte order mark, and with `\n` for every kind of line end.
pub fn read_text(path: &Path) -> Result<String, String> {
    let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidData => "it is not UTF-8 text: save it as UTF-8".to_owned(),
        _ => error.to_string(),
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn read_file(path: &Path, known: &Known) -> Result<BTreeMap<String, Vec<String>>, String> {
    let text = read_text(path)?;
    // The parser's own message quotes the line, which may hold a password.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {} is not valid TOML: {}", before.matches('\n').count() + 1, error.message())
    })?;
    let mut settings = BTreeMap::new();
    for (key, value) in table {
        let flag = flag_of(&key);
        let takes_pairs = |arg: &&Arg| arg.get_value_names().unwrap_or_default().iter().any(|name| name.contains('='));
        if value.is_table() && !known.get(flag.as_str()).is_some_and(takes_pairs) {
            return Err(format!("[{key}] is a section, and settings stand at the top of the file: remove that line"));
        }
        if !known.contains_key(flag.as_str()) {
            let hint = super::values::suggestion(&flag, known.keys().copied());
            return Err(format!("{key} is not a setting{hint}"));
        }
        let mut values = Vec::new();
        flatten("", value, &mut values);
        if settings.insert(flag, values).is_some() {
            return Err(format!("{key} is set twice"));
        }
    }
    settings.retain(|_, values| !values.is_empty());
    Ok(settings)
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
