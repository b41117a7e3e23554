//! Reading a pipeline's spans from the `watchlist` topic.

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use rdkafka::Message;
use serde::Deserialize;

use super::Target;
use crate::error::fault;
use crate::kafka::record::SPAN_HEADER;
use crate::kafka::{Checkpoints, Client, Decoder, Topic, header};
use crate::state::{Checkpoint, Format, Link, Span, Spans};

/// How often the two topics are read before they are taken to disagree for good.
const READINGS: usize = 4;

pub(super) struct SpanTopic {
    topic: String,
    pipeline: String,
    /// What was read, and up to which offset.
    known: Option<(Spans, i64)>,
}

impl SpanTopic {
    pub fn new(target: &Target, pipeline: &str) -> Self {
        Self { topic: target.topic(Topic::Watchlist), pipeline: pipeline.to_owned(), known: None }
    }

    /// The pipeline's checkpoint with the spans that it counts. One transaction does not show in both topics at the
    /// same instant, and a writer may change the list between two readings, so they are read until they agree.
    pub fn read_with(&mut self, checkpoints: &mut Checkpoints, client: &Client) -> Result<(Option<Checkpoint>, Spans)> {
        for _ in 0..READINGS {
            let checkpoint = checkpoints.get(&self.pipeline)?;
            let spans = self.read(client)?;
            let mark = checkpoint.as_ref().and_then(|checkpoint| checkpoint.watchlist.as_ref());
            let links = checkpoint.as_ref().and_then(|checkpoint| checkpoint.links.as_ref());
            if mark.is_none_or(|mark| mark.digest == spans.digest())
                && links.is_none_or(|it| *it == spans.links.digest())
            {
                return Ok((checkpoint, spans));
            }
            checkpoints.settle(client)?;
            client.await_open_transactions(&self.topic)?;
        }
        fault!(
            Mismatch,
            "{} does not have the subjects that pipeline {} has watched: it was deleted, or written to", self.topic, self.pipeline;
            "{}", Format::Avro.start_anew()
        )
    }

    fn read(&mut self, client: &Client) -> Result<Spans> {
        #[derive(Deserialize)]
        struct Value {
            last_ledger: Option<u32>,
            label: Option<String>,
        }
        let Some(&(first, end)) = client.all_offsets(&self.topic)?.first() else {
            return Ok(Spans::default());
        };
        if let Some((spans, _)) = self.known.as_ref().filter(|(_, up_to)| *up_to == end) {
            return Ok(spans.clone());
        }
        let decoder = Decoder::new(Topic::Watchlist, None);
        let prefix = format!("{}:", self.pipeline);
        let (mut spans, mut links) = (HashMap::new(), HashMap::new());
        client.read(&self.topic, &[first], false, |message| {
            let key = message.and_then(|message| str::from_utf8(message.key()?).ok()?.strip_prefix(&prefix));
            if let Some((message, key)) = message.zip(key.filter(|key| Link::is_key(key))) {
                let value = decoder.json(message)?.map(|json| serde_json::from_slice::<Value>(&json)).transpose()?;
                let link = value.map(|value| Link::parse(key, value.last_ledger, header(message, SPAN_HEADER)));
                links.insert(key.to_owned(), link.transpose().with_context(|| format!("cannot read {}", self.topic))?);
            } else if let Some((message, key)) = message.zip(key) {
                let span = Span::parse(key, None, header(message, SPAN_HEADER));
                let span = span.with_context(|| format!("cannot read {}", self.topic))?;
                let place = (span.subject.clone(), span.first_ledger);
                match decoder.json(message)?.map(|json| serde_json::from_slice(&json)).transpose()? {
                    Some(Value { last_ledger, label }) => {
                        spans.insert(place, Span { last_ledger, label: label.map(Into::into), ..span })
                    }
                    None => spans.remove(&place),
                };
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let spans = Spans::from_iter(spans.into_values()).with_links(links.into_values().flatten().collect());
        Ok(self.known.insert((spans, end)).0.clone())
    }
}
