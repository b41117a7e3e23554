//! Taking a pipeline over, at the start and after any error.
//!
//! 1. Plan from what is stored, without disturbing anyone. A run with wrong settings thus never fences a healthy one,
//!    and an instance that was fenced finds its rival's claim and leaves. A start tries the source too.
//! 2. Claim the sink. No earlier writer can commit after this, and what one left open is settled.
//! 3. Plan again. Only this reading counts.
//! 4. If the plan takes tables or ledgers that the pipeline does not hold yet, store a bid and plan a third time. Of
//!    two pipelines that bid together, the later sees the earlier, and withdraws.
//! 5. Commit the plan with this process's id: the claim.
//!
//! A fenced writer and a timed-out one fail alike, so only the checkpoint tells them apart. If step 1 misses a
//! rival's claim, step 2 fences the rival once and step 3 finds the claim: we leave, and the rival, whose own claim is
//! still the last, recovers.

use anyhow::Result;

use super::claimant::Claimant;
use super::plan::{self, Beginning, Plan};
use super::writer::SinkWriter;
use crate::error::{Cause, fault};
use crate::failpoint::failpoint;
use crate::schema::Kind;
use crate::sink::{Interest, Session, Sink, Stored};
use crate::state::Checkpoint;

/// `plan` as the sink has completed it, unless that refuses it.
pub(super) fn admitted(mut plan: Plan, sink: &mut dyn Sink, stored: &Stored) -> Result<Plan> {
    plan.warnings.extend(sink.admit(&mut plan.timeline.checkpoint, stored.checkpoint.as_ref())?);
    Ok(plan)
}

impl Claimant {
    /// What is stored, unless it is a rival's claim.
    pub fn inspect(&self, sink: &mut dyn Sink, settled: bool) -> Result<Stored> {
        let choice = &self.request.tables;
        let mut tables = choice.for_new_pipeline();
        tables.retain(|table| table.kind() == Kind::Entry);
        let stored = sink.inspect(&Interest { tables, watchlist: self.request.watchlist.is_some(), settled })?;
        // Our own claim may be hidden behind an open transaction, so an older record by another instance proves nothing.
        if let Some((last, ours)) = stored.checkpoint.as_ref().zip(self.counter)
            && last.instance != self.instance
            && last.counter > ours
        {
            fault!(Fenced, "a newer instance has taken over pipeline {}; this one is fenced", self.request.name);
        }
        Ok(stored)
    }

    /// The plan for what was inspected, if the sink admits it.
    pub fn plan(&self, sink: &mut dyn Sink, stored: &Stored, origin: Option<Beginning>) -> Result<Plan> {
        admitted(plan::plan(stored, &self.request, origin)?, sink, stored)
    }

    /// Steps 2 to 5, for the plan of step 1.
    pub fn claim<'w>(&'w mut self, sink: &'w mut dyn Sink, preview: &Plan) -> Result<SinkWriter<'w>> {
        let mut session = sink.claim(&preview.timeline.checkpoint)?;
        let stored = self.inspect(sink, true)?;
        self.resolve_doubt(stored.checkpoint.as_ref());
        let mut plan = self.plan(sink, &stored, preview.origin)?;
        let terms = |plan: &Plan| {
            let checkpoint = &plan.timeline.checkpoint;
            (Vec::from_iter(checkpoint.tables.keys().cloned()), checkpoint.revision(), checkpoint.has_spans())
        };
        if terms(&plan) != terms(preview) {
            fault!(Down(Kafka), "the pipeline's terms changed while it was starting");
        }
        failpoint("before-claim")?;
        if let Some(bid) = plan.bid.take() {
            plan.timeline.checkpoint.counter = self.bid(sink, &mut *session, bid, stored, &plan)?;
        }
        let change = plan.list_change;
        let writer = SinkWriter::claim(self, sink, session, plan)?;
        writer.announce_list(change);
        Ok(writer)
    }

    /// Step 4. Returns the counter that the bid has left.
    fn bid(
        &mut self,
        sink: &mut dyn Sink,
        session: &mut dyn Session,
        mut bid: Checkpoint,
        before: Stored,
        plan: &Plan,
    ) -> Result<u64> {
        bid.instance.clone_from(&self.instance);
        bid.counter += 1;
        bid.writer = Some(super::writer::life(self.lease));
        session.note(&bid)?;
        let neighbours = self.inspect(sink, true)?.neighbours;
        match plan::plan(&Stored { neighbours, ..before }, &self.request, plan.origin) {
            Err(refusal) if Cause::of(&refusal) == Some(Cause::Mismatch) => {
                bid.bid = None;
                bid.writer = None;
                bid.counter += 1;
                session.note(&bid).and(Err(refusal))
            }
            outcome => outcome.map(|_| bid.counter),
        }
    }
}
