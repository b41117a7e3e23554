//! Which contracts a pipeline has found to run the Wasms that it follows.
//!
//! A contract that has run such a Wasm is followed for good. One that runs a reference changes its code when the
//! reference's owner does, with no word of the contract in that ledger. So every contract with a reference is
//! remembered, and so is every reference to a followed Wasm, each for as long as it holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};

use super::spans::SpanChange;
use crate::contracts::code::{Node, Pointer};

/// The hashes of the Wasms that are followed.
pub type Code = HashSet<[u8; 32]>;

const CENSUS: &str = "census";

/// A [`Pointer`], with the ledgers in which it is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub from: Node,
    pub to: Node,
    pub first_ledger: u32,
    pub last_ledger: Option<u32>,
    /// Whether it comes from an archive, and not from `first_ledger`. An undo of that ledger then leaves it.
    pub is_from_census: bool,
}

impl Link {
    /// The contract and the Wasm, if it says that a contract is followed.
    pub fn found(&self) -> Option<(&[u8; 32], &[u8; 32])> {
        if let (Node::Contract(id), Node::Wasm(hash)) = (&self.from, &self.to) { Some((id, hash)) } else { None }
    }

    pub fn ends(&self) -> String {
        format!("{}/{}", self.from, self.to)
    }

    /// What tells it from the pipeline's other links, and from its spans.
    pub fn key(&self) -> String {
        format!("{}:{}", self.ends(), self.first_ledger)
    }

    /// What is stored of it besides its key and its last ledger.
    pub fn note(&self) -> Option<String> {
        self.is_from_census.then(|| CENSUS.to_owned())
    }

    pub fn is_key(key: &str) -> bool {
        key.contains('/')
    }

    /// From its [`key`](Self::key) and its [`note`](Self::note).
    pub fn parse(key: &str, last_ledger: Option<u32>, note: Option<&str>) -> Result<Self> {
        let link = || {
            let (ends, first_ledger) = key.rsplit_once(':')?;
            let (from, to) = ends.split_once('/')?;
            let (from, to, first_ledger) = (Node::parse(from)?, Node::parse(to)?, first_ledger.parse().ok()?);
            Some(Self { from, to, first_ledger, last_ledger, is_from_census: note == Some(CENSUS) })
        };
        link().with_context(|| format!("{key:?} is no contract with its code"))
    }

    fn hash(&self) -> u64 {
        let text = format!("{}:{}:{}", self.key(), self.last_ledger.unwrap_or(0), self.is_from_census);
        farmhash::fingerprint64(text.as_bytes())
    }
}

/// All of a pipeline's links. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Links {
    /// The sum of their hashes.
    sum: u64,
    all: Arc<BTreeSet<Link>>,
}

impl FromIterator<Link> for Links {
    fn from_iter<I: IntoIterator<Item = Link>>(links: I) -> Self {
        let all = BTreeSet::from_iter(links);
        Self { sum: all.iter().map(Link::hash).fold(0, u64::wrapping_add), all: Arc::new(all) }
    }
}

impl Links {
    pub fn digest(&self) -> String {
        format!("{:016x}", self.sum)
    }

    /// Each contract that is followed in `ledger`, with a Wasm that it is followed for.
    pub fn found_by(&self, ledger: u32) -> impl Iterator<Item = ([u8; 32], [u8; 32])> {
        let known = self.all.iter().filter(move |link| link.first_ledger <= ledger);
        known.filter_map(Link::found).map(|(contract, wasm)| (*contract, *wasm))
    }

    /// The ledgers in which contracts were found.
    pub fn first_ledgers(&self) -> impl Iterator<Item = u32> {
        self.all.iter().filter(|link| link.found().is_some()).map(|link| link.first_ledger)
    }

    /// These links with what `pointers` say in `ledger`. The same pointers a second time change nothing.
    pub fn after(&self, ledger: u32, pointers: &[Pointer], code: &Code, is_from_census: bool) -> Self {
        let mut links = self.clone();
        let is_followed = |to: &Node| if let Node::Wasm(hash) = to { code.contains(hash) } else { true };
        let link = |from, to| Link { from, to, first_ledger: ledger, last_ledger: None, is_from_census };
        let relevant = || pointers.iter().filter(|pointer| is_followed(&pointer.to));
        relevant().for_each(|pointer| links.open(link(pointer.from, pointer.to)));

        let mut by_reference = Vec::new();
        let mut rewritten = HashSet::default();
        for &Pointer { from, to } in relevant() {
            match (from, to) {
                (_, Node::Reference(_)) => by_reference.push((from, to)),
                (Node::Reference(_), _) => drop(rewritten.insert(from)),
                _ => {}
            }
        }
        if !rewritten.is_empty() {
            let followers = links.all.iter().filter(|link| link.last_ledger.is_none() && rewritten.contains(&link.to));
            by_reference.extend(followers.map(|link| (link.from, link.to)));
        }
        for (contract, reference) in by_reference {
            let wasms = Vec::from_iter(links.open_from(reference).map(|link| link.to).filter(is_followed));
            wasms.into_iter().for_each(|wasm| links.open(link(contract, wasm)));
        }

        for (from, to) in HashMap::from_iter(pointers.iter().map(|pointer| (pointer.from, pointer.to))) {
            for ended in Vec::from_iter(links.open_from(from).filter(|link| link.to != to && link.found().is_none())) {
                links.remove(&ended);
                if ended.first_ledger < ledger || ended.is_from_census {
                    links.insert(Link { last_ledger: Some(ledger), ..ended });
                }
            }
        }
        links
    }

