//! Settings from flags, variables and a file.

use std::fs;

use crate::support::json_lines;
use crate::support::lake::{TestLake, sequences};
use crate::support::process::{Ledgertap, ledgertap};

fn with_file(lake: &TestLake, words: &str, toml: impl AsRef<[u8]>) -> Ledgertap {
    fs::write(lake.path("settings.toml"), toml).unwrap();
    lake.command(words).env("LEDGERTAP_CONFIG", "settings.toml")
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_file() {
    let lake = TestLake::up_to(6);
    let export = || with_file(&lake, "export_ledgers", "start-ledger = 3\nend_ledger = 6\noutput = '-'\nbrokers = 'x'");
    let first = |export: Ledgertap| sequences(&export.ok().stdout)[0];

    assert_eq!(first(export()), 3);
    assert_eq!(first(export().env("LEDGERTAP_START_LEDGER", "")), 3);
    assert_eq!(first(export().env("LEDGERTAP_START_LEDGER", "4")), 4);
    assert_eq!(first(export().env("LEDGERTAP_START_LEDGER", "4").words("-s 5")), 5);
    assert_eq!(first(export().env("LEDGERTAP_START_TIME", "2026-12-01")), 2);
    assert_eq!(first(export().env("LEDGERTAP_START_LEDGER", "4").words("--start-time 2026-12-01")), 2);
}

#[test]
fn a_file_saved_on_windows_gives_lists_pairs_dates_and_table_names_in_any_case() {
    let lake = TestLake::up_to(3);
    let toml = "\u{feff}# mine\r\ntables = ['Ledgers', 'Token-Transfer, TRADES']\r\nstart-time = 2026-12-01\r\n\
                end-ledger = 3\r\noutput = 'my out'\r\nwrite-parquet = false\r\n[extra-fields]\r\nrun = 7\r\n";

    with_file(&lake, "export_all", toml).ok();
    with_file(&lake, "export_all -o flagged", toml).env("LEDGERTAP_TABLES", " Offers , ttl ").ok();

    assert_eq!(lake.names("my out"), ["2-3-ledgers.txt", "2-3-token_transfer.txt", "2-3-trades.txt"]);
    assert_eq!(json_lines(&lake.files("my out")["2-3-ledgers.txt"])[0]["run"], "7");
    assert_eq!(lake.names("flagged"), ["2-3-offers.txt", "2-3-ttl.txt"]);
}

#[test]
fn a_comment_ends_at_a_bare_carriage_return() {
    let lake = TestLake::up_to(3);

    let export = with_file(&lake, "export_ledgers -e 3 -o -", "# mine\rstart-ledger = 3\r");

    assert_eq!(sequences(&export.ok().stdout), [3]);
}

#[test]
fn a_mistake_is_refused_with_its_place_and_what_was_meant() {
    let lake = TestLake::up_to(2);

    for (toml, said) in [
        (&b"brokres = 'x'"[..], "settings.toml: line 1: brokres is not a setting; did you mean brokers?"),
        (b"tables = 'trade'", "did you mean trades?, from tables in the --config file"),
        (b"batch-size = 1\nbatch_size = 2", "is set twice"),
        (b"[source]\nanonymous = true", "[source] is a section"),
        (b"\n\noutput = out", "line 3 is not valid TOML"),
        ("output =\u{a0}'out'".as_bytes(), "it has a no-break or other special space"),
        ("output = “out”".as_bytes(), "it has curly quotes"),
        (b"output = 'caf\xE9'", "save it as UTF-8"),
    ] {
        with_file(&lake, "export_all -e 2", toml).run().exited(2).said(&[said]);
    }
    let export = || lake.command("export_ledgers -e 2");
    export().words("--config absent.toml").run().exited(2).said(&["absent.toml"]);
    export().env("LEDGERTAP_BATCH_SIZE", "many").run().exited(2).said(&["from LEDGERTAP_BATCH_SIZE"]);
    export().env("LEDGERTAP_BATCHSIZE", "1").ok().said(&["did you mean LEDGERTAP_BATCH_SIZE?"]);
    assert!(!export().env("LEDGERTAP_SERVICE_HOST", "10.0.0.1").ok().stderr.contains("WARN"));
}

#[test]
fn a_setting_typed_below_a_table_is_refused_with_its_line_by_every_command() {
    let lake = TestLake::up_to(2);

    for (toml, said) in [
        ("[topic-config]\n'retention.ms' = 1\n\ntables = 'ledgers'", "line 4: tables stands below [topic-config]"),
        ("[Topic_Config]\r\n  'End_Ledger' = 2", "line 2: End_Ledger stands below [Topic_Config]"),
        ("[topic-config.retention]\nms = 1\ntables = ['ledgers']", "line 3: tables stands below"),
        ("[[topic-config]]\ntables = 'ledgers'", "line 2: tables stands below"),
        ("[topic-config]\nkafka-option.debug = 'all'", "line 2: kafka-option stands below"),
        ("[topic-config]\ntabels = 'ledgers'", "line 2: tabels stands below"),
        ("[kafka-option]\nacks = 'all'\nsource = 'lake'", "line 3: source stands below [kafka-option]"),
    ] {
        for command in ["export_all -e 2", "stream --sink kv -e 2", "status --sink kv"] {
            with_file(&lake, command, toml).run().exited(2).said(&[said, "move it above"]);
        }
    }
    let dotted = "[kafka-option]\nsasl.jaas.config = 'x'\n[topic-config]\npreallocate = true\nretention.ms = 1";
    with_file(&lake, "export_ledgers -e 2 -o -", dotted).ok();
}

#[test]
fn an_extra_field_may_have_the_name_of_a_setting_and_is_pointed_out_unless_it_is_inline() {
    let lake = TestLake::up_to(2);
    let export = |toml| with_file(&lake, "export_ledgers -e 2 -o -", toml).ok();

    let below = export("[extra-fields]\npipeline = 'daily'").said(&["line 2: pipeline stands below [extra-fields]"]);
    let inline = export("extra-fields = { pipeline = 'daily' }");

    assert_eq!(json_lines(&below.stdout)[0]["pipeline"], "daily");
    assert_eq!(inline.stdout, below.stdout);
    assert!(!inline.stderr.contains("WARN"), "{}", inline.stderr);
}

#[test]
fn secrets_reach_neither_help_nor_errors() {
    let lake = TestLake::up_to(2);
    let stream = |toml| with_file(&lake, "stream --sink kv -e 2", toml);

    let help = stream("schema-registry-token = 'hunter2'").env("LEDGERTAP_SCHEMA_REGISTRY_AUTH", "ann:hunter2");
    let shown = [
        help.words("--help").ok(),
        stream("schema-registry-token = hunter2").run().exited(2),
        stream("schema-registry-tokn = 'hunter2'").run().exited(2),
        stream("").words("--source ftp://ann:hunter2@127.0.0.1").run().exited(2),
        stream("").words("--sorce=http://ann:hunter2@127.0.0.1").run().exited(2),
        stream("").words("http://ann:hunter2@127.0.0.1").run().exited(2),
    ];

    assert!(shown[0].stdout.contains("--schema-registry-token"));
    shown.iter().for_each(|run| assert!(!format!("{run:?}").contains("hunter2"), "{run:?}"));
}

#[test]
fn a_secret_that_a_slip_has_made_a_word_of_its_own_is_named_by_its_place() {
    let lake = TestLake::up_to(2);

    for (slip, place) in [
        ("stream -X sasl.password hunter2", "argument 4, after -X"),
        ("stream -X sasl.password= --hunter2", "argument 4, after -X"),
        ("stream -Xsasl.password=open hunter2", "argument 3, after -X"),
        ("tail --kafka-option sasl.password hunter2", "argument 4, after --kafka-option"),
        ("check --schema-registry-auth ann hunter2", "argument 4, after --schema-registry-auth"),
        ("show --source-header=Key: hunter2", "argument 3, after --source-header"),
    ] {
        let refused = lake.command(slip).run().exited(2).said(&[place]);
        assert!(!refused.stderr.contains("hunter2"), "{refused:?}");
    }
    lake.command("stream -X acks=all --sorce lake").run().exited(2).said(&["'--sorce'"]);
}

#[test]
fn a_password_that_was_wrapped_onto_its_own_line_is_named_by_that_line() {
    let lake = TestLake::up_to(2);
    let refusal = |lines: &str, flags: &str| {
        std::fs::write(lake.path("client.properties"), format!("# Ours\nclient.id=a\n{lines}\n")).unwrap();
        lake.command("status --brokers 127.0.0.1:1 --kafka-config client.properties").words(flags).run().exited(2)
    };

    for lines in [
        "sasl.password=\nhunter2+x==",
        "sasl.password=\nhunter2",
        "sasl.password=open\n  hunter2.x=y",
        "basic.auth.user.info=\nhunter2:x",
    ] {
        let refused = refusal(lines, "").said(&["line 4", "client.properties"]);
        assert!(!refused.stderr.contains("hunter2"), "{refused:?}");
    }
    refusal("schema.registry.proxy.host=p", "-X lingr.ms=1").said(&["lingr.ms", "proxy.host is ignored"]);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = ledgertap("completion").words(shell).ok().stdout;
        assert!(script.contains("export_ledger_entry_changes") && script.contains("undo-depth"), "{shell}");
    }
}
