//! `check`: a stream's own plan without its claim, and a probe of each thing that the claim would then depend on.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::engine::{Engine, Plan};
use crate::error::Cause;
use crate::format::{Encoder, Encoding, Records, avro};
use crate::kafka::topics::Settings;
use crate::kafka::{Client, MAX_RECORD_BYTES, Topic, setting_number};
use crate::ledger::Ledger;
use crate::observe::counted;
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::Sink;
use crate::sink::kafka::{Policies, Target};
use crate::source::{self, Source};
use crate::tables::TableId;

/// Below this `max.message.bytes`, a row of today's network may be refused.
const SMALL_MESSAGE: u64 = 4 << 20;
const MEASURED_LEDGERS: usize = 5;
/// At one every five seconds.
const LEDGERS_A_DAY: f64 = 17_280.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Warning,
    Failure,
}

#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub subject: &'static str,
    pub text: String,
}

/// Each step adds its findings. Only an error in the flags ends the check.
#[derive(Debug, Default)]
pub struct Report(pub Vec<Finding>);

impl Report {
    pub fn failures(&self) -> usize {
        self.0.iter().filter(|finding| finding.verdict == Verdict::Failure).count()
    }

    /// Notes what one step found, and passes its result on.
    pub fn step<T>(&mut self, subject: &'static str, outcome: Result<(T, String)>) -> Result<Option<T>> {
        let (verdict, found, text) = match outcome {
            Ok((found, text)) => (Verdict::Ok, Some(found), text),
            Err(error) if Cause::of(&error) == Some(Cause::Usage) => return Err(error),
            Err(error) => (Verdict::Failure, None, format!("{error:#}")),
        };
        self.0.push(Finding { verdict, subject, text });
        Ok(found)
    }

    fn say(&mut self, subject: &'static str, outcome: Result<String>) -> Result<bool> {
        self.step(subject, outcome.map(|text| ((), text))).map(|found| found.is_some())
    }

    fn warn(&mut self, subject: &'static str, text: String) {
        self.0.push(Finding { verdict: Verdict::Warning, subject, text });
    }

    /// Reads a source's newest ledger, and makes every table of it. `hint` is one that it may have.
    pub fn source(
        &mut self,
        opened: Result<std::sync::Arc<dyn Source>>,
        hint: Option<u32>,
        shutdown: &Shutdown,
    ) -> Result<bool> {
        let read = |source: &dyn Source| {
            let name = source.name();
            let Some(newest) = shutdown.block_on(source.newest(hint))? else {
                bail!("no ledger was found in {name}: check --source")
            };
            let encoder = Encoder::new(Encoding::Json, TableId::BUILT_IN.to_vec());
            let convert = source::inspect(source, newest, |meta| {
                encoder.encode(&Ledger::new(meta, source.network()), &mut Records::default())
            });
            shutdown.block_on(convert)?.transpose().with_context(|| format!("cannot convert ledger {newest}"))?;
            Ok(format!("{name} ({}) ends at ledger {newest}, which reads well", source.network().name()))
        };
        self.say("lake", opened.and_then(|source| read(&*source)))
    }

    pub fn state(&mut self, folder: &Path) -> Result<bool> {
        let mut ancestors = folder.ancestors().map(|path| if path == "" { Path::new(".") } else { path });
        let probe = tempfile::tempfile_in(ancestors.find(|path| path.exists()).unwrap_or(folder));
        let cannot = || format!("cannot write in {}: give a --state-dir that this user may write in", folder.display());
        self.say("state", probe.with_context(cannot).map(|_| format!("{} can be written", folder.display())))
    }

    pub fn declarations(&mut self, engine: &Engine) -> Result<()> {
        let Some(decoder) = &engine.request.decoder else { return Ok(()) };
        self.say("decode", Ok(format!("its tables are {}", TableId::list(decoder.tables())))).map(drop)
    }

    pub fn watchlist(&mut self, engine: &Engine) -> Result<()> {
        let Some(list) = &engine.request.watchlist else { return Ok(()) };
        self.say("watchlist", Ok(format!("it has {}: {}", counted(list.len(), "subject"), list.counts()))).map(drop)
    }

    pub fn archive(&mut self, engine: &Engine) -> Result<()> {
        let Some(archive) = &engine.archive else { return Ok(()) };
        let newest = archive.newest(0..=u32::MAX, &engine.shutdown);
        let newest = newest.and_then(|newest| newest.context("the archive has no checkpoint: check --archive"));
        self.say("archive", newest.map(|newest| format!("its newest checkpoint is ledger {newest}"))).map(drop)
    }

    pub fn plan(&mut self, engine: &Engine, sink: &mut dyn Sink) -> Result<Option<Plan>> {
        let describe = |plan: Plan| {
            let checkpoint = &plan.timeline.checkpoint;
            let start = if checkpoint.ledger.is_some() {
                "the pipeline would go on from"
            } else {
                "a new pipeline would start at"
            };
            let snapshot =
                checkpoint.jobs.load().map(|load| format!(", with the snapshot of checkpoint {}", load.checkpoint));
            let next = checkpoint.next_ledger().max(checkpoint.first_history_ledger());
            let text = format!("{start} ledger {next}{}", snapshot.unwrap_or_default());
            (plan, text)
        };
        let preview = engine.preview(sink).and_then(|plan| match plan.obstacle {
            Some(obstacle) => bail!(obstacle),
            None => Ok(plan),
        });
        let plan = self.step("checkpoint", preview.map(describe))?;
        plan.iter().flat_map(|plan| &plan.warnings).for_each(|warning| self.warn("checkpoint", warning.clone()));
        Ok(plan)
    }

