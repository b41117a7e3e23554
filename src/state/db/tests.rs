use std::collections::BTreeMap;

use super::*;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

const CHECKPOINT: &str = concat!(
    r#"{"version":1,"id":"0f","counter":9,"instance":"1e","network":"n","start_ledger":2,"start_hash":null,"#,
    r#""ledger":null,"format":"kv","contracts":[],"shard":null,"tables":{}}"#
);

fn open(folder: &Path) -> State {
    State::open(folder, IfDamaged::Fail).unwrap()
}

fn claimed(folder: &Path) -> State {
    let state = open(folder);
    state.become_store().unwrap();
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

#[test]
fn either_engine_is_an_ordered_map_whatever_the_sizes_of_its_writes_and_values() {
    assert_is_an_ordered_map(open);
    assert_is_an_ordered_map(claimed);
}

fn assert_is_an_ordered_map(make: fn(&Path) -> State) {
    let folder = tempfile::tempdir().unwrap();
    let mut state = make(folder.path());
    let mut model = Map::new();
    let mut random = fastrand::Rng::with_seed(7);
    let key = |random: &mut fastrand::Rng| {
        let prefix = ["ka/", "ka/", "kb/", "kc/", "xb:"][random.usize(..5)];
        format!("{prefix}{}", random.u32(..3_000)).into_bytes()
    };
    for round in 0..12 {
        let mut changes = Changes::default();
        let removals = [10, 40, 100][round / 4 % 3];
        for _ in 0..[1, 30, 400, 3_000][round % 4] {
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
        if round % 6 == 5 {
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
fn a_question_with_a_key_that_is_too_long_to_be_stored_has_its_answer() {
    let folder = tempfile::tempdir().unwrap();
    let state = claimed(folder.path());
    state.apply(inserting(&rows(2, b'a'))).unwrap();
    let long = row_key("t", &[b'0'; 70_000]);

    assert_eq!(state.get(&long).unwrap(), None);
    assert_eq!(state.scan(&long, None).count(), 0);
    assert_eq!(Vec::from_iter(state.scan(b"kt/", Some(&long)).map(|entry| entry.unwrap().0)), ["kt/000001"]);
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

/// Puts keys into sled as they are, as an earlier release did.
fn put_raw(path: &Path, entries: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>) {
    let db = tree::open(path).unwrap();
    entries.into_iter().for_each(|(key, value)| drop(db.insert(key, value).unwrap()));
    db.flush().unwrap();
}

fn layout_1(path: &Path, map: &Map) {
    put_raw(path, map.clone().into_iter().chain([(CURSOR.into(), CHECKPOINT.into())]));
}

fn layout_of(folder: &Path) -> Option<u8> {
    tree::open(&folder.join(SLED)).unwrap().get(layout::KEY).unwrap().map(|version| version[0])
}

#[test]
fn layout_1_is_read_as_it_is_until_it_becomes_a_store() {
    let folder = tempfile::tempdir().unwrap();
    let rows = rows(5_000, b'a');
    layout_1(&folder.path().join(SLED), &rows);

    assert!(contents(&open(folder.path())) == rows);
    assert_eq!(layout_of(folder.path()), None);

    assert!(contents(&claimed(folder.path())) == rows);
    assert_eq!(tree::open(&folder.path().join(SLED)).unwrap().len(), 2, "the stub's layout and cursor");
    let state = open(folder.path());
    assert!(contents(&state) == rows && state.checkpoint().unwrap().is_some());
}

#[test]
fn a_move_loses_nothing_wherever_it_is_cut_short() {
    let rows = rows(100, b'a');
    for stage in ["copying", "copied", "named", "sled removed"] {
        let folder = tempfile::tempdir().unwrap();
        let [sled, store, copy, stub] =
            [SLED, STORE, upgrade::COPY, upgrade::STUB].map(|name| folder.path().join(name));
        layout_1(&sled, &rows);
        upgrade::copy(&Tree::open(&sled).unwrap(), &copy).unwrap();
        tree::await_closed(&sled).unwrap();
        match stage {
            "copying" => Store::open(&copy).unwrap().apply(vec![("kt/000099".into(), None)]).unwrap(),
            _ => upgrade::write_stub(&stub).unwrap(),
        }
        if ["named", "sled removed"].contains(&stage) {
            fs::rename(&copy, &store).unwrap();
        }
        if stage == "sled removed" {
            fs::remove_dir_all(&sled).unwrap();
        }

        assert!(contents(&claimed(folder.path())) == rows, "{stage}");
        assert!(!copy.exists() && !stub.exists() && layout_of(folder.path()) == Some(3), "{stage}");
    }
}

#[test]
fn the_change_of_layouts_that_release_0_2_left_half_done_is_completed() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = [upgrade::OLD_SLED, upgrade::NEW_SLED].map(|name| folder.path().join(name));
    layout_1(&old, &Map::new());
    layout_1(&new, &rows(3, b'a'));
    tree::await_closed(&old).and_then(|()| tree::await_closed(&new)).unwrap();

    assert!(contents(&open(folder.path())) == rows(3, b'a') && !old.exists());
}

fn layout_2(folder: &Path, is_staged_write_committed: bool) {
    let block = |plain: &[u8]| zstd::bulk::compress(plain, 1).unwrap();
    let entries: [(&[u8], _); 6] = [
        (b"\0v", vec![2]),
        (b"\x01kb", block(b"\0\0\0\x02ka\0\0\0\x011\0\0\0\x02kb\0\0\0\x012")),
        (b"\x02", block(b"\0\0\0\x02kd\0\0\0\0")),
        (b"xw", b"5".to_vec()),
        (b"\0w\0\0\0\0", block(b"\0\0\0\x02ka\xff\xff\xff\xff\0\0\0\x02kc\0\0\0\x013\0\0\0\x02xw\0\0\0\x016")),
        (b"\0w", Vec::new()),
    ];
    let entries = entries.into_iter().take(5 + usize::from(is_staged_write_committed));
    put_raw(&folder.join(SLED), entries.map(|(key, value)| (key.to_vec(), value)));
}

#[test]
fn layout_2_is_read_from_its_literal_bytes_and_is_the_same_in_either_engine_afterwards() {
    let map = |pairs: &[(&str, &str)]| Map::from_iter(pairs.iter().map(|&(key, value)| (key.into(), value.into())));
    let before = map(&[("ka", "1"), ("kb", "2"), ("kd", ""), ("xw", "5")]);
    let after = map(&[("kb", "2"), ("kc", "3"), ("kd", ""), ("xw", "6")]);
    let writes: [fn(&State) -> Result<()>; 2] = [|state| state.apply(Changes::default()), State::become_store];
    for (is_committed, expected) in [(false, before), (true, after)] {
        for write in writes {
            let folder = tempfile::tempdir().unwrap();
            layout_2(folder.path(), is_committed);
            assert_eq!(contents(&open(folder.path())), expected);
            assert_eq!(open(folder.path()).get(b"kb").unwrap().unwrap(), "2");
            assert_eq!(layout_of(folder.path()), Some(2));

            write(&open(folder.path())).unwrap();

            assert_eq!(contents(&open(folder.path())), expected);
            assert_eq!(layout_of(folder.path()), Some(3));
        }
    }
}

#[test]
fn a_newer_layout_is_refused_in_either_engine() {
    for make in [open, claimed] {
        let folder = tempfile::tempdir().unwrap();
        make(folder.path()).apply(inserting(&Map::from([(layout::KEY.to_vec(), vec![4])]))).unwrap();

        let error = State::open(folder.path(), IfDamaged::Replace).unwrap_err();

        assert_eq!(crate::error::exit_status(&error), 4, "{error:#}");
        assert!(format!("{error:#}").contains("format version 4"), "{error:#}");
    }
}

#[test]
fn a_store_whose_files_are_gone_is_damaged_and_not_empty() {
    let folder = tempfile::tempdir().unwrap();
    drop(claimed(folder.path()));
    let store = folder.path().join(STORE);
    fs::remove_dir_all(&store).and_then(|()| fs::create_dir(&store)).unwrap();

    let error = State::open(folder.path(), IfDamaged::Replace).unwrap_err();

    assert!(format!("{error:#}").contains("it is damaged, and nothing else has a copy"), "{error:#}");
}
