//! Holds the swaps that contracts report against the transfers of the same operation.
//!
//! Anyone can emit any event. So each side of a swap needs transfers to or from the contract that reported it, and no
//! transfer serves two swaps of one contract. The tokens are those of the transfers, and the amounts at most theirs.

use stellar_xdr as xdr;

use super::protocols::{self, Report, Reported};
use crate::ledger::{Ledger, Operation, Strkey, TokenAction, TokenEvent};

pub(super) struct Swap<'a> {
    pub pool: &'a [u8; 32],
    pub protocol: &'static str,
    pub given: Leg<'a>,
    pub got: Leg<'a>,
}

/// Tokens that came to a contract, or left it.
#[derive(Clone)]
pub(super) struct Leg<'a> {
    pub token: [u8; 32],
    pub asset: Option<xdr::Asset>,
    pub amount: i128,
    /// Who sent or got them, unless that is their issuer.
    pub party: Option<Strkey<'a>>,
    /// The place of their event among the operation's.
    place: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
}

/// One side of a transfer, as a contract sees it.
struct Flow<'a> {
    contract: &'a [u8; 32],
    direction: Direction,
    leg: Leg<'a>,
    is_used: bool,
}

/// A report, with the contract that made it and the place of its first event.
struct EmittedReport<'a> {
    pool: &'a [u8; 32],
    place: usize,
    protocol: &'static str,
    report: Report<'a>,
}

/// The swaps of a successful operation, in the order of their events.
pub(super) fn swaps_of<'a>(ledger: &Ledger<'a>, operation: &Operation<'_, 'a>) -> Vec<Swap<'a>> {
    let events = operation.events();
    let claims: Vec<_> = (0..events.len()).filter_map(|place| claim_at(events, place)).collect();
    if claims.is_empty() {
        return Vec::new();
    }
    let movements = events.iter().enumerate().filter_map(|(place, event)| Some((place, ledger.token_event(event)?)));
    let mut flows = Flows(movements.flat_map(|(place, movement)| flows_of(place, movement)).collect());
    // Exact matches come first, so that a false report does not take the transfers of a true one.
    let exact: Vec<_> = claims.iter().map(|claim| flows.bear_out(claim, true)).collect();
    claims.iter().zip(exact).filter_map(|(claim, swap)| swap.or_else(|| flows.bear_out(claim, false))).collect()
}

fn claim_at(events: &[xdr::ContractEvent], place: usize) -> Option<EmittedReport<'_>> {
    let event = &events[place];
    let pool = &event.contract_id.as_ref().filter(|_| event.type_ == xdr::ContractEventType::Contract)?.0.0;
    let (protocol, report) = protocols::read(&events[place..])?;
    (report.given.amount > 0 && report.got.amount > 0).then_some(EmittedReport { pool, place, protocol, report })
}

fn flows_of(place: usize, movement: TokenEvent<'_>) -> impl Iterator<Item = Flow<'_>> {
    let TokenEvent { action, amount, contract: token, asset, .. } = movement;
    let [from, to] = [movement.from, movement.to].map(|party| party.map(Strkey::unmuxed));
    let is_payment = match action {
        TokenAction::Transfer => from != to,
        // These are how an asset's issuer pays and is paid.
        TokenAction::Mint | TokenAction::Burn => asset.is_some(),
        TokenAction::Clawback | TokenAction::Fee => false,
    };
    let sides = [(to, Direction::In, from), (from, Direction::Out, to)].into_iter();
    sides.filter(move |_| is_payment && amount > 0).filter_map(move |(holder, direction, party)| {
        let Strkey::Contract(contract) = holder? else { return None };
        let leg = Leg { token, asset: asset.clone(), amount, party, place };
        Some(Flow { contract, direction, leg, is_used: false })
    })
}

struct Flows<'a>(Vec<Flow<'a>>);

impl<'a> Flows<'a> {
    /// The swap that unused transfers show, which it then uses up. If `exactly`, only those of the reported amounts do.
    fn bear_out(&mut self, claim: &EmittedReport<'a>, exactly: bool) -> Option<Swap<'a>> {
        let Report { given, got } = claim.report;
        let fits = |reported: Reported, leg: &Leg| !exactly || leg.amount == reported.amount;
        let inflow = self.best(claim, Direction::In, given, |leg| fits(given, leg))?;
        let token_in = self.0[inflow].leg.token;
        let outflow = self.best(claim, Direction::Out, got, |leg| fits(got, leg) && leg.token != token_in)?;
        if self.is_passed_on(claim, inflow, outflow) {
            return None;
        }
        let [given, got] = [(inflow, given), (outflow, got)].map(|(flow, reported)| self.take(flow, reported.amount));
        Some(Swap { pool: claim.pool, protocol: claim.protocol, given, got })
    }

    /// Of the unused flows that are `wanted`, the one that is most like the report, and then nearest before its event.
    fn best(
        &self,
        claim: &EmittedReport,
        direction: Direction,
        reported: Reported,
        wanted: impl Fn(&Leg) -> bool,
    ) -> Option<usize> {
        let open = self.0.iter().enumerate().filter(|(_, flow)| {
            !flow.is_used && flow.contract == claim.pool && flow.direction == direction && wanted(&flow.leg)
        });
        let unlikeness = |leg: &Leg| {
            let is_another_token = reported.token.is_some_and(|token| *token != leg.token);
            (is_another_token, leg.amount != reported.amount, leg.place > claim.place, leg.place.abs_diff(claim.place))
        };
        open.min_by_key(|(_, flow)| unlikeness(&flow.leg)).map(|(index, _)| index)
    }

    /// Whether the contract is a router: between being paid and paying, it sent on most of what it was paid, or was
    /// given most of what it paid. A pool only pays fees and change there.
    fn is_passed_on(&self, claim: &EmittedReport, inflow: usize, outflow: usize) -> bool {
        let between = &self.0[inflow.min(outflow)..inflow.max(outflow)];
        let is_mostly_offset = |own: &Flow, reported: Reported| {
            let opposite = between.iter().filter(|flow| {
                flow.contract == claim.pool && flow.direction != own.direction && flow.leg.token == own.leg.token
            });
            let left = opposite.fold(own.leg.amount, |left, flow| left.saturating_sub(flow.leg.amount));
            left <= own.leg.amount.min(reported.amount) / 2
        };
        is_mostly_offset(&self.0[inflow], claim.report.given) || is_mostly_offset(&self.0[outflow], claim.report.got)
    }

    /// Uses up a flow, and further ones of its token and party while they fall short of `reported`.
    fn take(&mut self, index: usize, reported: i128) -> Leg<'a> {
        self.0[index].is_used = true;
        let Flow { contract, direction, .. } = self.0[index];
        let mut leg = self.0[index].leg.clone();
        for flow in self.0.iter_mut().filter(|flow| flow.contract == contract && flow.direction == direction) {
            if leg.amount < reported && !flow.is_used && (flow.leg.token, flow.leg.party) == (leg.token, leg.party) {
                flow.is_used = true;
                leg.amount = leg.amount.saturating_add(flow.leg.amount);
            }
        }
        Leg { amount: leg.amount.min(reported), ..leg }
    }
}