    /// These links, and from `ledger` on the contracts that are known to have run a Wasm, whatever they run now.
    pub fn with_found(&self, ledger: u32, found: impl IntoIterator<Item = ([u8; 32], [u8; 32])>) -> Self {
        let mut links = self.clone();
        for (from, to) in found.into_iter().map(|(contract, wasm)| (Node::Contract(contract), Node::Wasm(wasm))) {
            links.open(Link { from, to, first_ledger: ledger, last_ledger: None, is_from_census: true });
        }
        links
    }

    /// As they were before the ledger `next`.
    pub(super) fn before(&self, next: u32) -> Self {
        let kept = self.all.iter().filter(|link| link.first_ledger < next || link.is_from_census);
        let cut = |link: &Link| Link {
            first_ledger: link.first_ledger.min(next),
            last_ledger: link.last_ledger.filter(|&last| last < next),
            ..*link
        };
        kept.map(cut).collect()
    }

    /// What makes these of `earlier`.
    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<SpanChange> {
        if self.sum == earlier.sum {
            return Vec::new();
        }
        let put = Vec::from_iter(self.all.difference(&earlier.all).copied());
        let keys = HashSet::from_iter(put.iter().map(Link::key));
        let deleted = earlier.all.difference(&self.all).filter(|old| !keys.contains(&old.key()));
        put.into_iter().map(SpanChange::Link).chain(deleted.copied().map(SpanChange::Unlink)).collect()
    }

    fn open_from(&self, from: Node) -> impl Iterator<Item = Link> {
        let lowest =
            Link { from, to: Node::Contract([0; 32]), first_ledger: 0, last_ledger: None, is_from_census: false };
        let own = self.all.range(lowest..).take_while(move |link| link.from == from);
        own.filter(|link| link.last_ledger.is_none()).copied()
    }

    fn open(&mut self, link: Link) {
        if self.open_from(link.from).all(|known| known.to != link.to) {
            self.insert(link);
        }
    }

    fn insert(&mut self, link: Link) {
        if Arc::make_mut(&mut self.all).insert(link) {
            self.sum = self.sum.wrapping_add(link.hash());
        }
    }

    fn remove(&mut self, link: &Link) {
        if Arc::make_mut(&mut self.all).remove(link) {
            self.sum = self.sum.wrapping_sub(link.hash());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contracts::code::Reference;

    const LISTED: Node = Node::Wasm([1; 32]);
    const OTHER: Node = Node::Wasm([2; 32]);
    const TAG: Node = Node::Reference(Reference([3; 32]));

    fn contract(number: u8) -> Node {
        Node::Contract([number; 32])
    }

    /// Takes each ledger from 1 on twice, as the engine does one that has brought a contract.
    fn after(ledgers: &[&[(Node, Node)]]) -> Links {
        (1..).zip(ledgers).fold(Links::default(), |links, (ledger, pointers)| {
            let pointers = Vec::from_iter(pointers.iter().map(|&(from, to)| Pointer { from, to }));
            let take = |links: &Links| links.after(ledger, &pointers, &Code::from_iter([[1; 32]]), false);
            let once = take(&links);
            assert_eq!(take(&once), once);
            once
        })
    }

    fn found(links: &Links) -> Vec<(u8, u32)> {
        links.found_by(u32::MAX).map(|(contract, _)| contract[0]).zip(links.first_ledgers()).collect()
    }

    #[test]
    fn a_contract_is_found_when_it_is_created_or_upgraded_and_stays_when_it_upgrades_again() {
        let links = after(&[
            &[(contract(1), LISTED), (contract(2), OTHER), (contract(3), OTHER)],
            &[(contract(2), OTHER), (contract(2), LISTED), (contract(1), LISTED), (contract(1), OTHER)],
        ]);

        assert_eq!(found(&links), [(1, 1), (2, 2)]);
    }

    #[test]
    fn an_owner_brings_in_the_contracts_that_refer_to_its_tag_at_that_time_and_an_undo_takes_each_step_back() {
        let ledgers: [&[_]; 6] = [
            &[(TAG, OTHER), (contract(1), TAG), (contract(2), TAG)],
            &[(contract(2), TAG), (contract(2), OTHER)],
            &[(TAG, OTHER), (TAG, LISTED)],
            &[(contract(3), TAG)],
            &[(TAG, LISTED), (TAG, OTHER)],
            &[(contract(4), TAG)],
        ];
        let links = after(&ledgers);

        assert_eq!(found(&links), [(1, 3), (3, 4)]);
        (0..6).for_each(|kept| assert_eq!(links.before(kept as u32 + 1), after(&ledgers[..kept])));
        let stored = links.all.iter().map(|link| Link::parse(&link.key(), link.last_ledger, link.note().as_deref()));
        assert_eq!(stored.collect::<Result<Links>>().unwrap(), links);
    }
}
