use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::*;
use crate::watch::follower::{Lookout, read_rested};
use crate::watch::{Follower, Stamp};

struct Scene {
    folder: tempfile::TempDir,
    path: PathBuf,
    lookout: Lookout,
}

fn line(name: &str) -> String {
    format!("{}\n", account(name))
}

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("list.csv");
        fs::write(&path, line("first")).unwrap();
        let mut scene = Self { lookout: Lookout::new(path.clone(), network()), folder, path };
        scene.assert_takes(&["first"]);
        scene
    }

    /// What five seconds' looks find.
    fn findings(&mut self) -> Vec<anyhow::Result<std::sync::Arc<Watchlist>>> {
        (0..20).filter_map(|_| self.lookout.look()).collect()
    }

    #[track_caller]
    fn assert_takes(&mut self, names: &[&str]) {
        let [list] = self.findings().try_into().unwrap();
        assert_eq!(*list.unwrap(), Watchlist::new(&network(), names.iter().map(|name| account(name))));
    }

    #[track_caller]
    fn assert_refuses_once(&mut self, cause: &str) {
        let [list] = self.findings().try_into().unwrap();
        assert!(list.unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_file_may_be_rewritten_or_renamed_over() {
    let mut scene = Scene::new();
    assert!(scene.findings().is_empty());

    fs::write(&scene.path, line("a") + &line("b")).unwrap();
    scene.assert_takes(&["a", "b"]);

    // As long and as old as the file that it replaces.
    let next = scene.folder.path().join("next");
    fs::write(&next, line("c") + &line("d")).unwrap();
    fs::File::open(&next).unwrap().set_modified(scene.path.metadata().unwrap().modified().unwrap()).unwrap();
    fs::rename(next, &scene.path).unwrap();
    scene.assert_takes(&["c", "d"]);
}

#[test]
fn a_config_map_may_be_swapped() {
    let mut scene = Scene::new();
    let root = scene.folder.path().to_owned();
    fs::remove_file(&scene.path).unwrap();
    symlink("..data/list.csv", &scene.path).unwrap();

    for (version, old) in [("a", None), ("b", Some("a")), ("c", Some("b"))] {
        fs::create_dir(root.join(version)).unwrap();
        fs::write(root.join(version).join("list.csv"), line(version)).unwrap();
        symlink(version, root.join("..data_tmp")).unwrap();
        fs::rename(root.join("..data_tmp"), root.join("..data")).unwrap();
        old.into_iter().for_each(|old| fs::remove_dir_all(root.join(old)).unwrap());
        scene.assert_takes(&[version]);
    }
}

#[test]
fn a_file_that_is_invalid_empty_or_gone_is_reported_once_and_gives_no_list() {
    let mut scene = Scene::new();

    fs::write(&scene.path, line("a") + &line("b")[..50]).unwrap();
    scene.assert_refuses_once("line 2");
    fs::write(&scene.path, "").unwrap();
    scene.assert_refuses_once("no subjects");
    fs::remove_file(&scene.path).unwrap();
    scene.assert_refuses_once("is gone");
    fs::write(&scene.path, line("a")).unwrap();
    scene.assert_takes(&["a"]);
}

#[test]
fn a_file_that_keeps_growing_is_not_read() {
    let mut scene = Scene::new();

    for name in ["a", "b", "c", "d"] {
        fs::File::options().append(true).open(&scene.path).unwrap().write_all(line(name).as_bytes()).unwrap();
        assert!((0..4).all(|_| scene.lookout.look().is_none()));
    }
    scene.assert_takes(&["first", "a", "b", "c", "d"]);
}

#[test]
fn a_start_waits_for_a_file_that_is_growing_and_refuses_one_that_goes_on() {
    let scene = Scene::new();
    let append =
        |name| fs::File::options().append(true).open(&scene.path).unwrap().write_all(line(name).as_bytes()).unwrap();
    let mut rest = vec!["a", "b"];

    let subjects = read_rested(&scene.path, |_| rest.pop().into_iter().for_each(append)).unwrap();
    let refusal = read_rested(&scene.path, |_| append("c")).unwrap_err();

    assert_eq!(subjects, Watchlist::new(&network(), ["first", "a", "b"].map(account)).subjects());
    assert_eq!(crate::error::exit_status(&refusal), 2);
    assert!(refusal.to_string().contains("still being written"), "{refusal}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_writer_may_pause_at_the_end_of_a_line_for_as_long_as_it_likes() {
    for is_removed_first in [false, true] {
        let mut scene = Scene::new();
        if is_removed_first {
            fs::remove_file(&scene.path).unwrap();
        }
        let mut writer = fs::File::create(&scene.path).unwrap();

        writer.write_all(line("a").as_bytes()).unwrap();
        scene.assert_refuses_once("still being written");
        writer.write_all(line("b").as_bytes()).unwrap();
        scene.assert_refuses_once("still being written");
        drop(writer);
        scene.assert_takes(&["a", "b"]);
    }
}

#[test]
fn a_follower_gives_each_list_once_and_none_that_its_caller_has_read() {
    let scene = Scene::new();
    let informed = Follower::start(&scene.path, network(), Stamp::of(&scene.path));
    let follower = Follower::start(&scene.path, network(), None);
    let next = |follower: &Follower| {
        let wait = |_| follower.poll().ok_or_else(|| std::thread::sleep(std::time::Duration::from_millis(50))).ok();
        (0..1_200).find_map(wait).unwrap()
    };

    assert_eq!(next(&follower).subjects(), [account("first")]);
    assert!(follower.poll().is_none() && informed.poll().is_none());
    fs::write(&scene.path, line("a")).unwrap();
    for follower in [follower, informed] {
        assert_eq!(next(&follower).subjects(), [account("a")]);
    }
}
