//! What a server's replies hold, and what its errors mean.

use std::borrow::Cow;

use serde::Deserialize;

/// How a server words a file that its lake lacks. S3 denies access to one, unless the server may list the bucket.
const MISSING_FILE: [&str; 5] = ["is missing", "does not exist", "StatusCode: 403", "AccessDenied", "Forbidden"];

#[derive(Deserialize)]
pub struct Envelope<T> {
    pub result: Option<T>,
    pub error: Option<RpcError>,
}

#[derive(Deserialize)]
pub struct RpcError {
    pub code: i64,
    #[serde(default)]
    pub message: String,
}

#[derive(Deserialize)]
pub struct NetworkReply {
    pub passphrase: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Bounds {
    #[serde(rename = "oldestLedger")]
    pub oldest: u32,
    #[serde(rename = "latestLedger")]
    pub latest: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgersReply<'a> {
    #[serde(borrow)]
    pub ledgers: Option<Vec<LedgerReply<'a>>>,
    pub latest_ledger: u32,
    #[serde(default)]
    oldest_ledger: u32,
}

impl LedgersReply<'_> {
    /// Version 22 does not refuse a page that begins before its oldest ledger, but gives the part that it has.
    pub fn refuse_before_oldest(self, start: u32) -> Result<Self, Refusal> {
        match self.ledgers.iter().flatten().next() {
            Some(first) if start < first.sequence && first.sequence == self.oldest_ledger => {
                Err(Refusal::Outside(Bounds { oldest: self.oldest_ledger, latest: self.latest_ledger }))
            }
            _ => Ok(self),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerReply<'a> {
    pub sequence: u32,
    #[serde(borrow)]
    pub metadata_xdr: Cow<'a, str>,
}

/// A reason to give no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The start is not within these. With a lake behind the server, the oldest is 2 whatever that holds.
    Outside(Bounds),
    /// The server has no ledger yet.
    Empty,
    /// `getHealth` finds the newest ledger too old. The ledgers are served all the same.
    Stale,
    /// The lake behind the server lacks a ledger of the page.
    Hole,
    /// The page may have at most so many ledgers.
    Limit(u32),
    /// The server gave up, or stayed silent.
    Timeout,
    /// The reply is larger than the caller takes.
    TooLarge,
    /// Too many calls of the method are waiting.
    QueueFull,
    /// It failed and does not say why, as version 22 does for a start that is not within its bounds.
    Unexplained,
    UnknownMethod,
}

impl RpcError {
    /// The codes do not tell these apart: only the messages do.
    pub fn refusal(&self) -> Option<Refusal> {
        let says = |words| self.message.contains(words);
        let number_after = |words| {
            let rest = self.message.split_once(words)?.1.trim_start();
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
        };
        if let Some((oldest, latest)) = number_after("oldest ledger:").zip(number_after("latest ledger:")) {
            return Some(Refusal::Outside(Bounds { oldest, latest }));
        }
        match self.code {
            -32001 => Some(Refusal::Timeout),
            -32003 => Some(Refusal::Unexplained),
            -32601 => Some(Refusal::UnknownMethod),
            _ if says("surpassed queue limit") => Some(Refusal::QueueFull),
            _ if says("DB is empty") => Some(Refusal::Empty),
            _ if says("since last known ledger closed") => Some(Refusal::Stale),
            _ if says("from datastore") && MISSING_FILE.into_iter().any(says) => Some(Refusal::Hole),
            _ => number_after("limit must not exceed").map(Refusal::Limit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_are_read_with_or_without_the_start_in_the_message() {
        for start in ["start ledger (1000)", "start ledger"] {
            let message = format!("{start} must be between the oldest ledger: 997 and the latest ledger: 999 for this");
            let refusal = RpcError { code: -32600, message }.refusal();
            assert_eq!(refusal, Some(Refusal::Outside(Bounds { oldest: 997, latest: 999 })));
        }
    }

    #[test]
    fn a_backing_lake_that_is_down_has_no_hole() {
        let message = "error fetching ledgers from datastore: context deadline exceeded".to_owned();
        assert_eq!(RpcError { code: -32603, message }.refusal(), None);
    }
}
