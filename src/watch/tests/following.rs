use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::*;
use crate::shutdown::Shutdown;
use crate::watch::follower::Lookout;
use crate::watch::inputs::read_whole;
use crate::watch::{Follower, Inputs};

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
        let mut scene = Self { lookout: Lookout::new(path.clone(), None), folder, path };
        scene.assert_takes(&["first"]);
        scene
    }

    /// What five seconds' looks find.
    fn findings(&mut self) -> Vec<anyhow::Result<Vec<Subject>>> {
        (0..20).filter_map(|_| self.lookout.look()).map(|found| Ok(found?.subjects)).collect()
    }

    #[track_caller]
    fn assert_takes(&mut self, names: &[&str]) {
        let [list] = self.findings().try_into().unwrap();
        assert_eq!(list.unwrap(), Watchlist::new(&network(), names.iter().map(|name| account(name))).subjects());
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
    let append = |name| Ok(fs::File::options().append(true).open(&scene.path)?.write_all(line(name).as_bytes())?);
    let mut rest = vec!["a", "b"];

    let subjects = read_whole(&scene.path, |_| rest.pop().into_iter().try_for_each(append)).unwrap().listing.subjects;
    let refusal = read_whole(&scene.path, |_| append("c")).unwrap_err();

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

#[cfg(target_os = "linux")]
#[test]
fn a_start_waits_for_as_long_as_a_writer_has_the_file_open() {
    let scene = Scene::new();
    let mut writer = Some(fs::File::options().append(true).open(&scene.path).unwrap());
    let mut pauses = 0;

    let file = read_whole(&scene.path, |_| {
        pauses += 1;
        Ok(writer.take_if(|_| pauses == 20).map_or(Ok(()), |mut last| last.write_all(line("a").as_bytes()))?)
    });

    assert_eq!(file.unwrap().listing.subjects, Watchlist::new(&network(), ["first", "a"].map(account)).subjects());
}

#[test]
fn typed_subjects_and_several_files_make_one_list_which_follows_each_file() {
    let scene = Scene::new();
    let second = scene.folder.path().join("second.txt");
    fs::write(&second, line("second")).unwrap();
    let values = [scene.path.clone(), format!("{}, Native", account("typed")).into(), second.clone()];
    let list_of = |names: [&str; 3]| {
        Watchlist::new(&network(), names.map(account).into_iter().chain(["native".parse().unwrap()]))
    };

    let inputs = Inputs::read(&values, &Shutdown::default()).unwrap().unwrap();
    assert_eq!(*inputs.list(&network()), list_of(["first", "typed", "second"]));

    let follower = Follower::start(inputs, network());
    fs::write(&second, line("a")).unwrap();
    let wait = |_| follower.poll().ok_or_else(|| std::thread::sleep(std::time::Duration::from_millis(50))).ok();
    assert_eq!(*(0..1_200).find_map(wait).unwrap(), list_of(["first", "typed", "a"]));
    assert!(follower.poll().is_none());
}

#[test]
fn a_mistyped_subject_is_not_taken_for_a_file_and_a_secret_is_not_repeated() {
    let refusal = |value: &str| format!("{:#}", Inputs::read(&[value.into()], &Shutdown::default()).unwrap_err());
    let secret = format!("S{}", "A".repeat(55));

    assert!(refusal(&account("a").to_string()[..55]).contains("has 55 characters"));
    assert!(refusal("XLM").contains("write native"));
    assert!(refusal(&secret).contains("secret key") && !refusal(&secret).contains(&secret));
    assert!(refusal("no-such-list.txt").contains("no-such-list.txt"));
}
