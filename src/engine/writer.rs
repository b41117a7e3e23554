//! A claimed pipeline: everything that writes to it, and so moves its checkpoint.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use super::claimant::{Claimant, Counts};
use super::key_hash::KeyHash;
use super::plan::Plan;
use super::pool::TICK;
use super::undo::{self, Retractor};
use crate::contracts::code::Pointer;
use crate::failpoint::failpoint;
use crate::format::Encoder;
use crate::ledger::Position;
use crate::observe::counted;
use crate::observe::metrics::{METRICS, metric};
use crate::shutdown::Shutdown;
use crate::sink::{Demand, Encoded, Keyed, KeyedRow, Purpose, Session, Sink};
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Code, Life, ListChange, Terms, Timeline, declarations};
use crate::tables::TableId;
use crate::watch::Watchlist;

metric!(pub WRITER: Gauge = "writer", "1 while this instance holds the pipeline, 0 while it waits");
metric!(COMMIT_SECONDS: Histogram = "commit_duration_seconds", "Time that a commit takes", Histogram::new(exponential_buckets(0.005, 2.0, 14)));
metric!(SUBJECTS: Gauge = "watchlist_subjects", "Subjects on the watchlist that is in force");
metric!(SHRUNK: Gauge = "watchlist_shrunk_timestamp_seconds", "When the watchlist last lost most of its subjects at once, or 0");
metric!(MISSING: Gauge = "replay_missing_ledgers", "Ledgers that a replay wanted, and that the source no longer had");
metric!(REMAINING: Gauge = "replay_remaining_ledgers", "Ledgers that the replay which has begun has yet to read");

/// A sign of life is due this many times in a lease.
const SIGNS_PER_LEASE: u32 = 3;
/// The rate that `status` shows is of at least this long.
const RATE_WINDOW: Duration = Duration::from_secs(3);

/// After any error it must be dropped.
pub struct SinkWriter<'w> {
    /// As the next commit will have it.
    pub timeline: Timeline,
    pub demand: Demand,
    /// The newest ledger that the source is known to have.
    pub tip: u32,
    claimant: &'w mut Claimant,
    sink: &'w mut dyn Sink,
    session: Box<dyn Session>,
    open: Option<Transaction>,
    /// See [`track`](Self::track).
    tracked: Option<(TableId, foldhash::HashSet<KeyHash>)>,
    stored_at: Instant,
    rate: Rate,
}

/// How fast ledgers are committed, window by window.
struct Rate {
    since: Instant,
    first_ledger: u32,
    /// In the window before.
    ledgers_per_minute: u32,
}

impl Rate {
    fn update(&mut self, next_ledger: u32) -> u32 {
        let elapsed = self.since.elapsed();
        if elapsed >= RATE_WINDOW {
            let ledgers = f64::from(next_ledger.saturating_sub(self.first_ledger));
            let ledgers_per_minute = (ledgers * 60.0 / elapsed.as_secs_f64()) as u32;
            *self = Self { since: Instant::now(), first_ledger: next_ledger, ledgers_per_minute };
        }
        self.ledgers_per_minute
    }
}

/// What has been written since the last commit.
struct Transaction {
    since: Instant,
    bytes: usize,
    counts: Counts,
}

pub(super) fn life(lease: Duration) -> Life {
    Life {
        at: chrono::Utc::now().timestamp_millis(),
        lease_ms: lease.as_millis() as u64,
        tip: 0,
        ledgers_per_minute: 0,
    }
}

impl<'w> SinkWriter<'w> {
    /// Commits `plan` as this process's claim.
    pub(super) fn claim(
        claimant: &'w mut Claimant,
        sink: &'w mut dyn Sink,
        mut session: Box<dyn Session>,
        plan: Plan,
    ) -> Result<Self> {
        let mut timeline = plan.timeline;
        timeline.checkpoint.instance.clone_from(&claimant.instance);
        let demand = session.adopt(&timeline.checkpoint)?;
        session.write_spans(&plan.span_changes)?;
        for (key, value) in plan.declarations.as_deref().map_or(Ok(Vec::new()), declarations::records)? {
            session.write_declarations(&key, &value)?;
        }
        let rate =
            Rate { since: Instant::now(), first_ledger: timeline.checkpoint.next_ledger(), ledgers_per_minute: 0 };
        let mut writer = Self {
            timeline,
            demand,
            tip: 0,
            claimant,
            sink,
            session,
            open: None,
            tracked: None,
            stored_at: Instant::now(),
            rate,
        };
        writer.store(Session::commit)?;
        writer.take_up_followed()?;
        WRITER.set(1);
        Ok(writer)
    }

