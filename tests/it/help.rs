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
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    found.extend(names.filter(|&name| name != "help").flat_map(|name| examples(&format!("{path} {name}"))));
    found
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
