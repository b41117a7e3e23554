//! The tests' RPC server, and ledgertap, against what the real server was recorded to say.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::lake::sequences;
use crate::support::process::ledgertap;
use crate::support::rpc::{Node, Reply, RpcServer};
use crate::support::{corpus, json_lines};

fn recorded(name: &str) -> Vec<Value> {
    json_lines(&fs::read_to_string(corpus("../rpc").join(name)).unwrap())
}

/// The status, the content type and the body of the answer to a recorded exchange's request.
fn replay(server: &RpcServer, exchange: &Value) -> Value {
    let method = if exchange["request"].is_null() { "GET" } else { "POST" };
    let kind = if exchange["case"] == "no Content-Type" { "" } else { "Content-Type: application/json\r\n" };
    let body = if method == "GET" { String::new() } else { exchange["request"].to_string() };
    let mut stream = TcpStream::connect(&server.address).unwrap();
    write!(stream, "{method} / HTTP/1.1\r\n{kind}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    let kind = head.lines().find_map(|line| line.strip_prefix("Content-Type: "));
    json!([head[9..12].parse::<u16>().unwrap(), kind, without_age(body)])
}

/// A stale node says how old its ledger is at the time of asking.
fn without_age(body: &str) -> String {
    let parts = body.split_once("latency (").and_then(|(before, rest)| Some([before, rest.split_once(')')?.1]));
    parts.map_or_else(|| body.to_owned(), |parts| parts.concat())
}

#[test]
#[ignore = "needs the corpus: run scripts/e2e"]
fn corpus_the_test_server_gives_each_recorded_answer_byte_for_byte() {
    let testnet = RpcServer::of(&corpus("galexie-testnet/lake"));
    let pubnet = RpcServer::of(&corpus("pubnet-63092982/lake"));
    let exchanges = recorded("handler.jsonl");
    assert!(exchanges.len() >= 31);

    for exchange in exchanges {
        let (server, node) = match exchange["node"].as_str().unwrap() {
            "holds 997-999" => (&testnet, Node::holding(997, 999)),
            "stale, holds 997-999" => (&testnet, Node { is_stale: true, ..Node::holding(997, 999) }),
            "empty" => (&testnet, Node::holding(0, 0)),
            "holds 999, lake behind it holds 997-999" => (&testnet, Node { has_lake: true, ..Node::holding(999, 999) }),
            "method time limit of 1 ms" => (&pubnet, Node { method_limit: 0, ..Node::FULL }),
            "request time limit of 1 ms" => (&pubnet, Node { request_limit: 0, ..Node::FULL }),
            other => panic!("no node stands for {other}"),
        };
        server.be(node);

        let real =
            json!([exchange["status"], exchange["content_type"], without_age(exchange["body"].as_str().unwrap())]);
        assert_eq!(replay(server, &exchange), real, "{}: {}", exchange["node"], exchange["case"]);
    }
}

#[test]
#[ignore = "needs the corpus: run scripts/e2e"]
fn corpus_the_documented_replies_are_read_as_they_stand() {
    let server = RpcServer::of(&corpus("galexie-testnet/lake"));
    let examples = recorded("documented.jsonl");
    server.answer(move |call| {
        let example = examples.iter().find(|example| example["method"] == call.body["method"]).unwrap();
        Reply::Body(json!({"jsonrpc": "2.0", "id": 1, "result": example["result"]}).to_string())
    });

    let export = ledgertap("export_ledgers -s 36233 -e 36234 -o - --testnet").flag("--source", server.url()).ok();

    assert_eq!(sequences(&export.stdout), [36_233, 36_234]);
}
