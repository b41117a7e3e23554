//! The flags that choose a range of ledgers.

use clap::Args;

use super::values;
use crate::engine::{AskedRange, EndLedger, Shard, StartLedger};

#[derive(Args, Clone)]
#[command(next_help_heading = "Range")]
pub struct RangeArgs {
    /// The first ledger: a number, earliest or latest. A checkpoint wins over it, but refuses a number that would skip ledgers or is before its first [default: latest for stream, 2 for exports]
    #[arg(short, long, value_parser = values::start_ledger, value_name = "LEDGER")]
    start_ledger: Option<StartLedger>,

    /// The last ledger: a number, or latest for the newest as of the start. Without it, or with 0, follow the source without end
    #[arg(short, long, value_parser = values::end_ledger, value_name = "LEDGER")]
    end_ledger: Option<EndLedger>,

    /// Start with the first ledger that closed at or after this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    start_time: Option<i64>,

    /// End with the last ledger that closed before this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    end_time: Option<i64>,

    /// Take only part I, from 0, of N contiguous parts of a bounded range
    #[arg(long, value_parser = values::shard, value_name = "I/N")]
    shard: Option<Shard>,
}

impl RangeArgs {
    pub fn asked(&self) -> AskedRange {
        AskedRange {
            start: self.start_ledger,
            end: self.end_ledger.filter(|&end| end != EndLedger::Number(0)),
            start_time: self.start_time,
            end_time: self.end_time,
            shard: self.shard,
        }
    }
}
