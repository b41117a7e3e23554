//! One story for each thing that an operation can do, with what `operations`, `effects` and `token_transfer` say of it.
//!
//! The transaction is `alice`'s, has the id memo [`MEMO`] and has no unified events, so its transfers are derived.

mod accounts;
mod balances;
mod contracts;
mod payments;
mod trading;

use std::collections::BTreeSet;
use std::panic::Location;

use serde_json::json;
use stellar_xdr::{Asset, LedgerKey, Memo, OperationType};

use super::*;
use crate::ledger;
use crate::tables::effects::Effect;

const MEMO: u64 = 77;

struct Story {
    told_at: &'static Location<'static>,
    transaction: Tx,
    details: Value,
    effects: Vec<Value>,
    transfers: Vec<Value>,
}

#[track_caller]
fn story(operation: Op, details: Value) -> Story {
    let transaction = sample::tx("alice").memo(Memo::Id(MEMO)).without_unified_events().op(operation);
    Story { told_at: Location::caller(), transaction, details, effects: Vec::new(), transfers: Vec::new() }
}

impl Story {
    fn footprint(self, read_only: &LedgerKey, read_write: &LedgerKey) -> Self {
        Self { transaction: self.transaction.footprint([read_only.clone()], [read_write.clone()]), ..self }
    }

    fn effect(mut self, name: &str, party: impl Holder, details: Value) -> Self {
        self.effects.push(json!([name, address(party), details]));
        self
    }

    fn credit(self, party: impl Holder, asset: &Asset, stroops: i64) -> Self {
        self.effect("account_credited", party, amount_of("", asset, stroops))
    }

    fn debit(self, party: impl Holder, asset: &Asset, stroops: i64) -> Self {
        self.effect("account_debited", party, amount_of("", asset, stroops))
    }

    fn moves(mut self, movement: &str, topic: &str, parties: [Option<String>; 2], asset: &Asset, stroops: i64) -> Self {
        let [from, to] = parties;
        let contract = address(sample::asset_contract(asset));
        self.transfers.push(json!({
            "movement": movement, "event_topic": topic, "from": from, "to": to, "contract_id": contract,
            "amount_raw": stroops.to_string(), "to_muxed_id": null,
        }));
        self
    }

    fn transfer(self, movement: &str, from: impl Holder, to: impl Holder, asset: &Asset, stroops: i64) -> Self {
        self.moves(movement, "transfer", [Some(address(from)), Some(address(to))], asset, stroops)
    }

    fn mint(self, movement: &str, to: impl Holder, asset: &Asset, stroops: i64) -> Self {
        self.moves(movement, "mint", [None, Some(address(to))], asset, stroops)
    }

    /// A burn or a clawback.
    fn loss(self, movement: &str, topic: &str, from: impl Holder, asset: &Asset, stroops: i64) -> Self {
        self.moves(movement, topic, [Some(address(from)), None], asset, stroops)
    }

    /// The last transfer is meant for this muxed id.
    fn meant_for(mut self, id: u64) -> Self {
        self.transfers.last_mut().unwrap()["to_muxed_id"] = json!(id.to_string());
        self
    }

    fn rows(&self, table: TableId) -> Vec<Value> {
        stream(&with_tx(self.transaction.clone()), table)
    }
}

fn all() -> Vec<Story> {
    let families = [accounts::all, balances::all, contracts::all, payments::all, trading::all];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Each story in a ledger of its own.
pub(crate) fn ledgers() -> impl Iterator<Item = LedgerCloseMeta> {
    all().into_iter().map(|story| with_tx(story.transaction))
}

/// One object with the fields of all.
fn join<const N: usize>(objects: [Value; N]) -> Value {
    Value::Object(objects.into_iter().flat_map(|object| object.as_object().unwrap().clone()).collect())
}

fn prefixed(prefix: &str, object: Value) -> Value {
    object.as_object().unwrap().iter().map(|(key, value)| (format!("{prefix}{key}"), value.clone())).collect()
}

fn code_and_issuer(asset: &Asset) -> Option<(&'static str, String, String)> {
    match asset {
        Asset::Native => None,
        Asset::CreditAlphanum4(it) => Some(("credit_alphanum4", it.asset_code.to_string(), address(&it.issuer))),
        Asset::CreditAlphanum12(it) => Some(("credit_alphanum12", it.asset_code.to_string(), address(&it.issuer))),
    }
}

fn canonical(asset: &Asset) -> String {
    code_and_issuer(asset).map_or("native".to_owned(), |(_, code, issuer)| format!("{code}:{issuer}"))
}

/// An asset's keys in an effect.
fn named(asset: &Asset) -> Value {
    code_and_issuer(asset).map_or(
        json!({ "asset_type": "native" }),
        |(kind, code, issuer)| json!({ "asset_type": kind, "asset_code": code, "asset_issuer": issuer }),
    )
}

/// An asset's keys in an operation.
fn identified(prefix: &str, asset: &Asset) -> Value {
    prefixed(prefix, join([named(asset), json!({ "asset_id": ledger::Asset::from(asset).id() })]))
}

fn decimal(stroops: i64) -> String {
    format!("{}.{:07}", stroops / 10_000_000, stroops % 10_000_000)
}

fn amount_of(prefix: &str, asset: &Asset, stroops: i64) -> Value {
    prefixed(prefix, join([named(asset), json!({ "amount": decimal(stroops) })]))
}

fn holding(asset: &Asset, stroops: i64) -> Value {
    json!({ "asset": canonical(asset), "amount": decimal(stroops) })
}

#[test]
fn operations_of_every_type_have_their_details() {
    let mut types = BTreeSet::new();
    for story in all() {
        let rows = story.rows(TableId::OPERATIONS);
        assert_eq!(column(&rows, "details"), json!([story.details]), "{}", story.told_at);
        types.insert(rows[0]["type"].as_i64().unwrap());
    }
    assert_eq!(types, OperationType::VARIANTS.map(|kind| kind as i64).into());
}

#[test]
fn effects_of_every_type_have_their_parties_and_details() {
    let mut types = BTreeSet::new();
    for story in all() {
        let rows = story.rows(TableId::EFFECTS);
        let party = |row: &Value| row[if row["address_muxed"].is_null() { "address" } else { "address_muxed" }].clone();
        let told: Vec<_> = rows.iter().map(|row| json!([row["type_string"], party(row), row["details"]])).collect();
        assert_eq!(told, story.effects, "{}", story.told_at);
        let in_files = files(&with_tx(story.transaction), TableId::EFFECTS);
        types.extend(in_files.iter().map(|row| row["type"].as_i64().unwrap()));
    }
    assert_eq!(types, Effect::ALL.iter().map(|&effect| effect as i64).collect());
}

#[test]
fn operations_of_every_type_give_their_transfers_without_unified_events() {
    let fields = ["movement", "event_topic", "from", "to", "contract_id", "amount_raw", "to_muxed_id"];
    for story in all() {
        let rows = story.rows(TableId::TOKEN_TRANSFER);
        let told = rows.iter().filter(|row| row["event_topic"] != "fee");
        let told: Vec<Value> = told.map(|row| fields.iter().map(|&name| (name, row[name].clone())).collect()).collect();
        assert_eq!(told, story.transfers, "{}", story.told_at);
    }
}
