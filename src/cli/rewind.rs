//! `rewind`: the undo that a fork causes, on an operator's word.

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;

use super::stream::StreamArgs;
use super::{report_line, values};
use crate::engine;
use crate::error::fault;
use crate::format::Encoding;
use crate::kafka::Client;
use crate::retry::Retry;
use crate::shutdown::Shutdown;
use crate::sink::kafka::KafkaSink;
use crate::sink::kv::{self, KvSink};
use crate::sink::{Resume, Sink};
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Format, IfDamaged, Start, State};

#[derive(Args)]
pub struct RewindArgs {
    /// The last ledger to keep
    #[arg(long, value_parser = values::number, value_name = "LEDGER")]
    to: u32,

    /// Only show what would be taken back
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    stream: StreamArgs,
}

impl RewindArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let args = &self.stream;
        let (kv_folder, target) =
            (args.state.kv_folder(&args.kafka.pipeline), args.target(|| args.source.network(shutdown))?);
        let kafka_folder = args.state.kafka_folder(&target);
        let has_only_kv = args.options.sink.is_none() && kv_folder.is_dir() && !kafka_folder.is_dir();
        if has_only_kv {
            let (kv, kafka) = (kv_folder.display(), kafka_folder.display());
            tracing::warn!(
                "there is no {kafka}, so this is about the embedded store in {kv}; --sink says which is meant"
            );
        }
        let is_kv = args.is_kv() || has_only_kv;
        let missing = || {
            format!("pipeline {} has no checkpoint: check --topic-prefix, --pipeline and --state-dir", target.pipeline)
        };
        let (store, checkpoint) = if is_kv {
            let store = super::kv::open_existing(&kv_folder)?;
            let checkpoint = store.checkpoint()?.with_context(missing)?;
            (store, checkpoint)
        } else {
            let checkpoints = target.read_checkpoints(&Client::new(&target.config, shutdown)?)?;
            let checkpoint = checkpoints.get(&target.pipeline)?.with_context(missing)?;
            (State::open(&kafka_folder, IfDamaged::Replace)?, checkpoint)
        };

        // A rewind that cannot be done must not fence a stream, so it is planned before the pipeline is claimed.
        let bundles = self.doomed(&checkpoint, store.bundles(checkpoint.ledger)?)?;
        if bundles.is_empty() {
            return report_line(format!("the pipeline stands at ledger {}: nothing to take back", self.to));
        }
        show(&checkpoint, &bundles)?;
        if self.dry_run {
            return report_line("dry run: nothing was changed");
        }
        let mut sink: Box<dyn Sink> = match is_kv {
            true => Box::new(KvSink::new(Arc::new(store), checkpoint.terms()?)),
            false => Box::new(KafkaSink::new(target, checkpoint.terms()?, store, shutdown)?),
        };
        Retry::new(shutdown).at_start(args.options.startup_timeout, || {
            let resume = sink.recover(&Start::KEPT)?;
            let bundles = self.doomed(&resume.checkpoint, sink.journal()?)?;
            if bundles.is_empty() { Ok(resume) } else { engine::undo(&mut *sink, &bundles) }
        })?;
        report_line(format!("the pipeline stands at ledger {}, and goes on from {}", self.to, self.to + 1))
    }

    /// The bundles of the ledgers after the one to keep.
    fn doomed(&self, checkpoint: &Checkpoint, mut journal: Vec<Bundle>) -> Result<Vec<Bundle>> {
        let (to, last) = (self.to, checkpoint.next_ledger() - 1);
        let Some(depth) = last.checked_sub(to) else {
            fault!(Usage, "--to {to} is after ledger {last}, where the pipeline stands")
        };
        if depth as usize > journal.len() {
            fault!(
                Mismatch,
                "cannot rewind from ledger {last} to {to}: the undo journal reaches back only to ledger {}. Nothing was \
                 changed. Check --state-dir; to go further back, {}",
                last - journal.len() as u32,
                checkpoint.format.start_anew()
            );
        }
        journal.truncate(depth as usize);
        Ok(journal)
    }
}

fn show(checkpoint: &Checkpoint, bundles: &[Bundle]) -> Result<()> {
    let resume = Resume::new(checkpoint.clone(), Encoding::Json)?;
    for bundle in bundles {
        let counts: Vec<(String, usize)> = match checkpoint.format {
            Format::Kv => kv::undone_rows(bundle)?.into_iter().collect(),
            _ => {
                let retraction = engine::retraction(bundle, &resume, bundle.parent)?;
                retraction.records().map(|(table, records)| (table.to_string(), records.len())).collect()
            }
        };
        let counts: Vec<_> =
            counts.iter().filter(|(_, count)| *count > 0).map(|(table, count)| format!("{count} {table}")).collect();
        let retracted = if counts.is_empty() { "no rows".to_owned() } else { counts.join(", ") };
        report_line(format!(
            "ledger {} ({}): {retracted}",
            bundle.ledger.sequence,
            const_hex::encode(&bundle.ledger.hash[..4])
        ))?;
    }
    Ok(())
}
