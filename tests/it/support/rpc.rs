//! Stellar RPC on loopback, over a lake's ledgers and with faults on demand. `rpc_replies` holds it to the real one.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use data_encoding::{BASE64, HEXLOWER};
use ledgertap::lake::{Access, Lake};
use ledgertap::ledger::{Batch, Ledger};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::http::{Request, read_request};
use super::lake::{files_under, has_ledgers};

/// One of the nodes behind an address.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its database has the server's ledgers from `oldest` to `latest`, which may be none.
    pub oldest: u32,
    pub latest: u32,
    /// Whether it serves earlier ledgers from a lake.
    pub has_lake: bool,
    /// Whether that lake is on S3, and may not be listed.
    pub is_lake_unlisted: bool,
    pub is_stale: bool,
    /// Whether it skips the check of a start, as version 22 does in a call with `pagination`.
    pub is_version_22: bool,
    pub max_limit: u32,
    /// Above this many ledgers a page, the method's time limit strikes, and above that many the request's.
    pub method_limit: u32,
    pub request_limit: u32,
}

impl Node {
    pub const FULL: Self = Self {
        oldest: 0,
        latest: u32::MAX,
        has_lake: false,
        is_lake_unlisted: false,
        is_stale: false,
        is_version_22: false,
        max_limit: 200,
        method_limit: u32::MAX,
        request_limit: u32::MAX,
    };

    pub fn holding(oldest: u32, latest: u32) -> Self {
        Self { oldest, latest, ..Self::FULL }
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    From(Node),
    Status(u16),
    /// 429, with a `Retry-After` of so many seconds.
    Busy(u32),
    Body(String),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub request: Request,
    pub body: Value,
    pub at: Instant,
}

impl Call {
    pub fn start(&self) -> Option<u64> {
        self.body["params"]["startLedger"].as_u64()
    }

    pub fn limit(&self) -> u64 {
        self.body["params"]["pagination"]["limit"].as_u64().unwrap_or(0)
    }
}

#[derive(Clone)]
struct Stored {
    hash: String,
    closed_at: i64,
    protocol: u32,
    entry: String,
    header: String,
    meta: String,
    transactions: Vec<String>,
}

type Ledgers = BTreeMap<u32, Stored>;
type Script = Box<dyn FnMut(&Call) -> Reply + Send>;
/// A result, or an error's code, message and data.
type Outcome = Result<Value, (i32, String, Option<String>)>;

struct Shared {
    passphrase: String,
    ledgers: Mutex<Arc<Ledgers>>,
    script: Mutex<Script>,
    calls: Mutex<Vec<Call>>,
}

/// The server runs until the tests end.
pub struct RpcServer {
    pub address: String,
    shared: Arc<Shared>,
}

impl RpcServer {
    /// With the ledgers that the lake at `root` has now.
    pub fn of(root: &Path) -> Self {
        let lake = Lake::open(root.to_str().unwrap(), &Access::default()).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script: Script = Box::new(|_| Reply::From(Node::FULL));
        let passphrase = lake.network().passphrase().to_owned();
        let shared =
            Arc::new(Shared { passphrase, ledgers: Mutex::default(), script: script.into(), calls: Mutex::default() });
        let server = Self { address: listener.local_addr().unwrap().to_string(), shared: shared.clone() };
        server.load(root);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    /// Replaces its ledgers by those of the lake at `root`.
    pub fn load(&self, root: &Path) {
        *self.shared.ledgers.lock() = Arc::new(read_lake(root));
    }

    /// What `--source` takes.
    pub fn url(&self) -> String {
        format!("rpc+http://{}", self.address)
    }

    pub fn answer(&self, script: impl FnMut(&Call) -> Reply + Send + 'static) {
        *self.shared.script.lock() = Box::new(script);
    }

    pub fn be(&self, node: Node) {
        self.answer(move |_| Reply::From(node));
    }

    /// Answers as a bad day's load balancer does: from nodes that lag, refuse, time out or are busy, by seeded chance.
    pub fn be_unsteady(&self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let latest = *self.shared.ledgers.lock().keys().last().unwrap();
        self.answer(move |_| match random.u8(..12) {
            0 => Reply::Busy(0),
            1 => Reply::Status(503),
            2 => Reply::Status(502),
            3..=5 => Reply::From(Node::holding(0, latest - random.u32(1..12))),
            6 => Reply::From(Node { max_limit: 3, is_stale: true, ..Node::FULL }),
            7 => Reply::From(Node { method_limit: 2, request_limit: 4, ..Node::FULL }),
            _ => Reply::From(Node::FULL),
        });
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().clone()
    }
}

fn read_lake(root: &Path) -> Ledgers {
    let network = Lake::open(root.to_str().unwrap(), &Access::default()).unwrap().network().clone();
    let mut ledgers = Ledgers::new();
    for file in files_under(root).iter().filter(|file| has_ledgers(file)) {
        let xdr = zstd::decode_all(fs::File::open(root.join(file)).unwrap()).unwrap();
        for meta in Batch::open(&xdr).unwrap().map(Result::unwrap) {
            let ledger = Ledger::new(&meta, &network);
            let transactions = ledger.transactions().unwrap_or_default();
            let stored = Stored {
                hash: HEXLOWER.encode(&meta.position.hash),
                closed_at: meta.position.closed_at / 1000,
                protocol: meta.header.value.header.ledger_version,
                entry: BASE64.encode(meta.header.xdr),
                header: BASE64.encode(meta.header_xdr()),
                meta: BASE64.encode(meta.xdr),
                transactions: transactions.iter().map(|transaction| HEXLOWER.encode(transaction.hash)).collect(),
            };
            ledgers.insert(meta.position.sequence, stored);
        }
    }
    ledgers
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        const JSON: &str = "Content-Type: application/json\r\n";
        let (request, body) = read_request(&stream)?;
        let call = Call { request, body: serde_json::from_slice(&body).unwrap_or_default(), at: Instant::now() };
        self.calls.lock().push(call.clone());
        let reply = self.script.lock()(&call);
        let is_json = call.request.headers.get("content-type").is_some_and(|kind| kind == "application/json");
        let (status, header, body) = match reply {
            Reply::Status(status) => (status, String::new(), String::new()),
            Reply::Busy(seconds) => (429, format!("Retry-After: {seconds}\r\n"), String::new()),
            Reply::Body(body) => (200, JSON.to_owned(), body),
            Reply::From(_) if call.request.method != "POST" => (405, String::new(), String::new()),
            Reply::From(_) if !is_json => {
                let header = "Content-Type: text/plain; charset=utf-8\r\n";
                (415, header.to_owned(), "content-type must be application/json\n".to_owned())
            }
            Reply::From(node) if call.limit() > node.request_limit.into() => (504, String::new(), String::new()),
            Reply::From(node) => {
                (200, JSON.to_owned(), self.reply(node, &call.body).to_string().replace('>', "\\u003e"))
            }
        };
        let length = body.len();
        let head = format!("HTTP/1.1 {status} Status\r\n{header}Content-Length: {length}\r\nConnection: close\r\n\r\n");
        stream.write_all((head + &body).as_bytes())
    }

