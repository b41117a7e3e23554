//! Hands one OAUTHBEARER token to every client, whenever there is a new one.
//!
//! The Rust binding asks for a token only while a client is polled, which a reader between two reads is not. Nor can it
//! send the SASL extensions that Confluent Cloud needs.

use std::ffi::CString;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::producer::{Producer, ProducerContext, ThreadedProducer};

use super::Complaint;

/// What a client shows a broker. It has no `Debug`, since it is a secret.
#[derive(Clone)]
pub struct Token {
    pub value: String,
    pub expires: DateTime<Utc>,
    pub extensions: Vec<(String, String)>,
}

/// The newest token, and the clients that bear it.
#[derive(Default)]
pub struct Bearers(Mutex<(Option<Token>, Vec<ClientHandle>)>);

/// A client's handle, which is valid for as long as the client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientHandle(*mut c::rd_kafka_t);

// SAFETY: librdkafka takes calls on a client from any thread.
unsafe impl Send for ClientHandle {}

impl Bearers {
    pub fn renew(&self, token: Token) -> Result<()> {
        let (newest, clients) = &mut *self.0.lock();
        // SAFETY: a client leaves the list, under this lock, before it is destroyed.
        clients.iter().try_for_each(|&client| unsafe { give(client, &token) })?;
        *newest = Some(token);
        Ok(())
    }

    pub fn have_valid_token(&self) -> bool {
        self.0.lock().0.as_ref().is_some_and(|token| token.expires > Utc::now())
    }
}

/// # Safety
///
/// The client lives.
unsafe fn give(client: ClientHandle, token: &Token) -> Result<()> {
    let value = CString::new(token.value.as_str())?;
    let texts = token.extensions.iter().flat_map(|(key, value)| [key, value]);
    let texts = texts.map(|text| CString::new(text.as_str())).collect::<Result<Vec<_>, _>>()?;
    let mut extensions = Vec::from_iter(texts.iter().map(|text| text.as_ptr()));
    let mut complaint = Complaint::new();
    // SAFETY: every text outlives the call, which copies it.
    let code = unsafe {
        c::rd_kafka_oauthbearer_set_token(
            client.0,
            value.as_ptr(),
            token.expires.timestamp_millis(),
            // The principal is only for librdkafka's own log. A broker takes it from the token.
            c"ledgertap".as_ptr(),
            extensions.as_mut_ptr(),
            extensions.len(),
            complaint.as_mut_ptr(),
            Complaint::SIZE,
        )
    };
    ensure!(code == c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR, "the token is unusable: {}", complaint.text());
    Ok(())
}

/// A client of the Rust binding.
pub trait Native {
    fn handle(&self) -> ClientHandle;
}

impl<C: ConsumerContext> Native for BaseConsumer<C> {
    fn handle(&self) -> ClientHandle {
        ClientHandle(self.client().native_ptr())
    }
}

impl<C: ProducerContext> Native for ThreadedProducer<C> {
    fn handle(&self) -> ClientHandle {
        ClientHandle(self.client().native_ptr())
    }
}

/// A client that gets each new token, if the cluster wants tokens, until it is dropped.
pub struct Bearer<T: Native> {
    client: T,
    bearers: Option<Arc<Bearers>>,
}

impl<T: Native> Bearer<T> {
    pub fn new(client: T, bearers: Option<Arc<Bearers>>) -> Self {
        if let Some(bearers) = &bearers {
            let (newest, clients) = &mut *bearers.0.lock();
            // SAFETY: the client is right here.
            if let Some(Err(error)) = newest.as_ref().map(|token| unsafe { give(client.handle(), token) }) {
                tracing::debug!("a new client waits for the next token: {error:#}");
            }
            clients.push(client.handle());
        }
        Self { client, bearers }
    }
}

impl<T: Native> Deref for Bearer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.client
    }
}

impl<T: Native> Drop for Bearer<T> {
    fn drop(&mut self) {
        if let Some(bearers) = &self.bearers {
            bearers.0.lock().1.retain(|&client| client != self.client.handle());
        }
    }
}
