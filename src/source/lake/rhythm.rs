//! When a lake's next file is due, and so when to ask for it.
//!
//! Lakes send no notifications, but they publish at a steady pace. So most requests go into the short window in which
//! the last files have come, and few before it. A file that comes early or late moves the window.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// The time between two ledgers on the public networks.
pub const NETWORK_PACE: Duration = Duration::from_secs(5);
/// The pause between requests where nothing better is known. The window gets no more than this would make in all.
pub const POLL: Duration = Duration::from_millis(250);
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const FOLDER_PAUSE: Duration = Duration::from_millis(20);
/// However many ledgers a file has, one that is due is asked for this often.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A lake that is this late has stopped, and is asked less often.
const STOPPED: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(1));
/// How many gaps between files are remembered.
const GAPS: usize = 8;

/// What the last files have shown of a lake's pace.
#[derive(Debug)]
pub struct Rhythm {
    ledgers_per_file: u32,
    /// A look into a folder costs next to nothing, so there it is made often, whatever the rhythm.
    is_folder: bool,
    last_arrival: Option<Instant>,
    gaps: VecDeque<Duration>,
}

/// When to ask during one wait for a file.
pub struct Schedule {
    /// When the file before came, or else when the wait began.
    since: Instant,
    window: Option<Window>,
    longest_pause: Duration,
    /// How much longer than for a single ledger it is normal to wait.
    pub allowance: Duration,
}

/// In time since the file before.
#[derive(Clone, Copy)]
struct Window {
    opens: Duration,
    closes: Duration,
    pause: Duration,
}

impl Rhythm {
    pub fn new(ledgers_per_file: u32, is_folder: bool) -> Self {
        Self { ledgers_per_file, is_folder, last_arrival: None, gaps: VecDeque::new() }
    }

    /// Takes note that a file which was waited for has come.
    pub fn arrived(&mut self, now: Instant) {
        if let Some(last) = self.last_arrival.replace(now) {
            self.gaps.truncate(GAPS - 1);
            self.gaps.push_front(now - last);
        }
    }

    /// Begins a wait.
    pub fn schedule(&mut self, now: Instant) -> Schedule {
        // A reader that has been busy since then does not know when the newest file came.
        self.last_arrival.take_if(|last| now - *last > NETWORK_PACE);
        let longest_pause = POLL.saturating_mul(self.ledgers_per_file).min(LONGEST_PAUSE);
        let mut gaps = Vec::from(self.gaps.clone());
        gaps.sort();
        let window = match self.is_folder {
            true => Some(Window { opens: Duration::ZERO, closes: 2 * NETWORK_PACE, pause: FOLDER_PAUSE }),
            false => Window::around(&gaps, longest_pause).filter(|_| self.last_arrival.is_some()),
        };
        // With the network's pace among them, one long outage is not taken for the rhythm.
        gaps.push(NETWORK_PACE.saturating_mul(self.ledgers_per_file));
        gaps.sort();
        let allowance = median(&gaps).unwrap_or_default().saturating_sub(NETWORK_PACE);
        Schedule { since: self.last_arrival.unwrap_or(now), window, longest_pause, allowance }
    }
}

/// The lower one, of sorted `gaps`.
fn median(gaps: &[Duration]) -> Option<Duration> {
    gaps.get(gaps.len().checked_sub(1)? / 2).copied()
}

impl Window {
    fn around(gaps: &[Duration], longest_pause: Duration) -> Option<Self> {
        let period = median(gaps)?;
        let margin = (period / 20).max(SHORTEST_PAUSE * 2);
        // One late file does not widen it.
        let longest = gaps[gaps.len() - 1 - usize::from(gaps.len() >= GAPS / 2)];
        let (opens, closes) = (gaps[0].saturating_sub(margin), longest + margin);
        // A file comes halfway through on average, so about half of these are made.
        let requests = period.min(NETWORK_PACE).div_duration_f64(POLL).max(1.0);
        let pause = (closes - opens).div_f64(requests).clamp(SHORTEST_PAUSE, longest_pause);
        Some(Self { opens, closes, pause })
    }
}

