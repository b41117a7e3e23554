//! `export_snapshot`, and archives on a web server that misbehaves.

use std::collections::BTreeMap;
use std::fs;

use ledgertap::sample::account;
use ledgertap::xdr::LedgerEntryData;

use crate::support::http::{Answer, Request, Server};
use crate::support::json_lines;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;

fn export(lake: &TestLake, flags: &str) -> Ledgertap {
    lake.beside(&format!("export_snapshot --retry-wait 10ms {flags}"))
}

fn is_bucket(request: &Request) -> bool {
    request.path.contains("/bucket/")
}

/// A lake whose archive is also served, as `archive`.
struct Served {
    lake: TestLake,
    server: Server,
}

impl Served {
    fn new() -> Self {
        let lake = TestLake::with_extra_entries(300, 15);
        export(&lake, "--archive archive -o expected").ok();
        Self { server: Server::of(lake.path("")), lake }
    }

    fn export(&self, flags: &str) -> Ledgertap {
        let _ = fs::remove_dir_all(self.lake.path("out"));
        export(
            &self.lake,
            &format!("--archive http://{}/archive --archive-cache cache -o out {flags}", self.server.address),
        )
    }

    #[track_caller]
    fn assert_exported(&self) {
        assert!(self.lake.files("out") == self.lake.files("expected"));
        assert!(!self.lake.path("cache").exists());
    }

    fn downloads(&self) -> Vec<Request> {
        self.server.requests().into_iter().filter(|request| is_bucket(request) && request.method == "GET").collect()
    }
}

#[test]
fn the_files_have_each_entry_of_the_checkpoint_with_the_columns_of_its_changes() {
    let lake = TestLake::with_archive(26);
    export(&lake, "--archive archive --checkpoint 15 -o out").ok();
    lake.command("export_ledger_entry_changes -s 2 -e 15 -o changes").ok();

    let renamed = |name: &String| name.replace("2-15-", "15-15-");
    let tables: Vec<_> =
        lake.names("changes").iter().filter(|name| !name.contains("restored_key")).map(renamed).collect();
    assert_eq!(lake.names("out"), tables);
    let rows = json_lines(&lake.files("out")["15-15-accounts.txt"]);
    let change = json_lines(&lake.files("changes")["2-15-accounts.txt"]).remove(0);
    assert!(rows[0].as_object().unwrap().keys().eq(change.as_object().unwrap().keys()));
    assert!(rows.iter().all(|row| row["ledger_entry_change"] == 3 && row["ledger_sequence"] == 15));
    let accounts = lake.after(15).live_entries().filter_map(|entry| match &entry.data {
        LedgerEntryData::Account(it) => Some((it.account_id.to_string().into(), entry.last_modified_ledger_seq.into())),
        _ => None,
    });
    assert!(rows.iter().map(|row| (row["account_id"].clone(), row["last_modified_ledger"].clone())).eq(accounts));
}

#[test]
fn the_checkpoint_is_the_newest_that_the_archive_and_a_given_source_have() {
    let lake = TestLake::with_archive(24);
    export(&lake, "--archive archive --tables offers -o newest").ok();
    (22..=24).for_each(|ledger| drop(lake.take(ledger)));
    export(&lake, "--archive archive --tables offers --checkpoint latest --source lake -o proven").ok();

    assert_eq!(lake.names("newest"), ["23-23-offers.txt"]);
    assert_eq!(lake.names("proven"), ["15-15-offers.txt"]);
    export(&lake, "--archive archive --checkpoint 20").run().exited(2).said(&["no checkpoint", "is 15"]);
    export(&lake, "--archive archive --checkpoint 31").run().exited(1).said(&["has no checkpoint 31", "is 23"]);
    export(&lake, "--archive lake").run().exited(1).said(&["is no history archive"]);
    export(&lake, "--archive archive --tables trades").run().exited(2).said(&["trades has no snapshot"]);
}

#[test]
fn a_source_that_begins_after_the_checkpoint_s_next_ledger_proves_nothing() {
    let lake = TestLake::with_archive(12);
    (2..=7).for_each(|ledger| drop(lake.take(ledger)));
    export(&lake, "--archive archive --source lake -o out").ok();
    drop(lake.take(8));

    export(&lake, "--archive archive --source lake -o none").run().exited(1).said(&["neither ledger 7 nor the next"]);
}

