//! Tokens from an OAuth 2 server, for a client's id and secret (RFC 6749, section 4.4).

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, TimeDelta, Utc};
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::error::fault;
use crate::kafka::native::bearer::Token;
use crate::kafka::web::{self, Failure, JsonServer};
use crate::objects::web_headers;
use crate::observe::secrets;

const PREFIX: &str = "sasl.oauthbearer.";
const CA: &str = "https.ca.location";
/// The life of a token that comes without an expiry.
const USUAL_LIFE: TimeDelta = TimeDelta::minutes(5);

/// Whether a Kafka setting is about the server that gives out tokens.
pub fn is_of_token_server(key: &str) -> bool {
    key.starts_with(PREFIX) || key == CA
}

/// librdkafka's settings for OIDC. Any other with their prefix is left for librdkafka to refuse.
pub struct Settings {
    method: Option<String>,
    grant_type: Option<String>,
    url: Option<String>,
    id: Option<String>,
    secret: Option<String>,
    scope: Option<String>,
    extensions: Option<String>,
    urlencode: Option<String>,
    ca: Option<String>,
}

impl Settings {
    pub fn take_from(settings: &mut BTreeMap<String, String>) -> Self {
        let ca = settings.remove(CA);
        let mut take = |name: &str| settings.remove(&format!("{PREFIX}{name}")).filter(|value| !value.is_empty());
        Self {
            method: take("method"),
            grant_type: take("grant.type"),
            url: take("token.endpoint.url"),
            id: take("client.id").or(take("client.credentials.client.id")),
            secret: take("client.secret").or(take("client.credentials.client.secret")),
            scope: take("scope"),
            extensions: take("extensions"),
            urlencode: take("header.urlencode"),
            ca,
        }
    }

    pub fn is_asked_for(&self) -> bool {
        self.method.as_ref().is_some_and(|method| method.eq_ignore_ascii_case("oidc"))
    }

    pub fn server(self) -> Result<Server> {
        if self.method.as_ref().is_some_and(|method| method != "default") && !self.is_asked_for() {
            fault!(Usage, "{PREFIX}method must be oidc"; "for MSK's IAM, set sasl.mechanism={}", super::MSK_IAM);
        }
        if self.grant_type.is_some_and(|grant| grant != "client_credentials") {
            fault!(Usage, "{PREFIX}grant.type must be client_credentials");
        }
        let needed = |value: Option<String>, name| match value {
            Some(value) => anyhow::Ok(value),
            None => fault!(Usage, "sasl.mechanism=OAUTHBEARER needs the Kafka setting {PREFIX}{name}"),
        };
        let mut url = web::parse_url(&needed(self.url, "token.endpoint.url")?, &format!("{PREFIX}token.endpoint.url"))?;
        secrets::take_credentials(&mut url);
        let id = needed(self.id, "client.id")?;
        let secret = needed(self.secret, "client.secret")?;
        secrets::register(&secret);
        // RFC 6749 wants both encoded as in a form. Many servers do not decode them, so as in Kafka it is a choice.
        let credentials = match self.urlencode.map(|switch| switch.to_ascii_lowercase()).as_deref() {
            Some("true") => [id, secret].map(|text| form_urlencoded::byte_serialize(text.as_bytes()).collect()).into(),
            Some("false") | None => (id, secret),
            Some(_) => fault!(Usage, "{PREFIX}header.urlencode takes true or false"),
        };
        let accept = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        let headers = web_headers(Some(&credentials), &accept)?;
        let ca = self.ca.as_deref().filter(|&ca| ca != "probe").map(|ca| (Path::new(ca), CA));
        let extensions = extensions(&self.extensions.unwrap_or_default())?;
        Ok(Server { server: JsonServer::new(&url, headers, ca)?, url, scope: self.scope, extensions })
    }
}

/// Reads `name=value,name=value`.
fn extensions(list: &str) -> Result<Vec<(String, String)>> {
    let pair = |item: &str| match item.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            Ok((name.to_owned(), value.to_owned()))
        }
        _ => fault!(Usage, "{PREFIX}extensions takes name=value with commas between, and only letters in a name"),
    };
    list.split(',').filter(|item| !item.trim().is_empty()).map(pair).collect()
}

pub struct Server {
    server: JsonServer,
    url: Url,
    scope: Option<String>,
    extensions: Vec<(String, String)>,
}