    pub fn broker(&mut self, client: &Client, target: &Target) -> Result<bool> {
        let probe = || {
            let (brokers, settings) = client.broker_settings(&target.topic(Topic::Checkpoint))?;
            for name in ["transaction.state.log.replication.factor", "transaction.state.log.min.isr"] {
                if let Some(needed) = setting_number(&settings, name).filter(|&needed| needed > brokers as u64) {
                    bail!(
                        "{name} is {needed}, but there are {brokers} brokers, so no transaction can start: lower it on the brokers"
                    );
                }
            }
            Ok(format!("{} answers, for a cluster of {brokers}", target.config.brokers()))
        };
        self.say("broker", probe())
    }

    /// Whether the missing ones can be made, and the others keep their rows and take large ones.
    pub fn topics(&mut self, client: &Client, target: &Target, topics: &[Topic]) -> Result<bool> {
        let mut warnings = Vec::new();
        let mut probe = || {
            let mut present = Vec::new();
            let mut missing = Vec::new();
            for &topic in topics {
                match client.partitions(&target.topic(topic))? {
                    Some(_) => present.push(topic),
                    None => missing.push(topic),
                }
            }
            client.create_topics(&target.prefix, &missing, &target.topics, true)?;
            // A record that cannot be read is the plan's to report.
            let stored = target.read_checkpoints(client)?.get(&target.pipeline).unwrap_or_default();
            let policies = Policies::of(client, target, &present)?;
            warnings.extend(small_messages(target, &policies));
            warnings.extend(single_copies(client, target, &present)?);
            warnings.extend(policies.judge(target, stored.as_ref())?);
            Ok(format!("{} exist under {}, and {} can be made", present.len(), target.prefix, missing.len()))
        };
        let outcome = probe();
        warnings.into_iter().for_each(|warning| self.warn("topics", warning));
        self.say("topics", outcome)
    }

    /// About how much the whole network adds to the history topics in a day, judged by the source's newest ledgers.
    pub fn volume(&mut self, source: &dyn Source, topics: &[Topic], is_kept: bool, shutdown: &Shutdown) -> Result<()> {
        let history = topics.iter().filter_map(|&topic| match topic {
            Topic::Table(table) if !topic.is_compacted() && !table.is_declared() => Some(table),
            _ => None,
        });
        let encoder = Encoder::new(Encoding::Avro(BTreeMap::new()), history.collect());
        let measure = async {
            let newest = source.newest(None).await?.unwrap_or_default();
            let mut sizes = Vec::new();
            for ledger in (source::FIRST_LEDGER..=newest).rev().take(MEASURED_LEDGERS) {
                let size = source::inspect(source, ledger, |meta| {
                    let mut records = Records::default();
                    encoder.encode(&Ledger::new(meta, source.network()), &mut records).map(|()| records.size())
                });
                sizes.extend(size.await.ok().flatten().and_then(Result::ok));
            }
            Ok(sizes)
        };
        // What is wrong with the source has been reported.
        let sizes = shutdown.block_on(measure).unwrap_or_default();
        if sizes.iter().all(|&size| size == 0) {
            return Ok(());
        }
        let gigabytes = sizes.iter().sum::<usize>() as f64 / sizes.len() as f64 * LEDGERS_A_DAY / 1e9;
        let retention = match is_kept {
            true => "New topics keep it all, unless --topic-config retention.ms says otherwise",
            false => "New topics take the cluster's retention; --topic-config retention.ms=-1 keeps it all",
        };
        let volume = format!("a day of history is about {gigabytes:.1} GB for each replica, before compression");
        self.say("volume", Ok(format!("{volume}. {retention}"))).map(drop)
    }

    pub fn registry(
        &mut self,
        target: &Target,
        topics: &[Topic],
        revision: Revision,
        shutdown: &Shutdown,
    ) -> Result<()> {
        let Some(registry) = &target.registry else { return Ok(()) };
        let schemas: Vec<_> = topics.iter().filter_map(|&topic| Some((target.topic(topic), topic.schema()?))).collect();
        let probe = async {
            let mut known = 0;
            for (topic, schema) in &schemas {
                known += usize::from(registry.check(topic, &avro::schema_text(schema, revision)).await?);
            }
            Ok(format!(
                "{} has {known} of the {} schemas, and holds none against the others",
                registry.url(),
                schemas.len()
            ))
        };
        self.say("registry", shutdown.block_on(probe)).map(drop)
    }
}

/// Names the tables' topics that may refuse a large row.
fn small_messages(target: &Target, policies: &Policies) -> Option<String> {
    let is_small = |(topic, settings): &&(Topic, Settings)| {
        let limit = setting_number(settings, "max.message.bytes");
        matches!(topic, Topic::Table(_)) && limit.is_some_and(|limit| limit < SMALL_MESSAGE)
    };
    let names = Vec::from_iter(policies.iter().filter(is_small).map(|&(topic, _)| target.topic(topic))).join(", ");
    let advice = format!("a large row would stop the stream, so raise max.message.bytes to {MAX_RECORD_BYTES}");
    (!names.is_empty()).then(|| format!("{advice} on {names}"))
}

/// Names the topics that one broker alone holds, where there are others that could.
fn single_copies(client: &Client, target: &Target, present: &[Topic]) -> Result<Option<String>> {
    if client.brokers(&target.topic(Topic::Checkpoint))?.len() < 2 {
        return Ok(None);
    }
    let mut names = Vec::new();
    for &topic in present {
        names.extend((client.replicas(&target.topic(topic))? == Some(1)).then(|| topic.suffix()));
    }
    Ok((!names.is_empty()).then(|| {
        format!(
            "the topics of {} have one replica, so a lost disk takes their rows: add two with kafka-reassign-partitions.sh",
            names.join(",")
        )
    }))
}
