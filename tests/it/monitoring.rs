//! The listener, the log and the signals, with clients and readers that misbehave.

use std::io::{ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::support::lake::{TestLake, sequences, wait_for_row};
use crate::support::{DEADLINE, eventually, json_lines};

const STREAM: &str = "stream --sink kv -s 2 --tables accounts --listen 127.0.0.1:0";

/// A pipe that takes no more, and the number of bytes in it.
fn full_pipe() -> (PipeReader, PipeWriter, usize) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    let bytes = std::iter::from_fn(|| writer.write(&[b'\n'; 4096]).ok()).sum();
    rustix::io::ioctl_fionbio(&writer, false).unwrap();
    (reader, writer, bytes)
}

#[test]
fn idle_connections_leave_the_stream_its_descriptors_and_the_probes_their_turn_and_are_closed() {
    let mut lake = TestLake::up_to(3);
    let mut stream = lake.command(STREAM).after_shell("ulimit -n 64").start();
    let address = stream.address();
    stream.wait_for_page("/metrics", "ledgertap_committed_ledger 3\n");

    let mut idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&address).unwrap()).collect();
    lake.grow_to(6);
    stream.wait_for_page("/metrics", "ledgertap_committed_ledger 6\n");
    for request in ["GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n", "GET /hea", ""] {
        idle.push(TcpStream::connect(&address).unwrap());
        idle.last().unwrap().write_all(request.as_bytes()).unwrap();
    }

    for mut connection in idle {
        connection.set_read_timeout(Some(DEADLINE)).unwrap();
        let end = connection.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(ErrorKind::ConnectionReset)), "{end:?}");
    }
    let log = stream.stop().stderr;
    assert!(!log.contains("Too many open files"), "{log}");
}

#[test]
fn a_full_pipe_on_standard_error_holds_up_neither_the_commits_nor_the_exit() {
    let lake = TestLake::up_to(8);
    let (_reader, writer, _) = full_pipe();

    let mut stream = lake.command(STREAM).words("-e 8 --log-level debug").0.stderr(writer).spawn().unwrap();

    assert!(eventually("the stream to end", || stream.try_wait().unwrap()).success());
    let status = json_lines(&lake.command("status --sink kv --format json").ok().stdout);
    assert_eq!(status[0]["ledger"], 8, "{status:?}");
}

#[test]
fn a_reader_that_stalls_and_comes_back_gets_every_line() {
    let lake = TestLake::up_to(4);
    let export = || lake.command("export_ledgers -s 2 -e 4 -b 1 -o out");
    let (mut reader, writer, filling) = full_pipe();

    let mut stalled = export().0.stdout(Stdio::null()).stderr(writer).spawn().unwrap();
    eventually("the first file", || lake.names("out").into_iter().find(|name| !name.starts_with('.')));
    let mut log = String::new();
    reader.read_to_string(&mut log).unwrap();

    assert!(stalled.wait().unwrap().success());
    assert_eq!(log[filling..].lines().count(), export().ok().stderr.lines().count(), "{}", &log[filling..]);
    assert!(log.lines().last().unwrap().contains("successful_transforms"));
}

#[test]
fn sighup_stops_cleanly_however_often_it_comes() {
    let lake = TestLake::up_to(5);
    let mut export = lake.command("export_ledgers -s 2 -o -").hearing_sighup().start();
    wait_for_row(&mut export, 5);

    export.signal(Signal::SIGHUP);
    export.signal(Signal::SIGHUP);

    export.wait().exited(0).said(&["stopping on SIGHUP", "successful_transforms"]);
}

#[test]
fn an_ignored_sighup_stays_ignored() {
    let mut lake = TestLake::up_to(3);
    let mut export = lake.command("export_ledgers -s 2 -o -").after_shell("trap '' HUP").start();
    wait_for_row(&mut export, 3);

    export.signal(Signal::SIGHUP);
    lake.grow_to(5);
    wait_for_row(&mut export, 5);

    let run = export.stop();
    assert_eq!(sequences(&run.stdout), [2, 3, 4, 5]);
    assert!(!run.stderr.contains("SIGHUP"), "{}", run.stderr);
}

#[test]
fn control_characters_stay_text_in_warnings_errors_and_usage() {
    let lake = TestLake::up_to(2);
    let hostile = "a\x1b[2J\u{9b}\r\nforged";

    for format in ["text", "json"] {
        let export = lake.beside("export_ledgers -e 2 --log-format").words(format);
        let run = export.flag("--config", format!("{hostile}.yaml")).flag("--source", hostile).run().exited(1);

        let quoting: Vec<_> = run.stderr.lines().filter(|line| line.contains("forged")).collect();
        assert!(quoting.len() >= 2 && quoting.iter().all(|line| line.contains("[2J")), "{:?}", run.stderr);
        assert!(!run.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", run.stderr);
    }
    let usage = lake.command("export_ledgers").flag("--batch-size", hostile).run().exited(2).stderr;
    assert!(!usage.contains(|c: char| c.is_control() && c != '\n'), "{usage:?}");
}
