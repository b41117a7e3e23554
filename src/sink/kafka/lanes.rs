//! Records as they go on a topic: their partition and their headers.

use anyhow::Result;

use crate::kafka::producer::Producer;
use crate::kafka::queue::{Outgoing, TopicHandle};
use crate::kafka::record::FINGERPRINT_HEADER;
use crate::kafka::{LEDGER_HEADER, REASON_HEADER, Reason, partition_of};

/// One topic, open for writing.
pub(super) struct Lane {
    pub topic: TopicHandle,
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
        let mut digits = itoa::Buffer::new();
        let own =
            reason.map(|(reason, ledger)| [(REASON_HEADER, reason.as_str()), (LEDGER_HEADER, digits.format(ledger))]);
        self.send_with(producer, key, value, own.as_slice().as_flattened())
    }

    /// `own` are at most two headers.
    pub fn send_with(
        &self,
        producer: &mut Producer,
        key: &[u8],
        value: Option<&[u8]>,
        own: &[(&str, &str)],
    ) -> Result<()> {
        let fingerprint = value.and(self.fingerprint.as_deref()).map(|fingerprint| (FINGERPRINT_HEADER, fingerprint));
        let mut headers = [("", ""); 3];
        let count =
            headers.iter_mut().zip(fingerprint.iter().chain(own)).map(|(place, header)| *place = *header).count();
        let partition = partition_of(key, self.partitions);
        producer.send(Outgoing { topic: self.topic, partition, key, value, headers: &headers[..count] })
    }
}
