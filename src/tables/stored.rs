//! A watchlist's verdict on a row that was written earlier, and whose entry is no longer at hand.

use serde_json::Value;
use stellar_xdr as xdr;
use stellar_xdr::ReadXdr;

use super::TableId;
use crate::ledger::{Asset, Strkey};
use crate::watch::Watchlist;

/// Deep enough for `Balance(address)`, the only key of contract storage that a watchlist looks into.
const KEY_DEPTH: u32 = 32;

/// Whether an encoder with `watchlist` would write this row of an entry table, given as the stream's JSON at any
/// revision. A row that cannot be read is kept, and so is any row of another kind of table.
pub(crate) fn keeps_stored(watchlist: &Watchlist, table: TableId, _key: &[u8], row: &Value) -> bool {
    let stored = Stored { watchlist, row };
    let verdicts = match table {
        TableId::Accounts | TableId::Signers | TableId::DataEntries => vec![stored.address("account_id")],
        TableId::Trustlines if row["asset_type"] == "pool_share" => {
            vec![stored.address("account_id"), stored.address("liquidity_pool_id_strkey")]
        }
        TableId::Trustlines => vec![stored.address("account_id"), stored.asset("asset")],
        TableId::Offers => {
            vec![stored.address("seller_id"), stored.asset("selling_asset"), stored.asset("buying_asset")]
        }
        TableId::LiquidityPools => {
            vec![stored.address("liquidity_pool_id_strkey"), stored.asset("asset_a"), stored.asset("asset_b")]
        }
        TableId::ClaimableBalances => vec![stored.claimant(), stored.asset("asset")],
        TableId::ContractData => vec![stored.storage()],
        TableId::Balances => vec![stored.address("contract_id"), stored.address("holder")],
        _ => return true,
    };
    verdicts.into_iter().any(|is_subject| is_subject != Some(false))
}

/// Each method says whether a part of the row names a subject, or `None` if that part cannot be read.
struct Stored<'s> {
    watchlist: &'s Watchlist,
    row: &'s Value,
}

impl Stored<'_> {
    fn address(&self, column: &str) -> Option<bool> {
        Some(self.watchlist.has_address((&address(&self.row[column])?).into()))
    }

    /// The asset in the columns `<prefix>_type`, `<prefix>_code` and `<prefix>_issuer`.
    fn asset(&self, prefix: &str) -> Option<bool> {
        let part = |name: &str| &self.row[format!("{prefix}_{name}")];
        if part("type") == "native" {
            return Some(self.watchlist.has_asset(Asset::Native));
        }
        let code = part("code").as_str()?.as_bytes();
        let mut padded = [0; 12];
        padded.get_mut(..code.len())?.copy_from_slice(code);
        let issuer = address(part("issuer"))?;
        let issuer = Strkey::from(&issuer).key();
        Some(self.watchlist.has_asset(match part("type").as_str()? {
            "credit_alphanum4" => Asset::Alphanum4(padded.first_chunk()?, issuer),
            _ => Asset::Alphanum12(&padded, issuer),
        }))
    }

    fn claimant(&self) -> Option<bool> {
        let claimants = self.row["claimants"].as_array()?.iter();
        let verdicts = claimants.map(|row| Stored { row, ..*self }.address("destination"));
        Some(verdicts.collect::<Option<Vec<_>>>()?.contains(&true))
    }

    fn storage(&self) -> Option<bool> {
        let contract = address(&self.row["contract_id"])?;
        let bytes = base64_simd::STANDARD.decode_to_vec(self.row["key"].as_str()?).ok()?;
        let limits = xdr::Limits { depth: KEY_DEPTH, len: bytes.len() };
        let key = xdr::ScVal::from_xdr(&bytes, limits).unwrap_or(xdr::ScVal::Void);
        Some(self.watchlist.keeps_contract_data(&contract, &key))
    }
}

fn address(value: &Value) -> Option<xdr::ScAddress> {
    value.as_str()?.parse().ok()
}
