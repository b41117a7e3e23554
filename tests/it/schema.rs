//! The `schema` command. `flink` runs what it prints.

use serde_json::Value;

use crate::support::lake::TestLake;
use crate::support::process::ledgertap;
use crate::support::scripts::{compose_variables, text_of};

fn printed(words: &str) -> String {
    ledgertap(&format!("schema {words}")).ok().stdout
}

/// The names that a script declares.
fn declared(ddl: &str) -> Vec<&str> {
    ddl.lines().filter(|line| line.starts_with("CREATE")).map(|line| line.split('`').nth(1).unwrap()).collect()
}

#[test]
fn without_flags_it_prints_the_files_of_the_repository() {
    assert!(printed("flink") == text_of("schemas/flink.sql"));
    assert!(printed("ksqldb") == text_of("schemas/ksqldb.sql"));
    assert!(printed("markdown") == text_of("docs/tables.md"));
    assert_eq!(printed("avro commits"), text_of("schemas/avro/commits.avsc"));
    assert_eq!(printed("avro --tables ttl"), text_of("schemas/avro/ttl.avsc"));
}

#[test]
fn the_ddl_has_the_chosen_tables_and_commits_and_each_table_s_current_rows() {
    assert_eq!(
        declared(&printed("flink --tables offers,trades")),
        ["trades", "trades_current", "offers", "offers_current", "commits"]
    );
    assert_eq!(declared(&printed("ksqldb offers")), ["OFFERS", "OFFERS_CURRENT"]);
    ledgertap("schema flink --tables ofers").run().exited(2).said(&["did you mean offers?"]);
}

#[test]
fn a_table_with_raw_amounts_has_a_view_in_units_if_tokens_is_declared() {
    let views = |flags: &str| {
        let ddl = printed(&format!("flink {flags}"));
        Vec::from_iter(declared(&ddl).into_iter().filter_map(|name| Some(name.strip_suffix("_in_units")?.to_owned())))
    };
    assert_eq!(views("--tables swaps,trades,tokens"), ["swaps"]);
    assert_eq!(views("--tables swaps").len(), 0);
    assert_eq!(views("").len(), 4);
}

#[test]
fn ksqldb_reads_a_time_in_json_as_text_and_takes_none_from_a_table_with_tombstones() {
    let ddl = printed("ksqldb offers --format json");
    let (stream, table) = ddl.split_once("CREATE SOURCE TABLE").unwrap();

    for part in ["`CLOSED_AT` VARCHAR", "VALUE_FORMAT = 'JSON'", "TIMESTAMP_FORMAT = 'yyyy-MM-dd''T''HH:mm:ss.SSSX'"] {
        assert!(stream.contains(part), "{stream}");
    }
    assert!(table.contains("`RECORD_KEY` VARCHAR PRIMARY KEY") && !table.contains("TIMESTAMP"), "{table}");
}

#[test]
fn a_quote_stays_text_and_credentials_are_left_out() {
    let flags = "--brokers it's --schema-registry https://ann:sesame@registry.invalid/o'clock/?token=sesame";
    let flink = printed(&format!("flink ttl {flags}"));
    let ksqldb = printed(&format!("ksqldb ttl {flags}"));

    assert!(flink.contains("'properties.bootstrap.servers' = 'it''s'"), "{flink}");
    assert!(flink.contains("'value.avro-confluent.url' = 'https://registry.invalid/o''clock'"), "{flink}");
    assert!(!(flink + &ksqldb).contains("sesame"));
    ledgertap("schema ksqldb").flag("--brokers", "a\nb").run().exited(2).said(&["one line"]);
}

