//! A real broker, which `scripts/kafka` starts, and a reader of its small topics.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::growing::Progress;
use crate::process::{Binary, Run, script};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Broker {
    folder: PathBuf,
    port: u16,
    prefixes: AtomicU32,
}

impl Broker {
    pub fn start(folder: PathBuf, port: u16) -> Result<Self> {
        let broker = Self { folder, port, prefixes: AtomicU32::new(0) };
        broker.script("start").context("cannot start a broker; leave its sections out with --only").map(|()| broker)
    }

    pub fn script(&self, verb: &str) -> Result<()> {
        let mut script = script("kafka");
        script.arg(verb).env("KAFKA_DIR", self.folder.join("kafka")).env("KAFKA_PORT", self.port.to_string());
        ensure!(script.stdout(Stdio::null()).status()?.success(), "scripts/kafka {verb} failed");
        Ok(())
    }

    fn address(&self, offset: u16) -> String {
        format!("127.0.0.1:{}", self.port + offset)
    }

    /// Where a proxy must listen, and the listener that sends its clients there.
    pub fn proxied(&self) -> (String, String) {
        (self.address(6), self.address(5))
    }

    fn client(&self) -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", self.address(0)).clone()
    }

    /// A prefix that no run has had.
    pub fn new_prefix(&self) -> String {
        format!("run-{}", self.prefixes.fetch_add(1, Ordering::Relaxed))
    }

    pub fn stream(&self, binary: &Binary, prefix: &str) -> Run {
        self.stream_through(&self.address(0), binary, prefix)
    }

    pub fn stream_through(&self, address: &str, binary: &Binary, prefix: &str) -> Run {
        let stream = binary.command("stream").flag("--brokers", address).flag("--topic-prefix", prefix);
        stream.flag("--state-dir", self.state(prefix))
    }

    pub fn state(&self, prefix: &str) -> PathBuf {
        self.folder.join("state").join(prefix)
    }

    /// The size of the log files of a prefix's topics.
    pub fn bytes(&self, prefix: &str) -> Result<u64> {
        let mut bytes = 0;
        for partition in fs::read_dir(self.folder.join("kafka/node-0.data"))? {
            let partition = partition?;
            if partition.file_name().to_string_lossy().starts_with(&format!("{prefix}.")) {
                for file in fs::read_dir(partition.path())? {
                    let path = file?.path();
                    bytes += if path.extension() == Some("log".as_ref()) { path.metadata()?.len() } else { 0 };
                }
            }
        }
        ensure!(bytes > 0, "the broker has no log of {prefix}");
        Ok(bytes)
    }

    /// Deletes the runs' topics, which would fill the disk.
    pub fn clear(&self) -> Result<()> {
        let admin: AdminClient<_> = self.client().create()?;
        let metadata = admin.inner().fetch_metadata(None, PATIENCE)?;
        let topics = metadata.topics().iter().map(|topic| topic.name()).filter(|name| !name.starts_with("__"));
        let topics = Vec::from_iter(topics);
        if !topics.is_empty() {
            let runtime = tokio::runtime::Builder::new_current_thread().build()?;
            runtime.block_on(admin.delete_topics(&topics, &AdminOptions::new().operation_timeout(Some(PATIENCE))))?;
        }
        Ok(())
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.script("stop");
    }
}

/// A `read_committed` consumer of a `commits` topic.
pub struct Commits {
    consumer: BaseConsumer,
    newest: u32,
}

impl Commits {
    pub fn follow(broker: &Broker, prefix: &str) -> Result<Self> {
        let consumer: BaseConsumer = broker.client().set("group.id", "bench").create()?;
        let topic = format!("{prefix}.commits");
        let started = Instant::now();
        while consumer.fetch_watermarks(&topic, 0, Duration::from_secs(1)).is_err() {
            ensure!(started.elapsed() < PATIENCE, "the stream made no {topic}");
            std::thread::sleep(Duration::from_millis(100));
        }
        let mut assignment = TopicPartitionList::new();
        assignment.add_partition_offset(&topic, 0, Offset::Offset(0))?;
        consumer.assign(&assignment)?;
        Ok(Self { consumer, newest: 0 })
    }
}

impl Progress for Commits {
    fn committed(&mut self) -> u32 {
        let ledger = self
            .consumer
            .poll(Duration::from_millis(5))
            .and_then(|message| str::from_utf8(message.ok()?.key()?).ok()?.strip_prefix("default:")?.parse().ok());
        self.newest = ledger.unwrap_or(self.newest);
        self.newest
    }
}
