//! The flags that choose a range of ledgers.

use clap::Args;

use super::values;
use crate::engine::{AskedRange, AskedTime, EndLedger, Shard, StartLedger};

#[derive(Args, Clone)]
#[command(next_help_heading = "Range")]
pub struct RangeArgs {
    /// The first ledger: a number, earliest or latest. A pipeline that has run before goes on where it stopped, and refuses a number after that or before its first ledger [default: for stream, the one after what other pipelines have of its topics, or else latest; 2 for exports]
    #[arg(short, long, value_parser = values::start_ledger, value_name = "LEDGER")]
    start_ledger: Option<StartLedger>,

    /// The last ledger: a number, or latest for the newest as of the start. Without it, or with 0, follow the source without end
    #[arg(short, long, value_parser = values::end_ledger, value_name = "LEDGER")]
    end_ledger: Option<EndLedger>,

    /// Start with the first ledger that closed at or after this date, RFC 3339 time, or age such as 24h or 7d
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    start_time: Option<AskedTime>,

    /// End with the last ledger that closed before this date, RFC 3339 time or age. One in the future is waited for
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    end_time: Option<AskedTime>,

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

/// They have no heading, and so are no settings: a stream's range, in its variables or its file, is not a look-up's.
#[derive(Args)]
pub struct LookupRangeArgs {
    /// The first ledger to look at: a number, earliest or latest [default: a day before the last]
    #[arg(short, long, value_parser = values::start_ledger, value_name = "LEDGER")]
    start_ledger: Option<StartLedger>,

    /// The last ledger to look at [default: latest]
    #[arg(short, long, value_parser = values::end_ledger, value_name = "LEDGER")]
    end_ledger: Option<EndLedger>,

    /// Look from this date, RFC 3339 time, or age such as 24h or 7d
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    start_time: Option<AskedTime>,

    /// Look up to this date, RFC 3339 time or age
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    end_time: Option<AskedTime>,
}

impl LookupRangeArgs {
    pub fn asked(&self) -> AskedRange {
        let Self { start_ledger, end_ledger, start_time, end_time } = *self;
        RangeArgs { start_ledger, end_ledger, start_time, end_time, shard: None }.asked()
    }
}
