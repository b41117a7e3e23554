//! A damaged lake stops the run at the ledger at fault, with everything before it written.

use std::fs;

use ledgertap::sample::{Chain, LakeWriter, header_of, ledger, op, token_contract, tx, val};
use ledgertap::xdr::LedgerCloseMeta;

use crate::support::http::{Server, get};
use crate::support::lake::{TestLake, sequences, wait_for_row};

fn compressed(xdr: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(xdr, 1).unwrap()
}

fn file_of(meta: LedgerCloseMeta) -> Vec<u8> {
    compressed(&LakeWriter::batch_xdr(&[meta]))
}

/// Exports a lake of ledgers 2 to 6 in which `file` stands for ledger 4.
#[track_caller]
fn assert_refused(lake: &TestLake, file: &[u8], cause: &str) {
    lake.put(4, file);
    let _ = fs::remove_dir_all(lake.path("out"));

    lake.command("export_ledgers -e 6 -o out").run().exited(1).said(&["ledger 4", "FFFFFFFB--4.xdr.zst", cause]);

    assert_eq!(lake.names("out"), ["2-3-ledgers.txt"], "{cause}");
    assert_eq!(sequences(&lake.files("out")["2-3-ledgers.txt"]), [2, 3]);
}

#[test]
fn each_kind_of_bad_file_is_named_with_its_ledger_and_cause() {
    let lake = TestLake::up_to(6);
    let good = lake.take(4);
    let xdr = zstd::decode_all(&good[..]).unwrap();
    let with = |at: usize, bytes: &[u8]| compressed(&[&xdr[..at], bytes, &xdr[at + bytes.len()..]].concat());
    let hash = header_of(&Chain::new(1).nth(2).unwrap()).hash.0;
    let header_at = xdr.windows(32).position(|bytes| bytes == hash).unwrap() + 32;
    // An empty ledger ends with four empty arrays and a number of eight bytes.
    let mut absurd = LakeWriter::batch_xdr(&[ledger(4).build()]);
    let results_at = absurd.len() - 24;
    absurd[results_at..][..4].fill(0xFF);

    assert_refused(&lake, b"", "it is empty");
    assert_refused(&lake, &good[..good.len() / 2], "cut short");
    assert_refused(&lake, b"\n<html><body>502 Bad Gateway</body></html>", "HTML");
    assert_refused(&lake, &xdr, "not zstd");
    assert_refused(&lake, &compressed(&xdr[..xdr.len() / 2]), "its XDR is cut short");
    assert_refused(&lake, &compressed(&[&xdr[..], b"more"].concat()), "4 stray bytes");
    assert_refused(&lake, &fs::read(lake.writer.path(5)).unwrap(), "it holds ledger 5 instead");
    assert_refused(&lake, &with(header_at + 4, b"forged"), "does not match the hash");
    assert_refused(&lake, &file_of(ledger(4).build()), "does not link to ledger 3");
    assert_refused(&lake, &with(8, &[0xFF; 4]), "claims to hold 4294967295");
    assert_refused(&lake, &compressed(&absurd), "a length that reaches past its end");
    assert_refused(&lake, &with(12, &9u32.to_be_bytes()), "upgrade ledgertap");
    assert_refused(&lake, &file_of(ledger(4).protocol(31).build()), "upgrade ledgertap");
}

#[test]
fn a_zstd_bomb_is_refused() {
    let lake = TestLake::up_to(6);
    let four_gibibytes = compressed(&vec![0; 4 << 20]).repeat(1024);

    assert_refused(&lake, &four_gibibytes, "more than the limit of 1024 MiB");
}

#[test]
fn a_file_above_the_limit_is_refused_before_it_is_read() {
    let lake = TestLake::up_to(3);
    fs::File::create(lake.writer.path(3)).unwrap().set_len(2 << 30).unwrap();

    let refused = lake.command("export_ledgers -e 3 -o -").run().exited(1).said(&["ledger 3", "larger than the limit"]);

    assert_eq!(sequences(&refused.stdout), [2]);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let build =
        || file_of(ledger(4).tx(tx("alice").op(op::invoke(token_contract(), "f", [val::nested(4_000)]))).build());
    let file = std::thread::Builder::new().stack_size(256 << 20).spawn(build).unwrap().join().unwrap();

    assert_refused(&TestLake::up_to(6), &file, "nests deeper than the limit");
}

