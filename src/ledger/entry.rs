//! Readings of ledger entries that look through their extensions.

use stellar_xdr as xdr;

use super::{Strkey, write_xdr};

/// The account that pays an entry's reserve in place of its owner.
pub fn sponsor(entry: &xdr::LedgerEntry) -> Option<Strkey<'_>> {
    match &entry.ext {
        xdr::LedgerEntryExt::V0 => None,
        xdr::LedgerEntryExt::V1(ext) => ext.sponsoring_id.0.as_ref().map(Strkey::from),
    }
}

/// The account in an entry, if it is one.
pub fn account(entry: &xdr::LedgerEntry) -> Option<&xdr::AccountEntry> {
    if let xdr::LedgerEntryData::Account(account) = &entry.data { Some(account) } else { None }
}

/// An account's nested extensions, as far as it has them.
pub fn extensions(
    account: &xdr::AccountEntry,
) -> (Option<&xdr::AccountEntryExtensionV1>, Option<&xdr::AccountEntryExtensionV2>, Option<&xdr::AccountEntryExtensionV3>)
{
    let v1 = match &account.ext {
        xdr::AccountEntryExt::V0 => None,
        xdr::AccountEntryExt::V1(v1) => Some(v1),
    };
    let v2 = v1.and_then(|v1| match &v1.ext {
        xdr::AccountEntryExtensionV1Ext::V0 => None,
        xdr::AccountEntryExtensionV1Ext::V2(v2) => Some(v2),
    });
    let v3 = v2.and_then(|v2| match &v2.ext {
        xdr::AccountEntryExtensionV2Ext::V0 => None,
        xdr::AccountEntryExtensionV2Ext::V3(v3) => Some(v3),
    });
    (v1, v2, v3)
}

/// A key that can sign for an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signer<'a> {
    /// The key.
    pub key: Strkey<'a>,
    /// Its weight.
    pub weight: u32,
    /// The account that pays its reserve. An account's own key has none.
    pub sponsor: Option<Strkey<'a>>,
}

/// The signers of an account entry, led by its own key if that has any weight. No entry has no signers.
pub fn signers(entry: Option<&xdr::LedgerEntry>) -> impl Iterator<Item = Signer<'_>> {
    entry.and_then(account).into_iter().flat_map(|account| {
        let [master_weight, ..] = account.thresholds.0;
        let master = Signer { key: (&account.account_id).into(), weight: master_weight.into(), sponsor: None };
        let sponsors = extensions(account).1.map_or(&[][..], |ext| &ext.signer_sponsoring_i_ds);
        let others = account.signers.iter().enumerate().map(move |(index, signer)| Signer {
            key: (&signer.key).into(),
            weight: signer.weight,
            sponsor: sponsors.get(index).and_then(|sponsor| sponsor.0.as_ref()).map(Strkey::from),
        });
        (master_weight > 0).then_some(master).into_iter().chain(others)
    })
}

/// The signer of an account entry that has this key.
pub fn signer<'a>(entry: Option<&'a xdr::LedgerEntry>, key: Strkey) -> Option<Signer<'a>> {
    signers(entry).find(|signer| signer.key == key)
}

/// The claimable balance in an entry, if it is one.
pub fn claimable_balance(entry: &xdr::LedgerEntry) -> Option<&xdr::ClaimableBalanceEntry> {
    if let xdr::LedgerEntryData::ClaimableBalance(balance) = &entry.data { Some(balance) } else { None }
}

/// A claimable balance's flags.
pub fn balance_flags(balance: &xdr::ClaimableBalanceEntry) -> u32 {
    match &balance.ext {
        xdr::ClaimableBalanceEntryExt::V0 => 0,
        xdr::ClaimableBalanceEntryExt::V1(ext) => ext.flags,
    }
}

/// The id and the state of the pool in an entry, if it is one.
pub fn pool(entry: &xdr::LedgerEntry) -> Option<(&[u8; 32], &xdr::LiquidityPoolEntryConstantProduct)> {
    let xdr::LedgerEntryData::LiquidityPool(pool) = &entry.data else { return None };
    let xdr::LiquidityPoolEntryBody::LiquidityPoolConstantProduct(state) = &pool.body;
    Some((&pool.liquidity_pool_id.0.0, state))
}

/// Appends the XDR of an entry's `LedgerKey`.
pub fn write_key(entry: &xdr::LedgerEntry, out: &mut Vec<u8>) {
    // Only this kind of key can be large, so only it is written without a copy.
    let xdr::LedgerEntryData::ContractData(data) = &entry.data else { return write_xdr(&entry.to_key(), out) };
    write_xdr(&xdr::LedgerEntryType::ContractData, out);
    write_xdr(&data.contract, out);
    write_xdr(&data.key, out);
    write_xdr(&data.durability, out);
}
