//! Settings from flags, `LEDGERTAP_*` variables and a TOML file, in that order.
//!
//! A *setting* is a long flag with a help heading. What the command line leaves out is looked up in the other two
//! places and added to it as flags, so that every value goes through the same parser, and none can show in `--help`.

mod file;
mod slips;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Parser};
pub use file::read_text;

const PREFIX: &str = "LEDGERTAP_";
const DEFAULT_STATE_DIR: &str = "default-state-dir";
/// Settings that answer the same question. The first place that has one of them decides for them all.
const RIVALS: [&[&str]; 3] =
    [&["start-ledger", "start-time"], &["end-ledger", "end-time"], &["testnet", "futurenet", "network-passphrase"]];
/// Settings that name servers, each with the one that holds their credentials.
const HEADERS: [(&str, &str); 2] = [("source", "source-header"), ("fallback", "fallback-header")];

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

/// The image's state folder. It counts as `LEDGERTAP_STATE_DIR` does, unless that is set, even to nothing; but by itself
/// it does not ask an export to keep a cursor.
pub fn default_state_dir() -> Option<PathBuf> {
    variable(DEFAULT_STATE_DIR).filter(|_| std::env::var_os(variable_of("state-dir")).is_none()).map(PathBuf::from)
}

/// Returns the command, and warnings to log once there is a log.
pub fn parse<P: Parser>(mut argv: Vec<OsString>) -> Result<(P, Vec<String>), Refusal> {
    let mut root = super::help::arrange(grammar::<P>());
    root.build();
    // To pass over the variable would write the whole network's rows.
    if variable("contract").is_some()
        || argv.iter().any(|word| word.to_string_lossy().split('=').next() == Some("--contract"))
    {
        return Err(Refusal::Usage("error: --watch has replaced --contract: give it the same addresses".to_owned()));
    }
    let refuse = |error: clap::Error| slips::without_secret(&error, &argv).map_or_else(|| error.into(), Refusal::Usage);
    let typed = root.try_get_matches_from_mut(&argv).map_err(refuse)?;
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
            from_file = file::read(&path, &known, &mut warnings)
                .map_err(|why| Refusal::Usage(format!("error: {}: {why}", path.display())))?
        }
        None => {}
    }

    let is_typed = |arg: &Arg| typed.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    for (flag, header) in HEADERS {
        let Some(arg) = command.get_arguments().find(|arg| arg.get_long() == Some(flag)) else { continue };
        let servers: Option<Vec<_>> = match typed.get_raw(arg.get_id().as_str()) {
            Some(words) => Some(words.map(|word| word.to_string_lossy().into_owned()).collect()),
            None => variable(flag).map(|text| text.lines().map(str::to_owned).collect()),
        };
        if servers.zip(from_file.get(flag)).is_some_and(|(servers, (_, own))| servers != *own)
            && let Some((line, _)) = from_file.remove(header)
        {
            warnings.push(format!("--config, line {line}: {header} is not used, since the file's {flag} is overruled"));
        }
    }
    let mut added = Vec::new();
    for arg in command.get_arguments().filter(|arg| is_setting(arg)) {
        let flag = arg.get_long().unwrap_or_default();
        let rivals = RIVALS.into_iter().find(|rivals| rivals.contains(&flag)).unwrap_or_default();
        let is_rival = |other: &&Arg| other.get_long().is_some_and(|other| rivals.contains(&other));
        let (origin, values) = match (variable(flag), from_file.remove(flag)) {
            _ if is_typed(arg) || command.get_arguments().filter(is_rival).any(is_typed) => continue,
            (Some(text), _) => (variable_of(flag), text.lines().map(str::to_owned).collect()),
            // An export decides for itself, unless the file asks for a cursor.
            (None, in_file)
                if flag == "state-dir"
                    && (in_file.is_some() || !command.get_name().starts_with("export_"))
                    && let Some(folder) = default_state_dir() =>
            {
                (variable_of(DEFAULT_STATE_DIR), vec![folder.display().to_string()])
            }
            _ if rivals.iter().any(|rival| variable(rival).is_some()) => continue,
            (None, Some((line, values))) => (format!("{flag} in the --config file, line {line}"), values),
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
