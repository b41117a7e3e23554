//! The figures that need a real broker, which `scripts/kafka` starts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::process::{self, Process, Usage};
use crate::server::Server;
use crate::{Input, ROUNDS, Spread, count, millis};

const PORT: &str = "25000";
const PACE: Duration = Duration::from_secs(5);
/// Longer than a transaction may last, so that the stream also recovers.
const FROZEN_FOR: Duration = Duration::from_secs(90);

struct Broker {
    folder: PathBuf,
}

impl Broker {
    fn start(input: &Input) -> Result<Self> {
        let broker = Self { folder: input.scratch.join("broker") };
        broker.script("start").context("cannot start a broker; leave its sections out with --only").map(|()| broker)
    }

    fn script(&self, verb: &str) -> Result<()> {
        let mut script = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/kafka"));
        ensure!(
            script.arg(verb).env("KAFKA_DIR", self.folder.join("kafka")).env("KAFKA_PORT", PORT).status()?.success()
        );
        Ok(())
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{PORT}")
    }

    /// `words` are the topics' prefix, and then any flags.
    fn stream(&self, source: impl AsRef<Path>, range: Option<(u32, u32)>, words: &str) -> Result<Process> {
        let (address, state) = (self.address(), self.folder.join("state").to_string_lossy().into_owned());
        let flags = ["--brokers", &address, "--state-dir", &state, "--topic-prefix"];
        process::start("stream", source, range, &Vec::from_iter(flags.into_iter().chain(words.split(' '))))
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = (self.script("stop"), std::fs::remove_dir_all(&self.folder));
    }
}

/// A `read_committed` consumer of a `commits` topic.
struct Commits(BaseConsumer);

impl Commits {
    fn follow(broker: &Broker, prefix: &str) -> Result<Self> {
        let consumer: BaseConsumer =
            ClientConfig::new().set("bootstrap.servers", broker.address()).set("group.id", "bench").create()?;
        let (topic, started) = (format!("{prefix}.commits"), Instant::now());
        while consumer.fetch_watermarks(&topic, 0, Duration::from_secs(1)).is_err() {
            ensure!(started.elapsed() < Duration::from_secs(60), "the stream made no {topic}");
            std::thread::sleep(Duration::from_millis(100));
        }
        let mut assignment = TopicPartitionList::new();
        assignment.add_partition_offset(&topic, 0, Offset::Offset(0))?;
        consumer.assign(&assignment)?;
        Ok(Self(consumer))
    }

    fn wait_for(&self, ledger: u32) -> Result<()> {
        let (key, started) = (format!("default:{ledger}"), Instant::now());
        while !self
            .0
            .poll(PACE)
            .is_some_and(|message| message.is_ok_and(|message| message.key() == Some(key.as_bytes())))
        {
            ensure!(started.elapsed() < Duration::from_secs(60), "ledger {ledger} was not committed");
        }
        Ok(())
    }
}

/// A bounded stream that has ended.
struct Run {
    usage: Usage,
    ledgers: f64,
    /// The mean of an inflate before it and one after.
    unit: Duration,
}

impl Run {
    fn measure(input: &Input, broker: &Broker, range: (u32, u32), words: &str) -> Result<Self> {
        let before = input.unit_of(range)?;
        let usage = broker.stream(&input.root, Some(range), words)?.wait()?;
        Ok(Self { usage, ledgers: count(range).into(), unit: (before + input.unit_of(range)?) / 2 })
    }

    fn cpu(&self) -> Duration {
        self.usage.cpu.div_f64(self.ledgers)
    }

    fn seconds(&self) -> f64 {
        self.usage.wall.as_secs_f64()
    }
}

fn report(what: &str, runs: &[Run]) {
    println!(
        "{what}, {} runs of {} ledgers: {:.1} inflates, {:.1} ms a ledger, {} ledgers a second, peak {} MiB",
        runs.len(),
        runs[0].ledgers,
        Spread::of(runs, |run| run.cpu().div_duration_f64(run.unit)),
        Spread::of(runs, |run| millis(run.cpu())),
        Spread::of(runs, |run| run.ledgers / run.seconds()),
        Spread::of(runs, |run| run.usage.peak_mib as f64),
    );
}

