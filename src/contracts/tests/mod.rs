//! Reading specs and types. How values fit them is tested through the tables.

mod drafts;

use proptest::collection::vec;
use proptest::prelude::*;
use stellar_xdr::{ScSpecEntry, ScSpecEventDataFormat as Format, ScSpecTypeDef as TypeDef};

use super::names::{self, Names};
use super::spec::{MAX_SPEC_BYTES, MAX_SPEC_ENTRIES, MAX_TYPE_DEPTH};
use super::syntax::{self, Written};
use super::*;
use crate::sample::spec::{SpecBuilder, spec};
use crate::tables::tests::seeded;

fn pool() -> SpecBuilder {
    spec()
        .structure("Request", &["address: Address", "amount: i128", "kind: u32"])
        .structure("Pair", &["0: u32", "1: Symbol"])
        .union("Key", &[("Admin", &[]), ("Balance", &["Address"])])
        .enumeration("Side", &[("Buy", 0), ("Sell", 1)])
        .errors("PoolError", &[("Empty", 1), ("Frozen", 2)])
        .errors("TokenError", &[("Short", 1)])
        .function("submit", &["from: Address", "requests: Vec<Request>"], "Result<Map<u32, i128>, PoolError>")
        .doc("Does it all.\nAt once.\n\n### Arguments")
        .function("gulp", &[], "()")
        .doc("Takes the rest.")
        .event("Swap", &["swap"], &["to: Address"], &["amount: i128"], Format::Map)
}

fn refusal(file: Vec<u8>) -> String {
    format!("{:#}", Spec::section_of(file).and_then(|section| Spec::read(&section)).unwrap_err())
}

#[test]
fn a_spec_is_read_from_a_module_among_other_sections_or_alone() {
    let others = b"\x01\x04\x01\x60\0\0\0\x05\x04name";
    let module = [&pool().wasm()[..8], others, &pool().wasm()[8..], others].concat();

    for file in [module, pool().section()] {
        let spec = Spec::read(&Spec::section_of(file).unwrap()).unwrap();
        let submit = spec.function(b"submit").unwrap();
        assert_eq!(
            submit.to_string(),
            "submit(from: Address, requests: Vec<Request>) -> Result<Map<u32, i128>, PoolError>"
        );
        assert_eq!(submit.doc, "Does it all. At once.");
        assert_eq!(spec.definition(b"Pair"), Some(&Definition::Tuple(vec![TypeDef::U32, TypeDef::Symbol])));
        assert_eq!(spec.events[0].prefix, ["swap"]);
    }
}

#[test]
fn only_the_comments_that_tables_show_are_kept_for_storing() {
    let stripped = Spec::read(&Spec::stripped(&pool().section(), &["gulp".to_owned()].into()).unwrap()).unwrap();

    assert_eq!(Vec::from_iter(stripped.functions.iter().map(|function| &function.doc)), ["", "Takes the rest."]);
    assert_eq!(stripped.types, Spec::read(&pool().section()).unwrap().types);
}

#[test]
fn a_code_with_two_names_has_that_of_its_functions_own_errors_or_else_both() {
    let spec = Spec::read(&pool().section()).unwrap();

    assert_eq!(spec.error_name(b"submit", 1).unwrap(), "Empty");
    assert_eq!(spec.error_name(b"gulp", 1).unwrap(), "Empty or Short");
    assert_eq!(spec.error_name(b"gulp", 2).unwrap(), "Frozen");
    assert_eq!(spec.error_name(b"gulp", 3), None);
    assert_eq!(ASSET.error_name(b"transfer", 13).unwrap(), "TrustlineMissingError");
}

#[test]
fn what_is_no_spec_or_is_past_a_limit_is_refused_with_the_reason() {
    let nested = |depth: usize| {
        let mut builder = spec().function("f", &["a: u32"], "()");
        let ScSpecEntry::FunctionV0(function) = &mut builder.entries[0] else { unreachable!() };
        function.outputs = vec![(1..depth).fold(TypeDef::U32, |inner, _| syntax::vector(inner))].try_into().unwrap();
        builder.section()
    };
    let module = pool().wasm();

    assert!(Spec::read(&nested(MAX_TYPE_DEPTH)).is_ok());
    for (file, reason) in [
        (b"[blend]\n".to_vec(), "neither a Wasm module nor"),
        (module[..8].to_vec(), "has no spec"),
        (module[..module.len() - 1].to_vec(), "cut short"),
        (pool().section()[..200].to_vec(), "damaged or cut short"),
        (nested(MAX_TYPE_DEPTH + 1), "deeper than the limit of 32"),
        (nested(300), "deeper than the limit of 32"),
        (spec().function("f", &[], "()").section().repeat(MAX_SPEC_ENTRIES + 1), "limit of 2000"),
        (vec![0; MAX_SPEC_BYTES + 4], "the limit is 1048576"),
    ] {
        let refusal = refusal(file);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn types_are_read_in_any_case_and_spacing_and_written_in_one_way() {
    let spec = Spec::read(&pool().section()).unwrap();
    let read = |text| syntax::type_def(text, &spec).map(|ty| Written(&ty).to_string()).map_err(|why| why.to_string());

    assert_eq!(read(" vec < ( ADDRESS,request , ) > ").unwrap(), "Vec<(Address, Request)>");
    assert_eq!(read("Option<Map<symbol,bytesn<32>>>").unwrap(), "Option<Map<Symbol, BytesN<32>>>");
    for (text, reason) in [
        ("int", "there is no type int; there are bool, u32"),
        ("Requests", "and the spec's Key, Pair"),
        ("Vec<u32", "a > is missing"),
        ("Map<u32>", "Map<K, V>"),
        ("BytesN<x>", "BytesN<32>"),
        ("u32 u32", "stands after the type"),
        (&"Vec<".repeat(100_000), "limit of 32"),
    ] {
        assert!(read(text).unwrap_err().contains(reason), "{:?}", read(text));
    }
}

#[test]
fn names_become_legal_and_distinct_and_a_free_one_is_never_taken_by_a_numbered_one() {
    let wanted = ["to", "To", "to_2", "position", "0", "", "a b`é"].map(names::column);

    assert_eq!(Names::besides(["POSITION"]).give(wanted), ["to", "To_3", "to_2", "position_2", "_0", "_", "a_b__"]);
    assert_eq!(names::table_parts(["SetCurrent", "set", "Set"].into_iter()), ["set_current_2", "set", "set_2"]);
    let parts = ["SetAdmin", "set admin", "NFTMinted", "ADMIN_SET", "../x", ""].map(names::table_part);
    assert_eq!(parts, ["set_admin", "set_admin", "nft_minted", "admin_set", "___x", "_"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, ..seeded() })]

    #[test]
    fn a_mutated_module_is_refused_or_gives_tables_with_valid_schemas(
        edits in vec((any::<prop::sample::Index>(), prop_oneof![0..8u8, any::<u8>()]), 1..4),
        cut in prop::option::weighted(0.1, any::<prop::sample::Index>()),
    ) {
        let mut module = pool().wasm();
        for (place, byte) in edits {
            *place.get_mut(&mut module) = byte;
        }
        module.truncate(cut.map_or(usize::MAX, |cut| cut.index(module.len())));

        if let Ok(section) = Spec::section_of(module) && Spec::read(&section).is_ok() {
            crate::tables::assert_gives_valid_schemas(section);
        }
    }
}
