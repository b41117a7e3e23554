//! `tail`.

use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;

use super::kafka::{KafkaArgs, topic};
use super::print_line;
use super::source::SourceArgs;
use crate::kafka::{Client, Topic};
use crate::ops::tail::{Begin, Tail};
use crate::shutdown::Shutdown;

#[derive(Args)]
pub struct TailArgs {
    /// A table, commits, watchlist or checkpoint
    #[arg(value_parser = topic, value_name = "TABLE")]
    topic: Topic,

    /// Begin with the newest N lines of all partitions, oldest first
    #[arg(long, value_name = "N")]
    last: Option<usize>,

    /// Leave out the ledgers before this one, without reading them
    #[arg(long, conflicts_with = "last", value_name = "LEDGER")]
    from_ledger: Option<u32>,

    /// At the topic's end, wait for more
    #[arg(short, long)]
    pub follow: bool,

    /// Stop after this many lines
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u64>,

    /// Print whole records, with key, offset and headers, and tombstones and undone rows too
    #[arg(long)]
    records: bool,

    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    source: SourceArgs,
    /// Unused, but taken so that `status` and `tail` can share their flags.
    #[arg(long, hide = true, help_heading = None)]
    state_dir: Option<std::path::PathBuf>,
}

impl TailArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let target = self.kafka.target(|| self.source.network(shutdown))?;
        let client = Client::new(&target.config, shutdown)?;
        let begin = self.last.map(Begin::Last).or(self.from_ledger.map(Begin::Ledger)).unwrap_or(Begin::Start);
        let mut left = self.limit.unwrap_or(u64::MAX);
        let topic = target.resolve(&client, self.topic)?;
        Tail::new(&client, &target.prefix, topic, self.records).run(begin, self.follow && left > 0, |line| {
            if left > 0 {
                print_line(line)?;
                left -= 1;
            }
            Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }
}
