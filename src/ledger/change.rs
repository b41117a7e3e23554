//! The elements of a list of changes, paired into before and after.

use anyhow::{Result, bail};
use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryChange as Element, LedgerEntryData as Data};

use super::to_xdr;

/// What happened to an entry. The numbers are those of XDR's `LedgerEntryChangeType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Created = 0,
    /// It was written again.
    Updated = 1,
    /// It is gone.
    Removed = 2,
    /// It came back from the archive.
    Restored = 4,
}

/// One change of one entry. Where both images exist, they are of the same type.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    /// What happened.
    pub kind: ChangeKind,
    /// The entry before, unless it was created or restored.
    pub before: Option<&'a xdr::LedgerEntry>,
    /// The entry after, unless it was removed.
    pub after: Option<&'a xdr::LedgerEntry>,
    /// The entry after, or before if it was removed.
    pub entry: &'a xdr::LedgerEntry,
}

/// Pairs a list's elements, in the list's order.
pub(super) fn paired(list: &[Element]) -> impl Iterator<Item = Result<Change<'_>>> {
    list.iter().enumerate().filter_map(|(index, element)| {
        let new = |kind, entry| Ok(Change { kind, before: None, after: Some(entry), entry });
        let before = |of: xdr::LedgerEntryType| match list[..index].last() {
            Some(Element::State(entry) | Element::Restored(entry)) if entry.data.discriminant() == of => Ok(entry),
            _ => bail!("the meta changes a {of} entry without giving its earlier state"),
        };
        Some(match element {
            Element::State(_) => return None,
            Element::Created(entry) => new(ChangeKind::Created, entry),
            Element::Restored(entry) => new(ChangeKind::Restored, entry),
            Element::Updated(entry) => before(entry.data.discriminant()).map(|before| Change {
                kind: ChangeKind::Updated,
                before: Some(before),
                after: Some(entry),
                entry,
            }),
            Element::Removed(key) => before(key.discriminant()).map(|entry| Change {
                kind: ChangeKind::Removed,
                before: Some(entry),
                after: None,
                entry,
            }),
        })
    })
}

/// An entry's identity. It sorts as the XDR of its `LedgerKey` does, and is cheaper to make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant holds the fields of the like-named `LedgerKey`")]
pub enum EntryKey<'a> {
    Account(&'a xdr::AccountId),
    Trustline(&'a xdr::AccountId, &'a xdr::TrustLineAsset),
    Offer(&'a xdr::AccountId, u64),
    /// XDR puts a name's length before its bytes.
    Data(&'a xdr::AccountId, usize, &'a [u8]),
    ClaimableBalance(&'a xdr::ClaimableBalanceId),
    LiquidityPool(&'a xdr::PoolId),
    /// The contract, the XDR of the key, and the durability.
    ContractData(&'a xdr::ScAddress, Vec<u8>, xdr::ContractDataDurability),
    ContractCode(&'a xdr::Hash),
    ConfigSetting(xdr::ConfigSettingId),
    Ttl(&'a xdr::Hash),
}

impl<'a> From<&'a xdr::LedgerEntry> for EntryKey<'a> {
    fn from(entry: &'a xdr::LedgerEntry) -> Self {
        match &entry.data {
            Data::Account(account) => Self::Account(&account.account_id),
            Data::Trustline(line) => Self::Trustline(&line.account_id, &line.asset),
            Data::Offer(offer) => Self::Offer(&offer.seller_id, offer.offer_id.cast_unsigned()),
            Data::Data(data) => Self::Data(&data.account_id, data.data_name.len(), &data.data_name),
            Data::ClaimableBalance(balance) => Self::ClaimableBalance(&balance.balance_id),
            Data::LiquidityPool(pool) => Self::LiquidityPool(&pool.liquidity_pool_id),
            Data::ContractData(data) => Self::ContractData(&data.contract, to_xdr(&data.key), data.durability),
            Data::ContractCode(code) => Self::ContractCode(&code.hash),
            Data::ConfigSetting(setting) => Self::ConfigSetting(setting.discriminant()),
            Data::Ttl(ttl) => Self::Ttl(&ttl.key_hash),
        }
    }
}
