//! What a server can look up without its caller knowing a ledger.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;
use stellar_xdr::{self as xdr, ReadXdr};

use super::Rpc;
use super::reply::Bounds;
use crate::ledger::{Whole, on_deep_stack, to_xdr};
use crate::source::{Indexed, Source};

#[derive(Deserialize)]
struct TransactionReply {
    /// 0 or absent if it was not found.
    #[serde(default)]
    ledger: u32,
    #[serde(flatten)]
    bounds: Bounds,
}

#[derive(Deserialize)]
struct EntriesReply {
    entries: Option<Vec<EntryReply>>,
}

#[derive(Deserialize)]
struct EntryReply {
    xdr: String,
}

impl Rpc {
    pub(super) async fn look_up_transaction(&self, hash: [u8; 32]) -> Result<Option<Indexed>> {
        let params = json!({"hash": const_hex::encode(hash)});
        let reply = self.0.client.look_up::<TransactionReply>("getTransaction", &params).await?;
        Ok(reply.ok().map(|TransactionReply { ledger, bounds }| match ledger {
            0 => Indexed::NotIn(bounds.oldest..=bounds.latest),
            ledger => Indexed::In(ledger),
        }))
    }

    pub(super) async fn look_up_entry(&self, key: &xdr::LedgerKey) -> Result<Option<xdr::LedgerEntryData>> {
        let params = json!({"keys": [base64_simd::STANDARD.encode_to_string(to_xdr(key))]});
        let Ok(reply) = self.0.client.look_up::<EntriesReply>("getLedgerEntries", &params).await? else {
            bail!("{} refuses getLedgerEntries", self.name());
        };
        let Some(entry) = reply.entries.unwrap_or_default().pop() else { return Ok(None) };
        let decode = || {
            let bytes = base64_simd::STANDARD.decode_to_vec(&entry.xdr)?;
            anyhow::Ok(Some(xdr::LedgerEntryData::read_xdr_to_end(&mut Whole::limited(&bytes))?))
        };
        on_deep_stack(decode).with_context(|| format!("{} gave an entry that cannot be read", self.name()))
    }
}
