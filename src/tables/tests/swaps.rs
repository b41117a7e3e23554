use serde_json::json;
use stellar_xdr::{ContractEvent, ContractId, InvokeHostFunctionResult, OperationResultTr, ScVal};

use super::corpus::on_the_corpus;
use super::*;
use crate::sample::{Chain, Token, asset_contract, atom, contract, eur, event, native, op, usd, val};

/// A token with its contract.
struct Coin(Token, ContractId);

fn coins() -> [Coin; 3] {
    [native(), usd(), eur()].map(|asset| Coin(Token::asset(&asset), asset_contract(&asset)))
}

fn custom(name: &str) -> Coin {
    Coin(Token::custom(&contract(name)), contract(name))
}

fn aquarius(pool: &ContractId, given: (&Coin, u128), got: (&Coin, u128)) -> ContractEvent {
    let topics = [val::symbol("trade"), val::address(&given.0.1), val::address(&got.0.1), val::address("alice")];
    event::contract(pool, topics, val::vec([given.1, got.1, 0].map(ScVal::from)))
}

fn soroswap(pool: &ContractId, amounts: [i128; 4]) -> ContractEvent {
    let names = ["amount_0_in", "amount_0_out", "amount_1_in", "amount_1_out"];
    let data = val::record(names.into_iter().zip(amounts.map(val::amount)));
    event::contract(pool, [val::string("SoroswapPair"), val::symbol("swap")], data)
}

fn comet(pool: &ContractId, given: (&Coin, i128), got: (&Coin, i128)) -> ContractEvent {
    let data = val::record([
        ("caller", val::address("alice")),
        ("token_amount_in", val::amount(given.1)),
        ("token_amount_out", val::amount(got.1)),
        ("token_in", val::address(&given.0.1)),
        ("token_out", val::address(&got.0.1)),
    ]);
    event::contract(pool, [val::symbol("POOL"), val::symbol("swap")], data)
}

fn swaps(events: impl IntoIterator<Item = ContractEvent>) -> Vec<Value> {
    stream(&with_op(emitting(events)), TableId::SWAPS)
}

fn swap(pool: &ContractId, given: (&Coin, i128), got: (&Coin, i128)) -> Value {
    json!({
        "venue": "contract", "pool": address(pool), "in_contract_id": address(&given.0.1),
        "in_amount_raw": given.1.to_string(), "out_contract_id": address(&got.0.1), "out_amount_raw": got.1.to_string(),
    })
}

#[test]
fn a_crossing_has_the_key_of_its_trade_and_is_seen_from_the_taker() {
    let path = op::strict_send("bob", (&usd(), 10), (&eur(), 8)).crossing([
        atom::offer("carol", 1, (&native(), 0), (&usd(), 0)),
        atom::offer("dave", 2, (&native(), 40), (&usd(), 10)),
        atom::pool((&eur(), 8), (&native(), 40)),
    ]);
    let swaps = output(&with_op(path), TableId::SWAPS, Form::Stream);
    assert_eq!(swaps.keys(), [format!("{OPERATION}-1"), format!("{OPERATION}-2")]);
    assert_rows(
        &swaps.rows(),
        json!([
            {
                "venue": "order_book", "pool": null, "protocol": null, "maker": address("dave"),
                "taker": address("alice"), "in_amount_raw": "10", "out_token": "native", "out_amount_raw": "40",
                "base_asset": "native", "counter_contract_id": address(asset_contract(&usd())),
            },
            {
                "venue": "liquidity_pool", "pool": address(sample::pool_id(&native(), &eur())), "maker": null,
                "in_token": "native", "base_asset": "native", "out_amount_raw": "8",
            },
        ]),
    );
}

