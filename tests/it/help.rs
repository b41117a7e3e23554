//! The examples in each command's `--help`, run as they stand.

use crate::support::kafka::Topics;
use crate::support::process::ledgertap;

const BROKERS: &str = "localhost:9092";

/// The examples of every command under `path`, in the order in which the help lists the commands.
fn examples(path: &str) -> Vec<String> {
    let help = ledgertap(&format!("{path} --help")).ok().stdout;
    let mut found = Vec::new();
    if !path.is_empty() {
        let (_, last) = help.rsplit_once("\nExamples").unwrap_or_else(|| panic!("{path} has no examples"));
        let example = |line: &str| line.strip_prefix("  ledgertap ").expect("only examples follow").to_owned();
        found.extend(last.lines().skip(1).map(example));
        assert!(found.iter().any(|example| example.starts_with(path.trim())), "no example is of {path}");
    }
    let names = groups(&help).into_iter().flat_map(|(_, names)| names);
    found.extend(names.filter(|&name| name != "help").flat_map(|name| examples(&format!("{path} {name}"))));
    found
}

/// Each heading of commands in `help`, with their names.
fn groups(help: &str) -> Vec<(&str, Vec<&str>)> {
    fn name(line: &str) -> Option<&str> {
        line.strip_prefix("  ")?.split(' ').next().filter(|name| name.starts_with(char::is_lowercase))
    }
    let sections = help.split("\n\n").filter_map(|section| section.split_once(":\n"));
    let sections = sections.filter(|(heading, _)| !heading.starts_with("Examples"));
    let groups = sections.map(|(heading, lines)| (heading, Vec::from_iter(lines.lines().filter_map(name))));
    groups.filter(|(_, names)| !names.is_empty()).collect()
}

#[test]
fn the_commands_are_grouped_by_job_with_those_of_stellar_etl_apart() {
    let help = ledgertap("--help").ok().stdout;
    let groups = groups(&help);

    assert!(groups.contains(&("Run a pipeline", vec!["stream", "check", "status", "verify", "rewind"])), "{help}");
    let (heading, names) = groups.last().unwrap();
    assert_eq!((*heading, names.len()), ("As in stellar-etl", 12), "{help}");
    assert!(names.iter().all(|name| name.starts_with("export_") || *name == "get_ledger_range_from_times"));
    assert!(help.contains("--log-level") && !help.contains('\u{1b}'), "{help}");
}

#[test]
fn a_streams_short_help_has_a_dozen_flags_and_its_long_help_has_all() {
    let flags = |words| {
        let help = ledgertap(words).ok().stdout;
        let is_flag = |line: &&str| line.starts_with("  -") || line.starts_with("      --");
        help.lines().filter(is_flag).filter(|line| !line.contains("-h, --help")).count()
    };

    assert_eq!(flags("stream -h"), 12);
    assert!(flags("stream --help") > 50);
}

/// Runs the examples that do or do not need `topics`, and returns how many.
fn run(topics: Option<&Topics>) -> usize {
    let folder = tempfile::tempdir().unwrap();
    ledgertap("sample lake --archive archive").in_folder(&folder).ok();
    let mut chosen = examples("");
    chosen.retain(|example| example.contains(BROKERS) == topics.is_some());
    for example in &chosen {
        let command = match topics {
            Some(topics) => {
                ledgertap(&example.replace(BROKERS, &topics.brokers)).flag("--topic-prefix", &topics.prefix)
            }
            None => ledgertap(example),
        };
        let finished = command.in_folder(&folder).run();
        assert_eq!(finished.status, Some(0), "{example}: {}", finished.stderr);
    }
    chosen.len()
}

#[test]
fn every_commands_help_ends_with_examples_that_work() {
    assert!(run(None) > 30);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_examples_that_name_a_broker_work() {
    assert!(run(Some(&Topics::new())) > 5);
}

#[test]
fn the_demo_names_its_own_default_source() {
    let help = ledgertap("demo --help").ok().stdout;

    assert!(help.contains("made-up") && !help.contains("[default: the public lake"), "{help}");
}
