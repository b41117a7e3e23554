//! ledgertap beside the real programs that its users run, with the files of `deploy/` and `examples/`.

mod connect;
mod deployments;
mod prometheus;
mod readers;

use serde_json::Value;

/// The answer of a JSON API on loopback, which must be a success.
#[track_caller]
fn call(method: reqwest::Method, url: &str, body: Option<Value>) -> Value {
    let mut request = reqwest::Client::builder().no_proxy().build().unwrap().request(method, url);
    if let Some(body) = body {
        request = request.json(&body);
    }
    let (status, text) = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let response = request.send().await.unwrap();
        (response.status(), response.text().await.unwrap())
    });
    assert!(status.is_success(), "{url}: {status}: {text}");
    serde_json::from_str(&text).unwrap()
}

#[track_caller]
fn get(url: &str) -> Value {
    call(reqwest::Method::GET, url, None)
}
