use axum::extract::Request;
use serde_json::Value;

use super::*;
use crate::kafka::web::serve;
use crate::kafka::{ClientSettings, parse_properties};
use crate::shutdown::RUNTIME;

/// A registry on loopback that answers a path and query, and an `Authorization` header, as `script` says.
fn scripted(script: impl Fn(&str, &str) -> (u16, Value) + Clone + Send + Sync + 'static) -> Registry {
    let answer = move |request: Request| {
        let (status, body) = script(&request.uri().to_string(), request.headers()["authorization"].to_str().unwrap());
        std::future::ready((StatusCode::from_u16(status).unwrap(), body.to_string()))
    };
    let url = format!("http://ann:pw@{}", serve(axum::Router::new().fallback(answer)));
    Registry::new(&url, RegistrySettings::default()).unwrap()
}

fn error(code: u32) -> (u16, Value) {
    (code.to_string()[..3].parse().unwrap(), json!({"error_code": code, "message": "No"}))
}

fn id(registry: &Registry, schema: &str) -> Result<u32, String> {
    RUNTIME.block_on(registry.schema_id("t", schema)).map_err(|error| format!("{error:#}"))
}

fn check(registry: &Registry) -> Result<bool, String> {
    RUNTIME.block_on(registry.check("t", "a")).map_err(|error| format!("{error:#}"))
}

#[test]
fn only_a_404_with_one_of_the_registrys_own_codes_means_that_a_schema_is_new() {
    for code in [40401, 40402, 40403] {
        assert_eq!(check(&scripted(move |_, _| error(code))), Ok(false));
    }
    for answer in [error(404), (404, json!({"message": "No route"})), (200, json!("a web page"))] {
        let registry = scripted(move |_, _| answer.clone());
        assert!(check(&registry).unwrap_err().contains("is the registry's URL"));
        assert!(id(&registry, "a").unwrap_err().contains("is the registry's URL"));
    }
}

#[test]
fn an_incompatibility_comes_with_the_reason_that_is_given_only_when_asked_for() {
    let registry = scripted(|path, _| match path {
        "/subjects/t-value" => error(40403),
        "/subjects/t-value/versions" => error(409),
        _ if path.ends_with("latest?verbose=true") => {
            (200, json!({"is_compatible": false, "messages": ["fee is new"]}))
        }
        _ => (200, json!({"is_compatible": false})),
    });
    assert!(check(&registry).unwrap_err().contains("fee is new"));
    assert!(id(&registry, "a").unwrap_err().contains("fee is new"));
}

#[test]
fn a_conflict_that_is_no_incompatibility_is_believed_only_when_it_lasts() {
    let conflicting = |times: usize, verdict: (u16, Value)| {
        let conflicts = Arc::new(Mutex::new(vec![error(409); times]));
        scripted(move |path, _| match path {
            "/subjects/t-value/versions" => conflicts.lock().pop().unwrap_or((200, json!({"id": 7}))),
            "/subjects/t-value" => error(40403),
            _ => verdict.clone(),
        })
    };
    let compatible = || (200, json!({"is_compatible": true}));
    assert_eq!(id(&conflicting(2, error(40401)), "a"), Ok(7));
    assert_eq!(id(&conflicting(2, compatible()), "a"), Ok(7));
    // As under a transitive rule, which an older version breaks.
    assert!(id(&conflicting(CONFLICT_RETRIES + 1, compatible()), "a").unwrap_err().contains("incompatible schema"));
}

#[test]
fn a_registry_that_may_only_be_read_serves_what_it_has_and_says_how_to_add_the_rest() {
    for refusal in [42205, 40301, 405, 409, 422] {
        let full =
            scripted(move |path, _| if path == "/subjects/t-value" { (200, json!({"id": 7})) } else { error(refusal) });
        assert_eq!((id(&full, "a"), check(&full)), (Ok(7), Ok(true)));
    }
    let empty = scripted(|path, _| match path {
        "/subjects/t-value/versions" => error(42205),
        "/mode/t-value?defaultToGlobal=true" => (200, json!({"mode": "READONLY"})),
        _ => error(40401),
    });
    assert!(id(&empty, "a").unwrap_err().contains("ledgertap schema avro"));
    assert!(check(&empty).unwrap_err().contains("is READONLY"));
}

#[test]
fn an_id_outlives_an_outage_in_every_clone() {
    let answers = Arc::new(Mutex::new(vec![(200, json!({"id": 7}))]));
    let registry = scripted(move |_, _| answers.lock().pop().unwrap_or(error(503)));
    assert_eq!(id(&registry.clone(), "a"), Ok(7));
    assert_eq!(id(&registry, "a"), Ok(7));
    assert!(id(&registry, "b").unwrap_err().contains("cannot reach"));
}

#[test]
fn echoed_credentials_are_masked_and_a_long_reason_is_cut() {
    let registry = scripted(|_, authorization| (400, json!({"message": format!("got {authorization}.").repeat(1000)})));
    let refusal = id(&registry, "a").unwrap_err();
    assert!(refusal.contains("got *** ***") && !refusal.contains("YW5u") && refusal.len() < 2500, "{refusal}");
}

#[test]
fn a_client_files_cluster_pool_and_normal_form_reach_the_registry() {
    let answer = async |request: Request| {
        let seen = ["authorization", "target-sr-cluster", "confluent-identity-pool-id"]
            .map(|name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default());
        let is_right = seen == ["Bearer t0ken", "lsrc-1", "pool-2"] && request.uri().query() == Some("normalize=true");
        if is_right { (StatusCode::OK, r#"{"id": 7}"#) } else { (StatusCode::UNAUTHORIZED, "{}") }
    };
    let url = format!("http://{}", serve(axum::Router::new().fallback(answer)));
    let file = "bearer.auth.token=t0ken\nbearer.auth.logical.cluster=lsrc-1\nnormalize.schemas=true\n\
                schema.registry.bearer.auth.identity.pool.id=pool-2";
    let settings = ClientSettings::sort(parse_properties(file).unwrap()).unwrap().registry;

    let registry = Registry::new(&url, settings).unwrap();

    assert_eq!((id(&registry, "a"), check(&registry)), (Ok(7), Ok(true)));
}
