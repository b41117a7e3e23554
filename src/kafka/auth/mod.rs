//! SASL's OAUTHBEARER: one task keeps a fresh token for all of a process's clients.
//!
//! librdkafka's own OIDC needs libcurl, and asks for a token for each client. So its settings are taken out here, and it
//! is only handed the tokens.

mod msk;
mod oidc;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use backon::BackoffBuilder;
use chrono::Utc;
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::native::bearer::{Bearers, Token};
use crate::error::{Cause, Fault, Service, fault};
use crate::retry::backoff;
use crate::shutdown::RUNTIME;
pub use oidc::is_of_token_server;

/// The name that MSK's Java clients have for its mechanism. On the wire ours is OAUTHBEARER.
pub const MSK_IAM: &str = "AWS_MSK_IAM";
const MECHANISM: &str = "sasl.mechanism";

/// Who gives out the tokens.
enum Issuer {
    Oidc(Box<oidc::Server>),
    Msk(msk::Signer),
}

impl Issuer {
    /// A new token, and how long to use it for.
    async fn issue(&self) -> Result<(Token, Duration)> {
        match self {
            Self::Oidc(server) => {
                let token = server.token().await?;
                // The rest of its life is for an outage of the server.
                let keep_for = (token.expires - Utc::now()).to_std().unwrap_or_default() / 2;
                Ok((token, keep_for.max(Duration::from_millis(500))))
            }
            Self::Msk(signer) => Ok((signer.token().await?, msk::KEEP_FOR)),
        }
    }
}

/// The tokens for one cluster.
pub struct Tokens {
    shared: Arc<Shared>,
    task: OnceLock<JoinHandle<()>>,
}

struct Shared {
    issuer: Issuer,
    bearers: Arc<Bearers>,
    /// Why the last try gave no token.
    failure: Mutex<Option<(Cause, String)>>,
}

impl Tokens {
    /// Takes out of `settings` those that say where tokens come from. There are none for other mechanisms.
    pub fn take_from(settings: &mut BTreeMap<String, String>) -> Result<Option<Self>> {
        let oidc = oidc::Settings::take_from(settings);
        let is = |key, value: &str| settings.get(key).is_some_and(|given| given.eq_ignore_ascii_case(value));
        let issuer = if is(MECHANISM, MSK_IAM) {
            Issuer::Msk(msk::Signer::new(&settings["bootstrap.servers"])?)
        } else if is(MECHANISM, "OAUTHBEARER") && !is("enable.sasl.oauthbearer.unsecure.jwt", "true") {
            Issuer::Oidc(Box::new(oidc.server()?))
        } else if oidc.is_asked_for() {
            fault!(Usage, "the sasl.oauthbearer settings need {MECHANISM}=OAUTHBEARER");
        } else {
            return Ok(None);
        };
        if !is("security.protocol", "SASL_SSL") && !is("security.protocol", "SASL_PLAINTEXT") {
            fault!(Usage, "{MECHANISM}={} needs security.protocol=SASL_SSL", settings[MECHANISM]);
        }
        settings.insert(MECHANISM.to_owned(), "OAUTHBEARER".to_owned());
        let shared = Shared { issuer, bearers: Arc::default(), failure: Mutex::default() };
        Ok(Some(Self { shared: Arc::new(shared), task: OnceLock::new() }))
    }

    /// What a client joins to get them. The first call sends for the first token.
    pub fn bearers(&self) -> Arc<Bearers> {
        self.task.get_or_init(|| RUNTIME.spawn(self.shared.clone().keep_fresh()));
        self.shared.bearers.clone()
    }

    /// Why no client can log in now, if that is for want of a token.
    pub fn lack(&self) -> Option<Fault> {
        if self.shared.bearers.have_valid_token() {
            return None;
        }
        let silence = || (Cause::Down(Service::Kafka), "none has come yet".to_owned());
        let (cause, why) = self.shared.failure.lock().clone().unwrap_or_else(silence);
        Some(Fault::new(cause, format!("there is no token for Kafka: {why}")))
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        self.task.get().into_iter().for_each(JoinHandle::abort);
    }
}

impl Shared {
    async fn keep_fresh(self: Arc<Self>) {
        let backoff = backoff(Duration::from_millis(200), Duration::from_secs(4));
        let mut pauses = backoff.build();
        let mut was_valid = false;
        loop {
            let renewed = self.issuer.issue().await;
            let pause = match renewed.and_then(|(token, keep_for)| self.bearers.renew(token).map(|()| keep_for)) {
                Ok(keep_for) => {
                    if self.failure.lock().take().is_some() {
                        tracing::info!("there is a new token for Kafka");
                    }
                    pauses = backoff.build();
                    was_valid = true;
                    keep_for
                }
                Err(error) => {
                    let cause = Cause::of(&error).unwrap_or(Cause::Denied(Service::Kafka));
                    let was_failing = self.failure.lock().replace((cause, format!("{error:#}"))).is_some();
                    let is_valid = self.bearers.have_valid_token();
                    if is_valid && !was_failing {
                        tracing::warn!("cannot renew the token for Kafka, which is still valid: {error:#}");
                    }
                    // A first failure without a valid token is for the clients' errors to tell.
                    if was_valid && !is_valid {
                        tracing::warn!("there is no token for Kafka, since the last has expired: {error:#}");
                    }
                    was_valid = is_valid;
                    pauses.next().unwrap_or_default()
                }
            };
            tokio::time::sleep(pause).await;
        }
    }
}