#[test]
fn a_bounded_range_says_why_a_ledger_is_missing() {
    let lake = TestLake::laid_out((1, 8), 20, 30);
    let server = Server::of(lake.path(""));
    lake.take(27);

    for root in ["lake", &format!("http://{}/lake", server.address)] {
        let export = |range| lake.beside("export_ledgers -o -").words(range).flag("--source", root).run().exited(1);
        let hole = export("-s 25 -e 30").said(&["ledger 27 is missing", "--27.xdr.zst", "has a hole"]);
        assert_eq!(sequences(&hole.stdout), [25, 26]);
        let past_the_end = export("-s 29 -e 40").said(&["ledger 31 is missing", "the lake ends at ledger 30"]);
        assert_eq!(sequences(&past_the_end.stdout), [29, 30]);
        export("-s 18 -e 22").said(&["ledger 18 is missing", "oldest ledger is 20"]);
        export("-s 18").said(&["ledger 18 is missing", "oldest ledger is 20"]);
    }
}

#[test]
fn a_hole_is_reported_and_fails_readiness_until_it_is_filled() {
    for is_listed in [true, false] {
        let lake = TestLake::up_to(8);
        let missing = lake.take(5);
        let server = Server::of(lake.path(""));
        let root = if is_listed { "lake".to_owned() } else { format!("http://{}/lake", server.address) };
        let mut stream = lake.beside("stream --sink kv -s 2 --listen 127.0.0.1:0").flag("--source", root).start();
        let address = stream.address();

        stream.wait_for_log("the lake has a hole: ledger 5 is missing");
        assert_eq!(get(&address, "/readyz"), (503, "the lake has a hole at ledger 5\n".to_owned()));
        assert_eq!(get(&address, "/healthz").0, 200);
        stream.wait_for_store(4);

        lake.put(5, &missing);
        stream.wait_for_store(8);
        assert_eq!(get(&address, "/readyz").0, 200);
        stream.stop().said(&["the hole in the lake is filled", "of 7 ledgers"]);
    }
}

#[test]
fn a_half_written_file_is_waited_for_at_the_tip_and_is_damage_once_a_later_one_exists() {
    let lake = TestLake::up_to(6);
    let [fourth, fifth, sixth] = [4, 5, 6].map(|ledger| lake.take(ledger));
    lake.put(4, &fourth[..fourth.len() / 2]);

    let mut export = lake.command("export_ledgers -o - --unbounded-idle-timeout 100ms").start();
    export.wait_for_log("in case it is still being written");
    lake.put(4, &fourth);
    wait_for_row(&mut export, 4);
    lake.put(5, b"");
    export.wait_for_log("it is empty; it is the newest file");
    lake.put(6, &sixth);

    assert_eq!(sequences(&export.wait().exited(1).said(&["error: cannot read ledger 5"]).stdout), [2, 3, 4]);
    lake.put(5, &fifth);
    assert_eq!(sequences(&lake.command("export_ledgers -s 5 -e 6 -o -").ok().stdout), [5, 6]);
}

#[test]
fn a_file_of_many_ledgers_gives_those_before_its_fault_and_none_if_its_checksum_fails() {
    let lake = TestLake::laid_out((4, 8), 2, 11);
    let xdr = zstd::decode_all(&lake.take(4)[..]).unwrap();
    let mut summed = zstd::bulk::Compressor::new(1).unwrap();
    summed.include_checksum(true).unwrap();
    let mut wrong_sum = summed.compress(&xdr).unwrap();
    *wrong_sum.last_mut().unwrap() ^= 1;

    for (file, ledger, cause) in [
        (wrong_sum, 4, "its zstd data is damaged"),
        (fs::read(lake.writer.path(8)).unwrap(), 4, "it holds ledgers 8 to 11 instead"),
        (compressed(&xdr[..xdr.len() - 4]), 7, "its XDR is cut short"),
        (compressed(&[&xdr[..], b"more"].concat()), 7, "4 stray bytes"),
    ] {
        lake.put(4, &file);
        let export = lake.command("export_ledgers -e 11 -o -").run().exited(1);
        let export = export.said(&[&format!("cannot read ledger {ledger}"), "--4-7.xdr.zst", cause]);
        assert_eq!(sequences(&export.stdout), Vec::from_iter(2..ledger), "{cause}");
    }
}