#[test]
fn a_group_s_tables_that_are_left_out_are_named() {
    let lake = TestLake::with_archive(8);

    export(&lake, "--archive archive --tables offers,derived -o out")
        .ok()
        .said(&["--exact-parquet", "balances,tokens"]);
    assert_eq!(lake.names("out"), ["7-7-offers.txt"]);
}

#[test]
fn an_archive_of_another_chain_or_network_writes_nothing() {
    let lake = TestLake::with_archive(8);
    lake.beside("sample other --archive others --checkpoint-every 8 --seed 2 -n 8").ok();

    export(&lake, "--archive others --source lake -o out").run().exited(4).said(&["another chain"]);
    export(&lake, "--archive archive --testnet -o out").run().exited(4).said(&["of the network sample"]);
    assert_eq!(lake.names("out"), [""; 0]);
    export(&lake, "--archive others --archive archive --source lake -o out").ok().said(&["another archive is used"]);
}

#[test]
fn a_state_file_that_names_no_network_gives_only_rows_that_do_not_depend_on_it() {
    let lake = TestLake::with_archive(7);
    let path = lake.archive.as_ref().unwrap().state_path(7);
    let state = fs::read_to_string(&path).unwrap();
    let contracts = |flags| export(&lake, "--archive archive --tables contract_data -o -").words(flags).ok();
    let named = contracts("");
    fs::write(&path, state.replace("networkPassphrase", "other")).unwrap();

    assert!(!named.stderr.contains("pubnet"));
    export(&lake, "--archive archive --tables contract_data -o -").run().exited(2).said(&["names no network"]);
    export(&lake, "--archive archive --tables balances --exact-parquet -o out").run().exited(2).said(&["balances"]);
    export(&lake, "--archive archive --tables accounts -o -").ok().said(&["the same on any"]);
    assert_eq!(contracts("--source lake").stdout, named.stdout);
}

#[test]
fn a_watchlist_keeps_its_subjects_entries() {
    let lake = TestLake::with_archive(7);
    let alice = account("alice").to_string();
    fs::write(lake.path("list"), &alice).unwrap();

    let rows =
        json_lines(&export(&lake, "--archive archive --tables accounts,trustlines --watch list -o -").ok().stdout);

    assert!(rows.len() > 1 && rows.iter().all(|row| row["account_id"] == alice));
}

#[test]
fn buckets_serve_as_archives_and_take_the_files() {
    let served = Served::new();
    let Served { lake, server } = &served;

    server.as_cloud(export(lake, "--archive s3://archive --archive-cache cache -o gs://out")).ok();

    served.assert_exported();
}

#[test]
fn a_transfer_that_breaks_goes_on_where_it_did() {
    let served = Served::new();
    served.server.answer(|request| if is_bucket(request) { Answer::CutRange } else { Answer::Usual });

    served.export("--retry-limit 0").ok().said(&["of disk in cache", "resuming after"]);

    served.assert_exported();
    let mut from_the_start = BTreeMap::<_, u32>::new();
    for request in served.downloads() {
        *from_the_start.entry(request.path).or_default() += u32::from(!request.headers.contains_key("range"));
    }
    assert!(from_the_start.values().all(|&count| count == 1), "{from_the_start:?}");
}

#[test]
fn a_server_without_ranges_or_lengths_will_do() {
    let served = Served::new();
    let mut broken = std::collections::BTreeSet::new();
    served.server.answer(move |request| {
        let is_first = is_bucket(request) && request.method == "GET" && broken.insert(request.path.clone());
        if is_first { Answer::Cut } else { Answer::Usual }
    });
    served.export("").ok();
    served.assert_exported();

    served.server.answer(|_| Answer::Chunked);
    served.export("").ok();
    served.assert_exported();
}

#[test]
fn a_later_run_uses_what_is_sound_in_the_cache_and_fetches_the_rest_again() {
    let served = Served::new();
    let mut allowed = 6;
    served.server.answer(move |request| {
        allowed -= i32::from(is_bucket(request) && request.method == "GET");
        if allowed < 0 { Answer::Status(503) } else { Answer::Usual }
    });
    served.export("").run().exited(1).said(&["503", "--retry-limit"]);
    assert_eq!(served.lake.names("out"), [""; 0]);
    let cached: Vec<_> = served.lake.names("cache").into_iter().filter(|name| name.ends_with(".gz")).collect();
    let [damaged, begun, sound, ..] = &cached[..] else { panic!("{cached:?}") };
    let in_cache = |name: &str| served.lake.path("cache").join(name);
    fs::write(in_cache(damaged), "rot").unwrap();
    fs::remove_file(in_cache(begun)).unwrap();
    fs::write(in_cache(&format!("{begun}.part")), "another beginning").unwrap();
    let before = served.downloads().len();
    served.server.answer(|request| if is_bucket(request) { Answer::CutRange } else { Answer::Usual });

    served.export("").ok().said(&["fetching it again"]);

    served.assert_exported();
    assert!(!served.downloads()[before..].iter().any(|request| request.path.ends_with(sound)));
}

