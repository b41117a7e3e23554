//! Parquet files, as an independent reader sees them.

use ledgertap::sample::{ledger, op, tx};
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::lake::TestLake;
use crate::support::scripts::{output_of, python};

/// The rows of each Parquet file in `folder`, which pyarrow has found equal to its JSON twin.
fn compared(lake: &TestLake, folder: &str) -> Vec<(String, u32)> {
    let printed = output_of(python("tests/python/compare_parquet.py").0.arg(lake.path(folder)));
    let count = |(name, rows): (&str, &str)| (name.to_owned(), rows.parse().unwrap());
    printed.lines().map(|line| count(line.split_once(' ').unwrap())).collect()
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn every_table_reads_back_with_the_values_of_its_json() {
    let lake = TestLake::up_to(60);

    lake.command("export_all -e 60 --write-parquet").ok();
    lake.command("export_all -s 2 -e 3 -b 1 --write-parquet -o small --parquet-output small").ok();

    let full = compared(&lake, "exported_all");
    let small = compared(&lake, "small");
    assert_eq!((full.len(), small.len()), (21, 42));
    assert!(full.iter().all(|(_, rows)| *rows > 0), "{full:?}");
    assert!(small.iter().any(|(_, rows)| *rows == 0), "{small:?}");
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn a_file_of_several_row_groups_reads_back_too() {
    let mut lake = TestLake::up_to(1);
    let uploads = ["alice", "bob", "carol"].map(|source| tx(source).op(op::upload_wasm(vec![7; 9 << 20])));
    lake.writer.append([ledger(2).txs(uploads).build()]).unwrap();

    lake.command("export_transactions -e 2 --write-parquet").ok();

    let file = std::fs::File::open(lake.path("exported_transactions/2-2-transactions.parquet")).unwrap();
    assert_eq!(SerializedFileReader::new(file).unwrap().num_row_groups(), 2);
    assert_eq!(compared(&lake, "exported_transactions"), [("2-2-transactions.parquet".to_owned(), 3)]);
}

#[test]
fn parquet_has_a_folder_of_its_own_and_no_extra_fields() {
    let lake = TestLake::up_to(4);

    lake.command("export_ledgers -e 4 -o json --write-parquet -u batch_id=7").ok();

    assert_eq!(lake.names("json"), ["2-4-ledgers.txt"]);
    assert_eq!(lake.names("exported_ledgers"), ["2-4-ledgers.parquet"]);
    let file = std::fs::read(lake.path("exported_ledgers/2-4-ledgers.parquet")).unwrap();
    let has = |text: &str| file.windows(text.len()).any(|bytes| bytes == text.as_bytes());
    assert!(file.ends_with(b"PAR1") && has("ledger_hash") && !has("batch_id"));
}
