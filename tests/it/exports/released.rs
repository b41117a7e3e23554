//! Folders that a released version wrote, which have no label.

use crate::support::lake::{TestLake, sequences};
use crate::support::released::RELEASES;

#[test]
#[ignore = "needs the released binaries: run scripts/e2e"]
fn json_and_its_twins_are_added_to_and_replaced() {
    for release in RELEASES {
        let lake = TestLake::up_to(12);
        let export =
            |flags: &str| lake.command("export_ledgers -o out --write-parquet --parquet-output twins").words(flags);
        export("-e 7 -b 3").released(release).ok();

        export("-s 8 -e 9").ok();
        export("-s 6 -e 12").run().exited(4).said(&["5-7-ledgers.txt"]);
        export("-s 5 -e 12").ok();

        assert_eq!(lake.names("twins"), ["2-4-ledgers.parquet", "5-12-ledgers.parquet"]);
        assert_eq!(sequences(&lake.files("out").into_values().collect::<String>()), Vec::from_iter(2..=12));
    }
}

#[test]
#[ignore = "needs Python and the released binaries: run scripts/e2e"]
fn exact_parquet_keeps_its_columns_and_its_snapshot_and_gains_evictions() {
    let lake = TestLake::with_archive(30);
    let tables = "--tables accounts,contract_data,ttl -o out";
    lake.beside(&format!("export_snapshot --archive archive --checkpoint 7 --exact-parquet {tables}"))
        .released("0.2")
        .ok();
    lake.command(&format!("export_parquet -s 8 -e 8 {tables}")).released("0.2").ok();
    lake.command("stream --sink kv -s 8 -e 30 --snapshot --archive archive --schema-revision 2")
        .words("--tables accounts,contract_data,ttl")
        .ok();

    lake.command(&format!("export_parquet -s 9 -e 30 --snapshot --archive nowhere {tables}")).ok();

    assert_eq!(lake.names("out/ttl"), ["7-7-ttl.parquet", "8-8-ttl.parquet", "9-30-ttl.parquet"]);
    let report = crate::duckdb::compared(&lake.path(""), "out", &[crate::duckdb::EVICTIONS]);
    assert!(report["answers"][0][0][0].as_u64() > Some(0), "{report}");
    assert_eq!(report["rows"].as_object().unwrap().len(), 3);
}
