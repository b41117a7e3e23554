//! The stored formats, as literal bytes that every later release must keep opening.

use std::path::Path;

use anyhow::Result;

use super::*;
use crate::ledger::Position;
use crate::tables::TableId;

const CHECKPOINT_1: &str = concat!(
    r#"{"version":1,"id":"0f","counter":9,"instance":"1e","network":"Test SDF Network ; September 2015","#,
    r#""start_ledger":250,"start_hash":"0101010101010101010101010101010101010101010101010101010101010101","#,
    r#""ledger":{"sequence":255,"hash":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","#,
    r#""closed_at":5000},"format":"avro_confluent","#,
    r#""contracts":["cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc"],"shard":[250,300],"#,
    r#""tables":{"trades":{"first_ledger":252,"partitions":3,"records":17}}}"#
);
const CHECKPOINT_2: &str = concat!(
    r#"{"version":2,"id":"0f","counter":9,"instance":"1e","network":"n","start_ledger":64,"start_hash":null,"ledger":null,"#,
    r#""format":"json","contracts":[],"shard":null,"#,
    r#""tables":{"accounts":{"first_ledger":64,"partitions":3,"records":17,"complete_for":64}},"#,
    r#""epochs":[{"first_ledger":64,"tables":["accounts"],"watched":true,"revision":2,"release":"0.2.0","forgotten":true}],"#,
    r#""history_from":70,"dropped":{"offers":66},"claim":{"last_ledger":null},"#,
    r#""bid":{"tables":["trades"],"first_ledger":70,"last_ledger":80},"#,
    r#""watchlist":{"subjects":2,"first_ledger":66,"last_joined":65,"digest":"00ff","sweep_from":66},"#,
    r#""snapshot":{"loading":{"checkpoint":127,"complete_for":128,"rows":{"accounts":5},"last_key":"AAAA","done":500,"#,
    r#""seconds_left":3},"loaded":{"checkpoint":63,"ledger":63}},"#,
    r#""writer":{"at":5000,"lease_ms":15000,"tip":130,"ledgers_per_minute":12}}"#
);
const CHECKPOINT_3: &str = concat!(
    r#"{"version":3,"id":"0f","counter":9,"instance":"1e","network":"n","start_ledger":64,"start_hash":null,"ledger":null,"#,
    r#""format":"json","contracts":[],"shard":null,"#,
    r#""tables":{"accounts":{"first_ledger":64,"partitions":3,"records":17,"complete_for":64}},"#,
    r#""epochs":[{"first_ledger":64,"tables":["accounts"],"watched":true,"revision":3,"release":"0.3.0"}],"#,
    r#""watchlist":{"subjects":2,"first_ledger":66,"serial":67,"digest":"00ff","list_digest":"0f0f","missing":[[60,61]]},"#,
    r#""snapshot":{"loaded":{"checkpoint":63,"ledger":63},"floor":127,"newest_stamp":130,"reloaded_at":4000},"#,
    r#""jobs":[{"job":"snapshot","load":{"checkpoint":127,"complete_for":66,"comes_first":false,"rows":{"accounts":5},"#,
    r#""last_key":"AAAA","done":500,"seconds_left":3}},{"job":"sweep","first_ledger":66,"swept":["accounts"]},"#,
    r#"{"job":"replay","since":1000,"pass":{"newcomers_from":60,"floor":62,"next_ledger":63,"last_ledger":65,"#,
    r#""rows":{"trades":2}}},{"job":"snapshot","load":null}],"writer":null}"#
);
const LEDGER: Position = Position { sequence: 255, hash: [0xaa; 32], closed_at: 5_000 };
const PARENT: Position = Position { sequence: 254, hash: [0xbb; 32], closed_at: 256 };

fn bundle(version: u8) -> Vec<u8> {
    [&[version][..], &[0xaa; 32], b"\0\0\0\0\0\0\x13\x88", &[0xbb; 32], b"\0\0\0\0\0\0\x01\0", b"payload"].concat()
}

/// A store in which an earlier run has left `entries`.
fn reopened(folder: &Path, entries: &[(&str, &[u8])], if_damaged: IfDamaged) -> Result<State> {
    let mut batch = Changes::default();
    entries.iter().for_each(|(key, value)| batch.insert(*key, *value));
    State::open(folder, IfDamaged::Fail)?.apply(batch)?;
    State::open(folder, if_damaged)
}

#[test]
fn version_3_is_read_and_written_byte_for_byte() {
    let checkpoint = Checkpoint::from_bytes(CHECKPOINT_3.as_bytes()).unwrap();

    assert_eq!(String::from_utf8(checkpoint.to_bytes()).unwrap(), CHECKPOINT_3);
}

