//! A first look at a transaction's bytes, which spares decoding those that cannot involve a subject.
//!
//! It catches every transaction that [`Watchlist::involves`] keeps, and some more.

use std::sync::Arc;

use super::Watchlist;
use crate::ledger::{Asset, Needs, Part, Scope, Sieve};

impl Watchlist {
    /// What to decode for tables that have these `needs` and are filtered by this list.
    pub fn scope(self: &Arc<Self>, mut needs: Needs) -> Scope {
        // The search reads all of a transaction.
        if needs.transactions {
            needs = needs.and(Needs::WHOLE_TRANSACTIONS);
        }
        // Lumens have no name to look for.
        let sieve = (!self.has_asset(Asset::Native)).then(|| (self.clone() as Arc<dyn Sieve>, self.network.clone()));
        Scope { needs, sieve }
    }

    /// What to decode for tables that are run with this list and with `other`.
    pub fn scope_with(self: &Arc<Self>, other: &Arc<Self>, needs: Needs) -> Scope {
        let [own, others] = [self, other].map(|list| list.scope(needs));
        let either = Arc::new(Either([self.clone(), other.clone()]));
        Scope { sieve: own.sieve.and(others.sieve).map(|(_, network)| (either as Arc<dyn Sieve>, network)), ..own }
    }

    /// Whether each change to an entry that the list keeps is in a transaction that the sieve catches. That holds for
    /// owners, which an entry names for as long as it lives. An offer can change its assets.
    pub fn has_only_owners(&self) -> bool {
        self.contracts.is_empty()
    }
}

/// A Bloom filter with all of a key's bits in one word. It stays in the cache, which a long list's sets do not.
pub(super) struct KeyFilter(Vec<u64>);

impl KeyFilter {
    pub fn of<'k>(count: usize, keys: impl Iterator<Item = &'k [u8; 32]>) -> Self {
        let mut filter = Self(vec![0; (count / 4 + 1).next_power_of_two()]);
        for key in keys {
            let (word, bits) = filter.place(key);
            filter.0[word] |= bits;
        }
        filter
    }

    pub fn may_have(&self, key: &[u8; 32]) -> bool {
        let (word, bits) = self.place(key);
        self.0[word] & bits == bits
    }

    /// Keys are random, but vanity addresses share their first and last bytes.
    fn place(&self, key: &[u8; 32]) -> (usize, u64) {
        let word = u32::from_le_bytes([key[16], key[17], key[18], key[19]]) as usize;
        (word & (self.0.len() - 1), key[20..24].iter().fold(0, |bits, byte| bits | 1 << (byte % 64)))
    }
}

impl Sieve for Watchlist {
    fn catches(&self, part: Part, bytes: &[u8]) -> bool {
        match part {
            Part::Key => bytes.try_into().is_ok_and(|key| {
                self.keys.may_have(key) && (self.accounts.contains(key) || self.has_contract(key) || self.has_pool(key))
            }),
            Part::Asset => asset(bytes).is_none_or(|asset| self.has_asset(asset)),
            Part::Implied => !self.contracts.is_empty() || !self.pools.is_empty(),
        }
    }
}

struct Either([Arc<Watchlist>; 2]);

impl Sieve for Either {
    fn catches(&self, part: Part, bytes: &[u8]) -> bool {
        self.0.iter().any(|list| list.catches(part, bytes))
    }
}

/// The XDR of an `AlphaNum4` or an `AlphaNum12` is the code, the type of the issuer's key, and that key.
fn asset(xdr: &[u8]) -> Option<Asset<'_>> {
    let (rest, issuer) = xdr.split_last_chunk()?;
    let (code, _) = rest.split_last_chunk::<4>()?;
    let short = code.try_into().map(|code| Asset::Alphanum4(code, issuer));
    short.or_else(|_| code.try_into().map(|code| Asset::Alphanum12(code, issuer))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::digest;

    #[test]
    fn the_filter_passes_all_of_its_keys_and_under_one_in_a_hundred_others() {
        let keys = Vec::from_iter((0..100_000u32).map(|number| digest(number.to_be_bytes()).0));
        let (listed, others) = keys.split_at(50_000);
        let filter = KeyFilter::of(listed.len(), listed.iter());

        assert!(listed.iter().all(|key| filter.may_have(key)));
        assert!(others.iter().filter(|key| filter.may_have(key)).count() < 500);
    }
}
