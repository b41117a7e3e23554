//! The process's metrics. Names start with `ledgertap_`, use base units, and have labels of a few fixed values.
//!
//! [`METRICS`] has those that many modules move, and that `/readyz` reads. A module declares any other with [`metric!`].

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::error::Service;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// Declares a metric as a static of the calling module, and has `/metrics` serve it.
///
/// `metric!(pub CLAIMS: Counter = "claims", "Times that the pipeline was claimed");` is `ledgertap_claims_total`. A type
/// without a default takes its first value as a third argument. docs/monitoring.md must list the name.
macro_rules! metric {
    ($(#[$doc:meta])* $visibility:vis $item:ident: $type:ty = $name:literal, $help:literal $(,)?) => {
        $crate::observe::metrics::metric!($(#[$doc])* $visibility $item: $type = $name, $help, <$type>::default());
    };
    ($(#[$doc:meta])* $visibility:vis $item:ident: $type:ty = $name:literal, $help:literal, $first:expr $(,)?) => {
        $(#[$doc])*
        $visibility static $item: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $first);
        inventory::submit!($crate::observe::metrics::Declared {
            name: $name,
            #[cfg(test)]
            kind: <$type as prometheus_client::metrics::TypedMetric>::TYPE,
            register: |registry| registry.register($name, $help, <$type>::clone(&$item)),
        });
    };
}

pub(crate) use metric;

/// What [`metric!`] leaves for the registry to find.
pub struct Declared {
    pub name: &'static str,
    #[cfg(test)]
    pub kind: prometheus_client::metrics::MetricType,
    pub register: fn(&mut Registry),
}

inventory::collect!(Declared);

metric!(BUILD: Family<[(&'static str, &'static str); 2], Gauge> = "build_info", "1, with the versions that run");

type Labelled = Family<[(&'static str, &'static str); 1], Counter>;

/// What went wrong, among the things that a run outlives.
#[derive(Clone, Copy, Debug)]
pub enum ErrorKind {
    Down(Service),
    Hole,
    UnfinishedFile,
}

impl ErrorKind {
    const ALL: [Self; 5] = [
        Self::Down(Service::Source),
        Self::Down(Service::Kafka),
        Self::Down(Service::Registry),
        Self::Hole,
        Self::UnfinishedFile,
    ];

    fn label(self) -> [(&'static str, &'static str); 1] {
        [(
            "kind",
            match self {
                Self::Down(Service::Source) => "lake",
                Self::Down(Service::Kafka) => "kafka",
                Self::Down(Service::Registry) => "registry",
                Self::Hole => "hole",
                Self::UnfinishedFile => "unfinished_file",
            },
        )]
    }
}

pub struct Metrics {
    registry: Registry,
    committed_ledger: Gauge,
    committed_close_millis: Gauge,
    lag_ledgers: Gauge,
    lag_seconds: Gauge<f64, AtomicU64>,
    rows: Labelled,
    bytes: Labelled,
    lake_requests: Labelled,
    errors: Labelled,
    pub tip_ledger: Gauge,
    pub hole_ledger: Gauge,
    pub lake_up: Gauge,
    pub sink_up: Gauge,
}

impl Metrics {
    fn new() -> Self {
        let mut registry = Registry::with_prefix("ledgertap");
        let mut declared = Vec::from_iter(inventory::iter::<Declared>);
        declared.sort_by_key(|metric| metric.name);
        declared.iter().for_each(|metric| (metric.register)(&mut registry));
        BUILD
            .get_or_create(&[("version", env!("CARGO_PKG_VERSION")), ("stellar_xdr", stellar_xdr::VERSION.pkg)])
            .set(1);
        macro_rules! registered {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, metric.clone());
                metric
            }};
        }
        let gauge = <Gauge>::default;
        let metrics = Self {
            committed_ledger: registered!("committed_ledger", "The last ledger that was committed", gauge()),
            committed_close_millis: gauge(),
            tip_ledger: registered!("lake_tip_ledger", "The newest ledger that the lake is known to have", gauge()),
            lag_ledgers: registered!("lag_ledgers", "Ledgers from the committed one to the lake's tip", gauge()),
            lag_seconds: registered!("lag_seconds", "Time since the committed ledger closed", Gauge::default()),
            hole_ledger: registered!("lake_hole_ledger", "The missing ledger that holds the stream up, or 0", gauge()),
            lake_up: registered!("lake_up", "1 while the lake answers", gauge()),
            sink_up: registered!("sink_up", "1 while the broker, or the embedded store, takes commits", gauge()),
            rows: registered!("rows", "Rows committed, by table", Labelled::default()),
            bytes: registered!(
                "row_bytes",
                "Bytes of rows committed, before compression, by table",
                Labelled::default()
            ),
            lake_requests: registered!("lake_requests", "Requests to the lake, by outcome", Labelled::default()),
            errors: registered!("errors", "Failures that the stream outlived, by kind", Labelled::default()),
            registry,
        };
        // A series that starts at 0 lets an alert see its first increase.
        ErrorKind::ALL.into_iter().for_each(|kind| drop(metrics.errors.get_or_create(&kind.label())));
        metrics.lake_up.set(1);
        metrics
    }

    pub fn committed(&self, ledger: u32, closed_at_millis: i64) {
        self.committed_ledger.set(ledger.into());
        self.committed_close_millis.set(closed_at_millis);
    }

    pub fn count_rows(&self, table: &'static str, rows: u64, bytes: u64) {
        self.rows.get_or_create(&[("table", table)]).inc_by(rows);
        self.bytes.get_or_create(&[("table", table)]).inc_by(bytes);
    }

    pub fn count_request(&self, outcome: &'static str) {
        self.lake_requests.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn count_error(&self, kind: ErrorKind) {
        self.errors.get_or_create(&kind.label()).inc();
    }

    /// Why the stream cannot move on, if it cannot.
    pub fn trouble(&self) -> Option<String> {
        match (self.hole_ledger.get(), self.lake_up.get(), self.sink_up.get()) {
            (hole @ 1.., _, _) => Some(format!("the lake has a hole at ledger {hole}")),
            (_, 0, _) => Some("the lake does not answer".to_owned()),
            (_, _, 0) => Some("the broker cannot be reached, or the stream is still starting".to_owned()),
            _ => None,
        }
    }

    /// The OpenMetrics text.
    pub fn render(&self) -> String {
        let committed = self.committed_ledger.get();
        if committed > 0 {
            self.lag_ledgers.set((self.tip_ledger.get() - committed).max(0));
            let lag = chrono::Utc::now().timestamp_millis() - self.committed_close_millis.get();
            self.lag_seconds.set(lag.max(0) as f64 / 1000.0);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any write");
        text
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn names_in(text: &str) -> BTreeSet<&str> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        words.filter(|word| word.strip_prefix("ledgertap_").is_some_and(|rest| !rest.is_empty())).collect()
    }

    /// Each series that a stream serves, with a histogram under its family's name alone.
    fn served() -> BTreeSet<String> {
        let metrics = Metrics::new();
        metrics.count_rows("ledgers", 1, 1);
        metrics.count_request("found");
        let series = |(name, kind): (&str, &str)| format!("{name}{}", if kind == "counter" { "_total" } else { "" });
        let text = metrics.render();
        let rendered = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' ')).map(series);
        // A family is rendered only once it has a member.
        let declared =
            inventory::iter::<Declared>().map(|it| series((&format!("ledgertap_{}", it.name), it.kind.as_str())));
        rendered.chain(declared).collect()
    }

    #[test]
    fn the_alert_rules_name_only_metrics_that_exist() {
        let served = served();
        let named = names_in(include_str!("../../deploy/prometheus-alerts.yml"));
        assert!(named.len() > 5);
        assert_eq!(Vec::from_iter(named.into_iter().filter(|name| !served.contains(*name))), [""; 0]);
    }

    #[test]
    fn the_manual_lists_exactly_the_metrics_that_exist() {
        let listed = names_in(include_str!("../../docs/monitoring.md")).into_iter().map(str::to_owned).collect();
        assert_eq!(Vec::from_iter(served().symmetric_difference(&listed)), [""; 0]);
    }
}