#[test]
fn what_version_2_owed_becomes_jobs_and_its_other_fields_stay() {
    let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Map<_, _>>(bytes).unwrap();
    let checkpoint = Checkpoint::from_bytes(CHECKPOINT_2.as_bytes()).unwrap();

    let load = checkpoint.jobs.load().unwrap();
    assert_eq!((load.checkpoint, load.complete_for, load.last_key.as_deref()), (127, 128, Some("AAAA")));
    assert_eq!((checkpoint.jobs.sweep_from(), checkpoint.snapshot_floor()), (Some(66), Some(127)));
    let written = json(&checkpoint.to_bytes());
    for (field, value) in json(CHECKPOINT_2.as_bytes()) {
        assert!(["version", "watchlist", "snapshot"].contains(&&*field) || written[&field] == value, "{field}");
    }
}

#[test]
fn version_1_is_read_whole_and_written_as_version_3() {
    let folder = tempfile::tempdir().unwrap();
    let entries = [("xc", CHECKPOINT_1.as_bytes()), ("xu:000000ff", &bundle(1))];
    let store = reopened(folder.path(), &entries, IfDamaged::Fail).unwrap();

    let checkpoint = store.checkpoint().unwrap().unwrap();
    assert_eq!((checkpoint.ledger, checkpoint.counter, checkpoint.format), (Some(LEDGER), 9, Format::AvroConfluent));
    assert_eq!(checkpoint.contract_ids().unwrap(), [[0xcc; 32]]);
    assert_eq!(
        (checkpoint.tables_at(251).unwrap(), checkpoint.tables_at(252).unwrap()),
        (vec![], vec![TableId::TRADES])
    );
    assert!(!checkpoint.is_given_up());
    let epochs = concat!(
        r#","epochs":[{"first_ledger":250,"tables":[],"watched":false,"revision":1,"release":"0.1.0"},"#,
        r#"{"first_ledger":252,"tables":["trades"],"watched":false,"revision":1,"release":"0.1.0"}],"jobs":[],"writer":null}"#
    );
    let fields = CHECKPOINT_1.strip_suffix('}').unwrap().replace(r#""version":1"#, r#""version":3"#);
    assert_eq!(String::from_utf8(checkpoint.to_bytes()).unwrap(), fields + epochs);

    let bundles = store.bundles(checkpoint.ledger).unwrap();
    let read: Vec<_> =
        bundles.iter().map(|bundle| (bundle.ledger, bundle.parent, bundle.payload.read().unwrap())).collect();
    assert_eq!(read, [(LEDGER, PARENT, "payload".into())]);

    let mut batch = Changes::default();
    journal::insert(&mut batch, Position { sequence: 256, ..LEDGER }, PARENT, b"payload");
    store.apply(batch).unwrap();
    assert_eq!(store.get(b"xu:00000100").unwrap().unwrap(), bundle(1));
}

#[test]
fn a_large_ledger_is_kept_in_a_file_until_it_is_final_or_undone() {
    let packed = vec![7; 1 << 20];
    for (final_through, next) in [(LEDGER.sequence, u32::MAX), (0, LEDGER.sequence)] {
        let folder = tempfile::tempdir().unwrap();
        let state = reopened(folder.path(), &[], IfDamaged::Fail).unwrap();
        let mut changes = Changes::default();
        state.keep_ledger(&mut changes, LEDGER, PARENT, &packed).unwrap();
        state.apply(changes).unwrap();
        state.prune_bundles(PARENT.sequence, LEDGER.sequence + 1, &mut Changes::default()).unwrap();

        assert!(state.get(b"xu:000000ff").unwrap().unwrap().len() < 100);
        let bundles = state.bundles(Some(LEDGER)).unwrap();
        assert!(bundles.len() == 1 && bundles[0].parent == PARENT && bundles[0].payload.read().unwrap() == packed);

        // A crash may come before the database learns of the removal.
        state.prune_bundles(final_through, next, &mut Changes::default()).unwrap();
        assert_eq!(folder.path().join("undo").read_dir().unwrap().count(), 0);
        assert!(state.bundles(Some(LEDGER)).unwrap().is_empty());
    }
}

#[test]
fn a_newer_version_is_refused_and_left_as_it_is() {
    for entry in [("xc", &br#"{"version":4}"#[..]), ("xu:000000ff", &bundle(4))] {
        let folder = tempfile::tempdir().unwrap();

        let error = reopened(folder.path(), &[entry], IfDamaged::Replace).unwrap_err();

        assert_eq!(crate::error::exit_status(&error), 4, "{error:#}");
        assert!(format!("{error:#}").contains("format version 4"), "{error:#}");
        assert!(!folder.path().join("sled.damaged").exists());
    }
}

#[test]
fn a_value_that_is_cut_short_is_damage() {
    for entry in [("xc", &CHECKPOINT_1.as_bytes()[..90]), ("xu:000000ff", &bundle(1)[..50])] {
        let folder = tempfile::tempdir().unwrap();

        let store = reopened(folder.path(), &[entry], IfDamaged::Replace).unwrap();

        assert_eq!(store.get(entry.0.as_bytes()).unwrap(), None);
        assert!(folder.path().join("sled.damaged").is_dir());
    }
}
