use stellar_xdr::ScVal;

use super::*;
use crate::sample::{Token, asset_contract, contract, digest, entry, event, hash_of, op, usd, val};

pub(super) fn all() -> Vec<Story> {
    let usd = &usd();
    let vault = &contract("vault");
    let read = &entry::contract_data(&contract("other"), ScVal::Void, ScVal::Void).key();
    let written = &entry::contract_data(vault, ScVal::U32(1), ScVal::Void).key();
    let hashes = json!([xdr_hex(&hash_of(read)), xdr_hex(&hash_of(written))]);
    let soroban =
        |kind: &str, more| join([json!({ "type": kind, "contract_code_hash": null, "ledger_key_hash": null }), more]);
    let host = |name: &str, kind, more| {
        soroban(kind, join([json!({ "function": format!("HostFunctionTypeHostFunctionType{name}") }), more]))
    };
    let lifetime = |until| entry::ttl(written, until);
    vec![
        call(host("InvokeContract", "invoke_contract", json!({}))),
        story(op::upload_wasm("wasm"), host("UploadContractWasm", "upload_wasm", json!({}))),
        story(
            op::create_asset_contract(usd),
            host(
                "CreateContract",
                "create_contract",
                json!({
                    "from": "asset", "asset": canonical(usd), "contract_id": address(asset_contract(usd)),
                }),
            ),
        ),
        // The footprint leads with another contract's data.
        story(
            op::create_contract("new", &digest("wasm"), []),
            host(
                "CreateContractV2",
                "create_contract_v2",
                json!({
                    "from": "address", "address": address("deployer"), "contract_id": address(contract("new")),
                    "parameters": [], "parameters_decoded": [], "parameters_json": [], "parameters_json_decoded": [],
                    "ledger_key_hash": hashes,
                }),
            ),
        )
        .footprint(read, written),
        story(
            op::extend_ttl(500).updates(lifetime(10), lifetime(507)),
            soroban(
                "extend_footprint_ttl",
                json!({ "extend_to": 500, "contract_id": address(vault), "ledger_key_hash": hashes }),
            ),
        )
        .footprint(read, written)
        .effect(
            "extend_footprint_ttl",
            "alice",
            json!({ "entries": [xdr64(&lifetime(0).key())], "extend_to": 500 }),
        ),
        story(op::restore_footprint(), soroban("restore_footprint", json!({ "contract_id": "" }))).effect(
            "restore_footprint",
            "alice",
            json!({ "entries": [] }),
        ),
    ]
}

/// A call that moves dollars in each of CAP-67's ways.
fn call(common: Value) -> Story {
    let usd = &usd();
    let vault = &contract("vault");
    let token = Token::asset(usd);
    let call = op::invoke(vault, "go", [ScVal::U32(5)]).events([
        event::with_muxed_id(token.transfer(vault, "bob", 1), ScVal::U64(9)),
        token.mint(vault, 2),
        token.event("approve", ["bob".to_address()], val::amount(9)),
        token.clawback("bob", 3),
        token.burn("bob", 4),
    ]);
    let values = [val::address(vault), val::symbol("go"), ScVal::U32(5)];
    let typed = |values: [String; 3]| -> Value {
        ["Address", "Sym", "U32"]
            .iter()
            .zip(values)
            .map(|(kind, value)| json!({ "type": kind, "value": value }))
            .collect()
    };
    let moved = |stroops, more| join([amount_of("", usd, stroops), more]);
    let details = json!({
        "contract_id": address(vault),
        "parameters": typed(values.each_ref().map(xdr64)),
        "parameters_decoded": typed([address(vault), "go".into(), "5".into()]),
        "parameters_json": values.each_ref().map(xdr64),
        "parameters_json_decoded": [{ "address": address(vault) }, { "symbol": "go" }, { "u32": 5 }],
        "asset_balance_changes": [
            moved(1, json!({ "type": "transfer", "from": address(vault), "to": address("bob"), "destination_muxed_id": "9" })),
            moved(2, json!({ "type": "mint", "to": address(vault) })),
            moved(3, json!({ "type": "clawback", "from": address("bob") })),
            moved(4, json!({ "type": "burn", "from": address("bob") })),
        ],
    });
    story(call, join([common, details]))
        .effect(
            "contract_debited",
            "alice",
            moved(1, json!({ "contract_event_type": "transfer", "contract": address(vault) })),
        )
        .effect("account_credited", sample::muxed("bob", 9), moved(1, json!({ "contract_event_type": "transfer" })))
        .effect(
            "contract_credited",
            "alice",
            moved(2, json!({ "contract_event_type": "mint", "contract": address(vault) })),
        )
        .effect("account_debited", "bob", moved(3, json!({ "contract_event_type": "clawback" })))
        .effect("account_debited", "bob", moved(4, json!({ "contract_event_type": "burn" })))
        .transfer("contract", vault, "bob", usd, 1)
        .meant_for(9)
        .mint("contract", vault, usd, 2)
        .loss("contract", "clawback", "bob", usd, 3)
        .loss("contract", "burn", "bob", usd, 4)
}
