//! Wherever a history table names an asset, a `token` column has it in the one spelling, and `assets` has its row.

use std::collections::BTreeSet;

use serde_json::json;

use super::corpus::on_the_corpus;
use super::*;
use crate::sample::{Chain, Token, contract, native, usd};

/// The assets that an object spells out under keys such as `<prefix>asset_type`, or as `asset`, by their prefix.
fn named(object: &Value) -> Vec<(String, Value)> {
    let fields = object.as_object().into_iter().flatten();
    let spelt = |(key, value): (&String, &Value)| {
        if let Some(prefix) = key.strip_suffix("asset_type") {
            let part = |name| object[format!("{prefix}asset_{name}")].as_str();
            let token = match value.as_str()? {
                "native" => "native".to_owned(),
                _ => format!("{}:{}", part("code")?, part("issuer")?),
            };
            return Some((prefix.to_owned(), json!(token)));
        }
        let is_whole = matches!(key.as_str(), "asset" | "trustline_asset") && object.get("asset_type").is_none();
        is_whole.then(|| (String::new(), value.clone()))
    };
    fields.filter_map(spelt).collect()
}

#[test]
fn every_asset_that_a_row_spells_out_is_in_its_token_column() {
    let mut filled = BTreeSet::new();
    for meta in stories::ledgers().chain(Chain::new(1).take(12)) {
        for table in [TableId::ASSETS, TableId::EFFECTS, TableId::OPERATIONS, TableId::TOKEN_TRANSFER, TableId::TRADES]
        {
            // A story that is not about trades leaves its offers out.
            let rows = view(&meta, |ledger| Output::of(ledger, table, Form::Stream));
            for row in
                if table == TableId::TRADES { rows.map_or(Vec::new(), Output::rows) } else { rows.unwrap().rows() }
            {
                let details = &row["details"];
                let mut assets = [named(&row), named(details)].concat();
                for (prefix, path) in [
                    ("sold_", "/sold/asset"),
                    ("bought_", "/bought/asset"),
                    ("reserve_a_", "/liquidity_pool/reserves/0/asset"),
                    ("reserve_b_", "/liquidity_pool/reserves/1/asset"),
                ] {
                    assets.extend(details.pointer(path).map(|asset| (prefix.to_owned(), asset.clone())));
                }
                for (prefix, token) in assets {
                    let name = prefix
                        .strip_prefix("reserve_")
                        .map_or(format!("{prefix}token"), |side| format!("token_{}", &side[..1]));
                    assert_eq!(row[&name], token, "`{name}` of {row:#}");
                    filled.insert((table, name));
                }
            }
        }
    }
    assert_eq!(filled.len(), 15, "{filled:?}");
}

/// Adds the assets that `value` names at any depth, in parts or as `CODE:ISSUER`.
fn collect_assets(value: &Value, assets: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_assets(item, assets)),
        Value::Object(fields) => {
            let in_parts = named(value).into_iter().map(|(_, token)| token);
            let whole = fields.iter().filter(|(key, _)| key.ends_with("token") || key.ends_with("asset"));
            let all = in_parts.chain(whole.map(|(_, token)| token.clone()));
            let is_asset = |token: &String| token == "native" || token.matches(':').count() == 1;
            assets.extend(all.filter_map(|token| Some(token.as_str()?.to_owned())).filter(is_asset));
            // Contracts choose what is in these.
            let own = fields.iter().filter(|(key, _)| !key.ends_with("_decoded") && *key != "parameters_json");
            own.for_each(|(_, field)| collect_assets(field, assets));
        }
        _ => {}
    }
}

/// Returns the number of assets that the ledger's rows name.
fn assert_assets_has_all(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let [mut named, mut listed] = [BTreeSet::new(), BTreeSet::new()];
    let plain_values = [TableId::CONTRACT_CALLS, TableId::CALL_EVENTS];
    view_on(network, meta, |ledger| {
        for &table in
            TableId::BUILT_IN.iter().filter(|table| !table.profile().is_bulky && !plain_values.contains(table))
        {
            // A story that is told for one table may lack what another needs.
            let rows = Output::of(ledger, table, Form::Stream).map_or(Vec::new(), Output::rows);
            collect_assets(&rows.into(), if table == TableId::ASSETS { &mut listed } else { &mut named });
        }
    });
    let missing = &named - &listed;
    assert!(missing.is_empty(), "ledger {} lacks {missing:?}", header_of(meta).header.ledger_seq);
    named.len()
}

#[test]
fn assets_has_a_row_for_every_asset_that_any_row_of_the_ledger_names() {
    let network = Network::new(sample::PASSPHRASE);
    let ledgers = stories::ledgers().chain(Chain::new(1).take(12));
    assert!(ledgers.map(|meta| assert_assets_has_all(&network, &meta)).sum::<usize>() > 100);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_assets_has_a_row_for_every_asset_that_any_row_names() {
    assert!(on_the_corpus(&["pubnet-", "scenarios-", "recorded-"], assert_assets_has_all) > 0);
}

#[test]
fn a_contract_that_only_claims_an_assets_name_has_no_token() {
    let imitation =
        stellar_xdr::ContractEvent { contract_id: Some(contract("c")), ..Token::asset(&usd()).mint("bob", 1) };
    let events = [imitation, Token::asset(&native()).transfer("alice", "bob", 1)];
    let rows = stream(&with_op(emitting(events)), TableId::TOKEN_TRANSFER);
    assert_eq!(column(&rows, "token"), json!(["native", null, "native"]));
}
