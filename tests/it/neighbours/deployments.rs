//! The commands and variables of the image, the Compose file and the manifests, run without a container.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::http::get;
use crate::support::json_lines;
use crate::support::kafka::{Topics, assert_same, undisturbed};
use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, Running};
use crate::support::registry::real_registry;
use crate::support::scripts::{compose_variables, repository, text_of};

/// The rest of the first line of a file that starts with `start`, after any indentation.
fn line_after(file: &str, start: &str) -> String {
    text_of(file).lines().find_map(|line| line.trim().strip_prefix(start)).unwrap().to_owned()
}

/// `command` with the image's variable, and the folder `volume` beside the lake for its volume.
fn in_image(command: Ledgertap) -> Ledgertap {
    let variable = line_after("Dockerfile", "ENV ").replace("/var/lib/ledgertap", "volume");
    let (name, value) = variable.split_once('=').unwrap();
    command.env(name, value)
}

#[test]
fn in_the_image_a_stream_finds_its_state_and_a_repeated_export_writes_its_file_again() {
    let lake = TestLake::up_to(4);
    std::fs::write(lake.path("own.toml"), "state-dir = 'elsewhere'").unwrap();
    let stream = |words: &str| lake.command("stream --sink kv --tables accounts").words(words);
    stream("-s 2 -e 3 --state-dir volume/state").ok();

    in_image(stream("-e 4 --config own.toml")).ok();
    for _ in 0..2 {
        in_image(lake.command("export_ledgers -s 2 -e 4 -o out")).ok();
        std::fs::remove_file(lake.path("out/2-4-ledgers.txt")).unwrap();
    }

    let status = json_lines(&in_image(lake.command("status --sink kv --format json")).ok().stdout);
    assert_eq!(status[0]["ledger"], 4);
    assert!(!lake.path("elsewhere").exists());
    in_image(stream("-s 2 -e 3 --config own.toml")).env("LEDGERTAP_STATE_DIR", "").ok();
    assert!(lake.path("elsewhere").exists());
}

