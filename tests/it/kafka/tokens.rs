//! OAUTHBEARER, with tokens from an OAuth server and for MSK's IAM.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use base64_simd::{STANDARD, URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use super::{LAST, Scene, TABLES};
use crate::support::process::Ledgertap;
use crate::support::scripts::python;
use crate::support::{e2e, eventually, tls_file};

const SECRET: &str = "open+sesame=";

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

#[derive(Default)]
struct Issuer {
    /// In seconds.
    life: u64,
    is_down: bool,
    /// Each token with its end.
    issued: Vec<(String, u64)>,
}

/// Gives out JWTs that the broker's JWKS file vouches for.
struct TokenServer {
    url: String,
    issuer: Arc<Mutex<Issuer>>,
    _runtime: Runtime,
}

impl TokenServer {
    fn start(life: u64) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/token", listener.local_addr().unwrap());
        let issuer = Arc::new(Mutex::new(Issuer { life, ..Issuer::default() }));
        let routes = axum::Router::new().route("/token", axum::routing::post(issue)).with_state(issuer.clone());
        runtime.spawn(async { axum::serve(listener, routes).await });
        Self { url, issuer, _runtime: runtime }
    }

    /// Waits until every token that has been given out so far has expired.
    fn await_expiry(&self) {
        let end = self.issuer.lock().issued.last().unwrap().1;
        eventually("the token to expire", || (now() > end).then_some(()));
    }

    fn log_in(&self, command: Ledgertap, secret: &str) -> Ledgertap {
        let settings = format!(
            "-X sasl.mechanisms=OAUTHBEARER -X sasl.oauthbearer.method=oidc -X sasl.oauthbearer.client.id=app \
             -X sasl.oauthbearer.client.secret={secret} -X sasl.oauthbearer.scope=kafka \
             -X sasl.oauthbearer.extensions=logicalCluster=lkc-1 -X sasl.oauthbearer.token.endpoint.url={}",
            self.url
        );
        over("E2E_BROKERS_OAUTH", command).words(&settings)
    }
}

async fn issue(State(issuer): State<Arc<Mutex<Issuer>>>, headers: HeaderMap, form: String) -> (StatusCode, String) {
    let mut issuer = issuer.lock();
    let authorization = headers["authorization"].to_str().unwrap();
    if issuer.is_down {
        return (StatusCode::SERVICE_UNAVAILABLE, String::new());
    }
    if authorization != format!("Basic {}", STANDARD.encode_to_string(format!("app:{SECRET}"))) {
        let echo = format!("who is {authorization}?\u{1b}[2J");
        return (StatusCode::UNAUTHORIZED, json!({"error": "invalid_client", "error_description": echo}).to_string());
    }
    assert_eq!(form, "grant_type=client_credentials&scope=kafka");
    let end = now() + issuer.life;
    let parts =
        [json!({"alg": "RS256", "kid": "test"}), json!({"sub": "admin", "aud": "kafka", "iat": now(), "exp": end})];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode_to_string(part.to_string())).join(".");
    let token = format!("{signed}.{}", URL_SAFE_NO_PAD.encode_to_string(rs256(&signed)));
    issuer.issued.push((token.clone(), end));
    (StatusCode::OK, json!({"access_token": token, "token_type": "Bearer", "expires_in": issuer.life}).to_string())
}

fn rs256(text: &str) -> Vec<u8> {
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-sign", &tls_file("issuer.key")]);
    let mut openssl = openssl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    openssl.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    openssl.wait_with_output().unwrap().stdout
}

