//! Words for librdkafka's errors, and the line between those that are worth another try and those that are not.
//!
//! A call that fails says little more than that it timed out. The cause shows only in the client's separate reports.

use anyhow::anyhow;
use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::config::KafkaConfig;
use crate::error::{Cause, Fault, Service};

/// What librdkafka has said about its connections since they last worked.
pub struct Diagnosis {
    config: KafkaConfig,
    heard: Mutex<Heard>,
}

#[derive(Default)]
struct Heard {
    last: Option<String>,
    /// What no retry will mend. The lost connections that follow it must not hide it.
    refusal: Option<String>,
}

/// What shows that a login failed because its connection ended, which librdkafka itself does to one that it can spare.
const CUT_SHORT: [&str; 4] = ["isconnect", "Broker transport failure", "Timed out", "handle destroyed"];

/// What a broker did, if a report shows that it will never take this client.
fn refusal(code: Option<Code>, reason: &str) -> Option<String> {
    match code {
        Some(Code::Authentication) if !CUT_SHORT.iter().any(|words| reason.contains(words)) => {
            Some(format!("refused the credentials: {reason}"))
        }
        _ if reason.contains("certificate verify failed") => Some(format!("is not trusted: {reason}")),
        // Under TLS 1.3 this alert comes after the handshake, and so is reported as a failed read.
        _ if reason.contains("alert") && (reason.contains("certificate") || reason.contains("unknown ca")) => {
            Some(format!(
                "wants a client certificate that it trusts: {reason}; set ssl.certificate.location and ssl.key.location"
            ))
        }
        _ => None,
    }
}

impl ClientContext for Diagnosis {
    fn error(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code();
        if !matches!(code, Some(Code::AllBrokersDown | Code::PartitionEOF | Code::GroupAuthorizationFailed)) {
            tracing::debug!("Kafka: {reason}");
            let mut heard = self.heard.lock();
            heard.refusal = heard.refusal.take().or_else(|| refusal(code, reason));
            heard.last = Some(reason.to_owned());
        }
    }
}

impl ConsumerContext for Diagnosis {}

impl Diagnosis {
    pub fn new(config: &KafkaConfig) -> Self {
        Self { config: config.clone(), heard: Mutex::default() }
    }

    /// To be called when the brokers have answered, so that an old report is not blamed for a later outage.
    pub fn forget(&self) {
        *self.heard.lock() = Heard::default();
    }

    pub fn is_refused(&self) -> bool {
        match self.config.lack_of_token() {
            Some(fault) => matches!(fault.cause, Cause::Denied(_)),
            None => self.heard.lock().refusal.is_some(),
        }
    }

    /// The error for `error`, met while `doing` something. Only a lack of rights or a wrong setting is final.
    pub fn explain(&self, doing: &str, error: &KafkaError) -> anyhow::Error {
        let code = match error {
            KafkaError::Transaction(error) => Some(error.code()),
            KafkaError::AdminOp(code) => Some(*code),
            other => other.rdkafka_error_code(),
        };
        let Heard { last, refusal } = std::mem::take(&mut *self.heard.lock());
        // A broker's refusal of an expired token is only a symptom.
        if let Some(fault) = self.config.lack_of_token() {
            return fault.into();
        }
        let brokers = self.config.brokers();
        match (code, refusal) {
            (
                Some(
                    Code::TopicAuthorizationFailed
                    | Code::TransactionalIdAuthorizationFailed
                    | Code::ClusterAuthorizationFailed,
                ),
                _,
            ) => anyhow!("cannot {doing}: {error}; grant the ACLs that docs/kafka.md lists"),
            (Some(Code::InvalidTransactionTimeout), _) => {
                anyhow!("cannot {doing}: {error}; lower transaction.timeout.ms with -X")
            }
            // The next token may be taken.
            (_, Some(refusal)) if self.config.bearers().is_some() => {
                Fault::new(Cause::Denied(Service::Kafka), format!("Kafka at {brokers} {refusal}")).into()
            }
            (_, Some(refusal)) => anyhow!("Kafka at {brokers} {refusal}"),
            (_, None) => {
                // A listener that speaks another protocol takes the connection, and then drops it.
                let is_dropped = code == Some(Code::BrokerTransportFailure)
                    && last.as_ref().is_none_or(|reason| !reason.contains("in state CONNECT"));
                let hint = if is_dropped { "; if the broker is up, check security.protocol" } else { "" };
                let cause = last.map_or_else(String::new, |reason| format!(" ({reason})"));
                let message = format!("Kafka at {brokers} (--brokers): cannot {doing}: {error}{cause}{hint}");
                Fault::new(Cause::Down(Service::Kafka), message).into()
            }
        }
    }
}
