//! The `operations` table. The keys of `details` are written by one file for each family of operations.

mod accounts;
mod balances;
mod contracts;
mod offers;
mod payments;
mod pools;
mod sponsorship;
mod tokens;
mod trust;

use anyhow::{Context, Result};
use stellar_xdr as xdr;
use stellar_xdr::{OperationBody as Body, OperationResultTr as Outcome};

use super::nested::{account_keys, asset_keys};
use super::{EnumName, Out, Profile, Table};
use crate::ledger::{Asset, Ledger, Needs, Operation, Strkey, Toid};
use crate::schema::{Digits, Form, Hex, Json, JsonObject, JsonWriter, Lossy, Text, Time, table};
pub use tokens::OperationTokens;

table! {
    /// One row for each operation, also those of failed transactions.
    pub table Operations("operations", History);

    /// `id`
    key = |row| Digits(row.id.0);

    pub struct OperationRow<'a> {
        /// The account that it acts for: its own source, or else the transaction's.
        source_account: Strkey<'a>,
        /// That account's `M…` address. No value if it is not muxed.
        source_account_muxed: Option<Strkey<'a>> => or_absent(),
        /// The number of its XDR `OperationType`.
        type_code: i32 => named("type"),
        /// The name of that type, such as `path_payment_strict_send`.
        type_string: &'a str,
        /// What was asked for, as an object whose keys depend on the type.
        details: Json<'a> => twin("details_json"),
        /// The id of its transaction.
        transaction_id: Toid,
        /// Its total order id: the transaction's, plus its place in the transaction (from 1).
        id: Toid,
        /// When the ledger closed.
        closed_at: Time,
        /// Whether it could be tried: `OperationResultCodeOpInner` if so. No value if the transaction failed before
        /// its operations.
        operation_result_code: Option<EnumName> => or_filler(),
        /// How it went, such as `PaymentResultCodePaymentNoTrust`. It can be a success in a transaction that failed,
        /// and then had no effect. No value if it was not tried.
        operation_trace_code: Option<TraceCode> => or_filler(),
        /// The ledger's number.
        ledger_sequence: u32,
        /// Whether its transaction took effect.
        successful: bool => stream_only(),
        /// Its transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]> => stream_only(),
        /// The contract that it calls or creates, or the first whose data it extends or restores. No value otherwise.
        contract_id: Option<Strkey<'a>> => stream_only(),
        /// The function that it calls. No value if it calls no contract.
        function_name: Option<Lossy<'a>> => stream_only(),
        ..tokens: OperationTokens<'a>,
    }
}

impl Table for Operations {
    const PROFILE: Profile = Profile { needs: Needs { changes: true, ..Needs::TRANSACTIONS }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut json = JsonWriter::default();
        for operation in out.transactions(ledger)?.flat_map(|transaction| transaction.operations()) {
            out.attempt(|out| push(ledger, operation, &mut json, out).with_context(|| operation.describe()))?;
        }
        Ok(())
    }
}

fn push<'a>(
    ledger: &Ledger<'a>,
    operation: Operation<'_, 'a>,
    json: &mut JsonWriter,
    out: &mut Out<Operations>,
) -> Result<()> {
    let contract = contracts::subject(&operation, ledger.network);
    let contract_id = contract.as_ref().map(Strkey::from);
    let (details, written) =
        json.build(|json| json.object(|object| Details { ledger, operation, object }.write(contract_id)));
    written?;
    out.push(&OperationRow {
        source_account: operation.source.unmuxed(),
        source_account_muxed: operation.source.if_muxed(),
        type_code: operation.body.discriminant() as i32,
        type_string: operation.type_name(),
        details,
        transaction_id: operation.transaction.id,
        id: operation.id,
        closed_at: ledger.closed_at(),
        operation_result_code: operation.result().map(|result| EnumName("OperationResultCode", result.name())),
        operation_trace_code: operation.outcome().map(TraceCode::from),
        ledger_sequence: ledger.position.sequence,
        successful: operation.transaction.successful,
        transaction_hash: Hex(operation.transaction.hash),
        contract_id,
        function_name: contracts::function_name(&operation).map(Lossy),
        tokens: if out.form() == Form::Stream { OperationTokens::of(&operation)? } else { OperationTokens::default() },
    });
    Ok(())
}

/// The `details` of one operation, while they are written.
struct Details<'d, 'w, 'a> {
    ledger: &'d Ledger<'a>,
    operation: Operation<'d, 'a>,
    object: &'d mut JsonObject<'w>,
}

