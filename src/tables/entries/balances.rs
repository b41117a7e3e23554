use anyhow::Result;
use stellar_xdr::LedgerEntryType as Of;

use super::holdings::{Balance, Token, balance_in, holder_type, places_in};
use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::{Asset, ChangeKind, Ledger, NetChange, Strkey};
use crate::schema::{Amount, Digits, WideAmount, table};
use crate::tables::{Out, Owner, Owners, Profile};

/// The protocol under which an entry could be archived with an older value than its last (CAP-76).
const FAULTY_ARCHIVAL: u32 = 23;

table! {
    /// What each holder has of each token: accounts' lumens, trustlines, pools' reserves, claimable balances, and the
    /// persistent `Balance` entries of contracts. There is a row when one of its values changed, or when it is restored.
    /// An archived balance still belongs to its holder, so it stays. Pool shares are no token, and are in `trustlines`.
    pub table Balances("balances", Entry);

    /// `<contract_id>:<holder>`
    key = |row| (row.contract_id, ":", row.holder);

    pub struct BalanceRow<'a> {
        /// The token's contract. A classic asset has one whether it is deployed or not. This is what to group by.
        contract_id: Strkey<'a>,
        /// The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.
        holder: Strkey<'a>,
        /// `account`, `contract`, `liquidity_pool` or `claimable_balance`.
        holder_type: &'a str,
        /// `native` or `CODE:ISSUER`. No value for a custom token. A contract's balance has the asset that its ledger or the
        /// snapshot names, which only a restore under protocol 23 can fail to do.
        token: Option<Asset<'a>>,
        /// The amount in the token's smallest unit, in decimal.
        amount_raw: Digits<i128>,
        /// The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.
        amount: Option<WideAmount>,
        /// Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset
        /// contract's, have a value.
        authorized: Option<bool>,
        /// How much of it the account's offers would buy. Only accounts' lumens and trustlines have a value.
        buying_liabilities: Option<Amount>,
        /// How much of it the account's offers would sell. Only accounts' lumens and trustlines have a value.
        selling_liabilities: Option<Amount>,
        ..state: EntryState,
    }
}

impl EntryTable for Balances {
    const PROFILE: Profile = Profile {
        reads_archived: true,
        shows_a_part: true,
        ..Profile::entries(
            &[Of::Account, Of::Trustline, Of::ClaimableBalance, Of::LiquidityPool, Of::ContractData],
            Owners::Row(&[Owner::Address("contract_id"), Owner::Address("holder")]),
        )
        .derived((0, 2))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        if let Some(balance) = restored(change, view)? {
            return push(&balance, EntryState::new(view, change), view, out);
        }
        let left = (change.kind != ChangeKind::Removed).then_some(change.entry);
        for place in places_in(change.entry) {
            let (before, after) = (balance_in(change.before, place), balance_in(left, place));
            match ((&before, &after), change.before) {
                _ if before == after => {}
                ((_, Some(balance)), _) => push(balance, EntryState::new(view, change), view, out)?,
                ((Some(gone), None), Some(entry)) => {
                    push(gone, EntryState::showing(view, ChangeKind::Removed, entry), view, out)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn push<'a>(balance: &Balance<'a>, state: EntryState, view: &View<'_, 'a>, out: &mut Out<Balances>) -> Result<()> {
    let contract = match balance.token {
        Token::Asset(asset) => view.asset_contract(asset),
        Token::Contract(id) => *id,
    };
    if !out.keeps_row_of(&[Strkey::Contract(&contract), balance.holder]) {
        return Ok(());
    }
    let token = asset_of(balance, view)?;
    let row = BalanceRow {
        contract_id: Strkey::Contract(&contract),
        holder: balance.holder,
        holder_type: holder_type(balance.holder),
        token,
        amount_raw: Digits(balance.amount),
        amount: token.and(WideAmount::checked(balance.amount)),
        authorized: balance.authorized,
        buying_liabilities: balance.liabilities.map(|(buying, _)| Amount(buying)),
        selling_liabilities: balance.liabilities.map(|(_, selling)| Amount(selling)),
        state,
    };
    out.push_entry(&row, row.state.deleted);
    Ok(())
}

fn asset_of<'v, 'a: 'v>(balance: &Balance<'a>, view: &'v View<'_, 'a>) -> Result<Option<Asset<'v>>> {
    match balance.token {
        Token::Asset(asset) => Ok(Some(asset)),
        // Only the form in which asset contracts keep a balance has this flag.
        Token::Contract(id) if balance.authorized.is_some() => view.asset_of(id),
        Token::Contract(_) => Ok(None),
    }
}

/// The balance to write for a restoration, or for its undo, though the ledger may not have changed it: a restored value
/// need not be the one that was last written.
fn restored<'a>(change: &NetChange<'a>, view: &View<'_, 'a>) -> Result<Option<Balance<'a>>> {
    let Some(ledger) = view.ledger() else { return Ok(None) };
    let is_undo = change.undoes.is_some() && ledger.restored_entry(change.entry)?.is_some();
    if change.kind != ChangeKind::Restored && !is_undo {
        return Ok(None);
    }
    let Some(mut balance) = balance_in(Some(change.entry), 0) else { return Ok(None) };
    // A row without its asset's name would replace one that has it, for a value that cannot have changed.
    let lacks_name = balance.authorized.is_some() && asset_of(&balance, view)?.is_none();
    if lacks_name && ledger.applied_protocol() != FAULTY_ARCHIVAL {
        return Ok(None);
    }
    if is_undo {
        let closing = balance_in(change.before, 0);
        balance.amount = before_repair(ledger, &balance, closing.map_or(0, |closing| closing.amount));
    }
    Ok(Some(balance))
}

/// What a `restored` balance was when it was archived, given the amount that `ledger` left.
fn before_repair(ledger: &Ledger, restored: &Balance, closing: i128) -> i128 {
    let own = ledger.meta.call_events().filter_map(|event| ledger.token_event(event));
    let mut changes = own.filter(|event| restored.token == Token::Contract(&event.contract)).filter_map(|event| {
        let [is_sender, is_receiver] =
            [event.from, event.to].map(|party| party.map(Strkey::unmuxed) == Some(restored.holder));
        let sign = i128::from(is_receiver) - i128::from(is_sender);
        (is_sender || is_receiver).then(|| (event.may_be_repair(), event.amount.saturating_mul(sign)))
    });
    let Some((true, repair)) = changes.next() else { return restored.amount };
    let without_it = changes.fold(restored.amount, |sum, (_, amount)| sum.saturating_add(amount));
    if without_it == closing { restored.amount.saturating_sub(repair) } else { restored.amount }
}
