//! The elements of a list of changes, paired into before and after.

use std::cell::OnceCell;

use anyhow::{Context, Result};
use foldhash::HashMap;
use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryChange as Element, LedgerEntryData as Data};

use super::{Strkey, entry, to_xdr};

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

impl<'a> Change<'a> {
    fn new(kind: ChangeKind, entry: &'a xdr::LedgerEntry) -> Self {
        Self { kind, before: None, after: Some(entry), entry }
    }

    /// The entry's sponsor, before and after.
    pub(crate) fn sponsors(&self) -> [Option<Strkey<'a>>; 2] {
        [self.before, self.after].map(|image| image.and_then(entry::sponsor))
    }

    /// Whether the entry, or one of its signers, gains, loses or swaps a sponsor.
    pub(crate) fn changes_a_sponsor(&self) -> bool {
        let [before, after] = self.sponsors();
        let sponsored = |image| entry::signers(image).filter(|signer| signer.sponsor.is_some());
        before != after || !sponsored(self.before).eq(sponsored(self.after))
    }

    /// What `element` does to an entry whose earlier state is `before`. A `STATE` does nothing.
    fn of(element: &'a Element, before: Option<&'a xdr::LedgerEntry>) -> Option<Result<Self>> {
        let before = || {
            let of = entry_type(element);
            before.with_context(|| format!("the meta changes a {of} entry without giving its earlier state"))
        };
        Some(match element {
            Element::State(_) => return None,
            Element::Created(entry) => Ok(Self::new(ChangeKind::Created, entry)),
            Element::Restored(entry) => Ok(Self::new(ChangeKind::Restored, entry)),
            Element::Updated(entry) => {
                before().map(|before| Self { before: Some(before), ..Self::new(ChangeKind::Updated, entry) })
            }
            Element::Removed(_) => {
                before().map(|entry| Self { kind: ChangeKind::Removed, before: Some(entry), after: None, entry })
            }
        })
    }
}

/// Pairs each change with its entry's earlier state, in the list's order. A restoration comes before the other changes
/// of its entry, wherever it is listed.
///
/// `is_in_place` may be true only if [`is_in_place`] has said so of the list.
pub(super) fn paired(list: &[Element], is_in_place: bool) -> impl Iterator<Item = Result<Change<'_>>> {
    let (in_place, scattered) = if is_in_place { (list, Vec::new()) } else { (&[][..], paired_by_key(list)) };
    let neighbours = in_place.iter().enumerate();
    neighbours.filter_map(|(index, element)| Change::of(element, state_ahead(list, index))).chain(scattered)
}

/// Nearly every list has each state just ahead of its change, and needs no map.
pub(super) fn is_in_place(list: &[Element]) -> bool {
    out_of_place(list).next().is_none()
}

fn paired_by_key(list: &[Element]) -> Vec<Result<Change<'_>>> {
    let mut states = HashMap::default();
    let mut restorations = HashMap::default();
    for element in list.iter().rev() {
        match element {
            Element::State(entry) => drop(states.insert(entry.to_key(), entry)),
            Element::Restored(entry) => drop(restorations.insert(entry.to_key(), entry)),
            Element::Created(_) | Element::Updated(_) | Element::Removed(_) => {}
        }
    }
    let mut changes = Vec::with_capacity(list.len());
    for element in list {
        let key = key_of(element);
        if let Some(entry) = restorations.remove(&key) {
            changes.push(Ok(Change::new(ChangeKind::Restored, entry)));
            states.insert(key.clone(), entry);
        }
        if matches!(element, Element::Restored(_)) {
            continue;
        }
        changes.extend(Change::of(element, states.remove(&key)));
        states.extend(image(element).map(|entry| (key, entry)));
    }
    changes
}

