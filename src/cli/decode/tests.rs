use std::path::Path;

use super::*;
use crate::sample::spec::spec;
use crate::sample::{account, contract};
use crate::tables::TableId;

/// `POOL` stands for an address.
fn read_text(text: &str) -> Result<Arc<Decoder>> {
    let folder = tempfile::tempdir().unwrap();
    let pool = spec().structure("Request", &["amount: i128"]).function("submit", &["requests: Vec<Request>"], "()");
    std::fs::write(folder.path().join("pool.wasm"), pool.wasm()).unwrap();
    std::fs::write(folder.path().join("pool.xdr"), pool.section()).unwrap();
    let path = folder.path().join("decode.toml");
    let pool = contract("pool").to_string();
    std::fs::write(&path, text.replace("POOL", &pool).replace("lowered", &pool.to_lowercase())).unwrap();
    DecodeArgs { decode: Some(path), ..Default::default() }.read().map(Option::unwrap)
}

const CLEAN: &str = r#"
[blend_v2]
addresses = ["POOL"]
spec = "pool.wasm"
calls = ["submit"]

[blend_v2.events.supply]
topics = ["from: Address"]
data = ["request: Request"]
"#;

#[test]
fn a_file_gives_the_same_tables_however_it_was_typed_and_saved() {
    let typed = "\u{feff}[Blend-V2]\r\nCalls = 'SUBMIT'\r\nSpec = \"pool.xdr\"\r\naddresses = \" lowered \"\r\n\r\n\
        events.supply = { prefix = 'supply', topics = ['from:address'], data = ' request : request' }\r\n";
    let clean = read_text(CLEAN).unwrap();

    assert_eq!(TableId::list(clean.tables()), "blend_v2_call_submit,blend_v2_event_supply");
    assert_eq!(read_text(typed).unwrap().declarations(), clean.declarations());
}

#[test]
fn a_mistake_is_a_usage_error_with_its_line_and_what_would_be_right() {
    let alice = account("alice").to_string();
    for (wrong, right, expected) in [
        ("[blend_v2]\n", "", "line 2: addresses is not in a group"),
        ("[blend_v2]", "[\"2 pools\"]", "line 2: [2 pools] starts the names of tables"),
        ("addresses", "adresses", "line 3: there is no key adresses here"),
        ("[\"POOL\"]", "[]", "line 2: [blend_v2] names no contract"),
        ("\"POOL\"", "\n\"POOL\",\n\"CAJJZSGM\"", "line 5: \"CAJJZSGM\" is not"),
        ("POOL", &alice, "is not a contract, whose address starts with C"),
        ("POOL", "native", "line 3: write the asset's contract"),
        ("addresses", "code", "line 3: expected a Wasm's hash"),
        ("POOL", &"ab".repeat(32), "line 3: this is a Wasm's hash, and belongs under code"),
        ("\"POOL\"", "“POOL”", "line 3 is not valid TOML"),
        ("pool.wasm", "decode.toml", "neither a Wasm module nor the XDR of a spec"),
        ("pool.wasm", " ", "line 4: spec is one file's name"),
        ("\n[blend_v2]", "```toml\n[blend_v2]", "the fence of a Markdown block"),
        ("data =", "[blend_v2.events.supply_current]\ndata =", "SQL has blend_v2_event_supply_current for"),
        ("pool.wasm", "gone.wasm", "line 4: cannot read the spec in"),
        ("spec = \"pool.wasm\"", "", "line 5: calls are typed by the contract's spec"),
        ("submit", "sumbit", "line 5: the spec has no function sumbit; did you mean submit?"),
        ("[\"submit\"]", "[7]", "line 5: expected text in quotes"),
        ("events.supply", "events", "line 8: topics needs a section: [NAME.events.EVENT]"),
        ("from: Address", "from", "line 8: \"from\": write a name, a colon and a type"),
        ("from: Address", "from: Address, to: Address", "one name and one type in each pair of quotes"),
        (": Request", ": Order", "line 9: \"request: Order\": there is no type Order"),
        ("data =", "[blend_v2.events.Supply]\ndata =", "line 9: two events would have a table that ends in supply"),
        (CLEAN, "# nothing yet", "it declares no contract"),
    ] {
        let error = read_text(&CLEAN.replacen(wrong, right, 1)).unwrap_err();
        assert_eq!(crate::error::exit_status(&error), 2);
        assert!(error.to_string().contains(expected), "{right}: {error}");
    }
}

#[test]
fn the_example_files_are_read() {
    for (name, table) in [("aquarius", "trade"), ("blend", "supply"), ("soroswap", "swap")] {
        let decoder =
            read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/decode/{name}.toml"))).unwrap();
        assert!(decoder.catalog().named(&format!("{name}_event_{table}")).is_some(), "{name}");
    }
}
