use super::*;
use crate::engine::{Range, TableChoice};
use crate::ledger::{Network, Position};
use crate::sink::Neighbour;
use crate::tables::{Group, Tables};
use crate::watch::{Subject, Watchlist};

fn request(name: &str, tables: &[TableId], first: u32, last: Option<u32>) -> Request {
    Request {
        name: name.to_owned(),
        tables: TableChoice { listed: Some(tables.to_vec().into()), ..TableChoice::default() },
        range: Range { end: last, ..Range::between(first, 0) },
        ..Request::new(Network::testnet(), Format::Avro, Vec::new())
    }
}

fn start(stored: &Stored, request: &Request) -> Result<Plan> {
    plan(
        stored,
        request,
        Some(Beginning { first_ledger: request.range.start_number().unwrap(), snapshot: FirstSnapshot::None }),
    )
}

/// What is stored once `request` has been claimed, and written up to `last`.
fn after(stored: &Stored, request: &Request, last: u32) -> Stored {
    let Timeline { mut checkpoint, spans } = start(stored, request).unwrap().timeline;
    checkpoint.advance(Position { sequence: last, ..Position::default() });
    Stored { checkpoint: Some(checkpoint), spans, ..stored.clone() }
}

fn beside(name: &str, record: impl Into<bytes::Bytes>) -> Stored {
    Stored {
        neighbours: vec![Neighbour { name: name.to_owned(), record: record.into(), is_earlier: true, decoder: None }],
        ..Stored::default()
    }
}

fn beside_one_that_ran(other: &Request, last: u32) -> Stored {
    beside(&other.name, after(&Stored::default(), other, last).checkpoint.unwrap().to_bytes())
}

#[track_caller]
fn assert_refused(outcome: Result<Plan>, status: u8, text: &str) {
    let error = outcome.unwrap_err();
    assert!(crate::error::exit_status(&error) == status && error.to_string().contains(text), "{error}");
}

fn changing(base: &Request, add: &[TableId], drop: &[TableId]) -> Request {
    Request {
        tables: TableChoice { add: add.to_vec().into(), drop: drop.to_vec().into(), ..TableChoice::default() },
        ..base.clone()
    }
}

fn watching(base: &Request, accounts: &[u8]) -> Request {
    let subjects = accounts.iter().map(|&byte| Subject::Account([byte; 32]));
    Request { watchlist: Some(Watchlist::new(&base.network, subjects).into()), ..base.clone() }
}

#[test]
fn a_pipeline_and_its_shards_keep_off_what_another_has_written_or_claimed() {
    let stored =
        beside_one_that_ran(&request("a-shard-0-of-2", &[TableId::LEDGERS, TableId::TRADES], 10, Some(19)), 12);

    let written = start(&stored, &request("a-shard-0-of-4", &[TableId::TRADES], 10, Some(14)));
    assert_refused(written, 4, "pipeline a-shard-0-of-2 covers ledgers 10 to 14 of trades");
    assert_refused(start(&stored, &request("a", &[TableId::LEDGERS], 19, None)), 4, "covers ledger 19 of ledgers");
    assert!(start(&stored, &request("a", &[TableId::LEDGERS], 20, None)).unwrap().warnings.is_empty());
    assert!(start(&stored, &request("a", &[TableId::ACCOUNTS], 10, None)).unwrap().warnings.is_empty());
    let redo = request("redo", &[TableId::LEDGERS], 10, None);
    assert_refused(start(&stored, &redo), 4, "give --rewrite");
    assert!(start(&stored, &Request { rewrite: true, ..redo }).unwrap().warnings[0].contains("twice"));
}

#[test]
fn a_rewrite_ahead_of_a_pipeline_does_not_lock_that_one_out() {
    let live = request("live", &[TableId::LEDGERS], 10, None);
    let redo = beside_one_that_ran(&request("redo", &[TableId::LEDGERS], 10, Some(30)), 30);

    let stored = Stored { neighbours: redo.neighbours, ..after(&Stored::default(), &live, 15) };

    assert!(start(&stored, &live).unwrap().warnings[0].contains("ledgers 16 to 30"));
}

