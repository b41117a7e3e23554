//! The expected side: the records that the source gives under each ledger's terms.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};

use super::VerifyRequest;
use super::record::{Commit, Record, Role};
use super::scope::{Run, Scope};
use crate::engine::pool;
use crate::error::Cause;
use crate::format::commits::{CommitRow, Commits};
use crate::format::{Encoder, Encoding, Records};
use crate::kafka::Topic;
use crate::ledger::Ledger;
use crate::schema::Kind;
use crate::shutdown::Shutdown;
use crate::source::{Delivery, Inflater, Undecoded};

/// One ledger, on a worker's thread.
pub struct Expected<'a> {
    pub ledger: &'a Ledger<'a>,
    scope: &'a Scope,
    run: &'a Run,
    /// One for each of the run's writers.
    encoders: &'a [Encoder],
    records: &'a mut Records,
}

impl Expected<'_> {
    /// Calls `visit` with each record. Those of a history table come once, however many parts have written them.
    pub fn for_each(&mut self, mut visit: impl FnMut(Topic, Record)) -> Result<()> {
        let position = self.ledger.position;
        for (writer, encoder) in self.run.writers.iter().zip(self.encoders) {
            encoder.encode(self.ledger, self.records)?;
            let mut counts = Vec::new();
            for table in self.records.tables() {
                let topic = Topic::Table(table.table);
                counts.push((table.table.name(), table.rows()));
                if table.table.kind() == Kind::History && self.run.writer_of(topic) != Some(writer.part) {
                    continue;
                }
                for record in table.iter() {
                    let value = record.value.map(Into::into);
                    visit(topic, Record { key: record.key.into(), role: record.kind.into(), value });
                }
            }
            let name = &self.scope.parts[writer.part].name;
            let row = CommitRow::new(name, &position, &counts, false);
            let json = Encoding::Json.encode_one::<Commits>(&row, encoder.revision);
            let key = format!("{name}:{}", position.sequence).into_bytes().into();
            let value = Commit::of_tables(&json, &writer.tables)?.to_value()?;
            visit(Topic::Commits, Record { key, role: Role::Row, value });
        }
        Ok(())
    }
}

/// Calls `visit`, in order, with what `work` makes of each ledger of the scope that is `within`.
pub fn derive<T: Send>(
    request: &VerifyRequest,
    scope: &Scope,
    within: RangeInclusive<u32>,
    work: impl Fn(Expected) -> Result<T> + Sync,
    mut visit: impl FnMut(u32, T) -> Result<()>,
) -> Result<()> {
    let source = request.source;
    for run in &scope.runs {
        let mut next = *within.start().max(run.ledgers.start());
        let last = *within.end().min(run.ledgers.end());
        if next > last {
            continue;
        }
        let encoders = run.writers.iter().map(|writer| {
            let encoder = scope.parts[writer.part].timeline.at(next)?.encoder(scope.encoding());
            Ok(Encoder { tables: writer.tables.clone(), ..encoder })
        });
        let encoders = &encoders.collect::<Result<Vec<_>>>()?;
        let worker = |_| {
            let work = &work;
            let mut inflater = Inflater::new()?;
            let mut records = Records::default();
            anyhow::Ok(move |undecoded: Undecoded| {
                let made = undecoded.decode(&mut inflater, |meta| {
                    let ledger = &Ledger::new(meta, source.network());
                    work(Expected { ledger, scope, run, encoders, records: &mut records }).with_context(|| {
                        format!("cannot convert ledger {} of {}", undecoded.sequence, undecoded.origin)
                    })
                })?;
                Ok((made, 1))
            })
        };
        while next <= last {
            let stop = request.shutdown.child();
            let ledgers = read(request, next, last, &stop);
            let workers = (0..request.threads).map(worker).collect::<Result<Vec<_>>>()?;
            let failure = pool::scoped(ledgers, workers, request.threads, &stop, |results| {
                for made in results {
                    match made {
                        Ok(made) => visit(next, made)?,
                        Err(error) => return Ok(Some(error)),
                    }
                    next += 1;
                }
                Ok(None)
            })?;
            match failure {
                None => ensure!(next > last, "{} ended before ledger {next}", source.name()),
                Some(error) if matches!(Cause::of(&error), None | Some(Cause::Stopped)) => return Err(error),
                Some(error) => request.shutdown.block_on(source.remedy(next, error, None))?,
            }
        }
    }
    Ok(())
}

fn read(request: &VerifyRequest, first: u32, last: u32, stop: &Shutdown) -> impl Iterator<Item = Result<Undecoded>> {
    let mut deliveries = request.source.read(first, Some(last), request.prefetch);
    let next = move || stop.block_on(async { deliveries.recv().await.transpose() }).transpose();
    std::iter::from_fn(next).filter_map(|delivery| match delivery {
        Ok(Delivery::Waiting) => None,
        Ok(Delivery::Ledger { ledger, .. }) => Some(Ok(ledger)),
        Err(error) => Some(Err(error)),
    })
}