#[test]
fn the_program_answers_to_the_name_of_the_images_link() {
    let lake = TestLake::up_to(3);
    let link = lake.path(line_after("Dockerfile", "&& ln -s ledgertap /usr/local/bin/"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ledgertap"), &link).unwrap();

    let linked = lake.command("export_ledgers -s 2 -e 3 -o -").given_to(Command::new(&link));

    assert!(link.ends_with("stellar-etl"));
    assert_eq!(json_lines(&linked.ok().stdout).len(), 2);
}

#[test]
fn every_pod_with_a_read_only_root_has_a_tmp() {
    for file in std::fs::read_dir(repository("deploy/kubernetes")).unwrap() {
        let manifest = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let counts = ["readOnlyRootFilesystem: true", "name: tmp, mountPath: /tmp }", "name: tmp, emptyDir"]
            .map(|text| manifest.matches(text).count());
        assert_eq!(counts, [1; 3], "{manifest}");
    }
}

/// ksqlDB is a stand-in here, which lists the names that it is told to and, like the real program, always exits 0.
#[test]
fn the_ksqldb_setup_fails_when_something_that_the_ddl_declares_is_missing() {
    let lake = TestLake::up_to(1);
    std::fs::write(lake.path("ddl.sql"), lake.beside("schema ksqldb offers").ok().stdout).unwrap();
    std::fs::write(lake.path("ksql"), "#!/bin/sh\ncase $* in *SHOW*) echo \"$LISTED\" ;; esac\n").unwrap();
    std::fs::set_permissions(lake.path("ksql"), PermissionsExt::from_mode(0o755)).unwrap();
    let setup = |listed: &str| {
        let mut script = Command::new("/bin/bash");
        script.arg(repository("deploy/compose/ksqldb-init.sh")).arg(lake.path("ddl.sql")).arg("unused");
        Ledgertap(script).env("PATH", lake.path("")).env("LISTED", listed).run()
    };

    setup(r#"[{"name": "OFFERS"}, {"name": "OFFERS_CURRENT"}]"#).exited(0);
    setup(r#"[{"name": "OFFERS_CURRENT"}]"#).exited(1).said(&["did not make OFFERS:"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_stateful_sets_pods_are_replaced_one_by_one_and_no_row_is_lost_or_repeated() {
    const MANIFEST: &str = "deploy/kubernetes/stream.yaml";
    let mut lake = TestLake::up_to(2);
    let topics = Topics::new();
    let words = line_after(MANIFEST, "args: ").replace(['[', ',', ']'], " ");
    let ready_pod = |lake: &TestLake, ordinal: usize| {
        let command = topics.command(lake, &format!("{words} --state-dir pod-{ordinal} --listen 127.0.0.1:0"));
        let mut pod = command.start();
        let address = pod.address();
        pod.until("the pod to be ready", |_| (get(&address, "/readyz").0 == 200).then_some(()));
        pod
    };
    let replicas: usize = line_after(MANIFEST, "replicas: ").parse().unwrap();
    let mut pods: Vec<Running> = (0..replicas).map(|ordinal| ready_pod(&lake, ordinal)).collect();
    topics.wait_for(&mut pods[0], 2);

    for ordinal in (0..replicas).rev() {
        pods.remove(ordinal).stop();
        lake.grow_to(lake.last() + 3);
        topics.wait_for(&mut pods[0], lake.last());
        pods.insert(ordinal, ready_pod(&lake, ordinal));
    }

    pods.into_iter().for_each(|pod| drop(pod.stop()));
    assert_same(&topics.contents(), &undisturbed(&lake, ""));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_stateful_set_begins_where_the_job_s_range_ends_though_only_one_of_its_shards_has_started() {
    let lake = TestLake::up_to(13);
    let topics = Topics::new();
    let job = text_of("deploy/kubernetes/backfill.yaml");
    let flags = job.lines().filter_map(|line| line.trim().strip_prefix("- --"));
    let flags = String::from_iter(flags.map(|flag| match flag.split_once('=') {
        Some(("start-ledger", _)) => " -s 2".to_owned(),
        Some(("end-ledger", _)) => " -e 9".to_owned(),
        _ => format!(" --{}", flag.replace("/16", "/2")),
    }));
    let shard =
        |index| topics.command(&lake, &format!("stream {}", flags.replace("$(JOB_COMPLETION_INDEX)", index))).ok();
    let words = line_after("deploy/kubernetes/stream.yaml", "args: ").replace(['[', ',', ']'], " ");

    shard("0");
    let mut live = topics.command(&lake, &words).start();
    topics.wait_for(&mut live, 13);
    live.stop();
    topics.command(&lake, "verify").run().exited(1).said(&["has a gap"]);
    shard("1");

    let status = json_lines(&topics.command(&lake, "status --json").ok().stdout).remove(0);
    let [coverage] = &status["history"]["coverage"].as_array().unwrap()[..] else { panic!("{status}") };
    assert_eq!((&status["start_ledger"], &coverage["covered"]), (&10.into(), &serde_json::json!([[2, 13]])));
    assert_eq!(topics.settings("ledgers")["retention.ms"], "-1");
    topics.command(&lake, "verify").ok();
}

#[test]
#[ignore = "needs a real broker and a registry: run scripts/e2e"]
fn the_commands_of_the_compose_file_load_a_snapshot() {
    const COMPOSE: &str = "docker-compose.yml";
    let lake = TestLake::up_to(1);
    let topics = Topics::new();
    let sample = line_after(COMPOSE, "command: sample ").replace("/var/lib/ledgertap", "own").replace("/srv/", "");
    lake.beside(&format!("sample {sample} --every 10ms -n 14")).ok();
    let in_service = |words: &str| {
        let command = compose_variables().iter().fold(in_image(lake.beside(words)), |command, (name, value)| {
            command.env(name, if value == "/lake" { "own" } else { value.trim_start_matches('/') })
        });
        command.on(&topics).flag("--schema-registry", real_registry())
    };
    let stream = line_after(COMPOSE, "command: stream ").replace("${START_LEDGER:-latest}", "latest");

    let mut stream = in_service(&format!("stream {}", stream.replace("0.0.0.0:9464", "127.0.0.1:0"))).start();
    let has_ended = || topics.peek("commits").iter().any(|record| record.key.ends_with(":snapshot"));
    stream.until("the end of the snapshot", |_| has_ended().then_some(()));
    stream.until("the first ledger", |_| topics.peek("ledgers").pop());
    stream.stop();

    let shown = json_lines(&in_service("tail accounts --records").ok().stdout);
    assert!(shown.iter().any(|record| record["headers"]["ledgertap.reason"] == "snapshot"));
    let ddl = in_service("schema flink").ok().stdout;
    assert!(ddl.contains("`snapshot` BOOLEAN") && !topics.read("balances").is_empty());
}
