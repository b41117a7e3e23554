//! Posts one step's movements to the balances that its entries show, and accounts for any difference.

use anyhow::Result;
use ethnum::{I256, U256};

use super::kind::{Kind, Side};
use super::quantity::Quantity;
use crate::ledger::{Asset, Change, ChangeKind, Ledger, Strkey, TokenEvent};
use crate::tables::entries::holdings::{Token, balance_in, places_in};
use crate::tables::movements::Cause;

/// One line in the books of one holder and token.
pub(super) struct Posting<'p> {
    pub holder: Strkey<'p>,
    pub contract: &'p [u8; 32],
    pub asset: Option<Asset<'p>>,
    pub amount: Quantity,
    pub balance: Option<Quantity>,
    pub kind: Kind,
    /// The movement, unless none was reported.
    pub side: Option<&'p Side<'p>>,
}

/// What one change shows of one balance. An entry that does not exist holds 0.
struct Shown<'a> {
    holder: Strkey<'a>,
    token: Token<'a>,
    before: i128,
    after: i128,
    is_restored: bool,
}

/// A balance while a step's movements are posted to it.
struct Book<'a> {
    holder: Strkey<'a>,
    contract: [u8; 32],
    asset: Option<Asset<'a>>,
    balance: I256,
    closing: i128,
    /// What the step changed it by, less its movements.
    unexplained: I256,
    is_restored: bool,
}

/// The books of one step at a time.
pub(super) struct Books<'l, 'a> {
    ledger: &'l Ledger<'a>,
    lumens: [u8; 32],
    shown: Vec<Shown<'a>>,
    /// In the order of [`order`], since the meta's differs between exporters.
    books: Vec<Book<'a>>,
}

fn order(holder: Strkey, contract: &[u8; 32]) -> impl Ord + use<> {
    // A token can keep balances under a muxed address, or under one of another kind with the same key.
    let kind = (
        matches!(holder.unmuxed(), Strkey::Account(_)),
        matches!(holder, Strkey::Pool(_)),
        matches!(holder, Strkey::Balance(_)),
    );
    // Numbers compare as their bytes do, without a call.
    let numbers = |bytes: &[u8; 32]| U256::from_be_bytes(*bytes);
    (numbers(holder.key()), numbers(contract), kind, holder.muxed_id())
}

impl<'l, 'a> Books<'l, 'a> {
    pub fn new(ledger: &'l Ledger<'a>) -> Self {
        Self { ledger, lumens: ledger.asset_contract(Asset::Native), shown: Vec::new(), books: Vec::new() }
    }

    /// Begins a step that made these changes.
    pub fn open(&mut self, mut changes: impl Iterator<Item = Result<Change<'a>>>) -> Result<()> {
        self.shown.clear();
        changes.try_for_each(|change| change.map(|change| self.note(&change)))
    }

    fn note(&mut self, change: &Change<'a>) {
        let is_restored = change.kind == ChangeKind::Restored;
        for place in places_in(change.entry) {
            let opening = balance_in(if is_restored { change.after } else { change.before }, place);
            let closing = balance_in(change.after, place);
            let before = opening.as_ref().map_or(0, |balance| balance.amount);
            let after = closing.as_ref().map_or(0, |balance| balance.amount);
            if let Some(balance) = closing.as_ref().or(opening.as_ref()) {
                self.shown.push(Shown { holder: balance.holder, token: balance.token, before, after, is_restored });
            }
        }
    }