    /// Follows the contracts that the sink has from other runs. No census finds those that have left their Wasm.
    fn take_up_followed(&mut self) -> Result<()> {
        let (next, code) = (self.checkpoint().next_ledger(), self.timeline.code());
        let known = self.session.followed_before(next).into_iter().filter(|(_, wasm)| code.contains(wasm));
        let links = self.timeline.spans.links.with_found(next, known);
        if links.digest() != self.timeline.spans.links.digest() {
            self.change(|timeline| timeline.follow(links, None))??;
        }
        Ok(())
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.timeline.checkpoint
    }

    /// The bundles of the ledgers that can be undone, newest first. Nothing may be uncommitted.
    pub fn journal(&self) -> Result<Vec<Bundle>> {
        self.sink.journal(self.checkpoint().ledger)
    }

    /// What makes the next ledger's rows.
    pub fn encoder(&self) -> Result<Encoder> {
        let next = self.checkpoint().next_ledger();
        let whole = self.claimant.request.watchlist.clone().filter(|list| list.code().next().is_none());
        let list = || whole.unwrap_or_else(|| self.timeline.list_of(|span| span.is_open()));
        let Terms { tables, revision, watchlist, decoder } = self.timeline.with_list(next, list)?;
        Ok(Encoder { tables, revision, watchlist, decoder, ..self.demand.encoder.clone() })
    }

    /// From now on, remembers the keys that are written to this table, and to no other.
    pub fn track(&mut self, table: Option<TableId>) {
        self.tracked = table.map(|table| (table, Default::default()));
    }

    pub fn has_tracked(&self, row: KeyedRow) -> bool {
        self.tracked.as_ref().is_some_and(|(_, keys)| !keys.is_empty() && keys.contains(&KeyHash::of(row)))
    }

