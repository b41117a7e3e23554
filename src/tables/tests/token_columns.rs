//! Wherever a history table names an asset, a `token` column has it in the one spelling.

use std::collections::BTreeSet;

use serde_json::json;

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

#[test]
fn a_contract_that_only_claims_an_assets_name_has_no_token() {
    let imitation =
        stellar_xdr::ContractEvent { contract_id: Some(contract("c")), ..Token::asset(&usd()).mint("bob", 1) };
    let events = [imitation, Token::asset(&native()).transfer("alice", "bob", 1)];
    let rows = stream(&with_op(emitting(events)), TableId::TOKEN_TRANSFER);
    assert_eq!(column(&rows, "token"), json!(["native", null, "native"]));
}
