use super::*;
use crate::sample::{Token, asset_contract, usd};

fn by_hand(events: impl IntoIterator<Item = (&'static str, DeclaredEvent)>) -> Arc<Decoder> {
    let events = events.into_iter().map(|(name, event)| (name.to_owned(), event)).collect();
    decoder(Group { addresses: [contract("pool")].into(), events, ..Group::default() })
}

#[test]
fn a_declared_event_takes_a_vector_or_a_map_and_keeps_its_key_in_call_events() {
    let decoder = by_hand([("supply", declared(&["supply"], &["from: Address"], &["paid: i128", "shares: u32"]))]);
    let topics = |first| vec![first, val::address("bob")];
    let meta = emitting([
        (vec![val::symbol("other")], ScVal::Void),
        (topics(val::symbol("supply")), val::vec([val::amount(5), 6u32.into()])),
        (
            topics(val::string("supply")),
            val::record([("more", true.into()), ("paid", val::amount(-7)), ("shares", 8u32.into())]),
        ),
    ]);

    let bob = address("bob");
    assert_eq!(
        select(&decoder, &meta, "pool_event_supply", &["from", "paid", "shares", "fields"]),
        json!([[bob, 5, 6, {"from": bob, "paid": "5", "shares": 6}], [bob, -7, 8, {"from": bob, "paid": "-7", "shares": 8}]])
    );
    assert_eq!(select(&decoder, &meta, "pool_event_supply", &["event_index"]), json!([[1], [2]]));
    let shared =
        ["record_key", "event_index", "contract_id", "transaction_id", "transaction_hash", "operation_id", "closed_at"];
    let generic = select(&decoder, &meta, "call_events", &shared);
    assert_eq!(select(&decoder, &meta, "pool_event_supply", &shared), json!(generic.as_array().unwrap()[1..]));
}

#[test]
fn what_does_not_fit_is_counted_and_never_forced_into_a_type() {
    let decoder = by_hand([("strict", declared(&["strict"], &["who: Address"], &["amount: i128"]))]);
    let strict = || val::symbol("strict");
    let meta = emitting([
        (vec![strict(), val::address("bob")], 5u32.into()),
        (vec![strict(), val::string("bob")], val::amount(5)),
        (vec![strict()], val::amount(5)),
        (vec![strict(), val::address("bob"), val::address("bob")], val::amount(5)),
        (vec![val::symbol("undeclared")], ScVal::Void),
        (vec![strict(), val::address("bob")], val::amount(9)),
    ]);

    assert_eq!(select(&decoder, &meta, "pool_event_strict", &["amount"]), json!([[9]]));
    assert_eq!(rows::MISFITS.get_or_create(&[("table", "pool_event_strict")]).get(), 4);
}

#[test]
fn only_the_declared_contracts_own_events_count() {
    let decoder = by_hand([("ping", declared(&["ping"], &[], &[]))]);
    let events = [
        event::contract(&contract("impostor"), [val::symbol("ping")], ScVal::Void),
        event::system(&contract("pool"), [val::symbol("ping")], ScVal::Void),
        event::contract(&contract("pool"), [val::symbol("ping")], ScVal::Void),
    ];
    let meta = ledger_of(tx("alice").op(op::invoke(contract("pool"), "f", []).events(events)));

    assert_eq!(select(&decoder, &meta, "pool_event_ping", &["fields"]), json!([[{}]]));
}

#[test]
fn types_and_then_closeness_choose_among_the_events_of_a_spec_and_a_tie_goes_to_both() {
    let spec = spec()
        .event("Transfer", &["transfer"], &[], &["token_id: u32"], Format::Map)
        .event("Transfer", &["transfer"], &[], &["amount: i128"], Format::Map)
        .event("Muxed", &["transfer"], &[], &["amount: i128", "id: Option<u64>"], Format::Map)
        .event("Paused", &["state"], &[], &[], Format::SingleValue)
        .event("Halted", &["state"], &[], &[], Format::SingleValue);
    let transfer = |data| (vec![val::symbol("transfer")], data);
    let meta = emitting([
        transfer(val::record([("token_id", 1u32.into())])),
        transfer(val::record([("amount", val::amount(2))])),
        transfer(val::record([("amount", val::amount(3)), ("id", 4u64.into())])),
        transfer(val::vec([val::amount(5)])),
        (vec![val::symbol("state")], ScVal::Void),
    ]);

    let fields = |event| select(&decoder_of(&spec), &meta, &format!("pool_event_{event}"), &["fields"]);
    assert_eq!(fields("transfer"), json!([[{"token_id": 1}]]));
    assert_eq!(fields("transfer_2"), json!([[{"amount": "2"}]]));
    assert_eq!(fields("muxed"), json!([[{"amount": "3", "id": 4}]]));
    assert_eq!([fields("paused"), fields("halted")], [json!([[{}]]), json!([[{}]])]);
}

#[test]
fn a_declaration_replaces_the_specs_event_and_uses_its_types() {
    let spec = spec().structure("Deal", &["price: u64"]).event("Swap", &["swap"], &[], &["lost: u32"], Format::Map);
    let events = [("swap".to_owned(), declared(&["swap"], &[], &["deal: Deal"]))].into();
    let decoder = decoder(Group { events, ..group_of(spec.section()) });
    let meta = emitting([(vec![val::symbol("swap")], val::record([("price", 9u64.into())]))]);

    assert_eq!(decoder.tables().len(), 1);
    assert_eq!(select(&decoder, &meta, "pool_event_swap", &["deal"]), json!([[{"price": 9}]]));
}

#[test]
fn the_asset_contracts_events_have_one_table_for_all_their_shapes() {
    let addresses = [asset_contract(&usd())].into();
    let decoder = decoder(Group { addresses, spec: Some(SpecSource::Asset), ..Group::default() });
    let token = Token::asset(&usd());
    let events = [
        token.mint("bob", 1),
        token.event("mint", ["anchor".to_address(), "carol".to_address()], val::amount(2)),
        event::with_muxed_id(token.mint("bob", 3), 77u64.into()),
    ];
    let meta = ledger_of(tx("alice").op(op::invoke(asset_contract(&usd()), "mint", []).events(events)));

    assert_eq!(
        select(&decoder, &meta, "pool_event_mint", &["admin", "to", "amount", "to_muxed_id"]),
        json!([
            [null, address("bob"), 1, null],
            [address("anchor"), address("carol"), 2, null],
            [null, address("bob"), 3, 77]
        ])
    );
}
