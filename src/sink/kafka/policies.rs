//! Whether the topics keep their rows. Retention would delete live entries, the checkpoint, or a backfill.

use std::cell::LazyCell;

use anyhow::Result;

use super::Target;
use crate::error::fault;
use crate::kafka::topics::Settings;
use crate::kafka::{Client, Topic, setting_number};
use crate::state::Checkpoint;

#[derive(Default)]
pub struct Policies {
    /// Each topic that exists, with its settings. Those of one that may not be described are empty.
    topics: Vec<(Topic, Settings)>,
    shortfalls: Vec<Shortfall>,
}

/// A limit by which a topic deletes history sooner than it would, had this run made it.
struct Shortfall {
    topic: Topic,
    key: &'static str,
    limit: u64,
    wanted: String,
}

impl Policies {
    /// Some services describe no topic, and an outage is for the next call to report.
    pub fn of(client: &Client, target: &Target, present: &[Topic]) -> Result<Self> {
        let names = Vec::from_iter(present.iter().map(|&topic| target.topic(topic)));
        let settings = client.topic_settings(&names).or_else(|error| {
            client.shutdown.check()?;
            tracing::debug!("{error:#}");
            anyhow::Ok(vec![Settings::new(); names.len()])
        })?;
        let topics = Vec::from_iter(present.iter().copied().zip(settings));
        let best = LazyCell::new(|| client.best_retention(&target.prefix));
        let shortfall = |key, (topic, settings): &(Topic, Settings)| {
            let limit =
                setting_number(settings, key).filter(|_| target.topics.keeps_history && !topic.is_compacted())?;
            let wanted = target.topics.required(*topic).remove(key).or_else(|| best.get(key).cloned())?;
            let is_enough = wanted.parse().is_ok_and(|wanted: u64| wanted <= limit);
            (!is_enough).then_some(Shortfall { topic: *topic, key, limit, wanted })
        };
        let limits =
            ["retention.ms", "retention.bytes"].into_iter().flat_map(|key| topics.iter().map(move |it| (key, it)));
        let shortfalls = limits.filter_map(|(key, topic)| shortfall(key, topic)).collect();
        Ok(Self { topics, shortfalls })
    }

    /// The topics with their settings.
    pub fn iter(&self) -> impl Iterator<Item = &(Topic, Settings)> {
        self.topics.iter()
    }

    /// Refuses to begin on a topic that deletes. To stop a pipeline that runs on one already would save nothing, so
    /// that gets a warning. A pipeline's first watchlist is a beginning too.
    pub fn judge(&self, target: &Target, stored: Option<&Checkpoint>, has_list: bool) -> Result<Vec<String>> {
        let in_use = stored.filter(|stored| stored.ledger.is_some()).map_or(Ok(Vec::new()), Target::topics_of)?;
        let mut warnings = Vec::new();
        let mut refused = Vec::new();
        let mut hidden = Vec::new();
        for (topic, settings) in self.iter().filter(|(topic, _)| topic.is_compacted()) {
            let policy = settings.get("cleanup.policy");
            if policy.is_some_and(|policy| !policy.contains("delete")) {
                continue;
            }
            let name = target.topic(*topic);
            let finding = |policy| format!("{name} has cleanup.policy={policy}, which deletes rows that still count");
            match policy.map(finding) {
                None => hidden.push(name),
                Some(finding) if in_use.contains(topic) => warnings.push(format!("{finding}: set it to compact")),
                Some(finding) => refused.push(finding),
            }
        }
        if !refused.is_empty() {
            fault!(Mismatch, "{}", refused.join("; "); "set it to compact");
        }
        if !hidden.is_empty() {
            warnings.push(format!(
                "cannot see the cleanup.policy of {}, which must be compact: grant DescribeConfigs to have it checked",
                hidden.join(", ")
            ));
        }
        let gains_list = has_list && stored.is_none_or(|own| own.watchlist.is_none() && !own.has_contract_filter());
        let (old, new): (Vec<_>, Vec<_>) =
            self.shortfalls.iter().partition(|it| in_use.contains(&it.topic) && !gains_list);
        if let Some((finding, ways)) = expiry(target, &new) {
            fault!(Mismatch, "{finding}"; "{ways}");
        }
        warnings.extend(expiry(target, &old).map(|(finding, ways)| format!("{finding}: {ways}")));
        Ok(warnings)
    }
}

/// Describes those of `shortfalls` that one command mends, and the ways forward. The topics are never altered: a live
/// stream that shares them would then fill the disks.
fn expiry(target: &Target, shortfalls: &[&Shortfall]) -> Option<(String, String)> {
    let Shortfall { key, wanted, .. } = shortfalls.first()?;
    let alike = shortfalls.iter().filter(|it| it.key == *key && it.wanted == *wanted);
    let limit = alike.clone().map(|it| it.limit).min()?;
    let names = Vec::from_iter(alike.map(|it| it.topic.suffix()));
    let finding = format!(
        "the topics of {} were made earlier, and would delete this run's rows by {key}={limit}",
        names.join(",")
    );
    let ways = format!(
        "to accept that, give --topic-config {key}={limit}. To keep the rows, with all that a live stream adds, run: \
         for topic in {}; do kafka-configs.sh --bootstrap-server {} --alter --topic {}.$topic --add-config {key}={wanted}; done",
        names.join(" "),
        target.config.brokers(),
        target.prefix
    );
    Some((finding, ways))
}
