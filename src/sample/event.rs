//! Contract events: any shape, the token events of CAP-67, and the host's diagnostics.

use stellar_xdr::*;

use super::encoding::list;
use super::names::code_and_issuer;
use super::{Holder, PASSPHRASE, asset_contract_on, val};

/// An event of type `CONTRACT`.
pub fn contract(id: &ContractId, topics: impl IntoIterator<Item = ScVal>, data: ScVal) -> ContractEvent {
    new(ContractEventType::Contract, Some(id), topics, data)
}

/// An event of type `SYSTEM`.
pub fn system(id: &ContractId, topics: impl IntoIterator<Item = ScVal>, data: ScVal) -> ContractEvent {
    new(ContractEventType::System, Some(id), topics, data)
}

/// An event of type `DIAGNOSTIC`.
pub fn diagnostic(id: Option<&ContractId>, topics: impl IntoIterator<Item = ScVal>, data: ScVal) -> ContractEvent {
    new(ContractEventType::Diagnostic, id, topics, data)
}

/// The diagnostic that opens a call. A transaction's own call has no `caller`.
pub fn fn_call(caller: Option<&ContractId>, callee: &ContractId, function: &str, args: &[ScVal]) -> ContractEvent {
    let data = match args {
        [] => ScVal::Void,
        [only] => only.clone(),
        _ => val::vec(args.iter().cloned()),
    };
    diagnostic(caller, [val::symbol("fn_call"), val::bytes(callee.0.0), val::symbol(function)], data)
}

/// The diagnostic that closes a call.
pub fn fn_return(callee: &ContractId, function: &str, value: ScVal) -> ContractEvent {
    diagnostic(Some(callee), [val::symbol("fn_return"), val::symbol(function)], value)
}

/// The diagnostic of an error, in the contract that is `running` if any is.
pub fn error(running: Option<&ContractId>, error: ScError, message: &str) -> ContractEvent {
    diagnostic(running, [val::symbol("error"), ScVal::Error(error)], val::string(message))
}

/// The diagnostic that says why an operation's host function failed.
pub fn host_fn_failed(error: ScError) -> ContractEvent {
    diagnostic(None, [val::symbol("host_fn_failed"), ScVal::Error(error)], ScVal::Void)
}

/// Turns a token event's data into the map of `amount` and `to_muxed_id`.
pub fn with_muxed_id(mut event: ContractEvent, id: ScVal) -> ContractEvent {
    let ContractEventBody::V0(body) = &mut event.body;
    let amount = std::mem::replace(&mut body.data, ScVal::Void);
    body.data = val::record([("amount", amount), ("to_muxed_id", id)]);
    event
}

fn new(
    type_: ContractEventType,
    id: Option<&ContractId>,
    topics: impl IntoIterator<Item = ScVal>,
    data: ScVal,
) -> ContractEvent {
    let body = ContractEventBody::V0(ContractEventV0 { topics: list(topics), data });
    ContractEvent { ext: ExtensionPoint::V0, contract_id: id.cloned(), type_, body }
}

/// The emitter of a token's events.
#[derive(Clone, Debug)]
pub struct Token {
    contract: ContractId,
    /// The last topic of an asset contract's events.
    name: Option<ScVal>,
}

impl Token {
    /// A classic asset on the sample network.
    pub fn asset(asset: &Asset) -> Self {
        Self::asset_on(PASSPHRASE, asset)
    }

    /// A classic asset on another network.
    pub fn asset_on(passphrase: &str, asset: &Asset) -> Self {
        Self { contract: asset_contract_on(passphrase, asset), name: Some(asset_name(asset)) }
    }

    /// Any other SEP-41 token.
    pub fn custom(contract: &ContractId) -> Self {
        Self { contract: contract.clone(), name: None }
    }

    pub fn transfer(&self, from: impl Holder, to: impl Holder, amount: impl Into<i128>) -> ContractEvent {
        self.event("transfer", [from.to_address(), to.to_address()], val::amount(amount))
    }

    pub fn mint(&self, to: impl Holder, amount: impl Into<i128>) -> ContractEvent {
        self.event("mint", [to.to_address()], val::amount(amount))
    }

    pub fn burn(&self, from: impl Holder, amount: impl Into<i128>) -> ContractEvent {
        self.event("burn", [from.to_address()], val::amount(amount))
    }

    pub fn clawback(&self, from: impl Holder, amount: impl Into<i128>) -> ContractEvent {
        self.event("clawback", [from.to_address()], val::amount(amount))
    }

    /// Any other shape, such as the `mint` with an admin from before protocol 23.
    pub fn event(&self, name: &str, parties: impl IntoIterator<Item = ScAddress>, data: ScVal) -> ContractEvent {
        let parties = parties.into_iter().map(ScVal::Address);
        contract(&self.contract, [val::symbol(name)].into_iter().chain(parties).chain(self.name.clone()), data)
    }

    /// A charge or, with a negative amount, a refund. It has no topic for the asset.
    pub fn fee(&self, payer: impl Holder, amount: impl Into<i128>) -> ContractEvent {
        contract(&self.contract, [val::symbol("fee"), val::address(payer)], val::amount(amount))
    }
}

/// `native` or `CODE:G…`.
pub(super) fn asset_name(asset: &Asset) -> ScVal {
    match code_and_issuer(asset) {
        None => val::string("native"),
        Some((code, issuer)) => val::string([code, b":", issuer.to_string().as_bytes()].concat()),
    }
}
