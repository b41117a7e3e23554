//! Records as they go on a topic: their partition and their headers.

use anyhow::Result;

use crate::kafka::producer::Producer;
use crate::kafka::queue::{Handle, Outgoing};
use crate::kafka::record::FINGERPRINT_HEADER;
use crate::kafka::{LEDGER_HEADER, REASON_HEADER, Reason, partition_of};

/// One topic, open for writing.
pub(super) struct Lane {
    pub topic: Handle,
    /// As the checkpoint has them. Left to librdkafka, keys would move as soon as it saw more.
    pub partitions: u32,
    /// For bare Avro.
    pub fingerprint: Option<String>,
}

impl Lane {
    /// `reason` comes with the ledger that it is about.
    pub fn send(
        &self,
        producer: &mut Producer,
        key: &[u8],
        value: Option<&[u8]>,
        reason: Option<(Reason, u32)>,
    ) -> Result<()> {
        let mut headers = [("", ""); 3];
        let mut count = 0;
        let mut digits = itoa::Buffer::new();
        let mut add = |header| {
            headers[count] = header;
            count += 1;
        };
        if let (Some(fingerprint), Some(_)) = (&self.fingerprint, value) {
            add((FINGERPRINT_HEADER, fingerprint.as_str()));
        }
        if let Some((reason, ledger)) = reason {
            add((REASON_HEADER, reason.as_str()));
            add((LEDGER_HEADER, digits.format(ledger)));
        }
        let partition = partition_of(key, self.partitions);
        producer.send(Outgoing { topic: self.topic, partition, key, value, headers: &headers[..count] })
    }
}
