//! `get_ledger_range_from_times`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::source::SourceArgs;
use super::{print_line, values};
use crate::engine::AskedTime;
use crate::error::fault;
use crate::shutdown::Shutdown;
use crate::source::{Source, bounds, close_time, first_closed_from};

/// A time this far past the newest ledger still means that ledger, since a source is always a little behind.
const TOLERANCE_SECONDS: i64 = 10;

#[derive(Args)]
pub struct RangeFromTimesArgs {
    /// A date, an RFC 3339 time, or an age such as 24h; it stands for the first ledger that closed then or later
    #[arg(short, long, value_parser = values::time, value_name = "TIME")]
    start_time: AskedTime,

    /// Likewise, so the last ledger may close after it
    #[arg(short, long, value_parser = values::time, value_name = "TIME")]
    end_time: AskedTime,

    /// The file to write; - or an empty name for standard output
    #[arg(short, long, default_value = "exported_range.txt", value_name = "FILE", allow_hyphen_values = true)]
    output: String,

    #[command(flatten)]
    source: SourceArgs,
}

impl RangeFromTimesArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        if self.end_time.seconds < self.start_time.seconds {
            fault!(Usage, "--end-time is before --start-time");
        }
        let source = self.source.open_source(false, shutdown)?;
        let start = shutdown.block_on(ledger_at(&*source, "--start-time", self.start_time.seconds))?;
        let end = shutdown.block_on(ledger_at(&*source, "--end-time", self.end_time.seconds))?;
        let line = serde_json::json!({"start": start, "end": end}).to_string();
        if matches!(self.output.as_str(), "" | "-") {
            return print_line(line);
        }
        let path = Path::new(&self.output);
        let write =
            || std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, line + "\n"));
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

async fn ledger_at(source: &dyn Source, flag: &str, time: i64) -> Result<u32> {
    if let Some(ledger) = first_closed_from(source, time).await? {
        return Ok(ledger);
    }
    let (_, newest) = bounds(source).await?;
    let late = time - close_time(source, newest).await?;
    if late > TOLERANCE_SECONDS {
        bail!("{flag} is {late} s after the close of ledger {newest}, the newest in {}", source.name());
    }
    Ok(newest)
}