#[test]
fn a_watched_pipeline_downloads_only_the_buckets_that_changed_and_keeps_no_others() {
    let mut served = Served::new();
    let load = |served: &Served, flags: &str| {
        let before = served.downloads().len();
        let stream = served.lake.command("stream --sink kv --snapshot --archive-cache cache --tables accounts");
        stream.words(flags).flag("--archive", format!("http://{}/archive", served.server.address)).ok();
        let names = served.downloads().split_off(before).into_iter().map(|request| request.path);
        let mut names = Vec::from_iter(names.map(|path| path.rsplit('/').next().unwrap().to_owned()));
        names.sort();
        (names, served.lake.names("cache"))
    };
    let [alice, bob] = ["alice", "bob"].map(account);
    served.lake.grow_to(17);
    let (downloaded, first) = load(&served, &format!("-s 16 -e 17 --watch {alice}"));
    assert_eq!(downloaded, first);

    served.lake.grow_to(25);
    let (downloaded, second) = load(&served, &format!("-e 25 --watch {alice} --watch {bob}"));

    let (kept, new): (Vec<_>, Vec<_>) = second.iter().cloned().partition(|name| first.contains(name));
    assert_eq!(downloaded, new);
    assert!(!new.is_empty() && (1..first.len()).contains(&kept.len()), "{first:#?} {second:#?}");
    let listed = fs::read_to_string(served.lake.archive.as_ref().unwrap().state_path(23)).unwrap();
    assert!(second.iter().all(|name| listed.contains(&name["bucket-".len()..][..64])), "{second:#?}");
}

#[test]
fn the_next_archive_is_asked_at_once_when_one_is_busy_or_lacks_a_file() {
    let served = Served::new();
    let next = Server::of(served.lake.path(""));
    let flags = format!("--archive http://{}/archive --retry-wait 1h", next.address);

    for status in [429, 404, 403, 200] {
        served.server.answer(move |request| if is_bucket(request) { Answer::Status(status) } else { Answer::Usual });
        served.export(&flags).ok().said(&["another archive is used"]);
        served.assert_exported();
    }
    next.answer(|_| Answer::Status(404));
    served.export(&flags).run().exited(1).said(&["every archive failed", "is damaged", "is missing"]);
}

#[test]
fn buckets_that_the_disk_cannot_hold_are_refused_before_any_is_fetched() {
    let served = Served::new();
    served.server.answer(|request| if is_bucket(request) { Answer::Length(1 << 50) } else { Answer::Usual });

    served.export("").run().exited(1).said(&["PiB more of disk in cache", "--archive-cache"]);

    assert!(served.downloads().is_empty());
}

#[test]
fn a_bucket_takes_no_more_disk_than_its_server_announced() {
    let served = Served::new();
    served.server.answer(|request| {
        if is_bucket(request) && request.method == "HEAD" { Answer::Length(10) } else { Answer::Usual }
    });
    served.export("").run().exited(1).said(&["longer than the 10 B that its server announced"]);

    let honest = Server::of(served.lake.path(""));
    served.export(&format!("--archive http://{}/archive", honest.address)).ok().said(&["another archive is used"]);
    served.assert_exported();
}

#[test]
fn a_sample_archive_that_is_continued_or_begun_late_matches_its_lake() {
    let here = TestLake::up_to(1);
    let state = |flags: &str| export(&here, "--checkpoint 23 -o -").words(flags).ok().stdout;
    here.beside("sample whole --archive whole-archive --checkpoint-every 8 --entries 50 -n 22").ok();
    here.beside("sample parts -n 9").ok();
    here.beside("sample parts --archive parts-archive --checkpoint-every 8 --entries 50 -n 3").ok();
    here.beside("sample parts -n 6").ok();
    here.beside("sample parts --archive parts-archive -n 4").ok();

    assert!(state("--source parts --archive parts-archive") == state("--source whole --archive whole-archive"));
    export(&here, "--source parts --archive parts-archive --checkpoint 15 -o -").ok();
    here.beside("sample third --archive parts-archive").run().exited(1).said(&["is not empty"]);
}
