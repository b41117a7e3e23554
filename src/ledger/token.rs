//! The events by which tokens report a movement of value (SEP-41 and CAP-67).

use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::{Ledger, Memo, Operation, Strkey, asset};

/// How value moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenAction {
    /// From one holder to another.
    Transfer,
    /// From nowhere to a holder.
    Mint,
    /// From a holder to nowhere.
    Burn,
    /// From a holder to nowhere, by the issuer's will.
    Clawback,
    /// From a transaction's payer to the network, or back if the amount is negative.
    Fee,
}

impl TokenAction {
    /// The first topic of such an event.
    pub fn name(self) -> &'static str {
        match self {
            Self::Transfer => "transfer",
            Self::Mint => "mint",
            Self::Burn => "burn",
            Self::Clawback => "clawback",
            Self::Fee => "fee",
        }
    }
}

/// One movement of value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenEvent<'a> {
    /// How it moved.
    pub action: TokenAction,
    /// Who lost it.
    pub from: Option<Strkey<'a>>,
    /// Who gained it.
    pub to: Option<Strkey<'a>>,
    /// How much, unscaled.
    pub amount: i128,
    /// The receiver's muxed id, or the memo that stands in for it.
    pub to_memo: Option<Memo<'a>>,
    /// The token's contract.
    pub contract: [u8; 32],
    /// The classic asset that the contract stands for. A custom token has none, whatever it claims.
    pub asset: Option<xdr::Asset>,
}

impl<'a> TokenEvent<'a> {
    /// The receiver's muxed id, from the event's data or else from its topic.
    pub fn to_muxed_id(&self) -> Option<u64> {
        self.to_memo.and_then(Memo::id).or_else(|| self.to?.muxed_id())
    }

    /// Whether it has the form in which stellar-core reports that a balance came back from the archive with another
    /// value than it left with (CAP-76). Such a report comes ahead of the balance's other movements.
    pub(crate) fn may_be_repair(&self) -> bool {
        self.asset.is_some() && matches!(self.action, TokenAction::Mint | TokenAction::Burn)
    }

    /// The receiver, with that id if it is an account or a contract.
    pub fn muxed_receiver(&self) -> Option<Strkey<'a>> {
        let to = self.to?;
        Some(match (to.unmuxed(), self.to_muxed_id()) {
            (Strkey::Account(key), Some(id)) => Strkey::Muxed(key, id),
            (Strkey::Contract(contract), Some(id)) => Strkey::MuxedContract(contract, id),
            _ => to,
        })
    }
}

impl<'a> Ledger<'a> {
    /// The movements that an operation's events report, in order.
    pub fn token_events(&self, operation: &Operation<'_, 'a>) -> impl Iterator<Item = TokenEvent<'a>> {
        operation.events().iter().filter_map(|event| self.token_event(event))
    }

    /// The asset of each event that an asset's own contract emitted in a Soroban operation.
    pub(crate) fn assets_of_calls(&self) -> impl Iterator<Item = xdr::Asset> {
        self.meta.call_events().filter_map(|event| {
            let xdr::ContractEventBody::V0(body) = &event.body;
            let ScVal::String(name) = body.topics.last()? else { return None };
            asset::of_contract(&event.contract_id.as_ref()?.0.0, name, self.network)
        })
    }

    /// Reads an operation's event, in the shape of CAP-67 or the one before, if it reports a movement.
    pub(crate) fn token_event(&self, event: &'a xdr::ContractEvent) -> Option<TokenEvent<'a>> {
        use ScVal::Address;
        use TokenAction::{Burn, Clawback, Mint, Transfer};
        let xdr::ContractEventBody::V0(body) = &event.body;
        let contract = &event.contract_id.as_ref().filter(|_| event.type_ == xdr::ContractEventType::Contract)?.0.0;
        let (action, from, to, rest) = match (event_name(event)?, body.topics.get(1..)?) {
            (b"transfer", [Address(from), Address(to), rest @ ..]) => (Transfer, Some(from), Some(to), rest),
            // The older shape names the token's admin first.
            (b"mint", [Address(_), Address(to), rest @ ..] | [Address(to), rest @ ..]) => (Mint, None, Some(to), rest),
            (b"clawback", [Address(_), Address(from), rest @ ..] | [Address(from), rest @ ..]) => {
                (Clawback, Some(from), None, rest)
            }
            (b"burn", [Address(from), rest @ ..]) => (Burn, Some(from), None, rest),
            _ => return None,
        };
        let (amount, to_memo) = amount_and_memo(&body.data)?;
        let asset =
            if let [ScVal::String(name)] = rest { asset::of_contract(contract, name, self.network) } else { None };
        let from = from.map(Strkey::from);
        let to = to.map(Strkey::from);
        Some(TokenEvent { action, from, to, amount, to_memo, contract: *contract, asset })
    }
}

/// An event's first topic, if it is a symbol.
pub fn event_name(event: &xdr::ContractEvent) -> Option<&[u8]> {
    let xdr::ContractEventBody::V0(body) = &event.body;
    symbol(body.topics.first()?)
}

/// A contract value's bytes, if it is a symbol.
pub fn symbol(value: &ScVal) -> Option<&[u8]> {
    if let ScVal::Symbol(symbol) = value { Some(symbol) } else { None }
}

/// A contract value's bytes, if it is a symbol or a string.
pub fn word(value: &ScVal) -> Option<&[u8]> {
    if let ScVal::String(text) = value { Some(text) } else { symbol(value) }
}

fn amount_and_memo(data: &ScVal) -> Option<(i128, Option<Memo<'_>>)> {
    let entries = match data {
        ScVal::I128(amount) => return Some((amount.into(), None)),
        ScVal::Map(Some(entries)) => entries,
        _ => return None,
    };
    let mut amount = None;
    let mut memo = None;
    for entry in entries.iter() {
        match (symbol(&entry.key)?, &entry.val) {
            (b"amount", ScVal::I128(parts)) => amount = Some(parts.into()),
            (b"to_muxed_id", ScVal::U64(id)) => memo = Some(Memo::Id(*id)),
            (b"to_muxed_id", ScVal::String(text)) => memo = Some(Memo::Text(text)),
            (b"to_muxed_id", ScVal::Bytes(hash)) => memo = Some(Memo::Hash(hash)),
            (b"to_muxed_id", ScVal::Void) => {}
            (b"amount" | b"to_muxed_id", _) => return None,
            _ => {}
        }
    }
    Some((amount?, memo))
}
