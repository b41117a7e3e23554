//! How often a server is asked, and for how much at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

/// A server's own limit unless its operator has changed it.
const MAX_PAGE: u32 = 200;
const FIRST_PAGE: u32 = 4;
/// The XDR that a page should have. On pubnet that is about eight ledgers; servers have timed out above ten.
const PAGE_BYTES: usize = 8 << 20;
/// How long what a server has refused is not tried again.
const MEMORY: Duration = Duration::from_secs(300);
/// A `Retry-After` above this is taken for this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// Requests that leave exactly a second apart do not arrive so.
const MARGIN: f64 = 1.05;

/// The turns of all requests to one server.
pub struct Pace {
    gap: Duration,
    /// Those who wait for a turn, in order.
    queue: tokio::sync::Mutex<()>,
    next_turn: Mutex<Instant>,
    throttled: Mutex<Option<Instant>>,
}

impl Pace {
    /// The process has one for each server, since a server that is empty or down is opened again and again.
    pub fn of(server: &Url, rate: Option<f64>) -> Arc<Self> {
        static PACES: Mutex<BTreeMap<Url, Arc<Pace>>> = Mutex::new(BTreeMap::new());
        PACES.lock().entry(server.clone()).or_insert_with(|| Arc::new(Self::new(rate))).clone()
    }

    fn new(rate: Option<f64>) -> Self {
        let gap = rate.and_then(|rate| Duration::try_from_secs_f64(MARGIN / rate).ok()).unwrap_or_default();
        Self { gap, queue: Default::default(), next_turn: Instant::now().into(), throttled: None.into() }
    }

    pub async fn wait_for_turn(&self) {
        let _first = self.queue.lock().await;
        loop {
            let turn = {
                let mut next_turn = self.next_turn.lock();
                if *next_turn <= Instant::now() {
                    *next_turn = Instant::now() + self.gap;
                    return;
                }
                *next_turn
            };
            tokio::time::sleep_until(turn).await;
        }
    }

    /// Holds every request back for `pause`, because the server is busy.
    pub fn throttle(&self, pause: Duration) {
        let mut next_turn = self.next_turn.lock();
        *next_turn = (*next_turn).max(Instant::now() + pause.min(LONGEST_PAUSE));
        *self.throttled.lock() = Some(Instant::now());
    }

    /// Whether the server has lately asked for fewer requests.
    pub fn is_throttled(&self) -> bool {
        self.throttled.lock().is_some_and(|at| at.elapsed() < MEMORY / 10)
    }
}

/// The pause that a `Retry-After` header asks for, in seconds or up to a date.
pub fn retry_after(header: &str) -> Option<Duration> {
    let seconds = header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(header.trim()).ok()?.duration_since(SystemTime::now()).ok())
}

/// How many ledgers to ask for at once.
pub struct PageSize {
    wanted: u32,
    /// The most that the server takes, and when it showed that.
    ceiling: Option<(u32, Instant)>,
}

impl Default for PageSize {
    fn default() -> Self {
        Self { wanted: FIRST_PAGE, ceiling: None }
    }
}

impl PageSize {
    pub fn get(&self) -> u32 {
        self.wanted.min(self.ceiling())
    }

    fn ceiling(&self) -> u32 {
        self.ceiling.filter(|(_, since)| since.elapsed() < MEMORY).map_or(MAX_PAGE, |(ceiling, _)| ceiling)
    }

    /// Takes note of a page that came.
    pub fn served(&mut self, ledgers: usize, bytes: usize) {
        let fitting = PAGE_BYTES / (bytes / ledgers.max(1)).max(1);
        let grown = (self.get() as usize).max(ledgers * 2);
        self.wanted = fitting.min(grown).clamp(1, MAX_PAGE as usize) as u32;
    }

    pub fn lower_to(&mut self, ceiling: u32) {
        self.ceiling = Some((ceiling.clamp(1, self.ceiling()), Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_grows_with_small_ledgers_and_keeps_below_what_was_refused() {
        let mut page = PageSize::default();
        let serve = |page: &mut PageSize, ledger_bytes: usize| {
            (0..10).for_each(|_| page.served(page.get() as usize, page.get() as usize * ledger_bytes));
            page.get()
        };
        assert_eq!(serve(&mut page, 1 << 10), MAX_PAGE);
        assert_eq!(serve(&mut page, 1 << 20), 8);
        assert_eq!(serve(&mut page, 40 << 20), 1);
        page.lower_to(20);
        page.lower_to(100);
        assert_eq!(serve(&mut page, 1 << 10), 20);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(retry_after(" 2 "), Some(Duration::from_secs(2)));
        let pause = retry_after(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1000))).unwrap();
        assert!((500..=1000).contains(&pause.as_secs()));
        assert_eq!(["-1", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"].map(retry_after), [None; 3]);
    }
}