    fn reply(&self, node: Node, call: &Value) -> Value {
        if let Value::Array(calls) = call {
            return calls.iter().map(|call| self.reply(node, call)).collect();
        }
        let mut reply = json!({"jsonrpc": "2.0", "id": call["id"]});
        match self.run(node, call["method"].as_str().unwrap_or_default(), &call["params"]) {
            Ok(result) => reply["result"] = result,
            Err((code, message, None)) => reply["error"] = json!({"code": code, "message": message}),
            Err((code, message, Some(data))) => {
                reply["error"] = json!({"code": code, "message": message, "data": data})
            }
        }
        reply
    }

    fn run(&self, node: Node, method: &str, params: &Value) -> Outcome {
        let ledgers = self.ledgers.lock().clone();
        let held = || ledgers.iter().filter(|(sequence, _)| (node.oldest..=node.latest).contains(sequence));
        let internal = |message: &str| Err((-32603, message.to_owned(), None));
        let Some(((&oldest, first), (&latest, last))) = held().next().zip(held().next_back()) else {
            return internal(match method {
                "getHealth" => "[-32603] data stores are not initialized: DB is empty",
                "getLatestLedger" => "could not get latest ledger sequence",
                _ => "DB is empty",
            });
        };
        match method {
            "getHealth" if node.is_stale => {
                let closed = SystemTime::UNIX_EPOCH + Duration::from_secs(last.closed_at.cast_unsigned());
                let age = closed.elapsed().unwrap_or_default().as_secs();
                let age = format!("{}h{}m{}s", age / 3600, age / 60 % 60, age % 60);
                internal(&format!("[-32603] latency ({age}) since last known ledger closed is too high (>30s)"))
            }
            "getHealth" => Ok(json!({
                "status": "healthy",
                "latestLedger": latest, "latestLedgerCloseTime": last.closed_at.to_string(),
                "oldestLedger": oldest, "oldestLedgerCloseTime": first.closed_at.to_string(),
                "ledgerRetentionWindow": 120_960,
            })),
            "getNetwork" => Ok(json!({"passphrase": self.passphrase, "protocolVersion": last.protocol})),
            "getLatestLedger" => Ok(json!({
                "id": last.hash, "protocolVersion": last.protocol, "sequence": latest,
                "closeTime": last.closed_at.to_string(), "headerXdr": last.header, "metadataXdr": last.meta,
            })),
            "getTransaction" => {
                let found = held().find(|(_, stored)| stored.transactions.iter().any(|hash| params["hash"] == **hash));
                let (status, ledger) = found.map_or(("NOT_FOUND", 0), |(&ledger, _)| ("SUCCESS", ledger));
                Ok(json!({"status": status, "ledger": ledger, "latestLedger": latest, "oldestLedger": oldest}))
            }
            "getLedgers" => page(node, &ledgers, (oldest, latest), params),
            _ => Err((-32601, "method not found".to_owned(), Some(method.to_owned()))),
        }
    }
}

fn page(node: Node, ledgers: &Ledgers, (oldest, latest): (u32, u32), params: &Value) -> Outcome {
    let unreadable =
        |what| Err((-32602, "invalid parameters".to_owned(), Some(format!("json: cannot unmarshal {what}"))));
    if params.is_array() {
        return unreadable("array into Go value of type protocol.GetLedgersRequest");
    } else if params["startLedger"].is_string() {
        return unreadable("string into Go struct field GetLedgersRequest.startLedger of type uint32");
    }
    let given = params["startLedger"].as_u64().unwrap_or(0) as u32;
    let cursor = params["pagination"]["cursor"].as_str();
    let limit = params["pagination"]["limit"].as_u64().unwrap_or(50) as u32;
    let start = cursor.map_or(given, |cursor| cursor.parse::<u32>().unwrap() + 1);
    let lowest = if node.has_lake { 2 } else { oldest };
    let between =
        format!("must be between the oldest ledger: {lowest} and the latest ledger: {latest} for this rpc instance");
    let is_unchecked = node.is_version_22 && !params["pagination"].is_null();
    let is_outside = !is_unchecked && !(lowest..=latest).contains(&start);
    let refusal = match cursor {
        Some(cursor) if given > 0 => {
            Some((-32600, format!("startLedger ({given}) and cursor ({cursor}) cannot both be set")))
        }
        Some(cursor) if is_outside => Some((-32602, format!("cursor ('{cursor}') {between}"))),
        None if is_outside => Some((-32600, format!("start ledger ({given}) {between}"))),
        _ if limit > node.max_limit => Some((-32600, format!("limit must not exceed {}", node.max_limit))),
        _ if limit > node.method_limit => {
            Some((-32001, "[-32001] request exceeded processing limit threshold".to_owned()))
        }
        _ => None,
    };
    refusal.map_or(Ok(()), |(code, message)| Err((code, message, None)))?;
    let last = latest.min(start + limit - 1);
    let start = start.max(lowest);
    if start > last {
        return Err((-32003, "[-32003] request failed to process due to internal issue".to_owned(), None));
    }
    let ledger = |sequence: u32| {
        let stored = ledgers.get(&sequence).ok_or_else(|| (-32603, missing_in_the_lake(node, sequence), None))?;
        Ok(json!({
            "hash": stored.hash, "sequence": sequence, "ledgerCloseTime": stored.closed_at.to_string(),
            "headerXdr": stored.entry, "metadataXdr": stored.meta,
        }))
    };
    Ok(json!({
        "ledgers": (start..=last).map(ledger).collect::<Result<Vec<_>, _>>()?,
        "latestLedger": latest, "latestLedgerCloseTime": ledgers[&latest].closed_at,
        "oldestLedger": oldest, "oldestLedgerCloseTime": ledgers[&oldest].closed_at,
        "cursor": last.to_string(),
    }))
}

fn missing_in_the_lake(node: Node, sequence: u32) -> String {
    if node.is_lake_unlisted {
        let denial = "operation error S3: GetObject, https response error StatusCode: 403, api error AccessDenied";
        return format!("error fetching ledgers from datastore: {denial}");
    }
    let folder = sequence / 64_000 * 64_000;
    let file = format!("{:08X}--{folder}-{}/{:08X}--{sequence}.xdr.zst", !folder, folder + 63_999, !sequence);
    format!(
        "error fetching ledgers from datastore: failed getting next ledger batch from queue: ledger object containing \
         sequence {sequence} is missing: unable to retrieve file: {file}: file does not exist"
    )
}
