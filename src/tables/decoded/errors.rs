//! The names of contracts' error codes.

use stellar_xdr as xdr;

use super::{Decoder, callee};
use crate::contracts::ASSET;
use crate::ledger::{Asset, Call, CallOutcome, Holding, Ledger, Operation};

/// The name of the code that the call at `index` failed with.
///
/// A code passes unchanged through the contracts that do not catch it, and means what the one that raised it says.
pub(in crate::tables) fn error_name<'a>(
    decoder: Option<&Decoder>,
    ledger: &Ledger<'a>,
    operation: &Operation<'_, 'a>,
    calls: &[Call],
    mut index: usize,
) -> Option<String> {
    let code = code_of(&calls[index])?;
    while let Some(inner) = last_call_of(calls, index).filter(|&inner| code_of(&calls[inner]) == Some(code)) {
        index = inner;
    }
    let origin = &calls[index];
    let contract = callee(origin)?;
    let mut groups = decoder.into_iter().flat_map(|decoder| decoder.groups_of(contract));
    groups.find_map(|group| group.spec.error_name(origin.function, code)).or_else(|| {
        is_asset_contract(ledger, operation, contract).then(|| ASSET.error_name(origin.function, code)).flatten()
    })
}

fn code_of(call: &Call) -> Option<u32> {
    match call.outcome {
        CallOutcome::Failed(Some(failure)) => match failure.error {
            xdr::ScError::Contract(code) => Some(*code),
            _ => None,
        },
        CallOutcome::Failed(None) | CallOutcome::Returned(_) => None,
    }
}

/// The last call that the one at `index` made itself.
fn last_call_of(calls: &[Call], index: usize) -> Option<usize> {
    let within = (index + 1..calls.len()).take_while(|&inner| calls[inner].depth > calls[index].depth);
    within.filter(|&inner| calls[inner].parent == Some(index as u32)).last()
}

/// Whether the transaction proves that a contract which ran is an asset's. A ledger does not say what a contract is, but
/// its address can be that of lumens or of a trust line in the footprint, and no Wasm runs that the footprint lacks.
fn is_asset_contract<'a>(ledger: &Ledger<'a>, operation: &Operation<'_, 'a>, contract: &[u8; 32]) -> bool {
    let Some(data) = operation.transaction.envelope.soroban else { return false };
    let footprint = &data.resources.footprint;
    let keys = || footprint.read_only.iter().chain(&footprint.read_write);
    let held = keys().filter_map(|key| match key {
        xdr::LedgerKey::Trustline(line) => Holding::from(&line.asset).asset(),
        _ => None,
    });
    let has_no_wasm = keys().next().is_some() && !keys().any(|key| matches!(key, xdr::LedgerKey::ContractCode(_)));
    has_no_wasm || held.chain([Asset::Native]).any(|asset| ledger.asset_contract(asset) == *contract)
}
