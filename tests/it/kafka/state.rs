//! sled is lost, stale, damaged or out of room.

use std::fs;
use std::path::{Path, PathBuf};

use super::{LAST, Scene};

/// Each file of a database, with its bytes.
fn backup(sled: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files: Vec<_> = fs::read_dir(sled).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.into_iter().filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn restore(sled: &Path, files: &[(PathBuf, Vec<u8>)]) {
    fs::remove_dir_all(sled).and_then(|()| fs::create_dir_all(sled.join("blobs"))).unwrap();
    files.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_sled_that_is_deleted_or_stale_is_repaired_from_kafka() {
    let scene = Scene::up_to(LAST);
    scene.stream("-e 4").ok();
    let stale = backup(&scene.sled());

    fs::remove_dir_all(scene.sled()).unwrap();
    scene.stream("-e 7").ok().said(&["repairing the state", "at ledger 5"]);
    scene.command("rewind --to 3").run().exited(4).said(&["reaches back only to ledger 4"]);

    restore(&scene.sled(), &stale);
    scene.stream("-e 10").ok().said(&["repairing the state", "at ledger 8"]);
    scene.finish();
}

type Damage = fn(&Path, &[u8]) -> std::io::Result<()>;

/// The bytes before a file's padding.
fn used(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|byte| Some(byte) != bytes.last() && *byte != 0).unwrap_or_default()
}

fn overwritten(bytes: &[u8], with: impl Fn(usize, u8) -> u8) -> Vec<u8> {
    let (head, padding) = bytes.split_at(used(bytes));
    head.iter().enumerate().map(|(at, &byte)| with(at, byte)).chain(padding.iter().copied()).collect()
}

const DAMAGES: &[(&str, Damage)] = &[
    ("deleted", |path, _| fs::remove_file(path)),
    ("a folder", |path, _| fs::remove_file(path).and_then(|()| fs::create_dir(path))),
    ("emptied", |path, _| fs::write(path, "")),
    ("halved", |path, bytes| fs::write(path, &bytes[..used(bytes) / 2])),
    ("zeroed", |path, bytes| fs::write(path, vec![0; bytes.len()])),
    ("noise", |path, bytes| fs::write(path, overwritten(bytes, |at, byte| byte ^ (at * 151 + 7) as u8))),
    ("bits flipped", |path, bytes| fs::write(path, overwritten(bytes, |at, byte| byte ^ u8::from(at % 997 == 29)))),
    ("extended", |path, bytes| fs::write(path, [bytes, &[0xff; 5000]].concat())),
];

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn any_damage_to_any_of_sleds_files_is_repaired_from_kafka() {
    let mut scene = Scene::up_to(3);
    scene.catch_up("");
    scene.lake.grow_to(5);
    scene.catch_up("");
    let whole = backup(&scene.sled());
    assert_eq!(whole.len(), 3, "the settings, the log and a snapshot");

    for (path, bytes) in &whole {
        for (name, damage) in DAMAGES {
            println!("{}: {name}", path.display());
            restore(&scene.sled(), &whole);
            damage(path, bytes).unwrap();
            scene.catch_up("");
        }
    }
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_full_disk_stops_the_stream_and_with_room_again_nothing_is_lost() {
    let mut scene = Scene::up_to(2);
    scene.stream("").with_room_for(0).run().exited(1).said(&["the state in", "File too large"]);

    let mut stream = scene.stream("").with_room_for(60).start();
    scene.topics.wait_for(&mut stream, 2);
    scene.lake.grow_to(LAST);
    stream.wait().exited(1).said(&["cannot write the state in", "File too large"]);
    scene.stream("").with_room_for(60).run().exited(1).said(&["the state in", "File too large"]);

    assert!(!scene.sled().with_extension("damaged").exists(), "a full disk was taken for damage");
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_stream_from_the_latest_that_died_before_its_first_ledger_keeps_that_start() {
    let mut scene = Scene::up_to(5);
    drop(scene.command("stream -s latest --tables ledgers").paused_at("before-commit:2"));
    scene.lake.grow_to(8);

    scene.command("stream -s latest -e 8 --tables ledgers").ok();

    assert_eq!(scene.topics.committed(), [5, 6, 7, 8]);
}
