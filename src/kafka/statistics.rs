//! librdkafka's view of the brokers, as metrics. It is the producer's, since that is what a stream waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use serde::Deserialize;

use crate::observe::metrics::metric;

type ByBroker<G = Gauge> = Family<[(&'static str, i32); 1], G>;
type Seconds = Gauge<f64, AtomicU64>;

metric!(UP: ByBroker = "kafka_broker_up", "1 while the producer is connected to a broker that it needs");
metric!(ROUND_TRIP: ByBroker<Seconds> = "kafka_broker_round_trip_seconds", "Mean time to a broker's answer, lately");
metric!(THROTTLE: ByBroker<Seconds> = "kafka_broker_throttle_seconds", "Longest delay by a broker's quota, lately");
metric!(REQUESTS: ByBroker = "kafka_broker_queued_requests", "Requests to a broker that are unsent or unanswered");
metric!(RECORDS: Gauge = "kafka_queued_records", "Records that the brokers have not acknowledged yet");
metric!(BYTES: Gauge = "kafka_queued_bytes", "Bytes of values that the brokers have not acknowledged yet");

/// The brokers that have series.
static SHOWN: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// The part of librdkafka's report that is shown.
#[derive(Deserialize)]
struct Report {
    msg_cnt: i64,
    msg_size: i64,
    brokers: BTreeMap<String, Broker>,
}

#[derive(Deserialize)]
struct Broker {
    /// Negative for an address to start from.
    nodeid: i32,
    /// `logical` for the second connection to the broker that coordinates transactions.
    source: String,
    state: String,
    outbuf_cnt: i64,
    waitresp_cnt: i64,
    /// In microseconds.
    rtt: Window,
    /// In milliseconds.
    throttle: Window,
    /// The partitions that it leads.
    toppars: BTreeMap<String, serde::de::IgnoredAny>,
}

/// The samples since the last report.
#[derive(Deserialize)]
struct Window {
    cnt: u64,
    avg: f64,
    max: f64,
}

/// Takes one of librdkafka's reports.
pub fn publish(json: &[u8]) {
    let report: Report = match serde_json::from_slice(json) {
        Ok(report) => report,
        Err(error) => return tracing::debug!("cannot read librdkafka's statistics: {error}"),
    };
    RECORDS.set(report.msg_cnt);
    BYTES.set(report.msg_size);
    let needed = Vec::from_iter(report.brokers.values().filter(|broker| broker.is_needed()));
    needed.iter().for_each(|broker| broker.publish());
    let ids = BTreeSet::from_iter(needed.iter().map(|broker| broker.nodeid));
    // A producer that knows no broker has lost them all, which their series go on showing.
    if ids.is_empty() {
        return disconnect();
    }
    let shown = std::mem::replace(&mut *SHOWN.lock(), ids.clone());
    for label in shown.difference(&ids).map(|&broker| [("broker", broker)]) {
        UP.remove(&label);
        ROUND_TRIP.remove(&label);
        THROTTLE.remove(&label);
        REQUESTS.remove(&label);
    }
}

impl Broker {
    /// librdkafka connects only to the brokers that it has work for, so an idle one is not down.
    fn is_needed(&self) -> bool {
        self.nodeid >= 0 && self.source != "logical" && (self.state == "UP" || !self.toppars.is_empty())
    }

    fn publish(&self) {
        let label = [("broker", self.nodeid)];
        UP.get_or_create(&label).set((self.state == "UP").into());
        if self.rtt.cnt > 0 {
            ROUND_TRIP.get_or_create(&label).set(self.rtt.avg / 1e6);
        }
        THROTTLE.get_or_create(&label).set(self.throttle.max / 1e3);
        REQUESTS.get_or_create(&label).set(self.outbuf_cnt + self.waitresp_cnt);
    }
}

/// Shows every broker as down, until a producer says otherwise.
pub fn disconnect() {
    for label in SHOWN.lock().iter().map(|&broker| [("broker", broker)]) {
        UP.get_or_create(&label).set(0);
        REQUESTS.get_or_create(&label).set(0);
    }
}
