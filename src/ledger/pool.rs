//! What an operation did to liquidity pools and claimable balances.

use anyhow::{Context, Result};
use stellar_xdr as xdr;
use stellar_xdr::LiquidityPoolEntryConstantProduct as Pool;

use super::{Asset, Change, ChangeKind, Operation, Strkey, account_id, entry, hash_xdr};

/// One operation's change of one pool. Where the pool does not exist, its reserves and shares count as 0.
#[derive(Clone, Copy, Debug)]
pub struct PoolChange<'a> {
    /// The pool's id.
    pub id: &'a [u8; 32],
    /// The pool after the operation, or before it if it was removed.
    pub pool: &'a Pool,
    /// The pool before the operation, if it existed.
    pub before: Option<&'a Pool>,
    /// The pool after the operation, if it still exists.
    pub after: Option<&'a Pool>,
}

impl<'a> PoolChange<'a> {
    /// Reads a change, if it is a pool's.
    pub fn of(change: &Change<'a>) -> Option<Self> {
        let (id, pool) = entry::pool(change.entry)?;
        let state = |image: Option<&'a xdr::LedgerEntry>| Some(entry::pool(image?)?.1);
        Some(Self { id, pool, before: state(change.before), after: state(change.after) })
    }

    /// Assets A and B, each with the rise of its reserve.
    pub fn inflows(&self) -> [(Asset<'a>, i128); 2] {
        let params = &self.pool.params;
        [
            ((&params.asset_a).into(), self.rise(|pool| pool.reserve_a)),
            ((&params.asset_b).into(), self.rise(|pool| pool.reserve_b)),
        ]
    }

    /// Assets A and B, each with the fall of its reserve.
    pub fn outflows(&self) -> [(Asset<'a>, i128); 2] {
        self.inflows().map(|(asset, rise)| (asset, -rise))
    }

    /// The rise of the pool's shares.
    pub fn shares_issued(&self) -> i128 {
        self.rise(|pool| pool.total_pool_shares)
    }

    fn rise(&self, of: impl Fn(&Pool) -> i64) -> i128 {
        i128::from(self.after.map_or(0, &of)) - i128::from(self.before.map_or(0, &of))
    }
}

impl<'a> Operation<'_, 'a> {
    /// Its changes of pools, by pool id.
    pub fn pool_changes(&self) -> Result<Vec<PoolChange<'a>>> {
        Ok(self.changes_of(xdr::LedgerEntryType::LiquidityPool)?.iter().filter_map(PoolChange::of).collect())
    }

    /// Its change of a pool that it must have changed.
    pub fn pool_change(&self, id: &[u8; 32]) -> Result<PoolChange<'a>> {
        self.find_change(|change| PoolChange::of(change).filter(|pool| pool.id == id))?
            .with_context(|| format!("its meta has no change of pool {}", Strkey::Pool(id)))
    }

    /// The claimable balances that it created, by id.
    pub fn created_balances(&self) -> Result<Vec<&'a xdr::ClaimableBalanceEntry>> {
        let changes = self.changes_of(xdr::LedgerEntryType::ClaimableBalance)?;
        let created = changes.iter().filter(|change| change.kind == ChangeKind::Created);
        Ok(created.filter_map(|change| entry::claimable_balance(change.entry)).collect())
    }

    /// The id of the claimable balance that gets `asset` from `pool`, if it revokes that pool's shares.
    pub(crate) fn revoked_balance_id(&self, pool: &[u8; 32], asset: Asset) -> xdr::ClaimableBalanceId {
        let envelope = &self.transaction.envelope;
        let preimage = xdr::HashIdPreimage::PoolRevokeOpId(xdr::HashIdPreimageRevokeId {
            source_account: account_id(envelope.source.key()),
            seq_num: envelope.sequence.into(),
            op_num: self.index as u32,
            liquidity_pool_id: xdr::PoolId(xdr::Hash(*pool)),
            asset: asset.to_xdr(),
        });
        xdr::ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash_xdr(&preimage).into())
    }

    /// A claimable balance that it must have created or removed.
    pub fn changed_balance(&self, id: &xdr::ClaimableBalanceId) -> Result<&'a xdr::ClaimableBalanceEntry> {
        self.find_change(|change| entry::claimable_balance(change.entry).filter(|found| found.balance_id == *id))?
            .with_context(|| format!("its meta has no change of claimable balance {}", Strkey::from(id)))
    }
}
