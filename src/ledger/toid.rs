/// A total order id: the ledger in the upper 32 bits, then 20 for the transaction and 12 for the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Toid(pub i64);

impl Toid {
    /// The id of a ledger.
    pub fn ledger(sequence: u32) -> Self {
        Self((u64::from(sequence) << 32).cast_signed())
    }

    /// The id of this ledger's transaction at `index`, counted from 0.
    pub fn transaction(self, index: usize) -> Self {
        Self(self.0 | (index as i64 + 1) << 12)
    }

    /// The id of this transaction's operation at `index`, counted from 0.
    pub fn operation(self, index: usize) -> Self {
        Self(self.0 | (index as i64 + 1))
    }

    /// The id that stands in for an offer which this operation never left on the book.
    pub fn synthetic_offer(self) -> i64 {
        self.0.wrapping_add(1 << 62)
    }
}
