//! When a server may be asked. Every client shares this one policy for a server that says it is busy.
//!
//! A refusal holds all requests to that server back, for its `Retry-After` or else for a pause that doubles. Afterwards
//! they leave one by one, and the gap between them shrinks with each that is served. A short hold is waited out in
//! line. A long one fails each request at once and unsent, so that its caller can turn to another server, or show that
//! it waits.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use tokio::time::Instant;

/// From this length on, a wait is logged, fails readiness, and is left to a fallback.
const LONG_WAIT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The longest gap between requests to a server that serves, and the longest pause for one that may only be down.
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// A `Retry-After` above this is taken for this.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);
/// How long a server counts as throttled after its last refusal.
const THROTTLED_FOR: Duration = Duration::from_secs(30);
/// Widens the gap for a given rate, since requests can arrive closer together than they left.
const MARGIN: f64 = 1.05;

/// How a server has said that it is busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushback {
    /// It limits its clients' rate, and may say when to come back.
    Limit(Option<Duration>),
    /// It is overloaded, or down behind its proxy.
    Overload,
}

impl Pushback {
    pub fn of(status: StatusCode, headers: &HeaderMap) -> Option<Self> {
        let asked_for = headers.get(RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?));
        match (status, asked_for) {
            (StatusCode::SERVICE_UNAVAILABLE, None) => Some(Self::Overload),
            (StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS, _) => Some(Self::Limit(asked_for)),
            _ => None,
        }
    }
}

/// The pause that a `Retry-After` header asks for, in seconds or up to a date.
fn retry_after(header: &str) -> Option<Duration> {
    let seconds = header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(header.trim()).ok()?.duration_since(SystemTime::now()).ok())
}

/// What is known of a server that has refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Busy {
    /// How long requests are still held back.
    pub wait: Duration,
    /// Its refusals since it last served. Those of requests that were on their way together count as one.
    pub refusals: u32,
    /// Whether its refusals and the wait after them add up to [`LONG_WAIT`].
    pub is_long: bool,
    /// Whether it is up, and only limits the rate.
    pub is_limit: bool,
}

/// A request was not sent, because its server is to be left alone for a long time yet.
#[derive(Debug, thiserror::Error)]
#[error("it is busy, and is not asked again for {}", in_seconds(*.0))]
pub struct Held(Duration);

/// Spaces out all requests to one server.
#[derive(Debug)]
pub struct Throttle {
    name: String,
    least_gap: Duration,
    longest_pause: Duration,
    /// Those who wait for a turn, in order.
    queue: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    last_turn: Option<Instant>,
    /// It doubles with each refusal, and shrinks with each request that is served.
    pause: Duration,
    hold: Option<Hold>,
}

/// The last run of refusals.
#[derive(Clone, Copy, Debug)]
struct Hold {
    first_refusal: Instant,
    last_refusal: Instant,
    until: Instant,
    /// 0 once the server has served again.
    refusals: u32,
    is_limit: bool,
}

impl Hold {
    fn is_long(&self) -> bool {
        self.refusals > 0 && self.until - self.first_refusal >= LONG_WAIT
    }
}

impl Throttle {
    /// The process has one for each `address`, since a server that is empty or down is opened again and again. `name`
    /// is for the log, `rate` the most requests a second, and `longest_pause` bounds a pause that is not asked for.
    pub fn of(address: &str, name: String, rate: Option<f64>, longest_pause: Duration) -> Arc<Self> {
        static THROTTLES: Mutex<BTreeMap<String, Arc<Throttle>>> = Mutex::new(BTreeMap::new());
        let least_gap = rate.and_then(|rate| Duration::try_from_secs_f64(MARGIN / rate).ok()).unwrap_or_default();
        let new = || Self { name, least_gap, longest_pause, queue: Default::default(), state: Mutex::default() };
        THROTTLES.lock().entry(address.to_owned()).or_insert_with(|| Arc::new(new())).clone()
    }

    /// Returns the moment at which the request may leave.
    pub async fn wait_for_turn(&self) -> Result<Instant, Held> {
        let _first = self.queue.lock().await;
        loop {
            let now = Instant::now();
            let turn = {
                let mut state = self.state.lock();
                let held_until = state.hold.map_or(now, |hold| hold.until);
                if held_until - now >= LONG_WAIT {
                    return Err(Held(held_until - now));
                }
                let gap = self.least_gap.max(state.pause.min(LONGEST_GAP));
                let turn = state.last_turn.map_or(now, |last| last + gap).max(held_until);
                if turn <= now {
                    state.last_turn = Some(now);
                    return Ok(now);
                }
                turn
            };
            // An answer that comes meanwhile can move the turn either way.
            tokio::time::sleep_until(turn.min(now + FIRST_PAUSE)).await;
        }
    }