#[test]
fn a_new_pipeline_follows_those_that_share_a_history_table_and_is_warned_of_a_gap() {
    let mut shard = request("b-shard-0-of-2", &[TableId::LEDGERS], 10, Some(19));
    shard.range.all_shards = Some((10, 29));
    let stored = beside_one_that_ran(&shard, 12);
    let live = |tables: &[TableId]| request("a", tables, 40, None);
    let after_the_others = |request: &Request| {
        let mut found = None;
        let _ = plan_asking(&stored, request, |outlook| {
            found = Some(outlook.after_others);
            anyhow::bail!("it has been asked")
        });
        found.unwrap()
    };

    assert_eq!(after_the_others(&live(&[TableId::LEDGERS, TableId::TRADES])), Some(30));
    assert_eq!(after_the_others(&live(&[TableId::TRADES])), None);
    assert_eq!(after_the_others(&request("a", &[TableId::LEDGERS], 2, Some(29))), None);
    assert!(start(&stored, &live(&[TableId::LEDGERS])).unwrap().warnings[0].contains("ledgers 20 to 39 of ledgers"));
}

#[test]
fn an_overlap_that_is_already_written_locks_nobody_out() {
    let live = request("a", &[TableId::LEDGERS], 19, None);
    let shard = beside_one_that_ran(&request("a-shard-0-of-1", &[TableId::LEDGERS], 10, Some(19)), 19);

    let stored = Stored { neighbours: shard.neighbours, ..after(&Stored::default(), &live, 25) };

    assert!(start(&stored, &live).unwrap().bid.is_none());
}

#[test]
fn of_two_bids_the_later_yields() {
    let bid = start(&Stored::default(), &request("a", &[TableId::LEDGERS, TableId::ACCOUNTS], 10, None))
        .unwrap()
        .bid
        .unwrap();
    let mut stored = beside("a", bid.to_bytes());
    let rivals =
        [request("a-shard-0-of-1", &[TableId::LEDGERS], 10, Some(11)), request("b", &[TableId::ACCOUNTS], 10, None)];

    rivals.iter().for_each(|rival| assert_refused(start(&stored, rival), 4, "pipeline a "));
    stored.neighbours[0].is_earlier = false;
    rivals.iter().for_each(|rival| drop(start(&stored, rival).unwrap()));
}

#[test]
fn a_shard_that_died_before_it_could_withdraw_its_bid_does_not_lock_the_winner_out() {
    let winner = request("a-shard-0-of-2", &[TableId::LEDGERS], 10, Some(19));
    let loser = request("a-shard-0-of-4", &[TableId::LEDGERS], 10, Some(14));
    let bid = start(&Stored::default(), &loser).unwrap().bid.unwrap();

    let neighbours = beside(&loser.name, bid.to_bytes()).neighbours;
    let stored = Stored { neighbours, ..after(&Stored::default(), &winner, 12) };

    assert_eq!(start(&stored, &winner).unwrap().warnings, [""; 0]);
}

#[test]
fn a_prefix_has_one_format_and_one_network() {
    let stored = beside_one_that_ran(&request("a", &[TableId::LEDGERS], 10, Some(19)), 19);
    let other = request("b", &[TableId::TRADES], 10, None);

    assert_refused(start(&stored, &Request { format: Format::Json, ..other.clone() }), 4, "use the same format");
    assert_refused(start(&stored, &Request { network: Network::pubnet(), ..other }), 4, "writes the network");
}

