//! From an address to a file, and from there to a query.

use std::fs;

use data_encoding::BASE64;
use ledgertap::sample::spec::spec;
use ledgertap::sample::{self, event, op, token_contract, tx, val, vault_contract};
use ledgertap::xdr::{Limits, ScSpecEventDataFormat as Format, WriteXdr};
use serde_json::{Value, json};

use super::{lake_of, write};
use crate::support::json_lines;
use crate::support::lake::TestLake;
use crate::support::rpc::{Node, Reply, RpcServer};
use crate::support::scripts::{output_of, repository, text_of};

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn the_guide_goes_from_an_address_to_a_query_in_three_commands() {
    let guide = text_of("docs/guides/contracts.md");
    let block = |index| guide.split("```sh\n").nth(index).unwrap().split_once("```").unwrap().0.replace("\\\n", "");
    let (sample, commands) = (block(1), block(2));
    let [contract, export, query] = Vec::from_iter(commands.lines())[..] else { panic!("not three: {commands}") };
    let lake = TestLake::up_to(1);
    fs::remove_dir_all(lake.root()).unwrap();
    let run = |line: &str| lake.beside(line.strip_prefix("ledgertap ").unwrap()).ok();
    run(sample.trim());
    assert!([contract, export].iter().all(|line| line.contains("--source lake")));

    run(contract);
    run(export);
    let query = query.strip_prefix("duckdb -c").unwrap().trim().trim_matches('"');
    let ask = "import duckdb, sys; [print(*row) for row in duckdb.sql(sys.argv[1]).fetchall()]";
    let mut python = std::process::Command::new(repository("scripts/python"));
    let answer = output_of(python.args(["-c", ask, query]).current_dir(lake.path("")));

    let mut expected = std::collections::BTreeMap::<String, i64>::new();
    for row in json_lines(&lake.command("export_token_transfer -s 2 -e 20 -o -").ok().stdout) {
        if row["contract_id"] == token_contract().to_string() && row["event_topic"] == "transfer" {
            let amount: i64 = row["amount_raw"].as_str().unwrap().parse().unwrap();
            *expected.entry(row["to"].as_str().unwrap().to_owned()).or_default() += amount;
        }
    }
    assert!(!expected.is_empty());
    assert_eq!(answer, String::from_iter(expected.iter().map(|(to, sum)| format!("{to} {sum}\n"))));
}

#[test]
fn the_wasm_comes_from_an_archive_and_an_undeclared_event_is_drafted() {
    let lake = TestLake::with_archive(10);
    let vault = vault_contract();

    // Ledger 8 has the event, and the Wasm was uploaded before it.
    let drafted = lake.command(&format!("contract {vault} --name vault --ledgers 4 --archive archive")).ok();

    assert_eq!(drafted.stdout, fs::read_to_string(lake.path("vault.toml")).unwrap());
    let named = drafted.stdout.replace("topic_1:", "to:").replace("\"value:", "\"amount:");
    write(&lake, "vault.toml", named);
    let show = |flags: &str| json_lines(&lake.command("show 8 --decode vault.toml").words(flags).ok().stdout);
    let named = show("--tables vault_event_withdraw");
    assert_eq!(Vec::from_iter(named.iter().map(|row| &row["table"])), ["vault_event_withdraw"]);
    let rows = show("");
    let of = |table: &str| Vec::from_iter(rows.iter().filter(|row| row["table"] == table).map(|row| &row["fields"]));
    let expected: Value = json!({"to": sample::account("dave").to_string(), "amount": "250000000"});
    assert_eq!((of("vault_event_withdraw"), of("vault_call_withdraw")), (vec![&expected], vec![&expected]));
    lake.command(&format!("contract {vault} --name vault --archive archive"))
        .run()
        .exited(2)
        .said(&["vault.toml exists"]);
}

#[test]
fn the_wasm_comes_from_rpc_and_must_have_the_hash_that_the_instance_names() {
    let lake = TestLake::up_to(8);
    let server = RpcServer::of(&lake.root());
    let contract = |name: &str, is_tampered: bool| {
        let entries = Vec::from_iter(lake.after(8).live_entries().cloned());
        server.answer(move |call| {
            let Some(key) = call.body["params"]["keys"][0].as_str() else { return Reply::From(Node::FULL) };
            let asked =
                entries.iter().filter(|entry| BASE64.encode(&entry.to_key().to_xdr(Limits::none()).unwrap()) == key);
            let shown = |entry: &ledgertap::xdr::LedgerEntry| {
                let mut data = entry.data.clone();
                if let (ledgertap::xdr::LedgerEntryData::ContractCode(it), true) = (&mut data, is_tampered) {
                    it.code = spec().wasm().try_into().unwrap();
                }
                json!({"xdr": BASE64.encode(&data.to_xdr(Limits::none()).unwrap())})
            };
            Reply::Body(json!({"result": {"entries": Vec::from_iter(asked.map(shown))}}).to_string())
        });
        lake.beside(&format!("contract {} --name {name} --ledgers 1 --source {}", token_contract(), server.url())).run()
    };

    contract("token", false).exited(0).said(&["token_call_approve", "token_event_transfer"]);
    contract("other", true).exited(1).said(&["does not have that hash"]);
}

