use std::collections::BTreeMap;

use super::block::Packer;
use super::tree::Tree;
use super::*;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

const CHECKPOINT: &str = concat!(
    r#"{"version":1,"id":"0f","counter":9,"instance":"1e","network":"n","start_ledger":2,"start_hash":null,"#,
    r#""ledger":null,"format":"kv","contracts":[],"shard":null,"tables":{}}"#
);

fn claim(state: &State) {
    state.commit(Changes::default(), &Checkpoint::from_bytes(CHECKPOINT.as_bytes()).unwrap()).unwrap();
}

fn open(folder: &Path) -> State {
    State::open(folder, IfDamaged::Fail).unwrap()
}

fn claimed(folder: &Path) -> State {
    let state = open(folder);
    claim(&state);
    state
}

/// All but the cursor.
fn contents(state: &State) -> Map {
    let entries = state.scan(b"", None).map(Result::unwrap).filter(|(key, _)| key != CURSOR);
    entries.map(|(key, value)| (key.to_vec(), value.to_vec())).collect()
}

/// Rows of a kilobyte, and a key that is no row's.
fn rows(count: u32, letter: u8) -> Map {
    let rows = (0..count).map(|index| (row_key("t", format!("{index:06}").as_bytes()), vec![letter; 1_000]));
    rows.chain([(b"xw:span".to_vec(), vec![letter])]).collect()
}

fn inserting(map: &Map) -> Changes {
    let mut changes = Changes::default();
    map.iter().for_each(|(key, value)| changes.insert(key, value));
    changes
}

fn sled_keys(folder: &Path) -> Vec<Bytes> {
    let tree = Tree::open(&folder.join(DATABASE)).unwrap();
    entries(Bound::Unbounded, |from| Ok(Vec::from_iter(tree.first(from)?))).map(|entry| entry.unwrap().0).collect()
}

#[test]
fn it_is_an_ordered_map_whatever_the_sizes_of_its_writes_and_values() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = claimed(folder.path());
    let mut model = Map::new();
    let mut random = fastrand::Rng::with_seed(7);
    let key = |random: &mut fastrand::Rng| {
        let prefix = ["ka/", "ka/", "kb/", "kc/", "xb:"][random.usize(..5)];
        format!("{prefix}{}", random.u32(..3_000)).into_bytes()
    };
    for round in 0..36 {
        let mut changes = Changes::default();
        let removals = [10, 40, 100][round / 4 % 3];
        for _ in 0..[1, 30, 400, 7_000][round % 4] {
            let key = key(&mut random);
            if random.u32(..100) < removals {
                changes.remove(&key);
                model.remove(&key);
            } else {
                let length = if random.u32(..300) == 0 { 70_000 } else { random.usize(..4) * 700 };
                let value = vec![random.u8(..); length];
                changes.insert(&key, &value);
                model.insert(key, value);
            }
        }
        state.apply(changes).unwrap();
        if round % 10 == 9 {
            drop(state);
            state = open(folder.path());
        }

        assert!(contents(&state) == model, "round {round}");
        for _ in 0..20 {
            let key = key(&mut random);
            assert_eq!(state.get(&key).unwrap().as_deref(), model.get(&key).map(Vec::as_slice));
            let next = state.scan(&key[..4], Some(&key)).take(30).map(|entry| entry.unwrap().0.to_vec());
            let expected = model.range(key.clone()..).map(|(next, _)| next).filter(|next| **next != key);
            assert!(next.eq(expected.take_while(|next| next.starts_with(&key[..4])).take(30).cloned()));
        }
    }
}

#[test]
fn rows_share_sleds_keys_also_after_most_are_removed() {
    let folder = tempfile::tempdir().unwrap();
    claimed(folder.path()).apply(inserting(&rows(6_000, b'a'))).unwrap();
    assert!(sled_keys(folder.path()).len() < 400);

    let mut removals = Changes::default();
    rows(6_000, b'a').keys().enumerate().filter(|(at, _)| at % 16 > 0).for_each(|(_, key)| removals.remove(key));
    open(folder.path()).apply(removals).unwrap();

    assert!(sled_keys(folder.path()).len() < 100);
    assert_eq!(contents(&open(folder.path())).len(), 376);
}

#[test]
fn a_large_write_is_whole_or_absent_wherever_it_is_cut_short() {
    let before = rows(3_000, b'a');
    let after = rows(9_000, b'b');
    let changes = inserting(&after).into_sorted();
    let crashed = |part: &dyn Fn(&Store)| {
        let folder = tempfile::tempdir().unwrap();
        claimed(folder.path()).apply(inserting(&before)).unwrap();
        part(&Store::open(&folder.path().join(DATABASE)).unwrap());
        let found = contents(&open(folder.path()));
        assert!(!sled_keys(folder.path()).iter().any(|key| key.starts_with(b"\0w")));
        found
    };

    assert!(crashed(&|store| store.stage(&changes, &mut Packer::new().unwrap()).unwrap()) == before);
    for halves in 0..=2 {
        let found = crashed(&|store| {
            let rest = store.commit(&changes).unwrap();
            assert!(rest.len() > 4_000);
            store.write_in_steps(&rest[..rest.len() * halves / 2]).unwrap();
        });
        assert!(found == after, "{halves} halves");
    }
}

