//! The expected side: the records that the source gives under each ledger's terms.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};

use super::record::{Commit, Record, Role};
use super::scope::{Run, Scope};
use super::{Request, workers};
use crate::error::Cause;
use crate::format::commits::{CommitRow, Commits};
use crate::format::{Encoder, Encoding, Records};
use crate::kafka::Topic;
use crate::ledger::Ledger;
use crate::schema::Kind;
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
                if table.table.schema().kind == Kind::History && self.run.writer_of(topic) != Some(writer.part) {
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
    request: &Request,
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
            let encoder = scope.parts[writer.part].history.encoder_at(next, scope.encoding())?;
            Ok(Encoder { tables: writer.tables.clone(), ..encoder })
        });
        let encoders = &encoders.collect::<Result<Vec<_>>>()?;
        let work = |(inflater, records): &mut (Inflater, Records), ledger: Undecoded| {
            ledger.decode(inflater, |meta| {
                let expected = Expected { ledger: &Ledger::new(meta, source.network()), scope, run, encoders, records };
                work(expected)
                    .with_context(|| format!("cannot convert ledger {} of {}", ledger.sequence, ledger.origin))
            })
        };
        while next <= last {
            let mut deliveries = source.read(next, Some(last), request.prefetch);
            let ledgers = std::iter::from_fn(|| {
                loop {
                    match request.shutdown.block_on(async { deliveries.recv().await.transpose() }).transpose()? {
                        Ok(Delivery::Waiting) => {}
                        Ok(Delivery::Ledger { ledger, .. }) => return Some(Ok(ledger)),
                        Err(error) => return Some(Err(error)),
                    }
                }
            });
            let scratch = || Ok((Inflater::new()?, Records::default()));
            let mut visited = Ok(());
            let read = workers::in_order(request.threads, ledgers, scratch, work, |made| {
                visited = request.shutdown.check().and_then(|()| visit(next, made));
                next += 1;
                visited.as_ref().ok().copied().context("the ledger was not taken")
            });
            visited?;
            match read {
                Ok(()) => anyhow::ensure!(next > last, "{} ended before ledger {next}", source.name()),
                Err(error) if matches!(Cause::of(&error), None | Some(Cause::Stopped)) => return Err(error),
                Err(error) => request.shutdown.block_on(source.remedy(next, error, None))?,
            }
        }
    }
    Ok(())
}
