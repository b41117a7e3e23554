//! Real contracts.

use std::collections::BTreeMap;
use std::process::Command;

use ledgertap::sample;
use ledgertap::xdr::{LedgerEntry, LedgerEntryData, Limits, ReadXdr};
use serde_json::Value;

use super::write;
use crate::support::corpus;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::scripts::{bounded, flink, output_of, text_of};
use crate::support::server::OwnServer;

/// Every Wasm of `testnet-p22`, by its hash.
fn wasms() -> BTreeMap<String, Vec<u8>> {
    let entries =
        output_of(Command::new("xz").arg("-dc").arg(corpus("../archives/testnet-p22/expected/live-6463.txt.xz")));
    let entry = |line| LedgerEntry::from_xdr(data_encoding::BASE64.decode(line).unwrap(), Limits::none()).unwrap().data;
    let code = |data| {
        if let LedgerEntryData::ContractCode(it) = data { Some((it.hash.to_string(), it.code.to_vec())) } else { None }
    };
    entries.lines().map(str::as_bytes).map(entry).filter_map(code).collect()
}

#[test]
#[ignore = "needs a corpus, Postgres and Flink: run scripts/e2e"]
fn corpus_the_spec_of_every_wasm_of_testnet_gives_valid_schemas_and_ddl() {
    let lake = TestLake::up_to(2);
    let wasms = wasms();
    let postgres = OwnServer::start("postgres", 58, &[]);
    let mut script = String::new();
    let mut tables = 0;
    for (index, wasm) in wasms.values().enumerate() {
        write(&lake, "given.wasm", wasm);
        let flags = format!("--wasm given.wasm --ledgers 0 --name w{index}");
        let drafted = lake.command(&format!("contract {} {flags}", sample::contract("any"))).ok().stdout;
        let Some((head, functions)) = drafted.split_once("calls = []\n# It also has ") else { continue };
        write(&lake, "every.toml", format!("{head}calls = [{}]", functions.lines().next().unwrap()));
        let schema =
            |language| lake.command(&format!("schema {language} --decode every.toml --tables ledgers")).ok().stdout;
        for text in serde_json::Deserializer::from_str(&schema("avro")).into_iter::<Value>().skip(1) {
            apache_avro::Schema::parse_str(&text.unwrap().to_string()).unwrap();
            tables += 1;
        }
        script += &schema("flink");
        postgres.run("sql", &[&schema("postgres")]);
    }

    assert!(wasms.len() == 91 && tables > 1_000, "{tables} tables of {} Wasms", wasms.len());
    let count = "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'w%\\_call\\_%'";
    assert_eq!(postgres.run("sql", &[count]).trim(), tables.to_string());
    let declared = flink(&(script + "SHOW TABLES;\n")).remove(0);
    let is_calls = |row: &&Value| row["table name"].as_str().is_some_and(|name| name.contains("_call_"));
    assert_eq!(declared.iter().filter(is_calls).count(), 2 * tables);
}

/// The numbers and texts within a value, in order and each as text.
fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => BTreeMap::from_iter(fields).into_values().flat_map(leaves).collect(),
        Value::String(text) if text.starts_with(['[', '{', '"']) => leaves(&serde_json::from_str(text).unwrap()),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

#[test]
#[ignore = "needs a corpus, a real broker and Flink: run scripts/e2e"]
fn corpus_flink_reads_the_same_values_in_blends_and_aquariuss_tables_as_in_the_generic_ones() {
    let (lake, topics) = (TestLake::up_to(1), Topics::new());
    write(&lake, "pool.wasm", wasms().into_iter().find(|(hash, _)| hash.starts_with("a41fc53d")).unwrap().1);
    let example = |name| text_of(&format!("examples/decode/{name}.toml"));
    let blend = example("blend").replace("[blend]\n", "[blend]\nspec = 'pool.wasm'\ncalls = ['submit']\n");
    let file = blend + &example("aquarius") + &example("soroswap");
    write(&lake, "all.toml", &file);
    let command = |words: &str| {
        let flags = "--decode all.toml --tables call_events,contract_calls";
        lake.beside(&format!("{words} {flags}")).flag("--source", corpus("pubnet-63092982/lake")).on(&topics).ok()
    };
    let log = command("stream -s 63092982 -e 63092997 --partitions 1 --snapshot=false").stderr;
    assert!(!log.contains("does not fit"), "{log}");

    // Each table that has rows, with its parameters in the order of the generic table's values.
    let file: toml::Table = file.parse().unwrap();
    let mut declared = vec![(
        "blend_call_submit".to_owned(),
        ["from", "spender", "to", "requests", "result"].map(String::from).to_vec(),
    )];
    for (group, (name, event)) in
        file.iter().flat_map(|(group, it)| it["events"].as_table().unwrap().iter().map(move |it| (group, it)))
    {
        let names = |key| event.get(key).into_iter().flat_map(|list| list.as_array().unwrap());
        let name_of = |parameter: &toml::Value| parameter.as_str().unwrap().split_once(':').unwrap().0.to_owned();
        let mut parameters = Vec::from_iter(names("topics").chain(names("data")).map(name_of));
        if group == "soroswap" {
            parameters.sort();
        }
        declared.push((format!("{group}_event_{name}"), parameters));
    }
    declared.retain(|(table, _)| !topics.read(table).is_empty());
    let tables = ["call_events", "contract_calls"].into_iter().chain(declared.iter().map(|(table, _)| table.as_str()));
    let queries = String::from_iter(tables.map(|table| format!("{}SELECT * FROM {table};\n", bounded(table))));
    let results = flink(&(command("schema flink").stdout + &queries));

    let (events, calls) = (&results[0], &results[1]);
    let mut counts = BTreeMap::<_, usize>::new();
    for ((table, parameters), rows) in declared.iter().zip(&results[2..]) {
        let (group, kind) = table.rsplit_once("_event_").map_or(("blend", "calls"), |(group, _)| (group, "events"));
        for row in rows {
            let generic = if kind == "calls" { calls } else { events };
            let twin = generic.iter().find(|twin| twin["record_key"] == row["record_key"]).unwrap();
            let (values, prefix) = match kind {
                "calls" => (["arguments", "result"], 0),
                _ => (["topics", "data"], if group == "soroswap" { 2 } else { 1 }),
            };
            let typed = Vec::from_iter(parameters.iter().flat_map(|name| leaves(&row[name])));
            assert_eq!(typed, Vec::from_iter(values.iter().flat_map(|name| leaves(&twin[name])).skip(prefix)), "{row}");
            assert!(
                ["contract_id", "transaction_hash", "closed_at"].iter().all(|name| row[name] == twin[name]),
                "{row}"
            );
            *counts.entry((group, kind)).or_default() += 1;
        }
    }
    let is_of = |group: &str, row: &Value| {
        file[group]["addresses"].as_array().unwrap().iter().any(|it| it.as_str() == row["contract_id"].as_str())
    };
    let of_events = ["aquarius", "blend", "soroswap"]
        .map(|group| ((group, "events"), events.iter().filter(|row| is_of(group, row)).count()));
    let submits = calls.iter().filter(|row| is_of("blend", row) && row["function_name"] == "submit").count();
    assert_eq!(counts, BTreeMap::from_iter(of_events.into_iter().chain([(("blend", "calls"), submits)])));
}