impl Schedule {
    /// When to ask again, after a request at `asked` has not found the file.
    pub fn next(&self, asked: Instant) -> Instant {
        let quiet = asked - self.since;
        let pause = match self.window {
            Some(window) if quiet < window.opens => (window.opens - quiet).min(self.longest_pause * 4),
            Some(window) if quiet < window.closes => window.pause,
            _ if quiet > self.allowance + STOPPED.0 => self.longest_pause.max(STOPPED.1),
            Some(window) => ((quiet - window.closes) / 2).clamp(window.pause, self.longest_pause),
            None => (quiet / 4).clamp(POLL, self.longest_pause),
        };
        asked + pause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The median delay in milliseconds, and the requests for each file, of following files that come `gaps` apart.
    fn follow(mut rhythm: Rhythm, gaps: impl IntoIterator<Item = u64>) -> (u128, f64) {
        let mut now = Instant::now();
        let mut published = now;
        let (mut delays, mut requests) = (Vec::new(), 0);
        for gap in gaps {
            published += Duration::from_millis(gap);
            requests += 1;
            if now < published {
                let schedule = rhythm.schedule(now);
                while now < published {
                    now = schedule.next(now);
                    requests += 1;
                }
                rhythm.arrived(now);
            }
            delays.push(now - published);
        }
        delays.sort();
        (median(&delays).unwrap().as_millis(), f64::from(requests) / delays.len() as f64)
    }

    fn remote(ledgers_per_file: u32) -> Rhythm {
        Rhythm::new(ledgers_per_file, false)
    }

    fn uneven(least: u64, most: u64) -> impl Iterator<Item = u64> {
        let mut random = fastrand::Rng::with_seed(1);
        std::iter::repeat_with(move || random.u64(least..=most)).take(200)
    }

    #[test]
    fn files_are_found_sooner_than_by_even_polls_with_no_more_requests() {
        for (least, most) in [(5_000, 5_000), (4_750, 5_250), (5_000, 6_500), (950, 1_050), (590, 610)] {
            let (delay, requests) = follow(remote(1), uneven(least, most));

            let even_requests = 1.0 + (least + most) as f64 / 2.0 / POLL.as_millis() as f64;
            assert!(delay <= POLL.as_millis() / 4 && requests <= even_requests, "{least}: {delay} ms, {requests}");
            assert!(follow(Rhythm::new(1, true), uneven(least, most)).0 < SHORTEST_PAUSE.as_millis());
        }
    }

    #[test]
    fn a_folder_has_no_rhythm_to_learn() {
        for gap in [7, 350, 610, 5_001] {
            assert!(follow(Rhythm::new(1, true), [gap]).0 < FOLDER_PAUSE.as_millis());
        }
    }

    #[test]
    fn a_lake_of_eight_ledgers_a_file_gets_as_few_requests_for_each_and_time_to_publish() {
        let (delay, requests) = follow(remote(8), uneven(38_000, 46_000));
        assert!(delay <= 500 && requests <= 21.0, "{delay} ms, {requests}");
        assert!(follow(remote(8), [40_000]).1 <= 40.0, "even the first gets only a quarter of the even polls");
        assert_eq!(remote(8).schedule(Instant::now()).allowance, Duration::from_secs(35));
    }

    #[test]
    fn another_pace_is_learnt_and_an_outage_is_not() {
        let (quick, slow) = (|| uneven(590, 610).take(30), || uneven(4_900, 5_100).take(30));
        for gaps in [slow().take(8).chain(quick()), quick().take(8).chain(slow())] {
            // Even polls are half a pause late at the median.
            assert!(follow(remote(1), gaps).0 <= POLL.as_millis() / 2 * 6 / 10);
        }

        let mut rhythm = remote(1);
        let start = Instant::now();
        let after_outage = start + Duration::from_secs(3_600);
        [start, after_outage].into_iter().for_each(|arrival| rhythm.arrived(arrival));
        let schedule = rhythm.schedule(after_outage);
        assert_eq!((schedule.allowance, schedule.next(after_outage) - after_outage), (Duration::ZERO, POLL * 4));
    }
}
