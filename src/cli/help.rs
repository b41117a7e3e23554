//! What the help shows first: the commands by their jobs, and for `-h` only the flags that most streams need.

use clap::Command;

/// The commands under each heading. One that is not here is stellar-etl's, and goes under [`OF_STELLAR_ETL`].
const JOBS: [(&str, &[&str]); 6] = [
    ("Try it", &["demo", "sample"]),
    ("Run a pipeline", &["stream", "check", "status", "verify", "rewind"]),
    ("Read its rows", &["tail", "kv", "schema"]),
    ("Look something up", &["show", "history", "contract"]),
    ("Write files", &["export_parquet", "export_snapshot", "export_all"]),
    ("About the program", &["completion", "version"]),
];
const OF_STELLAR_ETL: &str = "As in stellar-etl";

/// The commands that take a stream's flags.
const STREAM_LIKE: [&str; 3] = ["stream", "check", "verify"];
const COMMON_FLAGS: [&str; 12] = [
    "source",
    "testnet",
    "start-ledger",
    "end-ledger",
    "brokers",
    "kafka-config",
    "schema-registry",
    "topic-prefix",
    "tables",
    "watch",
    "listen",
    "config",
];

pub fn arrange(root: Command) -> Command {
    let is_listed = |name: &&str| JOBS.iter().any(|(_, names)| names.contains(name));
    let others = Vec::from_iter(root.get_subcommands().map(Command::get_name).filter(|name| !is_listed(name)));
    let groups = JOBS.into_iter().chain([(OF_STELLAR_ETL, &others[..])]);
    let lists = String::from_iter(groups.map(|(heading, names)| list(&root, heading, names)));
    let style = *root.get_styles().get_header();
    let options = format!("{style}Options:{style:#}\n{{options}}");
    let template = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{lists}{options}{{after-help}}");
    let globals = Vec::from_iter(root.get_arguments().filter(|arg| arg.is_global_set()).cloned());
    root.help_template(template).mut_subcommands(|command| match STREAM_LIKE.contains(&command.get_name()) {
        true => shorten(command.args(&globals)),
        false => command,
    })
}

/// clap has only one heading for a command's subcommands, so each group is laid out as a command of its own.
fn list(root: &Command, heading: &str, names: &[&str]) -> String {
    let members = names.iter().filter_map(|name| root.find_subcommand(name)).map(|command| {
        Command::new(command.get_name().to_owned()).about(command.get_about().cloned().unwrap_or_default())
    });
    let group = Command::new("").disable_help_flag(true).disable_help_subcommand(true).subcommands(members);
    let mut group = group.subcommand_help_heading(heading.to_owned()).help_template("{all-args}");
    format!("{}\n", group.render_help().ansi())
}

fn shorten(command: Command) -> Command {
    command.mut_args(|arg| {
        let is_common = arg.get_long().is_some_and(|flag| COMMON_FLAGS.contains(&flag));
        arg.hide_short_help(!is_common)
    })
}
