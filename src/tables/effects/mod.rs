//! The `effects` table. One file for each family of operations adds that family's effects.

mod accounts;
mod balances;
mod contracts;
mod kind;
mod payments;
mod pools;
mod sponsorship;
mod tokens;
mod trades;
mod trust;

use anyhow::{Context, Result};
use stellar_xdr::OperationBody as Body;

use super::{Numbered, Out, Profile, Table};
use crate::ledger::{Ledger, Needs, Operation, Strkey, Toid};
use crate::schema::{Hex, Json, JsonObject, JsonWriter, Time, table};
pub(super) use kind::Effect;
pub use tokens::EffectTokens;

table! {
    /// What each successful operation did, one row for each party and consequence. Fees have no rows. There is no
    /// `offer_created`, `offer_updated` or `offer_removed`, which stellar-etl writes for every trade, true or not.
    pub table Effects("effects", History);

    /// `id`
    key = |row| row.id;

    pub struct EffectRow<'a> {
        /// The account that it is about.
        address: Strkey<'a>,
        /// That account's `M…` address. No value if it was not given as muxed.
        address_muxed: Option<Strkey<'a>>,
        /// The id of the operation.
        operation_id: Toid,
        /// What happened, as an object whose keys depend on the type. Amounts in it are strings.
        details: Json<'a>,
        /// The number of its type, as Horizon has it.
        type_code: i32 => named("type"),
        /// The name of its type, such as `account_credited`.
        type_string: &'a str,
        /// When the ledger closed.
        closed_at: Time,
        /// The ledger's number.
        ledger_sequence: u32,
        /// Its place among the operation's effects, from 0. It has gaps where stellar-etl has a false row.
        index: u32,
        /// `<operation_id>-<index>`
        id: Numbered,
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]> => stream_only(),
        ..tokens: EffectTokens<'a>,
    }
}

impl Table for Effects {
    const PROFILE: Profile = Profile { needs: Needs { changes: true, ..Needs::TRANSACTIONS }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut json = JsonWriter::default();
        out.each_transaction(ledger, |out, transaction| {
            transaction.operations().filter(|_| transaction.successful).try_for_each(|operation| {
                let recorder = Recorder { ledger, operation, source: operation.source, index: 0, json: &mut json, out };
                recorder.record().with_context(|| format!("operation {}", operation.index + 1))
            })
        })
    }
}

/// Writes the effects of one operation.
struct Recorder<'r, 'o, 'a> {
    ledger: &'r Ledger<'a>,
    operation: Operation<'r, 'a>,
    source: Strkey<'a>,
    index: u32,
    json: &'r mut JsonWriter,
    out: &'r mut Out<'o, Effects>,
}

impl Recorder<'_, '_, '_> {
    fn record(mut self) -> Result<()> {
        match self.operation.body {
            Body::CreateAccount(op) => self.create_account(op),
            Body::Payment(op) => self.payment(op),
            Body::PathPaymentStrictReceive(op) => self.strict_receive(op)?,
            Body::PathPaymentStrictSend(op) => self.strict_send(op)?,
            Body::AccountMerge(destination) => self.merge(destination)?,
            Body::Inflation => self.inflation()?,
            Body::Clawback(op) => self.clawback(op),
            Body::ManageSellOffer(_) | Body::ManageBuyOffer(_) | Body::CreatePassiveSellOffer(_) => self.trades()?,
            Body::SetOptions(op) => self.set_options(op)?,
            Body::ManageData(op) => self.manage_data(op)?,
            Body::BumpSequence(_) => self.bump_sequence()?,
            Body::ChangeTrust(op) => self.change_trust(op)?,
            Body::AllowTrust(op) => self.allow_trust(op)?,
            Body::SetTrustLineFlags(op) => self.set_trust_line_flags(op)?,
            Body::CreateClaimableBalance(op) => self.create_balance(op)?,
            Body::ClaimClaimableBalance(op) => self.claim_balance(op)?,
            Body::ClawbackClaimableBalance(op) => self.claw_back_balance(op)?,
            Body::BeginSponsoringFutureReserves(_) | Body::EndSponsoringFutureReserves | Body::RevokeSponsorship(_) => {
            }
            Body::LiquidityPoolDeposit(op) => self.deposit(op)?,
            Body::LiquidityPoolWithdraw(op) => self.withdraw(op)?,
            Body::InvokeHostFunction(_) => self.asset_contract_events(),
            Body::ExtendFootprintTtl(op) => self.lifetimes(Effect::ExtendFootprintTtl, Some(op.extend_to))?,
            Body::RestoreFootprint(_) => self.lifetimes(Effect::RestoreFootprint, None)?,
        }
        self.sponsorships()?;
        self.pools_created_and_removed()?;
        self.further_revocations()?;
        self.entries_created_by_calls()
    }

    fn add(&mut self, effect: Effect, party: Strkey, details: impl FnOnce(&mut JsonObject)) {
        self.add_about(EffectTokens::default(), effect, party, details);
    }

    /// Adds an effect that names assets.
    fn add_about(
        &mut self,
        tokens: EffectTokens,
        effect: Effect,
        party: Strkey,
        details: impl FnOnce(&mut JsonObject),
    ) {
        self.json.build(|json| json.object(details));
        self.push(tokens, effect, party);
    }

    /// Pushes a row with the details that were built last. It is apart from `add` so that it is compiled only once.
    fn push(&mut self, tokens: EffectTokens, effect: Effect, party: Strkey) {
        self.out.push(&EffectRow {
            address: party.unmuxed(),
            address_muxed: party.if_muxed(),
            operation_id: self.operation.id,
            details: Json(&self.json.out),
            type_code: effect as i32,
            type_string: effect.name(),
            closed_at: self.ledger.closed_at(),
            ledger_sequence: self.ledger.position.sequence,
            index: self.index,
            id: Numbered(self.operation.id, self.index),
            transaction_hash: Hex(self.operation.transaction.hash),
            tokens,
        });
        self.index += 1;
    }
}