    /// Takes note that a request which left at `sent` got an answer that is no refusal.
    pub fn served(&self, sent: Instant) {
        let State { pause, hold, .. } = &mut *self.state.lock();
        let Some(hold) = hold.as_mut().filter(|hold| sent > hold.last_refusal) else { return };
        if hold.is_long() {
            tracing::info!("{} serves again", self.name);
        }
        hold.refusals = 0;
        let worn = (*pause).min(LONGEST_GAP) * 7 / 8;
        *pause = if hold.is_limit && worn >= Duration::from_millis(2) { worn } else { Duration::ZERO };
    }

    /// Takes note that a request which left at `sent` was refused.
    pub fn refused(&self, sent: Instant, pushback: Pushback) {
        let now = Instant::now();
        let mut state = self.state.lock();
        let (asked_for, longest_pause) = match pushback {
            Pushback::Limit(asked_for) => (asked_for.unwrap_or_default().min(LONGEST_HOLD), self.longest_pause),
            Pushback::Overload => (Duration::ZERO, self.longest_pause.min(LONGEST_GAP)),
        };
        let before = state.hold.filter(|hold| hold.refusals > 0);
        let is_new = before.is_none_or(|hold| sent > hold.last_refusal);
        if is_new {
            state.pause = (state.pause * 2).max(FIRST_PAUSE).min(longest_pause);
        }
        let until = now + asked_for.max(state.pause);
        let hold = Hold {
            first_refusal: before.map_or(now, |hold| hold.first_refusal),
            last_refusal: now,
            until: before.map_or(until, |hold| hold.until.max(until)),
            refusals: before.map_or(0, |hold| hold.refusals) + u32::from(is_new),
            is_limit: pushback != Pushback::Overload,
        };
        state.hold = Some(hold);
        if hold.is_long() && (is_new || before.is_none_or(|hold| !hold.is_long())) {
            let why = if asked_for > state.pause { "as its Retry-After says" } else { "since it keeps refusing" };
            tracing::warn!(
                "{} is busy: waiting {} before the next request, {why}",
                self.name,
                in_seconds(hold.until - now)
            );
        }
    }

    /// How things stand, if the server has refused or been left alone at any time since `then`.
    pub fn busy_since(&self, then: Instant) -> Option<Busy> {
        let hold = self.state.lock().hold.filter(|hold| hold.last_refusal >= then || hold.until - then >= LONG_WAIT)?;
        let Hold { until, refusals, is_limit, .. } = hold;
        Some(Busy { wait: until - Instant::now(), refusals, is_long: hold.is_long(), is_limit })
    }

    /// Whether the server is in a long run of refusals.
    pub fn is_stalled(&self) -> bool {
        self.state.lock().hold.is_some_and(|hold| hold.is_long())
    }

    /// Whether the server has lately asked for fewer requests.
    pub fn is_throttled(&self) -> bool {
        self.state.lock().hold.is_some_and(|hold| hold.last_refusal.elapsed() < THROTTLED_FOR)
    }
}

fn in_seconds(wait: Duration) -> String {
    format!("{:.0} s", wait.as_secs_f64().max(1.0))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn throttle(name: &str) -> Arc<Throttle> {
        Throttle::of(name, name.to_owned(), None, Duration::from_secs(20))
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(retry_after(" 2 "), Some(Duration::from_secs(2)));
        let pause = retry_after(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1000))).unwrap();
        assert!((500..=1000).contains(&pause.as_secs()));
        assert_eq!(["-1", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"].map(retry_after), [None; 3]);
    }

    #[test]
    fn the_pause_doubles_once_for_requests_that_were_refused_together_and_shrinks_with_service() {
        let throttle = throttle("doubling");
        let pause = || throttle.state.lock().pause.as_millis();
        let later = || Instant::now() + Duration::from_millis(1);
        let together = Instant::now();

        (0..32).for_each(|_| throttle.refused(together, Pushback::Limit(None)));
        assert_eq!((pause(), throttle.busy_since(together).unwrap().refusals), (100, 1));
        (0..10).for_each(|_| throttle.refused(later(), Pushback::Limit(None)));
        assert_eq!((pause(), throttle.is_stalled()), (20_000, true));
        throttle.served(later());
        assert_eq!((pause(), throttle.is_stalled()), (1_750, false));
        (0..60).for_each(|_| throttle.served(later()));
        assert_eq!(pause(), 0);
    }

    #[test]
    fn a_long_hold_fails_requests_unsent_whatever_an_earlier_request_hears() {
        let throttle = throttle("daily quota");
        let sent = Instant::now();

        throttle.refused(sent, Pushback::Limit(Some(Duration::from_secs(86_400))));
        throttle.served(sent);

        let Held(wait) = throttle.wait_for_turn().now_or_never().unwrap().unwrap_err();
        assert!(wait > LONGEST_HOLD / 2 && wait <= LONGEST_HOLD);
        assert!(throttle.busy_since(Instant::now()).unwrap().is_long);
    }
}
