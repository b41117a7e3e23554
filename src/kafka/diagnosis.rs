//! Words for librdkafka's errors, and the line between those that are worth another try and those that are not.
//!
//! A call that fails says little more than that it timed out. The cause shows only in the client's separate reports.

use anyhow::anyhow;
use parking_lot::{Mutex, MutexGuard};
use rdkafka::ClientContext;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use crate::error::{Cause, Fault, Service};

/// What librdkafka has said about its connections since they last worked.
#[derive(Default)]
pub struct Diagnosis(Mutex<Heard>);

#[derive(Default)]
struct Heard {
    last: Option<String>,
    /// What no retry will mend. The lost connections that follow it must not hide it.
    refusal: Option<String>,
}

/// What librdkafka said of an outage. It is the source of the [`Fault`].
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
struct Symptom {
    code: Option<Code>,
    text: String,
}

/// Whether librdkafka found the producer fenced: by a rival, or by a broker that timed its transaction out.
pub fn is_fencing(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|Symptom { code, text }| {
        matches!(code, Some(Code::Fenced | Code::ProducerFenced | Code::InvalidProducerEpoch))
            || text.contains("fenced")
            || text.contains("old epoch")
    })
}

/// Whether a delivery, a transaction or the wait for either ran out of time.
pub fn is_timeout(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|Symptom { code, text }| {
        matches!(code, Some(Code::MessageTimedOut | Code::OperationTimedOut | Code::TimedOutQueue | Code::QueueFull))
            || text.contains("timed out")
    })
}

/// What a broker did, if a report shows that it will never take this client.
fn refusal(code: Option<Code>, reason: &str) -> Option<String> {
    match code {
        Some(Code::Authentication) if !reason.contains("isconnect") => {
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
            let mut heard = self.heard();
            heard.refusal = heard.refusal.take().or_else(|| refusal(code, reason));
            heard.last = Some(reason.to_owned());
        }
    }
}

impl ConsumerContext for Diagnosis {}

impl Diagnosis {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock()
    }

    /// To be called when the brokers have answered, so that an old report is not blamed for a later outage.
    pub fn forget(&self) {
        *self.heard() = Heard::default();
    }

    pub fn is_refused(&self) -> bool {
        self.heard().refusal.is_some()
    }

    /// The error for `error`, met while `doing` something. Only a lack of rights or a wrong setting is final.
    pub fn explain(&self, brokers: &str, doing: &str, error: &KafkaError) -> anyhow::Error {
        let code = match error {
            KafkaError::Transaction(error) => Some(error.code()),
            KafkaError::AdminOp(code) => Some(*code),
            other => other.rdkafka_error_code(),
        };
        let Heard { last, refusal } = std::mem::take(&mut *self.heard());
        match (code, refusal) {
            (
                Some(
                    Code::TopicAuthorizationFailed
                    | Code::TransactionalIdAuthorizationFailed
                    | Code::ClusterAuthorizationFailed,
                ),
                _,
            ) => anyhow!("cannot {doing}: {error}; grant the ACLs that docs/operating.md lists"),
            (Some(Code::InvalidTransactionTimeout), _) => {
                anyhow!("cannot {doing}: {error}; lower transaction.timeout.ms with -X")
            }
            (_, Some(refusal)) => anyhow!("Kafka at {brokers} {refusal}"),
            (_, None) => {
                // A listener that speaks another protocol takes the connection, and then drops it.
                let is_dropped = code == Some(Code::BrokerTransportFailure)
                    && last.as_ref().is_none_or(|reason| !reason.contains("in state CONNECT"));
                let hint = if is_dropped { "; if the broker is up, check security.protocol" } else { "" };
                let cause = last.map_or_else(String::new, |reason| format!(" ({reason})"));
                let message = format!("Kafka at {brokers} (--brokers): cannot {doing}");
                anyhow::Error::new(Symptom { code, text: format!("{error}{cause}{hint}") })
                    .context(Fault::new(Cause::Down(Service::Kafka), message))
            }
        }
    }
}
