//! Exports into buckets.

use std::fs;

use ledgertap::sample::{ledger, op, tx};

use crate::support::e2e;
use crate::support::http::{Answer, Server, with_endpoints};
use crate::support::lake::TestLake;

const EXPORT: &str = "export_ledgers -e 6 -b 3";

#[test]
fn a_url_as_output_gets_the_files_that_a_folder_would() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    lake.command(EXPORT).words("-o local").ok();

    server.as_cloud(lake.command(EXPORT)).words("-o s3://a/json/ --write-parquet --parquet-output gs://b").ok();

    assert_eq!(lake.files("a/json"), lake.files("local"));
    assert_eq!(lake.names("b"), ["2-4-ledgers.parquet", "5-6-ledgers.parquet"]);
}

#[test]
fn single_files_of_one_name_each_go_to_their_own_place() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    let export = |root: &str| {
        let flags = format!("--single-file -o {root}/json/day --write-parquet --parquet-output {root}/parquet/day");
        server.as_cloud(lake.command(EXPORT)).words(&flags).ok()
    };

    export("local");
    export("s3://a");

    for file in ["json/day", "parquet/day"] {
        assert!(fs::read(lake.path("a").join(file)).unwrap() == fs::read(lake.path("local").join(file)).unwrap());
    }
}

#[test]
fn exact_parquet_has_a_folder_for_each_table_in_a_bucket_too() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    let export = || server.as_cloud(lake.command("export_parquet -e 6 -b 3 --tables ledgers,balances"));

    export().words("-o local").ok();
    export().words("-o s3://a/history --state-dir state").ok();

    assert_eq!(lake.names("a/history"), ["balances", "ledgers"]);
    assert_eq!(lake.names("a/history/balances"), ["2-4-balances.parquet", "5-6-balances.parquet"]);
    let bytes = |root: &str| fs::read(lake.path(root).join("balances/5-6-balances.parquet")).unwrap();
    assert!(bytes("a/history") == bytes("local"));
}

#[test]
fn the_cloud_flags_upload_each_file_under_its_local_path_and_delete_it() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    lake.command(EXPORT).words("-o local").ok();

    for provider in ["gcp", "aws"] {
        let flags = format!("-o day/1/ --cloud-provider {provider} --cloud-storage-bucket {provider}");
        server.as_cloud(lake.command(EXPORT)).words(&flags).ok();

        assert_eq!(lake.files(&format!("{provider}/day/1")), lake.files("local"));
        assert_eq!(lake.names("day/1"), [""; 0]);
    }
    let keyless = server
        .as_cloud(lake.command(EXPORT))
        .words("--cloud-provider gcp --cloud-storage-bucket b --cloud-credentials absent.json");
    keyless.run().exited(1).said(&["absent.json"]);
}

#[test]
fn a_failed_upload_fails_the_run_and_the_next_one_makes_up_for_it() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    let export = || server.as_cloud(lake.command(EXPORT)).words("-o s3://bucket --state-dir state --retry-limit 0");
    lake.command(EXPORT).words("-o local").ok();

    server.answer(|request| if request.path.contains("5-6") { Answer::Status(503) } else { Answer::Usual });
    export().run().exited(1).said(&["cannot upload", "s3://bucket/5-6-ledgers.txt", "503"]);
    server.answer(|_| Answer::Usual);
    export().ok();

    assert_eq!(lake.files("bucket"), lake.files("local"));
}

/// Its ledger 3 gives a file of `ledger_transaction` that is uploaded in parts.
fn lake_with_a_large_row() -> TestLake {
    let mut lake = TestLake::up_to(2);
    lake.writer.append([ledger(3).tx(tx("alice").op(op::upload_wasm(vec![7; 9 << 20]))).build()]).unwrap();
    lake
}

#[test]
fn an_upload_waits_for_as_long_as_the_bucket_takes_to_join_its_parts() {
    let lake = lake_with_a_large_row();
    let server = Server::of(lake.path(""));
    let export = || server.as_cloud(lake.command("export_ledger_transaction -s 3 -e 3 --retry-limit 0"));
    server.answer(|request| match request.method == "POST" && request.query.contains_key("uploadId") {
        true => Answer::AfterBlanks(12),
        false => Answer::Usual,
    });

    export().words("-o s3://bucket").ok();

    export().words("-o local").ok();
    assert!(lake.files("bucket") == lake.files("local"));
    assert_eq!(server.requests().iter().filter(|request| request.query.contains_key("uploads")).count(), 1);
}

#[test]
fn an_upload_that_fails_at_a_part_or_at_its_end_is_aborted() {
    let lake = lake_with_a_large_row();
    for (bucket, failing) in [("s3://bucket", "PUT"), ("gs://bucket", "POST")] {
        let server = Server::of(lake.path(""));
        server.answer(move |request| match request.method == failing && request.query.contains_key("uploadId") {
            true => Answer::Status(400),
            false => Answer::Usual,
        });

        let export = lake.command("export_ledger_transaction -s 3 -e 3 --retry-limit 1 --retry-wait 10ms");
        server.as_cloud(export).flag("-o", bucket).run().exited(1).said(&["cannot upload", "400"]);

        assert_eq!(server.unfinished_uploads(), 0, "{bucket}");
    }
}

#[test]
#[ignore = "needs an S3 server: run scripts/e2e"]
fn real_buckets_take_uploads_signed_anonymous_and_in_parts() {
    let s3 = e2e("E2E_S3_ENDPOINT");
    let gcs = e2e("E2E_GCS_ENDPOINT");
    let prefix = fastrand::u64(..);
    let lake = lake_with_a_large_row();
    let runtime = tokio::runtime::Runtime::new().unwrap();

    for (scheme, bucket, ledger) in [("s3", "lake", 3), ("s3", "open", 2), ("gs", "open", 2)] {
        let export = || lake.command(&format!("export_ledger_transaction -s {ledger} -e {ledger} --anonymous"));
        let upload = with_endpoints(export(), &s3, &gcs).flag("-o", format!("{scheme}://{bucket}/{prefix}/{scheme}"));
        match bucket {
            "open" => upload.ok(),
            _ => upload
                .env("AWS_ACCESS_KEY_ID", e2e("E2E_S3_KEY"))
                .env("AWS_SECRET_ACCESS_KEY", e2e("E2E_S3_SECRET"))
                .ok(),
        };

        export().words("-o local").ok();
        let name = format!("{ledger}-{ledger}-ledger_transaction.txt");
        let download = async {
            let client = reqwest::Client::builder().no_proxy().build()?;
            client.get(format!("{s3}/{bucket}/{prefix}/{scheme}/{name}")).send().await?.bytes().await
        };
        assert!(runtime.block_on(download).unwrap() == fs::read(lake.path("local").join(name)).unwrap());
    }
}
