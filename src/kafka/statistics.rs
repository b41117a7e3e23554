//! librdkafka's view of the brokers, as metrics. It is the producer's, since that is what a stream waits for.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use rdkafka::statistics::{Broker, Statistics};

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

/// Takes one of librdkafka's reports.
pub fn publish(report: &Statistics) {
    RECORDS.set(report.msg_cnt.cast_signed());
    BYTES.set(report.msg_size.cast_signed());
    let needed = Vec::from_iter(report.brokers.values().filter(|broker| is_needed(broker)));
    needed.iter().copied().for_each(publish_broker);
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

/// librdkafka connects only to the brokers that it has work for, so an idle one is not down. An address to start from
/// has a negative id, and the second connection to the coordinator of transactions is `logical`.
fn is_needed(broker: &Broker) -> bool {
    broker.nodeid >= 0 && broker.source != "logical" && (broker.state == "UP" || !broker.toppars.is_empty())
}

fn publish_broker(broker: &Broker) {
    let label = [("broker", broker.nodeid)];
    UP.get_or_create(&label).set((broker.state == "UP").into());
    if let Some(microseconds) = broker.rtt.as_ref().filter(|window| window.cnt > 0) {
        ROUND_TRIP.get_or_create(&label).set(microseconds.avg as f64 / 1e6);
    }
    if let Some(milliseconds) = &broker.throttle {
        THROTTLE.get_or_create(&label).set(milliseconds.max as f64 / 1e3);
    }
    REQUESTS.get_or_create(&label).set(broker.outbuf_cnt + broker.waitresp_cnt);
}

/// Shows every broker as down, until a producer says otherwise.
pub fn disconnect() {
    for label in SHOWN.lock().iter().map(|&broker| [("broker", broker)]) {
        UP.get_or_create(&label).set(0);
        REQUESTS.get_or_create(&label).set(0);
    }
}