/// The type of each element that its neighbour does not explain: a change without its entry's state just ahead of it,
/// or a restoration after another element of its entry.
fn out_of_place(list: &[Element]) -> impl Iterator<Item = xdr::LedgerEntryType> {
    let first_places = OnceCell::<HashMap<_, _>>::new();
    let is_misplaced = move |&(index, element): &(usize, &Element)| match element {
        Element::State(_) | Element::Created(_) => false,
        Element::Updated(_) | Element::Removed(_) => {
            !state_ahead(list, index).is_some_and(|state| is_of(element, state))
        }
        Element::Restored(entry) => {
            let first = first_places.get_or_init(|| {
                list.iter().enumerate().rev().map(|(index, element)| (key_of(element), index)).collect()
            });
            first.get(&entry.to_key()) != Some(&index)
        }
    };
    list.iter().enumerate().filter(is_misplaced).map(|(_, element)| entry_type(element))
}

fn state_ahead(list: &[Element], index: usize) -> Option<&xdr::LedgerEntry> {
    match list[..index].last()? {
        Element::State(entry) | Element::Restored(entry) => Some(entry),
        Element::Created(_) | Element::Updated(_) | Element::Removed(_) => None,
    }
}

/// Whether `element` is about the same entry as `entry`.
fn is_of(element: &Element, entry: &xdr::LedgerEntry) -> bool {
    if entry_type(element) != entry.data.discriminant() {
        return false;
    }
    image(element).map_or_else(|| key_of(element) == entry.to_key(), |own| is_same_entry(own, entry))
}

/// Whether two images have the same key.
pub(super) fn is_same_entry(one: &xdr::LedgerEntry, other: &xdr::LedgerEntry) -> bool {
    match (&one.data, &other.data) {
        (Data::Account(a), Data::Account(b)) => a.account_id == b.account_id,
        // Its `EntryKey` is the only one that allocates.
        (Data::ContractData(a), Data::ContractData(b)) => {
            (&a.contract, a.durability, &a.key) == (&b.contract, b.durability, &b.key)
        }
        _ => EntryKey::from(one) == EntryKey::from(other),
    }
}

/// The start of an entry's key as a number. Where those of two entries differ, they sort as their [`EntryKey`]s do.
pub(super) fn rough_order(entry: &xdr::LedgerEntry) -> u64 {
    let start: &[u8; 32] = match &entry.data {
        Data::Account(xdr::AccountEntry { account_id: owner, .. })
        | Data::Trustline(xdr::TrustLineEntry { account_id: owner, .. })
        | Data::Offer(xdr::OfferEntry { seller_id: owner, .. })
        | Data::Data(xdr::DataEntry { account_id: owner, .. }) => Strkey::from(owner).key(),
        Data::ClaimableBalance(balance) => Strkey::from(&balance.balance_id).key(),
        Data::LiquidityPool(pool) => &pool.liquidity_pool_id.0.0,
        Data::ContractData(data) => match &data.contract {
            xdr::ScAddress::Account(_) => &[0; 32],
            xdr::ScAddress::Contract(id) => &id.0.0,
            _ => &[u8::MAX; 32],
        },
        Data::ContractCode(code) => &code.hash.0,
        Data::ConfigSetting(_) => &[0; 32],
        Data::Ttl(ttl) => &ttl.key_hash.0,
    };
    (entry.data.discriminant() as u64) << 56 | u64::from_be_bytes(start.as_chunks().0[0]) >> 8
}

fn image(element: &Element) -> Option<&xdr::LedgerEntry> {
    match element {
        Element::State(entry) | Element::Created(entry) | Element::Updated(entry) | Element::Restored(entry) => {
            Some(entry)
        }
        Element::Removed(_) => None,
    }
}

fn key_of(element: &Element) -> xdr::LedgerKey {
    match element {
        Element::State(entry) | Element::Created(entry) | Element::Updated(entry) | Element::Restored(entry) => {
            entry.to_key()
        }
        Element::Removed(key) => key.clone(),
    }
}

fn entry_type(element: &Element) -> xdr::LedgerEntryType {
    match element {
        Element::State(entry) | Element::Created(entry) | Element::Updated(entry) | Element::Restored(entry) => {
            entry.data.discriminant()
        }
        Element::Removed(key) => key.discriminant(),
    }
}

/// An entry's identity. It sorts as the XDR of its `LedgerKey` does, and is cheaper to make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