#[test]
fn a_client_file_gives_the_ddl_its_brokers_and_its_registry() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let settings =
        "bootstrap.servers=cloud\\:9092\nschema.registry.url=https://r.invalid\nbasic.auth.user.info=a:sesame";
    std::fs::write(&file, settings).unwrap();
    let ddl = |flags: &str| ledgertap(&format!("schema flink ttl {flags}")).env("LEDGERTAP_KAFKA_CONFIG", file.path());

    let of_file = ddl("").ok().stdout;

    assert_eq!(of_file, printed("flink ttl --brokers cloud:9092 --schema-registry https://r.invalid"));
    let flags = "--brokers near:9092 --schema-registry http://near.invalid";
    assert_eq!(ddl(flags).ok().stdout, printed(&format!("flink ttl {flags}")));
    assert_eq!(ddl("--kafka-config absent").ok().said(&["absent"]).stdout, printed("flink ttl"));
}

#[test]
fn the_variables_of_the_compose_file_reach_the_ddl() {
    let command = ledgertap("schema flink trades");
    let command = compose_variables().iter().fold(command, |command, (name, value)| command.env(name, value));

    let ddl = command.ok().stdout;

    for value in ["'kafka:9092'", "'http://schema-registry:8081'", "'stellar.sample.trades'"] {
        assert!(ddl.contains(value), "{ddl}");
    }
}

#[test]
fn the_default_is_every_table_at_the_latest_revision_and_the_watchlist_is_printed_when_asked_for() {
    assert!(!printed("flink offers --schema-revision 1").contains("selling_token"));
    assert!(printed("flink offers").contains("`selling_token` STRING COMMENT"));
    assert!(printed("flink --tables all") == text_of("schemas/flink.sql"));
    assert!(declared(&printed("flink")).contains(&"balances_current"));

    let flink = printed("flink watchlist");
    let ksqldb = printed("ksqldb watchlist");
    assert_eq!(declared(&flink), ["watchlist", "watchlist_current"]);
    assert!(!flink.contains("closed_at") && !ksqldb.contains("CLOSED_AT"));
    ledgertap("schema avro --schema-revision 99").run().exited(2).said(&["or latest"]);
}

#[test]
fn a_stream_s_settings_give_the_ddl_the_same_prefix_brokers_and_tables() {
    let lake = TestLake::up_to(2);
    let ddl = |settings: &str| {
        std::fs::write(lake.path("stream.toml"), settings).unwrap();
        lake.beside("schema flink --config stream.toml").ok().stdout
    };

    assert!(ddl("testnet = true").contains("'stellar.testnet.trades'"));
    assert!(ddl("source = 'lake'").contains("'stellar.sample.trades'"));
    assert!(ddl("kafka-option = ['bootstrap.servers=far:1']").contains("'far:1'"));
    let chosen = ddl("tables = 'ttl,offers'\nadd-tables = 'trades'\ndrop-tables = 'offers'\nwatch = 'native'");
    let streams = Vec::from_iter(declared(&chosen).into_iter().filter(|name| !name.ends_with("_current")));
    assert_eq!(streams, ["trades", "ttl", "commits", "watchlist"]);
}

#[test]
fn the_connector_takes_the_registry_s_converter_and_no_password() {
    let config = |flags: &str| {
        let text = printed(&format!("connect --tables trades --schema-registry http://ann:sesame@r.invalid {flags}"));
        assert!(!text.contains("sesame"), "{text}");
        serde_json::from_str::<Value>(&text).unwrap()["config"].take()
    };

    assert_eq!(config("")["topics"], "stellar.pubnet.trades");
    assert_eq!(config("")["value.converter"], "io.confluent.connect.avro.AvroConverter");
    for url in [
        "postgres://bo%40b:sesame@db.invalid:6432/books?sslmode=require",
        "jdbc:postgresql://db.invalid:6432/books?user=bo@b&password=sesame&sslmode=require",
    ] {
        let config = config(&format!("--database {url}"));
        assert_eq!(config["connection.url"], "jdbc:postgresql://db.invalid:6432/books?sslmode=require");
        assert_eq!(config["connection.username"], "bo@b");
    }
    ledgertap("schema connect").run().exited(2).said(&["--schema-registry"]);
    let refused = ledgertap("schema connect --database mysql://a:sesame@db.invalid").run().exited(2);
    assert!(!refused.said(&["postgresql://"]).stderr.contains("sesame"));
}