#[test]
fn a_slip_in_an_events_name_or_prefix_is_named_by_the_spec_or_by_the_events_that_it_misses() {
    let emit = |words: &[&str]| {
        event::contract(&sample::contract("pool"), words.iter().copied().map(val::symbol), 7u32.into())
    };
    let events = [emit(&["supply"]), emit(&["supply"]), emit(&["Pair", "swap"]), emit(&["sync"])];
    let lake = lake_of([vec![tx("alice").op(op::invoke(sample::contract("pool"), "f", []).events(events))]]);
    write(&lake, "pool.wasm", spec().event("Supplied", &["supply"], &[], &["n: u32"], Format::SingleValue).wasm());
    let show = |declared: &str| {
        write(
            &lake,
            "a.toml",
            format!("[pool]\naddresses = '{}'\n{declared}\ndata = 'amount: u32'", sample::contract("pool")),
        );
        let shown = lake.command("show 2 --decode a.toml").ok();
        (json_lines(&shown.stdout).iter().filter(|row| row["fields"]["amount"] == 7).count(), shown.stderr)
    };

    for (declared, hint) in [
        ("[pool.events.suply]", r#"start with ["supply"]. If pool_event_suply is meant"#),
        ("[pool.events.Supply]", r#"correct its prefix, which is ["Supply"]"#),
        ("[pool.events.swap]", r#"start with ["Pair", "swap"]"#),
        ("[pool.events.swap]\nprefix = ['Pair', 'swpa']", r#"start with ["Pair", "swap"]"#),
        (
            "spec = 'pool.wasm'\n[pool.events.suply]",
            r#"line 4: no event of the spec starts with ["suply"]; did you mean ["supply"]?"#,
        ),
    ] {
        let (rows, log) = show(declared);
        assert!(rows == 0 && log.contains(hint) && log.matches("WARN").count() == 1, "{declared}: {log}");
    }
    for declared in ["[pool.events.supply]", "spec = 'pool.wasm'\n[pool.events.Supplied]"] {
        let (rows, log) = show(declared);
        assert!(rows == 2 && !log.contains("WARN") && !log.contains("supply"), "{declared}: {log}");
    }
}

#[test]
fn each_kind_of_event_that_no_table_takes_is_logged_once_as_text_and_up_to_a_limit() {
    let pool = sample::contract("pool");
    let long = "\u{1b}\n".repeat(1_000);
    let names = [val::symbol("supply"), val::symbol("supply"), val::string(&long)];
    let names = names.into_iter().chain((0..200).map(|id| val::symbol(format!("order_{id}"))));
    let events = Vec::from_iter(names.map(|name| event::contract(&pool, [name], 7u32.into())));
    let lake = lake_of([vec![tx("alice").op(op::invoke(pool.clone(), "f", []).events(events))]]);
    write(&lake, "a.toml", format!("[pool]\naddresses = '{pool}'\n[pool.events.deposit]\ndata = 'amount: u32'"));

    let log = lake.command("show 2 --decode a.toml").ok().stderr;

    let supply = format!(r#"no table has the events of {pool} whose topics start with ["supply"]"#);
    assert_eq!((log.matches(&supply).count(), log.lines().count()), (1, 100), "{log}");
    assert!(log.contains(&format!("start with [{:?}]", &long[..64])), "{log}");
}

#[test]
fn a_wasm_that_the_contract_does_not_run_and_a_table_that_no_file_declares_are_refused() {
    let lake = TestLake::up_to(8);
    write(&lake, "other.wasm", spec().function("f", &[], "()").wasm());

    let contract = |words: &str| lake.command(&format!("contract {words}")).run();
    contract(&format!("{} --wasm other.wasm", vault_contract())).exited(2).said(&["the contract runs the Wasm"]);
    contract(&sample::contract("nowhere").to_string()).exited(2).said(&["--archive ROOT"]);
    lake.command("show 6 --tables vault_event_withdraw").run().exited(2).said(&["--decode FILE"]);
    contract(&format!("{} --name vault", vault_contract())).exited(0);
    let misspelt = lake.command("export_parquet -e 6 --decode vault.toml --tables vault_event_withdrawn").run();
    misspelt.exited(2).said(&["no table vault_event_withdrawn", "vault_event_withdraw"]);
    lake.command("stream -e 6 --sink kv --decode vault.toml").run().exited(2).said(&["only ledger entries"]);
}
