use super::*;
use crate::schema::Type;

/// The columns of the parameters, each with its type, and `?` if it can be null.
fn parameters(spec: SpecBuilder, written: &[&str]) -> Vec<String> {
    fn shown(ty: Type) -> String {
        match ty {
            Type::List(item) => format!("[{}]", shown(*item)),
            Type::Record(_, fields) => format!("{{{}}}", Vec::from_iter(fields.to_vec().iter().map(column)).join(", ")),
            other => format!("{other:?}"),
        }
    }
    fn column(column: &crate::schema::Column) -> String {
        format!("{} {}{}", column.name, shown(column.ty), if column.nullable { "?" } else { "" })
    }
    let decoder = decoder_of(&spec.event("e", &[], &[], written, Format::Vec));
    let columns = decoder.tables()[0].schema().columns(Form::Stream, Revision::LATEST);
    columns[8..columns.len() - 1].iter().map(column).collect()
}

#[test]
fn each_type_has_the_column_that_sql_can_work_with_or_else_json() {
    let spec = spec()
        .enumeration("Side", &[("Buy", 0)])
        .union("Mode", &[("On", &[]), ("Off", &[])])
        .union("Key", &[("Of", &["u32"])])
        .structure("Leg", &["side: Side", "size: Option<u64>"])
        .structure("Node", &["next: Option<Node>"])
        .structure("Twice", &["a: u32"])
        .structure("Twice", &["b: u32"])
        .structure("Nothing", &[])
        .naming("Context");
    let cases = [
        ("a: i128", "a Wide?"),
        ("b: Vec<Leg>", "b [{side Text, size Unsigned?}]"),
        ("c: (u32, BytesN<4>)", "c {_0 Long, _1 Bytes}"),
        ("d: Vec<u128>", "d [Wide]?"),
        ("e: Mode", "e Text"),
        ("f: Timepoint", "f Time?"),
        ("g: Key", "g Json?"),
        ("h: Node", "h Json?"),
        ("i: Twice", "i Json?"),
        ("j: Context", "j Json?"),
        ("k: Vec<Option<u32>>", "k Json?"),
        ("l: I256", "l Json?"),
        ("m: Nothing", "m Json?"),
    ];

    assert_eq!(parameters(spec, &cases.map(|(written, _)| written)), cases.map(|(_, column)| column));
}

#[test]
fn names_that_are_ours_or_each_others_get_a_number_and_fields_keeps_the_declared_ones() {
    let written = ["fields: u32", "Position: u32", "to: u32", "TO: u32", "a\"b\\: u32", "record_key: u32"];
    let decoder = decoder_of(&spec().event("e", &[], &[], &written, Format::Vec));
    let meta = emitting([(vec![], val::vec((1..=6u32).map(ScVal::from)))]);

    assert_eq!(
        select(
            &decoder,
            &meta,
            "pool_event_e",
            &["fields_2", "Position_2", "to", "TO_2", "a_b_", "record_key_2", "fields"]
        ),
        json!([[1, 2, 3, 4, 5, 6, {"fields": 1, "Position": 2, "to": 3, "TO": 4, "a\"b\\": 5, "record_key": 6}]])
    );
}

#[test]
fn a_record_whose_path_reads_like_anothers_is_json() {
    let spec = spec().structure("Inner", &["x: u32"]).structure("Outer", &["b: Inner"]);

    assert_eq!(parameters(spec, &["a: Outer", "a_b: Inner"]), ["a {b {x Long}}", "a_b Json?"]);
}

#[test]
fn a_value_that_is_too_large_for_its_column_is_null_there_and_exact_in_fields() {
    let decoder = decoder_of(&spec().event("e", &[], &[], &["a: i128", "b: Vec<i128>", "c: Timepoint"], Format::Vec));
    let list = val::vec([val::amount(1), val::amount(i128::MIN)]);
    let meta = emitting([(vec![], val::vec([val::amount(10i128.pow(38)), list, ScVal::Timepoint(u64::MAX.into())]))]);

    let exact = json!({"a": 10i128.pow(38).to_string(), "b": ["1", i128::MIN.to_string()], "c": u64::MAX});
    assert_eq!(select(&decoder, &meta, "pool_event_e", &["a", "b", "c", "fields"]), json!([[null, null, null, exact]]));
}

#[test]
fn specs_that_would_give_too_many_tables_or_columns_are_refused() {
    let chain = |fields: &[&str], length: usize| {
        let link = |spec: SpecBuilder, level: usize| {
            let fields = Vec::from_iter(fields.iter().map(|name| format!("{name}: T{}", level - 1)));
            spec.structure(&format!("T{level}"), &Vec::from_iter(fields.iter().map(String::as_str)))
        };
        (1..=length).fold(spec().structure("T0", &["x: u32"]), link).function("f", &[&format!("a: T{length}")], "()")
    };
    let events = (0..1_001).fold(spec(), |spec, number| spec.event(&format!("e{number}"), &[], &[], &[], Format::Map));
    let refusal = |spec: SpecBuilder| {
        let groups = ["one", "two"].map(|name| (name.to_owned(), group_of(spec.section())));
        format!("{:#}", Decoder::of(groups.into()).unwrap_err())
    };

    assert!(
        refusal(chain(&["l", "m", "r"], 14))
            .ends_with("one_call_f: it has more columns and fields than the limit of 1000")
    );
    assert!(refusal(chain(&["only"], 40)).ends_with("nest deeper than the limit of 16"));
    assert_eq!(refusal(events), "[two]: there are more tables than the limit of 2000");
}

#[test]
fn a_table_has_changed_only_if_its_columns_have() {
    let with = |fields: &[&str], doc| {
        decoder_of(&spec().structure("S", fields).function("f", &["s: Vec<S>"], "()").doc(doc).function("g", &[], "()"))
    };
    let first = with(&["a: u32"], "");

    assert_eq!(with(&["a: i64"], "Now with a comment.").changed_since(&first), []);
    for fields in [&["a: u64"][..], &["b: u32"], &["a: Option<u32>"], &["a: u32", "b: u32"]] {
        assert_eq!(TableId::list(&with(fields, "").changed_since(&first)), "pool_call_f");
    }
}
