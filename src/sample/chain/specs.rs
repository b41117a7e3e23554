//! The Wasm of each of the chain's contracts: a spec, and no code.

use stellar_xdr::ScSpecEventDataFormat as Format;

use crate::sample::spec::spec;

pub(super) fn wasm(name: &str) -> Vec<u8> {
    let spec = spec().function("__constructor", &["admin: Address"], "()");
    let spec = match name {
        "token" => spec
            .errors("TokenError", &[("InsufficientBalance", 10)])
            .function("mint", &["to: Address", "amount: i128"], "()")
            .function("transfer", &["from: Address", "to: Address", "amount: i128"], "()")
            .doc("Fails if the sender holds too little.")
            .function("approve", &["from: Address", "spender: Address", "amount: i128", "live_until_ledger: u32"], "()")
            .event("Mint", &["mint"], &["to: Address"], &["amount: i128"], Format::SingleValue)
            .event("Transfer", &["transfer"], &["from: Address", "to: Address"], &["amount: i128"], Format::SingleValue)
            .event(
                "Approve",
                &["approve"],
                &["from: Address", "spender: Address"],
                &["amount: i128", "live_until_ledger: u32"],
                Format::Vec,
            ),
        // Like most real contracts, it does not declare its events.
        "vault" => spec
            .function("withdraw", &["to: Address", "amount: i128"], "()")
            .function("write_note", &["author: Address", "note: String"], "()")
            .function("erase_note", &["author: Address"], "()")
            .function("propose", &["settings: Bytes"], "()"),
        _ => panic!("the chain has no contract called {name}"),
    };
    spec.wasm()
}