#[test]
fn a_record_that_is_not_understood_stops_only_those_that_it_could_conflict_with() {
    let newer = beside("b", r#"{"version":9,"start_ledger":5,"tables":{"offers":{},"trades":{}}}"#);
    assert_refused(start(&newer, &request("a", &[TableId::OFFERS], 10, None)), 4, "format version 9");
    assert_refused(start(&newer, &request("b-shard-0-of-1", &[TableId::TRADES], 10, Some(11))), 4, "pipeline b covers");
    assert!(
        start(&newer, &request("a", &[TableId::ACCOUNTS, TableId::LEDGERS], 10, None)).unwrap().warnings[0]
            .contains(r#""b""#)
    );

    let foreign = beside("note", "hello");
    assert!(
        start(&foreign, &request("a", &[TableId::ACCOUNTS, TableId::LEDGERS], 10, None)).unwrap().warnings[0]
            .contains(r#""note""#)
    );
    assert_refused(
        start(&beside("a-shard-0-of-2", "hello"), &request("a", &[TableId::LEDGERS], 10, None)),
        4,
        "a-shard-0-of-2",
    );
}

#[test]
fn an_entry_table_comes_back_only_without_a_gap_or_to_an_empty_topic() {
    let base = request("a", &[TableId::LEDGERS, TableId::OFFERS], 10, None);
    let dropped = |last| {
        let stored = after(&after(&Stored::default(), &base, 12), &changing(&base, &[], &[TableId::OFFERS]), last);
        Stored { occupied: [TableId::OFFERS].into(), ..stored }
    };
    let back = changing(&base, &[TableId::OFFERS], &[]);

    start(&dropped(12), &back).unwrap();
    assert_refused(start(&dropped(12), &watching(&back, &[1])), 4, "delete that topic first");
    assert_refused(start(&dropped(15), &back), 4, "lacks the changes of ledgers 13 to 15");
    start(&Stored { occupied: [].into(), ..dropped(15) }, &back).unwrap();
}

#[test]
fn a_revision_is_kept_inherited_and_only_ever_raised() {
    let first = request("a", &[TableId::LEDGERS, TableId::ACCOUNTS], 10, None);
    let latest = Request { revision: Some(Revision::LATEST), ..first.clone() };
    let snapshot = Request { snapshot: true, ..first.clone() };
    let revision = |stored: &Stored, request: &Request| start(stored, request).unwrap().timeline.checkpoint.revision();
    let old = after(&Stored::default(), &Request { revision: Some(Revision::FIRST), ..first.clone() }, 12);
    let raised = after(&old, &latest, 15);

    assert_eq!((revision(&old, &first), revision(&raised, &first)), (Revision::FIRST, Revision::LATEST));
    assert_eq!(raised.checkpoint.as_ref().unwrap().epochs.at(12).unwrap().revision, Revision::FIRST);
    assert_eq!(revision(&Stored::default(), &first), Revision::LATEST);
    assert_eq!(
        revision(&beside_one_that_ran(&latest, 12), &request("b", &[TableId::TRADES], 10, None)),
        Revision::LATEST
    );
    assert_refused(start(&raised, &Request { revision: Some(Revision::FIRST), ..first }), 4, "cannot be lowered");
    assert_refused(start(&old, &snapshot), 4, "--schema-revision latest");
}

#[test]
fn a_new_list_writes_only_the_spans_that_change_and_a_restart_without_one_keeps_it() {
    let base = request("a", &[TableId::LEDGERS, TableId::ACCOUNTS], 10, None);
    let stored = after(&Stored::default(), &watching(&base, &[1, 2]), 12);

    let changed = start(&stored, &watching(&base, &[2, 3])).unwrap();
    let put = |byte, first_ledger: u32, last_ledger| {
        let key = format!("{}:{first_ledger}", Subject::Account([byte; 32]));
        SpanChange::Put(crate::state::Span::parse(&key, last_ledger, None).unwrap())
    };
    assert_eq!(changed.span_changes, [put(1, 10, Some(12)), put(3, 13, None)]);
    assert_eq!(changed.timeline.checkpoint.jobs.sweep_from(), Some(13));

    let kept = start(&stored, &base).unwrap();
    assert!(kept.span_changes.is_empty() && kept.timeline.at(13).unwrap().watchlist.unwrap().len() == 2);
}

#[test]
fn a_new_pipeline_with_a_snapshot_streams_entries_from_the_checkpoint_and_history_from_its_start() {
    let asked = Request { snapshot: true, ..request("a", &[TableId::LEDGERS, TableId::ACCOUNTS], 70, None) };

    let planned =
        plan(&Stored::default(), &asked, Some(Beginning { first_ledger: 70, snapshot: FirstSnapshot::At(63) }))
            .unwrap();

    let checkpoint = planned.timeline.checkpoint;
    assert!(checkpoint.awaits_snapshot() && checkpoint.next_ledger() == 64);
    assert_eq!(
        (checkpoint.tables_at(69).unwrap(), checkpoint.tables_at(70).unwrap()),
        (vec![TableId::ACCOUNTS], vec![TableId::LEDGERS, TableId::ACCOUNTS])
    );
}

#[test]
fn a_group_gives_an_earlier_release_s_pipeline_no_table_that_the_same_flags_did_not() {
    let of_release_0_2 = |tables: Vec<TableId>| {
        let stored = after(&Stored::default(), &request("a", &tables, 10, None), 12);
        let record = String::from_utf8(stored.checkpoint.unwrap().to_bytes()).unwrap();
        let checkpoint = Checkpoint::from_bytes(record.replace(crate::state::RELEASE, "0.2.0").as_bytes()).unwrap();
        Stored { checkpoint: Some(checkpoint), ..Stored::default() }
    };
    let since =
        |release| Vec::from_iter(TableId::BUILT_IN.iter().copied().filter(|table| table.profile().since <= release));
    let (first, second) = (since((0, 1)), since((0, 2)));
    let tables = |stored: &Stored, [listed, add, drop]: [&[Group]; 3]| {
        let [listed, add, drop] =
            [listed, add, drop].map(|groups| Tables { groups: groups.to_vec(), named: Vec::new() });
        let listed = Some(listed).filter(|listed| !listed.groups.is_empty());
        let tables = TableChoice { offered: TableId::BUILT_IN.to_vec(), listed, add, drop };
        start(stored, &Request { tables, ..request("a", &[], 10, None) })
            .unwrap()
            .timeline
            .checkpoint
            .table_ids()
            .unwrap()
    };

    assert_eq!(tables(&Stored::default(), [&[], &[], &[]]), TableId::BUILT_IN);
    assert_eq!(tables(&of_release_0_2(first.clone()), [&[Group::All], &[], &[Group::Derived]]), first);
    assert_eq!(tables(&of_release_0_2(second.clone()), [&[Group::All], &[Group::Derived], &[]]), second);
    assert_eq!(tables(&of_release_0_2(first), [&[], &[Group::Derived], &[]]), TableId::BUILT_IN);
}

#[test]
fn the_spans_of_a_pipeline_that_begins_with_a_snapshot_claim_no_ledger_before_its_history() {
    let asked = Request { snapshot: true, ..request("a", &[TableId::TRADES, TableId::ACCOUNTS], 100, None) };

    let origin = Beginning { first_ledger: 100, snapshot: FirstSnapshot::At(63) };
    let timeline = plan(&Stored::default(), &watching(&asked, &[1]), Some(origin)).unwrap().timeline;

    assert_eq!(Vec::from_iter(timeline.spans.iter().map(|span| span.first_ledger)), [100]);
    assert_eq!(timeline.at(64).unwrap().watchlist.unwrap().len(), 1);
}

#[test]
fn a_run_that_comes_upon_a_backfill_of_its_own_name_is_told_that_it_has_no_entry_tables() {
    let backfill = request("default", &[TableId::LEDGERS], 2, Some(20));
    let stored = after(&Stored::default(), &backfill, 20);
    let plain = Request::new(Network::testnet(), Format::Avro, TableId::BUILT_IN.to_vec());
    let mut mended = Request { snapshot: true, ..plain.clone() };
    mended.tables.add.groups.push(Group::Entries);

    let warnings = plan(&stored, &plain, None).unwrap().warnings;

    assert!(warnings[0].contains("no entry tables") && warnings[0].contains("--add-tables entries --snapshot"));
    assert!(plan(&stored, &backfill, None).unwrap().warnings.is_empty());
    let mended = plan(&stored, &mended, None).unwrap();
    assert!(mended.warnings.is_empty() && mended.timeline.checkpoint.jobs.has_snapshot());
}

#[test]
fn ledgers_of_another_watchlist_are_no_history_for_a_new_pipeline() {
    let tables = [TableId::BALANCE_CHANGES];
    let stored = beside_one_that_ran(&watching(&request("back", &tables, 2, Some(40)), &[1]), 30);
    let live = request("a", &tables, 41, None);

    for other in [live.clone(), watching(&live, &[1, 2])] {
        let warnings = start(&stored, &other).unwrap().warnings;
        assert!(warnings[0].contains("back covers ledgers 2 to 40 of balance_changes only for its watchlist"));
    }
    assert!(start(&stored, &watching(&live, &[1])).unwrap().warnings.is_empty());
    let overlapping = watching(&request("a", &tables, 2, Some(40)), &[2]);
    assert_refused(start(&stored, &overlapping), 4, "involve both lists would stand twice");
}

#[test]
fn a_start_before_the_pipeline_s_is_sent_to_another_pipeline_under_the_flag_that_was_given() {
    let stored = after(&Stored::default(), &request("a", &[TableId::LEDGERS], 40, None), 45);
    let mut earlier = request("a", &[TableId::LEDGERS], 2, Some(39));

    assert_refused(start(&stored, &earlier), 4, "--start-ledger 2 is before ledger 40");
    assert_refused(start(&stored, &earlier), 4, "up to ledger 39 with another --pipeline");
    earlier.range.starts_by_time = true;
    assert_refused(start(&stored, &earlier), 4, "--start-time, at ledger 2, is before");
}
