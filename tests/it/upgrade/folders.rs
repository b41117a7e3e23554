//! State folders that are the only copy: an embedded store, and an export's cursor.

use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;
use crate::support::released::RELEASES;

#[test]
#[ignore = "needs the released binaries: run scripts/e2e"]
fn an_embedded_store_is_read_moved_through_kills_resumed_and_rewound_with_its_journal() {
    for release in RELEASES {
        let lake = TestLake::up_to(14);
        let stream =
            |flags: &str| lake.command(&format!("stream --sink kv -s 2 --tables accounts,offers,trustlines {flags}"));
        let scan = |state: &str| {
            let tables = ["accounts", "offers", "trustlines"];
            tables.map(|table| lake.beside(&format!("kv scan {table} --state-dir {state}")))
        };
        let ours = |state: &str| scan(state).map(|command: Ledgertap| command.ok().stdout);
        let theirs = |state: &str| scan(state).map(|command| command.released(release).ok().stdout);
        stream("-e 7 --state-dir upgraded").released(release).ok();
        let at_7 = theirs("upgraded");
        assert!(at_7.iter().all(|rows| !rows.is_empty()));
        assert_eq!(ours("upgraded"), at_7);

        // Until the copy is whole, the release can still go on.
        drop(stream("-e 12 --state-dir upgraded").paused_at("mid-move:1"));
        stream("-e 10 --state-dir upgraded").released(release).ok();
        let at_10 = theirs("upgraded");
        drop(stream("-e 12 --state-dir upgraded").paused_at("mid-move:2"));
        assert_eq!(ours("upgraded"), at_10);

        stream("-e 12 --state-dir upgraded").ok().said(&["at ledger 11"]);
        lake.command("rewind --sink kv --to 7 --state-dir upgraded").ok();
        assert_eq!(ours("upgraded"), at_7);

        stream("-e 14 --state-dir upgraded").released(release).run().exited(4).said(&["upgrade ledgertap"]);
        stream("-e 14 --state-dir upgraded").ok();
        stream("-e 14 --state-dir clean").released(release).ok();
        assert_eq!(ours("upgraded"), theirs("clean"));
    }
}

#[test]
#[ignore = "needs the released binaries: run scripts/e2e"]
fn an_export_goes_on_from_its_cursor_and_repeats_no_asset() {
    for release in RELEASES {
        let lake = TestLake::up_to(13);
        let export = |folder: &str, last: u32| {
            let range = format!("-s 2 -e {last} -b 4 -o {folder} --state-dir {folder}-state");
            lake.command("export_all --tables ledgers,assets,accounts").words(&range)
        };
        let rows = |folder| Vec::from_iter(lake.files(folder).into_iter().filter(|(name, _)| name.ends_with(".txt")));
        export("whole", 13).released(release).ok();
        export("upgraded", 9).released(release).ok();

        export("upgraded", 13).ok().said(&["at ledger 10"]);

        assert_eq!(rows("whole").len(), 9);
        assert_eq!(rows("upgraded"), rows("whole"));
    }
}