#[test]
fn a_reader_never_sees_a_large_write_half_done() {
    let folder = tempfile::tempdir().unwrap();
    let state = claimed(folder.path());
    std::thread::scope(|scope| {
        scope.spawn(|| state.apply(inserting(&rows(9_000, b'a'))).unwrap());
        while state.get(b"kt/000000").unwrap().is_none() {
            std::thread::yield_now();
        }
        assert!(state.get(b"kt/008999").unwrap().is_some());
    });
}

#[test]
fn clear_prefix_removes_its_keys_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let state = claimed(folder.path());
    let neighbours = Map::from([&b"ks/z"[..], b"kt", b"kt0/a"].map(|key| (key.to_vec(), vec![1])));
    state.apply(inserting(&rows(9_000, b'a'))).unwrap();
    state.apply(inserting(&neighbours)).unwrap();

    state.clear_prefix(b"kt/").unwrap();
    state.clear_prefix(b"xw:").unwrap();

    assert_eq!(contents(&state), neighbours);
}

#[test]
fn changes_count_what_they_hold_and_not_what_they_replaced() {
    let mut changes = Changes::default();
    changes.insert("ka", [0; 1_000]);
    changes.insert("kb", [0; 1_000]);
    let both = changes.bytes();
    changes.remove("ka");

    assert_eq!(both - changes.bytes(), 1_000);
    assert_eq!((changes.get(b"ka"), changes.get(b"kc")), (Some(None), None));
}

/// A store as the first release wrote it.
fn layout_1(folder: &Path, map: &Map) {
    let mut changes = inserting(map);
    changes.insert(CURSOR, CHECKPOINT);
    Tree::open(&folder.join(DATABASE)).unwrap().apply(&changes.into_sorted()).unwrap();
}

#[test]
fn layout_1_is_read_as_it_is_and_changes_with_the_first_commit() {
    let folder = tempfile::tempdir().unwrap();
    let rows = rows(5_000, b'a');
    layout_1(folder.path(), &rows);

    assert!(contents(&open(folder.path())) == rows);
    assert_eq!(sled_keys(folder.path()).len(), rows.len() + 1);

    assert!(contents(&claimed(folder.path())) == rows);
    assert!(sled_keys(folder.path()).len() < 400);
    let state = open(folder.path());
    assert!(contents(&state) == rows && state.checkpoint().unwrap().is_some());
    assert!(!folder.path().join(upgrade::OLD).exists());
}

#[test]
fn an_upgrade_loses_nothing_wherever_it_is_cut_short() {
    let rows = rows(100, b'a');
    for stage in ["copying", "copied", "moved aside", "replaced"] {
        let folder = tempfile::tempdir().unwrap();
        let [path, new, old] = [DATABASE, upgrade::NEW, upgrade::OLD].map(|name| folder.path().join(name));
        layout_1(folder.path(), &rows);
        upgrade::copy(&Store::open(&path).unwrap(), &new).unwrap();
        if stage == "copying" {
            Store::open(&new).unwrap().write(&[("kt/000099".into(), None)]).unwrap();
        }
        tree::await_closed(&path).and_then(|()| tree::await_closed(&new)).unwrap();
        if ["moved aside", "replaced"].contains(&stage) {
            fs::rename(&path, &old).unwrap();
        }
        if stage == "replaced" {
            fs::rename(&new, &path).unwrap();
        }

        assert!(contents(&claimed(folder.path())) == rows, "{stage}");
        assert!(!new.exists() && !old.exists(), "{stage}");
    }
}

#[test]
fn layout_2_is_read_from_its_literal_bytes_and_a_newer_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let put = |key: &'static [u8], value: Vec<u8>| {
        Tree::open(&folder.path().join(DATABASE)).unwrap().apply(&[(key.into(), Some(value.into()))]).unwrap();
    };
    let block = |plain: &[u8]| zstd::bulk::compress(plain, 1).unwrap();
    put(b"\0v", vec![2]);
    put(b"\x01kb", block(b"\0\0\0\x02ka\0\0\0\x011\0\0\0\x02kb\0\0\0\x012"));
    put(b"\x02", block(b"\0\0\0\x02kc\0\0\0\0"));
    put(b"\0w\0\0\0\0", block(b"\0\0\0\x02ka\xff\xff\xff\xff"));
    put(b"\0w", Vec::new());

    let expected = Map::from([(b"kb".to_vec(), b"2".to_vec()), (b"kc".to_vec(), Vec::new())]);
    assert_eq!(contents(&open(folder.path())), expected);

    put(b"\0v", vec![3]);
    let error = State::open(folder.path(), IfDamaged::Replace).unwrap_err();
    assert_eq!(crate::error::exit_status(&error), 4, "{error:#}");
    assert!(format!("{error:#}").contains("format version 3"), "{error:#}");
}