/// `command` through the listener that the variable `listener` names.
fn over(listener: &str, command: Ledgertap) -> Ledgertap {
    let trusted = format!("ssl.ca.location={}", tls_file("ca.pem"));
    command.flag("--brokers", e2e(listener)).words("-X security.protocol=SASL_SSL").flag("-X", trusted)
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_stream_and_a_tail_outlive_their_tokens_and_an_outage_of_the_token_server() {
    let mut scene = Scene::up_to(4);
    let server = TokenServer::start(12);
    let mut stream = server.log_in(scene.stream(""), SECRET).start();
    scene.advance(&mut stream, 5);
    let mut tail = server.log_in(scene.command("tail commits --follow"), SECRET).start();
    tail.until("the first ledgers", |tail| (tail.output().lines().count() == 4).then_some(()));

    server.await_expiry();
    scene.advance(&mut stream, 8);
    assert!(!stream.log().contains("trying again"), "{}", stream.log());

    server.issuer.lock().is_down = true;
    stream.wait_for_log("cannot renew the token");
    server.await_expiry();
    scene.lake.grow_to(10);
    stream.wait_for_log("no token for Kafka");
    assert_eq!(scene.topics.committed().last(), Some(&8));
    server.issuer.lock().is_down = false;
    scene.advance(&mut stream, LAST);

    tail.until("every ledger", |tail| (tail.output().lines().count() == LAST as usize - 1).then_some(()));
    stream.stop();
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn each_command_logs_in_with_one_token_which_is_never_shown() {
    let scene = Scene::up_to(3);
    let server = TokenServer::start(3600);
    let check = format!("check --tables {TABLES}");
    let stream = scene.stream("-e 3 --log-level trace -X debug=all");
    let commands = [stream, scene.command(&check), scene.command("status"), scene.command("verify")];

    for (earlier, command) in commands.into_iter().enumerate() {
        let log = server.log_in(command, SECRET).ok().stderr;
        let issued = &server.issuer.lock().issued;
        assert_eq!(issued.len(), earlier + 1);
        assert!(!log.contains(SECRET) && !log.contains(&issued[earlier].0[..100]));
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_wrong_secret_ends_the_start_with_the_servers_reason_and_without_its_echo() {
    let scene = Scene::up_to(3);
    let server = TokenServer::start(3600);

    let ended = server.log_in(scene.stream(""), "wrong").run().exited(1);

    let log = ended.said(&[&server.url, "401", "invalid_client", "who is ***"]).stderr;
    assert!(!log.contains(&STANDARD.encode_to_string("app:wrong")), "{log}");
    assert!(!log.contains("trying again") && !log.contains('\u{1b}'), "{log}");
}

fn signed_url(token: &str) -> (String, BTreeMap<String, String>) {
    let url = Url::parse(str::from_utf8(&URL_SAFE_NO_PAD.decode_to_vec(token).unwrap()).unwrap()).unwrap();
    let mut query: BTreeMap<_, _> = url.query_pairs().into_owned().collect();
    assert!(query.remove("User-Agent").is_some());
    (url[..url::Position::AfterPath].to_owned(), query)
}

#[test]
#[ignore = "needs a real broker and Python: run scripts/e2e"]
fn the_token_that_a_broker_gets_for_iam_is_the_one_that_the_signer_of_aws_makes() {
    let scene = Scene::up_to(LAST);
    let from_aws = "sasl.mechanism=AWS_MSK_IAM\n\
                    sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;\n\
                    sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n";
    std::fs::write(scene.lake.path("client.properties"), from_aws).unwrap();

    for (last, session) in [(7, None), (LAST, Some("a+session/token=="))] {
        let with_keys = |command: Ledgertap| {
            let command = command.env("AWS_ACCESS_KEY_ID", "test-key").env("AWS_SECRET_ACCESS_KEY", "test/secret");
            let command = command.env("AWS_REGION", "eu-west-1").env("AWS_EC2_METADATA_DISABLED", "true");
            session.into_iter().fold(command, |command, token| command.env("AWS_SESSION_TOKEN", token))
        };
        with_keys(over("E2E_BROKERS_IAM", scene.stream(&format!("-e {last} --kafka-config client.properties")))).ok();

        let tokens = std::fs::read_to_string(format!("{}/tokens", e2e("E2E_KAFKA_DIR"))).unwrap();
        let ours = signed_url(tokens.lines().last().unwrap());
        let signer = with_keys(python("tests/python/sign_msk_token.py")).flag("eu-west-1", &ours.1["X-Amz-Date"]);
        assert_eq!(ours, signed_url(signer.ok().stdout.trim()));
        assert_eq!(ours.1.get("X-Amz-Security-Token").map(String::as_str), session);
    }
    scene.assert_undisturbed();
}