#[test]
fn each_protocols_event_is_read() {
    let ([xlm, usd, _], pool) = (coins(), contract("pool"));
    let transfers = [usd.0.transfer("alice", &pool, 10_000_000), xlm.0.transfer(&pool, "alice", 40_000_000)];
    let phoenix = [
        ("sender", val::address("alice")),
        ("sell_token", val::address(&usd.1)),
        ("offer_amount", val::amount(10_000_000)),
        ("actual received amount", val::amount(10_000_000)),
        ("buy_token", val::address(&xlm.1)),
        ("return_amount", val::amount(40_000_000)),
        ("spread_amount", val::amount(1)),
        ("referral_fee_amount", val::amount(0)),
    ];
    let phoenix = phoenix.map(|(name, data)| event::contract(&pool, [val::string("swap"), val::string(name)], data));
    let commission = [xlm.0.transfer(&pool, "treasury", 200_000)];
    for (protocol, events) in [
        ("aquarius", [&transfers[..], &[aquarius(&pool, (&usd, 10_000_000), (&xlm, 40_000_000))]].concat()),
        ("soroswap", [&transfers[..], &[soroswap(&pool, [0, 40_000_000, 10_000_000, 0])]].concat()),
        ("phoenix", [&transfers[..], &commission, &phoenix].concat()),
        ("comet", [&[comet(&pool, (&usd, 10_000_000), (&xlm, 40_000_000))], &transfers[..]].concat()),
    ] {
        let dollars = format!("USD:{}", address("anchor"));
        assert_rows(
            &swaps(events),
            json!([{
                "venue": "contract", "protocol": protocol, "pool": address(&pool), "taker": address("alice"),
                "in_token": dollars, "in_amount": 1, "out_token": "native", "out_amount": 4,
                "base_asset": "native", "base_amount": 4, "counter_asset": dollars, "counter_amount": 1,
            }]),
        );
    }
}

#[test]
fn a_custom_token_is_the_counter_and_has_no_units() {
    let ([_, usd, _], share, pool) = (coins(), custom("share"), contract("pool"));
    let events =
        [share.0.transfer("alice", &pool, 3), usd.0.transfer(&pool, "alice", 5), soroswap(&pool, [3, 0, 0, 5])];
    assert_rows(
        &swaps(events),
        json!([{
            "in_token": null, "in_amount": null, "in_amount_raw": "3", "base_contract_id": address(&usd.1),
            "counter_contract_id": address(&share.1), "counter_asset": null, "counter_amount": null,
        }]),
    );
}

#[test]
fn a_router_is_no_venue_even_if_it_reports_as_one() {
    let ([xlm, usd, _], [router, pool]) = (coins(), ["router", "pool"].map(contract));
    let events = [
        xlm.0.transfer("alice", &router, 100),
        xlm.0.transfer(&router, &pool, 99),
        usd.0.transfer(&pool, &router, 20),
        aquarius(&pool, (&xlm, 99), (&usd, 20)),
        usd.0.transfer(&router, "alice", 20),
        aquarius(&router, (&xlm, 100), (&usd, 20)),
    ];
    assert_rows(&swaps(events), json!([swap(&pool, (&xlm, 99), (&usd, 20))]));
}

#[test]
fn one_transfer_can_end_a_hop_and_begin_the_next() {
    let ([xlm, usd, eur], [first, second]) = (coins(), ["first", "second"].map(contract));
    let events = [
        xlm.0.transfer("alice", &first, 100),
        usd.0.transfer(&first, &second, 20),
        soroswap(&first, [100, 0, 0, 20]),
        eur.0.transfer(&second, "alice", 18),
        soroswap(&second, [0, 18, 20, 0]),
    ];
    assert_rows(&swaps(events), json!([swap(&first, (&xlm, 100), (&usd, 20)), swap(&second, (&usd, 20), (&eur, 18))]));
}

#[test]
fn a_pool_that_is_crossed_twice_has_two_swaps() {
    let ([xlm, usd, _], pool) = (coins(), contract("pool"));
    let crossing = |given: &Coin, got: &Coin, amounts| {
        [given.0.transfer("alice", &pool, 50), got.0.transfer(&pool, "alice", 50), soroswap(&pool, amounts)]
    };
    let there = || crossing(&xlm, &usd, [50, 0, 0, 50]);
    let (sold, bought) = (swap(&pool, (&xlm, 50), (&usd, 50)), swap(&pool, (&usd, 50), (&xlm, 50)));

    assert_rows(&swaps([there(), there()].concat()), json!([sold, sold]));
    assert_rows(&swaps([there(), crossing(&usd, &xlm, [0, 50, 50, 0])].concat()), json!([sold, bought]));
}

#[test]
fn a_report_counts_only_as_far_as_transfers_bear_it_out() {
    let ([xlm, usd, _], fake, pool) = (coins(), custom("fake"), contract("pool"));
    let report = || aquarius(&pool, (&xlm, 100), (&usd, 20));
    let paid = |amount: i128| xlm.0.transfer("alice", &pool, amount);
    let got = |coin: &Coin, amount: i128| coin.0.transfer(&pool, "alice", amount);

    assert!(swaps([report()]).is_empty());
    assert!(swaps([paid(100), report()]).is_empty());
    assert!(swaps([paid(100), got(&xlm, 20), report()]).is_empty());
    assert!(swaps([xlm.0.transfer("alice", "bob", 100), usd.0.transfer("bob", "alice", 20), report()]).is_empty());
    assert_eq!(swaps([paid(100), got(&usd, 20), report(), report()]).len(), 1);
    assert_rows(&swaps([paid(3), got(&usd, 1), report()]), json!([swap(&pool, (&xlm, 3), (&usd, 1))]));
    assert_rows(&swaps([paid(100), got(&fake, 20), report()]), json!([swap(&pool, (&xlm, 100), (&fake, 20))]));
}

