//! `rewind`.

use anyhow::Result;
use clap::Args;

use super::stream::{self, StreamArgs};
use super::{report_line, values};
use crate::ops::rewind::{Rewind, Undone};
use crate::shutdown::Shutdown;
use crate::sink::kafka::Target;
use crate::state::{IfDamaged, Local};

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
        let target = self.target(shutdown)?;
        let pipeline = target.as_ref().map_or(&self.stream.kafka.pipeline, |target| &target.pipeline).clone();
        let folder = self.stream.folder(target.as_ref());
        let local = match &target {
            None => Local::Open(super::kv::open_existing(&folder)?.into()),
            Some(_) => {
                // A mistyped name must not leave a state folder behind.
                let mut closed = stream::sink(target.clone(), Local::Closed(folder.clone()), shutdown)?;
                Rewind { sink: &mut *closed, pipeline: &pipeline, to: self.to }.timeline()?;
                Local::open(&folder, IfDamaged::Replace)?
            }
        };
        let mut sink = stream::sink(target, local, shutdown)?;
        let mut rewind = Rewind { sink: &mut *sink, pipeline: &pipeline, to: self.to };
        let undone = rewind.plan()?;
        if undone.is_empty() {
            return report_line(format!("the pipeline stands at ledger {}: nothing to take back", self.to));
        }
        undone.iter().try_for_each(|ledger| report_line(line(ledger)))?;
        if self.dry_run {
            return report_line("dry run: nothing was changed");
        }
        rewind.run(self.stream.options.startup_timeout, shutdown)?;
        report_line(format!("the pipeline stands at ledger {}, and goes on from {}", self.to, self.to + 1))
    }

    /// `None` if the embedded store is meant: by `--sink`, or because it is all there is and nothing speaks of Kafka.
    fn target(&self, shutdown: &Shutdown) -> Result<Option<Target>> {
        let args = &self.stream;
        if args.is_kv() {
            return Ok(None);
        }
        let target = args.target(|| args.source.network(shutdown))?;
        let is_open = args.options.sink.is_none() && !args.kafka.is_given();
        let kv = args.folder(None);
        if is_open && kv.is_dir() && !args.folder(Some(&target)).is_dir() {
            tracing::info!("this is about the embedded store in {}", kv.display());
            return Ok(None);
        }
        Ok(Some(target))
    }
}

fn line(Undone { ledger, records }: &Undone) -> String {
    let counts: Vec<_> =
        records.iter().filter(|(_, count)| *count > 0).map(|(table, count)| format!("{count} {table}")).collect();
    let retracted = if counts.is_empty() { "no rows".to_owned() } else { counts.join(", ") };
    format!("ledger {} ({}): {retracted}", ledger.sequence, const_hex::encode(&ledger.hash[..4]))
}
