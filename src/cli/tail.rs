//! `tail`.

use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;
use rdkafka::Message;
use rdkafka::message::{BorrowedMessage, Headers};
use serde_json::value::RawValue;

use super::kafka::KafkaArgs;
use super::source::SourceArgs;
use super::{print_line, values};
use crate::kafka::{Client, Decoder, Topic};
use crate::shutdown::Shutdown;

#[derive(Args)]
pub struct TailArgs {
    /// A table, commits or checkpoint
    #[arg(value_parser = topic, value_name = "TABLE")]
    topic: Topic,

    /// At the topic's end, wait for more
    #[arg(short, long)]
    follow: bool,

    /// Stop after this many lines
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u64>,

    /// Print whole records, with key, offset and headers, and tombstones too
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

fn topic(text: &str) -> Result<Topic, String> {
    let special = [Topic::Commits, Topic::Checkpoint].into_iter().find(|topic| topic.suffix() == values::normal(text));
    special.map_or_else(|| values::table(text).map(Topic::Table), Ok)
}

impl TailArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let target = self.kafka.target(|| self.source.network(shutdown))?;
        let (decoder, mut left) = (Decoder::new(self.topic, None), self.limit.unwrap_or(u64::MAX));
        Client::new(&target.config, shutdown)?.read_all(&target.topic(self.topic), self.follow, |message| {
            if let Some(message) = message.filter(|_| left > 0) {
                let row = decoder.json(message)?;
                if let Some(line) = if self.records { Some(whole_record(message, row.as_deref())?) } else { row } {
                    print_line(line)?;
                    left -= 1;
                }
            }
            Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }
}

fn whole_record(message: &BorrowedMessage, row: Option<&[u8]>) -> Result<Vec<u8>> {
    #[derive(serde::Serialize)]
    struct Record<'a> {
        key: String,
        partition: i32,
        offset: i64,
        headers: std::collections::BTreeMap<&'a str, String>,
        value: Option<&'a RawValue>,
    }
    let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
    let headers = message.headers().into_iter().flat_map(|headers| headers.iter());
    Ok(serde_json::to_vec(&Record {
        key: text(message.key()),
        partition: message.partition(),
        offset: message.offset(),
        headers: headers.map(|header| (header.key, text(header.value))).collect(),
        value: row.map(serde_json::from_slice).transpose()?,
    })?)
}