impl<'a> Details<'_, '_, 'a> {
    fn write(mut self, contract: Option<Strkey>) -> Result<()> {
        match self.operation.body {
            Body::CreateAccount(op) => self.create_account(op),
            Body::Payment(op) => self.payment(op),
            Body::PathPaymentStrictReceive(op) => self.strict_receive(op)?,
            Body::PathPaymentStrictSend(op) => self.strict_send(op)?,
            Body::AccountMerge(destination) => self.merge(destination),
            Body::Clawback(op) => self.clawback(op),
            Body::Inflation => {}
            Body::ManageSellOffer(op) => self.offer(Some(op.offer_id), op.amount, &op.price, &op.selling, &op.buying),
            Body::ManageBuyOffer(op) => {
                self.offer(Some(op.offer_id), op.buy_amount, &op.price, &op.selling, &op.buying)
            }
            Body::CreatePassiveSellOffer(op) => self.offer(None, op.amount, &op.price, &op.selling, &op.buying),
            Body::SetOptions(op) => self.set_options(op),
            Body::ManageData(op) => self.manage_data(op),
            Body::BumpSequence(op) => self.object.field("bump_to", Digits(op.bump_to.0)),
            Body::ChangeTrust(op) => self.change_trust(op),
            Body::AllowTrust(op) => self.allow_trust(op),
            Body::SetTrustLineFlags(op) => self.set_trust_line_flags(op),
            Body::CreateClaimableBalance(op) => self.create_balance(op),
            Body::ClaimClaimableBalance(op) => self.claim_balance(op),
            Body::ClawbackClaimableBalance(op) => self.balance_id("", &op.balance_id),
            Body::BeginSponsoringFutureReserves(op) => {
                self.object.field("sponsored_id", Strkey::from(&op.sponsored_id))
            }
            Body::EndSponsoringFutureReserves => self.end_sponsoring(),
            Body::RevokeSponsorship(op) => self.revoke_sponsorship(op),
            Body::LiquidityPoolDeposit(op) => self.deposit(op)?,
            Body::LiquidityPoolWithdraw(op) => self.withdraw(op)?,
            Body::InvokeHostFunction(op) => self.host_function(&op.host_function, contract),
            Body::ExtendFootprintTtl(op) => self.footprint_operation(Some(op.extend_to), contract),
            Body::RestoreFootprint(_) => self.footprint_operation(None, contract),
        }
        self.sponsor()
    }

    fn source(&mut self, key: &str) {
        account_keys(self.object, key, self.operation.source);
    }

    fn asset(&mut self, prefix: &str, asset: impl Into<Asset<'a>>) {
        let asset = asset.into();
        asset_keys(self.object, prefix, asset);
        self.object.field((prefix, "asset_id"), asset.id());
    }

    /// Adds the numbers and the names of the bits in `mask`, if it has any. `names` starts at bit 1.
    fn flags(&mut self, key: &str, mask: u32, names: &[&str]) {
        let bits = || (0..).map(|shift| 1 << shift).zip(names).filter(|(bit, _)| mask & bit != 0);
        if mask != 0 {
            self.object.array(key, |list| bits().for_each(|(bit, _): (u32, _)| list.item(bit)));
            self.object.array((key, "_s"), |list| bits().for_each(|(_, name)| list.item(name)));
        }
    }
}

/// The code of an operation's own result, as stellar-etl spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceCode {
    /// The operation type whose list of codes it is from, such as `Payment`.
    pub list: &'static str,
    /// The code, such as `NoTrust`.
    pub code: &'static str,
}

impl Text for TraceCode {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        (self.list, "ResultCode", self.list, self.code).write_text(out);
    }
}

impl From<&Outcome> for TraceCode {
    fn from(outcome: &xdr::OperationResultTr) -> Self {
        let code = match outcome {
            Outcome::CreatePassiveSellOffer(result) => return Self { list: "ManageSellOffer", code: result.name() },
            Outcome::CreateAccount(result) => result.name(),
            Outcome::Payment(result) => result.name(),
            Outcome::PathPaymentStrictReceive(result) => result.name(),
            Outcome::ManageSellOffer(result) => result.name(),
            Outcome::SetOptions(result) => result.name(),
            Outcome::ChangeTrust(result) => result.name(),
            Outcome::AllowTrust(result) => result.name(),
            Outcome::AccountMerge(result) => result.name(),
            Outcome::Inflation(result) => result.name(),
            Outcome::ManageData(result) => result.name(),
            Outcome::BumpSequence(result) => result.name(),
            Outcome::ManageBuyOffer(result) => result.name(),
            Outcome::PathPaymentStrictSend(result) => result.name(),
            Outcome::CreateClaimableBalance(result) => result.name(),
            Outcome::ClaimClaimableBalance(result) => result.name(),
            Outcome::BeginSponsoringFutureReserves(result) => result.name(),
            Outcome::EndSponsoringFutureReserves(result) => result.name(),
            Outcome::RevokeSponsorship(result) => result.name(),
            Outcome::Clawback(result) => result.name(),
            Outcome::ClawbackClaimableBalance(result) => result.name(),
            Outcome::SetTrustLineFlags(result) => result.name(),
            Outcome::LiquidityPoolDeposit(result) => result.name(),
            Outcome::LiquidityPoolWithdraw(result) => result.name(),
            Outcome::InvokeHostFunction(result) => result.name(),
            Outcome::ExtendFootprintTtl(result) => result.name(),
            Outcome::RestoreFootprint(result) => result.name(),
        };
        Self { list: outcome.name(), code }
    }
}
