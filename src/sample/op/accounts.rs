//! Operations on accounts, trustlines, claimable balances and sponsorships.

use stellar_xdr::{OperationBody as Body, OperationResultTr as Outcome, *};

use super::Op;
use crate::sample::Party;
use crate::sample::encoding::{list, opaque, text};
use crate::sample::names::pool_parameters;

pub fn create_account(destination: impl Party, starting_balance: i64) -> Op {
    let op = CreateAccountOp { destination: destination.to_account(), starting_balance };
    Op::new(Body::CreateAccount(op), Outcome::CreateAccount(CreateAccountResult::Success))
}

pub fn payment(destination: impl Party, asset: &Asset, amount: i64) -> Op {
    let op = PaymentOp { destination: destination.to_muxed(), asset: asset.clone(), amount };
    Op::new(Body::Payment(op), Outcome::Payment(PaymentResult::Success))
}

/// `balance` is what the source held.
pub fn account_merge(destination: impl Party, balance: i64) -> Op {
    Op::new(Body::AccountMerge(destination.to_muxed()), Outcome::AccountMerge(AccountMergeResult::Success(balance)))
}

pub fn inflation<P: Party>(payouts: impl IntoIterator<Item = (P, i64)>) -> Op {
    let payouts = payouts.into_iter().map(|(to, amount)| InflationPayout { destination: to.to_account(), amount });
    Op::new(Body::Inflation, Outcome::Inflation(InflationResult::Success(list(payouts))))
}

/// `SetOptionsOp::default()` sets nothing, so name only the fields that matter.
pub fn set_options(options: SetOptionsOp) -> Op {
    Op::new(Body::SetOptions(options), Outcome::SetOptions(SetOptionsResult::Success))
}

/// Weight 0 removes the signer.
pub fn set_signer(key: SignerKey, weight: u32) -> Op {
    set_options(SetOptionsOp { signer: Some(Signer { key, weight }), ..Default::default() })
}

pub fn set_data(name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Op {
    manage_data(name.as_ref(), Some(DataValue(opaque(value))))
}

pub fn remove_data(name: impl AsRef<[u8]>) -> Op {
    manage_data(name.as_ref(), None)
}

fn manage_data(name: &[u8], data_value: Option<DataValue>) -> Op {
    let op = ManageDataOp { data_name: String64(text(name)), data_value };
    Op::new(Body::ManageData(op), Outcome::ManageData(ManageDataResult::Success))
}

pub fn bump_sequence(to: i64) -> Op {
    let op = BumpSequenceOp { bump_to: SequenceNumber(to) };
    Op::new(Body::BumpSequence(op), Outcome::BumpSequence(BumpSequenceResult::Success))
}

/// Limit 0 removes the trustline.
pub fn change_trust(asset: &Asset, limit: i64) -> Op {
    let line = match asset.clone() {
        Asset::Native => ChangeTrustAsset::Native,
        Asset::CreditAlphanum4(asset) => ChangeTrustAsset::CreditAlphanum4(asset),
        Asset::CreditAlphanum12(asset) => ChangeTrustAsset::CreditAlphanum12(asset),
    };
    change_line(line, limit)
}

/// [`change_trust`] for the shares of the pool of two assets.
pub fn change_pool_trust(a: &Asset, b: &Asset, limit: i64) -> Op {
    let parameters = LiquidityPoolParameters::LiquidityPoolConstantProduct(pool_parameters(a, b));
    change_line(ChangeTrustAsset::PoolShare(parameters), limit)
}

fn change_line(line: ChangeTrustAsset, limit: i64) -> Op {
    Op::new(Body::ChangeTrust(ChangeTrustOp { line, limit }), Outcome::ChangeTrust(ChangeTrustResult::Success))
}

/// Only the asset's code is used: its issuer is the operation's source.
pub fn allow_trust(trustor: impl Party, asset: &Asset, authorize: u32) -> Op {
    let asset = match asset.clone() {
        Asset::Native => AssetCode::CreditAlphanum4(AssetCode4([0; 4])),
        Asset::CreditAlphanum4(asset) => AssetCode::CreditAlphanum4(asset.asset_code),
        Asset::CreditAlphanum12(asset) => AssetCode::CreditAlphanum12(asset.asset_code),
    };
    let op = AllowTrustOp { trustor: trustor.to_account(), asset, authorize };
    Op::new(Body::AllowTrust(op), Outcome::AllowTrust(AllowTrustResult::Success))
}

pub fn set_trust_line_flags(trustor: impl Party, asset: &Asset, set_flags: u32, clear_flags: u32) -> Op {
    let op = SetTrustLineFlagsOp { trustor: trustor.to_account(), asset: asset.clone(), clear_flags, set_flags };
    Op::new(Body::SetTrustLineFlags(op), Outcome::SetTrustLineFlags(SetTrustLineFlagsResult::Success))
}

pub fn clawback(from: impl Party, asset: &Asset, amount: i64) -> Op {
    let op = ClawbackOp { asset: asset.clone(), from: from.to_muxed(), amount };
    Op::new(Body::Clawback(op), Outcome::Clawback(ClawbackResult::Success))
}

/// `id` is the one that the result reports.
pub fn create_claimable_balance(
    id: &ClaimableBalanceId,
    asset: &Asset,
    amount: i64,
    claimants: impl IntoIterator<Item = Claimant>,
) -> Op {
    let op = CreateClaimableBalanceOp { asset: asset.clone(), amount, claimants: list(claimants) };
    let result = CreateClaimableBalanceResult::Success(id.clone());
    Op::new(Body::CreateClaimableBalance(op), Outcome::CreateClaimableBalance(result))
}

pub fn claim_claimable_balance(id: &ClaimableBalanceId) -> Op {
    let op = ClaimClaimableBalanceOp { balance_id: id.clone() };
    Op::new(Body::ClaimClaimableBalance(op), Outcome::ClaimClaimableBalance(ClaimClaimableBalanceResult::Success))
}

pub fn clawback_claimable_balance(id: &ClaimableBalanceId) -> Op {
    let op = ClawbackClaimableBalanceOp { balance_id: id.clone() };
    let result = ClawbackClaimableBalanceResult::Success;
    Op::new(Body::ClawbackClaimableBalance(op), Outcome::ClawbackClaimableBalance(result))
}

pub fn begin_sponsoring(sponsored: impl Party) -> Op {
    let op = BeginSponsoringFutureReservesOp { sponsored_id: sponsored.to_account() };
    let result = BeginSponsoringFutureReservesResult::Success;
    Op::new(Body::BeginSponsoringFutureReserves(op), Outcome::BeginSponsoringFutureReserves(result))
}

pub fn end_sponsoring() -> Op {
    let result = EndSponsoringFutureReservesResult::Success;
    Op::new(Body::EndSponsoringFutureReserves, Outcome::EndSponsoringFutureReserves(result))
}

pub fn revoke_sponsorship(key: LedgerKey) -> Op {
    revoke(RevokeSponsorshipOp::LedgerEntry(key))
}

pub fn revoke_signer_sponsorship(owner: impl Party, signer_key: SignerKey) -> Op {
    revoke(RevokeSponsorshipOp::Signer(RevokeSponsorshipOpSigner { account_id: owner.to_account(), signer_key }))
}

fn revoke(op: RevokeSponsorshipOp) -> Op {
    Op::new(Body::RevokeSponsorship(op), Outcome::RevokeSponsorship(RevokeSponsorshipResult::Success))
}
