//! The events that stellar-core would emit for an operation (CAP-67), worked out from its body, result and changes.

use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::OperationBody as Body;

use crate::ledger::TokenAction::{self, Burn, Clawback, Mint, Transfer};
use crate::ledger::{Asset, Ledger, Memo, Operation, Strkey, TokenEvent};

/// From this protocol on, asset contracts themselves tell a mint or a burn from a transfer.
const ISSUER_AWARE_CONTRACTS: u32 = 23;

/// Appends the movements of a successful operation.
pub(super) fn operation<'a>(
    ledger: &Ledger<'a>,
    operation: &Operation<'_, 'a>,
    events: &mut Vec<TokenEvent<'a>>,
) -> Result<()> {
    let mut out = Movements { ledger, operation, events };
    let source = operation.source;
    match operation.body {
        Body::CreateAccount(op) => {
            out.deliver(source, (&op.destination).into(), Asset::Native, op.starting_balance.into());
        }
        Body::Payment(op) => out.deliver(source, (&op.destination).into(), (&op.asset).into(), op.amount.into()),
        Body::PathPaymentStrictReceive(op) => {
            out.trades();
            out.deliver(source, (&op.destination).into(), (&op.dest_asset).into(), op.dest_amount.into());
        }
        Body::PathPaymentStrictSend(op) => {
            out.trades();
            out.deliver(source, (&op.destination).into(), (&op.dest_asset).into(), operation.amount_delivered()?);
        }
        Body::ManageSellOffer(_) | Body::ManageBuyOffer(_) | Body::CreatePassiveSellOffer(_) => out.trades(),
        Body::AccountMerge(into) => out.deliver(source, into.into(), Asset::Native, operation.amount_merged()?.into()),
        Body::Inflation => {
            for payout in operation.payouts()? {
                out.push(Mint, None, Some((&payout.destination).into()), Asset::Native, payout.amount.into());
            }
        }
        Body::CreateClaimableBalance(op) => {
            out.send(source, operation.new_balance_id()?.into(), (&op.asset).into(), op.amount.into());
        }
        Body::ClaimClaimableBalance(op) => {
            let balance = operation.changed_balance(&op.balance_id)?;
            out.deliver((&op.balance_id).into(), source, (&balance.asset).into(), balance.amount.into());
        }
        Body::Clawback(op) => out.push(Clawback, Some((&op.from).into()), None, (&op.asset).into(), op.amount.into()),
        Body::ClawbackClaimableBalance(op) => {
            let balance = operation.changed_balance(&op.balance_id)?;
            out.push(Clawback, Some((&op.balance_id).into()), None, (&balance.asset).into(), balance.amount.into());
        }
        Body::LiquidityPoolDeposit(op) => {
            let pool = operation.pool_change(&op.liquidity_pool_id.0.0)?;
            pool.inflows().into_iter().for_each(|(asset, rise)| out.send(source, Strkey::Pool(pool.id), asset, rise));
        }
        Body::LiquidityPoolWithdraw(op) => {
            let pool = operation.pool_change(&op.liquidity_pool_id.0.0)?;
            pool.outflows()
                .into_iter()
                .for_each(|(asset, fall)| out.deliver(Strkey::Pool(pool.id), source, asset, fall));
        }
        Body::AllowTrust(xdr::AllowTrustOp { trustor, .. })
        | Body::SetTrustLineFlags(xdr::SetTrustLineFlagsOp { trustor, .. }) => out.revocation(trustor.into())?,
        Body::InvokeHostFunction(_) | Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => out.contract_events(),
        Body::SetOptions(_)
        | Body::ChangeTrust(_)
        | Body::ManageData(_)
        | Body::BumpSequence(_)
        | Body::BeginSponsoringFutureReserves(_)
        | Body::EndSponsoringFutureReserves
        | Body::RevokeSponsorship(_) => {}
    }
    Ok(())
}

/// A movement of a classic asset. Its parties lose their muxed ids.
pub(super) fn classic<'a>(
    ledger: &Ledger<'a>,
    action: TokenAction,
    from: Option<Strkey<'a>>,
    to: Option<Strkey<'a>>,
    asset: Asset<'a>,
    amount: i128,
) -> TokenEvent<'a> {
    let from = from.map(Strkey::unmuxed);
    let to = to.map(Strkey::unmuxed);
    let contract = ledger.asset_contract(asset);
    TokenEvent { action, from, to, amount, to_memo: None, contract, asset: Some(asset.to_xdr()) }
}

/// Turns a transfer from an asset's issuer into a mint, and one to its issuer into a burn.
fn with_issuer_rule(event: TokenEvent) -> TokenEvent {
    let issuer = event.asset.as_ref().and_then(|asset| Asset::from(asset).issuer());
    match (event.action, event.from == issuer, event.to == issuer) {
        (Transfer, true, false) => TokenEvent { action: Mint, from: None, ..event },
        (Transfer, false, true) => TokenEvent { action: Burn, to: None, to_memo: None, ..event },
        _ => event,
    }
}

struct Movements<'m, 'a> {
    ledger: &'m Ledger<'a>,
    operation: &'m Operation<'m, 'a>,
    events: &'m mut Vec<TokenEvent<'a>>,
}

impl<'a> Movements<'_, 'a> {
    fn push(
        &mut self,
        action: TokenAction,
        from: Option<Strkey<'a>>,
        to: Option<Strkey<'a>>,
        asset: Asset<'a>,
        amount: i128,
    ) {
        self.events.push(with_issuer_rule(classic(self.ledger, action, from, to, asset, amount)));
    }

    fn send(&mut self, from: Strkey<'a>, to: Strkey<'a>, asset: Asset<'a>, amount: i128) {
        self.push(Transfer, Some(from), Some(to), asset, amount);
    }

    /// Like [`send`](Self::send), for what is meant for the receiver's muxed id, or else for the transaction's memo.
    fn deliver(&mut self, from: Strkey<'a>, to: Strkey<'a>, asset: Asset<'a>, amount: i128) {
        let to_memo = to.muxed_id().map(Memo::Id).or(Memo::of(self.operation.transaction.envelope.memo));
        let event = classic(self.ledger, Transfer, Some(from), Some(to), asset, amount);
        self.events.push(with_issuer_rule(TokenEvent { to_memo, ..event }));
    }

    fn trades(&mut self) {
        let taker = self.operation.source;
        for claim in self.operation.claims() {
            let maker = claim.maker.address();
            self.send(taker, maker, claim.asset_bought, claim.amount_bought.into());
            self.send(maker, taker, claim.asset_sold, claim.amount_sold.into());
        }
    }

    /// Pool shares that lose their authorisation are redeemed into claimable balances, or burnt for their issuer.
    fn revocation(&mut self, trustor: Strkey) -> Result<()> {
        for pool in self.operation.pool_changes()? {
            for (asset, amount) in pool.outflows().into_iter().filter(|&(_, amount)| amount != 0) {
                if asset.issuer() == Some(trustor) {
                    self.push(Burn, Some(Strkey::Pool(pool.id)), None, asset, amount);
                } else {
                    let balance = self.operation.changed_balance(&self.operation.revoked_balance_id(pool.id, asset))?;
                    self.send(Strkey::Pool(pool.id), (&balance.balance_id).into(), asset, amount);
                }
            }
        }
        Ok(())
    }

    fn contract_events(&mut self) {
        let older = self.ledger.applied_protocol() < ISSUER_AWARE_CONTRACTS;
        let events = self.ledger.token_events(self.operation);
        self.events.extend(events.map(|event| if older { with_issuer_rule(event) } else { event }));
    }
}
