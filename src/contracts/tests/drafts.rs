use stellar_xdr::{ContractEventV0, ScVal};

use super::*;
use crate::contracts::draft::{Drafts, MOST_SHAPES};
use crate::sample::{list, val};

fn emitted(topics: impl IntoIterator<Item = ScVal>, data: ScVal) -> ContractEventV0 {
    ContractEventV0 { topics: list(topics), data }
}

#[test]
fn each_shape_that_the_spec_lacks_is_drafted_with_types_that_all_its_events_fit() {
    let spec = Spec::read(&pool().section()).unwrap();
    let alice = || val::address("alice");
    let request = val::record([("address", alice()), ("amount", val::amount(1)), ("kind", 2u32.into())]);
    let events = [
        emitted([val::symbol("swap"), alice()], val::record([("amount", val::amount(5))])),
        emitted([val::symbol("swap"), alice()], val::amount(5)),
        emitted([val::symbol("supply"), alice()], val::vec([val::amount(1), ScVal::Void, val::vec([])])),
        emitted([val::symbol("supply"), 7u32.into()], val::vec([val::amount(2), true.into(), val::vec([request])])),
        emitted([val::string("Pair"), val::string("sync all")], val::record([("a", 1u64.into()), ("b", ScVal::Void)])),
        emitted([], ScVal::Void),
    ];
    let mut drafts = Drafts::new(&spec);
    events.iter().for_each(|event| drafts.see(event));

    let drafts = drafts.finish();
    let shown = drafts.iter().map(|it| format!("{} {}: {:?} {:?}", it.count, it.name, it.event.topics, it.event.data));
    assert_eq!(
        Vec::from_iter(shown),
        [
            "1 unnamed: [] []",
            r#"1 pair_sync_all: [] ["a: u64", "b: Val"]"#,
            r#"2 supply: ["topic_1: Val"] ["value_0: i128", "value_1: Option<bool>", "value_2: Vec<Request>"]"#,
            r#"1 swap_2: ["topic_1: Address"] ["value: i128"]"#,
        ]
    );
    let declared: Vec<_> = drafts.iter().map(|draft| draft.event.parse(&draft.name, &spec).unwrap()).collect();
    assert!(events[1..].iter().all(|event| declared.iter().any(|it| spec.event_match(it, event).is_some())));
}

#[test]
fn a_contract_with_endless_shapes_gets_a_limited_number_of_drafts() {
    let spec = Spec::default();
    let mut drafts = Drafts::new(&spec);
    (0..150).for_each(|number| drafts.see(&emitted([val::symbol(format!("user{number}"))], ScVal::Void)));

    assert_eq!((drafts.left_out, drafts.finish().len()), (50, MOST_SHAPES));
}
