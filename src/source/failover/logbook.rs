//! Which source serves, which has served what, and whose copies were bad.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use crate::observe::metrics::metric;
use crate::source::lake::FileRange;

metric!(IN_USE: Family<[(&'static str, String); 2], Gauge> = "source_in_use", "1 for the source that serves, else 0");
metric!(SWITCHES: Counter = "source_switches", "Times that another source took over");

/// Far more changes of source than fit between a reading and the worker that it feeds.
const REMEMBERED: usize = 4096;
/// How long a bad copy is avoided. It may be mended meanwhile.
const DISTRUST: Duration = super::pause(Duration::from_secs(60));

/// Sets the metric of the source at `rank`, where the first has 0.
pub fn show_in_use(rank: usize, name: &str, is_in_use: bool) {
    // The encoder does not escape a label.
    let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    IN_USE.get_or_create(&[("rank", rank.to_string()), ("source", name)]).set(is_in_use.into());
}

/// Sources go by their rank.
#[derive(Default)]
pub struct Logbook {
    pub in_use: usize,
    /// The newest first.
    served: VecDeque<(FileRange, usize)>,
    switches: VecDeque<(u32, usize)>,
    bad_copies: Vec<BadCopy>,
}

struct BadCopy {
    ledger: u32,
    rank: usize,
    why: String,
    at: Instant,
}

impl Logbook {
    pub fn serve(&mut self, ledger: u32, rank: usize) {
        match self.served.front_mut() {
            Some((range, by)) if *by == rank && range.last.checked_add(1) == Some(ledger) => range.last = ledger,
            _ => self.served.push_front((FileRange { first: ledger, last: ledger }, rank)),
        }
        self.served.truncate(REMEMBERED);
    }

    /// Who served `ledger` last.
    pub fn server_of(&self, ledger: u32) -> Option<usize> {
        self.served.iter().find(|(range, _)| (range.first..=range.last).contains(&ledger)).map(|&(_, rank)| rank)
    }

    /// Makes `rank` the source in use, and returns whether that is news. A reading runs ahead of the commits, so one
    /// that starts again may come to the same switch again.
    pub fn switch(&mut self, ledger: u32, rank: usize, names: &[String]) -> bool {
        self.in_use = rank;
        self.show(names);
        let is_news = !self.switches.contains(&(ledger, rank));
        if is_news {
            SWITCHES.inc();
            self.switches.push_front((ledger, rank));
            self.switches.truncate(REMEMBERED);
        }
        is_news
    }

    /// A source's name may grow once it is open, so the series are made anew.
    pub fn show(&self, names: &[String]) {
        IN_USE.clear();
        names.iter().enumerate().for_each(|(rank, name)| show_in_use(rank, name, rank == self.in_use));
    }

    pub fn distrust(&mut self, ledger: u32, rank: usize, why: String) {
        self.bad_copies.retain(|copy| copy.at.elapsed() < DISTRUST);
        self.bad_copies.push(BadCopy { ledger, rank, why, at: Instant::now() });
    }

    pub fn trust(&mut self, ledger: u32, rank: usize) {
        self.bad_copies.retain(|copy| (copy.ledger, copy.rank) != (ledger, rank));
    }

    /// What is wrong with a source's copy of `ledger`, if something is known to be.
    pub fn flaw(&self, ledger: u32, rank: usize) -> Option<String> {
        let mut recent = self.bad_copies.iter().filter(|copy| copy.at.elapsed() < DISTRUST);
        recent.find(|copy| (copy.ledger, copy.rank) == (ledger, rank)).map(|copy| copy.why.clone())
    }
}
