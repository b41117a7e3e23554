//! Prometheus scrapes a writer and its standby, with the rules and the dashboard of `deploy/`.

use serde_json::Value;

use super::get;
use crate::support::eventually;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::scripts::text_of;
use crate::support::server::OwnServer;

#[test]
#[ignore = "needs a real broker and Prometheus: run scripts/e2e"]
fn prometheus_answers_every_query_of_the_dashboard_and_has_no_alert_for_a_standby() {
    let lake = TestLake::with_archive(20);
    let topics = Topics::new();
    let start = |state: &str| {
        let flags = "--tables ledgers,accounts --snapshot --archive archive --standby --listen 127.0.0.1:0";
        let mut stream = topics.command(&lake, &format!("stream -s 17 {flags} --state-dir {state}")).start();
        let address = stream.address();
        (stream, address)
    };
    let (mut writer, writer_address) = start("a");
    topics.wait_for(&mut writer, 20);
    let (mut standby, standby_address) = start("b");
    standby.wait_for_log("standing by");
    let prometheus = OwnServer::start("prometheus", 52, &[&writer_address, &standby_address]);
    let api = format!("http://127.0.0.1:{}/api/v1", prometheus.port);
    let answer = |query: &str| {
        let url = url::Url::parse_with_params(&format!("{api}/query"), [("query", query)]).unwrap();
        eventually(query, || get(url.as_str())["data"]["result"].as_array().unwrap().first().cloned())
    };

    answer("count(up == 1) == 2 and sum(ledgertap_writer) == 1 and max(ledgertap_committed_ledger) == 20");
    assert_eq!(answer("ledgertap_build_info")["metric"]["version"], env!("CARGO_PKG_VERSION"));
    let dashboard: Value = serde_json::from_str(&text_of("deploy/grafana-dashboard.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    assert!(panels.len() > 10);
    for target in panels.iter().flat_map(|panel| panel["targets"].as_array().unwrap()) {
        answer(&target["expr"].as_str().unwrap().replace("$job", "ledgertap").replace("$__rate_interval", "1m"));
    }

    // Each rule's condition is asked at once, without the minutes for which it must hold.
    let rules = get(&format!("{api}/rules"))["data"]["groups"][0]["rules"].take();
    for rule in rules.as_array().unwrap() {
        let of_standby =
            format!("({}) and on (instance) up{{instance='{standby_address}'}}", rule["query"].as_str().unwrap());
        assert_eq!(answer(&format!("count({of_standby}) or vector(0)"))["value"][1], "0", "{}", rule["name"]);
    }
}