    /// Ends the step, and hands `write` its postings in order. What no movement explains is credited first and debited
    /// last, so that a balance does not dip below what was held.
    pub fn post<'m>(
        &mut self,
        movements: impl Iterator<Item = (&'m TokenEvent<'m>, Cause)>,
        mut write: impl FnMut(Posting),
    ) {
        let mut movements = movements.peekable();
        if movements.peek().is_none() && self.shown.iter().all(|shown| shown.before == shown.after) {
            return;
        }
        self.sort_books();
        let mut lines = Vec::with_capacity(2 * movements.size_hint().0);
        for (event, cause) in movements {
            for side in Side::both(event, cause).into_iter().flatten() {
                let book = self.find(&side);
                book.into_iter().for_each(|book| self.books[book].unexplained -= side.amount());
                lines.push(Line { side, book, is_repair: false });
            }
        }
        self.find_repairs(&mut lines);

        self.adjust(|unexplained| unexplained > 0, &lines, &mut write);
        for Line { side, book, is_repair } in &lines {
            let own = lines.iter().filter(|line| !line.is_repair).map(|line| &line.side);
            let book = book.map(|book| &mut self.books[book]);
            let asset = side.event.asset.as_ref().map(Asset::from).or(book.as_ref().and_then(|book| book.asset));
            let balance = book.map(|book| {
                book.balance += side.amount();
                Quantity(book.balance)
            });
            write(Posting {
                holder: side.holder,
                contract: &side.event.contract,
                asset,
                amount: Quantity(side.amount()),
                balance,
                kind: if *is_repair { Kind::Adjustment } else { side.kind(own) },
                side: Some(side),
            });
        }
        self.adjust(|unexplained| unexplained < 0, &lines, &mut write);
    }

    /// Makes one book of all changes of a balance, such as its restoration and its update.
    fn sort_books(&mut self) {
        self.books.clear();
        self.books.extend(self.shown.iter().map(|shown| {
            let (contract, asset) = match shown.token {
                Token::Asset(Asset::Native) => (self.lumens, Some(Asset::Native)),
                Token::Asset(asset) => (self.ledger.asset_contract(asset), Some(asset)),
                Token::Contract(id) => (*id, (*id == self.lumens).then_some(Asset::Native)),
            };
            Book {
                holder: shown.holder,
                contract,
                asset,
                balance: shown.before.into(),
                closing: shown.after,
                unexplained: I256::ZERO,
                is_restored: shown.is_restored,
            }
        }));
        self.books.sort_by_key(|book| order(book.holder, &book.contract));
        self.books.dedup_by(|later, first| {
            let is_same = (later.holder, later.contract) == (first.holder, first.contract);
            if is_same {
                first.closing = later.closing;
            }
            is_same
        });
        self.books.iter_mut().for_each(|book| book.unexplained = book.closing - book.balance);
    }

    fn find(&self, side: &Side) -> Option<usize> {
        let wanted = order(side.holder, &side.event.contract);
        self.books.binary_search_by(|book| order(book.holder, &book.contract).cmp(&wanted)).ok()
    }

    /// A restored value has its [repair](TokenEvent::may_be_repair) in it already, so the book opens with the value that
    /// was archived.
    fn find_repairs(&mut self, lines: &mut [Line]) {
        for (index, book) in self.books.iter_mut().enumerate().filter(|(_, book)| book.is_restored) {
            let Some(first) = lines.iter_mut().find(|line| line.book == Some(index)) else { continue };
            first.is_repair =
                first.side.event.may_be_repair() && book.unexplained != 0 && book.unexplained == -first.side.amount();
            if first.is_repair {
                book.balance += std::mem::take(&mut book.unexplained);
            }
        }
    }

    fn adjust(&mut self, is_due: fn(I256) -> bool, lines: &[Line], write: &mut impl FnMut(Posting)) {
        for book in self.books.iter_mut().filter(|book| is_due(book.unexplained)) {
            let mut events = lines.iter().map(|line| line.side.event).filter(|event| event.contract == book.contract);
            book.balance += book.unexplained;
            write(Posting {
                holder: book.holder,
                contract: &book.contract,
                asset: book.asset.or_else(|| events.find_map(|event| event.asset.as_ref().map(Asset::from))),
                amount: Quantity(book.unexplained),
                balance: Some(Quantity(book.balance)),
                kind: Kind::Adjustment,
                side: None,
            });
        }
    }
}

/// A side of a movement, with the place of its book if the step shows one.
struct Line<'m> {
    side: Side<'m>,
    book: Option<usize>,
    is_repair: bool,
}