pub fn throughput(input: &Input) -> Result<()> {
    // A run that ends at the lake's tip fills the undo journal, so the short runs end there too.
    let last_tenth = (input.long.1 + 1 - count(input.short), input.long.1);
    let registry = Server::start(&input.root, Duration::ZERO)?;
    let (mut short, mut long, mut framed) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        // A broker for each round keeps only that round's topics on the disk.
        let broker = Broker::start(input)?;
        // A JVM is slow until it has compiled its hot paths, which would flatter the longer run.
        broker.stream(&input.root, Some(input.short), "warm-up")?.wait()?;
        short.push(Run::measure(input, &broker, last_tenth, "short")?);
        long.push(Run::measure(input, &broker, input.long, "long")?);
        framed.push(Run::measure(input, &broker, last_tenth, &format!("framed --schema-registry {}", registry.url))?);
    }
    report("stream", &short);
    report("stream", &long);
    report("stream with a stand-in for a registry, and so without headers", &framed);
    for run in &long {
        println!("MiB in each fifth of a long run: {:?}", run.usage.by_fifth());
    }
    let ratio = Spread::of(&Vec::from_iter(long.iter().zip(&short)), |(long, short)| long.seconds() / short.seconds());
    println!("time for {} ledgers: {ratio:.1} times that for {}", count(input.long), count(input.short));

    frozen(input, last_tenth)
}

/// The broker stops answering early in a run, which then goes on to the lake's tip.
fn frozen(input: &Input, (first, last): (u32, u32)) -> Result<()> {
    let broker = Broker::start(input)?;
    let stream = broker.stream(&input.root, Some((first, 0)), "frozen")?;
    let commits = Commits::follow(&broker, "frozen")?;
    commits.wait_for(first)?;
    broker.script("freeze")?;
    std::thread::sleep(FROZEN_FOR);
    broker.script("thaw")?;
    commits.wait_for(last)?;
    let peak = stream.stop()?.peak_mib;
    println!("with the broker frozen for {} s, and the recovery: peak {peak} MiB", FROZEN_FOR.as_secs());
    Ok(())
}

pub fn delay(input: &Input, ledgers: usize) -> Result<()> {
    let (broker, root) = (Broker::start(input)?, input.scratch.join("growing"));
    let publish = |name: &Path, bytes: &[u8]| {
        let path = root.join(name.strip_prefix(&input.root)?);
        std::fs::create_dir_all(path.parent().unwrap_or(&root))?;
        std::fs::write(root.join(".upload"), bytes)?;
        anyhow::Ok(std::fs::rename(root.join(".upload"), path)?)
    };
    let manifest = input.root.join(".config.json");
    std::fs::read(&manifest).map_or(Ok(()), |bytes| publish(&manifest, &bytes))?;
    let mut files = input.files.iter();
    let (name, bytes, first) = files.next().context("the lake is empty")?;
    publish(name.as_ref(), bytes)?;

    let server = Server::start(&root, Duration::ZERO)?;
    let stream = broker.stream(&server.url, Some((first, 0)), "tip")?;
    let commits = Commits::follow(&broker, "tip")?;
    commits.wait_for(first)?;
    let (mut delays, mut due, requests) = (Vec::new(), Instant::now(), server.requests());
    for (name, bytes, ledger) in files.take(ledgers) {
        // Without the jitter, files would keep one phase to the stream's polling.
        due += PACE.mul_f64(0.95 + fastrand::f64() / 10.0);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        publish(name.as_ref(), bytes)?;
        let published = Instant::now();
        commits.wait_for(ledger)?;
        delays.push(published.elapsed());
    }
    let requests = (server.requests() - requests) as f64 / delays.len() as f64;
    let peak = stream.stop()?.peak_mib;
    ensure!(!delays.is_empty(), "the lake has only one file");
    delays.sort();
    let percentile = |percent: usize| millis(delays[(delays.len() * percent).div_ceil(100) - 1]);
    println!(
        "from a file's appearance to its commits record, over {} files: median {:.0} ms, p99 {:.0} ms, {requests:.1} requests each, peak {peak} MiB",
        delays.len(),
        percentile(50),
        percentile(99)
    );
    Ok(())
}