    fn note_keys<'r>(&mut self, rows: impl Iterator<Item = KeyedRow<'r>>) {
        if let Some((table, keys)) = &mut self.tracked {
            keys.extend(rows.filter(|row| row.table == *table).map(KeyHash::of));
        }
    }

    fn transaction(&mut self) -> &mut Transaction {
        self.open.get_or_insert_with(|| Transaction { since: Instant::now(), bytes: 0, counts: Counts::default() })
    }

    pub fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let open = self.transaction();
        open.bytes += ledger.records.size();
        open.counts.summary.ledgers += 1;
        open.counts.summary.tally += ledger.records.tally;
        for rows in ledger.records.tables() {
            open.counts.add_rows(rows.table, rows.rows().into(), rows.values().len());
        }
        for reason in &ledger.records.skipped {
            tracing::error!("skipped input of ledger {}: {reason}", ledger.position.sequence);
        }
        self.session.write(ledger)?;
        self.note_keys(KeyedRow::all(&ledger.records));
        let checkpoint = &mut self.timeline.checkpoint;
        ledger.records.tables().for_each(|rows| checkpoint.count(rows.table, rows.iter().len()));
        checkpoint.advance(ledger.position);
        Ok(())
    }

    pub fn keyed(&mut self) -> Result<&mut dyn Keyed> {
        self.session.keyed().context("this sink can only append ledgers")
    }

    /// Writes records that belong to no new ledger. Even without any, the next commit stores the checkpoint.
    pub fn put(&mut self, rows: &[KeyedRow], purpose: Purpose, ledger: u32) -> Result<()> {
        self.transaction();
        for rows in rows.chunk_by(|a, b| a.table == b.table) {
            let value_bytes = rows.iter().filter_map(|row| row.value).map(<[u8]>::len).sum();
            self.timeline.checkpoint.count(rows[0].table, rows.len());
            let open = self.transaction();
            open.bytes += value_bytes + rows.iter().map(|row| row.key.len()).sum::<usize>();
            if matches!(purpose, Purpose::Snapshot | Purpose::Replay) {
                open.counts.add_rows(rows[0].table, rows.len() as u64, value_bytes);
                self.note_keys(rows.iter().copied());
            }
        }
        self.keyed()?.put(rows, purpose, ledger)
    }

    /// Tells readers that a job is done as of `ledger`, with the rows that it gave each table.
    pub fn mark(&mut self, purpose: Purpose, ledger: &Position, rows: &BTreeMap<String, u64>) -> Result<()> {
        let counts = rows.iter().map(|(table, &rows)| (table.as_str(), rows.try_into().unwrap_or(u32::MAX)));
        self.transaction();
        self.keyed()?.mark(purpose, ledger, &Vec::from_iter(counts))
    }

    /// Commits a change of the timeline, with whatever is open.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Timeline) -> T) -> Result<T> {
        let earlier = self.timeline.spans.clone();
        let outcome = change(&mut self.timeline);
        self.session.write_spans(&self.timeline.spans.changes_since(&earlier))?;
        self.commit_checkpoint().map(|()| outcome)
    }

    /// Puts `list` in force from the next ledger on. Returns whether it has other subjects than the one before.
    pub fn watch(&mut self, list: std::sync::Arc<Watchlist>) -> Result<bool> {
        self.claimant.request.watchlist = Some(list.clone());
        let lookback = self.claimant.request.lookback;
        let change = self.change(|timeline| timeline.watch(&list, lookback))??;
        self.announce_list(change);
        Ok(change.has_other_subjects())
    }

    /// Takes what the next ledger says of `code`, or a census as of that ledger. Returns whether that adds contracts.
    pub fn find_contracts(&mut self, pointers: &[Pointer], code: &Code, is_census: bool) -> Result<bool> {
        if pointers.is_empty() {
            return Ok(false);
        }
        let ledger = self.checkpoint().next_ledger();
        let links = self.timeline.spans.links.after(ledger, pointers, code, is_census);
        if links.digest() == self.timeline.spans.links.digest() {
            return Ok(false);
        }
        let lookback = self.claimant.request.lookback.filter(|_| is_census);
        let added = self.change(|timeline| timeline.follow(links, lookback))??;
        if added > 0 {
            tracing::info!("following {} by code from ledger {ledger} on", counted(added, "more contract"));
            failpoint("after-find")?;
        }
        Ok(added > 0)
    }

    pub(super) fn announce_list(&self, change @ ListChange { joined, left, stayed }: ListChange) {
        let ledger = self.checkpoint().next_ledger();
        if change.has_other_subjects() {
            let subjects = counted(joined + stayed, "subject");
            tracing::info!("the watchlist has {subjects} from ledger {ledger} on: {joined} joined, {left} left");
        }
        let has_shrunk = left > stayed.max(1);
        SHRUNK.set(if has_shrunk { chrono::Utc::now().timestamp() } else { SHRUNK.get() });
        if has_shrunk {
            tracing::warn!(
                "the watchlist has lost most of its subjects at once: {left} of {}. If that is a mistake, restore the list, \
                 and they get all that they have missed",
                left + stayed
            );
        }
    }

    /// Takes back `bundles`, which are the first of the [`journal`](Self::journal), in one transaction.
    pub fn undo(&mut self, bundles: &[Bundle]) -> Result<()> {
        let Some(survivor) = bundles.last().map(|oldest| oldest.parent) else { return Ok(()) };
        undo::check_floor(self.checkpoint(), survivor.sequence)?;
        let before = self.timeline.clone();
        let mut retractor = Retractor::new(&before, self.demand.encoder.encoding.clone())?;
        for bundle in bundles {
            let retraction = retractor.retract(bundle, survivor)?;
            self.put(&Vec::from_iter(retraction.rows()), Purpose::Undo, bundle.ledger.sequence)?;
            let counts: Vec<_> = retraction.counts().map(|(table, count)| (table.name(), count as u32)).collect();
            self.keyed()?.mark(Purpose::Undo, &bundle.ledger, &counts)?;
        }
        self.transaction().counts.undone_ledgers = bundles.len() as u64;
        failpoint("before-undo")?;
        self.change(|timeline| timeline.rewind(survivor))??;
        tracing::warn!(
            "undid {}; the pipeline stands at ledger {}",
            counted(bundles.len(), "ledger"),
            survivor.sequence
        );
        Ok(())
    }

    /// The longest that a transaction should take: well within its own time-out, and within the lease.
    fn target(&self) -> Duration {
        let lease = self.claimant.lease / SIGNS_PER_LEASE;
        self.demand.deadline.map_or(lease, |deadline| lease.min(deadline / 4))
    }

    /// Commits if that is due, and shows life if nothing else has lately. To be called several times a second.
    pub fn tend(&mut self) -> Result<()> {
        match &self.open {
            Some(open)
                if self.session.is_full()
                    || self.claimant.pace.is_due(open.bytes, open.since.elapsed(), self.target()) =>
            {
                self.commit()?;
            }
            Some(_) => return Ok(()),
            None if self.stored_at.elapsed() >= self.claimant.lease / SIGNS_PER_LEASE => self.store(Session::note)?,
            None => {}
        }
        self.sink.patrol(&self.timeline.checkpoint)
    }

    /// Runs `work`, which may block on the source, and keeps showing life meanwhile. An outer error is the sink's.
    pub fn attend<T: Send>(&mut self, shutdown: &Shutdown, work: impl FnOnce(&Shutdown) -> T + Send) -> Result<T> {
        let stop = shutdown.child();
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            let stop = &stop;
            scope.spawn(move || sender.send(work(stop)).is_ok());
            loop {
                match receiver.recv_timeout(TICK) {
                    Err(std::sync::mpsc::RecvTimeoutError::Timeout) => self.tend().inspect_err(|_| stop.request())?,
                    outcome => return outcome.context("a bug stopped the work on the source; please report it"),
                }
            }
        })
    }

    pub fn commit(&mut self) -> Result<()> {
        let Some(since) = self.open.as_ref().map(|open| open.since) else { return Ok(()) };
        let started = Instant::now();
        self.store(Session::commit).inspect_err(|_| {
            self.claimant.in_doubt = self.open.as_ref().map(|open| (self.checkpoint().counter, open.counts.clone()));
        })?;
        COMMIT_SECONDS.observe(started.elapsed().as_secs_f64());
        let target = self.target();
        if let Some(open) = self.open.take() {
            self.claimant.pace.committed(open.bytes, since.elapsed(), started.elapsed(), target);
            self.claimant.count(open.counts);
        }
        tracing::debug!(ledger = self.checkpoint().last_ledger(), "committed");
        Ok(())
    }

    /// Commits a change of the checkpoint, with whatever is open.
    pub fn commit_checkpoint(&mut self) -> Result<()> {
        self.transaction();
        self.commit()
    }

    /// Commits what is open, and gives the lease up.
    pub fn finish(&mut self) -> Result<()> {
        self.commit()?;
        let checkpoint = &mut self.timeline.checkpoint;
        checkpoint.counter += 1;
        checkpoint.writer = None;
        self.session.finish(checkpoint)
    }

    fn store(&mut self, how: fn(&mut (dyn Session + 'static), &Checkpoint) -> Result<()>) -> Result<()> {
        let checkpoint = &mut self.timeline.checkpoint;
        let ledgers_per_minute = self.rate.update(checkpoint.next_ledger());
        checkpoint.counter += 1;
        checkpoint.writer = Some(Life { tip: self.tip, ledgers_per_minute, ..life(self.claimant.lease) });
        how(&mut *self.session, checkpoint)?;
        self.claimant.counter = Some(checkpoint.counter);
        self.claimant.summary.next_ledger = Some(checkpoint.next_ledger());
        self.claimant.summary.lacks_entries = checkpoint.jobs.has_snapshot();
        self.claimant.summary.has_jobs = checkpoint.jobs.iter().next().is_some();
        self.stored_at = Instant::now();
        show(checkpoint);
        Ok(())
    }

    /// Learns from the error that ends the session, and adds what only the size of the transaction tells.
    pub fn failed(&mut self, error: anyhow::Error) -> anyhow::Error {
        let Some(open) = self.open.take() else { return error };
        let was_late = self.demand.deadline.filter(|&deadline| open.since.elapsed() >= deadline * 3 / 4);
        self.claimant.pace.failed(open.bytes, was_late.is_some());
        match was_late {
            Some(deadline) if open.counts.summary.ledgers == 1 => error.context(format!(
                "even a single ledger of {} bytes was not acknowledged within {} s. If the link is slow or the broker has \
                 a quota, raise transaction.timeout.ms with -X",
                open.bytes,
                deadline.as_secs()
            )),
            _ => error,
        }
    }
}

/// Sets the metrics that follow from a stored checkpoint.
pub(super) fn show(checkpoint: &Checkpoint) {
    METRICS.sink_up.set(1);
    checkpoint.ledger.inspect(|last| METRICS.committed(last.sequence, last.closed_at));
    SUBJECTS.set(checkpoint.watchlist.as_ref().map_or(0, |list| list.subjects as i64));
    let missing = checkpoint.watchlist.iter().flat_map(|list| &list.missing);
    MISSING.set(missing.map(|&(first, last)| i64::from(last - first) + 1).sum());
    REMAINING
        .set(checkpoint.jobs.pass().map_or(0, |pass| (pass.last_ledger + 1).saturating_sub(pass.next_ledger).into()));
}
