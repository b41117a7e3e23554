use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::{Buffers, EntryState, EntryTable, View, differences, storage};
use crate::ledger::{Asset, NetChange, Network, Strkey, symbol};
use crate::schema::{Lossy, table};
use crate::tables::{Out, Owners, Profile};

table! {
    /// Each deployed asset contract, and each contract whose instance has a token's metadata. There is a row only when
    /// one of its values changed. An archived contract stays.
    pub table Tokens("tokens", Entry);

    /// `contract_id`
    key = |row| row.contract_id;

    pub struct TokenRow<'a> {
        /// The token's contract.
        contract_id: Strkey<'a>,
        /// The asset whose contract this is, `native` or `CODE:ISSUER`, as the contract's address proves. No value for
        /// a custom token, whatever it calls itself.
        token: Option<Asset<'a>>,
        /// The name that it gives itself. Anyone can choose any name.
        name: Option<Lossy<'a>>,
        /// The symbol that it gives itself. Anyone can choose any symbol.
        symbol: Option<Lossy<'a>>,
        /// How many of the digits of an `amount_raw` are decimals.
        decimals: Option<u32>,
        ..state: EntryState,
    }
}

impl EntryTable for Tokens {
    const PROFILE: Profile = Profile {
        reads_archived: true,
        shows_a_part: true,
        ..Profile::entries(&[xdr::LedgerEntryType::ContractData], Owners::Nobody).derived((0, 2))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        for (token, state) in differences(change, view, |entry| [token_in(entry, view.network)]) {
            let row = TokenRow {
                contract_id: Strkey::Contract(token.contract),
                token: token.asset.as_ref().map(Asset::from),
                name: token.metadata.map(|metadata| Lossy(metadata.name)),
                symbol: token.metadata.map(|metadata| Lossy(metadata.symbol)),
                decimals: token.metadata.map(|metadata| metadata.decimals),
                state,
            };
            out.push_entry(&row, row.state.deleted);
        }
        Ok(())
    }
}

#[derive(PartialEq)]
struct Token<'a> {
    contract: &'a [u8; 32],
    asset: Option<xdr::Asset>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Metadata<'a> {
    name: &'a [u8],
    symbol: &'a [u8],
    decimals: u32,
}

fn token_in<'a>(entry: &'a xdr::LedgerEntry, network: &Network) -> Option<Token<'a>> {
    let xdr::LedgerEntryData::ContractData(data) = &entry.data else { return None };
    let contract = storage::persistent_owner(data)?;
    let metadata = storage::instance(data)?.iter().find_map(metadata);
    let asset = storage::asset_of_instance(data, network);
    (asset.is_some() || metadata.is_some()).then_some(Token { contract, asset, metadata })
}

/// Asset contracts and the token SDK store it under the symbol `METADATA`, with the field `decimal`. Other libraries
/// use an enum's variant for the key, and `decimals`.
fn metadata(stored: &xdr::ScMapEntry) -> Option<Metadata<'_>> {
    let key = match storage::variant(&stored.key) {
        Some((name, [])) => name,
        _ => symbol(&stored.key)?,
    };
    let ScVal::Map(Some(fields)) = &stored.val else { return None };
    if !key.eq_ignore_ascii_case(b"metadata") && !key.eq_ignore_ascii_case(b"meta") {
        return None;
    }
    let field =
        |name: &str| fields.iter().find(|field| symbol(&field.key) == Some(name.as_bytes())).map(|field| &field.val);
    let text = |name| match field(name)? {
        ScVal::String(text) => Some(text.as_slice()),
        other => symbol(other),
    };
    let &ScVal::U32(decimals) = field("decimal").or_else(|| field("decimals"))? else { return None };
    Some(Metadata { name: text("name")?, symbol: text("symbol")?, decimals })
}
