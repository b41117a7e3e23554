//! `contract_calls` against the rows of `diagnostic_events`, read in a way that shares no code with it.

use serde_json::json;
use stellar_xdr::{ContractId, Hash};

use super::corpus::on_the_corpus;
use super::*;
use crate::sample::Chain;

/// SEP-51's typed JSON, made plain.
fn plain(typed: &Value) -> Value {
    let Some((tag, value)) = typed.as_object().and_then(|object| object.iter().next()) else { return Value::Null };
    match (tag.as_str(), value) {
        ("u64" | "i64" | "timepoint" | "duration", Value::String(digits)) => parse(digits.as_bytes()),
        ("vec", Value::Array(items)) => items.iter().map(plain).collect(),
        ("map", Value::Array(entries)) => {
            let text =
                |entry: &Value| Some(entry["key"]["symbol"].as_str().or(entry["key"]["string"].as_str())?.to_owned());
            let fields: Option<serde_json::Map<_, _>> =
                entries.iter().map(|entry| Some((text(entry)?, plain(&entry["val"])))).collect();
            let pair = |entry: &Value| json!({ "key": plain(&entry["key"]), "value": plain(&entry["val"]) });
            fields.map_or_else(|| entries.iter().map(pair).collect(), Value::Object)
        }
        ("error", _) => typed.clone(),
        _ => value.clone(),
    }
}

/// SEP-51 escapes text beyond printable ASCII, where plain JSON has it as it is.
fn is_escaped(typed: &Value) -> bool {
    typed.to_string().contains(r"\\")
}

/// The calls in the order in which they ended.
fn by_ending<'a>(calls: &[&'a Value], parent: &Value) -> Vec<&'a Value> {
    let children = calls.iter().filter(|call| call["parent_index"] == *parent);
    children.flat_map(|&call| [by_ending(calls, &call["call_index"]), vec![call]].concat()).collect()
}

fn assert_transaction_agrees(calls: &[&Value], events: &[&Value]) {
    let named =
        |name: &'static str| events.iter().filter(move |event| event["type"] == 2 && event["event_name"] == name);
    if named("fn_call").count() == 0 {
        return assert!(calls.len() <= 1 && calls.iter().all(|call| call["nested_calls_known"] == false), "{calls:#?}");
    }
    assert_eq!(calls.len(), named("fn_call").count());
    for (call, event) in calls.iter().zip(named("fn_call")) {
        let topics = plain(&json!({ "vec": event["topics_decoded"] }));
        let callee = ContractId(Hash(const_hex::decode_to_array(topics[1].as_str().unwrap()).unwrap()));
        assert_eq!((&call["contract_id"], &call["function_name"]), (&json!(callee.to_string()), &topics[2]));
        let arguments = match call["arguments"].as_array().unwrap().as_slice() {
            [] => &Value::Null,
            [only] => only,
            _ => &call["arguments"],
        };
        assert!(
            is_escaped(&event["data_decoded"]) || *arguments == plain(&event["data_decoded"]),
            "{call:#} {event:#}"
        );
        match call["parent_index"].as_u64().map(|index| calls[index as usize]) {
            None => assert_eq!((&call["depth"], &event["contract_id"]), (&json!(0), &Value::Null)),
            Some(parent) => {
                assert_eq!([&call["caller"], &parent["contract_id"]], [&event["contract_id"]; 2]);
                assert_eq!(call["depth"], parent["depth"].as_u64().unwrap() + 1);
                // The host marks the events of every frame that it rolls back.
                let is_marked = event["in_successful_contract_call"] == false;
                assert!(call["successful"] == false || parent["rolled_back"] == is_marked, "{call:#}");
            }
        }
        assert_eq!(call["error"].is_null(), call["call_successful"] == true);
        assert_eq!(call["nested_calls_known"], true);
    }

    let mut returned = by_ending(calls, &Value::Null);
    returned.retain(|call| call["call_successful"] == true);
    assert_eq!(returned.len(), named("fn_return").count(), "{calls:#?}");
    for (call, event) in returned.iter().zip(named("fn_return")) {
        assert_eq!(
            (&call["contract_id"], &call["function_name"]),
            (&event["contract_id"], &event["topics_decoded"][1]["symbol"])
        );
        assert!(is_escaped(&event["data_decoded"]) || call["result"] == plain(&event["data_decoded"]), "{call:#}");
    }
    let reported: Vec<_> =
        named("error").chain(named("host_fn_failed")).map(|event| &event["topics_decoded"][1]["error"]).collect();
    for call in calls.iter().filter(|call| call["call_successful"] == false) {
        assert!(reported.is_empty() || reported.contains(&&call["error"]), "{call:#}");
        let verdict = named("host_fn_failed").next().filter(|_| call["depth"] == 0);
        assert!(verdict.is_none_or(|event| event["topics_decoded"][1]["error"] == call["error"]), "{call:#}");
    }
}

/// Returns the number of calls.
fn assert_calls_agree(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let rows = |table| output_on(network, meta, table, Form::Stream).rows();
    let calls = rows(TableId::CONTRACT_CALLS);
    let events = rows(TableId::DIAGNOSTIC_EVENTS);
    let ids: std::collections::BTreeSet<_> =
        calls.iter().chain(&events).map(|row| row["transaction_id"].as_i64()).collect();
    for id in ids {
        let is_own = |row: &&Value| row["transaction_id"].as_i64() == id;
        assert_transaction_agrees(
            &Vec::from_iter(calls.iter().filter(is_own)),
            &Vec::from_iter(events.iter().filter(is_own)),
        );
    }
    calls.len()
}

#[test]
fn a_chains_calls_agree_with_its_diagnostic_events() {
    let network = Network::new(sample::PASSPHRASE);
    assert!(Chain::new(1).take(12).map(|meta| assert_calls_agree(&network, &meta)).sum::<usize>() > 10);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_calls_agree_with_the_diagnostic_events() {
    let lakes = &["pubnet-", "scenarios-", "recorded-", "galexie-testnet", "load-"];
    let calls = on_the_corpus(lakes, assert_calls_agree);
    println!("{calls} calls");
    assert!(calls > 0);
}