#[test]
fn a_payment_in_parts_or_with_change_is_one_side() {
    let ([xlm, usd, _], pool) = (coins(), contract("pool"));
    let paid = |amount: i128| xlm.0.transfer("alice", &pool, amount);
    let end = [usd.0.transfer(&pool, "alice", 20), aquarius(&pool, (&xlm, 100), (&usd, 20))];
    for payment in [[paid(60), paid(40)], [paid(900), xlm.0.transfer(&pool, "alice", 800)]] {
        assert_rows(&swaps([payment, end.clone()].concat()), json!([swap(&pool, (&xlm, 100), (&usd, 20))]));
    }
}

#[test]
fn an_issuer_swaps_by_minting() {
    let ([xlm, usd, _], pool) = (coins(), contract("pool"));
    let events = [usd.0.mint(&pool, 20), xlm.0.transfer(&pool, "anchor", 100), soroswap(&pool, [0, 100, 20, 0])];
    assert_rows(&swaps(events), json!([{ "taker": address("anchor"), "in_amount_raw": "20" }]));
}

#[test]
fn a_failed_call_swaps_nothing() {
    let ([xlm, usd, _], pool) = (coins(), contract("pool"));
    let events =
        [xlm.0.transfer("alice", &pool, 100), usd.0.transfer(&pool, "alice", 20), soroswap(&pool, [100, 0, 0, 20])];
    let failed =
        emitting(events.clone()).fails(OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped));
    // The events of a call whose failure was caught are only among the diagnostics.
    for operation in [failed, emitting([])] {
        assert!(
            stream(&with_tx(sample::tx("alice").op(operation).diagnostics(events.clone())), TableId::SWAPS).is_empty()
        );
    }
}

/// Compares the classic swaps with `trades`, and counts the contracts' against their events. Returns the latter.
fn assert_swaps_agree(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let [swaps, trades, events] = view_on(network, meta, |ledger| {
        [TableId::SWAPS, TableId::TRADES, TableId::CALL_EVENTS]
            .map(|table| Output::of(ledger, table, Form::Stream).unwrap())
    });
    let (in_contracts, classic): (Vec<_>, Vec<_>) =
        swaps.records.iter().partition(|swap| swap.row["venue"] == "contract");
    assert_eq!(classic.len(), trades.records.len());
    for (swap, trade) in classic.iter().zip(&trades.records) {
        assert_eq!(swap.key, trade.key);
        let market = ["base_asset", "base_amount", "counter_asset", "counter_amount"].map(|name| (name, name));
        let sides = [("in_token", "buying_token"), ("in_amount", "buying_amount"), ("out_amount", "selling_amount")];
        for (ours, theirs) in market.into_iter().chain(sides) {
            assert_eq!(swap.row[ours], trade.row[theirs], "{ours} of {}", swap.key);
        }
    }
    let is_report = |row: &&Value| {
        let topics = [&row["event_name"], &row["topic_1"]].map(|topic| topic.as_str().unwrap_or_default());
        matches!(topics, ["trade", _] | [_, "swap" | "sender"]) && topics[0] != "SoroswapRouter"
    };
    let events = events.rows();
    let reporters = Vec::from_iter(events.iter().filter(is_report).map(|row| &row["contract_id"]));
    assert_eq!(Vec::from_iter(in_contracts.iter().map(|swap| &swap.row["pool"])), reporters);
    in_contracts.len()
}

#[test]
fn a_chains_swaps_agree_with_its_trades_and_events() {
    let network = Network::new(sample::PASSPHRASE);
    Chain::new(1).take(20).map(|meta| assert_swaps_agree(&network, &meta)).sum::<usize>();
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_swaps_agree_with_the_trades_and_events() {
    let in_contracts = on_the_corpus(&["pubnet-", "recorded-"], assert_swaps_agree);
    println!("{in_contracts} swaps in contracts");
    assert!(in_contracts > 0);
}
