use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, KeyOf, View};
use crate::ledger::entry::sponsor;
use crate::ledger::{Asset, Holding, NetChange, Strkey};
use crate::schema::{Amount, Hex, Lossy, Text, table};
use crate::tables::{Escaped, Out, Owner, Owners, Profile};

table! {
    /// One row for each trustline that a ledger created, changed or removed.
    pub table Trustlines("trustlines", Entry);

    /// `<account_id>:<asset_code>:<asset_issuer>`, or `<account_id>:<liquidity_pool_id_strkey>` for pool shares.
    key = |row| (row.account_id, ":", row.holding);

    pub struct TrustlineRow<'a> {
        /// What it holds.
        holding: Holding<'a> => key_only(),
        /// The XDR `LedgerKey`.
        ledger_key: KeyOf<'a>,
        /// The account that owns it.
        account_id: Strkey<'a>,
        /// `credit_alphanum4`, `credit_alphanum12` or `pool_share`.
        asset_type: &'a str,
        /// The asset's code. No value for pool shares.
        asset_code: Option<Lossy<'a>> => or_filler(),
        /// The asset's issuer. No value for pool shares.
        asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// The asset's id, as in the other tables. The shares of all pools have one and the same.
        asset_id: i64,
        /// The pool whose shares it holds, in hex. No value for an asset.
        liquidity_pool_id: Option<Hex<&'a [u8; 32]>> => or_filler(),
        /// That pool's `L…` address. No value for an asset.
        liquidity_pool_id_strkey: Option<Strkey<'a>> => or_filler(),
        /// How much it holds.
        balance: Amount,
        /// The most that it may hold. Unlike the balance, this is in stroops.
        trust_line_limit: i64,
        /// How much the account's offers would buy.
        buying_liabilities: Amount,
        /// How much the account's offers would sell.
        selling_liabilities: Amount,
        /// Its flags: 1 authorised, 2 authorised only to keep its offers, 4 clawback enabled.
        flags: u32,
        /// The account that pays its reserve. No value if its owner does.
        sponsor: Option<Strkey<'a>>,
        /// The asset as `CODE:ISSUER`, as in `balances` and a watchlist. No value for pool shares.
        token: Option<Asset<'a>> => since(2),
        ..state: EntryState,
    }
}

impl EntryTable for Trustlines {
    const PROFILE: Profile = Profile::entries(
        &[xdr::LedgerEntryType::Trustline],
        Owners::Entry(&[
            Owner::Address("account_id"),
            Owner::Asset("asset"),
            Owner::Address("liquidity_pool_id_strkey"),
        ]),
    );

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let xdr::LedgerEntryData::Trustline(line) = &change.entry.data else { return Ok(()) };
        let holding = Holding::from(&line.asset);
        let (asset, pool) = match &holding {
            Holding::Asset(asset) => (Some(*asset), None),
            Holding::PoolShares(pool) => (None, Some(pool)),
        };
        let liabilities = match &line.ext {
            xdr::TrustLineEntryExt::V0 => None,
            xdr::TrustLineEntryExt::V1(ext) => Some(&ext.liabilities),
        };
        let row = TrustlineRow {
            holding,
            ledger_key: KeyOf(change.entry),
            account_id: (&line.account_id).into(),
            asset_type: asset.map_or("pool_share", Asset::type_name),
            asset_code: asset.and_then(Asset::code_text),
            asset_issuer: asset.and_then(Asset::issuer),
            asset_id: asset.map_or_else(shares_id, Asset::id),
            liquidity_pool_id: pool.map(Hex),
            liquidity_pool_id_strkey: pool.map(Strkey::Pool),
            balance: Amount(line.balance),
            trust_line_limit: line.limit,
            buying_liabilities: Amount(liabilities.map_or(0, |liabilities| liabilities.buying)),
            selling_liabilities: Amount(liabilities.map_or(0, |liabilities| liabilities.selling)),
            flags: line.flags,
            sponsor: sponsor(change.entry),
            token: asset,
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}

fn shares_id() -> i64 {
    farmhash::fingerprint64(b"AssetTypeAssetTypePoolShare").cast_signed()
}

/// The form in a key, which no two holdings share.
impl Text for Holding<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        let (code, issuer) = match *self {
            Self::PoolShares(pool) => return Strkey::Pool(&pool).write_text(out),
            Self::Asset(asset @ Asset::Native) => return asset.write_text(out),
            Self::Asset(asset @ Asset::Alphanum4(_, issuer)) => (asset.code().unwrap_or_default(), issuer),
            // A code that would also fit the short type keeps enough of its padding to differ from that.
            Self::Asset(asset @ Asset::Alphanum12(padded, issuer)) => {
                (asset.code().filter(|code| code.len() > 4).unwrap_or(&padded[..5]), issuer)
            }
        };
        (Escaped(code), ":", Strkey::Account(issuer)).write_text(out);
    }
}