impl Server {
    pub async fn token(&self) -> Result<Token> {
        let server = format!("the token server at {}", web::up_to_path(&self.url));
        let fields =
            [("grant_type", "client_credentials")].into_iter().chain(self.scope.as_deref().map(|it| ("scope", it)));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let answer = match self.server.ask(&self.url, Some(("application/x-www-form-urlencoded", &form))).await {
            Ok(answer) => answer,
            Err(Failure::Down(why)) => fault!(Down(Kafka), "cannot reach {server}: {why}"),
            Err(Failure::Untrusted(why)) => {
                fault!(Denied(Kafka), "cannot trust {server}: {why}"; "give its CA as {CA}")
            }
        };
        let (status, body) = (answer.status, &answer.body);
        let Some(value) = body["access_token"].as_str().filter(|_| status.is_success()) else {
            let reason = answer.quote([&body["error"], &body["error_description"]]);
            fault!(
                Denied(Kafka), "{server} answers {status} and gives no token{reason}";
                "check {PREFIX}token.endpoint.url, client.id, client.secret and scope"
            );
        };
        let expires =
            expiry(&body["expires_in"], value, Utc::now()).context("the token server gave an expired token")?;
        Ok(Token { value: value.to_owned(), expires, extensions: self.extensions.clone() })
    }
}

/// The earlier of the ends that the answer and the token, if it is a JWT, name. One that this clock has passed is left out.
fn expiry(expires_in: &Value, token: &str, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    // Some servers give the number as text.
    let seconds = expires_in.as_f64().or_else(|| expires_in.as_str()?.parse().ok());
    let answered = seconds.and_then(|seconds| now.checked_add_signed(TimeDelta::try_seconds(seconds as i64)?));
    let claims = token.split('.').nth(1).and_then(|claims| base64_simd::URL_SAFE_NO_PAD.decode_to_vec(claims).ok());
    let claims: Value = serde_json::from_slice(&claims.unwrap_or_default()).unwrap_or_default();
    let claimed = claims["exp"].as_f64().and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0));
    match (answered, claimed) {
        (None, None) => Some(now + USUAL_LIFE),
        _ => answered.into_iter().chain(claimed).filter(|&end| end > now).min(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kafka::{ClientSettings, parse_properties};
    use crate::shutdown::RUNTIME;

    #[test]
    fn the_secret_is_encoded_as_in_a_form_only_if_the_client_file_says_so() {
        let echo = async |headers: HeaderMap| {
            let credentials = base64_simd::STANDARD.decode_to_vec(&headers["authorization"].as_bytes()[6..]).unwrap();
            json!({"access_token": String::from_utf8(credentials).unwrap()}).to_string()
        };
        let address = web::serve(axum::Router::new().fallback(echo));
        let sent = |last_line: &str| {
            let file = format!(
                "{PREFIX}token.endpoint.url=http://{address}/token\n\
                 sasl.jaas.config=OAuthBearerLoginModule required clientId='a:b' clientSecret='c+d e=';\n{last_line}"
            );
            let kafka = ClientSettings::sort(parse_properties(&file).unwrap()).unwrap().kafka;
            let server = Settings::take_from(&mut kafka.into_iter().collect()).server().unwrap();
            RUNTIME.block_on(server.token()).unwrap().value
        };

        assert_eq!(sent("sasl.oauthbearer.header.urlencode=true"), "a%3Ab:c%2Bd+e%3D");
        assert_eq!(sent(""), "a:b:c+d e=");
    }

    #[test]
    fn a_token_ends_when_the_answer_or_its_own_claim_first_says() {
        let now = DateTime::from_timestamp(1_000, 0).unwrap();
        let jwt = |end: u32| {
            format!("e30.{}.x", base64_simd::URL_SAFE_NO_PAD.encode_to_string(json!({"exp": end}).to_string()))
        };
        let end = |expires_in, token: &str| expiry(&expires_in, token, now).map(|end| end.timestamp());

        assert_eq!(end(json!(60), "opaque"), Some(1_060));
        assert_eq!(end(json!("60"), &jwt(2_000)), Some(1_060));
        assert_eq!(end(json!(60), &jwt(1_030)), Some(1_030));
        assert_eq!(end(json!(null), &jwt(2_000)), Some(2_000));
        assert_eq!(end(json!(60), &jwt(900)), Some(1_060), "this machine's clock is ahead");
        assert_eq!(end(json!(null), &jwt(900)), None);
        assert_eq!(end(json!(1e30), "opaque"), Some(1_300));
    }
}
