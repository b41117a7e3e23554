use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::{Buffers, EntryState, EntryTable, View, storage};
use crate::ledger::{Asset, ChangeKind, NetChange, Network, Strkey, word};
use crate::schema::{Lossy, table};
use crate::tables::{Out, Owners, Profile};

table! {
    /// Each deployed asset contract, and each contract whose instance has a token's metadata. There is a row whenever
    /// a ledger writes or restores that instance, which a transfer need not do. An archived contract stays.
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
        // Release 0.2 wrote a row only when the metadata changed.
        shows_a_part: true,
        ..Profile::entries(&[xdr::LedgerEntryType::ContractData], Owners::Nobody).derived((0, 2))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let (token, state) = match (token_in(change.entry, view.network), change.before) {
            (Some(token), _) => (token, EntryState::new(view, change)),
            (None, Some(before)) => match token_in(before, view.network) {
                Some(gone) => (gone, EntryState::showing(view, ChangeKind::Removed, before)),
                None => return Ok(()),
            },
            (None, None) => return Ok(()),
        };
        let row = TokenRow {
            contract_id: Strkey::Contract(token.contract),
            token: token.asset.as_ref().map(Asset::from),
            name: token.metadata.and_then(|metadata| metadata.name).map(Lossy),
            symbol: token.metadata.and_then(|metadata| metadata.symbol).map(Lossy),
            decimals: token.metadata.map(|metadata| metadata.decimals),
            state,
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}

struct Token<'a> {
    contract: &'a [u8; 32],
    asset: Option<xdr::Asset>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Clone, Copy)]
struct Metadata<'a> {
    name: Option<&'a [u8]>,
    symbol: Option<&'a [u8]>,
    decimals: u32,
}

fn token_in<'a>(entry: &'a xdr::LedgerEntry, network: &Network) -> Option<Token<'a>> {
    let xdr::LedgerEntryData::ContractData(data) = &entry.data else { return None };
    let contract = storage::persistent_owner(data)?;
    let metadata = metadata(storage::instance(data)?);
    let asset = storage::asset_of_instance(data, network);
    (asset.is_some() || metadata.is_some()).then_some(Token { contract, asset, metadata })
}

/// SEP-41 fixes no layout. Asset contracts and most libraries keep one struct in the instance, and some tokens keep its
/// fields there one by one.
fn metadata(instance: &[xdr::ScMapEntry]) -> Option<Metadata<'_>> {
    let in_a_struct = values_named(instance, &["metadata", "meta"]).find_map(|value| match value {
        ScVal::Map(Some(fields)) => from_fields(fields),
        _ => None,
    });
    in_a_struct.or_else(|| from_fields(instance))
}

/// Decimals alone do not make a token: a price oracle has them too.
fn from_fields(fields: &[xdr::ScMapEntry]) -> Option<Metadata<'_>> {
    let decimals = values_named(fields, &["decimals", "decimal"]).find_map(|value| match *value {
        ScVal::U32(decimals) => Some(decimals),
        _ => None,
    })?;
    let [name, symbol] = [&["name"], &["symbol"]].map(|names| values_named(fields, names).find_map(word));
    (name.is_some() || symbol.is_some()).then_some(Metadata { name, symbol, decimals })
}

/// The values whose key is one of `names`, in any letter case and with or without `token` before it. A key can be a
/// symbol, a string or an enum's variant.
fn values_named<'a>(fields: &'a [xdr::ScMapEntry], names: &'static [&str]) -> impl Iterator<Item = &'a ScVal> {
    let is_named = move |key: &ScVal| {
        let key = match storage::variant(key) {
            Some((name, [])) => name,
            _ => word(key).unwrap_or_default(),
        };
        names.iter().any(|name| {
            let Some((before, end)) = key.len().checked_sub(name.len()).map(|at| key.split_at(at)) else {
                return false;
            };
            end.eq_ignore_ascii_case(name.as_bytes())
                && ["", "token", "token_"].iter().any(|prefix| before.eq_ignore_ascii_case(prefix.as_bytes()))
        })
    };
    fields.iter().filter(move |field| is_named(&field.key)).map(|field| &field.val)
}
